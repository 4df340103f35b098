#pragma once

#include <memory>
#include <string>
#include <vector>

#include "stream/composition.hpp"
#include "stream/dataflow.hpp"

namespace clutil::detail::stream {

struct Tape {
  DataType type;
  uint64_t items = 0;  ///< In one round.
};

/// A graph laid out flat. Its *nodes* are the filters, the joiners and the round-robin splitters;
/// the branches of a `Duplicate` just read the same tape. The first tape is the input and the last
/// the output.
struct Network {
  /// Throws `Error` if a round and its start-up are too large to hold.
  explicit Network(const FilterGraph& graph);

  bool stateful(size_t node) const { return filters[node] && !filters[node]->state.empty(); }
  std::string NameOf(size_t node) const;

  std::shared_ptr<const Composition> root;
  std::vector<Tape> tapes;
  std::vector<Actor> nodes;                    ///< Every writer before its readers.
  std::vector<const FilterSettings*> filters;  ///< By node; null for a splitter or a joiner.
  uint64_t start_up = 0;                       ///< The input items that peeking adds to a round.
};

}  // namespace clutil::detail::stream
