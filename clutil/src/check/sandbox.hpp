#pragma once

#include <span>
#include <vector>

#include "clutil/src/check/specimen.hpp"
#include "clutil/src/executor/bound_kernel.hpp"

namespace clutil::detail {

/// The contents of all buffers, in the order of the specimens.
using Snapshot = std::vector<Contents>;

/// Runs a kernel on private buffers of full size, in which stray accesses do no harm.
class Sandbox {
 public:
  /// Throws `DriverError` if the device has no room.
  Sandbox(const Launch& launch, const Posting& posting, const Target& target,
          std::span<const Specimen> specimens);

  /// Runs the chunks one after the other, on the same buffers.
  Snapshot Run(Snapshot contents, std::span<const Range> chunks) const;
  Snapshot Run(Snapshot contents, Range chunk) const {
    return Run(std::move(contents), {&chunk, 1});
  }

 private:
  void RunOnHost(Snapshot& contents, std::span<const Range> chunks) const;

  BoundKernel bound_;
  std::span<const Specimen> specimens_;
  std::vector<Handle<cl_mem>> buffers_;
  std::vector<Handle<cl_mem>> arguments_;  // the same without their guard zones
};

}  // namespace clutil::detail
