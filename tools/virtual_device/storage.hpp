#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <optional>

#include "clutil/array.hpp"
#include "virtual_device/region.hpp"

namespace virtual_device {

using Mode = clutil::detail::ArrayArgument::Mode;

/// A real image that has some of a storage's bytes as its pixels.
struct RealImage {
  clutil::Handle<cl_mem> handle;
  Region region;
  std::array<size_t, 3> pixels{};
  clutil::Handle<cl_mem> buffer;  ///< Of an image that is made from one.
};

/// The bytes of a buffer or an image, which it shares with its sub-buffers. They are an `Array`,
/// but for the program's own memory on a machine where every device can work in that.
class Storage {
 public:
  /// `own_memory` is that of `CL_MEM_USE_HOST_PTR`, or null.
  Storage(uint64_t bytes, std::byte* own_memory);

  /// To be held for all below but `host`.
  std::mutex& mutex() { return mutex_; }
  std::byte* host() const { return host_; }
  uint64_t size() const { return size_; }

  /// Makes a region current in `host()`, to be read, changed or replaced, and returns that.
  std::byte* Lend(const Region& region, Mode mode);
  /// Whether that would move nothing.
  bool IsAtHome(const Region& region) const;
  /// All of it, for a kernel that may change it.
  clutil::detail::ArrayArgument Describe();

  /// Whether a real image still has the bytes as they are.
  bool IsCurrent(const RealImage& image) const { return image_.get() == &image; }
  /// A kernel has used that image, and may have `written` it.
  void NoteUse(std::shared_ptr<const RealImage> image, bool written);

 private:
  std::byte* LendArray(const Region& region, Mode mode);
  void Prepare(bool write);

  std::mutex mutex_;
  uint64_t size_;
  std::optional<clutil::detail::UntypedArray> array_;
  std::byte* host_;
  const std::byte* unread_ = nullptr;  // the program's memory, until the first command
  std::shared_ptr<const RealImage> image_;
  bool image_is_newer_ = false;
};

}  // namespace virtual_device
