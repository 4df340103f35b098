#include "stream/functions.hpp"

#include <fmt/format.h>

#include <vector>

#include "devices/scan.hpp"

namespace clutil::detail::stream {
namespace {

// So much stays in a GPU's registers.
constexpr size_t kMostPrivateState = 256;
// An array is kept in registers only if its loops are unrolled; longer ones are the compiler's
// call.
constexpr uint64_t kMostUnrolled = 16;

// A scalar is passed by address, and the body has a copy under its own name.
std::string StateName(const FilterVariable& state) { return "clutil_state_" + state.name; }

std::string StatePointer(const FilterVariable& state) {
  return fmt::format("{} {}*", IsPrivate(state) ? "__private" : "__global", TypeAlias(state.type));
}

std::string StateParameters(const FilterSettings* filter) {
  std::string text;
  if (filter == nullptr) return text;
  for (const FilterVariable& state : filter->state)
    text += fmt::format(", {} __restrict {}", StatePointer(state), StateName(state));
  return text;
}

void DefineAliases(const Network& network, Listing& listing) {
  std::set<std::string> defined;
  const auto define = [&](const DataType& type) {
    if (!defined.insert(TypeName(type)).second) return;
    listing.Line("typedef {} {};", TypeName(type), TypeAlias(type));
    listing.Line("CLUTIL_DEFINE_ONE({})", TypeAlias(type));
  };
  for (const Tape& tape : network.tapes) define(tape.type);
  for (const FilterSettings* filter : network.filters) {
    if (filter == nullptr) continue;
    for (const FilterVariable& constant : filter->constants) define(constant.type);
    for (const FilterVariable& state : filter->state) define(state.type);
  }
}

// Any name in a body that has a `#define` may be a macro, which other filters must not see.
void QuoteBody(const FilterSettings& filter, Listing& listing) {
  Scan scan = ScanText(filter.body);
  if (scan.macros.empty()) scan.identifiers.clear();
  for (const std::string& name : scan.identifiers) listing.Line("#pragma push_macro(\"{}\")", name);
  listing.Line("CLUTIL_BEGIN {{ enum {{ clutil_in_body = 1 }};");
  listing.Line("#define return goto clutil_fired");
  listing.Quote(filter.body, filter.file.empty() ? "filter " + filter.name : filter.file);
  listing.Line("#undef return");
  for (const std::string& name : scan.identifiers) listing.Line("#pragma pop_macro(\"{}\")", name);
  listing.Quote("} CLUTIL_OUTSIDE_BODY", "end of filter " + filter.name);
}

}  // namespace

bool IsPrivate(const FilterVariable& state) { return state.bytes.size() <= kMostPrivateState; }

Functions::Functions(const Network& network, Listing& listing)
    : network_(network), listing_(listing) {
  DefineAliases(network, listing);
  for (size_t node = 0; node < network.nodes.size(); ++node) {
    const FilterSettings* filter = network.filters[node];
    if (filter == nullptr || !numbers_.emplace(filter, node).second) continue;
    for (const FilterVariable& constant : filter->constants) {
      if (!constant.is_array) continue;
      listing.Line("__constant {} {}[] = {};", TypeName(constant.type),
                   ConstantName(*filter, constant), Initialiser(constant));
    }
  }
}

void Functions::DefineFilters() {
  std::set<std::string_view> declared;
  for (const FilterSettings* filter : network_.filters) {
    if (filter == nullptr) continue;
    for (const std::string& source : filter->declarations) {
      if (declared.insert(source).second) listing_.Quote(source, "declarations of " + filter->name);
    }
  }
  for (const auto& [filter, signature] : prototypes_) DefineFilter(*filter, signature);
}

std::string Functions::ConstantName(const FilterSettings& filter,
                                    const FilterVariable& constant) const {
  return fmt::format("clutil_constant{}_{}", numbers_.at(&filter), constant.name);
}

std::string Functions::DeclareFilter(size_t node, std::string_view from, std::string_view to) {
  const FilterSettings& filter = *network_.filters[node];
  std::string name = fmt::format("clutil_filter{}_{}_{}_to_{}", numbers_.at(&filter),
                                 Identifier(filter.name), from, to);
  if (!defined_.insert(name).second) return name;
  std::string signature = fmt::format(
      "CLUTIL_FUNCTION void {}(\n    __{} const {}* clutil_in, __{} {}* clutil_out{} "
      "CLUTIL_FILTER_PARAMETERS)",
      name, from, TypeAlias(filter.input), to, TypeAlias(filter.output), StateParameters(&filter));
  listing_.Line("");
  listing_.Line("{};", signature);
  prototypes_.emplace_back(&filter, std::move(signature));
  return name;
}

void Functions::DefineFilter(const FilterSettings& filter, const std::string& signature) {
  listing_.Line("");
  listing_.Line("#define CLUTIL_ONE_ITEM {}_one", TypeAlias(filter.output));
  listing_.Line("{} {{", signature);
  listing_.Line("enum {{ clutil_filter = {}, clutil_peeks = {}, clutil_pushes = {} }};",
                numbers_.at(&filter), filter.rates.peek, filter.rates.push);
  std::vector<std::string> variables;
  for (const FilterVariable& constant : filter.constants) {
    const std::string type = TypeAlias(constant.type);
    variables.push_back(
        constant.is_array
            ? fmt::format("__constant {}* const {} = {};", type, constant.name,
                          ConstantName(filter, constant))
            : fmt::format("const {} {} = {};", type, constant.name, Initialiser(constant)));
  }
  for (const FilterVariable& state : filter.state) {
    variables.push_back(
        state.is_array
            ? fmt::format("{} {} = {};", StatePointer(state), state.name, StateName(state))
            : fmt::format("{} {} = *{};", TypeAlias(state.type), state.name, StateName(state)));
  }
  if (!variables.empty())
    listing_.Quote(fmt::format("  {}", fmt::join(variables, "\n  ")),
                   "variables of filter " + filter.name);
  QuoteBody(filter, listing_);
  listing_.Line("clutil_fired: CLUTIL_END;");
  for (const FilterVariable& state : filter.state) {
    if (!state.is_array) listing_.Line("*{} = {};", StateName(state), state.name);
  }
  listing_.Line("}}");
  listing_.Line("#undef CLUTIL_ONE_ITEM");
}

std::string Functions::Define(const Cluster& cluster, const SpaceOf& space_of, bool guarded) {
  const Fusion& fusion = cluster.fusion;
  std::map<size_t, std::string_view> spaces;
  std::vector<std::string> parameters;
  std::string name = fmt::format("clutil_{}nodes{}_to_{}_", guarded ? "guarded_" : "",
                                 cluster.nodes.begin, cluster.nodes.end - 1);
  for (const auto* ports : {&fusion.whole.inputs, &fusion.whole.outputs}) {
    for (const Port& port : *ports) {
      const std::string_view space = spaces[port.tape] = space_of(port.tape);
      name += space.front();
      parameters.push_back(fmt::format("__{} {}{}* __restrict clutil_tape{}", space,
                                       ports == &fusion.whole.inputs ? "const " : "",
                                       TypeName(network_.tapes[port.tape].type), port.tape));
    }
  }
  if (!defined_.insert(name).second) return name;
  if (guarded) parameters.emplace_back("__global const uint* clutil_limits, uint clutil_firing");

  std::vector<size_t> own;
  for (const size_t tape : fusion.inner) {
    if (spaces.emplace(tape, "private").second) own.push_back(tape);
  }
  std::vector<std::string> functions(cluster.nodes.size());
  for (size_t i = 0; i < functions.size(); ++i) {
    const size_t node = cluster.nodes.begin + i;
    if (network_.filters[node] == nullptr) continue;
    const Actor& actor = network_.nodes[node];
    functions[i] = DeclareFilter(node, spaces[actor.inputs[0].tape], spaces[actor.outputs[0].tape]);
  }
  listing_.Line("");
  listing_.Line("CLUTIL_FUNCTION void {}(", name);
  listing_.Line("    {}{} CLUTIL_PARAMETERS) {{", fmt::join(parameters, ", "),
                StateParameters(network_.filters[cluster.nodes.begin]));
  for (const size_t tape : own) {
    listing_.Line("{} clutil_tape{}[{}];", TypeName(network_.tapes[tape].type), tape,
                  fusion.written.at(tape).each);
  }
  for (size_t i = 0; i < functions.size(); ++i)
    Fire(cluster.nodes.begin + i, fusion.members[i].each, functions[i],
         guarded ? std::optional(i) : std::nullopt);
  listing_.Line("}}");
  return name;
}

void Functions::Fire(size_t node, uint64_t firings, const std::string& function,
                     std::optional<size_t> limit) {
  const Actor& actor = network_.nodes[node];
  if (firings <= kMostUnrolled && !limit) listing_.Line("#pragma unroll");
  listing_.Line("for (int clutil_i = 0; clutil_i < {}; ++clutil_i) {{", firings);
  if (const FilterSettings* filter = network_.filters[node]) {
    std::string state;
    for (const FilterVariable& variable : filter->state) state += ", " + StateName(variable);
    if (limit) {
      listing_.Line("if (clutil_firing * {} + clutil_i >= clutil_limits[{}]) {{", firings, *limit);
      listing_.Line(
          "for (int clutil_j = 0; clutil_j < {0}; ++clutil_j) "
          "clutil_tape{1}[clutil_i * {0} + clutil_j] = 0;",
          actor.outputs[0].rate, actor.outputs[0].tape);
      listing_.Line("continue;");
      listing_.Line("}}");
    }
    listing_.Line(
        "{}(clutil_tape{} + clutil_i * {}, clutil_tape{} + clutil_i * {}{} CLUTIL_ARGUMENTS);",
        function, actor.inputs[0].tape, actor.inputs[0].rate, actor.outputs[0].tape,
        actor.outputs[0].rate, state);
  } else {
    Deal(actor);
  }
  listing_.Line("}}");
}

// One turn of a splitter or a joiner.
void Functions::Deal(const Actor& node) {
  const bool splits = node.outputs.size() > 1;
  const Port& trunk = splits ? node.inputs.front() : node.outputs.front();
  uint64_t offset = 0;
  for (const Port& branch : splits ? node.outputs : node.inputs) {
    const std::string a =
        fmt::format("clutil_tape{}[clutil_i * {} + {} + clutil_j]", trunk.tape, trunk.rate, offset);
    const std::string b =
        fmt::format("clutil_tape{}[clutil_i * {} + clutil_j]", branch.tape, branch.rate);
    if (branch.rate <= kMostUnrolled) listing_.Line("#pragma unroll");
    listing_.Line("for (int clutil_j = 0; clutil_j < {}; ++clutil_j) {} = {};", branch.rate,
                  splits ? b : a, splits ? a : b);
    offset += branch.rate;
  }
}

}  // namespace clutil::detail::stream
