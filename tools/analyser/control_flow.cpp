#include "analyser/control_flow.hpp"

#include <algorithm>
#include <iterator>

namespace clutil::analyser {

ControlFlow::ControlFlow(Value function) {
  Visit(LLVMGetEntryBasicBlock(function));
  std::ranges::reverse(blocks_);
  for (size_t i = 0; i < blocks_.size(); ++i) facts_[blocks_[i]].order = i;
  for (Block block : blocks_) FindLoop(block);
  for (Block to : blocks_) {
    for (Block from : Predecessors(to)) {
      for (LoopId loop = LoopOf(from); !Encloses(loop, LoopOf(to)); loop = loops_[loop].parent)
        loops_[loop].exits.push_back({from, to});
    }
  }
}

void ControlFlow::Visit(Block block) {
  facts_[block];
  Value branch = LLVMGetBasicBlockTerminator(block);
  for (unsigned i = LLVMGetNumSuccessors(branch); i > 0; --i) {
    Block next = LLVMGetSuccessor(branch, i - 1);
    if (!IsReachable(next)) Visit(next);
    std::vector<Block>& predecessors = facts_[next].predecessors;
    if (std::ranges::count(predecessors, block) == 0) predecessors.push_back(block);
  }
  blocks_.push_back(block);
}

// Outer loops are found first, so each block ends up with its innermost.
void ControlFlow::FindLoop(Block header) {
  std::vector<Block> pending;
  std::ranges::copy_if(Predecessors(header), std::back_inserter(pending), [&](Block from) {
    return IsBackEdge({from, header});
  });
  if (pending.empty()) return;
  const auto loop = static_cast<LoopId>(loops_.size());
  loops_.push_back({header, LoopOf(header)});
  facts_[header].loop = loop;
  while (!pending.empty()) {
    Facts& facts = facts_[pending.back()];
    pending.pop_back();
    if (facts.order < facts_[header].order)
      throw NotUnderstood(LineOf(LLVMGetFirstInstruction(header)) + ": a goto enters a loop");
    if (facts.loop == loop) continue;
    facts.loop = loop;
    pending.insert(pending.end(), facts.predecessors.begin(), facts.predecessors.end());
  }
}

bool ControlFlow::IsBackEdge(Edge edge) const {
  return facts_.at(edge.from).order >= facts_.at(edge.to).order;
}

bool ControlFlow::Encloses(LoopId outer, LoopId inner) const {
  while (inner > outer) inner = loops_[inner].parent;
  return inner == outer;
}

LoopId ControlFlow::LoopLeftBy(Edge edge) const {
  LoopId left = kNoLoop;
  for (LoopId loop = LoopOf(edge.from); !Encloses(loop, LoopOf(edge.to));
       loop = loops_[loop].parent)
    left = loop;
  return left;
}

}  // namespace clutil::analyser
