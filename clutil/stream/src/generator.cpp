#include "clutil/stream/src/generator.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <vector>

#include "clutil/stream/src/functions.hpp"
#include "clutil_stream_kernels.hpp"

namespace clutil::detail::stream {
namespace {

bool Has(const std::vector<Port>& ports, size_t tape) {
  return std::ranges::count(ports, tape, &Port::tape) > 0;
}

/// Writes one part in one shape. In the kernel, `tapeN` is a whole tape in global memory, `atN`
/// where the launch starts on it, and `chipN` a window of it on the chip.
class KernelWriter {
 public:
  KernelWriter(const Network& network, const Part& part, Shape shape, Listing& listing)
      : network_(network), part_(part), shape_(shape), out_(listing) {}

  void Write(const std::string& name, Functions& functions) {
    for (const Cluster& cluster : part_.clusters)
      clusters_.push_back(functions.Define(cluster, [&](size_t tape) { return SpaceOf(tape); }));
    out_.Line("");
    out_.Line("kernel void {}({} CLUTIL_PARAMETERS) {{", name, Parameters());
    part_.stateful ? WriteInOrder() : WriteWindows();
    out_.Line("}}");
  }

 private:
  bool alone() const { return shape_ == Shape::kLoop || shape_ == Shape::kLoops; }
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
    return alone() ? "private" : "local";
  }

  std::string Parameters() const {
    std::string arrays;
    std::string starts;
    for (const auto* ports : {&part_.actor().inputs, &part_.actor().outputs}) {
      for (const Port& port : *ports) {
        arrays += fmt::format("global {}{}* restrict tape{}, ",
                              ports == &part_.actor().inputs ? "const " : "", TypeOf(port.tape),
                              port.tape);
        starts += fmt::format("uint at{}, ", port.tape);
      }
    }
    for (const FilterVariable& variable : state())
      arrays +=
          fmt::format("global {}* restrict state_{}, ", TypeName(variable.type), variable.name);
    return arrays + starts + "uint units, uint block";
  }

  // Where a unit begins in global memory.
  std::string Place(size_t tape, std::string_view unit) const {
    const Actor& actor = part_.actor();
    const std::vector<Port>& ports = Has(actor.inputs, tape) ? actor.inputs : actor.outputs;
    return fmt::format("(tape{0} + at{0} + (size_t){1} * {2})", tape, unit,
                       std::ranges::find(ports, tape, &Port::tape)->rate);
  }

  std::string WindowOf(size_t tape) const {
    if (prefetched(tape)) return fmt::format("chip{}[side]", tape);
    return staged(tape) ? fmt::format("chip{}", tape) : Place(tape, "first");
  }

  template <class Base>
  std::string Call(size_t cluster, const Base& base, std::string_view more = "") const {
    const Actor& actor = part_.clusters[cluster].fusion.whole;
    std::vector<std::string> pointers;
    for (const auto* ports : {&actor.inputs, &actor.outputs}) {
      for (const Port& port : *ports)
        pointers.push_back(fmt::format("{} + i * {}", base(port.tape), port.rate));
    }
    return fmt::format("{}({}{} CLUTIL_ARGUMENTS);", clusters_[cluster], fmt::join(pointers, ", "),
                       more);
  }

  void WriteInOrder() {
    std::string arguments;
    const auto copy = [&](const FilterVariable& variable, const char* to, const char* from) {
      out_.Line("for (int i = 0; i < {0}; ++i) {1}_{3}[i] = {2}_{3}[i];",
                variable.bytes.size() / variable.type.size, to, from, variable.name);
    };
    for (const FilterVariable& variable : state()) {
      arguments += fmt::format(", {}_{}", IsPrivate(variable) ? "own" : "state", variable.name);
      if (!IsPrivate(variable)) continue;
      out_.Line("{} own_{}[{}];", TypeName(variable.type), variable.name,
                variable.bytes.size() / variable.type.size);
      copy(variable, "own", "state");
    }
    const auto start = [](size_t tape) { return fmt::format("tape{0} + at{0}", tape); };
    out_.Line("for (size_t i = 0; i < units; ++i) {}", Call(0, start, arguments));
    for (const FilterVariable& variable : state()) {
      if (IsPrivate(variable)) copy(variable, "state", "own");
    }
  }

  void WriteWindows() {
    for (const size_t tape : part_.staged) {
      out_.Line("{} {} chip{}[{}];", SpaceOf(tape), TypeOf(tape), tape,
                part_.fusion.written.at(tape).For(part_.window));
    }
    for (const Port& port : part_.actor().inputs) {
      if (prefetched(port.tape))
        out_.Line("local {} chip{}[2][{}];", TypeOf(port.tape), port.tape,
                  port.Reach(part_.window));
    }
    out_.Line("const int lane = {};", alone() ? "0" : "get_local_id(0)");
    out_.Line("const uint begin = get_global_id(1) * block, end = min(begin + block, units);");
    if (shape_ == Shape::kPrefetch) {
      Fetch("begin", "0", "lane", kLanes + kMemoryLanes);
      Barrier();
    }
    out_.Line("for (uint first = begin, side = 0; first < end; first += {}, side ^= 1) {{",
              part_.window);
    out_.Line("const int count = min({}u, end - first);", part_.window);
    for (size_t cluster = 0; cluster < clusters_.size(); ++cluster) WriteStep(cluster);
    bool exports = false;
    for (const Port& port : part_.actor().outputs) {
      if (!staged(port.tape)) continue;
      out_.Line("for (int i = lane; i < count * {}; i += {}) {}[i] = chip{}[i];", port.rate,
                Stride() + (shape_ == Shape::kPrefetch ? kMemoryLanes : 0),
                Place(port.tape, "first"), port.tape);
      exports = true;
    }
    if (exports) Barrier();
    out_.Line("}}");
  }

  // A barrier stops the whole group, so the memory lanes bring a slice beside each cluster.
  void WriteStep(size_t cluster) {
    const Fusion::Demand& firings = part_.fusion.members[cluster];
    if (shape_ == Shape::kPrefetch) out_.Line("if (lane < {}) {{", kLanes);
    out_.Line("for (int i = lane; i < count * {} + {}; i += {}) {{", firings.each, firings.lead,
              Stride());
    out_.Line("{}", Call(cluster, [&](size_t tape) { return WindowOf(tape); }));
    out_.Line("}}");
    if (shape_ == Shape::kPrefetch) {
      out_.Line("}} else if (first + count < end) {{");
      Fetch("(first + count)", "side ^ 1",
            fmt::format("lane - {} + {}", kLanes, cluster * kMemoryLanes),
            kMemoryLanes * clusters_.size());
      out_.Line("}}");
    }
    if (shape_ == Shape::kPrefetch || !part_.staged.empty()) Barrier();
  }

  void Fetch(std::string_view unit, std::string_view side, std::string_view from, uint64_t stride) {
    for (const Port& port : part_.actor().inputs) {
      out_.Line(
          "for (uint i = {}; i < min({}u, end - {}) * {} + {}; i += {}) chip{}[{}][i] = {}[i];",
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
  constexpr std::array kEndings{"", "_loops", "_lanes", "_prefetch"};
  return fmt::format("stream_part{}{}", part, kEndings.at(static_cast<size_t>(shape)));
}

bool CanTake(const Part& part, Shape shape, const Network& network) {
  if (part.stateful) return shape == Shape::kLoop;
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
    for (const Shape shape : parts[i].stateful ? kInOrder : shapes) {
      if (!CanTake(parts[i], shape, network)) continue;
      const Part part = shape == Shape::kLoops ? Uncluster(parts[i], network).value() : parts[i];
      KernelWriter(network, part, shape, listing).Write(KernelName(i, shape), functions);
    }
  }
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
