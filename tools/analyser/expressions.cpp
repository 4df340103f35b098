#include "analyser/expressions.hpp"

#include <algorithm>
#include <span>
#include <utility>

namespace clutil::analyser {
namespace {

std::span<const NodeId> OperandsOf(const Node& node) {
  return std::span(node.operands).first(OperandCount(node.op));
}

}  // namespace

Expressions::Expressions() {
  Intern({.value = 0});
  Intern({.value = 1});
}

SiteId Expressions::AddSite(Site site) {
  sites_.push_back(std::move(site));
  return static_cast<SiteId>(sites_.size() - 1);
}

// A condition is walked by a loop, so only its tests add to the depth.
NodeId Expressions::Intern(Node node) {
  uint32_t depth = 0;
  for (const NodeId operand : OperandsOf(node)) {
    node.loop = std::max(node.loop, nodes_[operand].loop);
    depth = std::max(depth, depths_[operand]);
  }
  const auto [entry, fresh] = ids_.emplace(node, static_cast<NodeId>(nodes_.size()));
  if (fresh) {
    nodes_.push_back(node);
    depths_.push_back(node.op == Op::kSelect && node.bits == 1 ? depth : depth + 1);
  }
  return entry->second;
}

NodeId Expressions::Constant(int64_t value, unsigned bits) {
  if (bits == 1) return (value & 1) != 0 ? kTrue : kFalse;
  return Leaf(Op::kConstant, bits, value << (64 - bits) >> (64 - bits));
}

std::optional<int64_t> Expressions::ValueOf(NodeId id) const {
  return nodes_[id].op == Op::kConstant ? std::optional(nodes_[id].value) : std::nullopt;
}

NodeId Expressions::Leaf(Op op, unsigned bits, int64_t value, LoopId loop) {
  const NodeId leaf = Intern({op, static_cast<uint8_t>(bits), {}, value, loop});
  return bits == 1 ? Branch(leaf, kTrue, kFalse) : leaf;
}

NodeId Expressions::Unknown(unsigned bits, Site why, LoopId loop) {
  return Leaf(Op::kUnknown, bits, AddSite(std::move(why)), loop);
}

// C keeps truth in integers. Seeing through them keeps conditions in one diagram.
std::optional<NodeId> Expressions::AsFlag(NodeId id) const {
  const Node& node = nodes_[id];
  if (node.bits == 1) return id;
  if (ValueOf(id) == 0 || ValueOf(id) == 1) return node.value == 1 ? kTrue : kFalse;
  const bool flag =
      node.op == Op::kSelect && ValueOf(node.operands[1]) == 1 && ValueOf(node.operands[2]) == 0;
  return flag ? std::optional(node.operands[0]) : std::nullopt;
}

NodeId Expressions::Resize(NodeId operand, unsigned bits, bool is_signed) {
  const unsigned from = nodes_[operand].bits;
  if (from == bits) return operand;
  if (const std::optional<NodeId> flag = AsFlag(operand))
    return Select(*flag, Constant(is_signed && from == 1 ? -1 : 1, bits), Constant(0, bits));
  if (bits == 1) {
    const NodeId one = Constant(1, from);
    return Binary(Op::kEqual, Binary(Op::kAnd, operand, one), one);
  }
  if (const std::optional<int64_t> value = ValueOf(operand); value && (is_signed || *value >= 0))
    return Constant(*value, bits);
  const Op op = bits < from ? Op::kTruncate : is_signed ? Op::kSignExtend : Op::kZeroExtend;
  return Intern({op, static_cast<uint8_t>(bits), {operand}});
}

NodeId Expressions::Factor24(NodeId operand, bool is_signed) {
  return Intern({Op::kFactor24, nodes_[operand].bits, {operand}, is_signed ? 1 : 0});
}

std::optional<NodeId> Expressions::Fold(Op op, NodeId a, NodeId b) {
  const unsigned bits = nodes_[a].bits;
  const std::optional<int64_t> x = ValueOf(a);
  const std::optional<int64_t> y = ValueOf(b);
  if (x && y && (op == Op::kAdd || op == Op::kMultiply)) {
    const auto first = static_cast<uint64_t>(*x);
    const auto second = static_cast<uint64_t>(*y);
    return Constant(static_cast<int64_t>(op == Op::kAdd ? first + second : first * second), bits);
  }
  if (op == Op::kAdd && (x == 0 || y == 0)) return x == 0 ? b : a;
  if (op == Op::kMultiply && y == 1) return a;
  const std::optional<NodeId> p = AsFlag(a);
  const std::optional<NodeId> q = AsFlag(b);
  if (!p || !q) return std::nullopt;
  if (op == Op::kEqual) return Select(*p, *q, Not(*q));
  if (op != Op::kAnd && op != Op::kOr && op != Op::kXor) return std::nullopt;
  return Resize(op == Op::kAnd ? And(*p, *q) : Select(*p, op == Op::kOr ? kTrue : Not(*q), *q),
                bits, false);
}

NodeId Expressions::Binary(Op op, NodeId a, NodeId b) {
  if (const std::optional<NodeId> folded = Fold(op, a, b)) return *folded;
  if (nodes_[a].bits == 1) throw NotUnderstood("the compiler does arithmetic on single bits");
  if (op >= Op::kEqual) return Branch(Intern({op, 1, {a, b}}), kTrue, kFalse);
  return Intern({op, nodes_[a].bits, {a, b}});
}

NodeId Expressions::Select(NodeId condition, NodeId then, NodeId otherwise) {
  if (nodes_[then].bits == 1) return IfThenElse(condition, then, otherwise);
  if (condition <= kTrue || then == otherwise) return condition == kFalse ? otherwise : then;
  if (ValueOf(then) == 0 && ValueOf(otherwise) == 1) return Select(Not(condition), otherwise, then);
  return Intern({Op::kSelect, nodes_[then].bits, {condition, then, otherwise}});
}

NodeId Expressions::Branch(NodeId test, NodeId then, NodeId otherwise) {
  return then == otherwise ? then : Intern({Op::kSelect, 1, {test, then, otherwise}});
}

// Tests are ordered as they were made, so those that come first in the kernel are asked first.
NodeId Expressions::FirstTest(NodeId condition) const {
  return condition <= kTrue ? UINT32_MAX : nodes_[condition].operands[0];
}

// The condition has no test before that one.
NodeId Expressions::Given(NodeId condition, NodeId test, bool outcome) const {
  return FirstTest(condition) == test ? nodes_[condition].operands[outcome ? 1 : 2] : condition;
}

NodeId Expressions::IfThenElse(NodeId condition, NodeId then, NodeId otherwise) {
  if (condition <= kTrue || then == otherwise) return condition == kFalse ? otherwise : then;
  const std::array key{condition, then, otherwise};
  if (const auto known = selected_.find(key); known != selected_.end()) return known->second;
  const NodeId test = std::min({FirstTest(condition), FirstTest(then), FirstTest(otherwise)});
  const auto given = [&](bool outcome) {
    return IfThenElse(Given(condition, test, outcome), Given(then, test, outcome),
                      Given(otherwise, test, outcome));
  };
  const NodeId holds = given(true);
  return selected_[key] = Branch(test, holds, given(false));
}

NodeId Expressions::Restrict(NodeId condition, NodeId given) {
  if (condition <= kTrue || given <= kTrue) return condition;
  const std::array key{condition, given};
  if (const auto known = restricted_.find(key); known != restricted_.end()) return known->second;
  const NodeId test = std::min(FirstTest(condition), FirstTest(given));
  const NodeId holds = Given(given, test, true);
  const NodeId fails = Given(given, test, false);
  if (FirstTest(condition) != test) return restricted_[key] = Restrict(condition, Or(holds, fails));
  const NodeId then = Restrict(Given(condition, test, true), holds);
  const NodeId otherwise = Restrict(Given(condition, test, false), fails);
  return restricted_[key] = holds == kFalse   ? otherwise
                            : fails == kFalse ? then
                                              : Branch(test, then, otherwise);
}

NodeId Expressions::Quantify(NodeId condition, bool for_all,
                             const std::function<bool(NodeId)>& dropped) {
  std::map<NodeId, NodeId> done{{kFalse, kFalse}, {kTrue, kTrue}};
  const std::function<NodeId(NodeId)> visit = [&](NodeId id) {
    if (const auto known = done.find(id); known != done.end()) return known->second;
    const auto [test, then, otherwise] = nodes_[id].operands;
    const NodeId a = visit(then);
    const NodeId b = visit(otherwise);
    return done[id] = !dropped(test) ? Branch(test, a, b) : for_all ? And(a, b) : Or(a, b);
  };
  return visit(condition);
}

NodeId Expressions::Substitute(NodeId id,
                               const std::function<std::optional<NodeId>(NodeId)>& replace) {
  std::map<NodeId, NodeId> done;
  // A test becomes the condition that it holds.
  const std::function<NodeId(NodeId)> visit = [&](NodeId old) {
    if (const auto known = done.find(old); known != done.end()) return known->second;
    Node node = nodes_[old];
    std::optional<NodeId> made = replace(old);
    if (!made) {
      for (size_t i = 0; i < OperandCount(node.op); ++i) node.operands[i] = visit(node.operands[i]);
      const auto [a, b, c] = node.operands;
      node.loop = kNoLoop;
      made = node.op == Op::kSelect ? Select(a, b, c)
             : node.op >= Op::kAdd  ? Binary(node.op, a, b)
                                    : Intern(node);
    }
    const bool test = *made > kTrue && nodes_[*made].bits == 1 && nodes_[*made].op != Op::kSelect;
    return done[old] = test ? Branch(*made, kTrue, kFalse) : *made;
  };
  return visit(id);
}

std::set<NodeId> Expressions::TestsIn(NodeId condition) const {
  std::set<NodeId> tests;
  for (std::set<NodeId> pending{condition}; *pending.rbegin() > kTrue;) {
    const auto [test, then, otherwise] =
        nodes_[pending.extract(*pending.rbegin()).value()].operands;
    tests.insert(test);
    pending.insert({then, otherwise});
  }
  return tests;
}

const std::set<NodeId>& Expressions::UnknownsIn(NodeId id) {
  const auto [entry, fresh] = unknowns_.try_emplace(id);
  if (!fresh) return entry->second;
  if (nodes_[id].op == Op::kUnknown) entry->second.insert(id);
  for (const NodeId operand : OperandsOf(nodes_[id])) {
    const std::set<NodeId>& more = UnknownsIn(operand);
    entry->second.insert(more.begin(), more.end());
  }
  return entry->second;
}

NodeId Expressions::Export(NodeId id, std::vector<Node>& nodes) {
  if (nodes.empty()) nodes = {nodes_[kFalse], nodes_[kTrue]};
  if (id <= kTrue) return id;
  if (const auto known = exported_.find(id); known != exported_.end()) return known->second;
  Node node = nodes_[id];
  for (size_t i = 0; i < OperandCount(node.op); ++i)
    node.operands[i] = Export(node.operands[i], nodes);
  nodes.push_back(node);
  return exported_[id] = static_cast<NodeId>(nodes.size() - 1);
}

}  // namespace clutil::analyser
