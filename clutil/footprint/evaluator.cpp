#include "footprint/evaluator.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <span>
#include <utility>

#include "footprint/arithmetic.hpp"

namespace clutil::detail::footprint {
namespace {

// A box blur that clamps both ends of three loops has 64 cases.
constexpr size_t kMostPaths = 128;
// After this many nodes, which take some tens of milliseconds, each access gets a single path.
constexpr size_t kMostWork = 200000;
// No loop gets this far, and a sum of two such counts still fits in 64 bits.
constexpr Wide kEndless = PowerOfTwo(62);

// The first variable of every path.
constexpr Variable kPosition = 0;

// From the difference of a comparison's sides to what is not negative when it has that outcome.
// Sides that must differ are taken to be in the order that `ascending` says.
Linear Margin(const Node& comparison, const Linear& difference, bool outcome, bool ascending) {
  if (comparison.op == Op::kEqual) return (ascending ? difference : difference * -1) - 1;
  return outcome ? difference - 1 : difference * -1;
}

}  // namespace

Evaluator::Evaluator(const Summary& summary, const Call& call)
    : summary_(summary),
      call_(call),
      patterns_(summary.nodes.size()),
      counters_(summary.loops.size()) {
  grouped_.reserve(summary.nodes.size());
  for (const Node& node : summary.nodes) {
    unsigned grouped = node.op == Op::kLocalId || node.op == Op::kGroupId ? 1U << node.value : 0;
    for (const NodeId operand : std::span(node.operands).first(OperandCount(node.op)))
      grouped |= grouped_[operand];
    grouped_.push_back(static_cast<uint8_t>(grouped));
  }
}

void Evaluator::ForEachPossible(const MemoryAccess& access, const Visitor& visit) {
  certain_ = false;
  Explore(access, access.may, visit);
}

void Evaluator::ForEachCertain(const MemoryAccess& access, const Visitor& visit) {
  certain_ = true;
  const auto proven = [&](const Linear& margin) { return path_.Bounds(margin).low >= 0; };
  Explore(access, access.must, [&](const Case& one) {
    if (path_.exact() && std::ranges::all_of(to_prove_, proven)) visit(one);
  });
}

void Evaluator::Explore(const MemoryAccess& access, NodeId guard, const Visitor& visit) {
  if (guard == kFalse) return;
  path_.Start(work_ < kMostWork ? kMostPaths : 1);
  do {
    Forget(std::nullopt);
    std::ranges::fill(counters_, std::nullopt);
    to_prove_.clear();
    EnumerateIds(grouped_[guard] | grouped_[access.offset] | grouped_[access.size]);
    Assume(guard);
    if (path_.points().empty()) continue;
    Linear offset = Number(access.offset, true);
    Linear size = Number(access.size, true);
    if (!path_.points().empty())
      visit({path_, std::move(offset), std::move(size), kPosition, unit_});
  } while (path_.Next());
}

// A guard on a global id is exact on the box only if that id is one variable. So it is made of a
// group and a local id only for those who look at them.
void Evaluator::EnumerateIds(uint8_t grouped_dimensions) {
  for (uint32_t turn = 0; turn < 3; ++turn) {
    const uint32_t d = (call_.split + turn) % 3;
    const bool grouped = (grouped_dimensions >> d & 1) != 0 && call_.group[d] != 0;
    const uint64_t step = grouped ? call_.group[d] : 1;
    Interval values{0, call_.size[d] / step - 1};
    if (d == call_.split) {
      unit_ = step * call_.tile;
      values.low = (call_.running.begin - call_.loop.begin) / unit_;
      if (call_.running.end < call_.loop.end)
        values.high = (call_.running.end - 1 - call_.loop.begin) / unit_;
    }
    ids_[d] = Linear::Of(path_.Enumerate(values), step) + call_.offset[d];
    if (grouped) ids_[d] = ids_[d] + Linear::Of(path_.Enumerate({0, step - 1}));
  }
}

const Linear& Evaluator::Pattern(NodeId id) {
  if (!patterns_[id]) {
    ++work_;
    const Node& node = summary_.nodes[id];
    const Linear pattern = Compute(node).Modulo(node.bits);
    Remember(id, pattern.IsSmall() ? pattern : AnyPattern(path_, node.bits, 0, kOverflow));
  }
  return *patterns_[id];
}

// The number is a pattern too. Keeping it lets a guard on it bound its later uses.
Linear Evaluator::Number(NodeId id, bool is_signed) {
  Linear number = Interpret(path_, Pattern(id), summary_.nodes[id].bits, is_signed);
  if (number.terms().size() == 1 && Magnitude(number.constant()) <= PowerOfTwo(64))
    patterns_[id] = number;
  return number;
}

void Evaluator::Remember(NodeId id, Linear pattern) {
  if (!patterns_[id]) known_.push_back(id);
  patterns_[id] = std::move(pattern);
}

// The nodes that change in one loop, or else all.
void Evaluator::Forget(std::optional<LoopId> loop) {
  std::erase_if(known_, [&](NodeId id) {
    if (loop && summary_.nodes[id].loop != *loop) return false;
    patterns_[id].reset();
    return true;
  });
}

// Evaluating one operand can make another be forgotten, so each is copied.
Linear Evaluator::Compute(const Node& node) {
  const auto [a, b, c] = node.operands;
  switch (node.op) {
    case Op::kTruncate:
      return Pattern(a);
    case Op::kZeroExtend:
    case Op::kSignExtend:
      return Number(a, node.op == Op::kSignExtend);
    case Op::kFactor24: {
      Linear factor = Number(a, node.value == 1);
      if (ValuesOf(24, node.value == 1).Contains(path_.Bounds(factor))) return factor;
      return AnyPattern(path_, node.bits, factor, kOverflow);
    }
    case Op::kAdd:
    case Op::kSubtract:
    case Op::kMultiply: {
      const Linear first = Pattern(a);
      const Linear second = Pattern(b);
      if (node.op == Op::kMultiply) return Product(path_, first, second, node.bits);
      return first.Plus(second, node.op == Op::kAdd ? 1 : -1);
    }
    case Op::kShiftLeft:
    case Op::kUnsignedShiftRight:
    case Op::kSignedShiftRight:
      return Shift(node);
    case Op::kUnsignedDivide:
    case Op::kSignedDivide:
    case Op::kUnsignedRemainder:
    case Op::kSignedRemainder: {
      const bool is_signed = node.op == Op::kSignedDivide || node.op == Op::kSignedRemainder;
      const Linear dividend = Number(a, is_signed);
      const Division division = Divide(path_, dividend, Number(b, is_signed), node.bits);
      return node.op <= Op::kSignedDivide ? division.quotient : division.remainder;
    }
    case Op::kAnd:
    case Op::kOr:
    case Op::kXor:
      return Bitwise(node);
    case Op::kSelect: {
      if (const std::optional<bool> holds = Decide(a)) return Pattern(*holds ? b : c);
      const Linear first = Pattern(b);
      return Either(path_, first, Linear(Pattern(c)), node.bits);
    }
    default:
      return Leaf(node);
  }
}

Linear Evaluator::Leaf(const Node& node) {
  const auto d = static_cast<size_t>(node.value);
  const auto some_group = [&](Wide least) {
    return path_.Approximate({least, least + call_.size[d] - 1}, kNotLinear);
  };
  switch (node.op) {
    case Op::kConstant:
      return node.value;
    case Op::kArgument:
      return ArgumentValue(node);
    case Op::kCounter:
      return Counter(node.loop);
    case Op::kFinalCounter:
      return FinalCounter(static_cast<LoopId>(node.value));
    case Op::kWorkDim:
      return call_.work_dim;
    case Op::kGlobalId:
      return ids_[d];
    case Op::kGlobalSize:
      return call_.size[d];
    case Op::kGlobalOffset:
      return call_.offset[d];
    case Op::kLocalSize:
      return call_.group[d] == 0 ? some_group(1) : call_.group[d];
    case Op::kNumGroups:
      return call_.group[d] == 0 ? some_group(1) : call_.size[d] / call_.group[d];
    case Op::kGroupId:
    case Op::kLocalId: {
      if (call_.group[d] == 0) return some_group(0);
      const Linear past_offset = ids_[d] - call_.offset[d];
      const Linear group = FloorDivide(path_, past_offset, call_.group[d]);
      return node.op == Op::kGroupId ? group : past_offset - group * call_.group[d];
    }
    default:
      return AnyPattern(path_, node.bits, 0,
                        node.op == Op::kUnknown ? static_cast<Cause>(node.value) : kNotLinear);
  }
}

Linear Evaluator::ArgumentValue(const Node& node) {
  const auto parameter = static_cast<size_t>(node.value % kArgumentsPerByte);
  const auto first = static_cast<size_t>(node.value / kArgumentsPerByte);
  const size_t count = node.bits / 8U;
  const std::string_view bytes =
      parameter < call_.arguments.size() ? call_.arguments[parameter].value : "";
  if (first > bytes.size() || count > bytes.size() - first)
    return AnyPattern(path_, node.bits, 0, kPerDevice);
  static_assert(std::endian::native == std::endian::little);
  uint64_t value = 0;
  std::memcpy(&value, bytes.data() + first, count);
  return value;
}

Linear Evaluator::Shift(const Node& node) {
  const Interval count = path_.Bounds(Number(node.operands[1], false));
  if (count.high >= node.bits) return AnyPattern(path_, node.bits, 0);
  const Wide factor = PowerOfTwo(static_cast<int>(count.low));
  if (node.op == Op::kShiftLeft) {
    const Wide most = PowerOfTwo(static_cast<int>(count.high));
    const Linear by = count.width() == 0 ? factor : path_.Approximate({factor, most}, kNotLinear);
    return Product(path_, Linear(Pattern(node.operands[0])), by, node.bits);
  }
  const Linear number = Number(node.operands[0], node.op == Op::kSignedShiftRight);
  if (count.width() == 0) return FloorDivide(path_, number, factor);
  return path_.Approximate(Hull({0, 0}, FloorQuotient(path_.Bounds(number), factor)),
                           path_.CauseOf(number, kNotLinear));
}

// A sum counts the bits that both sides have twice.
Linear Evaluator::Bitwise(const Node& node) {
  const Linear a = path_.points().Simplified(Pattern(node.operands[0]));
  const Linear b = path_.points().Simplified(Pattern(node.operands[1]));
  const Linear both = BitwiseAnd(path_, a, b, node.bits).Modulo(node.bits);
  return node.op == Op::kAnd ? both : (a + b).Plus(both, node.op == Op::kOr ? -1 : -2);
}

void Evaluator::Assume(NodeId condition) {
  while (condition > kTrue && !path_.points().empty()) {
    const auto [test, then, otherwise] = summary_.nodes[condition].operands;
    std::optional<bool> outcome = otherwise == kFalse;
    if (then == kFalse || otherwise == kFalse) {
      Require(test, *outcome);
    } else if (outcome = DecideTest(test); !outcome) {
      return path_.Loosen();
    }
    condition = *outcome ? then : otherwise;
  }
  if (condition == kFalse) path_.Require(-1);
}

void Evaluator::Require(NodeId test, bool outcome) {
  const Node& node = summary_.nodes[test];
  if (OperandCount(node.op) == 0) {
    const std::optional<bool> known = DecideTest(test);
    if (!known) path_.Loosen();
    if (known == !outcome) path_.Require(-1);
    return;
  }
  const Linear difference = Difference(node);
  if (node.op == Op::kEqual && outcome) {
    path_.Require(difference);
    return path_.Require(difference * -1);
  }
  std::optional<bool> ascending = true;
  if (node.op == Op::kEqual)
    ascending = path_.Bounds(difference).high > 0 ? path_.IsNonNegative(difference) : false;
  ascending ? path_.Require(Margin(node, difference, outcome, *ascending)) : path_.Loosen();
}

std::optional<bool> Evaluator::Decide(NodeId condition) {
  while (condition > kTrue) {
    const auto [test, then, otherwise] = summary_.nodes[condition].operands;
    const std::optional<bool> outcome = DecideTest(test);
    if (!outcome) return std::nullopt;
    condition = *outcome ? then : otherwise;
  }
  return condition == kTrue;
}

std::optional<bool> Evaluator::DecideTest(NodeId test) {
  const Node& node = summary_.nodes[test];
  if (OperandCount(node.op) == 2) {
    const Linear difference = Difference(node);
    const std::optional<bool> less = path_.IsNonNegative(difference - 1);
    if (node.op != Op::kEqual || !less) return less;
    return *less ? false : path_.IsNonNegative(difference);
  }
  const auto parameter = static_cast<size_t>(node.value);
  if (node.op == Op::kIsNull && parameter < call_.arguments.size()) {
    if (const std::optional<uint64_t> bytes = call_.arguments[parameter].bytes) return *bytes == 0;
  }
  if (patterns_[test]) return patterns_[test]->constant() != 0;
  path_.Loosen();
  const std::optional<bool> outcome = path_.Fork();
  if (outcome) Remember(test, *outcome ? 1 : 0);
  return outcome;
}

// The right side less the left.
Linear Evaluator::Difference(const Node& comparison) {
  const bool is_signed = comparison.op != Op::kUnsignedLess;
  const Linear left = Number(comparison.operands[0], is_signed);
  return Number(comparison.operands[1], is_signed) - left;
}

Evaluator::Iterations Evaluator::CountIterations(LoopId loop) {
  Iterations found{kEndless, summary_.loops[loop].site};
  for (const SourceLoop::Test test : summary_.loops[loop].to_continue) {
    Cause cause = kNoSite;
    const std::optional<Wide> last = LastIteration(loop, test, cause);
    if (last && *last < found.last) found = {*last, cause};
    if (!last && found.last == kEndless && cause != kNoSite) found.cause = cause;
  }
  return found;
}

Linear Evaluator::Counter(LoopId loop) {
  if (counters_[loop]) return *counters_[loop];
  Linear counter = 0;  // only the first iteration is certain of a loop that may end at any time
  if (!certain_ || summary_.loops[loop].exact) {
    const auto [last, cause] = CountIterations(loop);
    if (last > 0 && certain_) {
      counter = CertainCounter(loop, last);
    } else if (last > 0) {
      counter = cause == kNoSite ? Linear::Of(path_.Enumerate({0, last}))
                                 : path_.Approximate({0, last}, cause);
    }
  }
  Forget(loop);
  return *(counters_[loop] = counter);
}

Linear Evaluator::FinalCounter(LoopId loop) {
  const SourceLoop& source = summary_.loops[loop];
  const auto [last, cause] = CountIterations(loop);
  const Linear counter =
      path_.Approximate({0, last}, cause == kNoSite && !source.exact ? source.site : cause);
  if (source.exact && last < kEndless) {
    Forget(loop);
    counters_[loop] = counter;
    Require(source.to_continue.front().comparison, !source.to_continue.front().outcome);
  }
  Forget(loop);
  counters_[loop].reset();
  return counter;
}

// An iteration is reached if the test held in all before it. With a margin that only falls, it is
// enough that it held in the last of those.
Linear Evaluator::CertainCounter(LoopId loop, Wide last) {
  const SourceLoop::Test test = summary_.loops[loop].to_continue.front();
  const Variable counter = path_.Enumerate({0, last});
  const size_t quotients = path_.quotients().size();
  const bool held = path_.HoldForks(true);
  const Linear difference = DifferenceAt(loop, test, Linear::Of(counter));
  path_.HoldForks(held);
  const Linear margin = Margin(summary_.nodes[test.comparison], difference, test.outcome,
                               difference.CoefficientOf(counter) < 0);
  const Wide slope = margin.CoefficientOf(counter);
  if (slope >= 0 || path_.quotients().size() != quotients) path_.Loosen();
  to_prove_.push_back(margin - slope);
  return Linear::Of(counter);
}

// Guesses from the first two iterations in which one the test fails. Only its failing there counts,
// so a guess that overflow or a curve defeats gives nothing.
std::optional<Wide> Evaluator::LastIteration(LoopId loop, SourceLoop::Test test, Cause& cause) {
  const Node& comparison = summary_.nodes[test.comparison];
  const Linear first = DifferenceAt(loop, test, 0);
  const bool held = path_.HoldForks(true);
  const Linear second = DifferenceAt(loop, test, 1);
  const bool ascending = path_.Bounds(second - first).high < 0;
  const Linear margin = Margin(comparison, first, test.outcome, ascending);
  const Wide most = path_.Bounds(margin).high;
  const Wide fall = path_.Bounds(margin - Margin(comparison, second, test.outcome, ascending)).low;
  const Wide last = most < 0 ? 0 : std::min(most / std::max<Wide>(fall, 1) + 1, kEndless);
  const Linear there = DifferenceAt(loop, test, last);
  path_.HoldForks(held);

  cause = path_.CauseOf(margin);
  const bool fails = comparison.op == Op::kEqual
                         ? Interval{0, 0}.Contains(path_.Bounds(there))
                         : path_.Bounds(Margin(comparison, there, test.outcome, true)).high < 0;
  return fails ? std::optional(last) : std::nullopt;
}

Linear Evaluator::DifferenceAt(LoopId loop, SourceLoop::Test test, const Linear& iteration) {
  Forget(loop);
  counters_[loop] = iteration;
  return Difference(summary_.nodes[test.comparison]);
}

}  // namespace clutil::detail::footprint
