#include "scheduler/src/tuner.hpp"

#include <gmock/gmock.h>

#include <cmath>

#include "scheduler/src/bottleneck.hpp"
#include "scheduler/src/dice.hpp"
#include "scheduler/src/model_json.hpp"
#include "scheduler/src/regions.hpp"

namespace clutil::detail {
namespace {

constexpr uint64_t kGrain = 64;

/// One device in virtual time. Its ways cost so many times as much as the first.
struct Bench {
  std::vector<std::pair<Way, double>> ways;
  Seconds loop_time{1};
  uint64_t indices = 1 << 22;
  uint64_t chunk = indices;
  Seconds compile{};
  double copy_saving = 0;  // the share of the elapsed time that copying saves outside the kernel
  bool whole_loops = false;
  std::function<double(double position)> shape = [](double) { return 1.0; };
  Tuning tuning{ways[0].first};
  std::vector<Way> compiled{ways[0].first};
  bool first_call = true;
  int timed_legs = 0;

  std::vector<Rival> Rivals(const Way& best) const {
    std::vector<Rival> rivals;
    for (const auto& [way, cost] : ways) {
      if (way != best) rivals.push_back({way, 4 * kGrain, compile > Seconds::zero(), whole_loops});
    }
    return rivals;
  }

  Seconds Run(Tuner& tuner, const Leg& leg) {
    const double cost =
        std::ranges::find(ways, leg.way, [](auto& pair) { return pair.first; })->second;
    const auto all = static_cast<double>(indices);
    const Seconds kernel =
        loop_time * cost * static_cast<double>(leg.indices.size()) / all *
        shape(static_cast<double>(leg.indices.begin + leg.indices.end) / 2 / all);
    Seconds elapsed = kernel * (leg.way.copied ? 1 : 1 + copy_saving);
    if (std::ranges::count(compiled, leg.way) == 0) {
      compiled.push_back(leg.way);
      elapsed += compile;
    }
    tuner.Ran(leg.indices, kernel);
    timed_legs += leg.timed ? 1 : 0;
    if (leg.timed) tuner.EndLeg(elapsed);
    return elapsed;
  }

  Seconds Call() {
    Tuner tuner(tuning, {.indices = {0, indices},
                         .grain = kGrain,
                         .first_call = std::exchange(first_call, false),
                         .has_variants = ways.back().first.variant != ways[0].first.variant,
                         .rivals = [this](const Way& best) { return Rivals(best); }});
    Seconds time{};
    for (uint64_t begin = 0; begin < indices; begin += chunk) {
      const Range all = Front({begin, indices}, chunk);
      for (Range rest = all; !rest.empty();) {
        const Leg leg = tuner.Next(all, rest);
        EXPECT_EQ(leg.indices.begin, rest.begin);
        EXPECT_TRUE(leg.indices.end == rest.end ||
                    (leg.indices.end < rest.end && leg.indices.end % kGrain == 0));
        rest.begin = leg.indices.end;
        time += Run(tuner, leg);
      }
    }
    // By way of the file, as if each call were a process of its own.
    tuning = ReadModel(WriteModel({{{.tuning = tuner.tuning()}}})).devices[0].tuning;
    return time;
  }

  Seconds Calls(int count) {
    Seconds time{};
    while (count-- > 0) time += Call();
    return time;
  }
};

Way Groups(uint32_t size) { return {"a", {size, 1}}; }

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
      .ways = {{{"a"}, 1}, {{"b"}, 0.1}}, .loop_time = Seconds(0.5), .compile = Seconds(0.3)};
  bench.Call();
  EXPECT_EQ(bench.compiled.size(), 1);
  bench.Call();
  EXPECT_EQ(bench.tuning.best.variant, "b");
}

TEST(Tuner, ComparesVariantsOverSeveralCallsOrChunks) {
  for (Bench bench :
       {Bench{.ways = {{{"a"}, 1}, {{"b"}, 0.5}}, .loop_time = Seconds(1e-4), .indices = 1001},
        Bench{.ways = {{{"a"}, 1}, {{"b"}, 0.5}}, .loop_time = Seconds(0.01), .chunk = 1 << 17},
        Bench{.ways = {{{"a"}, 1}, {{"b"}, 0.5}}, .whole_loops = true}}) {
    bench.Calls(9);
    EXPECT_EQ(bench.tuning.best.variant, "b");
  }
}

TEST(Tuner, GroupsAreTriedForThreePercentOfTheTimeCompilingIncluded) {
  Bench bench{.ways = {{{"a"}, 1}, {Groups(8), 1.2}, {Groups(64), 2}, {Groups(4096), 1}},
              .loop_time = Seconds(0.01),
              .compile = Seconds(0.1)};
  Seconds spent{};
  for (int call = 1; call <= 2000; ++call) {
    spent += bench.Call();
    ASSERT_LE(spent, 1.03 * call * bench.loop_time + Seconds(0.005)) << call;
  }
  EXPECT_EQ(bench.compiled.size(), 4);
  EXPECT_EQ(bench.tuning.best, Way{"a"});
}

TEST(Tuner, AFirstCallTriesNoGroups) {
  Bench bench{.ways = {{{"a"}, 1}, {Groups(64), 0.5}}, .loop_time = Seconds(100), .chunk = 1 << 16};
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
    Dice dice(seed);
    Bench bench{{{{"a"}, 1}, {{"b"}, 0.8}}};
    bench.shape = [&](double) { return dice.Between(0.9, 1.1) * (dice.Chance(0.05) ? 5 : 1); };
    bench.Calls(3);
    found += bench.tuning.best.variant == "b" ? 1 : 0;
  }
  EXPECT_GE(found, 97);
}

TEST(Tuner, CopiesAreJudgedByElapsedTimeAndNotByTheKernels) {
  for (const double saving : {0.0, 1.0}) {
    Bench bench{.ways = {{{"a"}, 1}, {{"a", {}, true}, 1.1}}, .copy_saving = saving};
    bench.Calls(10);
    EXPECT_EQ(bench.tuning.best.copied, saving > 0);
  }
}

TEST(Tuner, AVerdictStandsForLongAndIsThenTestedAgain) {
  Bench bench{{{{"a"}, 1}, {{"b"}, 2}}};
  bench.Calls(2);
  bench.ways[1].second = 0.5;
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
