#include "devices/scan.hpp"

#include <gmock/gmock.h>

namespace clutil::detail {
namespace {

using testing::ElementsAre, testing::IsEmpty;

TEST(ScanTest, FindsIncludesHoweverTheyAreSpelled) {
  const Scan scan = ScanText(
      "\xEF\xBB\xBF#include \"a b.h\"\r\n  # /* */ include<b//c.h>\r%:include \"c\\d.h\"\n"
      "#inc\\\r\nlude \"d.h\"\n#error don't\n#include \"e.h\"");
  EXPECT_THAT(scan.includes, ElementsAre("a b.h", "b//c.h", "c\\d.h", "d.h", "e.h"));
  EXPECT_FALSE(scan.open_ended);
}

TEST(ScanTest, SkipsCommentsAndLiterals) {
  const Scan scan =
      ScanText("/* #include \"a\"\n b */ x \"c \\\" /* d\" y '\"' // e \\\n f\nz /* g");
  EXPECT_THAT(scan.includes, IsEmpty());
  EXPECT_THAT(scan.identifiers, ElementsAre("x", "y", "z"));
}

TEST(ScanTest, KnowsWhatItCannotKnow) {
  for (const char* text : {"#include NAME", "#include \"open", "#if __has_include(<a>)", "__TIME__",
                           "#include_next <a>", "?\?=include <a>"}) {
    EXPECT_TRUE(ScanText(text).open_ended) << text;
  }
}

}  // namespace
}  // namespace clutil::detail
