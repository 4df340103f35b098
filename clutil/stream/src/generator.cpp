#include "stream/generator.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <vector>

#include "clutil_stream_kernels.hpp"
#include "stream/functions.hpp"

namespace clutil::detail::stream {
namespace {

bool Has(const std::vector<Port>& ports, size_t tape) {
  return std::ranges::count(ports, tape, &Port::tape) > 0;
}

/// Writes one part in one shape. In the kernel, `clutil_tapeN` is a whole tape in global memory,
/// `clutil_atN` where the launch starts on it, and `clutil_chipN` a window of it on the chip.
class KernelWriter {
 public:
  KernelWriter(const Network& network, const Part& part, Shape shape, Listing& listing)
      : network_(network), part_(part), shape_(shape), out_(listing) {}

  void Write(const std::string& name, Functions& functions) {
    for (const Cluster& cluster : part_.clusters)
      clusters_.push_back(functions.Define(
          cluster, [&](size_t tape) { return SpaceOf(tape); }, guarded()));
    out_.Line("");
    out_.Line("__kernel void {}({} CLUTIL_PARAMETERS) {{", name, Parameters());
    part_.stateful ? WriteInOrder() : WriteWindows();
    out_.Line("}}");
  }

 private:
  bool guarded() const { return shape_ == Shape::kGuarded; }
  bool alone() const { return shape_ == Shape::kLoop || shape_ == Shape::kLoops || guarded(); }
  bool staged(size_t tape) const { return std::ranges::binary_search(part_.staged, tape); }
  bool prefetched(size_t tape) const {
    return shape_ == Shape::kPrefetch && Has(part_.actor().inputs, tape);
  }
  std::string TypeOf(size_t tape) const { return TypeName(network_.tapes[tape].type); }
  std::span<const FilterVariable> state() const {
    if (!part_.stateful) return {};
    return network_.filters[part_.nodes().begin]->state;
  }

  std::string_view SpaceOf(size_t tape) const {
    if (!staged(tape) && !prefetched(tape)) return "global";
    return alone() && !guarded() ? "private" : "local";
  }

  std::string Parameters() const {
    std::string arrays;
    std::string starts;
    for (const auto* ports : {&part_.actor().inputs, &part_.actor().outputs}) {
      for (const Port& port : *ports) {
        arrays += fmt::format("__global {}{}* __restrict clutil_tape{}, ",
                              ports == &part_.actor().inputs ? "const " : "", TypeOf(port.tape),
                              port.tape);
        starts += fmt::format("uint clutil_at{}, ", port.tape);
      }
    }
    for (const FilterVariable& variable : state())
      arrays += fmt::format("__global {}* __restrict clutil_state_{}, ", TypeName(variable.type),
                            variable.name);
    if (guarded()) arrays += "__global const uint* __restrict clutil_limits, ";
    return arrays + starts + "uint clutil_units, uint clutil_block";
  }

  // Where a unit begins in global memory.
  std::string Place(size_t tape, std::string_view unit) const {
    const Actor& actor = part_.actor();
    const std::vector<Port>& ports = Has(actor.inputs, tape) ? actor.inputs : actor.outputs;
    return fmt::format("(clutil_tape{0} + clutil_at{0} + (size_t){1} * {2})", tape, unit,
                       std::ranges::find(ports, tape, &Port::tape)->rate);
  }

  std::string WindowOf(size_t tape) const {
    if (prefetched(tape)) return fmt::format("clutil_chip{}[clutil_side]", tape);
    return staged(tape) ? fmt::format("clutil_chip{}", tape) : Place(tape, "clutil_first");
  }

  template <class Base>
  std::string Call(size_t cluster, const Base& base, std::string_view first_firing,
                   std::string_view more = "") const {
    const Actor& actor = part_.clusters[cluster].fusion.whole;
    std::vector<std::string> pointers;
    for (const auto* ports : {&actor.inputs, &actor.outputs}) {
      for (const Port& port : *ports)
        pointers.push_back(fmt::format("{} + clutil_i * {}", base(port.tape), port.rate));
    }
    if (guarded()) {
      pointers.push_back(fmt::format("clutil_limits + {}, {} + clutil_i",
                                     part_.clusters[cluster].nodes.begin - part_.nodes().begin,
                                     first_firing));
    }
    return fmt::format("{}({}{} CLUTIL_ARGUMENTS);", clusters_[cluster], fmt::join(pointers, ", "),
                       more);
  }

  void WriteInOrder() {
    std::string arguments;
    const auto copy = [&](const FilterVariable& variable, const char* to, const char* from) {
      out_.Line(
          "for (int clutil_i = 0; clutil_i < {0}; ++clutil_i) {1}_{3}[clutil_i] = "
          "{2}_{3}[clutil_i];",
          variable.bytes.size() / variable.type.size, to, from, variable.name);
    };
    for (const FilterVariable& variable : state()) {
      arguments += fmt::format(", {}_{}", IsPrivate(variable) ? "clutil_own" : "clutil_state",
                               variable.name);
      if (!IsPrivate(variable)) continue;
      out_.Line("{} clutil_own_{}[{}];", TypeName(variable.type), variable.name,
                variable.bytes.size() / variable.type.size);
      copy(variable, "clutil_own", "clutil_state");
    }
    const auto start = [](size_t tape) {
      return fmt::format("clutil_tape{0} + clutil_at{0}", tape);
    };
    out_.Line("for (size_t clutil_i = 0; clutil_i < clutil_units; ++clutil_i) {}",
              Call(0, start, "0", arguments));
    for (const FilterVariable& variable : state()) {
      if (IsPrivate(variable)) copy(variable, "clutil_state", "clutil_own");
    }
  }

  void WriteWindows() {
    for (const size_t tape : part_.staged) {
      out_.Line("__{} {} clutil_chip{}[{}];", SpaceOf(tape), TypeOf(tape), tape,
                part_.fusion.written.at(tape).For(part_.window));
    }
    for (const Port& port : part_.actor().inputs) {
      if (prefetched(port.tape))
        out_.Line("__local {} clutil_chip{}[2][{}];", TypeOf(port.tape), port.tape,
                  port.Reach(part_.window));
    }
    out_.Line("const int clutil_lane = {};", alone() ? "0" : "get_local_id(0)");
    out_.Line("const uint clutil_begin = {} * clutil_block;", guarded() ? "0" : "get_global_id(1)");
    out_.Line("const uint clutil_end = clutil_min(clutil_begin + clutil_block, clutil_units);");
    if (shape_ == Shape::kPrefetch) {
      Fetch("clutil_begin", "0", "clutil_lane", kLanes + kMemoryLanes);
      Barrier();
    }
    out_.Line(
        "for (uint clutil_first = clutil_begin, clutil_side = 0; clutil_first < clutil_end; "
        "clutil_first += {}, clutil_side ^= 1) {{",
        part_.window);
    out_.Line("const int clutil_count = clutil_min({}u, clutil_end - clutil_first);", part_.window);
    for (size_t cluster = 0; cluster < clusters_.size(); ++cluster) WriteStep(cluster);
    bool exports = false;
    for (const Port& port : part_.actor().outputs) {
      if (!staged(port.tape)) continue;
      out_.Line(
          "for (int clutil_i = clutil_lane; clutil_i < clutil_count * {}; clutil_i += {}) "
          "{}[clutil_i] = clutil_chip{}[clutil_i];",
          port.rate, Stride() + (shape_ == Shape::kPrefetch ? kMemoryLanes : 0),
          Place(port.tape, "clutil_first"), port.tape);
      exports = true;
    }
    if (exports) Barrier();
    out_.Line("}}");
  }

  // A barrier stops the whole group, so the memory lanes bring a slice beside each cluster.
  void WriteStep(size_t cluster) {
    const Fusion::Demand& firings = part_.fusion.members[cluster];
    if (shape_ == Shape::kPrefetch) out_.Line("if (clutil_lane < {}) {{", kLanes);
    out_.Line(
        "for (int clutil_i = clutil_lane; clutil_i < clutil_count * {} + {}; clutil_i += {}) {{",
        firings.each, firings.lead, Stride());
    out_.Line("{}", Call(
                        cluster, [&](size_t tape) { return WindowOf(tape); },
                        fmt::format("clutil_first * {}", firings.each)));
    out_.Line("}}");
    if (shape_ == Shape::kPrefetch) {
      out_.Line("}} else if (clutil_first + clutil_count < clutil_end) {{");
      Fetch("(clutil_first + clutil_count)", "clutil_side ^ 1",
            fmt::format("clutil_lane - {} + {}", kLanes, cluster * kMemoryLanes),
            kMemoryLanes * clusters_.size());
      out_.Line("}}");
    }
    if (shape_ == Shape::kPrefetch || !part_.staged.empty()) Barrier();
  }

  void Fetch(std::string_view unit, std::string_view side, std::string_view from, uint64_t stride) {
    for (const Port& port : part_.actor().inputs) {
      out_.Line(
          "for (uint clutil_i = {}; clutil_i < clutil_min({}u, clutil_end - {}) * {} + {}; "
          "clutil_i += {}) clutil_chip{}[{}][clutil_i] = {}[clutil_i];",
          from, part_.window, unit, port.rate, port.halo, stride, port.tape, side,
          Place(port.tape, unit));
    }
  }

  uint64_t Stride() const { return alone() ? 1 : kLanes; }

  void Barrier() {
    if (!alone()) out_.Line("barrier(CLK_LOCAL_MEM_FENCE);");
  }

  const Network& network_;
  const Part& part_;
  Shape shape_;
  Listing& out_;
  std::vector<std::string> clusters_;  // their functions
};

}  // namespace

std::string KernelName(size_t part, Shape shape) {
  constexpr std::array kEndings{"", "_loops", "_lanes", "_prefetch", "_guarded"};
  return fmt::format("clutil_stream_part{}{}", part, kEndings.at(static_cast<size_t>(shape)));
}

bool CanTake(const Part& part, Shape shape, const Network& network) {
  if (part.stateful) return shape == Shape::kLoop || shape == Shape::kGuarded;
  if (shape == Shape::kLoops) return Uncluster(part, network).has_value();
  return shape != Shape::kPrefetch || part.prefetches;
}

std::string Generate(const Network& network, std::span<const Part> parts,
                     std::span<const Shape> shapes, bool check_rates) {
  Listing listing;
  if (check_rates) listing.Line("#define CLUTIL_CHECK_RATES");
  listing.Append(kernels::kTapes.text());
  Functions functions(network, listing);
  for (size_t i = 0; i < parts.size(); ++i) {
    constexpr std::array kInOrder{Shape::kLoop};
    const bool in_order = parts[i].stateful && shapes.front() != Shape::kGuarded;
    for (const Shape shape : in_order ? kInOrder : shapes) {
      if (!CanTake(parts[i], shape, network)) continue;
      const Part part = shape == Shape::kLoops ? Uncluster(parts[i], network).value() : parts[i];
      KernelWriter(network, part, shape, listing).Write(KernelName(i, shape), functions);
    }
  }
  functions.DefineFilters();
  listing.Append("#ifdef __clang__\n#pragma clang diagnostic pop\n#endif\n");
  return listing.text();
}

std::string ExplainFault(int32_t fault, const Network& network) {
  const FilterSettings& filter = *network.filters.at(static_cast<size_t>(fault - 1) / 2);
  if (fault % 2 == 0) {
    return fmt::format("{} does not push the {} items that its Rates say in every firing",
                       Mention(filter), filter.rates.push);
  }
  return fmt::format("{} reads outside the {} items that its Rates let it pop or peek",
                     Mention(filter), filter.rates.peek);
}

}  // namespace clutil::detail::stream
