#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "devices/program_cache.hpp"

namespace clutil::detail {

/// One build of a program for one device. Thread-safe.
class Binary {
 public:
  /// The way to launch one of the user's kernels.
  struct Entry {
    std::string name;     ///< Of the kernel to enqueue.
    bool sliced = false;  ///< It is the twin of slice_kernel.hpp, not the kernel itself.
    uint64_t max_group_size = 0;
  };

  Binary(BuiltProgram built, const Device& device);

  const Handle<cl_program>& program() const { return built_.program; }
  const std::vector<Signature>& signatures() const { return built_.signatures; }

  /// The result is valid as long as this object.
  const Entry& EntryFor(const std::string& kernel);

  /// A kernel object for one thread's use, as setting arguments is not thread-safe.
  Handle<cl_kernel> Borrow(const Entry& entry);
  void GiveBack(const Entry& entry, Handle<cl_kernel> kernel);

 private:
  BuiltProgram built_;
  cl_device_id device_;
  std::mutex mutex_;
  std::map<std::string, Entry> entries_;
  std::map<const Entry*, std::vector<Handle<cl_kernel>>> idle_;
};

}  // namespace clutil::detail
