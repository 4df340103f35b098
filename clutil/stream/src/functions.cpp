#include "clutil/stream/src/functions.hpp"

#include <fmt/format.h>

#include <vector>

#include "devices/src/scan.hpp"

namespace clutil::detail::stream {
namespace {

// So much stays in a GPU's registers.
constexpr size_t kMostPrivateState = 256;
// An array is kept in registers only if its loops are unrolled; longer ones are the compiler's
// call.
constexpr uint64_t kMostUnrolled = 16;

// A scalar is passed by address, and the body has a copy under its own name.
std::string StateName(const FilterVariable& state) {
  return state.is_array ? state.name : "clutil_state_" + state.name;
}

std::string StateParameters(const FilterSettings* filter) {
  std::string text;
  if (filter == nullptr) return text;
  for (const FilterVariable& state : filter->state) {
    text += fmt::format(", {} {}* restrict {}", IsPrivate(state) ? "private" : "global",
                        TypeName(state.type), StateName(state));
  }
  return text;
}

// Any name in a body that has a `#define` may be a macro, which other filters must not see.
void QuoteBody(const FilterSettings& filter, Listing& listing) {
  Scan scan = ScanText(filter.body);
  if (scan.identifiers.erase("define") == 0) scan.identifiers.clear();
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
  std::set<std::string_view> declared;
  for (size_t node = 0; node < network.nodes.size(); ++node) {
    const FilterSettings* filter = network.filters[node];
    if (filter == nullptr || !numbers_.emplace(filter, node).second) continue;
    for (const std::string& source : filter->declarations) {
      if (declared.insert(source).second) listing.Quote(source, "declarations of " + filter->name);
    }
    for (const FilterVariable& constant : filter->constants) {
      if (!constant.is_array) continue;
      listing.Line("constant {} {}[] = {};", TypeName(constant.type),
                   ConstantName(*filter, constant), Initialiser(constant));
    }
  }
}

std::string Functions::ConstantName(const FilterSettings& filter,
                                    const FilterVariable& constant) const {
  return fmt::format("clutil_constant{}_{}", numbers_.at(&filter), constant.name);
}

std::string Functions::DefineFilter(size_t node, std::string_view from, std::string_view to) {
  const FilterSettings& filter = *network_.filters[node];
  std::string name = fmt::format("clutil_filter{}_{}_{}_to_{}", numbers_.at(&filter),
                                 Identifier(filter.name), from, to);
  if (!defined_.insert(name).second) return name;

  listing_.Line("");
  listing_.Line("CLUTIL_FUNCTION void {}(", name);
  listing_.Line("    {} const {}* clutil_in, {} {}* clutil_out{} CLUTIL_PARAMETERS) {{", from,
                TypeName(filter.input), to, TypeName(filter.output), StateParameters(&filter));
  listing_.Line("enum {{ clutil_filter = {}, clutil_peeks = {}, clutil_pushes = {} }};",
                numbers_.at(&filter), filter.rates.peek, filter.rates.push);
  std::vector<std::string> variables;
  for (const FilterVariable& constant : filter.constants) {
    const std::string type = TypeName(constant.type);
    variables.push_back(
        constant.is_array
            ? fmt::format("constant {}* const {} = {};", type, constant.name,
                          ConstantName(filter, constant))
            : fmt::format("const {} {} = {};", type, constant.name, Initialiser(constant)));
  }
  for (const FilterVariable& state : filter.state) {
    if (!state.is_array)
      variables.push_back(
          fmt::format("{} {} = *{};", TypeName(state.type), state.name, StateName(state)));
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
  return name;
}

std::string Functions::Define(const Cluster& cluster, const SpaceOf& space_of) {
  const Fusion& fusion = cluster.fusion;
  std::map<size_t, std::string_view> spaces;
  std::vector<std::string> parameters;
  std::string name =
      fmt::format("clutil_nodes{}_to_{}_", cluster.nodes.begin, cluster.nodes.end - 1);
  for (const auto* ports : {&fusion.whole.inputs, &fusion.whole.outputs}) {
    for (const Port& port : *ports) {
      const std::string_view space = spaces[port.tape] = space_of(port.tape);
      name += space.front();
      parameters.push_back(fmt::format("{} {}{}* restrict clutil_tape{}", space,
                                       ports == &fusion.whole.inputs ? "const " : "",
                                       TypeName(network_.tapes[port.tape].type), port.tape));
    }
  }
  if (!defined_.insert(name).second) return name;

  std::vector<size_t> own;
  for (const size_t tape : fusion.inner) {
    if (spaces.emplace(tape, "private").second) own.push_back(tape);
  }
  std::vector<std::string> functions(cluster.nodes.size());
  for (size_t i = 0; i < functions.size(); ++i) {
    const size_t node = cluster.nodes.begin + i;
    if (network_.filters[node] == nullptr) continue;
    const Actor& actor = network_.nodes[node];
    functions[i] = DefineFilter(node, spaces[actor.inputs[0].tape], spaces[actor.outputs[0].tape]);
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
    Fire(cluster.nodes.begin + i, fusion.members[i].each, functions[i]);
  listing_.Line("}}");
  return name;
}

void Functions::Fire(size_t node, uint64_t firings, const std::string& function) {
  const Actor& actor = network_.nodes[node];
  if (firings <= kMostUnrolled) listing_.Line("#pragma unroll");
  listing_.Line("for (int clutil_i = 0; clutil_i < {}; ++clutil_i) {{", firings);
  if (const FilterSettings* filter = network_.filters[node]) {
    std::string state;
    for (const FilterVariable& variable : filter->state) state += ", " + StateName(variable);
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
