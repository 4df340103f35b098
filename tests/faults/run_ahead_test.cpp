#include <thread>

#include "api/internals.hpp"
#include "faults/fault_test.hpp"
#include "faults/random_program.hpp"

namespace clutil::test {
namespace {

using Kind = faults::Injection::Kind;

constexpr int kCells = 4096;
constexpr int kModulus = 1009;

// A solver on two GPUs, beside a model on the host. Whatever the clock says, its loops run ahead.
class RunAheadTest : public FaultTest {
 protected:
  void Begin(RuntimeOptions options = {}) {
    fields_.clear();
    options.cache_dir = "";
    Use({kBad, kGood}, options);
    smear_ = Get("smear");
    blend_ = Get("blend");
    expected_ = {Iota(kCells), Ints(kCells), Ints(kCells, 1)};
    for (const Ints& field : expected_) fields_.emplace_back(runtime, field);
    for (int step = 0; step < 4; ++step) Step(Shared(Loop(kCells)));
  }

  Report Smear(Loop loop) {
    Settle({{11, 11}}, /*halo=*/Seconds(1e-6));
    const Ints& x = expected_[0];
    for (size_t i = 0; i < kCells; ++i) {
      const int around = x[std::max<size_t>(i, 1) - 1] + x[std::min<size_t>(i + 1, kCells - 1)];
      expected_[1][i] = (around + 3 * x[i]) % kModulus;
    }
    return ParallelFor(loop.Named("step"), *smear_, fields_[0], fields_[1], kCells - 1);
  }

  Report Blend(Loop loop = kCells) {
    Settle({}, /*halo=*/{});
    for (size_t i = 0; i < kCells; ++i)
      expected_[2][i] = (2 * expected_[2][i] + expected_[1][i]) % kModulus;
    return ParallelFor(loop.Named("step"), *blend_, fields_[1], fields_[2]);
  }

  /// Returns the items that were left running.
  uint64_t Step(const Loop& loop = kCells) {
    const Report smeared = Smear(loop);
    const Report blended = Blend(loop);
    std::swap(fields_[0], fields_[1]);
    std::swap(expected_[0], expected_[1]);
    return Total(smeared, &DeviceReport::ahead) + Total(blended, &DeviceReport::ahead);
  }

  void ExpectRightFields() const {
    for (size_t i = 0; i < fields_.size(); ++i) {
      const HostView<const int> field = fields_[i].Read();
      EXPECT_EQ(Ints(field.begin(), field.end()), expected_[i]) << "field " << i;
    }
  }

  std::vector<Array<int>> fields_;
  std::vector<Ints> expected_;

 private:
  void Settle(std::vector<detail::Magnitudes> scalars, Seconds halo) const {
    detail::LoopModel model{
        .size_class = detail::SizeClass(kCells), .scalars = std::move(scalars), .settled = true};
    for (const Device& device : runtime.devices()) {
      model.devices.push_back({.name = device.info().name,
                               .kernel = Seconds(9e-6),
                               .halo = halo,
                               .width_settled = true,
                               .retry_in = Seconds(1e6)});
    }
    detail::Internals::Of(runtime)->models.Put("resident loop step", model);
  }

  std::optional<Kernel> smear_;
  std::optional<Kernel> blend_;
};

TEST_F(RunAheadTest, ACallReturnsWhileItsInteriorRunsAndSaysSo) {
  Begin();
  EXPECT_GE(Step(), kCells);
  for (int step = 0; step < 40; ++step) Step();
  ExpectRightFields();
}

TEST_F(RunAheadTest, ItCanBeTurnedOffAndALoopThatIsWatchedWaits) {
  Begin({.run_ahead = false});
  EXPECT_EQ(Step(), 0);
  Begin();
  EXPECT_EQ(Step(Loop(kCells).Deadline(std::chrono::hours(1))), 0);
}

TEST_F(RunAheadTest, TheHostAndOtherSplitsMayComeBetween) {
  Begin();
  for (size_t round = 0; round < 9; ++round) {
    Step();
    Step();
    const size_t cell = 450 * round;
    fields_[round % 3].Write({cell, cell + 1})[0] = expected_[round % 3][cell] = 7;
    Step();
    if (round % 4 == 0)
      Step(Loop(kCells).Schedule(StaticPolicy({1, static_cast<double>(round + 1)})));
  }
  ExpectRightFields();
}

TEST_F(RunAheadTest, WhatAFailedTailHasWrittenIsWorkedOutAgain) {
  Begin();
  std::atomic<int> launches = 0;
  std::atomic<int> waits = 0;
  faults::SetRule([&, bad = Id(kBad)](const faults::Call& call) {
    launches += call.name == "clEnqueueNDRangeKernel" ? 1 : 0;
    const bool fails = call.device == bad && call.name == "clWaitForEvents" && waits++ == 0;
    return fails ? CL_OUT_OF_RESOURCES : CL_SUCCESS;
  });
  const Report report = Blend();
  EXPECT_EQ(Total(report, &DeviceReport::ahead), kCells);
  EXPECT_THAT(report.failures, IsEmpty());
  while (waits == 0) std::this_thread::yield();  // or the fault would strike a download instead
  const int before = launches;
  ExpectRightFields();
  EXPECT_GT(launches, before);
  faults::SetRule({});
  Ints other(kCells);
  EXPECT_THAT(ParallelFor(kCells, Get("add"), 1, other).failures,
              ElementsAre(Field(&Failure::what, HasSubstr("in an earlier loop"))));
}

TEST_F(RunAheadTest, ABodyIsNotQueuedBehindATailThatHangs) {
  Begin({.patience = Seconds(0.03)});
  HangCalls(kBad, "clWaitForEvents", 0);
  ASSERT_EQ(Total(Blend(), &DeviceReport::ahead), kCells);
  const Report report = ParallelFor(runtime, Shared(kCells), [](Chunk&) {});
  EXPECT_EQ(report.devices[0].chunks, 0);
  ExpectRightFields();
}

class EveryCallOfLoopsThatRunAhead : public RunAheadTest,
                                     public testing::WithParamInterface<Kind> {};

TEST_P(EveryCallOfLoopsThatRunAhead, MayFailAndTheValuesAreRight) {
  const bool hangs = GetParam() == Kind::kHang;
  const int stride = hangs ? 7 : GetParam() == Kind::kRefusal ? 3 : 1;
  int position = 0;
  for (bool struck = true; struck && !HasFailure(); position += stride) {
    SCOPED_TRACE(position);
    Begin({.patience = hangs ? Seconds(0.03) : Seconds::max()});
    const faults::Injection injection(GetParam(), Id(kBad), position);
    for (int step = 0; step < 2; ++step) Step();
    ExpectRightFields();
    struck = injection.faults() > 0;
  }
  EXPECT_GT(position, 30);
}

INSTANTIATE_TEST_SUITE_P(Faults, EveryCallOfLoopsThatRunAhead,
                         testing::Values(Kind::kError, Kind::kRefusal, Kind::kHang));

}  // namespace
}  // namespace clutil::test
