#pragma once

#include <unordered_map>
#include <vector>

#include "analyser/ir.hpp"

namespace clutil::analyser {

/// A function's reachable blocks and its natural loops.
class ControlFlow {
 public:
  struct Edge {
    Block from;
    Block to;

    friend bool operator==(const Edge&, const Edge&) = default;
  };
  struct Loop {
    Block header = nullptr;
    LoopId parent = kNoLoop;
    std::vector<Edge> exits{};
  };

  /// Throws `NotUnderstood` if a loop can be entered in its middle.
  explicit ControlFlow(Value function);

  /// Each comes after all that lead to it, but for the ends of loops.
  const std::vector<Block>& blocks() const { return blocks_; }
  /// By `LoopId`, so the first stands for none.
  const std::vector<Loop>& loops() const { return loops_; }
  bool IsReachable(Block block) const { return facts_.contains(block); }
  const std::vector<Block>& Predecessors(Block block) const {
    return facts_.at(block).predecessors;
  }
  /// The innermost.
  LoopId LoopOf(Block block) const { return facts_.at(block).loop; }
  bool IsHeader(Block block) const { return loops_[LoopOf(block)].header == block; }
  bool IsBackEdge(Edge edge) const;
  /// Whether `inner` is `outer` or lies in it. All lie in `kNoLoop`.
  bool Encloses(LoopId outer, LoopId inner) const;
  /// The outermost loop that an edge leaves, or `kNoLoop`.
  LoopId LoopLeftBy(Edge edge) const;

 private:
  struct Facts {
    size_t order = 0;
    std::vector<Block> predecessors;
    LoopId loop = kNoLoop;
  };

  void Visit(Block block);
  void FindLoop(Block header);

  std::vector<Block> blocks_;
  std::unordered_map<Block, Facts> facts_;
  std::vector<Loop> loops_{1};
};

}  // namespace clutil::analyser
