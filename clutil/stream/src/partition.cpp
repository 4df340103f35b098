#include "stream/partition.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "clutil/devices/error.hpp"
#include "report/readable.hpp"
#include "scheduler/rounding.hpp"

namespace clutil::detail::stream {
namespace {

// A tape of a cluster, and the one that it is made from, stay within a GPU's registers.
constexpr uint64_t kMostPrivateBytes = 256;
// A cluster is unrolled, so this bounds the compiler's time.
constexpr uint64_t kMostClusterFirings = 1024;
// OpenCL promises 1,024 bytes of arguments, and a tape takes up to 20.
constexpr size_t kMostPorts = 48;
// Leaves a GPU's compute unit room for several groups, and fits a CPU's first cache.
constexpr uint64_t kMostLocalBytes = 32 << 10;
// Beyond so many firings of each cluster, a longer window saves nothing.
constexpr uint64_t kAmpleFirings = 1024;
// With fewer, most of a warp would idle, which costs more than global memory does.
constexpr uint64_t kLeastFirings = 32;
// What a window works out again for its neighbour is at most one part in so many.
constexpr uint64_t kFiringsPerLead = 4;
// A part's name lists this many filters.
constexpr size_t kNamesShown = 3;

// The longest that fits with two of its inputs.
void ChooseWindow(Part& part, const Network& network, uint64_t local_bytes) {
  const Fusion& fusion = part.fusion;
  for (const auto& [tape, demand] : fusion.written) {
    if (demand.lead > 0 || std::ranges::binary_search(fusion.inner, tape))
      part.staged.push_back(tape);
  }
  const auto fits = [&] {
    uint64_t bytes = StagedBytes(part, network);
    for (const Port& port : fusion.whole.inputs)
      bytes += 2 * port.Reach(part.window) * network.tapes[port.tape].type.size;
    return bytes <= local_bytes;
  };
  const uint64_t rarest = std::ranges::min(fusion.members, {}, &Fusion::Demand::each).each;
  part.window = DivideRoundingUp(kAmpleFirings, rarest);
  while (part.window > 1 && !fits()) part.window /= 2;
  part.prefetches = fits();
}

class Partitioner {
 public:
  Partitioner(const Network& network, const ChipLimits& limits, bool fuse)
      : network_(network),
        local_bytes_(std::min(limits.local_bytes, kMostLocalBytes)),
        constant_bytes_(limits.constant_bytes),
        fuse_(fuse) {}

  // Both passes take as much as fits, in the order of the nodes. So no part waits for a later one.
  std::vector<Cluster> FindClusters() const {
    const std::vector<size_t> readers = CountReaders(network_.nodes, network_.tapes.size());
    const auto make = [&](Range nodes) {
      return Cluster{nodes,
                     Fuse(std::span(network_.nodes).subspan(nodes.begin, nodes.size()), readers)};
    };
    return Gather(network_.nodes.size(), make, [&](const Cluster& some) { return Fits(some); });
  }

  std::vector<Part> FindParts(std::span<const Cluster> clusters) const {
    std::vector<Actor> actors;
    for (const Cluster& cluster : clusters) actors.push_back(cluster.fusion.whole);
    const std::vector<size_t> readers = CountReaders(actors, network_.tapes.size());
    const auto make = [&](Range some) {
      const std::span own = clusters.subspan(some.begin, some.size());
      Part part{.clusters = {own.begin(), own.end()},
                .fusion = Fuse(std::span(actors).subspan(some.begin, some.size()), readers),
                .stateful = network_.stateful(own.front().nodes.begin)};
      if (!part.stateful) ChooseWindow(part, network_, local_bytes_);
      return part;
    };
    return Gather(clusters.size(), make, [&](const Part& part) { return Fits(part); });
  }

  uint64_t ConstantBytes(Range nodes) const {
    const std::span filters = std::span(network_.filters).subspan(nodes.begin, nodes.size());
    uint64_t bytes = 0;
    for (const FilterSettings* filter : std::set(filters.begin(), filters.end())) {
      if (filter == nullptr) continue;
      for (const FilterVariable& constant : filter->constants)
        bytes += constant.is_array ? constant.bytes.size() : 0;
    }
    return bytes;
  }

 private:
  template <class Make, class Judge, class Group = std::invoke_result_t<Make, Range>>
  std::vector<Group> Gather(size_t count, const Make& make, const Judge& fits) const {
    std::vector<Group> groups{make({0, 1})};
    for (Range taken{0, 2}; taken.end <= count; ++taken.end) {
      if (Group larger = make(taken); fuse_ && fits(larger)) {
        groups.back() = std::move(larger);
      } else {
        taken.begin = taken.end - 1;
        groups.push_back(make(taken));
      }
    }
    return groups;
  }

  bool CanBeOneKernel(Range nodes, const Actor& whole) const {
    for (size_t node = nodes.begin; node < nodes.end; ++node) {
      if (network_.stateful(node)) return false;
    }
    return whole.inputs.size() + whole.outputs.size() <= kMostPorts &&
           ConstantBytes(nodes) <= constant_bytes_;
  }

  bool Fits(const Cluster& cluster) const {
    const Fusion& fusion = cluster.fusion;
    uint64_t firings = 0;
    for (const Fusion::Demand& member : fusion.members) firings += member.each;
    const auto small = [&](size_t tape) {
      return fusion.written.at(tape).each * network_.tapes[tape].type.size <= kMostPrivateBytes;
    };
    return CanBeOneKernel(cluster.nodes, fusion.whole) && !fusion.leads() &&
           firings <= kMostClusterFirings && std::ranges::all_of(fusion.inner, small);
  }

  bool Fits(const Part& part) const {
    return CanBeOneKernel(part.nodes(), part.actor()) && part.prefetches &&
           part.window >= LeastWindow(part);
  }

  const Network& network_;
  uint64_t local_bytes_;
  uint64_t constant_bytes_;
  bool fuse_;
};

std::string NameOf(const Part& part, size_t position, const Network& network) {
  std::vector<std::string> names;
  for (size_t node = part.nodes().begin; node < part.nodes().end; ++node) {
    if (network.filters[node] == nullptr && part.nodes().size() > 1) continue;
    std::string name = Printable(network.NameOf(node));
    if (std::ranges::count(names, name) == 0) names.push_back(std::move(name));
  }
  if (names.size() > kNamesShown) names = {names.front(), "...", names.back()};
  return fmt::format("part {} ({})", position, fmt::join(names, ", "));
}

}  // namespace

std::optional<Part> Uncluster(const Part& part, const Network& network) {
  if (part.clusters.size() == part.nodes().size()) return std::nullopt;
  const std::vector<size_t> readers = CountReaders(network.nodes, network.tapes.size());
  const std::span nodes = std::span(network.nodes).subspan(part.nodes().begin, part.nodes().size());
  Part plain{.name = part.name, .fusion = Fuse(nodes, readers)};
  for (size_t i = 0; i < nodes.size(); ++i) {
    const size_t node = part.nodes().begin + i;
    plain.clusters.push_back({{node, node + 1}, Fuse(nodes.subspan(i, 1), readers)});
  }
  ChooseWindow(plain, network, kMostLocalBytes);
  return plain.prefetches && plain.window >= LeastWindow(plain) ? std::optional(plain)
                                                                : std::nullopt;
}

uint64_t LeastWindow(const Part& part) {
  uint64_t units = 1;
  for (const Fusion::Demand& cluster : part.fusion.members) {
    const uint64_t firings = std::max(kLeastFirings, kFiringsPerLead * cluster.lead);
    units = std::max(units, DivideRoundingUp(firings, cluster.each));
  }
  return units;
}

uint64_t StagedBytes(const Part& part, const Network& network) {
  uint64_t bytes = 0;
  for (const size_t tape : part.staged)
    bytes += part.fusion.written.at(tape).For(part.window) * network.tapes[tape].type.size;
  return bytes;
}

std::vector<Part> Partition(const Network& network, const ChipLimits& limits, bool fuse) {
  const Partitioner partitioner(network, limits, fuse);
  for (size_t node = 0; node < network.nodes.size(); ++node) {
    const uint64_t bytes = partitioner.ConstantBytes({node, node + 1});
    if (bytes <= limits.constant_bytes) continue;
    throw Error(fmt::format("{} has {} bytes of constants, and a device has room for {}",
                            Mention(*network.filters[node]), bytes, limits.constant_bytes));
  }
  std::vector<Part> parts = partitioner.FindParts(partitioner.FindClusters());
  for (size_t i = 0; i < parts.size(); ++i) parts[i].name = NameOf(parts[i], i, network);
  return parts;
}

}  // namespace clutil::detail::stream
