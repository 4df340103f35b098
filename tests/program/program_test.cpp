#include <locale>
#include <thread>

#include "devices/program_cache.hpp"
#include "support/loop_test.hpp"

namespace clutil::test {
namespace {

constexpr const char* kFill = "kernel void fill(global int* y) { y[get_global_id(0)] = VALUE; }\n";

// What a program's kernel `fill` writes.
int Filling(const Program& program) {
  Ints y(10);
  ParallelFor(y.size(), program.GetKernel("fill"), Out(y));
  EXPECT_THAT(y, Each(y[0]));
  return y[0];
}

class ProgramTest : public testing::Test {
 protected:
  Runtime runtime{{.devices = "0"}};
  Folder folder;
};

TEST_F(ProgramTest, AFileAsPeopleSaveItGivesTheSameResult) {
  folder.Write("mes données/a b.h",
               "\xEF\xBB\xBF#pragma once\r\n#include \"deep/c.h\"\r\nint f(void);");
  folder.Write("mes données/deep/c.h", "// caf\xE9\r\n#define VALUE \\\r\n  (BASE + SHIFT)");
  folder.Write("include \"dir\" -DX/base.h", "#define BASE 40");
  folder.Write("more headers/shift.h", "#define SHIFT 2");
  const auto file = folder.Write(
      "mes données/mön \"kernel\".cl",
      std::string("\xEF\xBB\xBF/* \xA9 */\r\n#include <base.h>\r\n#define NAME \"a b.h\"\r\n"
                  "#include NAME\r\n#include \"a b.h\"\r\n#include \"shift.h\"\r\n") +
          kFill + "// no newline \\");
  const BuildOptions options{"-I \"" + folder.path().string() + "/more headers\"",
                             {folder.path() / "include \"dir\" -DX"}};
  EXPECT_EQ(Filling(runtime.CompileFile(file, options)), 42);
}

TEST_F(ProgramTest, MessagesNameTheUsersFileAndLine) {
  const auto header = folder.Write("my headers/bad.h", "\r\n\r\nint f(void) { return oops; }\r\n");
  const auto file = folder.Write("main.cl", "#include <bad.h>\nint g(void) { return nor_this; }");
  EXPECT_THAT([&] { runtime.CompileFile(file, {.include_dirs = {header.parent_path()}}); },
              Refuses(header.string() + ":3:", "oops", file.string() + ":2:"));
  EXPECT_THAT([&] { runtime.Compile("\xEF\xBB\xBF\nint f(void) { return oops; }"); },
              Refuses("<source>:2:"));
  const EmbeddedFile files[] = {{"a/main.cl", "#include \"../b.h\""}, {"b.h", "\n#error oops"}};
  EXPECT_THAT([&] { runtime.Compile(EmbeddedSource{files}); },
              testing::ThrowsMessage<Error>(testing::ContainsRegex("[ \n]a/../b.h:2:")));
}

TEST_F(ProgramTest, WhatIsMissingIsNamed) {
  EXPECT_THAT([&] { runtime.CompileFile(folder.path() / "no.cl"); }, Refuses("no.cl", "No such"));
  EXPECT_THAT([&] { runtime.CompileFile(folder.path()); }, Refuses("directory"));
  EXPECT_THAT([&] { runtime.Compile("", {"-cl-nonsense"}); }, Refuses("-cl-nonsense"));
  EXPECT_THAT([&] { runtime.Compile("// empty").GetKernel("k"); }, Refuses("\"k\"", "none"));
  EXPECT_THAT([&] { runtime.Compile(kernels::kGrouped).GetKernel("k"); },
              Refuses("describe, group_size, group_sums, remember, required"));
}

class ContinentalLocale {
 public:
  ~ContinentalLocale() { std::locale::global(before_); }

 private:
  struct Numbers : std::numpunct<char> {
    char do_decimal_point() const override { return ','; }
    char do_thousands_sep() const override { return '.'; }
    std::string do_grouping() const override { return "\3"; }
  };

  std::locale before_ = std::locale::global({std::locale(), new Numbers});
};

TEST_F(ProgramTest, TheProgramsLocaleChangesNothing) {
  const ContinentalLocale locale;
  const Program program = runtime.Compile(
      "kernel __attribute__((reqd_work_group_size(1024, 1, 1))) void k(global int* y) {\n"
      "  y[get_global_id(1)] = get_global_size(1) + get_global_offset(1);\n}");
  Ints y(2500);
  ParallelFor(Loop(1024, 1500).Offset(1000), program.GetKernel("k"), InOut(y).PerIndex(1));
  EXPECT_EQ(std::ranges::count(y, 2500), 1500);
}

TEST_F(ProgramTest, LaterBuildsUseTheFileAsItWasWhenCompiled) {
  folder.Write("value.h", "#define VALUE get_global_offset(0)");
  const auto file = folder.Write("fill.cl", std::string("#include \"value.h\"\n") + kFill);
  const Kernel fill = runtime.CompileFile(file).GetKernel("fill");
  folder.Write("value.h", "#define VALUE -1");
  std::filesystem::remove(file);
  Ints y(8);
  ParallelFor(Loop(5).Offset(3), fill, Out(y));
  EXPECT_THAT(y, ElementsAre(0, 0, 0, 3, 3, 3, 3, 3));
}

TEST_F(ProgramTest, LaterBuildsKeepAFileThatIsIncludedByItsFullPath) {
  const std::filesystem::path header = folder.Write("value.h", "#define VALUE 1\n");
  const Program program = runtime.Compile("#include \"" + header.string() + R"("
      kernel void fill(global int* y) { y[get_global_id(0) - get_global_offset(0)] = VALUE; })");
  folder.Write("value.h", "#define VALUE 2\n");
  Ints y(64);
  ParallelFor(Loop(y.size()).Offset(8), program.GetKernel("fill"), y);
  EXPECT_THAT(y, Each(1));
}

TEST_F(ProgramTest, SourceThatDefeatsGeneratedCodeStillRuns) {
  const Program program =
      runtime.Compile(std::string(kFill) +
                          "struct hidden; kernel void other(global struct hidden* p) {}\n"
                          "#define fill 3",
                      {"-DVALUE=6"});
  Ints y(20000);
  ParallelFor(Chopped(y.size()), program.GetKernel("fill"), Out(y));
  EXPECT_THAT(y, Each(6));
}

TEST_F(ProgramTest, ARawKernelCanBeImportedWithItsOptions) {
  const Device& device = runtime.devices()[0];
  const char* source = kFill;
  const auto program = Handle<cl_program>::Adopt(
      clCreateProgramWithSource(device.context(), 1, &source, nullptr, nullptr));
  ASSERT_EQ(clBuildProgram(program.get(), 0, nullptr, "-DVALUE=8", nullptr, nullptr), CL_SUCCESS);
  const auto kernel = Handle<cl_kernel>::Adopt(clCreateKernel(program.get(), "fill", nullptr));
  Ints y(10);
  ParallelFor(y.size(), runtime.Import(kernel.get()), Out(y));
  EXPECT_THAT(y, Each(8));
}

TEST_F(ProgramTest, AKernelKeepsItsRuntimeAlive) {
  const Program orphan = Runtime({.devices = "0"}).Compile(kFill, {"-DVALUE=8"});
  EXPECT_EQ(Filling(orphan), 8);
}

// The macro numbers the devices that have programs, of which these two are neighbours.
TEST(UnequalDevicesTest, OneThatCannotBuildIsLeftOutWithTheReason) {
  const Runtime runtime;
  const Program program =
      runtime.Compile(std::string("#if defined(CLUTIL_OWN_BINARY) && CLUTIL_OWN_BINARY % 2 == 0\n"
                                  "#error no doubles here\n#endif\n") +
                          kFill,
                      {"-DVALUE=1"});
  Ints y(10000);
  const Report report = ParallelFor(Shared(y.size()), program.GetKernel("fill"), Out(y));
  EXPECT_THAT(y, Each(1));
  EXPECT_THAT(report.devices, testing::Contains(testing::Field(&DeviceReport::left_out,
                                                               HasSubstr("no doubles here"))));
}

class CacheEmulatedTest : public EmulatedTest {
 protected:
  // PoCL finds a program in its own cache unless an include folder needs a temporary link.
  int Run(const char* options = "", const char* folder = "my headers") const {
    const Runtime fresh({.devices = "0", .cache_dir = cache.path()});
    return Filling(fresh.CompileFile(file, {options, {sources.path() / folder}}));
  }
  std::vector<std::filesystem::path> Entries(const char* label) const {
    std::vector<std::filesystem::path> files = cache.Files();
    std::erase_if(files, [&](const auto& one) {
      return !detail::LabelOfEntry(Contents(one)).starts_with(label);
    });
    return files;
  }
  uint64_t builds() const { return Count(&emulator::Counters::builds); }

  Folder cache;
  Folder sources;
  std::filesystem::path header = sources.Write("value.h", "#ifndef VALUE\n#define VALUE 1\n#endif");
  std::filesystem::path file =
      sources.Write("fill.cl", std::string("#include \"value.h\"\n") + kFill);
};

TEST_F(CacheEmulatedTest, SavesABuildButIsNeverStale) {
  EXPECT_EQ(Run(), 1);
  const uint64_t before = builds();
  EXPECT_EQ(Run(), 1);
  EXPECT_EQ(builds(), before);

  EXPECT_EQ(Run("-DVALUE=2"), 2);
  const auto written = std::filesystem::last_write_time(header);
  sources.Write("value.h", "#ifndef VALUE\n#define VALUE 3\n#endif");
  std::filesystem::last_write_time(header, written);
  EXPECT_EQ(Run(), 3);
}

TEST_F(CacheEmulatedTest, LeavesTheBinaryToADriverThatKeepsIt) {
  const uint64_t before = builds();
  EXPECT_EQ(Run("", "plain"), 1);
  EXPECT_EQ(builds(), before + 2);
  EXPECT_EQ(Run("", "plain"), 1);
  EXPECT_EQ(builds(), before + 3);
}

TEST_F(CacheEmulatedTest, NoticesOptionsThatADriverTakesFromTheEnvironment) {
  EXPECT_EQ(Run(), 1);
  const Variable flags("AMD_OCL_BUILD_OPTIONS_APPEND", "-O0");
  EXPECT_EQ(Run(), 1);
  EXPECT_EQ(Entries("emulated").size(), 2);
}

TEST_F(CacheEmulatedTest, ADamagedEntryIsRebuilt) {
  EXPECT_EQ(Run(), 1);
  ASSERT_EQ(Entries("emulated").size(), 1);
  const std::filesystem::path entry = Entries("emulated")[0];
  std::string flipped = Contents(entry);
  flipped[flipped.size() / 2] ^= 1;
  for (const std::string& damaged : {flipped, flipped.substr(0, 100), std::string()}) {
    detail::WriteFile(entry, damaged);
    const uint64_t before = builds();
    EXPECT_EQ(Run(), 1);
    EXPECT_GT(builds(), before);
  }
}

TEST_F(CacheEmulatedTest, RuntimesMayFillItAtOnce) {
  std::vector<std::jthread> threads(3);
  for (std::jthread& thread : threads) thread = std::jthread([&] { EXPECT_EQ(Run(), 1); });
  threads.clear();
  EXPECT_EQ(cache.Files().size(), Entries("emulated").size() + 2)
      << "a summary and a model, and none half written";
  EXPECT_EQ(Entries("summary").size(), 1);
}

TEST_F(CacheEmulatedTest, AnUnwritableFolderCostsOnlyTime) {
  const Runtime fresh({.devices = "0", .cache_dir = file / "below a file"});
  EXPECT_EQ(Filling(fresh.Compile(kFill, {"-DVALUE=8"})), 8);
}

}  // namespace
}  // namespace clutil::test
