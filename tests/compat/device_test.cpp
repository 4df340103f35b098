#include <clutil/clutil.hpp>
#include <filesystem>
#include <set>

#include "compat/compat_test.hpp"

namespace old_style {
namespace {

using clutil::test::Contents, clutil::test::Folder, clutil::test::Variable;
using DeviceTest = Initialized;

class StartTest : public testing::Test {
 protected:
  StartTest() { Device::Finalize(); }
  ~StartTest() override { Device::Finalize(); }

  void Initialize(const char* source, const char* cache = nullptr) const {
    const std::string file = folder.Write("été 1.cl", source);
    const char* name = file.c_str();
    Device::InitializeDevices(&name, 1, cache);
  }

  Folder folder;
};

TEST_F(StartTest, FetchingTwiceGivesTheLibrarysDevicesOnceAndCompilesNothing) {
  Device::FetchDevices();
  Device::FetchDevices();
  const clutil::Runtime runtime;
  ASSERT_EQ(Device::GetDevices().size(), runtime.devices().size());
  for (const Device& device : Device::GetDevices()) {
    const clutil::DeviceInfo& known = runtime.devices()[device.getDeviceNumber()].info();
    const DeviceInfo& info = device.getDeviceInfo();
    EXPECT_EQ(device.getDeviceID(), known.id);
    EXPECT_EQ(std::tie(info.Name, info.Vendor, info.OpenCLVersion, info.DriverVersion,
                       info.MaxComputeUnits, info.GlobalMemSize),
              std::tie(known.name, known.vendor, known.version, known.driver_version,
                       known.compute_units, known.memory_bytes));
    EXPECT_EQ(info.MaxWorkItemSizes.at(2), known.max_group_extent[2]);
    EXPECT_THAT(info.Extensions, testing::Contains("cl_khr_byte_addressable_store"));
    EXPECT_THAT([&] { device.getKernel("add"); }, Refuses("add", "InitializeDevices"));
  }
  EXPECT_EQ(Platform::GetPlatforms().at(0).getDevices().size(), runtime.devices().size());
  EXPECT_EQ(Platform::GetPlatforms()[0].getPlatformInfo().Name,
            runtime.devices()[0].info().platform_name);
}

TEST_F(StartTest, AnEmbargoRenumbersAndNoDeviceIsAnError) {
  cl_device_id second = Device::GetDevices().at(1).getDeviceID();
  Device::Finalize();
  const Variable first("CLUTIL_DEVICE_EMBARGO", "0");
  EXPECT_EQ(Device::GetCurrentDevice().getDeviceID(), second);
  Device::Finalize();
  const Variable all("CLUTIL_DEVICE_EMBARGO", "0:1:2");
  EXPECT_THAT([] { ParallelFor(0, 1, 9, [](size_t, size_t) {}); }, Refuses("no device"));
}

TEST_F(StartTest, TheCacheIsWrittenAndASecondCallDoesNothing) {
  const Folder cache;
  Initialize("\xEF\xBB\xBFkernel void one() {}\r\n", cache.path().c_str());
  EXPECT_EQ(cache.Files().size(), Device::GetDevices().size());
  Initialize("kernel void two() {}");
  EXPECT_THAT([] { Device::GetCurrentDevice().getKernel("two"); }, Refuses("there are one"));
}

TEST_F(StartTest, ABadFileIsNamed) {
  EXPECT_THAT([&] { Initialize("\nkernel void one() { oops; }"); }, Refuses("1.cl:2", "oops"));
  const char* absent = "absent.cl";
  EXPECT_THAT([&] { Device::InitializeDevices(&absent, 1); }, Refuses("absent.cl", "No such file"));
}

TEST_F(StartTest, TheProfileHasARowForEachQueueOnceItIsStarted) {
  const std::filesystem::path before = std::filesystem::current_path();
  std::filesystem::current_path(folder.path());
  Device::DumpProfilingData();
  EXPECT_THAT(folder.Files(), testing::IsEmpty());
  Device::StartProfiling();
  Device::GetCurrentDevice().setCommandQueue(1);
  const Buffer buffer = Holding(Iota(1000));
  Device::GetCurrentDevice().addProfilingEvent(buffer.getLastAccess());
  Device::DumpProfilingData();
  std::filesystem::current_path(before);
  EXPECT_THAT(Contents(folder.path() / "clUtilProfile.svg"),
              testing::AllOf(HasSubstr("device 0, queue 0"), HasSubstr("device 1, queue 1"),
                             HasSubstr("<path")));
}

TEST_F(DeviceTest, KernelsSeeTheirDeviceAndTheOptions) {
  for (const Device& device : Device::GetDevices()) {
    Device::SetCurrentDevice(device.getDeviceNumber());
    const Buffer out(12);
    clUtilEnqueueKernel("who", clUtilGrid(1, 1), out);
    EXPECT_THAT(ContentsOf(out, 3),
                ElementsAre(Device::GetCurrentDeviceNum(), device.getDeviceNumber(), 7));
  }
  EXPECT_THAT([] { Device::SetCurrentDevice(99); }, Refuses("no device 99"));
}

TEST_F(DeviceTest, CopiesShareTwoQueues) {
  const Device copy = Device::GetCurrentDevice();
  cl_command_queue first = copy.getCommandQueue();
  copy.setCommandQueue(copy.getNumCommandQueues() - 1);
  EXPECT_EQ(Device::GetCurrentDevice().getCommandQueueID(), 1);
  EXPECT_NE(copy.getCommandQueue(), first);
  EXPECT_THAT([&] { copy.setCommandQueue(2); }, Refuses("no queue 2"));
}

TEST_F(DeviceTest, DevicesOfOneNameFormAGroup) {
  std::set<std::string> names;
  for (const Device& device : Device::GetDevices()) {
    names.insert(device.getDeviceInfo().Name);
    EXPECT_EQ(DeviceGroupInfo::Get()[device.getDeviceNumber()], names.size() - 1);
  }
  EXPECT_EQ(DeviceGroupInfo::Get().numGroups(), names.size());
}

TEST(ErrorTest, ItIsAStandardExceptionThatNamesTheStatus) {
  clUtilCheckError(CL_SUCCESS);
  EXPECT_THAT([] { clUtilCheckError(CL_INVALID_VALUE); },
              testing::ThrowsMessage<std::exception>(
                  testing::ContainsRegex("device_test.*CL_INVALID_VALUE")));
  EXPECT_STREQ(clUtilGetErrorCode(CL_OUT_OF_RESOURCES), "CL_OUT_OF_RESOURCES");
}

}  // namespace
}  // namespace old_style
