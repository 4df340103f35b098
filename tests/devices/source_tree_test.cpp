#include "devices/source_tree.hpp"

#include "support/scratch.hpp"

namespace clutil::detail {
namespace {

using test::Refuses;

class SourceTreeTest : public testing::Test {
 protected:
  SourceTree Read(const char* options = "") const {
    return SourceTree::OfFile(main, {options, {folder.path() / "first", folder.path() / "second"}});
  }

  test::Folder folder;
  std::filesystem::path main = folder.Write("src/main.cl", "#include <a.h>");
  std::filesystem::path header = folder.Write("second/a.h", "#include \"../second/a.h\"\nfoo_bar");
};

TEST_F(SourceTreeTest, FollowsCyclesOnceAndSeesEveryFilesIdentifiers) {
  const SourceTree tree = Read("-DX=baz");
  EXPECT_TRUE(tree.closed());
  EXPECT_EQ(tree.files().size(), 2);
  EXPECT_TRUE(tree.Mentions("foo_") && tree.Mentions("baz"));
  EXPECT_FALSE(tree.Mentions("bar"));
}

TEST_F(SourceTreeTest, TheDigestChangesWithAnOptionAnIncludeOrAFileThatHidesOne) {
  std::set<std::string> digests{Read().digest(), Read().digest()};
  EXPECT_EQ(digests.size(), 1);
  digests.insert(Read("-DX").digest());
  const SourceTree before = Read();
  folder.Write("second/a.h", "changed");
  EXPECT_TRUE(before.Outdated());
  digests.insert(Read().digest());
  folder.Write("first/a.h", "hides the other");
  digests.insert(Read().digest());
  EXPECT_EQ(digests.size(), 4);
}

TEST_F(SourceTreeTest, IsNotClosedWhereTheDriverMayReadMore) {
  EXPECT_FALSE(Read("-include x.h").closed());
  std::filesystem::remove(header);
  EXPECT_FALSE(Read().closed());
}

TEST_F(SourceTreeTest, RefusesWhatIsNoSourceFile) {
  std::filesystem::resize_file(header, uint64_t{1} << 30);
  EXPECT_THAT([&] { Read(); }, Refuses("a.h", "larger than"));
  EXPECT_THAT([] { SourceTree::OfFile("/dev/null", {}); }, Refuses("not a regular file"));
  const EmbeddedFile escaping[] = {{"a/../../b.cl", ""}};
  EXPECT_THAT([&] { SourceTree::OfEmbedded({escaping}, {}); }, Refuses("relative name"));
}

}  // namespace
}  // namespace clutil::detail
