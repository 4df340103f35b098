#pragma once

#include <array>
#include <functional>
#include <optional>
#include <vector>

#include "footprint/call.hpp"
#include "footprint/path.hpp"

namespace clutil::detail::footprint {

/// Executes a summary's expressions symbolically, for all work-items of a call at once.
class Evaluator {
 public:
  /// Some of the executions of an access: one for each point of the path.
  struct Case {
    const Path& path;
    Linear offset;
    Linear size;
    Variable position;  ///< Along the split dimension, from the loop's start.
    uint64_t unit;      ///< The indices for each step of that.
  };
  using Visitor = std::function<void(const Case&)>;

  Evaluator(const Summary& summary, const Call& call);

  /// Cases that include every execution of the access.
  void ForEachPossible(const MemoryAccess& access, const Visitor& visit);
  /// Cases in which every point is an execution.
  void ForEachCertain(const MemoryAccess& access, const Visitor& visit);

 private:
  struct Iterations {
    Wide last;
    Cause cause;  // why it may be too late
  };

  void Explore(const MemoryAccess& access, NodeId guard, const Visitor& visit);
  void EnumerateIds(uint8_t grouped_dimensions);

  const Linear& Pattern(NodeId id);
  Linear Number(NodeId id, bool is_signed);
  Linear Compute(const Node& node);
  Linear Leaf(const Node& node);
  Linear ArgumentValue(const Node& node);
  Linear Shift(const Node& node);
  Linear Bitwise(const Node& node);
  void Remember(NodeId id, Linear pattern);
  void Forget(std::optional<LoopId> loop);

  void Assume(NodeId condition);
  void Require(NodeId test, bool outcome);
  std::optional<bool> Decide(NodeId condition);
  std::optional<bool> DecideTest(NodeId test);
  Linear Difference(const Node& comparison);

  Linear Counter(LoopId loop);
  Linear FinalCounter(LoopId loop);
  Iterations CountIterations(LoopId loop);
  Linear CertainCounter(LoopId loop, Wide last);
  std::optional<Wide> LastIteration(LoopId loop, SourceLoop::Test test, Cause& cause);
  Linear DifferenceAt(LoopId loop, SourceLoop::Test test, const Linear& iteration);

  const Summary& summary_;
  const Call& call_;
  std::vector<uint8_t> grouped_;  // by node, a bit for each dimension whose groups it looks at
  size_t work_ = 0;
  bool certain_ = false;

  // Of the current path.
  Path path_;
  std::array<Linear, 3> ids_;  // the global ones
  uint64_t unit_ = 1;
  std::vector<std::optional<Linear>> patterns_;  // by node
  std::vector<NodeId> known_;                    // the nodes that have one
  std::vector<std::optional<Linear>> counters_;  // by loop
  std::vector<Linear> to_prove_;                 // none is negative if the iterations are reached
};

}  // namespace clutil::detail::footprint
