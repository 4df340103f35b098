#include "faults/fault_test.hpp"

namespace clutil::test {
namespace {

using FailureTest = FaultTest;

class AnyFailure : public FaultTest,
                   public testing::WithParamInterface<std::tuple<const char*, const char*>> {};

TEST_P(AnyFailure, LeavesEveryIndexRunOnce) {
  const auto [policy, call] = GetParam();
  Use({kCpu, kBad, kGood});
  // The second download is that of `b`, so the first has been made when it fails.
  FailCalls(kBad, call, std::string_view(call) == "clEnqueueReadBuffer" ? 1 : 0);
  Ints a(kCount), b(kCount), count(1);
  const Report report = ParallelFor(Loop(kCount).Schedule(policy), Get("tally"), InOut(a), InOut(b),
                                    Reduce(count, std::plus{}, 0));
  EXPECT_THAT(a, Each(1));
  EXPECT_THAT(b, Each(2));
  EXPECT_EQ(count[0], kCount);
  EXPECT_EQ(Total(report, &DeviceReport::items), kCount);
  EXPECT_THAT(report.failures, AllOf(Not(IsEmpty()), Each(Field(&Failure::device, kBad))));
}

INSTANTIATE_TEST_SUITE_P(
    Policies, AnyFailure,
    testing::Combine(testing::Values("pina", "static", "dynamic", "guided", "factoring", "egs"),
                     testing::Values("clCreateBuffer", "clEnqueueNDRangeKernel",
                                     "clEnqueueReadBuffer", "clWaitForEvents")));

TEST_F(FailureTest, ADeviceThatKeepsFailingIsQuarantined) {
  std::vector<Failure> heard;
  Use({kCpu, kBad}, {.on_failure = [&](const Failure& failure) { heard.push_back(failure); }});
  FailCalls(kBad, "clEnqueueNDRangeKernel", 0);
  Ints y(kCount);
  const Report first = ParallelFor(Shared(kCount), Get("add"), 1, InOut(y));
  EXPECT_THAT(first.devices[kBad].left_out, HasSubstr("run the kernel: CL_OUT_OF_RESOURCES"));
  EXPECT_EQ(heard.size(), first.failures.size());
  EXPECT_THAT(testing::PrintToString(first), HasSubstr("failure: emulated a on indices"));

  faults::SetRule({});
  const Report second = ParallelFor(Shared(kCount), Get("add"), 1, InOut(y));
  EXPECT_THAT(second.devices[kBad].left_out, HasSubstr("quarantined"));
  EXPECT_THAT(second.failures, IsEmpty());
  EXPECT_THAT(y, Each(2));
}

TEST_F(FailureTest, AQuarantinedDeviceTakesOverFromTheLastOneUnderEveryPolicy) {
  for (const char* policy : {"pina", "static", "dynamic", "guided", "factoring", "egs"}) {
    Use({kBad, kGood});
    Array<int> y(runtime, kCount);
    FailCalls(kGood, "clEnqueueNDRangeKernel", 0);
    ParallelFor(Shared(kCount), Get("add"), 1, y);
    FailCalls(kBad, "clEnqueueNDRangeKernel", 0);
    const Report report = ParallelFor(Loop(kCount).Schedule(policy), Get("add"), 1, y);
    EXPECT_EQ(report.devices[1].items, kCount) << policy;
    EXPECT_EQ(std::ranges::count(y.Read(), 2), kCount) << policy;
  }
}

TEST_F(FailureTest, OneThatFailsOnceKeepsItsShare) {
  Use({kCpu, kBad});
  FailCalls(kBad, "clWaitForEvents", 0, 1, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
  Ints y(kCount);
  const Report report = ParallelFor(Shared(kCount), Get("add"), 1, InOut(y));
  EXPECT_THAT(y, Each(1));
  EXPECT_EQ(report.failures.size(), 1);
  EXPECT_NEAR(static_cast<double>(report.devices[kBad].items), kCount / 2.0, 64);
}

TEST_F(FailureTest, OneThatRejectsAKernelStaysInUseForOthers) {
  Use({kCpu, kBad});
  FailCalls(kBad, "clEnqueueNDRangeKernel", 0, 3, CL_INVALID_WORK_GROUP_SIZE);
  Ints y(kCount);
  EXPECT_EQ(ParallelFor(Shared(kCount), Get("add"), 1, InOut(y)).devices[kBad].items, 0);
  EXPECT_GT(ParallelFor(Shared(kCount), Get("add"), 1, InOut(y)).devices[kBad].items, 0);
  EXPECT_THAT(y, Each(2));
}

TEST_F(FailureTest, ALackOfMemoryShrinksThePieces) {
  Use({kBad});
  faults::SetRule([](const faults::Call& call) {
    return call.bytes > (128 << 10) ? CL_MEM_OBJECT_ALLOCATION_FAILURE : CL_SUCCESS;
  });
  Ints y(1 << 20);
  const Kernel add = Get("add");
  EXPECT_THAT(ParallelFor(Shared(y.size()), add, 1, InOut(y)).failures, Not(IsEmpty()));
  ParallelFor(runtime, Shared(y.size()), [&](Chunk& chunk) { chunk.Launch(add, 1, InOut(y)); });
  EXPECT_THAT(y, Each(2));

  Array<int> resident(runtime, y.size());
  ParallelFor(Shared(y.size()), add, 3, InOut(resident));
  EXPECT_EQ(std::ranges::count(resident.Read(), 3), y.size());
}

TEST_F(FailureTest, APieceBeyondTheStagingMemoryComesHomeWholeOrNotAtAll) {
  Use({kBad, kGood}, {.pinned_memory_limit = 1 << 20});
  FailCalls(kBad, "clEnqueueReadBuffer", 10);
  constexpr size_t kRow = 100000;
  Ints y(4 * kRow);
  const Kernel rows = runtime
                          .Compile(R"(
    kernel void rows(global int* y) {
      for (int i = 0; i < 100000; ++i) y[get_global_id(0) * 100000 + i] += 1;
    })")
                          .GetKernel("rows");
  const Report report = ParallelFor(Shared(Loop(4).WorkGroup(1)), rows, InOut(y).PerIndex(kRow));
  EXPECT_THAT(y, Each(1));
  EXPECT_THAT(report.failures, Not(IsEmpty()));
}

TEST_F(FailureTest, WithNoDeviceLeftTheErrorListsFailuresAndIndices) {
  Use({kBad, kGood});
  faults::SetRule([launches = std::make_shared<std::atomic<int>>()](const faults::Call& call) {
    return call.name == "clEnqueueNDRangeKernel" && ++*launches > 5 ? CL_OUT_OF_RESOURCES : 0;
  });
  Ints a(kCount), b(kCount), count(1);
  const auto run = [&] {
    ParallelFor(Chopped(kCount), Get("tally"), InOut(a), InOut(b), Reduce(count, std::plus{}, 0));
  };
  const LoopError error = ErrorOf(run);
  EXPECT_THAT(error.what(), AllOf(HasSubstr("no device is left"), HasSubstr("emulated a: cannot"),
                                  HasSubstr("emulated b: cannot"), HasSubstr("did not run: [")));
  EXPECT_EQ(error.status(), CL_OUT_OF_RESOURCES);
  EXPECT_THAT(error.uncertain(), IsEmpty());
  ExpectAsListed(error, a, 0, 1);
  EXPECT_EQ(count[0], std::ranges::count(a, 1));

  faults::SetRule({});
  EXPECT_NO_THROW(run()) << "where all are quarantined, all are tried again";
}

TEST_F(FailureTest, AKernelThatFailsInPlaceIsRunAgainOnlyIfThatIsSafe) {
  Use({kCpu, kGood});
  const Ints x = Iota(kCount);
  Ints y(kCount);
  FailCalls(kCpu, "clWaitForEvents", 0, 1);
  ParallelFor(Shared(kCount), Get("copy"), In(x), Out(y));
  EXPECT_EQ(y, x);

  std::ranges::fill(y, 0);
  FailCalls(kCpu, "clWaitForEvents", 0, 1);
  const LoopError error = ErrorOf([&] { ParallelFor(Chopped(kCount), Get("add"), 1, InOut(y)); });
  EXPECT_THAT(error.uncertain(), ElementsAre(Range{0, 1024}));
  EXPECT_THAT(error.what(), HasSubstr("may have run in part: [0, 1024)"));
  ExpectAsListed(error, y, 0, 1);
}

TEST_F(FailureTest, WholeOutputsStartOverWithoutTheDeviceThatHeldThem) {
  const Ints expected = [] {
    Ints values = Iota(kCount);
    std::ranges::reverse(values);
    return values;
  }();
  for (const char* call : {"clEnqueueNDRangeKernel", "clWaitForEvents", "clEnqueueReadBuffer"}) {
    for (const bool scattered : {false, true}) {
      SCOPED_TRACE(testing::Message() << call << scattered);
      Use({kBad, kGood});
      FailCalls(kBad, call, std::string_view(call) == "clEnqueueReadBuffer" ? 0 : 2);
      Ints y(kCount);
      const Report report = ParallelFor(Chopped(kCount), Get("reverse"),
                                        scattered ? InOut(y).Scattered() : InOut(y).Whole(),
                                        static_cast<int>(kCount - 1));
      EXPECT_EQ(y, expected);
      EXPECT_THAT(report.notes, ElementsAre(HasSubstr("started over")));
      EXPECT_EQ(report.devices[1].items, kCount);
    }
  }
}

TEST_F(FailureTest, ButNotOnceAnInputHasChanged) {
  Use({kBad, kGood});
  FailCalls(kBad, "clEnqueueNDRangeKernel", 2);
  Ints a(kCount), b(kCount), count(1);
  const LoopError error = ErrorOf([&] {
    ParallelFor(Chopped(kCount), Get("tally"), InOut(a), InOut(b), InOut(count).Whole());
  });
  EXPECT_THAT(error.uncertain(), ElementsAre(Range{0, kCount}));
}

TEST_F(FailureTest, ABodyIsRunAgainOnlyIfItMayBe) {
  Use({kCpu, kBad});
  const Kernel copy = Get("copy");
  const Ints x = Iota(4096);
  Ints y(x.size());
  std::atomic<int> calls = 0;
  const auto body = [&](Chunk& chunk) {
    if (chunk.range().begin == 2048) ++calls;
    chunk.Launch(copy, In(x), Out(y));
  };
  FailCalls(kBad, "clEnqueueNDRangeKernel", 0, 100, CL_DEVICE_NOT_AVAILABLE);
  const LoopError error = ErrorOf([&] { ParallelFor(runtime, Shared(x.size()), body); });
  EXPECT_THAT(error.uncertain(), ElementsAre(Range{2048, 4096}));
  EXPECT_EQ(calls, 1);

  ParallelFor(runtime, Shared(x.size()).Repeatable(), body);
  EXPECT_EQ(y, x);
}

TEST_F(FailureTest, AnIndexThatMayHavePrintedIsNotRunAgain) {
  Use({kBad, kGood});
  FailCalls(kBad, "clWaitForEvents", 0);
  const Ints y(kCount);
  const LoopError error = ErrorOf([&] { ParallelFor(Shared(kCount), Get("prints"), y); });
  EXPECT_THAT(error.uncertain(), ElementsAre(Range{0, 20032}));
}

TEST_F(FailureTest, AKernelThatOnlyWritesIsRunAgainAndKeepsTheRest) {
  Use({kCpu, kGood});
  FailCalls(kCpu, "clWaitForEvents", 0);
  Array<int> y(runtime, Ints(kCount, 1));
  ParallelFor(Shared(kCount), Get("evens"), y);
  const HostView<const int> values = y.Read();
  for (size_t i = 0; i < kCount; ++i) ASSERT_EQ(values[i], i % 2 == 0 ? 7 : 1);
}

}  // namespace
}  // namespace clutil::test
