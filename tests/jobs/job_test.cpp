#include "jobs/job_test.hpp"

#include <atomic>
#include <future>
#include <latch>

#include "trace_report/trace_reader.hpp"

namespace clutil::test {
namespace {

/// A host task that holds up whatever follows it until it is opened.
class Barrier {
 public:
  std::function<void()> task() {
    return [this] {
      entered_.count_down();
      open_.wait();
    };
  }
  void AwaitEntry() const { entered_.wait(); }
  void Open() { open_.count_down(); }

 private:
  std::latch entered_{1};
  std::latch open_{1};
};

void Fail() { throw std::domain_error("broken"); }

TEST_F(JobTest, ALoopRunsInTheBackgroundAndGivesItsReport) {
  const Job job = client.Submit(kCount, blend, In(x), InOut(y), 4U);
  EXPECT_EQ(Total(job.Get(), &DeviceReport::items), kCount);
  EXPECT_THAT(y, Each(5));
  EXPECT_TRUE(job.WaitFor({}));
  EXPECT_EQ(client.status().completed, 1);
  EXPECT_GT(client.status().device_time, Seconds::zero());
}

TEST_F(JobTest, DroppingAJobWaitsAndItKeepsItsArraysAndRuntimeAlive) {
  std::optional<Job> job;
  {
    const Runtime own;
    Array<uint32_t> between(own, kCount);
    const Kernel kernel = own.Compile(kernels::kJobs).GetKernel("blend");
    Graph graph;
    graph.Add(kCount, kernel, In(x), InOut(between), 1U);
    graph.Add(kCount, kernel, In(between), InOut(y), 1U);
    job = Client(own).Submit(graph);
  }
  job.reset();
  EXPECT_THAT(y, Each(3));
}

TEST_F(JobTest, LaterJobsWaitForThoseThatShareTheirArrays) {
  Barrier barrier;
  Graph first;
  first.AddHost("hold", barrier.task(), InOut(x));
  const Job held = client.Submit(first);
  const Job reader = Client(runtime).Submit(kCount, blend, In(x), InOut(y), 0U);
  Words a(kCount, 2);
  Words b(kCount);
  client.Submit(kCount, replace, In(a), Out(b), 0U).Get();
  EXPECT_FALSE(reader.WaitFor(Seconds(0.001)));
  std::ranges::fill(x, 9);
  barrier.Open();
  reader.Get();
  EXPECT_THAT(y, Each(9));
}

TEST_F(JobTest, TasksOfDifferentChainsOverlap) {
  std::latch both(2);
  Graph graph;
  graph.AddHost(
      "a", [&] { both.arrive_and_wait(); }, InOut(x));
  graph.AddHost(
      "b", [&] { both.arrive_and_wait(); }, InOut(y));
  EXPECT_EQ(client.Submit(graph).Get().name, "b");
}

TEST_F(JobTest, AFailureCancelsOnlyWhatNeedsItsResults) {
  Words z(kCount);
  Words unrelated(kCount);
  Graph graph;
  const Task failing = graph.AddHost("load", Fail, Out(y));
  const Task reader = graph.Add(kCount, replace, In(y), Out(z), 0U);
  const Task indirect = graph.AddHost(
      "save", [] {}, In(z));
  const Task follower = graph.AddHost("notify", [] {}).After(failing);
  const Task overwriter = graph.Add(kCount, replace, In(x), Out(y), 2U);
  graph.Add(kCount, blend, In(y), InOut(unrelated), 0U);
  const Job job = client.Submit(graph);
  EXPECT_THROW(job.Get(), std::domain_error);
  for (const Task& task : {reader, indirect, follower}) {
    EXPECT_THAT([&] { job.Get(task); }, Refuses("did not run, as task load failed: broken"));
  }
  EXPECT_FALSE(job.Get(overwriter).cancelled());
  EXPECT_THAT(unrelated, Each(3));
  EXPECT_THAT(z, Each(0));
}

TEST_F(JobTest, AFailureReachesLaterJobsUntilItHasBeenSeen) {
  Graph graph;
  graph.AddHost("load", Fail, Out(x));
  const Job failed = client.Submit(graph);
  failed.WaitFor(Seconds::max());
  const auto read = [&] { client.Submit(kCount, blend, In(x), InOut(y), 0U).Get(); };
  EXPECT_THAT(read, Refuses("task load failed"));
  EXPECT_THROW(failed.Get(), std::domain_error);
  read();
  EXPECT_THAT(y, Each(1));
}

TEST_F(JobTest, ACycleIsRefusedByName) {
  Graph graph;
  graph.AddHost("bystander", [] {});
  const Task writer = graph.AddHost(
      "writer", [] {}, Out(x));
  writer.After(graph.AddHost(
      "reader", [] {}, In(x)));
  EXPECT_THAT(
      [&] { client.Submit(graph).Get(); },
      Refuses("cycle: writer (task 1) waits for reader (task 2) waits for writer (task 1)"));
}

TEST_F(JobTest, CancellingEndsALoopBetweenChunksAndStartsNoFurtherTask) {
  Barrier barrier;
  std::atomic<bool> first = true;
  Graph graph;
  const Task loop = graph
                        .Add(
                            Chopped(kCount, 64),
                            [&](Chunk& chunk) {
                              if (first.exchange(false)) barrier.task()();
                              chunk.Launch(blend, In(x), InOut(y), 0U);
                            },
                            InOut(y))
                        .On(0);
  const Task later = graph.AddHost("later", Fail, In(y));
  const Job job = client.Submit(graph);
  barrier.AwaitEntry();
  job.Cancel();
  barrier.Open();
  EXPECT_THAT(job.Get(loop).unfinished, ElementsAre(Range{64, kCount}));
  EXPECT_TRUE(job.Get(later).cancelled());
  EXPECT_EQ(std::ranges::count(y, 1U), 64);
}

TEST_F(JobTest, WhatFollowsACancelledJobNeitherRunsNorCountsAsCompleted) {
  Barrier barrier;
  Graph first;
  const Task hold = first.AddHost("hold", barrier.task());
  first.AddHost("writer", Fail, Out(x)).After(hold);
  const Job cancelled = client.Submit(first);
  Graph second;
  const Task reader = second.AddHost("reader", Fail, In(x));
  second.AddHost("after an empty loop", Fail)
      .After(second.Add(0, blend, In(x), InOut(y), 0U).After(reader));
  second.AddHost("unrelated", [] {});
  const Job follower = client.Submit(second);
  barrier.AwaitEntry();
  cancelled.Cancel();
  barrier.Open();
  EXPECT_TRUE(follower.Get().cancelled());
  EXPECT_THAT(follower.Get(reader).notes, ElementsAre(HasSubstr("task writer was cancelled")));
  EXPECT_EQ(client.status().completed, 0);
}

TEST_F(JobTest, AFullClientPushesBack) {
  const Client narrow(runtime, {.max_jobs = 1});
  Barrier barrier;
  Graph graph;
  graph.AddHost("hold", barrier.task());
  const Job held = narrow.Submit(graph);
  EXPECT_FALSE(narrow.TrySubmit(Graph()));
  auto second = std::async(std::launch::async,
                           [&] { narrow.Submit(kCount, blend, In(x), InOut(y), 0U).Get(); });
  EXPECT_EQ(narrow.status().jobs, 1);
  barrier.Open();
  second.get();
  EXPECT_THAT(y, Each(1));
  EXPECT_TRUE(narrow.TrySubmit(Graph()));
}

TEST_F(JobTest, APacedJobWaitsForItsSlotUnlessItIsCancelled) {
  const Client hourly(runtime, {.rate = 1.0 / 3600});
  hourly.Submit(kCount, blend, In(x), InOut(y), 0U).Get();
  try {
    const Job second = hourly.Submit(kCount, blend, In(x), InOut(y), 0U);
    EXPECT_FALSE(second.WaitFor(Seconds(0.01)));
    Fail();
  } catch (const std::domain_error&) {
    EXPECT_THAT(y, Each(1));
  }
}

TEST_F(JobTest, ARateThatCannotBeMetIsReported) {
  const Client hasty(runtime, {.name = "hasty", .rate = 1e6});
  Report report;
  for (int job = 0; job < 10; ++job)
    report = hasty.Submit(kCount, blend, In(x), InOut(y), 0U).Get();
  EXPECT_TRUE(hasty.status().rate_unreachable);
  EXPECT_THAT(report.notes,
              testing::Contains(HasSubstr("hasty cannot reach 1000000 jobs a second")));
}

TEST_F(JobTest, ALaunchRunsOnOneDevice) {
  Graph graph;
  const Task free = graph.AddLaunch(Shared(kCount), blend, In(x), InOut(y), 0U);
  const Task pinned = graph.Add(kCount, blend, In(x), InOut(y), 0U).On(1);
  const Job job = client.Submit(graph);
  EXPECT_THAT(job.Get(free).devices,
              testing::Contains(testing::Field(&DeviceReport::items, kCount)));
  EXPECT_EQ(job.Get(pinned).devices[1].items, kCount);
  EXPECT_THAT(y, Each(32));
}

TEST_F(JobTest, MistakesAreRefusedBeforeAnythingRuns) {
  Graph graph;
  EXPECT_THAT([&] { graph.Add(kCount, blend, In(Words(kCount)), InOut(y), 0U); },
              Refuses("temporary array"));
  EXPECT_THAT([&] { graph.Add(kCount + 1, blend, In(x), InOut(y), 0U); },
              Refuses("needs 4097 elements"));
  const Task task = graph.Add(kCount, blend, In(x), InOut(y), 0U);
  EXPECT_THAT([&] { task.After(Graph().AddHost("other", [] {})); }, Refuses("another Graph"));
  EXPECT_THAT([&] { Client(Runtime()).Submit(graph).Get(); }, Refuses("another Runtime"));
  task.On(99);
  EXPECT_THAT([&] { client.Submit(graph).Get(); }, Refuses("device 99"));
  EXPECT_THAT([&] { Client(runtime, {.weight = 0}); }, Refuses("`weight` is 0"));
  EXPECT_THAT([&] { Client(runtime, {.rate = -1}); }, Refuses("`rate` is -1"));
  EXPECT_THAT([&] { Client(runtime, {.max_jobs = 0}); }, Refuses("`max_jobs` is 0"));
  EXPECT_THAT(y, Each(0));
}

TEST_F(JobTest, ATraceHasClientsAndEdges) {
  const Folder folder;
  {
    const Runtime traced({.trace = folder.path() / "run.json"});
    Graph graph;
    graph.AddHost(
        "load", [] {}, Out(x));
    graph.Add(kCount, traced.Compile(kernels::kJobs).GetKernel("blend"), In(x), InOut(y), 0U);
    Client(traced, {.name = "a \"client\""}).Submit(graph).Get();
  }
  const tools::Trace trace = tools::ReadTraceFile(folder.path() / "run.json");
  ASSERT_EQ(trace.loops.size(), 2);
  EXPECT_EQ(trace.loops[1].client, "a \"client\"");
  EXPECT_THAT(trace.loops[1].after, ElementsAre(trace.loops[0].id));
  EXPECT_THAT(Contents(folder.path() / "run.json"), HasSubstr(R"("ph":"f")"));
}

TEST(FaultyDeviceTest, ALaunchThatWasPlacedOnItMovesToTheOthers) {
  const Runtime runtime({.devices = "bad,cpu", .patience = Seconds(0.05)});
  const Kernel blend = runtime.Compile(kernels::kJobs).GetKernel("blend");
  const Words x(4096, 1);
  Words y(x.size());
  Graph graph;
  const Task task = graph.AddLaunch(Chopped(x.size(), 256), blend, In(x), InOut(y), 0U);
  EXPECT_THAT(Client(runtime).Submit(graph).Get(task).failures, testing::Not(IsEmpty()));
  EXPECT_THAT(y, Each(1));
}

TEST_F(JobTest, ABodyThatWouldWaitForAJobIsRefused) {
  const std::function<void(Chunk&)> body = [&](Chunk& /*chunk*/) {
    client.Submit(kCount, blend, In(x), InOut(y), 4U).Get();
  };
  EXPECT_THAT([&] { client.Submit(Loop(1), body).Get(); }, Refuses("the body of a job", "AddHost"));
  EXPECT_THAT(y, Each(0));
}

}  // namespace
}  // namespace clutil::test
