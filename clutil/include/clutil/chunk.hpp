#pragma once

#include <cstddef>
#include <vector>

#include "clutil/argument.hpp"
#include "clutil/devices/device.hpp"
#include "clutil/program.hpp"
#include "clutil/scheduler/range.hpp"

namespace clutil {
namespace detail {

class BodyCall;

template <class... Arguments>
std::vector<Argument> DescribeAll(const Arguments&... arguments) {
  std::vector<Argument> all;
  all.reserve(sizeof...(arguments));
  (all.push_back(Describe(arguments)), ...);
  return all;
}

}  // namespace detail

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

  /// Runs a kernel over `range()` as the kernel form of `ParallelFor` would, after all that is in
  /// `queue()`. Arrays are those of the whole loop, and hold the results when this returns.
  template <KernelArgument... Arguments>
  void Launch(const Kernel& kernel, const Arguments&... arguments) {
    Run(kernel, detail::DescribeAll(arguments...));
  }

 private:
  friend class detail::BodyCall;

  explicit Chunk(detail::BodyCall& call) : call_(call) {}
  void Run(const Kernel& kernel, std::vector<detail::Argument> arguments);

  detail::BodyCall& call_;
};

}  // namespace clutil
