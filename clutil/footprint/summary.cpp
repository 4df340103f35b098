#include "footprint/summary.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <span>

namespace clutil::detail {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(AtomicOp, kind, bytes)

namespace footprint {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Node, op, bits, operands, value, loop)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SourceLoop::Test, comparison, outcome)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SourceLoop, to_continue, exact, site)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Site, where, what)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(MemoryAccess, parameter, reads, writes, synchronises, offset,
                                   size, may, must, alignment, site, reduction)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SummaryParameter, name, is_array, bytes, lane_bytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Summary, kernel, parameters, required_group, private_bytes,
                                   why_unknown, nodes, loops, sites, accesses, effect,
                                   program_state)

namespace {

// Whether every reference leads somewhere, and no expression to itself.
bool IsWellFormed(const Summary& summary) {
  const size_t nodes = summary.nodes.size();
  const size_t sites = summary.sites.size();
  const auto sound_node = [&](const Node& node) {
    const auto earlier = [&](NodeId id) { return id < nodes && &summary.nodes[id] < &node; };
    const auto value = static_cast<uint64_t>(node.value);
    return node.op <= Op::kSelect && node.bits >= 1 && node.bits <= 64 &&
           node.loop < summary.loops.size() && (node.op != Op::kUnknown || value < sites) &&
           (node.op != Op::kFinalCounter || (value > node.loop && value < summary.loops.size())) &&
           (node.op < Op::kGlobalId || node.op > Op::kGlobalOffset || value < 3) &&
           std::ranges::all_of(std::span(node.operands).first(OperandCount(node.op)), earlier);
  };
  const auto sound_loop = [&](const SourceLoop& loop) {
    const auto sound_test = [&](SourceLoop::Test test) { return test.comparison < nodes; };
    return loop.site < sites && std::ranges::all_of(loop.to_continue, sound_test);
  };
  const auto sound_access = [&](const MemoryAccess& access) {
    return access.parameter < summary.parameters.size() && access.site < sites &&
           access.alignment > 0 && access.reduction.kind <= AtomicOp::Kind::kUnsignedMax &&
           (!access.reduction || access.reduction.bytes == 4 || access.reduction.bytes == 8) &&
           std::max({access.offset, access.size, access.may, access.must}) < nodes;
  };
  return !summary.why_unknown.empty() || (std::max(summary.effect, summary.program_state) < sites &&
                                          std::ranges::all_of(summary.nodes, sound_node) &&
                                          std::ranges::all_of(summary.loops, sound_loop) &&
                                          std::ranges::all_of(summary.accesses, sound_access));
}

}  // namespace

std::set<size_t> IndexParameters(const Summary& summary) {
  std::set<size_t> parameters;
  for (const Node& node : summary.nodes) {
    if (node.op == Op::kArgument)
      parameters.insert(static_cast<size_t>(node.value % kArgumentsPerByte));
  }
  return parameters;
}

// MessagePack, which unlike JSON's own text takes any bytes in a file's name.
std::string EncodeSummaries(const std::vector<Summary>& summaries) {
  std::string bytes;
  nlohmann::json::to_msgpack(summaries, bytes);
  return bytes;
}

std::optional<std::vector<Summary>> DecodeSummaries(std::string_view bytes) {
  try {
    auto summaries = nlohmann::json::from_msgpack(bytes).get<std::vector<Summary>>();
    if (std::ranges::all_of(summaries, IsWellFormed)) return summaries;
    return std::nullopt;
  } catch (const nlohmann::json::exception&) {
    return std::nullopt;
  }
}

}  // namespace footprint
}  // namespace clutil::detail
