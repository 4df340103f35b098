#pragma once

#include <cstddef>
#include <utility>
#include <vector>

#include "clutil/argument.hpp"
#include "clutil/array.hpp"
#include "clutil/devices/device.hpp"
#include "clutil/program.hpp"
#include "clutil/scheduler/range.hpp"

namespace clutil {
namespace detail {

class BodyCall;

template <class... Arguments>
std::vector<Argument> DescribeAll(Arguments&&... arguments) {
  std::vector<Argument> all;
  all.reserve(sizeof...(arguments));
  (all.push_back(Describe(std::forward<Arguments>(arguments))), ...);
  return all;
}

}  // namespace detail

/// Where a chunk's device has some elements of an `Array`. Valid until the body returns or calls
/// `Chunk::Launch`.
struct DeviceView {
  cl_mem buffer = nullptr;  ///< Null for no elements. The library releases it.
  size_t offset = 0;        ///< The elements of the buffer that precede them.
};

/// What a body is to do: some indices, on one device. Valid until the body returns.
class Chunk {
 public:
  Chunk(const Chunk&) = delete;
  Chunk& operator=(const Chunk&) = delete;

  /// Indices of the split dimension, the loop's offset included and never rounded up.
  Range range() const;
  const Device& device() const;
  /// The device's position in `Runtime::devices`.
  size_t device_index() const;
  /// An in-order queue on the device, empty when the body starts. The chunk ends when it has
  /// drained.
  cl_command_queue queue() const;

  /// Runs a kernel over `range()` as `ParallelFor` would, after all that is in
  /// `queue()`. Arrays are those of the whole loop, and hold the results when this returns.
  template <KernelArgument... Arguments>
  void Launch(const Kernel& kernel, Arguments&&... arguments) {
    Run(kernel, detail::DescribeAll(std::forward<Arguments>(arguments)...));
  }

  /// Brings elements to the device, unless they are there, for commands of `queue()` to read.
  template <class T>
  DeviceView Read(const Array<T>& array, Range elements = detail::kEverything) {
    return Open(array.DescribeArray(), elements, /*write=*/false);
  }
  /// The same for commands that also change them. No other chunk or view may have any of them.
  template <class T>
  DeviceView Write(Array<T>& array, Range elements) {
    return Open(array.DescribeArray(), elements, /*write=*/true);
  }

 private:
  friend class detail::BodyCall;

  explicit Chunk(detail::BodyCall& call) : call_(call) {}
  void Run(const Kernel& kernel, std::vector<detail::Argument> arguments);
  DeviceView Open(const detail::ArrayArgument& array, Range elements, bool write);

  detail::BodyCall& call_;
};

}  // namespace clutil
