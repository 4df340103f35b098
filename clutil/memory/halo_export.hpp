#pragma once

#include <cstddef>
#include <vector>

#include "memory/placement.hpp"

namespace clutil::detail {

/// The bytes of an `Array` that a piece writes in a window, and that other devices are expected to
/// need. They follow the kernel home, so that the next loop need not ask for them and wait.
class HaloExport {
 public:
  /// Enqueues their download, if there are any. The placement outlives this object.
  HaloExport(const Placement& placement, size_t device, Transfer& download, const Event& after);

  bool empty() const { return runs_.empty(); }
  /// Once the download is committed and the placement settled.
  void Deliver() const;

 private:
  const SlicedArray* array_;
  size_t device_;
  RangeSet runs_;
  std::vector<std::byte> packed_;
};

}  // namespace clutil::detail
