#include "virtual_device/plain_test.hpp"

namespace clutil::test {
namespace {

using VirtualDeviceTest = PlainTest;

TEST_F(VirtualDeviceTest, EveryUsualRequestFindsTheOneDevice) {
  cl_uint count = 0;
  ASSERT_EQ(clGetPlatformIDs(0, nullptr, &count), CL_SUCCESS);
  EXPECT_EQ(count, 1U);
  for (const cl_device_type type : std::vector<cl_device_type>{
           CL_DEVICE_TYPE_CPU, CL_DEVICE_TYPE_GPU, CL_DEVICE_TYPE_DEFAULT}) {
    std::array<cl_device_id, 4> found{};
    ASSERT_EQ(clGetDeviceIDs(nullptr, type, 4, found.data(), &count), CL_SUCCESS);
    EXPECT_THAT(found, ElementsAre(device, nullptr, nullptr, nullptr));
    EXPECT_EQ(StatusOf(clCreateContextFromType, nullptr, type, nullptr, nullptr), CL_SUCCESS);
  }
  EXPECT_EQ(clGetDeviceIDs(nullptr, CL_DEVICE_TYPE_CUSTOM, 0, nullptr, &count),
            CL_DEVICE_NOT_FOUND);
  EXPECT_THAT(QueryText(clGetDeviceInfo, device, CL_DEVICE_NAME), testing::StartsWith("clutil"));
  EXPECT_THAT(QueryText(clGetDeviceInfo, device, CL_DEVICE_VERSION),
              testing::StartsWith("OpenCL 1.2 "));
}

TEST_F(VirtualDeviceTest, ABadHandleIsRefusedAndNeverFollowed) {
  cl_mem released = BufferOf({1}).get();
  auto* const wild = reinterpret_cast<cl_mem>(uintptr_t{8});  // NOLINT(performance-no-int-to-ptr)
  for (cl_mem bad : {cl_mem{}, released, wild, reinterpret_cast<cl_mem>(queue.get())}) {
    int32_t value = 0;
    EXPECT_EQ(clReleaseMemObject(bad), CL_INVALID_MEM_OBJECT);
    EXPECT_EQ(clEnqueueReadBuffer(queue.get(), bad, CL_TRUE, 0, 4, &value, 0, nullptr, nullptr),
              CL_INVALID_MEM_OBJECT);
  }
  EXPECT_EQ(clFinish(reinterpret_cast<cl_command_queue>(wild)), CL_INVALID_COMMAND_QUEUE);
  EXPECT_EQ(clRetainDevice(reinterpret_cast<cl_device_id>(wild)), CL_INVALID_DEVICE);
  EXPECT_EQ(clRetainKernel(reinterpret_cast<cl_kernel>(wild)), CL_INVALID_KERNEL);
}

TEST_F(VirtualDeviceTest, AnObjectLivesWhileAnotherNeedsIt) {
  const Handle<cl_mem> buffer = BufferOf(Iota(kLength));
  cl_context released = std::exchange(context, {}).get();
  EXPECT_EQ(Query<cl_context>(clGetMemObjectInfo, buffer.get(), CL_MEM_CONTEXT), released);
  EXPECT_EQ(clReleaseContext(released), CL_INVALID_CONTEXT);
  context = Handle<cl_context>::Share(released);
  EXPECT_EQ(Query<cl_uint>(clGetContextInfo, released, CL_CONTEXT_REFERENCE_COUNT), 1U);
  EXPECT_EQ(Values(buffer), Iota(kLength));
}

TEST_F(VirtualDeviceTest, AnAnswerNeverOverrunsItsRoom) {
  std::array<char, 4> room{'a', 'b', 'c', 'd'};
  EXPECT_EQ(clGetDeviceInfo(device, CL_DEVICE_NAME, 3, room.data(), nullptr), CL_INVALID_VALUE);
  EXPECT_THAT(room, ElementsAre('a', 'b', 'c', 'd'));
}

TEST_F(VirtualDeviceTest, AProgramThatUsesTheLibraryItselfWorks) {
  const Runtime runtime;
  ASSERT_EQ(runtime.devices().size(), 1U);
  const Program program = runtime.Compile(kernels::kUnchanged);
  Ints y(kLength);
  ParallelFor(Chopped(Loop(kLength).WorkGroup(64)), program.GetKernel("locate"), y);
  ParallelFor(Chopped(kLength), program.GetKernel("add"), y, 7);
  for (size_t i = 0; i < kLength; ++i) ASSERT_EQ(y[i], 1000007 + i / 64 * 1000) << i;
}

}  // namespace
}  // namespace clutil::test
