#pragma once

#include <mutex>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "clutil/stream/src/partition.hpp"
#include "clutil/stream/src/reel.hpp"
#include "clutil/stream/src/tally.hpp"
#include "clutil/stream/stream.hpp"
#include "scheduler/src/stream/stage_planner.hpp"

namespace clutil::detail::stream {

/// The variables of a stateful part in one run.
using PartState = std::vector<HostVector<std::byte>>;

/// A graph's parts as kernels, and what its runs have shown of their costs. Thread-safe.
class CompiledStream {
 public:
  CompiledStream(const Runtime& on, Network graph, StreamOptions given);

  /// How many input items the next batch should have.
  uint64_t NextBatchSize();
  PartState InitialState(size_t part) const;
  /// Runs a part's share of a batch, as one loop. `reels` are by tape.
  Report Run(size_t part, const Batch& batch, std::span<const Reel> reels, PartState& state,
             const std::stop_token& cancel);

  const Runtime runtime;
  const Network network;
  const StreamOptions options;
  const std::vector<Part> parts;
  const std::vector<Actor> actors;  ///< By part.
  const std::string source;

 private:
  void SizeBatches();
  uint64_t ChooseBlock(size_t part, uint64_t units);

  std::vector<Kernel> kernels_;  // by part
  Range batch_sizes_;
  std::mutex mutex_;              // guards all below
  std::vector<uint64_t> blocks_;  // by part
  StagePlanner planner_;
};

}  // namespace clutil::detail::stream
