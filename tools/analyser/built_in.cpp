#include "analyser/built_in.hpp"

#include <algorithm>
#include <charconv>
#include <map>
#include <vector>

namespace clutil::analyser {
namespace {

// Removes a number from the front of `text`.
size_t TakeNumber(std::string_view& text) {
  size_t number = 0;
  const char* const end = std::from_chars(text.data(), text.data() + text.size(), number).ptr;
  text.remove_prefix(static_cast<size_t>(end - text.data()));
  return number;
}

// Removes "Dv4_" from the front of a mangled type, and returns how many lanes it has room for.
size_t TakeLanes(std::string_view& type) {
  if (!type.starts_with("Dv")) return 1;
  type.remove_prefix(2);
  const size_t lanes = TakeNumber(type);
  type.remove_prefix(1);
  return lanes == 3 ? 4 : lanes;
}

std::optional<NodeId> WorkItemFunction(Op op, unsigned bits, NodeId dimension, Expressions& make) {
  const bool counts = op == Op::kGlobalSize || op == Op::kLocalSize || op == Op::kNumGroups;
  NodeId result = make.Constant(counts ? 1 : 0, bits);
  if (const std::optional<int64_t> d = make.ValueOf(dimension))
    return *d >= 0 && *d < 3 ? make.Leaf(op, bits, *d) : result;
  for (int64_t d = 2; d >= 0; --d) {
    const NodeId asked = make.Binary(Op::kEqual, dimension, make.Constant(d, make[dimension].bits));
    result = make.Select(asked, make.Leaf(op, bits, d), result);
  }
  return result;
}

NodeId LinearId(bool global, unsigned bits, Expressions& make) {
  NodeId linear = make.Constant(0, bits);
  for (int64_t d = 2; d >= 0; --d) {
    const NodeId id = global ? make.Binary(Op::kSubtract, make.Leaf(Op::kGlobalId, bits, d),
                                           make.Leaf(Op::kGlobalOffset, bits, d))
                             : make.Leaf(Op::kLocalId, bits, d);
    const NodeId size = make.Leaf(global ? Op::kGlobalSize : Op::kLocalSize, bits, d);
    linear = make.Binary(Op::kAdd, make.Binary(Op::kMultiply, linear, size), id);
  }
  return linear;
}

std::optional<NodeId> IntegerFunction(std::string_view name, bool is_signed,
                                      const std::vector<NodeId>& x, Expressions& make) {
  const auto less = [&](NodeId a, NodeId b) {
    return make.Binary(is_signed ? Op::kSignedLess : Op::kUnsignedLess, a, b);
  };
  const auto min = [&](NodeId a, NodeId b) { return make.Select(less(a, b), a, b); };
  const auto max = [&](NodeId a, NodeId b) { return make.Select(less(a, b), b, a); };
  const auto distance = [&](NodeId a, NodeId b) {
    return make.Binary(Op::kSubtract, max(a, b), min(a, b));
  };
  if (name == "min") return min(x.at(0), x.at(1));
  if (name == "max") return max(x.at(0), x.at(1));
  if (name == "abs") return distance(x.at(0), make.Constant(0, make[x.at(0)].bits));
  if (name == "abs_diff") return distance(x.at(0), x.at(1));
  if (name == "clamp") return min(max(x.at(0), x.at(1)), x.at(2));
  const NodeId product = make.Binary(Op::kMultiply, make.Factor24(x.at(0), is_signed),
                                     make.Factor24(x.at(1), is_signed));
  return name == "mad24" ? make.Binary(Op::kAdd, product, x.at(2)) : product;
}

}  // namespace

Callee::Callee(Value call) {
  Value function = LLVMGetCalledValue(call);
  if (LLVMIsAFunction(function) == nullptr) return;
  name = NameOf(function);
  if (LLVMIsDeclaration(function) == 0)
    throw NotUnderstood(LineOf(call) + ": a function calls itself");
  if (!name.starts_with("_Z")) return;
  std::string_view rest = name.substr(2);
  const size_t length = std::min(TakeNumber(rest), rest.size());
  name = rest.substr(0, length);
  parameters = rest.substr(length);
}

bool Callee::TakesSigned() const {
  std::string_view type = parameters;
  TakeLanes(type);
  return type.find_first_of("acsil") == 0;
}

uint64_t Callee::PointeeBytes() const {
  static const std::map<std::string_view, uint64_t> kBytes = {
      {"c", 1}, {"h", 1}, {"s", 2}, {"t", 2}, {"Dh", 2}, {"i", 4},
      {"j", 4}, {"f", 4}, {"l", 8}, {"m", 8}, {"d", 8}};
  constexpr std::string_view kPointer = "PU3AS";
  if (!parameters.starts_with(kPointer)) return 0;
  std::string_view type = parameters.substr(kPointer.size());
  TakeNumber(type);
  const size_t lanes = TakeLanes(type);
  const auto lane = kBytes.find(type.substr(0, type.starts_with('D') ? 2 : 1));
  return lane == kBytes.end() ? 0 : lanes * lane->second;
}

detail::AtomicOp Callee::Reduction() const {
  using Kind = detail::AtomicOp::Kind;
  const auto skip = [](std::string_view& text, std::string_view word) {
    if (text.starts_with(word)) text.remove_prefix(word.size());
  };
  std::string_view type = parameters;
  skip(type, "PU3AS");
  TakeNumber(type);
  skip(type, "V");
  skip(type, "U7_Atomic");
  const size_t integer = std::string_view("ijlm").find(type.empty() ? ' ' : type.front());
  const bool is_signed = integer % 2 == 0;

  std::string_view operation = name.substr(name.find('_') + 1);
  skip(operation, "fetch_");
  const std::map<std::string_view, Kind> kinds = {
      {"add", Kind::kAdd},
      {"sub", Kind::kAdd},
      {"inc", Kind::kAdd},
      {"dec", Kind::kAdd},
      {"and", Kind::kAnd},
      {"or", Kind::kOr},
      {"xor", Kind::kXor},
      {"min", is_signed ? Kind::kSignedMin : Kind::kUnsignedMin},
      {"max", is_signed ? Kind::kSignedMax : Kind::kUnsignedMax}};
  const auto kind = kinds.find(operation.substr(0, operation.find("_explicit")));
  if (kind == kinds.end() || integer == std::string_view::npos) return {};
  return {kind->second, integer < 2 ? uint8_t{4} : uint8_t{8}};
}

std::optional<NodeId> ResultOf(const Callee& callee, unsigned bits,
                               const std::function<std::optional<NodeId>(unsigned)>& argument,
                               Expressions& expressions) {
  static const std::map<std::string_view, Op> kWorkItemFunctions = {
      {"get_global_id", Op::kGlobalId},   {"get_local_id", Op::kLocalId},
      {"get_group_id", Op::kGroupId},     {"get_global_size", Op::kGlobalSize},
      {"get_local_size", Op::kLocalSize}, {"get_enqueued_local_size", Op::kLocalSize},
      {"get_num_groups", Op::kNumGroups}, {"get_global_offset", Op::kGlobalOffset}};
  static const std::map<std::string_view, unsigned> kIntegerFunctions = {
      {"abs", 1},   {"abs_diff", 2}, {"min", 2},  {"max", 2},
      {"mul24", 2}, {"mad24", 3},    {"clamp", 3}};
  const std::string_view name = callee.name;
  if (callee.parameters.empty()) return std::nullopt;
  if (name == "get_work_dim") return expressions.Leaf(Op::kWorkDim, bits, 0);
  if (name == "get_global_linear_id" || name == "get_local_linear_id")
    return LinearId(name == "get_global_linear_id", bits, expressions);

  const auto work_item = kWorkItemFunctions.find(name);
  const auto integer = kIntegerFunctions.find(name);
  const bool converts = name.starts_with("convert_") && name.find("_sat") == std::string_view::npos;
  if (work_item == kWorkItemFunctions.end() && integer == kIntegerFunctions.end() && !converts)
    return std::nullopt;
  std::vector<NodeId> x;
  for (unsigned i = 0; i < (integer == kIntegerFunctions.end() ? 1 : integer->second); ++i) {
    const std::optional<NodeId> given = argument(i);
    if (!given) return std::nullopt;
    x.push_back(*given);
  }
  if (converts) return expressions.Resize(x[0], bits, callee.TakesSigned());
  if (integer == kIntegerFunctions.end())
    return WorkItemFunction(work_item->second, bits, x[0], expressions);
  return IntegerFunction(name, callee.TakesSigned(), x, expressions);
}

}  // namespace clutil::analyser
