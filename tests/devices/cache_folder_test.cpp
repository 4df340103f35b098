#include "devices/cache_folder.hpp"

#include <chrono>

#include "support/scratch.hpp"

namespace clutil::detail {
namespace {

TEST(CacheFolderTest, DropsItsOldestEntriesAndNoOneElsesFiles) {
  const test::Folder folder;
  const auto foreign = folder.Write("notes.bin", std::string(100, 'x'));
  const CacheFolder cache(folder.path(), ".bin", 25);
  auto written = std::filesystem::last_write_time(foreign) - std::chrono::hours(9);
  for (const char* key : {"old", "../newer", "newest"}) {
    cache.Store(key, "0123456789");
    std::filesystem::last_write_time(cache.PathOf(key), written += std::chrono::hours(1));
  }
  cache.Trim();
  EXPECT_EQ(cache.Load("old", 99), std::nullopt);
  EXPECT_EQ(cache.Load("../newer", 99), "0123456789");
  EXPECT_THAT(folder.Files(), testing::UnorderedElementsAre(foreign, cache.PathOf("../newer"),
                                                            cache.PathOf("newest")));
}

TEST(CacheFolderTest, NamesStayTheSameInEveryRelease) {
  EXPECT_EQ(CacheFolder("a", ".json", 1).PathOf("loop blur"),
            "a/7808805c-e57d-53be-9f75-1558cece4151.json");
}

}  // namespace
}  // namespace clutil::detail
