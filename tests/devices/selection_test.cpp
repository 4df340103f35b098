#include "devices/selection.hpp"

#include "support/scratch.hpp"

namespace clutil::detail {
namespace {

using test::Refuses, testing::ElementsAre;

// Handles that are only ever compared.
template <class Raw>
Raw Fake(size_t number) {
  static char objects[8];
  return reinterpret_cast<Raw>(&objects[number]);
}

Candidate Make(size_t id, size_t platform, DeviceType type, const char* name,
               std::vector<std::string> identities = {}) {
  const char* platforms[] = {"PoCL", "NVIDIA CUDA", "Intel OpenCL"};
  return {{.id = Fake<cl_device_id>(id),
           .platform = Fake<cl_platform_id>(platform),
           .type = type,
           .name = name,
           .platform_name = platforms[platform]},
          std::move(identities)};
}

const std::vector<Candidate> kMachine = {
    Make(0, 0, DeviceType::kCpu, "pthread Xeon"), Make(1, 1, DeviceType::kGpu, "H100"),
    Make(2, 1, DeviceType::kGpu, "H100"), Make(3, 2, DeviceType::kCpu, "Xeon")};

std::vector<size_t> Chosen(const Selection& selection) {
  const std::vector<std::string> reasons = Select(kMachine, selection);
  std::vector<size_t> chosen;
  for (size_t i = 0; i < reasons.size(); ++i) {
    if (reasons[i].empty()) chosen.push_back(i);
  }
  return chosen;
}

TEST(SelectionTest, OneDriverRunsTheCpuUnlessBothAreAskedForByIndex) {
  EXPECT_THAT(Chosen({}), ElementsAre(0, 1, 2));
  EXPECT_THAT(Chosen({"xeon"}), ElementsAre(0));
  EXPECT_THAT(Chosen({"intel"}), ElementsAre(3));
  EXPECT_THAT(Chosen({.embargo = {0}}), ElementsAre(1, 2, 3));
  EXPECT_THAT(Chosen({"0,3"}), ElementsAre(0, 3));
}

TEST(SelectionTest, TermsAddUpWhateverTheirCaseAndSpacing) {
  EXPECT_THAT(Chosen({" GPU , accelerator,"}), ElementsAre(1, 2));
  EXPECT_THAT(Chosen({"h10,0"}), ElementsAre(0, 1, 2));
}

TEST(SelectionTest, WhatMatchesNothingListsTheDevices) {
  EXPECT_THAT([] { Chosen({"gpu,Radeon"}); }, Refuses("\"Radeon\"", "1: H100 (gpu, NVIDIA CUDA)"));
  EXPECT_THAT([] { Chosen({"4"}); }, Refuses("\"4\""));
  EXPECT_THAT([] { Chosen({"accelerator"}); }, Refuses("no device is selected", "3: Xeon"));
  EXPECT_THAT([] { Chosen({.terms = "gpu", .embargo = {1, 2}}); }, Refuses("under embargo"));
  EXPECT_THAT([] { Chosen({std::string(20000, ',')}); }, Refuses("longer than"));
}

TEST(SelectionTest, AnEmbargoIsAListOfIndices) {
  EXPECT_THAT(ParseEmbargo("0:2, 11", "it"), ElementsAre(0, 2, 11));
  for (const char* bad : {"-1", "1x", "99999999999999999999999"}) {
    EXPECT_THAT([&] { ParseEmbargo(bad, "it"); }, Refuses(bad));
  }
}

TEST(DiscoveryTest, OneCardThroughTwoPlatformsIsOneDeviceButTwinsAreTwo) {
  const auto gpu = [](size_t id, size_t platform, std::vector<std::string> identities) {
    return Make(id, platform, DeviceType::kGpu, "H100", std::move(identities));
  };
  EXPECT_EQ(WithoutDuplicates({gpu(0, 1, {"uuid 1", "pci 7"}), gpu(1, 0, {"pci 7"})}).size(), 1);
  EXPECT_EQ(WithoutDuplicates({gpu(0, 1, {}), gpu(0, 1, {})}).size(), 1);
  EXPECT_EQ(WithoutDuplicates({gpu(0, 1, {}), gpu(1, 0, {})}).size(), 2);
  EXPECT_EQ(WithoutDuplicates({gpu(0, 1, {"pci 7"}), gpu(1, 1, {"pci 7"})}).size(), 2);
}

}  // namespace
}  // namespace clutil::detail
