#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "clutil/scheduler/policy.hpp"
#include "scheduler/chunk_tracker.hpp"
#include "scheduler/machine.hpp"
#include "scheduler/model.hpp"

namespace clutil::detail {

/// The executor's delays, as seen on two shared cores. Each varies by half either way.
struct Host {
  Seconds enqueue{75e-6};      ///< From `Assign` to the driver.
  Seconds notice{200e-6};      ///< From the end of a chunk, or `wake_time`, to the scheduler.
  Seconds first_chunk{2e-3};   ///< Once for each device.
  Seconds stall{3e-3};         ///< Added to `notice` when another program has the core,
  double stall_chance = 0.01;  ///< which happens this often.
};

struct SimulationOptions {
  uint64_t seed = 1;
  const LoopModel* prior = nullptr;
  uint64_t items_per_index = 1;  ///< Above 1 the loop has rows, and must be a whole number of them.
  bool body = false;             ///< One chunk at a time on each device, timed as a whole.
  bool watched = false;
  bool other_scalars = false;  ///< As in `Recollection`.
  Seconds patience = kDefaultPatience;
  Host host;
};

struct Simulation {
  Seconds time{};
  std::vector<ChunkRecord> chunks;      ///< In the order in which they finished.
  std::vector<std::string> why_unused;  ///< For each device.
  std::optional<LoopModel> learned;
};

/// The loop as the executor would describe it to a `Scheduler`. It borrows the machine's names.
LoopState DescribeLoop(const Machine& machine, const SimulationOptions& options = {});

/// Runs the machine's loop under `policy` on a virtual clock. Throws `BadMachine` if a hung device
/// keeps it from ending.
Simulation Simulate(const Machine& machine, const AnyPolicy& policy,
                    const SimulationOptions& options = {});

}  // namespace clutil::detail
