#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <vector>

#include "clutil/scheduler/range.hpp"

namespace clutil::detail {

/// Memory that a task touches.
struct Touch {
  Range addresses;
  bool reads = false;
  bool writes = false;
  bool resident = false;  ///< It is an `Array`.
};

/// A task has to wait for an earlier one.
struct Edge {
  uint64_t earlier;
  bool needs = false;    ///< Its results, so that it cannot run if that one does not.
  bool carries = false;  ///< Those are in an `Array`.
};

/// Works out the order of tasks from the memory that they touch.
class Hazards {
 public:
  /// Tasks come in the order of their ids. Returns one edge for each that this one must follow.
  std::vector<Edge> Add(uint64_t task, std::span<const Touch> touches);
  /// Forgets the tasks that have ceased to matter, if that is worth a pass over all.
  void Prune(const std::function<bool(uint64_t)>& matters);

 private:
  struct Segment {
    uint64_t end;
    std::vector<uint64_t> writer;   // the last, if any
    std::vector<uint64_t> readers;  // since
  };

  void SplitAt(uint64_t address);
  void Cover(Range addresses);

  std::map<uint64_t, Segment> segments_;  // by their first address
  size_t entries_ = 0;                    // made since the last pass
  size_t kept_ = 0;                       // by that pass
};

/// Leaves one edge for each earlier task, in order.
void MergeEdges(std::vector<Edge>& edges);

}  // namespace clutil::detail
