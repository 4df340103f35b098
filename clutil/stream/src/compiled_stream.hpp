#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "clutil/stream/stream.hpp"
#include "launch/launch.hpp"
#include "scheduler/stream/stage_planner.hpp"
#include "stream/batch_counter.hpp"
#include "stream/partition.hpp"
#include "stream/tape_buffer.hpp"

namespace clutil::detail::stream {

/// The variables of a stateful part in one run.
using PartState = std::vector<AlignedBytes>;

/// Some of the units that a part has in a batch.
struct Share {
  size_t part;
  Range units;
  const Batch& batch;
  std::span<const TapeBuffer> tape_buffers;  ///< By tape.
  PartState& state;
};

/// A graph's parts as kernels, and what its runs have shown of their costs. Thread-safe.
class CompiledStream {
 public:
  CompiledStream(const Runtime& on, Network graph, StreamOptions given);

  /// How many input items the next batch should have.
  uint64_t NextBatchSize();
  PartState InitialState(size_t part) const;
  /// Runs units that have all of their input, as one loop.
  Report Run(const Share& share, const std::stop_token& cancel);
  /// Runs units that reach beyond the `lengths` of the tapes. A filter fires only within those.
  Report RunGuarded(const Share& share, std::span<const uint64_t> lengths,
                    const std::stop_token& cancel);

  const Runtime runtime;
  const Network network;
  const StreamOptions options;
  const std::vector<Part> parts;
  const std::vector<Actor> actors;  ///< By part.
  const std::string source;

 private:
  Program Build(const std::string& text) const;
  Kernel GuardedKernel(size_t part);
  std::shared_ptr<Launch> Prepare(const Kernel& kernel, const Loop& loop, const Share& share,
                                  uint64_t block, std::span<const cl_uint> limits,
                                  std::span<int32_t> fault) const;
  void SizeBatches();
  uint64_t ChooseBlock(size_t part, uint64_t units);

  std::vector<Kernel> kernels_;  // by part
  Range batch_sizes_;
  std::mutex guarded_mutex_;
  std::vector<Kernel> guarded_kernels_;  // by part, once one is needed
  std::mutex mutex_;                     // guards all below
  std::vector<uint64_t> blocks_;         // by part
  StagePlanner planner_;
};

}  // namespace clutil::detail::stream
