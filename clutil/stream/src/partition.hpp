#pragma once

#include <optional>
#include <string>
#include <vector>

#include "stream/network.hpp"

namespace clutil::detail::stream {

/// Nodes that one work-item runs one after another, with their tapes in private memory.
struct Cluster {
  Range nodes;
  Fusion fusion;
};

/// Clusters that are one kernel, with their tapes in local memory. Its firings are its *units*.
struct Part {
  std::string name;  ///< After its filters, and unique in the stream.
  std::vector<Cluster> clusters;
  Fusion fusion;
  bool stateful = false;  ///< It is then one filter, and one work-item.

  uint64_t window = 1;  ///< The units that a work-group has on the chip at once.
  /// The tapes that it keeps on the chip, whether or not they also leave the part.
  std::vector<size_t> staged{};
  bool prefetches = false;  ///< Two windows of its inputs fit there too.

  const Actor& actor() const { return fusion.whole; }
  Range nodes() const { return {clusters.front().nodes.begin, clusters.back().nodes.end}; }
};

/// What every device has room for.
struct ChipLimits {
  uint64_t local_bytes = 0;
  uint64_t constant_bytes = 0;
};

/// Throws `Error` if a filter's constants fit no kernel.
std::vector<Part> Partition(const Network& network, const ChipLimits& limits, bool fuse);

/// The same part with a cluster for each node, if that differs and fits a CPU's cache.
std::optional<Part> Uncluster(const Part& part, const Network& network);

/// The fewest units for which a work-group of a stateless part is busy with new results.
uint64_t LeastWindow(const Part& part);

/// The local memory that a part takes for its staged tapes.
uint64_t StagedBytes(const Part& part, const Network& network);

}  // namespace clutil::detail::stream
