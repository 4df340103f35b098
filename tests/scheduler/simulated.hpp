#pragma once

#include <algorithm>
#include <fstream>
#include <sstream>
#include <string>

#include "simulator/optimum.hpp"
#include "simulator/simulator.hpp"

// Machines to simulate, and questions to ask of the result.
namespace clutil::detail {

inline constexpr uint64_t kMillion = uint64_t{1} << 20;

/// `path` is relative to the tests folder.
inline std::string ReadTestFile(const std::string& path) {
  std::ostringstream text;
  text << std::ifstream(CLUTIL_TESTS_DIR "/" + path).rdbuf();
  return text.str();
}

inline Machine NamedMachine(const std::string& name) {
  return ReadMachine(ReadTestFile("machines/balance/" + name + ".json"));
}

inline SimulatedDevice Cpu(double items_per_second) {
  return {.name = "cpu",
          .is_cpu = true,
          .compute_units = 16,
          .items_per_second = items_per_second,
          .width = 1024,
          .latency = Seconds(60e-6)};
}

/// Its link carries a hundred times what its kernel needs.
inline SimulatedDevice Gpu(double items_per_second) {
  return {.name = "gpu",
          .compute_units = 64,
          .items_per_second = items_per_second,
          .width = 4096,
          .latency = Seconds(100e-6),
          .link_bytes_per_second = 100 * Machine().bytes_per_item * items_per_second};
}

inline Simulation Cold(const Machine& machine) { return Simulate(machine, PinaPolicy()); }

/// A run that starts from what `earlier` learned, and meets other noise.
inline Simulation After(const Simulation& earlier, const Machine& machine) {
  return Simulate(machine, PinaPolicy(),
                  {.seed = earlier.chunks.size() + 1, .prior = &*earlier.learned});
}

inline double Efficiency(const Machine& machine, const Simulation& run) {
  return Optimum(machine) / run.time;
}

inline std::vector<Range> RangesOn(const Simulation& run, size_t device) {
  std::vector<Range> ranges;
  for (const ChunkRecord& chunk : run.chunks) {
    if (chunk.device == device) ranges.push_back(chunk.range);
  }
  return ranges;
}

}  // namespace clutil::detail
