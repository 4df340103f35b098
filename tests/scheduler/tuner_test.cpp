#include "scheduler/tuner.hpp"

#include <gmock/gmock.h>

#include <cmath>

#include "report/bottleneck.hpp"
#include "scheduler/model_json.hpp"
#include "scheduler/range_set.hpp"
#include "scheduler/rng.hpp"

namespace clutil::detail {
namespace {

constexpr uint64_t kGrain = 64;

/// One device in virtual time. Its configurations cost so many times as much as the first.
struct Bench {
  std::vector<std::pair<LaunchConfig, double>> configs;
  Seconds loop_time{1};
  uint64_t indices = 1 << 22;
  uint64_t chunk = indices;
  Seconds compile{};
  double copy_saving = 0;  // the share of the elapsed time that copying saves outside the kernel
  bool whole_loops = false;
  std::function<double(double position)> shape = [](double) { return 1.0; };
  Tuning tuning{configs[0].first};
  std::vector<LaunchConfig> compiled{configs[0].first};
  bool first_call = true;
  int timed_legs = 0;

  std::vector<Alternative> Rivals(const LaunchConfig& best) const {
    std::vector<Alternative> alternatives;
    for (const auto& [config, cost] : configs) {
      if (config != best)
        alternatives.push_back({config, 4 * kGrain, compile > Seconds::zero(), whole_loops});
    }
    return alternatives;
  }

  Seconds Run(Tuner& tuner, const ChunkPart& part) {
    const double cost =
        std::ranges::find(configs, part.config, [](auto& pair) { return pair.first; })->second;
    const auto all = static_cast<double>(indices);
    const Seconds kernel =
        loop_time * cost * static_cast<double>(part.indices.size()) / all *
        shape(static_cast<double>(part.indices.begin + part.indices.end) / 2 / all);
    Seconds elapsed = kernel * (part.config.copied ? 1 : 1 + copy_saving);
    if (std::ranges::count(compiled, part.config) == 0) {
      compiled.push_back(part.config);
      elapsed += compile;
    }
    tuner.Ran(part.indices, kernel);
    timed_legs += part.timed ? 1 : 0;
    if (part.timed) tuner.EndPart(elapsed);
    return elapsed;
  }

  Seconds Call() {
    Tuner tuner(tuning,
                {.indices = {0, indices},
                 .grain = kGrain,
                 .first_call = std::exchange(first_call, false),
                 .has_variants = configs.back().first.variant != configs[0].first.variant,
                 .alternatives = [this](const LaunchConfig& best) { return Rivals(best); }});
    Seconds time{};
    for (uint64_t begin = 0; begin < indices; begin += chunk) {
      const Range all = Front({begin, indices}, chunk);
      for (Range rest = all; !rest.empty();) {
        const ChunkPart part = tuner.Next(all, rest);
        EXPECT_EQ(part.indices.begin, rest.begin);
        EXPECT_TRUE(part.indices.end == rest.end ||
                    (part.indices.end < rest.end && part.indices.end % kGrain == 0));
        rest.begin = part.indices.end;
        time += Run(tuner, part);
      }
    }
    // By configuration of the file, as if each call were a process of its own.
    tuning = ReadModel(WriteModel({{{.tuning = tuner.tuning()}}})).devices[0].tuning;
    return time;
  }

  Seconds Calls(int count) {
    Seconds time{};
    while (count-- > 0) time += Call();
    return time;
  }
};

LaunchConfig Groups(uint32_t size) { return {"a", {size, 1}}; }

TEST(Tuner, ALongFirstCallFindsTheFastestVariantAndUsesIt) {
  Bench bench{{{{"a"}, 1}, {{"b"}, 0.5}, {{"c"}, 0.1}}};
  EXPECT_LT(bench.Call(), Seconds(0.25));
  EXPECT_EQ(bench.tuning.best.variant, "c");
}

TEST(Tuner, AFirstCallPaysLittleForAFarSlowerVariant) {
  for (const double seconds : {0.001, 0.01, 0.1, 1.0, 10.0}) {
    Bench bench{{{{"a"}, 1}, {{"b"}, 8}}, Seconds(seconds)};
    EXPECT_LT(bench.Call() / bench.loop_time, 1.15) << seconds;
  }
}

TEST(Tuner, AShortFirstCallCompilesNothing) {
  Bench bench{
      .configs = {{{"a"}, 1}, {{"b"}, 0.1}}, .loop_time = Seconds(0.5), .compile = Seconds(0.3)};
  bench.Call();
  EXPECT_EQ(bench.compiled.size(), 1);
  bench.Call();
  EXPECT_EQ(bench.tuning.best.variant, "b");
}

TEST(Tuner, ComparesVariantsOverSeveralCallsOrChunks) {
  for (Bench bench :
       {Bench{.configs = {{{"a"}, 1}, {{"b"}, 0.5}}, .loop_time = Seconds(1e-4), .indices = 1001},
        Bench{.configs = {{{"a"}, 1}, {{"b"}, 0.5}}, .loop_time = Seconds(0.01), .chunk = 1 << 17},
        Bench{.configs = {{{"a"}, 1}, {{"b"}, 0.5}}, .whole_loops = true}}) {
    bench.Calls(9);
    EXPECT_EQ(bench.tuning.best.variant, "b");
  }
}

TEST(Tuner, GroupsAreTriedForThreePercentOfTheTimeCompilingIncluded) {
  Bench bench{.configs = {{{"a"}, 1}, {Groups(8), 1.2}, {Groups(64), 2}, {Groups(4096), 1}},
              .loop_time = Seconds(0.01),
              .compile = Seconds(0.1)};
  Seconds spent{};
  for (int call = 1; call <= 2000; ++call) {
    spent += bench.Call();
    ASSERT_LE(spent, 1.03 * call * bench.loop_time + Seconds(0.005)) << call;
  }
  EXPECT_EQ(bench.compiled.size(), 4);
  EXPECT_EQ(bench.tuning.best, LaunchConfig{"a"});
}

TEST(Tuner, AFirstCallTriesNoGroups) {
  Bench bench{
      .configs = {{{"a"}, 1}, {Groups(64), 0.5}}, .loop_time = Seconds(100), .chunk = 1 << 16};
  bench.Call();
  EXPECT_EQ(bench.timed_legs, 0);
  bench.Call();
  EXPECT_EQ(bench.tuning.best, Groups(64));
}

TEST(Tuner, ACostThatChangesAlongTheLoopMisleadsNeitherWay) {
  for (const double slope : {-12.0, 12.0}) {
    for (const double cost : {0.9, 1.0}) {
      Bench bench{{{{"a"}, 1}, {{"b"}, cost}}};
      bench.shape = [&](double position) { return std::exp(slope * (position - 0.5)); };
      bench.Calls(3);
      EXPECT_EQ(bench.tuning.best.variant, cost < 1 ? "b" : "a");
    }
  }
}

TEST(Tuner, FindsAGainOfAFifthThroughNoiseAndInterruptions) {
  int found = 0;
  for (uint64_t seed = 0; seed < 100; ++seed) {
    Rng rng(seed);
    Bench bench{{{{"a"}, 1}, {{"b"}, 0.8}}};
    bench.shape = [&](double) { return rng.Between(0.9, 1.1) * (rng.Chance(0.05) ? 5 : 1); };
    bench.Calls(3);
    found += bench.tuning.best.variant == "b" ? 1 : 0;
  }
  EXPECT_GE(found, 97);
}

TEST(Tuner, CopiesAreJudgedByElapsedTimeAndNotByTheKernels) {
  for (const double saving : {0.0, 1.0}) {
    Bench bench{.configs = {{{"a"}, 1}, {{"a", {}, true}, 1.1}}, .copy_saving = saving};
    bench.Calls(10);
    EXPECT_EQ(bench.tuning.best.copied, saving > 0);
  }
}

TEST(Tuner, AVerdictStandsForLongAndIsThenTestedAgain) {
  Bench bench{{{{"a"}, 1}, {{"b"}, 2}}};
  bench.Calls(2);
  bench.configs[1].second = 0.5;
  bench.timed_legs = 0;
  bench.Calls(8);
  EXPECT_EQ(bench.timed_legs, 0);
  bench.Calls(40);
  EXPECT_EQ(bench.tuning.best.variant, "b");
}

TEST(Tuner, ADeviceWithoutWorkShowsEachVariantOnce) {
  const std::vector<std::string> variants{"a", "b", "c"};
  Tuning tuning{{"a"}};
  std::string shown;
  while (ShowAnotherVariant(variants, tuning)) shown += tuning.best.variant;
  EXPECT_EQ(shown, "bca");
}

Bound BoundOf(double upload, double kernel, double download, double elapsed) {
  Bottleneck bottleneck;
  for (int i = 0; i < 4; ++i) {
    bottleneck.Add({.finished = Seconds(elapsed * (i + 1)),
                    .upload = {.busy = Seconds(upload)},
                    .kernel = {.busy = Seconds(kernel)},
                    .download = {.busy = Seconds(download)}});
  }
  return bottleneck.bound();
}

TEST(Bottleneck, IsTheLongestOfKernelsTransfersAndWaiting) {
  EXPECT_EQ(Bottleneck().bound(), Bound::kUnknown);
  EXPECT_EQ(BoundOf(2, 3, 2, 3), Bound::kCompute);
  EXPECT_EQ(BoundOf(1, 2, 3, 3), Bound::kTransfer);
  EXPECT_EQ(BoundOf(1, 1, 1, 5), Bound::kLaunches);
}

}  // namespace
}  // namespace clutil::detail
