#include <gmock/gmock.h>

#include <cmath>
#include <random>

#include "scheduler/pina/balancer.hpp"
#include "scheduler/scheduler.hpp"
#include "scheduler/simulated.hpp"
#include "simulator/random_machine.hpp"

namespace clutil::detail {
namespace {

using ::testing::HasSubstr;
using ::testing::IsEmpty;

/// The efficiencies of first and second runs.
class Scores {
 public:
  void Add(const Machine& machine) {
    const Seconds optimum = Optimum(machine);
    const Simulation first = Cold(machine);
    cold.push_back(optimum / first.time);
    warm.push_back(optimum / After(first, machine).time);
  }

  std::vector<double> cold;
  std::vector<double> warm;
};

double Geomean(const std::vector<double>& values) {
  double logs = 0;
  for (const double value : values) logs += std::log(value);
  return std::exp(logs / static_cast<double>(values.size()));
}

TEST(Pina, ComesNearTheOptimumOnTheNamedMachines) {
  Scores scores;
  for (const char* name : {"affinity", "desktop", "eight", "hotspot", "lopsided", "ramp",
                           "thin-link", "throttled", "twins", "wide"}) {
    scores.Add(NamedMachine(name));
  }
  EXPECT_GT(Geomean(scores.cold), 0.955);
  EXPECT_GT(std::ranges::min(scores.cold), 0.80);
  EXPECT_GT(Geomean(scores.warm), 0.98);
  EXPECT_GT(std::ranges::min(scores.warm), 0.92);
}

TEST(Pina, FindsSpecialistsAndIsNotHeldUpByAUselessDeviceInAFirstCall) {
  for (const std::string name : {"specialists", "stripes", "brief-dud", "brief-ramp"}) {
    const Machine machine = ReadMachine(ReadTestFile("machines/hard/" + name + ".json"));
    EXPECT_GT(Efficiency(machine, Cold(machine)), 0.78) << name;
  }
}

TEST(Pina, ComesNearTheOptimumButNeverPassesItOnRandomMachines) {
  Scores scores;
  for (uint64_t seed = 0; seed < 12; ++seed) scores.Add(RandomMachine(seed));
  EXPECT_GT(Geomean(scores.cold), 0.88);
  EXPECT_GT(Geomean(scores.warm), 0.93);
  EXPECT_LT(std::ranges::max(scores.warm), 1.02);  // Noise can be lucky.
}

TEST(Pina, StartsACpuOnOneGroupWithNothingBehindIt) {
  const Machine machine{kMillion, {Cpu(1e5), Gpu(1e6)}};
  Scheduler scheduler(DescribeLoop(machine), PinaPolicy().Make());
  const auto chunks = scheduler.Assign({});
  ASSERT_EQ(chunks.size(), 2);
  EXPECT_EQ(chunks[0].range.size(), 64);
}

TEST(Pina, LeavesOutADeviceTooSlowToHelpAndSaysWhy) {
  const Machine machine = NamedMachine("lopsided");
  const Simulation run = After(After(Cold(machine), machine), machine);
  EXPECT_THAT(RangesOn(run, 0), IsEmpty());
  EXPECT_THAT(run.why_unused[0], HasSubstr("too slow to help"));
  EXPECT_THAT(run.why_unused[1], IsEmpty());
}

TEST(Pina, FindsDearItemsAtTheVeryEnd) {
  Machine machine{kMillion, {Cpu(5e5), Gpu(2e6)}};
  std::vector<double> cost(32, 1);
  cost.back() = 40;
  for (SimulatedDevice& device : machine.devices) device.cost = cost;
  EXPECT_GT(Efficiency(machine, Cold(machine)), 0.95);
}

TEST(Pina, FollowsADeviceThatSpeedsUp) {
  Machine machine{kMillion, {Cpu(5e5), Gpu(2e5)}};
  machine.devices[1].slow_after = Seconds(0.3);
  machine.devices[1].slow_factor = 0.2;
  EXPECT_GT(Efficiency(machine, Cold(machine)), 0.96);
}

TEST(Pina, DoesNotTakeCompilingForSpeed) {
  for (const bool in_kernel : {true, false}) {
    Machine machine{kMillion, {Cpu(1e6), Cpu(1e6)}};
    for (SimulatedDevice& device : machine.devices) {
      device.compile = Seconds(0.08);
      device.compiles_in_kernel = in_kernel;
    }
    const Simulation first = Cold(machine);
    EXPECT_LT(first.time, Optimum(machine) + Seconds(0.25));
    for (SimulatedDevice& device : machine.devices) device.compile = {};
    EXPECT_GT(Efficiency(machine, After(first, machine)), 0.98);
  }
}

TEST(Pina, DoesNotTakeAnotherDevicesCompilingForSpeed) {
  for (const bool other_is_cpu : {false, true}) {
    LoopState loop{.range = {0, 4096},
                   .devices = {{.is_cpu = other_is_cpu}, {.is_cpu = true}},
                   .free = {{64, 2048}, {2144, 4096}},
                   .remaining = 3936};
    loop.devices[0].queued = {{.device = 0, .range = {0, 64}}};
    DeviceModel model;
    const std::array<const DeviceModel*, 2> priors{&model, &model};
    Balancer balancer(loop, priors);
    for (const Range range : {Range{2048, 2112}, Range{2112, 2144}}) {
      ChunkRecord chunk{.device = 1, .range = range, .assigned = loop.now};
      chunk.kernel.busy = Seconds(0.1);
      chunk.finished = loop.now += chunk.kernel.busy;
      balancer.Observe(loop, chunk);
    }
    balancer.Store(loop, 1, model);
    EXPECT_EQ(model.measured(), !other_is_cpu);
  }
}

TEST(Pina, BalancesBodiesAndLoopsOfFewRows) {
  const Machine machine = NamedMachine("ramp");
  EXPECT_GT(Efficiency(machine, Simulate(machine, PinaPolicy(), {.body = true})), 0.93);
  EXPECT_GT(Efficiency(machine, Simulate(machine, PinaPolicy(), {.items_per_index = 4096})), 0.96);
}

TEST(Pina, CarriesOnWhenADeviceFails) {
  const Machine machine = ReadMachine(ReadTestFile("machines/faulty/refuses.json"));
  EXPECT_GT(Efficiency(machine, Cold(machine)), 0.96);
}

TEST(Pina, MakesChunksInProportionToTimeAndNotToItems) {
  const size_t usual = Cold({kMillion, {Cpu(2e5), Gpu(8e5)}}).chunks.size();
  EXPECT_LT(Cold({1000 * kMillion, {Cpu(2e8), Gpu(8e8)}}).chunks.size(), 2 * usual);
  EXPECT_LT(Cold({10 * kMillion, {Cpu(2e5), Gpu(8e5)}}).chunks.size(), 5 * usual);
}

TEST(Pina, FillsAFastWideGpuInAFewLaunches) {
  Machine machine{uint64_t{1} << 33, {Cpu(3e8), Gpu(1e11)}};
  machine.devices[0].launch = Seconds(40e-6);
  machine.devices[1].launch = Seconds(5e-6);
  machine.devices[1].width = 1e6;
  EXPECT_GT(Efficiency(machine, Cold(machine)), 0.9);
}

TEST(Pina, KeepsALoneGpusLaunchesShortAndFew) {
  const Simulation run = Cold({2 * kMillion, {Gpu(1e6)}});
  for (const ChunkRecord& chunk : run.chunks) EXPECT_LT(chunk.kernel.busy, Seconds(0.2));
  EXPECT_LT(run.chunks.size(), 30);
}

TEST(Pina, CutsAWatchedLoopFinelyEvenOnOneCpu) {
  EXPECT_GE(Simulate({kMillion, {Cpu(1e9)}}, PinaPolicy(), {.watched = true}).chunks.size(), 30);
}

TEST(Pina, WhileWorkIsFreeSomeDeviceHasAChunkWhateverTheModel) {
  for (uint64_t seed = 1; seed <= 200; ++seed) {
    const Machine machine = RandomMachine(seed, Seconds(0.1));
    LoopModel wrong = Cold(machine).learned.value();
    std::mt19937_64 random(seed);
    const auto distort = [&](Seconds& time) {
      time *= std::exp(std::uniform_real_distribution(-7.0, 7.0)(random));
    };
    for (DeviceModel& model : wrong.devices) {
      for (Seconds* time : {&model.kernel, &model.upload, &model.latency, &model.setup})
        distort(*time);
    }
    std::vector<ChunkRecord> chunks = Simulate(machine, PinaPolicy(), {.prior = &wrong}).chunks;
    std::ranges::sort(chunks, {}, &ChunkRecord::assigned);
    for (Seconds busy_until = chunks.front().assigned; const ChunkRecord& chunk : chunks) {
      ASSERT_LE(chunk.assigned, busy_until) << "seed " << seed;
      busy_until = std::max(busy_until, chunk.finished);
    }
  }
}

TEST(Pina, ADeviceThatOnlyStalledIsSoonTriedAgain) {
  const Machine machine{.items = kMillion, .devices = {Cpu(2e7), Gpu(4e7)}};
  Machine stalled = machine;
  stalled.devices[1].items_per_second = 1e4;
  Simulation run = After(Cold(stalled), stalled);
  for (int call = 0; call < 12; ++call) run = After(run, machine);
  EXPECT_GT(Efficiency(machine, run), 0.8);
}

}  // namespace
}  // namespace clutil::detail
