// Every rank runs every test, so none may return early: hence EXPECT and never ASSERT.

#include <clutil/mpi.hpp>
#include <future>
#include <random>
#include <sstream>

#include "kernels.hpp"
#include "memory/pages.hpp"
#include "mpi/channel.hpp"
#include "support/loops.hpp"
#include "trace_report/trace_reader.hpp"

namespace clutil::test {
namespace {

using testing::ThrowsMessage;

constexpr int32_t kCount = 20011;

class ClusterTest : public testing::Test {
 protected:
  explicit ClusterTest(const RuntimeOptions& options = {.patience = Seconds::max()})
      : cluster(MPI_COMM_WORLD, options) {}

  Kernel Get(const char* name) const { return program.GetKernel(name); }
  Ints OnRoot(const Ints& values) const { return root ? values : Ints(); }

  static void ExpectSameOnAll(const std::string& text) {
    EXPECT_EQ(detail::mpi::Channel(MPI_COMM_WORLD).Broadcast(detail::mpi::RankError{text}).what,
              text);
  }

  template <class Action>
  static std::string ErrorOnAll(const Action& action) {
    std::string what = "no error";
    try {
      action();
    } catch (const Error& error) {
      what = error.what();
    }
    ExpectSameOnAll(what);
    return what;
  }

  Cluster cluster;
  bool root = cluster.rank() == 0;
  bool last = cluster.rank() == cluster.size() - 1;
  Program program = cluster.runtime().Compile(kernels::kCluster);
};

TEST_F(ClusterTest, EveryIndexRunsOnceUnderEveryPolicy) {
  Ints y = OnRoot(Ints(kCount));
  int32_t runs = 0;
  for (const char* policy : {"pina", "static", "dynamic", "guided", "factoring", "egs"}) {
    const Report report = ParallelFor(cluster, Loop(kCount).Schedule(policy), Get("accumulate"), 1,
                                      In(OnRoot(Iota(kCount))), InOut(y));
    ++runs;
    EXPECT_EQ(Total(report, &DeviceReport::items), kCount);
    ExpectSameOnAll((std::ostringstream() << report).str());
  }
  Ints expected = OnRoot(Iota(kCount));
  for (int32_t& value : expected) value *= runs;
  EXPECT_EQ(y, expected);
}

TEST_F(ClusterTest, EveryRankWithADeviceWorksAndNoOther) {
  Ints y(kCount);
  const Report report = ParallelFor(cluster, Shared(kCount), Get("accumulate"), 1,
                                    Everywhere(In(Iota(kCount))), Everywhere(InOut(y)));
  EXPECT_EQ(y, Iota(kCount));
  uint64_t own = 0;
  for (const DeviceReport& device : report.devices) {
    if (device.name.starts_with("rank " + std::to_string(cluster.rank()))) own += device.items;
  }
  EXPECT_EQ(own > 0, !cluster.runtime().devices().empty());
}

TEST_F(ClusterTest, HalosAndWholeInputsKeepTheirMeaning) {
  std::minstd_rand random(1);
  for (int trial = 0; trial < 8; ++trial) {
    const auto n = static_cast<int32_t>(1 + random() % 9000);
    const uint64_t first = random() % static_cast<uint64_t>(n);
    const auto size = static_cast<size_t>(n);
    Ints y(size, -1);
    ParallelFor(cluster, Chopped(Loop(size - first).Offset(first), 1 + random() % 700),
                Get("neighbours"), In(OnRoot(Iota(size))).Halo(2, 1),
                In(OnRoot(Iota(7, 100))).Whole(), Everywhere(Out(y)), n);
    Ints expected(size, -1);
    for (auto i = static_cast<int32_t>(first); i < n; ++i)
      expected[static_cast<size_t>(i)] = std::max(i - 2, 0) + std::min(i + 1, n - 1) + 100 + i % 7;
    EXPECT_EQ(y, expected);
  }
}

TEST_F(ClusterTest, ReductionsCountTheRootsValuesOnce) {
  Ints bins = OnRoot(Ints(4, 10));
  const Ints x = OnRoot(Iota(kCount));
  ParallelFor(cluster, Chopped(kCount), Get("count"), In(x), Reduce(bins, std::plus(), 0));
  EXPECT_EQ(bins, OnRoot({5013, 5013, 5013, 5012}));
  bins.assign(4, 10);
  ParallelFor(cluster, Chopped(kCount), Get("count"), In(x),
              Everywhere(Reduce(bins, std::plus(), 0)));
  EXPECT_THAT(bins, ElementsAre(5013, 5013, 5013, 5012));
}

TEST_F(ClusterTest, AWholeOutputRunsOnOneRankAndAScatteredOneIsMerged) {
  const Ints x = OnRoot(Iota(kCount));
  Ints bins(4, 1);
  const Report report =
      ParallelFor(cluster, Chopped(kCount), Get("count"), In(x), Everywhere(InOut(bins).Whole()));
  EXPECT_THAT(bins, ElementsAre(5004, 5004, 5004, 5003));
  EXPECT_EQ(std::ranges::max(report.devices, {}, &DeviceReport::items).items, kCount);

  Ints y = OnRoot(Ints(size_t{2} * kCount, -1));
  ParallelFor(cluster, Chopped(kCount), Get("reverse"), In(x), InOut(y).Scattered(), kCount);
  Ints expected = OnRoot(Ints(size_t{2} * kCount, -1));
  for (size_t i = 0; i < x.size(); ++i) expected[2 * i] = x[x.size() - 1 - i];
  EXPECT_EQ(y, expected);
}

TEST_F(ClusterTest, RowsOfAViewLeaveTheRestUntouched) {
  Ints matrix(size_t{50} * 40, -1);
  ParallelFor(cluster, Chopped(Loop(30, 40), 3), Get("place"),
              Everywhere(Out(SubMatrix(matrix, 50, {10, 40}))), 30);
  Ints expected(matrix.size(), -1);
  for (size_t row = 0; row < 40; ++row)
    std::ranges::copy(Iota(30, static_cast<int32_t>(1000 * row)), &expected[50 * row + 10]);
  EXPECT_EQ(matrix, expected);
}

TEST_F(ClusterTest, ARootWithoutADeviceStillDeals) {
  const Cluster others(MPI_COMM_WORLD, {.predicate = [&](const DeviceInfo&) { return !root; }});
  Ints y = OnRoot(Ints(kCount));
  const Kernel kernel = others.runtime().Compile(kernels::kCluster).GetKernel("accumulate");
  const std::string error = ErrorOnAll(
      [&] { ParallelFor(others, Chopped(kCount), kernel, 1, In(OnRoot(Iota(kCount))), InOut(y)); });
  EXPECT_THAT(error, HasSubstr(cluster.size() == 1 ? "no rank can run" : "no error"));
  EXPECT_EQ(y, OnRoot(cluster.size() == 1 ? Ints(kCount) : Iota(kCount)));
  EXPECT_THAT(ErrorOnAll([&] {
                ParallelFor(others, kCount - 1, kernel, 1, In(std::span(y).subspan(root ? 1 : 0)),
                            InOut(y));
              }),
              HasSubstr(cluster.size() == 1 ? "no rank can run" : "overlaps argument 1"));
}

TEST_F(ClusterTest, ArraysNeedNoWrapperAndMayBeGivenTwice) {
  Ints y = OnRoot(Iota(kCount));
  const Report report = ParallelFor(cluster, Chopped({kCount, 1}), Get("accumulate"), 2, y, y);
  for (size_t i = 0; i < y.size(); ++i) ASSERT_EQ(y[i], 3 * i);
  EXPECT_THAT(report.arrays,
              ElementsAre(ArrayReport{"x = y", "reads and writes 4 B for each index"}));

  Ints gaps = OnRoot(Ints(size_t{2} * kCount, -1));
  Ints bins = OnRoot(Ints(4, 1));
  ParallelFor(cluster, Chopped(kCount), Get("reverse"), y, Out(gaps), kCount);
  ParallelFor(cluster, Chopped(kCount), Get("count"), y, bins);
  for (size_t i = 0; i < gaps.size(); ++i)
    ASSERT_EQ(gaps[i], i % 2 == 0 ? y[kCount - 1 - i / 2] : -1);
  EXPECT_EQ(std::accumulate(bins.begin(), bins.end(), 0), root ? kCount + 4 : 0);
}

TEST_F(ClusterTest, RanksThatKnowDifferentFootprintsUseTheWidest) {
  const Cluster mixed(MPI_COMM_WORLD, {.analyse = root});
  const Kernel kernel = mixed.runtime().Compile(kernels::kCluster).GetKernel("accumulate");
  Ints y = OnRoot(Ints(kCount));
  ParallelFor(mixed, Chopped(kCount), kernel, 1, OnRoot(Iota(kCount)), y);
  ParallelFor(mixed, Chopped(kCount), kernel, -1, OnRoot(Iota(kCount)), InOut(y).PerIndex(1));
  EXPECT_THAT(y, Each(0));
}

TEST_F(ClusterTest, AnEmptyLoopDoesNothing) {
  Ints none;
  EXPECT_EQ(Total(ParallelFor(cluster, 0, Get("accumulate"), 1, In(none), InOut(none)),
                  &DeviceReport::items),
            0);
}

TEST_F(ClusterTest, RanksThatDisagreeAllThrowTheSameError) {
  if (cluster.size() == 1) GTEST_SKIP();
  const Ints x(10);
  Ints y(10);
  const auto error = [&](uint64_t count, const char* kernel, int a, uint64_t halo) {
    return ErrorOnAll(
        [&] { ParallelFor(cluster, count, Get(kernel), a, In(x).Halo(halo), InOut(y)); });
  };
  EXPECT_THAT(error(last ? 9 : 10, "accumulate", 1, 0),
              HasSubstr("a loop of 9, and the root has a loop of 10"));
  EXPECT_THAT(error(10, last ? "count" : "accumulate", 1, 0), HasSubstr("it has kernel count"));
  EXPECT_THAT(error(10, "accumulate", last ? 2 : 1, 0),
              HasSubstr("argument 0: the value 0x00000002"));
  EXPECT_THAT(error(10, "accumulate", 1, last ? 1 : 0), HasSubstr("Halo(1, 1)"));
  EXPECT_EQ(error(10, "accumulate", 1, 0), "no error");
}

TEST_F(ClusterTest, AnErrorOnOneRankIsThrownOnAll) {
  const std::string culprit = "rank " + std::to_string(cluster.size() - 1) + ": ";
  EXPECT_EQ(ErrorOnAll([&] {
              cluster.Together([&] {
                if (last) throw std::range_error("mine");
              });
            }),
            culprit + "mine");
  Ints y = OnRoot(Ints(kCount));
  const Ints x = OnRoot(Ints(kCount));
  EXPECT_THAT(
      ErrorOnAll([&] { ParallelFor(cluster, kCount + 1, Get("accumulate"), 1, In(x), InOut(y)); }),
      HasSubstr("pass a longer array"));
  const Array<int32_t> array(cluster.runtime(), kCount);
  EXPECT_THAT(
      ErrorOnAll([&] { ParallelFor(cluster, kCount, Get("accumulate"), 1, In(array), InOut(y)); }),
      HasSubstr("is an Array"));
  const Loop watched =
      Chopped(kCount).OnProgress([](Progress) { throw std::range_error("enough"); });
  EXPECT_EQ(
      ErrorOnAll([&] { ParallelFor(cluster, watched, Get("accumulate"), 1, In(x), InOut(y)); }),
      "rank 0: enough");

  const auto body = [](Range range, int32_t*) {
    if (range.end == kCount) throw std::range_error("at the end");
  };
  const Kernel native = cluster.runtime().Combine("native", {Variant("c++", body)});
  EXPECT_THAT(ErrorOnAll([&] { ParallelFor(cluster, Shared(kCount), native, InOut(y)); }),
              HasSubstr(": at the end"));
}

TEST_F(ClusterTest, AnotherLoopsErrorIsNotTakenForThisLoops) {
  const auto body = [](Range range, int32_t*) {
    if (range.end == kCount) throw LoopError(Error("nested"), {}, {});
  };
  const Kernel native = cluster.runtime().Combine("native", {Variant("c++", body)});
  Ints y = OnRoot(Ints(kCount));
  EXPECT_THAT(ErrorOnAll([&] { ParallelFor(cluster, Shared(kCount), native, InOut(y)); }),
              HasSubstr(": nested"));
}

TEST_F(ClusterTest, APredicateThatThrowsOnOneRankFailsOnAll) {
  const auto predicate = [&](const DeviceInfo&) {
    return last ? throw std::range_error("mine") : true;
  };
  EXPECT_THAT(ErrorOnAll([&] { Cluster(MPI_COMM_WORLD, {.predicate = predicate}); }),
              HasSubstr(": mine"));
}

TEST_F(ClusterTest, OnlyTheRootsDeadlineCounts) {
  Ints y = OnRoot(Ints(kCount));
  const Loop loop = Shared(kCount).Deadline(root ? Seconds::max() : Seconds{});
  EXPECT_THAT(ParallelFor(cluster, loop, Get("fixed"), Out(y)).failures, IsEmpty());
  EXPECT_EQ(y, OnRoot(Iota(kCount)));
}

TEST_F(ClusterTest, EachKindOfDeviceKeepsTheGroupsOfItsVariant) {
  const Kernel kernel = cluster.runtime().Combine(
      "fixed", {Variant("gpu", program, "fixed").Options("-DGROUP=64").Only(DeviceType::kGpu),
                Variant("cpu", program, "fixed").Options("-DGROUP=16").Only(DeviceType::kCpu)});
  Ints y = OnRoot(Ints(4096));
  ParallelFor(cluster, Shared(4096), kernel, Out(y));
  EXPECT_EQ(y, OnRoot(Iota(4096)));
}

TEST_F(ClusterTest, TheCheckComesBeforeAnyRankWrites) {
  const Cluster checked(MPI_COMM_WORLD, {.check = true, .analyse = false});
  const Kernel kernel = checked.runtime().Compile(kernels::kCluster).GetKernel("neighbours");
  Ints y = OnRoot(Ints(kCount, -1));
  EXPECT_THAT(ErrorOnAll([&] {
                ParallelFor(checked, Shared(kCount), kernel, In(OnRoot(Iota(kCount))).Halo(0),
                            In(OnRoot(Iota(7))).Whole(), Out(y).PerIndex(1), kCount);
              }),
              HasSubstr("Halo"));
  EXPECT_THAT(y, Each(-1));
}

TEST_F(ClusterTest, AStoppedLoopListsWhatDidNotRun) {
  std::stop_source stop;
  const Loop loop = Chopped(kCount, 64).StopOn(stop.get_token()).OnProgress([&](Progress) {
    stop.request_stop();
  });
  Ints y(kCount);
  const Report report = ParallelFor(cluster, loop, Get("accumulate"), 1,
                                    In(OnRoot(Ints(kCount, 1))), Everywhere(InOut(y)));
  EXPECT_TRUE(report.cancelled());
  Ints expected(kCount, 1);
  for (const Range range : report.unfinished) std::fill_n(&expected[range.begin], range.size(), 0);
  EXPECT_EQ(y, expected);

  EXPECT_THROW(ParallelFor(cluster, Loop(kCount).Deadline({}), Get("accumulate"), 1,
                           In(Ints(kCount)), InOut(y)),
               LoopError);
}

TEST_F(ClusterTest, OnlyTheThreadThatMayCallMpiMayUseIt) {
  EXPECT_THAT([&] { std::async([&] { cluster.Together([] {}); }).get(); },
              ThrowsMessage<Error>(HasSubstr("only the thread")));
  EXPECT_THROW(Cluster{MPI_COMM_NULL}, Error);
}

TEST_F(ClusterTest, TheRootWritesOneTraceForAllRanks) {
  const Folder scratch;
  Report report;
  {
    const Cluster traced(MPI_COMM_WORLD, {.trace = scratch.path() / "run.json"});
    Ints y = OnRoot(Ints(kCount));
    report = ParallelFor(traced, Shared(kCount),
                         traced.runtime().Compile(kernels::kCluster).GetKernel("accumulate"), 1,
                         In(OnRoot(Ints(kCount))), InOut(y));
  }
  EXPECT_EQ(std::filesystem::exists(scratch.path() / "run.json"), root);
  if (!root) return;
  const tools::TracedLoop loop = tools::ReadTraceFile(scratch.path() / "run.json").loops.at(0);
  std::vector<uint64_t> items(report.devices.size());
  for (const ChunkRecord& chunk : loop.chunks) items.at(chunk.device) += chunk.range.size();
  for (size_t i = 0; i < items.size(); ++i) {
    EXPECT_EQ(loop.devices.at(i).name, report.devices[i].name);
    EXPECT_EQ(items[i], report.devices[i].items);
  }
}

/// One rank has the device "bad" and no other, which fails at its fourth launch.
class FaultyRankTest : public ClusterTest, public testing::WithParamInterface<int> {
 protected:
  static bool Keeps(const DeviceInfo& device) {
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    return device.name.ends_with("bad") == (rank == GetParam());
  }

  FaultyRankTest() : ClusterTest({.predicate = Keeps, .patience = Seconds(0.05)}) {}
};

TEST_P(FaultyRankTest, HandsItsWorkBack) {
  Ints y = OnRoot(Ints(kCount));
  std::vector<std::string> failed;
  int silences = 0;
  for (int loop = 0; loop < 4; ++loop) {
    const Report report = ParallelFor(cluster, Shared(kCount), Get("accumulate"), 1,
                                      In(OnRoot(Ints(kCount, 1))), InOut(y));
    EXPECT_EQ(Total(report, &DeviceReport::items), kCount);
    for (const Failure& failure : report.failures) {
      failed.push_back(report.devices[failure.device].name);
      silences += failed.back().ends_with("bad") && failure.what.starts_with("silent") ? 1 : 0;
    }
  }
  EXPECT_THAT(y, Each(4));
  EXPECT_THAT(failed, testing::Contains(testing::EndsWith("emulated bad")));
  EXPECT_LE(silences, 1);
}

INSTANTIATE_TEST_SUITE_P(RootOrOther, FaultyRankTest, testing::Values(0, 2));

// On each rank's one device, any launch takes longer than a hung one is waited for.
TEST(SlowRankTest, OneIsAlwaysWaitedFor) {
  for (const uint64_t count : {uint64_t{64}, uint64_t{128}}) {
    const Cluster cluster(MPI_COMM_WORLD, {.patience = Seconds(0.01)});
    const Kernel kernel = cluster.runtime().Compile(kernels::kCluster).GetKernel("fixed");
    Ints y(count);
    ParallelFor(cluster, Chopped(count, 64), kernel, Everywhere(Out(y)));
    EXPECT_EQ(y, Iota(count));
  }
}

TEST(LongMessageTest, CrossesTwoGibibytes) {
  constexpr uint64_t kWords = (uint64_t{1} << 28) + 1000;
  detail::mpi::Channel channel(MPI_COMM_WORLD);
  const detail::Pages pages(8 * kWords);
  const std::span words(reinterpret_cast<uint64_t*>(pages.data()), kWords);
  const auto all = detail::HostBytes::Of(std::as_writable_bytes(words));
  // The root's other pages stay untouched zeros.
  const auto marked = [](uint64_t i) { return i % (1 << 20) == 999; };
  for (uint64_t i = 999; i < kWords && channel.root(); i += 1 << 20) words[i] = i;
  channel.Broadcast(all);
  if (channel.root()) return;
  uint64_t wrong = 0;
  for (uint64_t i = 0; i < kWords; ++i) wrong += words[i] != (marked(i) ? i : 0) ? 1 : 0;
  EXPECT_EQ(wrong, 0);
}

}  // namespace
}  // namespace clutil::test
