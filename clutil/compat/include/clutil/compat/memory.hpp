#pragma once

#include <memory>

#include "clutil/compat/device.hpp"

/// As the host memory of a `Buffer`, asks for pinned memory.
extern void* const kCLUtilAllocPinnedBuffer;

namespace clutil {
namespace compat {

struct Allocation;

}  // namespace compat
}  // namespace clutil

namespace clUtil {

/// A memory object on one device. Copies share it. Each transfer or kernel waits for the last
/// access to it, whichever queue that was on.
class Memory {
 public:
  virtual ~Memory() = default;

  virtual cl_mem getMemHandle() const;
  /// Null if there has been none. The object keeps its reference.
  virtual cl_event getLastAccess() const;
  /// The caller keeps its reference.
  virtual void setLastAccess(cl_event event) const;
  virtual bool isImage() const = 0;
  /// These copy the first `bytes`, or all for 0, on the device's current queue and do not block.
  virtual void put(const void* from, size_t bytes = 0) const = 0;
  virtual void get(void* to, size_t bytes = 0) const = 0;

 protected:
  Memory();
  Memory(const Memory&) = default;
  Memory& operator=(const Memory&) = default;

 private:
  friend struct clutil::compat::Internals;

  std::shared_ptr<clutil::compat::Allocation> allocation_;
};

class Buffer : public Memory {
 public:
  /// `host` is null, `kCLUtilAllocPinnedBuffer`, or memory to use in place.
  Buffer(size_t bytes, void* host = nullptr,  // NOLINT(google-explicit-constructor)
         const Device& device = Device::GetCurrentDevice());

  bool isImage() const override { return false; }
  void put(const void* from, size_t bytes = 0) const override;
  void get(void* to, size_t bytes = 0) const override;
  /// These copy as much as the shorter buffer holds. Between two devices they block.
  void put(const Buffer& from) const;
  void get(const Buffer& to) const { to.put(*this); }
};

/// Transfers take tightly packed pixels.
class Image : public Memory {
 public:
  /// A 2D image of the device's greatest width, which `read_1Dimagef` and its kin address.
  Image(size_t length, cl_channel_order order, cl_channel_type type,
        const Device& device = Device::GetCurrentDevice());
  Image(size_t width, size_t height, cl_channel_order order, cl_channel_type type,
        const Device& device = Device::GetCurrentDevice());
  Image(size_t width, size_t height, size_t depth, cl_channel_order order, cl_channel_type type,
        const Device& device = Device::GetCurrentDevice());

  bool isImage() const override { return true; }
  void put(const void* from, size_t bytes = 0) const override;
  void get(void* to, size_t bytes = 0) const override;
};

}  // namespace clUtil
