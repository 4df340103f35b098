#pragma once

#include <span>
#include <vector>

#include "check/guarded_copy.hpp"
#include "executor/bound_kernel.hpp"

namespace clutil::detail {

/// The contents of all buffers, in the order of the copies.
using Snapshot = std::vector<Contents>;

/// Runs a kernel on private buffers of full size, in which stray accesses do no harm.
class Sandbox {
 public:
  /// Throws `DriverError` if the device has no room.
  Sandbox(const Launch& launch, const DeviceAssignment& assignment, const Target& target,
          std::span<const GuardedCopy> copies);

  Snapshot Run(Snapshot contents, Range indices) const;

 private:
  void RunOnHost(Snapshot& contents, Range indices) const;

  BoundKernel bound_;
  std::span<const GuardedCopy> copies_;
  std::vector<Handle<cl_mem>> buffers_;
  std::vector<Handle<cl_mem>> arguments_;  // the same without their guard zones
};

}  // namespace clutil::detail
