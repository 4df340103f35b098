// Scores the scheduling policies on simulated machines. Efficiency is the optimum over the time.
// usage: simulated MACHINES_FOLDER
#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <map>
#include <sstream>

#include "scheduler/built_in_policies.hpp"
#include "scheduler/scheduler.hpp"
#include "simulator/optimum.hpp"
#include "simulator/random_machine.hpp"
#include "simulator/simulator.hpp"

namespace clutil::detail {
namespace {

using Clock = std::chrono::steady_clock;
using Microseconds = std::chrono::duration<double, std::micro>;
using Machines = std::map<std::string, Machine>;

/// Each cell of the first table is the median of this many runs with different noise.
constexpr uint64_t kRuns = 5;
/// Enough to fix a geometric mean to about half a percent.
constexpr uint64_t kRandomMachines = 400;
/// Enough repeats of a timing to outlast a scheduler tick.
constexpr int kTimedLoops = 21;
constexpr int kTimedSmallLoops = 20000;

class Scores {
 public:
  void Add(double score) { sorted_.insert(std::ranges::upper_bound(sorted_, score), score); }
  double Quantile(double share) const {
    return sorted_[static_cast<size_t>(share * static_cast<double>(sorted_.size() - 1))];
  }
  double Median() const { return Quantile(0.5); }
  double Worst() const { return sorted_.front(); }
  double Geomean() const {
    double logs = 0;
    for (const double score : sorted_) logs += std::log(score);
    return std::exp(logs / static_cast<double>(sorted_.size()));
  }

 private:
  std::vector<double> sorted_;
};

Machines ReadMachines(const std::filesystem::path& folder) {
  Machines machines;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    if (entry.path().extension() != ".json") continue;
    std::ostringstream text;
    text << std::ifstream(entry.path()).rdbuf();
    machines[entry.path().stem()] = ReadMachine(text.str());
  }
  if (machines.empty()) throw BadMachine(folder.string() + " holds no .json machine file");
  return machines;
}

Seconds WarmTime(const Machine& machine, const Simulation& first, uint64_t seed) {
  return Simulate(machine, PinaPolicy(), {.seed = ~seed, .prior = &*first.learned}).time;
}

/// Returns a column for each built-in policy, `pina` first, and then one for `pina` warm.
std::vector<Scores> PrintPolicies(const Machines& machines) {
  const auto policies = BuiltInPolicies();
  std::vector<Scores> columns(policies.size() + 1);
  fmt::print("{:12}", "simulated");
  for (const AnyPolicy& policy : policies) fmt::print("{:>10}", policy.name());
  fmt::print("{:>10}", "pina warm");
  for (const auto& [name, machine] : machines) {
    const Seconds optimum = Optimum(machine);
    std::vector<Scores> runs(columns.size());
    for (uint64_t seed = 1; seed <= kRuns; ++seed) {
      for (size_t column = 0; column < policies.size(); ++column) {
        const Simulation run = Simulate(machine, policies[column], {.seed = seed});
        runs[column].Add(optimum / run.time);
        if (column == 0) runs.back().Add(optimum / WarmTime(machine, run, seed));
      }
    }
    fmt::print("\n{:12}", name);
    for (size_t column = 0; column < columns.size(); ++column) {
      columns[column].Add(runs[column].Median());
      fmt::print("{:10.3f}", runs[column].Median());
    }
  }
  fmt::print("\n{:12}", "geomean");
  for (const Scores& column : columns) fmt::print("{:10.3f}", column.Geomean());
  fmt::print("\n\n");
  return columns;
}

void PrintRandomMachines() {
  fmt::print("pina on random machines: geomean, median, worst tenth, worst\n");
  for (const double duration : {0.001, 0.01, 0.1, 1.0, 10.0, 100.0}) {
    Scores cold;
    Scores warm;
    for (uint64_t seed = 0; seed < kRandomMachines; ++seed) {
      const Machine machine = RandomMachine(seed, Seconds(duration));
      const Seconds optimum = Optimum(machine);
      const Simulation first = Simulate(machine, PinaPolicy(), {.seed = seed});
      cold.Add(optimum / first.time);
      warm.Add(optimum / WarmTime(machine, first, seed));
    }
    const auto summary = [](const Scores& scores) {
      return fmt::format("{:.3f} {:.3f} {:.3f} {:.3f}", scores.Geomean(), scores.Median(),
                         scores.Quantile(0.1), scores.Worst());
    };
    fmt::print("{} loops of {:5} s   cold {}   warm {}\n", kRandomMachines, duration, summary(cold),
               summary(warm));
  }
}

/// A process that has run a loop has its threads and buffers, and hands chunks over sooner.
void PrintRepeatedLoops() {
  constexpr Host kWarmHost{.enqueue = Seconds(75e-6), .notice = Seconds(60e-6), .first_chunk = {}};
  Scores second;
  Scores tenth;
  for (uint64_t seed = 0; seed < kRandomMachines; ++seed) {
    const Machine machine = RandomMachine(seed, Seconds(0.01));
    const Seconds optimum = Optimum(machine);
    Simulation run = Simulate(machine, PinaPolicy(), {.seed = seed});
    for (uint64_t call = 2; call <= 10; ++call) {
      run = Simulate(machine, PinaPolicy(),
                     {.seed = ~seed - call, .prior = &*run.learned, .host = kWarmHost});
      if (call == 2) second.Add(optimum / run.time);
    }
    tenth.Add(optimum / run.time);
  }
  fmt::print("loops of 0.01 s in one process: second call {:.3f}, tenth {:.3f}\n", second.Geomean(),
             tenth.Geomean());
}

void PrintChunkCounts(const Machines& machines) {
  fmt::print("\n{:12}{:>10}{:>10}{:>10}{:>24}\n", "chunks", "1x items", "10x", "1000x",
             "1000x items and speed");
  for (const auto& [name, machine] : machines) {
    const auto chunks = [](Machine scaled, uint64_t items, double speed) {
      scaled.items *= items;
      for (SimulatedDevice& device : scaled.devices) {
        device.items_per_second *= speed;
        device.link_bytes_per_second *= speed;
      }
      return Simulate(scaled, PinaPolicy()).chunks.size();
    };
    fmt::print("{:12}{:10}{:10}{:10}{:24}\n", name, chunks(machine, 1, 1), chunks(machine, 10, 1),
               chunks(machine, 1000, 1), chunks(machine, 1000, 1000));
  }
}

/// What `pina` spends, by the real clock.
struct Effort {
  Microseconds time{};
  double decisions = 0;
};

/// Times all that `pina` does, planning and learning included.
class TimedPina final : public Policy {
 public:
  explicit TimedPina(Effort* effort) : effort_(effort) {}

  void Start(const LoopState& loop) override {
    pina_ = PinaPolicy().Make();
    Timed([&] { pina_->Start(loop); });
  }
  Decision Next(const LoopState& loop, size_t device) override {
    Decision decision;
    Timed([&] { decision = pina_->Next(loop, device); });
    ++effort_->decisions;
    return decision;
  }
  void Observe(const LoopState& loop, const ChunkRecord& chunk) override {
    Timed([&] { pina_->Observe(loop, chunk); });
  }

 private:
  void Timed(const auto& work) {
    const Clock::time_point start = Clock::now();
    work();
    effort_->time += Clock::now() - start;
  }

  Effort* effort_;
  std::shared_ptr<Policy> pina_;
};

/// Returns the microseconds for each decision, on the machine with the most devices.
double PrintDecisionTime(const Machines& machines) {
  const Machine& machine = std::ranges::max_element(machines, {}, [](const auto& entry) {
                             return entry.second.devices.size();
                           })->second;
  Scores per_decision;
  Scores per_chunk;
  for (int repeat = 0; repeat < kTimedLoops; ++repeat) {
    Effort effort;
    const Simulation run = Simulate(machine, TimedPina(&effort));
    per_decision.Add(effort.time.count() / effort.decisions);
    per_chunk.Add(effort.time.count() / static_cast<double>(run.chunks.size()));
  }
  fmt::print(
      "\nreal time with {} devices: {:.2f} us for each decision, refusals included; {:.2f} us for "
      "each chunk\n",
      machine.devices.size(), per_decision.Median(), per_chunk.Median());
  return per_decision.Median();
}

void PrintSmallLoopTime() {
  const LoopState loop{
      .range = {0, 256},
      .devices = {{.name = "cpu", .is_cpu = true, .compute_units = 16}, {.name = "gpu"}}};
  const Seconds launch(20e-6);
  LoopModel model;
  const Clock::time_point start = Clock::now();
  for (int repeat = 0; repeat < kTimedSmallLoops; ++repeat) {
    Scheduler scheduler(loop, BuiltInPolicies().front().Make(), {&model});
    ChunkRecord chunk = scheduler.Assign({}).front();
    chunk.finished = chunk.kernel.busy = launch;
    scheduler.Finish(chunk);
    model = *scheduler.Learned();
  }
  fmt::print("real time to schedule and learn a loop of one chunk: {:.2f} us\n",
             Microseconds(Clock::now() - start).count() / kTimedSmallLoops);
}

void Run(const std::filesystem::path& folder) {
  const Machines machines = ReadMachines(folder);
  const std::vector<Scores> columns = PrintPolicies(machines);
  PrintRandomMachines();
  PrintRepeatedLoops();
  PrintChunkCounts(machines);
  const double decision = PrintDecisionTime(machines);
  PrintSmallLoopTime();
  fmt::print(
      "simulated_cold_geomean={:.3f} simulated_cold_worst={:.3f} simulated_warm_geomean={:.3f} "
      "simulated_warm_worst={:.3f} decision_us={:.2f}\n",
      columns.front().Geomean(), columns.front().Worst(), columns.back().Geomean(),
      columns.back().Worst(), decision);
}

}  // namespace
}  // namespace clutil::detail

int main(int argc, char** argv) {
  try {
    if (argc != 2) throw std::invalid_argument("usage: simulated MACHINES_FOLDER");
    clutil::detail::Run(argv[1]);
    return 0;
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 1;
  }
}
