#include "command/trials.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

namespace clutil::tools {
namespace {

std::vector<std::string> Planned(const std::vector<UsedDevice>& devices) {
  std::vector<std::string> planned;
  for (const Trial& trial : PlanTrials(devices, std::vector<std::string>{"p", "q"})) {
    planned.push_back(fmt::format("{}{}", trial.policy, fmt::join(trial.devices, "")));
  }
  return planned;
}

size_t Chosen(const std::vector<std::vector<double>>& times) {
  std::vector<Trial> trials(times.size());
  for (size_t i = 0; i < times.size(); ++i) {
    for (const double time : times[i]) trials[i].loops.Add(Seconds(time));
    if (times[i].empty()) trials[i].problem = "it failed";
  }
  return static_cast<size_t>(&Choose(trials) - trials.data());
}

TEST(TrialsTest, EachDeviceIsTriedAloneButEqualSetsOnlyOnce) {
  EXPECT_THAT(Planned({{0, "cpu", true}, {2, "gpu", false}, {3, "gpu", false}}),
              testing::ElementsAre("p023", "q023", "p23", "q23", "p0", "p2", "p3", "p03", "q03"));
  EXPECT_THAT(Planned({{1, "cpu", true}}), testing::ElementsAre("p1", "q1"));
}

TEST(TrialsTest, TheDefaultStaysUnlessAnotherIsClearlyFaster) {
  EXPECT_EQ(Chosen({{10, 10, 10}, {9.9, 9.9, 9.9}}), 0);
  EXPECT_EQ(Chosen({{8, 10, 12}, {11, 7, 9}}), 0);
  EXPECT_EQ(Chosen({{10, 10, 10}, {9, 9, 9}, {}, {8, 7, 9}}), 3);
}

}  // namespace
}  // namespace clutil::tools
