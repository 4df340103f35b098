#pragma once

#include <map>
#include <optional>
#include <set>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "analyser/control_flow.hpp"
#include "analyser/expressions.hpp"

namespace clutil::analyser {

/// Turns a kernel's values into expressions of its arguments, its ids and its loops' counters.
/// Within a loop they describe the current iteration.
class Translator {
 public:
  /// One thing that a pointer may point into.
  struct Target {
    Value object;   ///< A parameter or variable, or else whatever gave a pointer not followed.
    NodeId offset;  ///< In bytes.
    NodeId when;
  };

  Translator(Value kernel, const ControlFlow& flow, Expressions& expressions);

  unsigned pointer_bits() const { return pointer_bits_; }
  LLVMTargetDataRef layout() const { return layout_; }
  /// Nothing unless the value is one of the kernel's parameters.
  std::optional<uint32_t> ParameterOf(Value value) const;

  /// The condition under which a block runs. Loops are taken to end.
  NodeId Guard(Block block);
  /// That a loop goes round again, once an iteration has begun.
  NodeId Continues(LoopId loop);
  /// Of an integer of up to 64 bits, or a lane of a vector of them.
  NodeId Integer(Value value, unsigned lane = 0);
  const std::vector<Target>& Targets(Value pointer);
  NodeId Unknown(unsigned bits, Value instruction, std::string_view why);

 private:
  NodeId EdgeGuard(ControlFlow::Edge edge);
  NodeId Chosen(Value phi, unsigned incoming);
  NodeId AsSeenBy(Value phi, NodeId incoming);

  std::optional<NodeId> IfInteger(Value value, unsigned lane);
  NodeId Translate(Value value, unsigned lane, unsigned bits);
  std::optional<NodeId> Lane(Value instruction, unsigned lane);
  std::optional<NodeId> Compare(Value comparison, unsigned lane);
  std::optional<NodeId> Loaded(Value load, unsigned lane, unsigned bits);
  NodeId Merged(Value phi, unsigned lane, unsigned bits);
  Value IncomingValue(Value phi, bool back) const;
  std::optional<NodeId> Advance(Value phi, unsigned lane, unsigned bits);
  std::optional<NodeId> StepOf(Value next, Value phi, unsigned lane, unsigned bits);
  std::optional<NodeId> FindStep(Value next, Value phi, unsigned lane, unsigned bits);

  std::vector<Target> Follow(Value pointer);
  std::vector<Target> FollowPhi(Value phi);
  NodeId OffsetOf(Value element_pointer);

  Value kernel_;
  const ControlFlow& flow_;
  Expressions& make_;
  LLVMTargetDataRef layout_;
  unsigned pointer_bits_;
  std::map<Block, NodeId> guards_;
  std::map<std::pair<LoopId, size_t>, NodeId> exit_taken_;
  std::map<std::pair<Value, unsigned>, NodeId> integers_;
  std::map<std::tuple<Value, Value, unsigned>, std::optional<NodeId>> steps_;
  std::map<Value, std::vector<Target>> targets_;
};

}  // namespace clutil::analyser
