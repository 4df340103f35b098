// A call hangs until the test lets it go, so the clock decides when a loop ends but never how.

#include <thread>

#include "faults/fault_test.hpp"

namespace clutil::test {
namespace {

constexpr Seconds kImpatient{0.02};

using StallTest = FaultTest;

class AnyHang : public FaultTest,
                public testing::WithParamInterface<std::tuple<const char*, const char*>> {};

TEST_P(AnyHang, IsLeftBehindAndLaterWritesNothing) {
  const auto [policy, call] = GetParam();
  Use({kCpu, kBad}, {.patience = kImpatient});
  HangCalls(kBad, call, 0);
  Ints a(kCount), b(kCount), count(1);
  const auto run = [&, name = policy] {
    return ParallelFor(Loop(kCount).Schedule(name), Get("tally"), InOut(a), InOut(b),
                       Reduce(count, std::plus{}, 0));
  };
  const Report first = run();
  EXPECT_THAT(first.devices[kBad].left_out, HasSubstr("stopped answering"));
  EXPECT_THAT(first.failures, Contains(Field(&Failure::what, HasSubstr("cpu runs them too"))));
  EXPECT_THAT(run().devices[kBad].left_out, HasSubstr("has not finished"));

  Release();
  int loops = 3;
  for (; run().devices[kBad].items == 0; ++loops) std::this_thread::yield();
  EXPECT_THAT(a, Each(loops));
  EXPECT_THAT(b, Each(2 * loops));
  EXPECT_EQ(count[0], loops * static_cast<int>(kCount));
}

INSTANTIATE_TEST_SUITE_P(Policies, AnyHang,
                         testing::Combine(testing::Values("pina", "static", "dynamic"),
                                          testing::Values("clEnqueueWriteBuffer", "clFlush",
                                                          "clWaitForEvents")));

TEST_F(StallTest, ALateDeviceThatFinishesFirstWins) {
  Use({kBad, kGood}, {.patience = kImpatient});
  // The late one answers once the other has begun its backup, which then hangs instead.
  const auto racing = std::make_shared<std::promise<void>>();
  const auto ending = std::make_shared<std::promise<void>>();
  faults::SetRule([=, this, raced = racing->get_future().share(),
                   ended = ending->get_future().share(),
                   launches = std::make_shared<std::atomic<int>>()](const faults::Call& call) {
    if (call.name == "clWaitForEvents" && call.device == Id(kBad)) raced.wait();
    if (call.name == "clEnqueueNDRangeKernel" && call.device != Id(kBad) && ++*launches == 2) {
      racing->set_value();
      ended.wait();
    }
    return CL_SUCCESS;
  });
  Ints y(4096);
  const Report report = ParallelFor(Shared(y.size()), Get("add"), 1, InOut(y));
  ending->set_value();
  EXPECT_THAT(y, Each(1));
  EXPECT_THAT(report.devices, Each(AllOf(Field(&DeviceReport::items, 2048),
                                         Field(&DeviceReport::left_out, IsEmpty()))));
}

TEST_F(StallTest, ASlowBackupIsKeptWhenNoOtherDeviceCouldTry) {
  Use({kBad, kGood}, {.patience = kImpatient});
  const auto ending = std::make_shared<std::promise<void>>();
  faults::SetRule([this, ended = ending->get_future().share(),
                   launches = std::make_shared<std::atomic<int>>()](const faults::Call& call) {
    if (call.name != "clEnqueueNDRangeKernel") return CL_SUCCESS;
    if (call.device == Id(kBad)) ended.wait();
    if (call.device != Id(kBad) && ++*launches == 2) std::this_thread::sleep_for(10 * kImpatient);
    return CL_SUCCESS;
  });
  Ints y(4096);
  const Report report = ParallelFor(Shared(y.size()), Get("add"), 1, InOut(y));
  ending->set_value();
  EXPECT_THAT(y, Each(1));
  EXPECT_EQ(report.devices[1].items, y.size());
}

TEST_F(StallTest, ADeviceThatAnEarlierLoopGaveUpIsWaitedForWhenTheOtherFails) {
  for (const char* policy : {"pina", "static", "dynamic"}) {
    std::promise<void> answer;
    std::once_flag answering;
    const auto heard = [&](const Failure& failure) {
      if (failure.status != CL_SUCCESS) std::call_once(answering, [&] { answer.set_value(); });
    };
    Use({kBad, kGood}, {.on_failure = heard});
    const auto broken = std::make_shared<std::atomic<bool>>();
    faults::SetRule([=, this, answered = answer.get_future().share()](const faults::Call& call) {
      if (call.name != "clEnqueueNDRangeKernel") return CL_SUCCESS;
      if (call.device == Id(kGood)) answered.wait();
      return call.device == Id(kBad) && *broken ? CL_INVALID_CONTEXT : CL_SUCCESS;
    });
    Ints y(4096);
    ErrorOf([&] { ParallelFor(Shared(y.size()).Deadline(Seconds(0.1)), Get("add"), 1, y); });
    *broken = true;
    y.assign(y.size(), 0);
    const Report report = ParallelFor(Loop(y.size()).Schedule(policy), Get("add"), 1, y);
    EXPECT_THAT(y, Each(1)) << policy;
    EXPECT_EQ(report.devices[1].left_out, "");
  }
}

// One device is silent until the other, having taken over, hangs for good on the last of four
// chunks.
class LateThenHung : public FaultTest {
 protected:
  LateThenHung() {
    Use({kBad, kGood}, {.patience = kImpatient / 4});
    const auto hanging = std::make_shared<std::promise<void>>();
    faults::SetRule([=, this, hung = hanging->get_future().share(), released = released(),
                     launches = std::make_shared<std::atomic<int>>()](const faults::Call& call) {
      if (call.name == "clWaitForEvents" && call.device == Id(kGood)) hung.wait();
      if (call.name != "clEnqueueNDRangeKernel" || call.device != Id(kBad)) return CL_SUCCESS;
      const int launch = ++*launches;
      if (launch == 4) hanging->set_value();
      if (launch >= 4) released.wait();
      return CL_SUCCESS;
    });
  }

  static constexpr size_t kItems = 4096;
  const Loop loop = Chopped(kItems, kItems / 4);
};

TEST_F(LateThenHung, TheLateOneFinishesVectorsAndReductions) {
  Ints a(kItems), b(kItems), count(1);
  ParallelFor(loop, Get("tally"), a, b, Reduce(count, std::plus{}, 0));
  EXPECT_THAT(a, Each(1));
  EXPECT_THAT(b, Each(2));
  EXPECT_EQ(count[0], kItems);
}

TEST_F(LateThenHung, TheLateOneFinishesAnArray) {
  Array<int> y(runtime, Iota(kItems));
  ParallelFor(loop, Get("add"), 1, y);
  EXPECT_TRUE(std::ranges::equal(y.Read(), Iota(kItems, 1)));
}

TEST_F(LateThenHung, TheLateOneFinishesAScatteredOutput) {
  Ints y(kItems);
  ParallelFor(loop, Get("add"), 1, InOut(y).Scattered());
  EXPECT_THAT(y, Each(1));
}

TEST_F(StallTest, ABackupsUpdateOfAnArrayWithAHaloStandsThoughItIsNotLogged) {
  Use({kBad, kGood}, {.patience = kImpatient});
  HangCalls(kBad, "clWaitForEvents", 0);
  Array<int> y(runtime, Ints(4096, 1));
  const auto last = PerDevice([](const Device& /*device*/) { return 4095; });
  const Report report = ParallelFor(Shared(y.size() / 2), Get("red"), y, last);
  EXPECT_THAT(report.notes, Contains(HasSubstr("come home with each chunk")));
  Ints expected(y.size(), 1);
  for (size_t i = 0; i < y.size(); i += 2) expected[i] = 3;
  EXPECT_TRUE(std::ranges::equal(y.Read(), expected));
}

TEST_F(StallTest, ADeviceThatWorksInPlaceIsReportedAndWaitedFor) {
  const auto heard = [&](const Failure& failure) {
    if (failure.device == kCpu) Release();
  };
  Use({kCpu, kGood}, {.patience = kImpatient, .on_failure = heard});
  HangCalls(kCpu, "clWaitForEvents", 0);
  Ints y(4096);
  const Report report = ParallelFor(Shared(y.size()), Get("add"), 1, InOut(y));
  EXPECT_THAT(y, Each(1));
  EXPECT_EQ(report.devices[kCpu].items, 2048);
  EXPECT_THAT(report.failures, Contains(Field(&Failure::what, HasSubstr("waited for"))));
}

TEST_F(StallTest, UnlessEverythingIsStaged) {
  Use({kCpu, kGood}, {.stage_everything = true, .patience = kImpatient});
  HangCalls(kCpu, "clWaitForEvents", 0);
  Array<int> y(runtime, 4096);
  EXPECT_EQ(ParallelFor(Shared(y.size()), Get("add"), 1, InOut(y)).devices[kCpu].items, 0);
  EXPECT_EQ(std::ranges::count(y.Read(), 1), y.size());
}

TEST_F(StallTest, GivenWeightsYieldToAHang) {
  Use({kCpu, kBad}, {.patience = kImpatient});
  HangCalls(kBad, "clWaitForEvents", 0);
  Ints y(4096);
  const Loop loop = Loop(y.size()).Schedule(StaticPolicy({1, 1}));
  const Report report = ParallelFor(loop, Get("add"), 1, InOut(y));
  EXPECT_THAT(y, Each(1));
  EXPECT_EQ(report.devices[kCpu].items, y.size());
}

TEST_F(StallTest, AScatteredOutputOutlivesAHang) {
  Use({kBad, kGood}, {.patience = kImpatient});
  HangCalls(kBad, "clEnqueueNDRangeKernel", 2);
  Ints y(kCount);
  ParallelFor(Chopped(kCount), Get("reverse"), InOut(y).Scattered(), static_cast<int>(kCount - 1));
  std::ranges::reverse(y);
  EXPECT_EQ(y, Iota(kCount));
}

TEST_F(StallTest, ADeadlineEndsALoopThatNobodyElseCanFinish) {
  Use({kBad});
  HangCalls(kBad, "clEnqueueNDRangeKernel", 3);
  Ints y(kCount);
  const Loop loop = Chopped(kCount).Deadline(Seconds(0.2));
  const LoopError error = ErrorOf([&] { ParallelFor(loop, Get("add"), 1, InOut(y)); });
  EXPECT_THAT(error.what(), AllOf(HasSubstr("deadline of 0.2 s"), HasSubstr("did not run: [")));
  ExpectAsListed(error, y, 0, 1);
}

TEST_F(StallTest, ACancelledLoopLeavesAHungDeviceBehind) {
  Use({kBad}, {.patience = kImpatient});
  std::stop_source stop;
  HangCalls(kBad, "clEnqueueNDRangeKernel", 1);
  Ints y(kCount);
  const Loop loop = Chopped(kCount).StopOn(stop.get_token());
  const auto cancel = [&](Progress) { stop.request_stop(); };
  const Report report = ParallelFor(Loop(loop).OnProgress(cancel), Get("add"), 1, InOut(y));
  EXPECT_THAT(report.unfinished, ElementsAre(Range{1024, kCount}));
  EXPECT_EQ(std::ranges::count(y, 1), 1024);
}

using StallDeathTest = FaultTest;

// The ICD loader cuts the variable short at its first colon, so a child would lack a layer.
const std::string kLayers = [] {
  const char* const layers = std::getenv("OPENCL_LAYERS");
  return layers != nullptr ? layers : "";
}();

// The pause stands for a compiler, and the handler for its static objects.
TEST_F(StallDeathTest, ExitWaitsForALaunchThatWasGivenUpAndMayBeCompiling) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const Variable layers("OPENCL_LAYERS", kLayers);
  const auto leave = [&] {
    static std::atomic<int> compiling = 0;
    Use({kBad});
    faults::SetRule([released = released()](const faults::Call& call) {
      if (call.name != "clEnqueueNDRangeKernel") return CL_SUCCESS;
      ++compiling;
      released.wait();
      std::this_thread::sleep_for(5 * kImpatient);
      --compiling;
      return CL_OUT_OF_RESOURCES;
    });
    Ints y(64);
    while (compiling == 0)
      ErrorOf([&] { ParallelFor(Loop(y.size()).Deadline(kImpatient), Get("add"), 1, y); });
    std::atexit([] { std::_Exit(compiling); });
    Release();
    std::exit(2);
  };
  EXPECT_EXIT(leave(), testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace clutil::test
