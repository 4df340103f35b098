#include "analyser/translator.hpp"

#include <algorithm>

#include "analyser/built_in.hpp"

namespace clutil::analyser {
namespace {

constexpr std::string_view kChangesInLoop = "the index changes unevenly in a loop";

const std::map<LLVMOpcode, Op>& BinaryOps() {
  static const std::map<LLVMOpcode, Op> kOps = {{LLVMAdd, Op::kAdd},
                                                {LLVMSub, Op::kSubtract},
                                                {LLVMMul, Op::kMultiply},
                                                {LLVMShl, Op::kShiftLeft},
                                                {LLVMLShr, Op::kUnsignedShiftRight},
                                                {LLVMAShr, Op::kSignedShiftRight},
                                                {LLVMUDiv, Op::kUnsignedDivide},
                                                {LLVMSDiv, Op::kSignedDivide},
                                                {LLVMURem, Op::kUnsignedRemainder},
                                                {LLVMSRem, Op::kSignedRemainder},
                                                {LLVMAnd, Op::kAnd},
                                                {LLVMOr, Op::kOr},
                                                {LLVMXor, Op::kXor}};
  return kOps;
}

std::string WhyNotUnderstood(Value value) {
  const std::optional<LLVMOpcode> opcode = OpcodeOf(value);
  if (opcode == LLVMLoad) return "the index is loaded from memory";
  if (opcode == LLVMFPToSI || opcode == LLVMFPToUI)
    return "the index comes from a floating-point number";
  if (opcode == LLVMCall) return "the index comes from " + std::string(Callee(value).name);
  if (LLVMIsUndef(value) != 0) return "the index may not have been set";
  return "the index is not understood";
}

// Casts and element addresses stay within the object of their first operand.
bool IsDerived(Value pointer) {
  const std::optional<LLVMOpcode> opcode = OpcodeOf(pointer);
  return opcode == LLVMGetElementPtr || opcode == LLVMBitCast || opcode == LLVMAddrSpaceCast ||
         opcode == LLVMFreeze;
}

void FindObjects(Value pointer, std::set<Value>& seen, std::vector<Value>& objects) {
  if (!seen.insert(pointer).second) return;
  const std::optional<LLVMOpcode> opcode = OpcodeOf(pointer);
  if (IsDerived(pointer)) return FindObjects(LLVMGetOperand(pointer, 0), seen, objects);
  if (opcode != LLVMPHI && opcode != LLVMSelect) return objects.push_back(pointer);
  for (int i = opcode == LLVMSelect ? 1 : 0; i < LLVMGetNumOperands(pointer); ++i)
    FindObjects(LLVMGetOperand(pointer, static_cast<unsigned>(i)), seen, objects);
}

bool IsOnlyRead(Value pointer) {
  std::set<Value> seen{pointer};
  for (std::vector<Value> pending{pointer}; !pending.empty();) {
    Value derived = pending.back();
    pending.pop_back();
    for (LLVMUseRef use = LLVMGetFirstUse(derived); use != nullptr; use = LLVMGetNextUse(use)) {
      Value user = LLVMGetUser(use);
      const bool copied = LLVMIsAMemCpyInst(user) != nullptr && LLVMGetOperand(user, 0) != derived;
      if (OpcodeOf(user) == LLVMLoad || copied) continue;
      if (!IsDerived(user) && OpcodeOf(user) != LLVMPHI) return false;
      if (seen.insert(user).second) pending.push_back(user);
    }
  }
  return true;
}

}  // namespace

Translator::Translator(Value kernel, const ControlFlow& flow, Expressions& expressions)
    : kernel_(kernel),
      flow_(flow),
      make_(expressions),
      layout_(LLVMGetModuleDataLayout(LLVMGetGlobalParent(kernel))),
      pointer_bits_(8 * LLVMPointerSize(layout_)) {
  for (Block block : flow.blocks()) Guard(block);  // in order, which is then that of the tests
}

std::optional<uint32_t> Translator::ParameterOf(Value value) const {
  for (uint32_t i = 0; i < LLVMCountParams(kernel_); ++i) {
    if (LLVMGetParam(kernel_, i) == value) return i;
  }
  return std::nullopt;
}

NodeId Translator::Unknown(unsigned bits, Value instruction, std::string_view why) {
  if (LLVMIsAInstruction(instruction) == nullptr)
    return make_.Unknown(bits, {{}, std::string(why)}, kNoLoop);
  return make_.Unknown(bits, {LineOf(instruction), std::string(why)},
                       flow_.LoopOf(LLVMGetInstructionParent(instruction)));
}

NodeId Translator::Guard(Block block) {
  if (const auto known = guards_.find(block); known != guards_.end()) return known->second;
  NodeId guard = block == flow_.blocks().front() ? kTrue : kFalse;
  for (Block from : flow_.Predecessors(block)) {
    if (!flow_.IsBackEdge({from, block})) guard = make_.Or(guard, EdgeGuard({from, block}));
  }
  return guards_[block] = guard;
}

NodeId Translator::Continues(LoopId loop) {
  Block header = flow_.loops()[loop].header;
  NodeId again = kFalse;
  for (Block from : flow_.Predecessors(header)) {
    if (flow_.IsBackEdge({from, header})) again = make_.Or(again, EdgeGuard({from, header}));
  }
  return make_.Restrict(again, Guard(header));
}

// Seen from outside, a loop that was entered is left by one of its exits, and any may be the one.
NodeId Translator::EdgeGuard(ControlFlow::Edge edge) {
  if (const LoopId left = flow_.LoopLeftBy(edge); left != kNoLoop) {
    const ControlFlow::Loop& loop = flow_.loops()[left];
    NodeId guard = Guard(loop.header);
    for (size_t i = 0; i + 1 < loop.exits.size(); ++i) {
      const auto [taken, fresh] = exit_taken_.try_emplace({left, i});
      if (fresh) taken->second = make_.Unknown(1, {}, loop.parent);
      if (loop.exits[i] == edge) return make_.And(guard, taken->second);
      guard = make_.And(guard, make_.Not(taken->second));
    }
    return guard;
  }
  Value branch = LLVMGetBasicBlockTerminator(edge.from);
  const NodeId reached = Guard(edge.from);
  if (LLVMGetNumSuccessors(branch) == 1) return reached;
  if (OpcodeOf(branch) != LLVMBr) throw NotUnderstood(LineOf(branch) + ": a jump is computed");
  const auto leads = [&](unsigned i) {
    return LLVMGetSuccessor(branch, i) == edge.to ? kTrue : kFalse;
  };
  return make_.And(reached, make_.Select(Integer(LLVMGetCondition(branch)), leads(0), leads(1)));
}

// That a block which runs was entered from the phi's incoming block.
NodeId Translator::Chosen(Value phi, unsigned incoming) {
  Block from = LLVMGetIncomingBlock(phi, incoming);
  Block block = LLVMGetInstructionParent(phi);
  if (!flow_.IsReachable(from)) return kFalse;
  const NodeId taken = EdgeGuard({from, block});
  return make_.Restrict(taken, Guard(block));
}

// A value leaves its loop only through a phi, and the iteration that it describes has then ended.
NodeId Translator::AsSeenBy(Value phi, NodeId incoming) {
  const LoopId around = flow_.LoopOf(LLVMGetInstructionParent(phi));
  return make_.Substitute(incoming, [&](NodeId id) -> std::optional<NodeId> {
    const Node node = make_[id];
    if (flow_.Encloses(node.loop, around)) return id;
    if (OperandCount(node.op) > 0) return std::nullopt;
    const LoopId parent = flow_.loops()[node.loop].parent;
    if (node.op == Op::kCounter && flow_.Encloses(parent, around))
      return make_.Leaf(Op::kFinalCounter, node.bits, node.loop, parent);
    return Unknown(node.bits, phi, "the index is what a loop has left");
  });
}

std::optional<NodeId> Translator::IfInteger(Value value, unsigned lane) {
  const unsigned bits = IntegerBits(LLVMTypeOf(value));
  if (bits == 0 || bits > 64) return std::nullopt;
  return Integer(value, LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMVectorTypeKind ? lane : 0);
}

NodeId Translator::Integer(Value value, unsigned lane) {
  if (const auto known = integers_.find({value, lane}); known != integers_.end())
    return known->second;
  const unsigned bits = IntegerBits(LLVMTypeOf(value));
  if (bits == 0 || bits > 64) throw NotUnderstood("an index has more than 64 bits");
  NodeId id = Translate(value, lane, bits);
  if (make_.DepthOf(id) > kDeepestExpression)
    id = Unknown(bits, value, "the index takes too many steps");
  if (LLVMIsUndef(value) == 0) integers_[{value, lane}] = id;
  return id;
}

NodeId Translator::Translate(Value value, unsigned lane, unsigned bits) {
  std::optional<NodeId> id;
  const std::optional<LLVMOpcode> opcode = OpcodeOf(value);
  const auto operand = [&](unsigned i) { return IfInteger(LLVMGetOperand(value, i), lane); };
  if (LLVMIsAConstantInt(value) != nullptr) {
    id = make_.Constant(LLVMConstIntGetSExtValue(value), bits);
  } else if (const std::optional<uint32_t> parameter = ParameterOf(value); parameter && bits >= 8) {
    id = make_.Leaf(Op::kArgument, bits, *parameter + kArgumentsPerByte * (lane * bits / 8));
  } else if (LLVMIsAInstruction(value) == nullptr) {
    const bool vector = !opcode && LLVMIsAConstant(value) != nullptr && LLVMIsUndef(value) == 0;
    if (vector) id = Integer(LLVMGetAggregateElement(value, lane));
  } else if (const auto binary = BinaryOps().find(*opcode); binary != BinaryOps().end()) {
    const NodeId first = *operand(0);
    id = make_.Binary(binary->second, first, *operand(1));
  } else if (opcode == LLVMTrunc || opcode == LLVMZExt || opcode == LLVMSExt ||
             opcode == LLVMFreeze) {
    if (operand(0)) id = make_.Resize(*operand(0), bits, opcode == LLVMSExt);
  } else if (opcode == LLVMSelect) {
    const NodeId condition = *operand(0);
    const NodeId then = *operand(1);
    id = make_.Select(condition, then, *operand(2));
  } else if (opcode == LLVMICmp) {
    id = Compare(value, lane);
  } else if (opcode == LLVMPHI) {
    id = Merged(value, lane, bits);
  } else if (opcode == LLVMLoad) {
    id = Loaded(value, lane, bits);
  } else if (opcode == LLVMCall) {
    id = ResultOf(Callee(value), bits, operand, make_);
  } else {
    id = Lane(value, lane);
  }
  return id ? *id : Unknown(bits, value, WhyNotUnderstood(value));
}

// Of an instruction that moves lanes about.
std::optional<NodeId> Translator::Lane(Value instruction, unsigned lane) {
  const std::optional<LLVMOpcode> opcode = OpcodeOf(instruction);
  if (opcode != LLVMExtractElement && opcode != LLVMInsertElement && opcode != LLVMShuffleVector)
    return std::nullopt;
  Value vector = LLVMGetOperand(instruction, 0);
  const int64_t lanes = LLVMGetVectorSize(LLVMTypeOf(vector));
  const std::optional<int64_t> index =
      opcode == LLVMShuffleVector ? LLVMGetMaskValue(instruction, lane)
                                  : make_.ValueOf(Integer(LLVMGetOperand(
                                        instruction, opcode == LLVMInsertElement ? 2 : 1)));
  if (!index || *index < 0 || *index >= (opcode == LLVMShuffleVector ? 2 : 1) * lanes)
    return std::nullopt;
  if (opcode == LLVMInsertElement)
    return index == lane ? Integer(LLVMGetOperand(instruction, 1)) : Integer(vector, lane);
  return Integer(LLVMGetOperand(instruction, *index < lanes ? 0 : 1),
                 static_cast<unsigned>(*index % lanes));
}

std::optional<NodeId> Translator::Compare(Value comparison, unsigned lane) {
  const LLVMIntPredicate predicate = LLVMGetICmpPredicate(comparison);
  const auto is = [&](auto... some) { return ((predicate == some) || ...); };
  const bool swapped = is(LLVMIntUGT, LLVMIntSGT, LLVMIntULE, LLVMIntSLE);
  Value left = LLVMGetOperand(comparison, swapped ? 1 : 0);
  Value right = LLVMGetOperand(comparison, swapped ? 0 : 1);
  const Op op = is(LLVMIntEQ, LLVMIntNE)  ? Op::kEqual
                : predicate >= LLVMIntSGT ? Op::kSignedLess
                                          : Op::kUnsignedLess;
  std::optional<NodeId> holds;
  if (const std::optional<NodeId> first = IfInteger(left, lane)) {
    holds = make_.Binary(op, *first, *IfInteger(right, lane));
  } else if (IsPointer(left) && Targets(left).size() == 1 && Targets(right).size() == 1) {
    Target a = Targets(left).front();
    Target b = Targets(right).front();
    if (LLVMIsNull(a.object) != 0 && op == Op::kEqual) std::swap(a, b);
    const std::optional<uint32_t> parameter = ParameterOf(a.object);
    if (parameter && a.object == b.object) {
      holds = make_.Binary(op == Op::kEqual ? op : Op::kSignedLess, a.offset, b.offset);
    } else if (parameter && op == Op::kEqual && LLVMIsNull(b.object) != 0 &&
               make_.ValueOf(a.offset) == 0 && a.offset == b.offset) {
      holds = make_.Leaf(Op::kIsNull, 1, *parameter);
    }
  }
  if (holds && is(LLVMIntNE, LLVMIntUGE, LLVMIntSGE, LLVMIntULE, LLVMIntSLE))
    return make_.Not(*holds);
  return holds;
}

// Memory is unknown, but for a struct that is passed by value and a constant table.
std::optional<NodeId> Translator::Loaded(Value load, unsigned lane, unsigned bits) {
  const std::vector<Target>& targets = Targets(LLVMGetOperand(load, 0));
  if (targets.size() != 1 || bits % 8 != 0) return std::nullopt;
  Value object = targets.front().object;
  const std::optional<uint32_t> parameter = ParameterOf(object);
  const std::optional<int64_t> offset = make_.ValueOf(targets.front().offset);
  if (parameter && SpaceOf(object) == AddressSpace::kPrivate && offset >= 0 && offset < INT32_MAX &&
      IsOnlyRead(object)) {
    return make_.Leaf(Op::kArgument, bits,
                      *parameter + kArgumentsPerByte * (*offset + lane * bits / 8));
  }
  if (LLVMIsAGlobalVariable(object) == nullptr || LLVMIsGlobalConstant(object) == 0)
    return std::nullopt;
  Value table = LLVMGetInitializer(object);
  if (table == nullptr || LLVMIsAConstantDataArray(table) == nullptr ||
      LLVMGetElementType(LLVMTypeOf(table)) != LLVMTypeOf(load) ||
      LLVMGetAlignment(load) < bits / 8) {
    return std::nullopt;
  }
  std::set<int64_t> values;
  for (unsigned i = 0; LLVMGetAggregateElement(table, i) != nullptr; ++i)
    values.insert(LLVMConstIntGetSExtValue(LLVMGetAggregateElement(table, i)));
  const NodeId least = make_.Constant(*values.begin(), bits);
  const uint64_t span =
      static_cast<uint64_t>(*values.rbegin()) - static_cast<uint64_t>(*values.begin());
  if (span >> (bits - 1) != 0) return std::nullopt;
  const NodeId some =
      make_.Binary(Op::kUnsignedRemainder, Unknown(bits, load, WhyNotUnderstood(load)),
                   make_.Constant(static_cast<int64_t>(span + 1), bits));
  return make_.Binary(Op::kAdd, least, some);
}

NodeId Translator::Merged(Value phi, unsigned lane, unsigned bits) {
  Block block = LLVMGetInstructionParent(phi);
  if (flow_.IsHeader(block)) {
    const NodeId unknown = integers_[{phi, lane}] = Unknown(bits, phi, kChangesInLoop);
    const std::optional<NodeId> advance = bits > 1 ? Advance(phi, lane, bits) : std::nullopt;
    return advance ? make_.Binary(Op::kAdd, Integer(IncomingValue(phi, false), lane), *advance)
                   : unknown;
  }
  std::optional<NodeId> merged;
  for (unsigned i = 0; i < LLVMCountIncoming(phi); ++i) {
    const NodeId chosen = Chosen(phi, i);
    if (chosen == kFalse) continue;
    const NodeId value = AsSeenBy(phi, Integer(LLVMGetIncomingValue(phi, i), lane));
    merged = merged ? make_.Select(chosen, value, *merged) : value;
  }
  if (!merged) return make_.Constant(0, bits);
  return bits == 1 ? make_.Restrict(*merged, Guard(block)) : *merged;
}

// The loops are in LLVM's simple form: a header has one way in, and one back.
Value Translator::IncomingValue(Value phi, bool back) const {
  Block header = LLVMGetInstructionParent(phi);
  const auto is_back = [&](unsigned i) {
    Block from = LLVMGetIncomingBlock(phi, i);
    return flow_.IsReachable(from) && flow_.IsBackEdge({from, header});
  };
  if (LLVMCountIncoming(phi) != 2 || is_back(0) == is_back(1))
    throw NotUnderstood(LineOf(phi) + ": a loop has several beginnings");
  return LLVMGetIncomingValue(phi, is_back(0) == back ? 0 : 1);
}

// How far a header's phi has come from its first value, if each iteration adds the same.
std::optional<NodeId> Translator::Advance(Value phi, unsigned lane, unsigned bits) {
  const LoopId loop = flow_.LoopOf(LLVMGetInstructionParent(phi));
  const std::optional<NodeId> step = StepOf(IncomingValue(phi, true), phi, lane, bits);
  if (!step || make_[*step].loop >= loop) return std::nullopt;
  const NodeId counter = make_.Resize(make_.Leaf(Op::kCounter, 64, 0, loop), bits, false);
  return make_.Binary(Op::kMultiply, counter, *step);
}

// `next - phi`, in the phi's bits. Those do not depend on how wide the steps between are.
std::optional<NodeId> Translator::StepOf(Value next, Value phi, unsigned lane, unsigned bits) {
  if (const auto known = steps_.find({next, phi, lane}); known != steps_.end())
    return known->second;
  return steps_[{next, phi, lane}] = FindStep(next, phi, lane, bits);
}

std::optional<NodeId> Translator::FindStep(Value next, Value phi, unsigned lane, unsigned bits) {
  if (next == phi) return make_.Constant(0, bits);
  if (LLVMIsAInstruction(next) == nullptr ||
      (!IsPointer(next) && IntegerBits(LLVMTypeOf(next)) < bits))
    return std::nullopt;
  const LLVMOpcode opcode = LLVMGetInstructionOpcode(next);
  const auto through = [&](unsigned i) { return StepOf(LLVMGetOperand(next, i), phi, lane, bits); };
  if (opcode == LLVMAdd || opcode == LLVMSub) {
    for (unsigned i = 0; i < (opcode == LLVMAdd ? 2 : 1); ++i) {
      const std::optional<NodeId> so_far = through(i);
      if (!so_far) continue;
      const NodeId more = make_.Resize(Integer(LLVMGetOperand(next, 1 - i), lane), bits, true);
      return make_.Binary(BinaryOps().at(opcode), *so_far, more);
    }
    return std::nullopt;
  }
  if (opcode == LLVMPHI && !flow_.IsHeader(LLVMGetInstructionParent(next))) {
    const std::optional<NodeId> first = through(0);
    for (unsigned i = 1; first && i < LLVMCountIncoming(next); ++i) {
      if (through(i) != first) return std::nullopt;
    }
    return first;
  }
  const bool passes = IsPointer(next)
                          ? IsDerived(next)
                          : opcode == LLVMTrunc || opcode == LLVMZExt || opcode == LLVMSExt;
  const std::optional<NodeId> so_far = passes ? through(0) : std::nullopt;
  if (!so_far || opcode != LLVMGetElementPtr) return so_far;
  return make_.Binary(Op::kAdd, *so_far, OffsetOf(next));
}

const std::vector<Translator::Target>& Translator::Targets(Value pointer) {
  if (const auto known = targets_.find(pointer); known != targets_.end()) return known->second;
  std::vector<Target> merged;
  for (const Target& target : Follow(pointer)) {
    const auto same = std::ranges::find(merged, target.object, &Target::object);
    if (target.when == kFalse) continue;
    if (same == merged.end()) {
      merged.push_back(target);
      continue;
    }
    same->offset = make_.Select(target.when, target.offset, same->offset);
    same->when = make_.Or(same->when, target.when);
  }
  if (merged.size() == 1) merged.front().when = kTrue;
  for (Target& target : merged) {
    if (make_.DepthOf(target.offset) > kDeepestExpression)
      target.offset = Unknown(pointer_bits_, pointer, "the index takes too many steps");
  }
  return targets_[pointer] = std::move(merged);
}

std::vector<Translator::Target> Translator::Follow(Value pointer) {
  const std::optional<LLVMOpcode> opcode = OpcodeOf(pointer);
  std::vector<Target> targets;
  if (opcode == LLVMPHI) return FollowPhi(pointer);
  if (IsDerived(pointer)) {
    targets = Targets(LLVMGetOperand(pointer, 0));
    if (opcode != LLVMGetElementPtr) return targets;
    const NodeId further = OffsetOf(pointer);
    for (Target& target : targets) target.offset = make_.Binary(Op::kAdd, target.offset, further);
    return targets;
  }
  if (opcode != LLVMSelect) return {{pointer, make_.Constant(0, pointer_bits_), kTrue}};
  const NodeId condition = Integer(LLVMGetOperand(pointer, 0));
  for (const unsigned side : {1U, 2U}) {
    for (Target target : Targets(LLVMGetOperand(pointer, side))) {
      target.when = make_.And(target.when, side == 1 ? condition : make_.Not(condition));
      targets.push_back(target);
    }
  }
  return targets;
}

std::vector<Translator::Target> Translator::FollowPhi(Value phi) {
  std::vector<Target> targets;
  if (!flow_.IsHeader(LLVMGetInstructionParent(phi))) {
    for (unsigned i = 0; i < LLVMCountIncoming(phi); ++i) {
      const NodeId chosen = Chosen(phi, i);
      if (chosen == kFalse) continue;
      for (const auto& [object, offset, when] : Targets(LLVMGetIncomingValue(phi, i)))
        targets.push_back({object, AsSeenBy(phi, offset), make_.And(chosen, AsSeenBy(phi, when))});
    }
    return targets;
  }
  std::set<Value> seen;
  std::vector<Value> objects;
  FindObjects(phi, seen, objects);
  targets.reserve(objects.size());
  for (Value object : objects)
    targets.push_back({object, Unknown(pointer_bits_, phi, kChangesInLoop), Unknown(1, phi, {})});
  targets_[phi] = targets;
  const std::optional<NodeId> advance = Advance(phi, 0, pointer_bits_);
  if (!advance) return targets;
  targets = Targets(IncomingValue(phi, false));
  for (Target& target : targets) target.offset = make_.Binary(Op::kAdd, target.offset, *advance);
  return targets;
}

NodeId Translator::OffsetOf(Value element_pointer) {
  const auto bytes = [&](uint64_t count) {
    return make_.Constant(static_cast<int64_t>(count), pointer_bits_);
  };
  NodeId offset = bytes(0);
  Type type = LLVMGetGEPSourceElementType(element_pointer);
  for (unsigned i = 1; i < static_cast<unsigned>(LLVMGetNumOperands(element_pointer)); ++i) {
    Value index = LLVMGetOperand(element_pointer, i);
    if (i > 1 && LLVMGetTypeKind(type) == LLVMStructTypeKind) {
      const auto field = static_cast<unsigned>(LLVMConstIntGetZExtValue(index));
      offset = make_.Binary(Op::kAdd, offset, bytes(LLVMOffsetOfElement(layout_, type, field)));
      type = LLVMStructGetTypeAtIndex(type, field);
      continue;
    }
    if (i > 1) type = LLVMGetElementType(type);
    const NodeId count = make_.Resize(Integer(index), pointer_bits_, true);
    offset =
        make_.Binary(Op::kAdd, offset,
                     make_.Binary(Op::kMultiply, count, bytes(LLVMABISizeOfType(layout_, type))));
  }
  return offset;
}

}  // namespace clutil::analyser
