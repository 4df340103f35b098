#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "clutil/stream/filter.hpp"

namespace clutil::detail {

/// The most bytes that one round of a graph, with its start-up, may put on one tape.
inline constexpr uint64_t kMostRoundBytes = uint64_t{256} << 20;

/// What a `FilterGraph` is made of. Its types and rates are known to agree.
struct Composition {
  static const std::shared_ptr<const Composition>& Of(const FilterGraph& graph) {
    return graph.root_;
  }
  static FilterGraph Wrap(Composition root) {
    return FilterGraph(std::make_shared<const Composition>(std::move(root)));
  }

  std::optional<FilterSettings> filter{};
  std::vector<std::shared_ptr<const Composition>> children{};
  std::vector<uint64_t> split{};  ///< Empty unless it is a round robin.
  std::vector<uint64_t> join{};   ///< Empty unless it is a split-join.

  const FilterSettings* first = nullptr;  ///< A filter that reads its input.
  const FilterSettings* last = nullptr;   ///< One that writes its output.
  /// The items of its shortest round, after which all its tapes are as full as before.
  uint64_t pops = 0;
  uint64_t pushes = 0;
  uint64_t size = 1;  ///< It and all its descendants.
};

/// Such as `filter "fir"`.
std::string Mention(const FilterSettings& filter);

}  // namespace clutil::detail
