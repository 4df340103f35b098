#include <future>
#include <thread>

#include "virtual_device/plain_test.hpp"

namespace clutil::test {
namespace {

class VirtualQueueTest : public PlainTest {
 protected:
  Handle<cl_event> NewGate() const {
    return Create("make an event", clCreateUserEvent, context.get());
  }
  /// Fills the buffer after `wait`, unless that is null.
  Handle<cl_event> Fill(const Handle<cl_command_queue>& in, int32_t value,
                        cl_event wait = nullptr) const {
    cl_event event = nullptr;
    Check(clEnqueueFillBuffer(in.get(), buffer.get(), &value, 4, 0, 4 * kLength,
                              wait != nullptr ? 1 : 0, wait != nullptr ? &wait : nullptr, &event),
          "fill");
    return Handle<cl_event>::Adopt(event);
  }
  static cl_int Status(const Handle<cl_event>& event) {
    return Query<cl_int>(clGetEventInfo, event.get(), CL_EVENT_COMMAND_EXECUTION_STATUS);
  }
  static cl_int Wait(const Handle<cl_event>& event) {
    cl_event raw = event.get();
    return clWaitForEvents(1, &raw);
  }
  /// What a callback for its end is told.
  static cl_int AwaitCallback(const Handle<cl_event>& event) {
    auto* const told = new std::promise<cl_int>;
    std::future<cl_int> status = told->get_future();
    const auto tell = [](cl_event, cl_int now, void* data) {
      std::unique_ptr<std::promise<cl_int>>(static_cast<std::promise<cl_int>*>(data))
          ->set_value(now);
    };
    Check(clSetEventCallback(event.get(), CL_COMPLETE, tell, told), "set a callback");
    return status.get();
  }

  Handle<cl_mem> buffer = BufferOf(Ints(kLength));
};

TEST_F(VirtualQueueTest, CommandsRunThoughNobodyWaitsOrFlushes) {
  Add(buffer, 1);
  EXPECT_EQ(AwaitCallback(Fill(queue, 5)), CL_COMPLETE);
}

TEST_F(VirtualQueueTest, AUserEventHoldsUpItsQueueAndThoseThatWaitForThat) {
  const Handle<cl_event> gate = NewGate();
  const Handle<cl_event> first = Fill(queue, 1, gate.get());
  const Handle<cl_event> second = Fill(queue, 2);
  const Handle<cl_event> third = Fill(NewQueue(), 3, second.get());
  EXPECT_EQ(Wait(Fill(NewQueue(), 4)), CL_SUCCESS);
  EXPECT_THAT((Ints{Status(first), Status(second), Status(third)}), Each(CL_SUBMITTED));
  EXPECT_EQ(clSetUserEventStatus(gate.get(), CL_COMPLETE), CL_SUCCESS);
  EXPECT_EQ(clSetUserEventStatus(gate.get(), CL_COMPLETE), CL_INVALID_OPERATION);
  EXPECT_EQ(Wait(third), CL_SUCCESS);
  EXPECT_THAT(Values(buffer), Each(3));
}

TEST_F(VirtualQueueTest, AFailedUserEventAbortsWhatWaitsForIt) {
  const Handle<cl_event> gate = NewGate();
  const Handle<cl_event> fill = Fill(queue, 1, gate.get());
  clSetUserEventStatus(gate.get(), -1);
  EXPECT_LT(AwaitCallback(fill), 0);
  EXPECT_EQ(Wait(fill), CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
  EXPECT_THAT(Values(buffer), Each(0));
}

TEST_F(VirtualQueueTest, OutOfOrderOnlyABarrierHoldsCommandsUp) {
  const Handle<cl_command_queue> loose = NewQueue(CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  const Handle<cl_event> gate = NewGate();
  Fill(loose, 1, gate.get());
  EXPECT_EQ(Wait(Fill(loose, 2)), CL_SUCCESS);
  clEnqueueBarrierWithWaitList(loose.get(), 0, nullptr, nullptr);
  Fill(loose, 3);
  EXPECT_THAT(Values(buffer), Each(2));
  clSetUserEventStatus(gate.get(), CL_COMPLETE);
  clFinish(loose.get());
  EXPECT_THAT(Values(buffer), Each(3));
}

TEST_F(VirtualQueueTest, ProfiledTimesAreInOrder) {
  const Handle<cl_command_queue> profiled = NewQueue(CL_QUEUE_PROFILING_ENABLE);
  const Handle<cl_event> first = Fill(profiled, 1), second = Fill(profiled, 2),
                         plain = Fill(queue, 3);
  clFinish(profiled.get());
  clFinish(queue.get());
  const auto time = [](const Handle<cl_event>& event, cl_profiling_info name) {
    return Query<cl_ulong>(clGetEventProfilingInfo, event.get(), name);
  };
  const std::array times{cl_ulong{1},
                         time(first, CL_PROFILING_COMMAND_QUEUED),
                         time(first, CL_PROFILING_COMMAND_SUBMIT),
                         time(first, CL_PROFILING_COMMAND_START),
                         time(first, CL_PROFILING_COMMAND_END),
                         time(second, CL_PROFILING_COMMAND_START)};
  EXPECT_TRUE(std::ranges::is_sorted(times));
  EXPECT_THAT([&] { time(plain, CL_PROFILING_COMMAND_END); }, Refuses("NOT_AVAILABLE"));
}

TEST_F(VirtualQueueTest, QueuesOfSeveralThreadsShareABuffer) {
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) {
    thread = std::jthread([own = NewQueue(), add = KernelNamed("add"), this] {
      Set(add, buffer.get(), 1);
      for (int i = 0; i < 25; ++i)
        clEnqueueNDRangeKernel(own.get(), add.get(), 1, nullptr, &kLength, nullptr, 0, nullptr,
                               nullptr);
      clFinish(own.get());
    });
  }
  threads.clear();
  EXPECT_THAT(Values(buffer), Each(100));
}

// `check` runs this one, and looks for the callback's words.
TEST_F(VirtualQueueTest, DISABLED_LeavesWorkForTheExit) {
  Add(buffer, 1);
  const Handle<cl_event> last = Fill(NewQueue(), 3, Fill(queue, 2).get());
  const auto say = [](cl_event, cl_int status, void*) { std::printf("ended with %d\n", status); };
  EXPECT_EQ(clSetEventCallback(last.get(), CL_COMPLETE, say, nullptr), CL_SUCCESS);
}

TEST_F(VirtualQueueTest, ObjectsOfAnotherContextAreRefused) {
  const auto foreign = Create("make an event", clCreateUserEvent, NewContext().get());
  EXPECT_THAT([&] { Fill(queue, 1, foreign.get()); }, Refuses("CL_INVALID_CONTEXT"));
  context = NewContext();
  EXPECT_THAT([&] { Fill(NewQueue(), 1); }, Refuses("CL_INVALID_CONTEXT"));
  EXPECT_EQ(clEnqueueMarkerWithWaitList(queue.get(), 1, nullptr, nullptr),
            CL_INVALID_EVENT_WAIT_LIST);
}

}  // namespace
}  // namespace clutil::test
