// Plain OpenCL on tests/formats/machine_v1.json. Events report the model's times, which are exact.

#include "devices/calls.hpp"
#include "devices/declared_work.hpp"
#include "emulator/counters.hpp"
#include "scheduler/machine.hpp"
#include "support/loops.hpp"

namespace clutil::test {
namespace {

using detail::Check, detail::Create;

constexpr double kLaunch = 0.0005;
/// The clock is a `double` of seconds since the machine started.
constexpr double kRounding = 1e-6;

class EmulatorTest : public testing::Test {
 protected:
  Handle<cl_kernel> Bound(const char* name, cl_mem buffer) const {
    const char* source = R"(
      kernel void cheap(global int* y) { y[get_global_id(0)] += 1; }
      kernel void dear(global int* y) { y[get_global_id(0)] += 1; })";
    Handle<cl_kernel> kernel = runtime.Compile(source).GetKernel(name).CreateHandle(gpu);
    Check(clSetKernelArg(kernel.get(), 0, sizeof buffer, &buffer), "set");
    return kernel;
  }

  double Time(const Handle<cl_kernel>& kernel, size_t first, size_t items) const {
    cl_event raw = nullptr;
    Check(clEnqueueNDRangeKernel(queue.get(), kernel.get(), 1, &first, &items, nullptr, 0, nullptr,
                                 &raw),
          "launch");
    const auto event = Handle<cl_event>::Adopt(raw);
    queue.Finish();
    const auto at = [&](cl_uint moment) {
      return detail::Query<cl_ulong>(clGetEventProfilingInfo, raw, moment);
    };
    return static_cast<double>(at(CL_PROFILING_COMMAND_END) - at(CL_PROFILING_COMMAND_START)) / 1e9;
  }

  uint64_t Uploaded() const { return emulator::CountersOf(gpu.id()).value().bytes_up; }

  Runtime runtime{{.devices = "gpu"}};
  Device gpu = runtime.devices()[0];
  Queue queue{gpu};
  Buffer buffer{gpu, size_t{4} * 65536};
};

TEST_F(EmulatorTest, ALaunchCostsByItsWidthPlaceAndKernel) {
  EXPECT_NEAR(Time(Bound("cheap", buffer.get()), 0, 1000), kLaunch + 0.001, kRounding);
  EXPECT_NEAR(Time(Bound("cheap", buffer.get()), 0, 2), kLaunch + 0.000256, kRounding);
  EXPECT_NEAR(Time(Bound("cheap", buffer.get()), 40000, 1000), kLaunch + 0.003, kRounding);
  EXPECT_NEAR(Time(Bound("dear", buffer.get()), 0, 1000), kLaunch + 0.005, kRounding);
}

TEST_F(EmulatorTest, ALaunchMayDeclareTheItemsThatItStandsFor) {
  const Handle<cl_kernel> kernel = Bound("cheap", buffer.get());
  const detail::DeclaredItems items{40000, 2000};
  Check(clSetKernelArg(kernel.get(), detail::kDeclaredItemsIndex, sizeof items, &items), "set");
  EXPECT_NEAR(Time(kernel, 0, 2), kLaunch + 0.006, kRounding);
}

TEST_F(EmulatorTest, InASharedContextAKernelFetchesWhatIsNotOnItsDevice) {
  const cl_context_properties* const no_properties = nullptr;
  const auto context =
      Create("make", clCreateContextFromType, no_properties, CL_DEVICE_TYPE_ALL, nullptr, nullptr);
  runtime = Runtime({.adopt = {gpu = Device(context.get(), gpu.id())}});
  queue = Queue(gpu);
  Ints y(1000);
  const Buffer shared(gpu, 4000, y.data());
  const uint64_t before = Uploaded();
  for (int i = 0; i < 2; ++i) Time(Bound("cheap", shared.get()), 0, y.size());
  EXPECT_EQ(Uploaded() - before, 4000);
  queue.Read(shared, std::as_writable_bytes(std::span(y)));
  EXPECT_THAT(y, Each(2));
}

TEST_F(EmulatorTest, ImagesCrossTheLink) {
  const Image image(gpu, {CL_RGBA, CL_UNSIGNED_INT8}, {10, 10});
  const uint64_t before = Uploaded();
  queue.Write(image, std::vector<std::byte>(400));
  EXPECT_EQ(Uploaded() - before, 400);
}

TEST_F(EmulatorTest, WhatIsNotModelledOrDoesNotFitIsRefused) {
  EXPECT_THAT([&] { Buffer(gpu, 1048577); }, Refuses("CL_INVALID_BUFFER_SIZE"));
  const std::array<cl_device_partition_property, 3> halves{CL_DEVICE_PARTITION_EQUALLY, 1, 0};
  EXPECT_EQ(clCreateSubDevices(gpu.id(), halves.data(), 0, nullptr, nullptr), CL_INVALID_VALUE);
  EXPECT_EQ(clEnqueueNativeKernel(
                queue.get(), [](void*) {}, nullptr, 0, 0, nullptr, nullptr, 0, nullptr, nullptr),
            CL_INVALID_OPERATION);
}

TEST_F(EmulatorTest, MemoryRunsOut) {
  const std::vector<Buffer> most{{gpu, 1 << 20}, {gpu, 1 << 20}, {gpu, 1 << 20}};
  EXPECT_THAT([&] { Buffer(gpu, 1 << 20); }, Refuses("CL_MEM_OBJECT_ALLOCATION_FAILURE"));
}

TEST_F(EmulatorTest, ACommandThatTheDriverRejectsCostsNothing) {
  const uint64_t before = Uploaded();
  const char byte = 0;
  EXPECT_EQ(clEnqueueWriteBuffer(queue.get(), buffer.get(), CL_TRUE, 0, SIZE_MAX / 2, &byte, 0,
                                 nullptr, nullptr),
            CL_INVALID_VALUE);
  queue.Write(buffer, std::vector<std::byte>(4));
  EXPECT_EQ(Uploaded() - before, 4);
}

TEST(MachineFileTest, VersionOneOpensWhole) {
  const detail::Machine machine = detail::ReadMachine(Contents(CLUTIL_FORMATS "/machine_v1.json"));
  EXPECT_EQ(std::tuple(machine.items, machine.bytes_per_item), std::tuple(65536, 8));
  const detail::SimulatedDevice& cpu = machine.devices.at(0);
  EXPECT_EQ(std::tuple(cpu.name, cpu.is_cpu, cpu.divisible, cpu.compute_units, cpu.noise,
                       cpu.slow_after.count(), cpu.slow_factor, cpu.compile.count()),
            std::tuple("cpu", true, true, 4, 0.1, 2, 3, 0.25));
  const detail::SimulatedDevice& gpu = machine.devices.at(1);
  EXPECT_EQ(std::tuple(gpu.items_per_second, gpu.cost, gpu.CostOf("dear"), gpu.width,
                       gpu.latency.count(), gpu.launch.count(), gpu.link_bytes_per_second,
                       gpu.interference, gpu.max_alloc, gpu.fail_after_launches, gpu.hangs),
            std::tuple(1e6, std::vector<double>{1, 3}, 5, 256, 0.001, kLaunch, 1e9, 0.5, 1048576,
                       1000, false));
}

}  // namespace
}  // namespace clutil::test
