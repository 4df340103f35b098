#include "api/internals.hpp"
#include "faults/fault_test.hpp"
#include "faults/random_program.hpp"

namespace clutil::test {
namespace {

using Kind = faults::Injection::Kind;
using std::ranges::equal;

constexpr Seconds kShortPatience{0.03};
constexpr size_t kElements = 4096;

class RecoveryTest : public FaultTest {
 protected:
  /// From now on.
  void Break(size_t device, Kind kind = Kind::kRefusal) { broken_.emplace(kind, Id(device), 0); }
  void Mend() { broken_.reset(); }
  void Add(int amount, Array<int>& y) { ParallelFor(Shared(y.size()), Get("add"), amount, y); }
  uint64_t LogMemory() const { return detail::Internals::Of(runtime)->recovery.memory(); }

 private:
  std::optional<faults::Injection> broken_;
};

struct Campaign {
  Kind kind;
  size_t victim;
  int stride;
};

class EveryCallOfARandomProgram : public FaultTest, public testing::WithParamInterface<Campaign> {};

TEST_P(EveryCallOfARandomProgram, MayFailAndTheValuesAreRight) {
  const auto [kind, victim, stride] = GetParam();
  const bool hangs = kind == Kind::kHang;
  for (uint32_t seed = 1; seed <= 2; ++seed) {
    int position = 0;
    for (bool struck = true; struck && !HasFailure(); position += stride) {
      SCOPED_TRACE(testing::Message() << "seed " << seed << ", call " << position);
      if (position == 0 || kind != Kind::kError)  // the others leave the device out for good
        Use({kCpu, kBad, kGood},
            {.models = false, .patience = hangs ? kShortPatience : Seconds::max()});
      faults::RandomProgram random(runtime, program(), seed, /*bodies=*/!hangs);
      const faults::Injection injection(kind, Id(victim), position);
      EXPECT_TRUE(random.Run(10));
      struck = injection.faults() > 0;
    }
    EXPECT_GT(position, 2 * stride);
  }
}

INSTANTIATE_TEST_SUITE_P(Faults, EveryCallOfARandomProgram,
                         testing::Values(Campaign{Kind::kError, kCpu, 1},
                                         Campaign{Kind::kError, kBad, 1},
                                         Campaign{Kind::kRefusal, kBad, 3},
                                         Campaign{Kind::kHang, kBad, 13}));

TEST_F(RecoveryTest, ALoopIsReplayedWithTheVectorThatItRead) {
  Use({kBad, kGood});
  Array<int> y(runtime, kElements);
  Ints x = Iota(kElements);
  ParallelFor(Shared(kElements), Get("copy"), x, y);
  x.assign(kElements, -1);
  Add(5, y);
  Break(kBad);
  const Report report = ParallelFor(Shared(kElements), Get("add"), 2, y);
  EXPECT_THAT(report.notes, Contains(HasSubstr("were worked out again")));
  EXPECT_TRUE(equal(y.Read(), Iota(kElements, 7)));
}

TEST_F(RecoveryTest, OfACancelledLoopOnlyWhatRanIsReplayed) {
  Use({kBad, kGood});
  Array<int> y(runtime, kCount);
  std::stop_source stop;
  const auto cancel = [&](Progress) { stop.request_stop(); };
  const Report report = ParallelFor(
      Chopped(kCount, 256).StopOn(stop.get_token()).OnProgress(cancel), Get("add"), 1, y);
  Add(10, y);
  Break(kBad);
  Ints expected(kCount, 11);
  for (const Range rest : report.unfinished) std::fill_n(&expected[rest.begin], rest.size(), 10);
  EXPECT_TRUE(equal(y.Read(), expected));
}

TEST_F(RecoveryTest, WhatCouldNotBeReplayedComesHomeAtOnce) {
  Use({kBad, kGood});
  for (const bool promised : {false, true}) {
    Array<int> next(runtime, 1), y(runtime, kElements);
    const Report report =
        ParallelFor(kElements, Get("tickets"), promised ? InOut(next).Whole() : InOut(next), y);
    EXPECT_THAT(report.notes, Contains(HasSubstr("order of the work-items")));
    faults::SetRule([](const faults::Call& /*call*/) { return CL_OUT_OF_RESOURCES; });
    const HostView<int> values = y.Write();
    faults::SetRule({});
    std::ranges::sort(values);
    EXPECT_TRUE(equal(values, Iota(kElements)));
  }
}

TEST_F(RecoveryTest, TheLogStaysSmallAndRightThroughCheckpoints) {
  Use({kBad, kGood});
  constexpr size_t kLong = 1 << 18;
  Array<int> y(runtime, kLong);
  const Ints x(kLong, 1);
  int expected = 0;
  for (int step = 0; step < 30; ++step, expected = (2 * expected + 1) % 1009) {
    ParallelFor(Shared(kLong), Get("blend"), x, y);
    ASSERT_LE(LogMemory(), (3 + 16 + 2) << 20);
  }
  Break(kBad);
  EXPECT_TRUE(equal(y.Read(), Ints(kLong, expected)));
}

TEST_F(RecoveryTest, AHealthyRunBringsNothingHome) {
  Use({kBad, kGood});
  Array<int> y(runtime, Iota(kElements));
  std::atomic<int> downloads = 0;
  faults::SetRule([&](const faults::Call& call) {
    downloads += call.name == "clEnqueueReadBuffer" ? 1 : 0;
    return CL_SUCCESS;
  });
  for (int step = 0; step < 100; ++step) Add(1, y);
  faults::SetRule({});
  EXPECT_EQ(downloads, 0);
  EXPECT_TRUE(equal(y.Read(), Iota(kElements, 100)));
}

TEST_F(RecoveryTest, WhatCannotBeSavedIsNamedAndCanBeWrittenAgain) {
  Use({kBad, kGood}, {.recover_arrays = false});
  Array<int> x(runtime, kElements), y(runtime, kElements);
  Add(1, x);
  Add(1, y);
  EXPECT_EQ(LogMemory(), 0);
  Break(kBad);
  Ints seen(kElements);
  const LoopError error = ErrorOf([&] { ParallelFor(Shared(kElements), Get("copy"), x, seen); });
  EXPECT_THAT(error.what(), AllOf(HasSubstr("bytes [0, 8192)"), HasSubstr("only on emulated a")));
  ExpectAsListed(error, seen, 0, 1);
  EXPECT_THAT([&] { y.Read(); }, Refuses("bytes [0, 8192)"));

  for (Array<int>* array : {&x, &y}) std::ranges::fill(array->Write(), 7);
  ParallelFor(Shared(kElements), Get("blend"), x, y);
  EXPECT_TRUE(equal(y.Read(), Ints(kElements, 21)));
}

TEST_F(RecoveryTest, WriteDoesNotHideALoss) {
  Use({kBad, kGood}, {.recover_arrays = false});
  Array<int> x(runtime, kElements), y(runtime, kElements);
  Add(1, x);
  Add(1, y);
  Break(kBad);
  EXPECT_THAT([&] { x.Read(); }, Refuses("bytes [0, 8192)"));
  EXPECT_THAT([&] { y.Write(); }, Refuses("bytes [0, 8192)"));
}

TEST_F(RecoveryTest, ADeadlineLeavesAnArrayAsTheErrorSays) {
  Use({kBad}, {.patience = Seconds(0.2)});
  Array<int> y(runtime, kElements);
  Add(1, y);
  HangCalls(kBad, "clWaitForEvents", 0);
  const LoopError error =
      ErrorOf([&] { ParallelFor(Shared(kElements).Deadline(Seconds(0.05)), Get("add"), 1, y); });
  Release();
  EXPECT_THAT(error.report().unfinished, ElementsAre(Range{0, kElements}));
  EXPECT_TRUE(equal(y.Read(), Ints(kElements, 1)));
}

TEST_F(RecoveryTest, ADeadlineFiresWhileAHaloIsOnAHungDevice) {
  Use({kCpu, kBad});
  Array<int> x(runtime, kElements), y(runtime, kElements);
  Add(1, x);
  Break(kBad, Kind::kHang);
  const Loop loop = Loop(kElements).Schedule(StaticPolicy({1, 0})).Deadline(Seconds(0.05));
  const LoopError error =
      ErrorOf([&] { ParallelFor(loop, Get("smear"), x, y, int{kElements - 1}); });
  EXPECT_THAT(error.what(), HasSubstr("deadline"));
  Mend();
  EXPECT_TRUE(equal(x.Read(), Ints(kElements, 1)));
}

TEST_F(RecoveryTest, AHungDeviceWithAWholeOutputIsGivenUpUnderEveryPolicy) {
  for (const char* policy : {"pina", "static", "dynamic", "guided", "factoring", "egs"}) {
    Use({kCpu, kBad}, {.models = false, .patience = kShortPatience});
    Break(kBad, Kind::kHang);
    Ints y(kCount);
    ParallelFor(Loop(kCount).Schedule(policy), Get("add"), 1, InOut(y).Whole());
    EXPECT_THAT(y, Each(1)) << policy;
    Mend();
  }
}

TEST_F(RecoveryTest, AHangInTheLastDownloadIsSurvived) {
  for (const bool scattered : {false, true}) {
    Use({kCpu, kBad}, {.models = false, .patience = kShortPatience});
    HangCalls(kBad, "clEnqueueReadBuffer", 0);
    Ints y(kCount);
    ParallelFor(Shared(kCount), Get("add"), 1, scattered ? InOut(y).Scattered() : InOut(y).Whole());
    EXPECT_THAT(y, Each(1));
  }
}

TEST_F(RecoveryTest, TwoDevicesMayHangInOneMerge) {
  Use({kCpu, kBad, kGood}, {.models = false, .patience = kShortPatience});
  std::promise<void> release;
  faults::SetRule([cpu = Id(kCpu), released = release.get_future().share(),
                   merging = std::make_shared<std::atomic<bool>>()](const faults::Call& call) {
    if (call.name == "clEnqueueReadBuffer") *merging = true;
    if (*merging && call.device != cpu && call.name == "clWaitForEvents") released.wait();
    return CL_SUCCESS;
  });
  Ints y(kCount);
  ParallelFor(Shared(kCount), Get("add"), 1, InOut(y).Scattered());
  release.set_value();
  EXPECT_THAT(y, Each(1));
}

TEST_F(RecoveryTest, ARuntimeWhoseDeviceRefusedWorkLetsGoOfAll) {
  const auto run = [&] {
    Use({kCpu, kBad});
    Break(kBad);
    Ints y(kCount);
    EXPECT_THAT(ParallelFor(Shared(kCount), Get("add"), 1, y).failures, Not(IsEmpty()));
    Mend();
  };
  run();
  const int64_t handles = faults::LiveHandles();
  run();
  EXPECT_EQ(faults::LiveHandles(), handles);
}

}  // namespace
}  // namespace clutil::test
