#include "devices/kernel_turns.hpp"

#include <gtest/gtest.h>

#include <array>
#include <clutil/devices/queue.hpp>

#include "devices/discovery.hpp"

namespace clutil::detail {
namespace {

TEST(KernelTurnsTest, ALaunchWaitsForTheSameKernelOnAnotherQueueButNotForOthers) {
  const Device device(DiscoverDevices().back().info.id);
  const std::array queues{Queue(device), Queue(device), Queue(device)};
  const auto gate = Create("create a gate", clCreateUserEvent, device.context());
  cl_event raw_gate = gate.get();
  ASSERT_EQ(clEnqueueMarkerWithWaitList(queues[0].get(), 1, &raw_gate, nullptr), CL_SUCCESS);

  KernelTurns turns;
  const auto launch = [&](const std::string& kernel, const Queue& queue) {
    Event event = turns.Take(kernel, queue.get(), [&] {
      return Event::Enqueue("stand for a kernel", {}, clEnqueueMarkerWithWaitList, queue.get());
    });
    Flush(queue.get());
    return event;
  };
  const Event first = launch("blur", queues[0]);
  const Event second = launch("blur", queues[1]);
  launch("sharpen", queues[2]).Wait({});
  EXPECT_TRUE(second.pending());

  ASSERT_EQ(clSetUserEventStatus(raw_gate, CL_COMPLETE), CL_SUCCESS);
  second.Wait({});
  EXPECT_FALSE(first.pending());
}

}  // namespace
}  // namespace clutil::detail
