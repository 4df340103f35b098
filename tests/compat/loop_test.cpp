#include <algorithm>
#include <set>
#include <thread>

#include "compat/compat_test.hpp"

namespace old_style {
namespace {

using OldLoopTest = Initialized;
using Bounds = std::vector<std::pair<size_t, size_t>>;
using Utility::IndexRange;

Bounds ChunksOf(size_t start, size_t stride, size_t end, IScheduler&& scheduler) {
  Bounds chunks;
  ParallelFor(
      start, stride, end, [&](size_t first, size_t last) { chunks.emplace_back(first, last); },
      scheduler);
  std::ranges::sort(chunks);
  return chunks;
}

/// Hands out a list of chunks to one group, and keeps what it is told.
class Listed : public IScheduler {
 public:
  Listed(std::vector<IndexRange> chunks, size_t group)
      : chunks_(std::move(chunks)), group_(group) {}

  IndexRange getWork(size_t /*group*/) override { return chunks_[next_++]; }
  bool workRemains(size_t group) const override {
    return group == group_ && next_ < chunks_.size();
  }
  void updateModel(const Utility::DeviceStatus& status) override {
    EXPECT_EQ(std::this_thread::get_id(), thread_);
    EXPECT_TRUE(status.Time1 > 0 && status.Time1 <= status.Time2 && !status.IsBusy);
    EXPECT_EQ(DeviceGroupInfo::Get()[status.DeviceID], group_);
    heard.emplace_back(status.Range.Start - mStart, mEnd - status.Range.End);
  }

  Bounds heard;

 private:
  std::vector<IndexRange> chunks_;
  size_t group_;
  size_t next_ = 0;
  std::thread::id thread_ = std::this_thread::get_id();
};

TEST_F(OldLoopTest, EverySchedulerRunsEveryIndexOnceFromAnyStartAndMayBeReused) {
  struct Subclass : EGSScheduler {
    void setRange(IndexRange& range) override { mEnd = range.End; }
  };
  std::vector<Buffer> buffers;
  for (const Device& device : Device::GetDevices()) buffers.emplace_back(40000, nullptr, device);
  const std::vector<std::shared_ptr<IScheduler>> schedulers{
      std::make_shared<StaticScheduler>(), std::make_shared<EGSScheduler>(),
      std::make_shared<PINAScheduler>("old loop", 3), std::make_shared<Subclass>()};
  const std::thread::id thread = std::this_thread::get_id();
  for (size_t run = 0; run < 2 * schedulers.size(); ++run) {
    Ints y(10000);
    const auto body = [&](size_t first, size_t last) {
      EXPECT_EQ(std::this_thread::get_id(), thread);
      const size_t count = last - first + 1;
      const Buffer& buffer = buffers[Device::GetCurrentDeviceNum()];
      buffer.put(&y[first], 4 * count);
      clUtilEnqueueKernel("add", clUtilGrid(count, 8), buffer, 1, static_cast<cl_int>(count));
      Device::GetCurrentDevice().setCommandQueue(1 -
                                                 Device::GetCurrentDevice().getCommandQueueID());
      buffer.get(&y[first], 4 * count);
    };
    ParallelFor(run, 1, 9990, body, *schedulers[run / 2]);
    Ints expected(y.size());
    std::fill(&expected[run], &expected[9991], 1);
    EXPECT_EQ(y, expected) << run;
    EXPECT_EQ(Device::GetCurrentDeviceNum(), buffers.size() - 1);
  }
}

TEST_F(OldLoopTest, BoundsAreInclusive) {
  EXPECT_EQ(ChunksOf(5, 1, 14, StaticScheduler(3)), (Bounds{{5, 8}, {9, 11}, {12, 14}}));
  EXPECT_EQ(ChunksOf(7, 1, 8, StaticScheduler()), (Bounds{{7, 7}, {8, 8}}));
  EXPECT_EQ(ChunksOf(1, 4, 14, StaticScheduler(2)), (Bounds{{1, 8}, {9, 14}}));
  EXPECT_EQ(ChunksOf(0, 1, size_t{0} - 1, EGSScheduler()), Bounds{});
  EXPECT_THAT([] { ChunksOf(0, 0, 9, EGSScheduler()); }, Refuses("stride"));
  EXPECT_THAT([] { StaticScheduler(0); }, Refuses("one chunk"));
}

TEST_F(OldLoopTest, PinaSharesAShortLoopAndKeepsItsModelUnderItsName) {
  const std::string name = std::to_string(Utility::getTime());
  std::set<size_t> devices;
  ParallelFor(
      0, 1, 39, [&](size_t, size_t) { devices.insert(Device::GetCurrentDeviceNum()); },
      PINAScheduler(name.c_str()));
  EXPECT_EQ(devices.size(), Device::GetDevices().size());
  EXPECT_TRUE(PINAScheduler::DidAutotune());
  ChunksOf(0, 1, 99, PINAScheduler(name.c_str()));
  EXPECT_FALSE(PINAScheduler::DidAutotune());
}

TEST_F(OldLoopTest, AUsersSchedulerChoosesChunksAndGroupsAndHearsOfThem) {
  Listed listed({{15, 99}, {10, 14}}, 1);
  ParallelFor(
      10, 1, 19, [](size_t, size_t) { EXPECT_EQ(Device::GetCurrentDeviceNum(), 1); }, listed);
  EXPECT_EQ(listed.heard, (Bounds{{5, 0}, {0, 5}}));
  EXPECT_THAT([] { ChunksOf(10, 1, 19, Listed({{10, 14}}, 0)); }, Refuses("15 to 19 have not run"));
  EXPECT_THAT([] { ChunksOf(10, 1, 19, Listed({{10, 14}, {14, 19}}, 0)); }, Refuses("14 to 19"));
  EXPECT_THAT([] { ChunksOf(10, 1, 19, Listed({{0, 19}}, 0)); }, Refuses("0 to 19"));
}

TEST_F(OldLoopTest, AThrowingBodyIsTheLastAndLeavesNoWorkRunning) {
  std::vector<Buffer> used;
  const auto body = [&](size_t, size_t) {
    clUtilEnqueueKernel("add", clUtilGrid(100000, 8), used.emplace_back(400000), 1, 100000);
    if (used.size() == 3) throw std::domain_error("mine");
  };
  EXPECT_THROW(ParallelFor(0, 1, 999, body), std::domain_error);
  EXPECT_EQ(used.size(), 3);
  for (const Buffer& buffer : used) {
    cl_int status = CL_QUEUED;
    clGetEventInfo(buffer.getLastAccess(), CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status,
                   &status, nullptr);
    EXPECT_EQ(status, CL_COMPLETE);
  }
  EXPECT_EQ(Device::GetCurrentDeviceNum(), Device::GetDevices().size() - 1);
}

TEST_F(OldLoopTest, AFailedEventEndsTheLoop) {
  const auto failed = [] {
    const Buffer buffer(4);
    cl_event event = clCreateUserEvent(Device::GetCurrentDevice().getContext(), nullptr);
    clSetUserEventStatus(event, CL_OUT_OF_RESOURCES);
    buffer.setLastAccess(event);
    clReleaseEvent(event);
    return buffer;
  };
  const auto waits = [&](size_t, size_t) {
    clUtilEnqueueKernel("add", clUtilGrid(1, 1), failed(), 1, 1);
  };
  EXPECT_THAT([&] { ParallelFor(0, 1, 99, waits); }, Refuses("the access before it failed"));
  const auto leaves = [&](size_t, size_t) {
    Device::GetCurrentDevice().addProfilingEvent(failed().getLastAccess());
  };
  EXPECT_THAT([&] { ParallelFor(0, 1, 99, leaves); }, Refuses("failed to run a command"));
  EXPECT_EQ(ChunksOf(0, 1, 99, StaticScheduler()).size(), 30);
}

}  // namespace
}  // namespace old_style
