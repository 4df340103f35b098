#include "support/loop_test.hpp"

namespace clutil::test {
namespace {

std::vector<std::string> Names(const RuntimeOptions& options = {}) {
  std::vector<std::string> names;
  const Runtime runtime(options);
  for (const Device& device : runtime.devices()) names.push_back(device.info().name);
  return names;
}

std::string PolicyOf(const RuntimeOptions& options = {}) {
  return ParallelFor(Runtime(options), 1, [](Chunk&) {}).policy;
}

TEST(RuntimeEmulatedTest, TheEnvironmentSelectsDevicesUnlessAnOptionDoes) {
  const Variable devices("CLUTIL_DEVICES", "gpu");
  EXPECT_THAT(Names(), ElementsAre("emulated a", "emulated b"));
  EXPECT_THAT(Names({.devices = "cpu"}), ElementsAre("emulated cpu"));
  const Variable embargo("CLUTIL_DEVICE_EMBARGO", "0:2");
  EXPECT_THAT(Names(), ElementsAre("emulated a"));
  EXPECT_THAT(Names({.embargo = {{1}}}), ElementsAre("emulated b"));
}

TEST(RuntimeEmulatedTest, APredicateSeesEachDevice) {
  const auto linked = [](const DeviceInfo& device) { return !device.shares_host_memory; };
  EXPECT_THAT(Names({.predicate = linked}), ElementsAre("emulated a", "emulated b"));
}

TEST(RuntimeTest, TheEnvironmentChoosesThePolicyUnlessAnOptionDoes) {
  const Variable unset("CLUTIL_SCHEDULER", "");
  EXPECT_EQ(PolicyOf(), "pina");
  const Variable policy("CLUTIL_SCHEDULER", "guided");
  EXPECT_EQ(PolicyOf(), "guided");
  EXPECT_EQ(PolicyOf({.policy = EgsPolicy()}), "egs");
}

TEST(RuntimeTest, ABadEnvironmentValueListsTheGoodOnes) {
  for (const auto& [name, advice] : {std::pair{"CLUTIL_SCHEDULER", "pina, static"},
                                     {"CLUTIL_MODELS", "on or off"},
                                     {"CLUTIL_DEVICES", "cpu, gpu"},
                                     {"CLUTIL_DEVICE_EMBARGO", "0:2"}}) {
    const Variable variable(name, "banana");
    EXPECT_THAT([] { Runtime(); }, Refuses(name, "banana", advice));
  }
}

TEST(RuntimeTest, AdoptsTheUsersContext) {
  cl_device_id id = Runtime().devices()[0].id();
  const auto context =
      Handle<cl_context>::Adopt(clCreateContext(nullptr, 1, &id, nullptr, nullptr, nullptr));
  const Device device(context.get(), id);
  const Runtime runtime({.adopt = {device}});
  ParallelFor(runtime, 10,
              [&](Chunk& chunk) { EXPECT_EQ(chunk.device().context(), context.get()); });

  EXPECT_THAT([&] { Runtime({.adopt = {device, device}}); }, Refuses("twice"));
  EXPECT_THAT([&] { Runtime({.devices = "cpu", .adopt = {device}}); }, Refuses("adopt"));
}

// CTest runs each of these in an environment of its own.

TEST(NoPlatformTest, SaysWhatToInstall) {
  EXPECT_THAT([] { Runtime(); }, Refuses("no OpenCL platform", "pocl-opencl-icd"));
}

TEST(DuplicatePlatformTest, GivesEachDeviceOnce) { EXPECT_EQ(Names().size(), 2); }

}  // namespace
}  // namespace clutil::test
