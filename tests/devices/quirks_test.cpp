#include "devices/quirks.hpp"

#include <sched.h>

#include "devices/discovery.hpp"
#include "devices/host_device.hpp"
#include "support/scratch.hpp"

namespace clutil::detail {
namespace {

DeviceInfo Gpu(const char* platform, const char* extensions = "") {
  return {.type = DeviceType::kGpu,
          .platform_name = platform,
          .extensions = extensions,
          .address_bits = 64};
}

TEST(QuirksTest, IntelGpusDifferFromIntelCpus) {
  const Quirks gpu = QuirksOf(Gpu("Intel(R) OpenCL Graphics", "cl_intel_mem_force_host_memory"));
  EXPECT_EQ(gpu.id_limit, uint64_t{1} << 32);
  EXPECT_TRUE(gpu.waits_spin);
  EXPECT_EQ(gpu.wrapping_unit, 64);
  EXPECT_EQ(gpu.pinning_flags, 1 << 20);

  const Quirks cpu = QuirksOf({.platform_name = "Intel(R) OpenCL", .address_bits = 64});
  EXPECT_EQ(cpu.id_limit, UINT64_MAX);
  EXPECT_FALSE(cpu.waits_spin);
  EXPECT_EQ(cpu.wrapping_unit, 1);
  EXPECT_EQ(cpu.pinning_flags, 0);
}

TEST(QuirksTest, RocmCountsFarButNotInOneLaunch) {
  const Quirks quirks = QuirksOf(Gpu("AMD Accelerated Parallel Processing"));
  EXPECT_EQ(quirks.id_limit, UINT64_MAX);
  EXPECT_EQ(quirks.launch_limit, UINT32_MAX);
}

TEST(QuirksTest, PoclsCpuDriverIsKnownBehindALayerThatCallsItAGpu) {
  DeviceInfo device = Gpu("Portable Computing Language");
  device.driver_version = "3.1";
  device.version = "OpenCL 1.2 PoCL HSTR: pthread-x86_64-pc-linux-gnu-haswell";
  EXPECT_TRUE(QuirksOf(device).groups_share_a_stack);
  EXPECT_TRUE(QuirksOf(device).kernels_take_turns);
  device.version = "OpenCL 3.0 PoCL HSTR: CUDA-sm_75";
  EXPECT_FALSE(QuirksOf(device).groups_share_a_stack);
  EXPECT_FALSE(QuirksOf(device).kernels_take_turns);
}

TEST(QuirksTest, GpusThatShareAnAddressHaveNamesOfTheirOwn) {
  const Candidate gpu{Gpu("AMD Accelerated Parallel Processing"), {"pci 0:2:0.0"}};
  const std::vector<std::string> names = NamesOnHost(std::vector{gpu, gpu});
  EXPECT_NE(names.at(0), names.at(1));
}

TEST(HostTest, CoresAreLimitedByAffinityAndByQuota) {
  const test::Folder folder;
  const auto unlimited = folder.Write("unlimited", "max 100000\n");
  cpu_set_t allowed{};
  sched_getaffinity(0, sizeof allowed, &allowed);
  EXPECT_EQ(UsableCores(unlimited), CPU_COUNT(&allowed));
  EXPECT_EQ(UsableCores(folder.Write("half", "50000 100000\n")), 1);

  cpu_set_t one{};
  CPU_SET(static_cast<size_t>(sched_getcpu()), &one);
  sched_setaffinity(0, sizeof one, &one);
  EXPECT_EQ(UsableCores(unlimited), 1);
  sched_setaffinity(0, sizeof allowed, &allowed);
}

}  // namespace
}  // namespace clutil::detail
