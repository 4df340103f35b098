// Small kernels beside their footprints.

#include <fmt/core.h>

#include "clutil/argument.hpp"
#include "footprint/summaries.hpp"

namespace clutil::test {
namespace {

// The body of `k(global int* a, global int* b, int n, int w, box s)`, with n = 1024, w = 32 and
// s = {1, {5, 7}}. A loop of one dimension has 1024 indices in groups of 16 and is asked about
// [64, 128). One of two has 32 by 32, and is asked about rows [8, 16). `a` has 4096 elements.
struct Example {
  const char* name;
  const char* body;
  // In elements of `a`. The last says which of them the loop certainly writes.
  const char* reads;
  const char* writes = "";
  const char* overwritten = "";
  bool apart = true;  // the writes of chunks
};

const std::vector<Example> kExamples = {
    {"OneEach", "a[i] = 1;", "", "64-128", "0-1024"},
    {"Guard", "if (i < 100) a[i] = 1;", "", "64-100", "0-100"},
    {"EarlyReturn", "if (i >= n - 24 || i < 70) return; a[i] = 1;", "", "70-128", "70-1000"},
    {"GuardOnGroupAndLocalId",
     "int j = get_group_id(0) * 16 + get_local_id(0); if (j < 100) a[j] = 1;", "", "64-100",
     "0-100"},
    {"UnsignedGuard", "if ((uint)(i - 70) < 10) a[i] = 1;", "", "70-80", "70-80"},
    {"BothArms", "if (b[i]) a[i] = 1; else a[i] = 2;", "", "64-128", "0-1024"},
    {"OneArm", "if (b[i]) a[i] = 1;", "", "64-128"},
    {"AfterALoopOnData", "int j = 0; while (b[j]) ++j; a[i] = j;", "", "64-128", "0-1024"},
    {"Switch",
     "switch (w) { case 1: a[0] = 1; break; case 32: a[i] = 1; break; default: a[9] = 1; }", "",
     "64-128", "0-1024"},
    {"Clamped", "b[i] = a[clamp(i - 2, 0, n - 1)] + a[min(i + 3, n - 1)];", "62-131"},
    {"Reversed", "a[n - 1 - i] = 1;", "", "896-960", "0-1024"},
    {"TwoEach", "a[2 * i] = a[2 * i + 1] = 1;", "", "128-256", "0-2048"},
    {"EveryOther", "a[2 * i] = 1;", "", "128-255", "0-1"},
    {"Halved", "b[i] = a[i / 2];", "32-64"},
    {"PaddedRows", "a[i / w * 40 + i % w] = 1;", "", "80-152"},
    {"RowAndColumn", "a[mad24(i / w, w, i % w)] = 1;", "", "64-128", "0-1024"},
    {"ShiftsAndMasks", "a[(i >> 4 << 4) | (i & 15)] = 1;", "", "64-128", "0-1024"},
    {"Periodic", "b[i] = a[(i + n - 100) % n];", "988-1024 0-28"},
    {"Planes", "for (int k = 0; k < 4; ++k) a[k * n + i] = 1;", "", "64-3200 in 64 of 1024",
     "0-4096", false},
    {"GridStride", "for (int j = i; j < 3 * n; j += get_global_size(0)) b[i] += a[j];",
     "64-2176 in 64 of 1024"},
    {"Block", "for (int j = 3 * i; j < 3 * i + 3; ++j) a[j] = 1;", "", "192-384", "0-3072"},
    {"BlockBackwards", "for (int j = 2; j >= 0; --j) a[3 * i + j] = 1;", "", "192-384", "0-3072"},
    {"BlockThatMayEnd", "for (int j = 0; j < 3; ++j) { a[3 * i + j] = 1; if (b[j]) break; }", "",
     "192-384", "0-1"},
    {"BlockByPointer", "for (global int *p = a + 4 * i, *end = p + 4; p != end; ++p) *p = 1;", "",
     "256-512", "0-4096"},
    {"AfterALoop", "int j = 4 * i; for (int k = 0; k < 3; ++k) ++j; a[j] = 1;", "", "259-512"},
    {"OnePerGroup", "if (get_local_id(0) == 0) a[get_group_id(0)] = 1;", "", "4-8", "0-64"},
    {"Vectors", "vstore4(vload3(i, a).xyzx, i, a);", "192-384", "256-512", "0-4096"},
    {"VectorOfIndices", "int2 p = clamp((int2)(i - 1, i + 1), 0, n - 1); b[i] = a[p.x] + a[p.y];",
     "63-129"},
    {"StructFields", "global box* p = (global box*)a; p[i].scale = 1; p[i].corner = 2;", "",
     "256-512", "2-4"},
    {"StructByValue", "a[s.scale * i + s.corner.y] = 1;", "", "71-135", "7-1031"},
    {"AsyncCopy",
     "local int t[16]; event_t e = async_work_group_copy(t, a + 16 * get_group_id(0), 16, 0); "
     "wait_group_events(1, &e);",
     "64-128"},
    {"ConstantTable", "for (int k = 0; k < 3; ++k) b[i] += a[i + kSteps[k]];", "62-131"},
    {"MaskedData", "b[i] = a[i + (b[i] & 7)];", "64-135"},
    {"EitherArray", "*(w > 0 ? a + i : b) = 1;", "", "64-128", "0-1024"},
    {"NullTest", "if (b) a[i] = 1; else a[0] = 1;", "", "64-128", "0-1024"},
    {"Gather", "b[i] = a[b[i]];", "anywhere: loaded from memory"},
    {"ThroughAnInteger", "*(global int*)((size_t)a + 4 * i) = 1;", "",
     "anywhere: through an integer", "", false},
    {"WrapAround", "a[i * 0x1000001] = 1;", "", "anywhere: wrap around", "", false},
    {"Square", "b[i] = a[i * i];", "anywhere: not linear"},
    {"FromAFloat", "b[i] = a[(int)(i * 0.5f)];", "anywhere: floating-point"},
    {"Flag", "if (b[i]) a[0] = 1;", "", "0-1", "", false},
    {"Rows", "a[y * w + i] = a[(y - 1) * w + i] + a[(y + 1) * w + i];", "224-544", "256-512",
     "0-1024"},
    {"Interior", "if (i > 0 && i < w - 1) a[y * w + i] = 1;", "", "257-511", "1-31"},
    {"Transposed", "a[i * w + y] = 1;", "", "8-1008 in 8 of 32", "0-1024", false},
    {"Tiles", "int p = 4 * y * w + 2 * i; a[p] = a[p + 1] = a[p + 2 * w] = a[p + 2 * w + 1] = 1;",
     "", "1024-2048", "0-4096"},
};

std::string Elements(Range bytes) {
  return bytes.empty() ? "" : fmt::format("{}-{}", bytes.begin / 4, (bytes.end + 3) / 4);
}

// One hull, unless that would hide a gap of a quarter of the array.
std::string Text(const detail::AccessPatterns& patterns, Range chunk) {
  std::string parts;
  uint64_t total = 0;
  for (const detail::AccessPattern& pattern : patterns) {
    const detail::StridedSet set = pattern.SetOf(chunk);
    total += set.hull.size();
    if (set.hull.empty()) continue;
    parts.insert(0, Elements(set.hull) + (parts.empty() ? "" : " "));
    if (set.pitch != 0) parts += fmt::format(" in {} of {}", set.run / 4, set.pitch / 4);
  }
  const Range hull = HullOf(patterns, chunk);
  return patterns.size() == 1 || total < hull.size() / 4 ? parts : Elements(hull);
}

void ExpectAccess(const detail::AccessPatterns& patterns, const std::string& why, Range chunk,
                  std::string_view expected) {
  constexpr std::string_view kAnywhere = "anywhere: ";
  if (expected.starts_with(kAnywhere)) {
    EXPECT_THAT(why, testing::AllOf(testing::StartsWith("<source>:"),
                                    HasSubstr(expected.substr(kAnywhere.size()))));
    EXPECT_EQ(HullOf(patterns, chunk), (Range{0, sizeof(float) * 4096}));
  } else {
    EXPECT_EQ(why, "");
    EXPECT_EQ(Text(patterns, chunk), expected);
  }
}

class ExampleTest : public testing::TestWithParam<size_t> {
 protected:
  static const detail::ProgramSummary& Program() {
    static const detail::ProgramSummary kProgram = [] {
      std::string source =
          "typedef struct { int scale; int2 corner; } box; constant int kSteps[] = {-2, 0, 3};\n";
      for (const Example& example : kExamples) {
        source += fmt::format(
            "kernel void {}(global int* a, global int* b, int n, int w, box s) {{"
            "int i = get_global_id(0), y = get_global_id(1); {} }}\n",
            example.name, example.body);
      }
      return Summarise(source);
    }();
    return kProgram;
  }
};

TEST_P(ExampleTest, HasItsFootprint) {
  const Example& example = kExamples[GetParam()];
  ASSERT_EQ(Program().failure, "");
  const bool rows = std::string_view(example.body).find("y * w") != std::string_view::npos ||
                    std::string_view(example.body).find("+ y]") != std::string_view::npos;
  detail::footprint::Call call = rows ? CallOf({32, 32}, {}) : CallOf({1024}, {16});
  const std::array values{detail::BytesOf(1024), detail::BytesOf(32),
                          detail::BytesOf(std::array{1, 0, 5, 7})};
  call.arguments = {
      {.bytes = 4 * 4096}, {.bytes = 4 * 4096}, {values[0]}, {values[1]}, {values[2]}};
  const detail::ArrayFootprint a =
      detail::FindFootprint(Program().kernels.at(GetParam()), call).arguments[0];

  const Range chunk = rows ? Range{8, 16} : Range{64, 128};
  ExpectAccess(a.reads, a.why_reads_anywhere, chunk, example.reads);
  ExpectAccess(a.writes, a.why_writes_anywhere, chunk, example.writes);
  EXPECT_EQ(Elements(a.overwritten), example.overwritten);
  EXPECT_EQ(HullsAreDisjoint(a.writes, rows ? 1 : 16), example.apart);
}

INSTANTIATE_TEST_SUITE_P(, ExampleTest, testing::Range(size_t{0}, kExamples.size()),
                         [](const auto& info) { return kExamples[info.param].name; });

}  // namespace
}  // namespace clutil::test
