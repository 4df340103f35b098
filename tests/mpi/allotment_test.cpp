#include "mpi/allotment.hpp"

#include <gmock/gmock.h>

namespace clutil::detail::mpi {
namespace {

using testing::ElementsAre, testing::IsEmpty;

std::vector<std::string> DevicesOf(const HostResources& resources) {
  std::vector<std::string> names(resources.devices.size());
  std::ranges::transform(resources.devices, names.begin(), &HostResources::Device::identity);
  return names;
}

TEST(AllotmentTest, RanksOfOneHostDivideItsGpusAndCores) {
  const HostResources host{"a", {{"cpu", true}, {"gpu 0"}, {"gpu 1"}, {"gpu 2"}}, {0, 1, 2, 3}};
  const HostResources other{"b", {{"gpu 0"}}, {0, 1}};
  const std::vector<HostResources> given = Allot(std::vector{host, other, host});
  EXPECT_THAT(DevicesOf(given[0]), ElementsAre("gpu 0", "gpu 2", "cpu"));
  EXPECT_THAT(DevicesOf(given[1]), ElementsAre("gpu 0"));
  EXPECT_THAT(DevicesOf(given[2]), ElementsAre("gpu 1", "cpu"));
  EXPECT_EQ(given[0].cores.size(), 2);
  EXPECT_EQ(given[2].cores.size(), 2);
}

TEST(AllotmentTest, WhatTheLauncherHasDividedStaysSo) {
  const std::vector<HostResources> given =
      Allot(std::vector<HostResources>{{"a", {{"x"}, {"y"}}, {0, 1, 2}}, {"a", {{"x"}}, {3}}});
  EXPECT_THAT(DevicesOf(given[0]), ElementsAre("y"));
  EXPECT_THAT(DevicesOf(given[1]), ElementsAre("x"));
  EXPECT_THAT(given[1].cores, ElementsAre(3));
}

TEST(AllotmentTest, ARankWithoutACoreHasNoCpu) {
  const std::vector<HostResources> given =
      Allot(std::vector(3, HostResources{"a", {{"cpu", true}}, {0, 1}}));
  EXPECT_THAT(DevicesOf(given[1]), ElementsAre("cpu"));
  EXPECT_THAT(DevicesOf(given[2]), IsEmpty());
}

}  // namespace
}  // namespace clutil::detail::mpi
