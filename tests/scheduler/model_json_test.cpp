#include "scheduler/model_json.hpp"

#include <gmock/gmock.h>

#include "scheduler/simulated.hpp"

namespace clutil::detail {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

std::string Sample() { return ReadTestFile("formats/model_v1.json"); }

auto ReadingSampleWith(const std::string& old_text, const std::string& new_text) {
  std::string text = Sample();
  text.replace(text.find(old_text), old_text.size(), new_text);
  return [text] { ReadModel(text); };
}

TEST(ModelJson, ReadsBackWhatALoopLearned) {
  const LoopModel model = *Cold(NamedMachine("hotspot")).learned;
  EXPECT_EQ(ReadModel(WriteModel(model)), model);
}

TEST(ModelJson, ReadsVersionOne) {
  const LoopModel model = ReadModel(Sample());
  ASSERT_EQ(model.devices.size(), 2);
  EXPECT_EQ(model.devices[1].name, "gpu");
  EXPECT_EQ(model.devices[1].kernel, Seconds(1.25e-6));
  EXPECT_EQ(model.devices[1].shape.size(), kCells);
  EXPECT_TRUE(model.devices[1].width_settled);
  EXPECT_EQ(model.devices[0].tuning.best, (LaunchConfig{"blocked", {64, 4}}));
  const Trial& trial = model.devices[0].tuning.trial.value();
  EXPECT_EQ(trial.challenger.group[0], 16);
  EXPECT_EQ(trial.last, (Range{128, 192}));
  EXPECT_THAT(trial.round, testing::ElementsAre(Seconds(0.002)));
}

TEST(ModelJson, TellsANewerFileFromADamagedOne) {
  EXPECT_THAT([] { ReadModel(R"({"version": 2})"); },
              ThrowsMessage<NewerModel>(HasSubstr("version 2")));
  EXPECT_THROW(ReadModel(R"({"version": -2})"), DamagedModel);
  EXPECT_THROW(ReadModel(R"({"version": 1})"), DamagedModel);
}

TEST(ModelJson, NamesTheNumberThatIsWrong) {
  EXPECT_THAT(ReadingSampleWith("1.25e-6", "-1"),
              ThrowsMessage<DamagedModel>(HasSubstr("kernel_s")));
  EXPECT_THAT(ReadingSampleWith("4096", "null"), ThrowsMessage<DamagedModel>(HasSubstr("width")));
  EXPECT_THAT(ReadingSampleWith("[]", "[1, 2]"),
              ThrowsMessage<DamagedModel>(HasSubstr("64 numbers")));
}

TEST(ModelJson, RefusesTruncatedOversizedAndDeeplyNestedText) {
  const std::string text = Sample();
  for (size_t size = 0; size + 2 < text.size(); size += 17)
    EXPECT_THROW(ReadModel(text.substr(0, size)), DamagedModel);
  EXPECT_THROW(ReadModel(text + std::string(kMaxModelBytes, ' ')), DamagedModel);
  EXPECT_THROW(ReadModel(std::string(10000, '[') + std::string(10000, ']')), DamagedModel);
}

TEST(ModelJson, WritesABoundedReadableFileWhateverTheModel) {
  const DeviceModel odd{.name = std::string(9999, '\x01') + "\xff",
                        .kernel = Seconds::max(),
                        .shape = std::vector<float>(kCells, 1.2345678e-7F)};
  const std::string text = WriteModel({std::vector<DeviceModel>(2 * kMostModelDevices, odd)});
  EXPECT_EQ(ReadModel(text).devices.size(), kMostModelDevices);
}

}  // namespace
}  // namespace clutil::detail
