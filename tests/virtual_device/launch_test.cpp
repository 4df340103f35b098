#include <algorithm>
#include <numeric>
#include <random>

#include "virtual_device/plain_test.hpp"

namespace clutil::test {
namespace {

using VirtualLaunchTest = PlainTest;
using EmulatedLaunchTest = PlainTest;

// `check` also counts the bytes that this one moves.
TEST_F(VirtualLaunchTest, StepsOfAStencilGiveWhatOneDeviceWould) {
  Ints expected = Iota(16 * kLength);
  Handle<cl_mem> before = BufferOf(expected), after = BufferOf(expected);
  const Handle<cl_kernel> smooth = KernelNamed("smooth");
  for (int step = 0; step < 50; ++step) {
    Launch(smooth, expected.size(), before.get(), after.get());
    std::swap(before, after);
    const Ints x = expected;
    for (size_t i = 0; i < x.size(); ++i)
      expected[i] = (i > 0 ? x[i - 1] : 0) ^ x[i] ^ (i + 1 < x.size() ? x[i + 1] + 1 : 0);
  }
  EXPECT_EQ(Values(before), expected);
}

TEST_F(EmulatedLaunchTest, BothKindsOfMemberTakePart) {
  const Handle<cl_mem> y = BufferOf(Ints(kLength));
  Launch(KernelNamed("on_gpu"), kLength, y.get());
  EXPECT_THAT(Values(y), testing::IsSupersetOf({0, 1}));
}

TEST_F(VirtualLaunchTest, WritesAtLoadedIndicesAreAllKept) {
  Ints where = Iota(kLength), expected(kLength);
  std::ranges::shuffle(where, std::mt19937(1));
  for (size_t i = 0; i < kLength; ++i)
    expected[static_cast<size_t>(where[i])] = static_cast<int32_t>(i);
  const Handle<cl_mem> x = BufferOf(where), y = BufferOf(Ints(kLength));
  Launch(KernelNamed("scatter"), kLength, x.get(), y.get());
  EXPECT_EQ(Values(y), expected);
}

TEST_F(VirtualLaunchTest, ArgumentsMayBeStructsNullOrTheSameBuffer) {
  const Handle<cl_mem> y = BufferOf(Ints(kLength));
  const Handle<cl_kernel> apply = KernelNamed("apply");
  Launch(apply, kLength, std::array<int32_t, 2>{3, 4}, cl_mem{}, y.get());
  Launch(apply, kLength, std::array<int32_t, 2>{2, 1}, y.get(), y.get());
  EXPECT_THAT(Values(y), Each(15));
}

TEST_F(VirtualLaunchTest, LocalArgumentsWorkWithAGroupOrWithout) {
  const Handle<cl_mem> x = BufferOf(Iota(kLength)), total = BufferOf({0});
  const Handle<cl_kernel> sum = KernelNamed("sum_groups");
  Set(sum, x.get());
  cl_mem target = total.get();
  Check(clSetKernelArg(sum.get(), 1, 4 * kLength, nullptr), "set");
  Check(clSetKernelArg(sum.get(), 2, sizeof target, &target), "set");
  const size_t group = 32;
  for (const size_t* given : {&group, static_cast<const size_t*>(nullptr)})
    Check(clEnqueueNDRangeKernel(queue.get(), sum.get(), 1, nullptr, &kLength, given, 0, nullptr,
                                 nullptr),
          "launch");
  EXPECT_THAT(Values(total), ElementsAre(kLength * (kLength - 1)));
}

TEST_F(VirtualLaunchTest, WorkItemFunctionsDescribeTheWholeLaunch) {
  const Handle<cl_kernel> locate = KernelNamed("locate");
  for (const cl_uint dimensions : {2U, 3U}) {
    for (const size_t shift : {0U, 5U}) {
      const size_t offset[] = {shift, shift, shift}, size[] = {8, 32 + 4 * shift, 6},
                   group[] = {4, 4, 1};
      Ints expected(size[0] * size[1] * (dimensions == 3 ? size[2] : 1));
      const Handle<cl_mem> y = BufferOf(expected);
      Set(locate, y.get());
      Check(clEnqueueNDRangeKernel(queue.get(), locate.get(), dimensions, offset, size, group, 0,
                                   nullptr, nullptr),
            "launch");
      for (size_t i = 0; i < expected.size(); ++i) {
        const size_t row = i / size[0] % size[1];
        expected[i] =
            static_cast<int32_t>(size_t{dimensions} * 1000000 + row / 4 * 1000 + row + shift);
      }
      EXPECT_EQ(Values(y), expected) << dimensions << ' ' << shift;
    }
  }
}

TEST_F(EmulatedLaunchTest, ResultsAreRightWhetherOrNotAReadWaitsBehindTheLaunch) {
  const Handle<cl_mem> y = BufferOf(Iota(kLength));
  for (const int launches : {1, 1, 2, 1}) {
    const Ints before = Values(y);
    Ints after(kLength);
    const auto gate = Create("make an event", clCreateUserEvent, context.get());
    cl_event wait = gate.get();
    Check(clEnqueueBarrierWithWaitList(queue.get(), 1, &wait, nullptr), "wait");
    for (int i = 0; i < launches; ++i) Add(y, 1);
    Check(clEnqueueReadBuffer(queue.get(), y.get(), CL_FALSE, 0, 4 * kLength, after.data(), 0,
                              nullptr, nullptr),
          "read");
    clSetUserEventStatus(wait, CL_COMPLETE);
    clFinish(queue.get());
    EXPECT_EQ(after, Iota(kLength, before[0] + launches));
  }
}

TEST_F(VirtualLaunchTest, MistakesHaveTheSpecificationsCodes) {
  const Handle<cl_mem> y = BufferOf(Ints(kLength));
  const Handle<cl_kernel> add = KernelNamed("add");
  const auto launch = [&](cl_uint dimensions, size_t offset, size_t size, size_t group) {
    return clEnqueueNDRangeKernel(queue.get(), add.get(), dimensions, &offset, &size, &group, 0,
                                  nullptr, nullptr);
  };
  EXPECT_EQ(launch(1, 0, 64, 8), CL_INVALID_KERNEL_ARGS);
  const int64_t wide = 8;
  EXPECT_EQ(clSetKernelArg(add.get(), 0, 8, &wide), CL_INVALID_MEM_OBJECT);
  EXPECT_EQ(clSetKernelArg(add.get(), 1, 8, &wide), CL_INVALID_ARG_SIZE);
  EXPECT_EQ(clSetKernelArg(add.get(), 1, 4, nullptr), CL_INVALID_ARG_VALUE);
  EXPECT_EQ(clSetKernelArg(add.get(), 2, 4, &wide), CL_INVALID_ARG_INDEX);
  Set(add, y.get(), 1);
  EXPECT_EQ(launch(0, 0, 64, 8), CL_INVALID_WORK_DIMENSION);
  EXPECT_EQ(launch(1, 0, 0, 8), CL_INVALID_GLOBAL_WORK_SIZE);
  EXPECT_EQ(launch(1, SIZE_MAX, 64, 8), CL_INVALID_GLOBAL_OFFSET);
  EXPECT_EQ(launch(1, 0, 64, 7), CL_INVALID_WORK_GROUP_SIZE);
  EXPECT_EQ(launch(1, 0, 64, 0), CL_INVALID_WORK_GROUP_SIZE);
  EXPECT_THAT(Values(y), Each(0));
}

TEST_F(VirtualLaunchTest, NoResultFollowsALaunchThatCouldNotRun) {
  const Handle<cl_mem> y = BufferOf(Ints(kLength));
  testing::internal::CaptureStderr();
  Launch(KernelNamed("add"), 2 * kLength, y.get(), 1);
  EXPECT_THAT([&] { Values(y); }, Refuses("CL_OUT_OF_RESOURCES"));
  EXPECT_THAT(testing::internal::GetCapturedStderr(), HasSubstr("clutil: kernel add: argument 0"));
}

}  // namespace
}  // namespace clutil::test
