#include <nlohmann/json.hpp>

#include "support/loop_test.hpp"

namespace clutil::test {
namespace {

class ModelStoreTest : public testing::Test {
 protected:
  Report Run(const std::string& name = "../any name/\xFF") const {
    return ParallelFor(Runtime({.policy = PinaPolicy(), .cache_dir = cache.path()}),
                       Loop(100000).Named(name), [](Chunk&) {});
  }

  Folder cache;
};

TEST_F(ModelStoreTest, ALoopLeavesOneVersionedFileThatTheNextRuntimeReads) {
  EXPECT_THAT(Run().notes, IsEmpty());
  EXPECT_THAT(Run().notes, IsEmpty());
  ASSERT_EQ(cache.Files().size(), 1);
  EXPECT_EQ(cache.Files()[0].parent_path(), cache.path() / "models");
  EXPECT_EQ(nlohmann::json::parse(Contents(cache.Files()[0])).at("version"), 1);
  Run("another");
  EXPECT_EQ(cache.Files().size(), 2);
}

TEST_F(ModelStoreTest, ADamagedFileIsIgnoredWithANoteAndReplaced) {
  Run();
  const std::filesystem::path file = cache.Files().at(0);
  detail::WriteFile(file, Contents(file).substr(0, 20));
  EXPECT_THAT(Run().notes, ElementsAre(HasSubstr(file.string())));
  EXPECT_THAT(Run().notes, IsEmpty());
}

TEST_F(ModelStoreTest, ANewerFileIsIgnoredWithANoteAndKept) {
  Run();
  const std::filesystem::path file = cache.Files().at(0);
  auto newer = nlohmann::json::parse(Contents(file));
  newer["version"] = 1000;
  detail::WriteFile(file, newer.dump());
  EXPECT_THAT(Run().notes, ElementsAre(HasSubstr("1000")));
  EXPECT_EQ(Contents(file), newer.dump());
}

TEST_F(ModelStoreTest, NothingIsStoredWhenSwitchedOffOrForAnUnnamedBody) {
  Run("");
  const Variable off("CLUTIL_MODELS", "off");
  Run();
  EXPECT_THAT(cache.Files(), IsEmpty());
}

}  // namespace
}  // namespace clutil::test
