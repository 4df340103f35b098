// Running the analyser, and all that can go wrong with it.

#include "footprint/summaries.hpp"

namespace clutil::test {
namespace {

using detail::Analyser;
using testing::AllOf;

constexpr const char* kFill = "kernel void fill(global int* y) { y[get_global_id(0)] = 1; }";

// With a script in place of clang.
std::string FailureWith(const std::string& script, Analyser analyser = Analyser::BuiltIn()) {
  const Folder folder;
  analyser.clang = folder.Write("clang", "#!/bin/sh\n" + script);
  std::filesystem::permissions(analyser.clang, std::filesystem::perms::owner_all);
  return Summarise(kFill, {}, analyser).failure;
}

TEST(AnalyserTest, AMissingOrBrokenProgramIsNamed) {
  Analyser analyser = Analyser::BuiltIn();
  analyser.helper = "not a program";
  EXPECT_THAT(Summarise(kFill, {}, analyser).failure,
              HasSubstr("clutil-analyser cannot be started"));
  analyser.clang = "/no/such/clang";
  EXPECT_THAT(Summarise(kFill, {}, analyser).failure,
              HasSubstr("/no/such/clang cannot be started: No such file"));
  EXPECT_THAT(FailureWith("kill -SEGV $$"), HasSubstr("clang crashed"));
  EXPECT_THAT(FailureWith("exit 0"), HasSubstr("clutil-analyser failed"));
  EXPECT_THAT(Summarise("kernel void k() { x; }").failure,
              AllOf(HasSubstr("<source>:1"), HasSubstr("undeclared")));
}

TEST(AnalyserTest, IsStoppedAtItsLimits) {
  Analyser analyser = Analyser::BuiltIn();
  analyser.time_limit = std::chrono::milliseconds(1);
  EXPECT_THAT(FailureWith("while :; do :; done", analyser), HasSubstr("took more than 0.001 s"));
  analyser = Analyser::BuiltIn();
  analyser.memory_limit = 16 << 20;
  EXPECT_THAT(FailureWith("x=y; while :; do x=$x$x; done", analyser),
              testing::ContainsRegex("failed|more than 16 MiB"));
}

TEST(AnalyserTest, OutputThatIsNoSummaryIsRefused) {
  std::vector<detail::footprint::Summary> kernels = Summarise(kFill).kernels;
  const std::string bytes = EncodeSummaries(kernels);
  EXPECT_TRUE(detail::footprint::DecodeSummaries(bytes));
  EXPECT_FALSE(detail::footprint::DecodeSummaries(bytes.substr(0, bytes.size() - 1)));
  kernels[0].nodes.back().operands[0] = static_cast<uint32_t>(kernels[0].nodes.size() - 1);
  EXPECT_FALSE(detail::footprint::DecodeSummaries(EncodeSummaries(kernels)));
}

TEST(AnalyserTest, ASummaryIsCachedButAFailureIsNot) {
  const Folder folder;
  const detail::ProgramCache cache(folder.path());
  const auto source = detail::SourceTree::OfText(kFill, {});
  Analyser hasty = Analyser::BuiltIn();
  hasty.time_limit = {};
  EXPECT_NE(hasty.Summarise(source, "", 64, cache).failure, "");
  EXPECT_EQ(Analyser::BuiltIn().Summarise(source, "", 64, cache).failure, "");
  EXPECT_EQ(hasty.Summarise(source, "", 64, cache).failure, "");
  EXPECT_NE(hasty.Summarise(source, "#define OTHER", 64, cache).failure, "");
}

TEST(AnalyserTest, ASourceThatDriversMayReadOtherwiseIsNotAnalysed) {
  EXPECT_THAT(Summarise("#define JOIN(a, b) a##b\n#if JOIN(__NV, _CL)\n#endif").failure,
              HasSubstr("pastes"));
  EXPECT_THAT(Summarise("#include HEADER", {"-DHEADER=<a.h>"}).failure,
              HasSubstr("only to the driver"));
}

TEST(AnalyserTest, AKernelThatItCannotFollowLeavesTheOthersKnown) {
  const detail::ProgramSummary program = Summarise(std::string(kFill) + R"(
    kernel void jumps(global int* y) { int j = 0; if (y[0]) goto inside; for (; j < 9; ++j) { y[j] = 1; inside:; } })");
  ASSERT_EQ(program.kernels.size(), 2);
  EXPECT_EQ(program.kernels[0].why_unknown, "");
  EXPECT_THAT(program.kernels[1].why_unknown, HasSubstr("<source>:2: a goto enters a loop"));
}

TEST(AnalyserTest, FindsEffectsAndProgramScopeVariables) {
  const detail::ProgramSummary program = Summarise(R"(global int total;
    kernel void prints(void) { printf("!"); }
    kernel void counts(global int* y) { y[0] = ++total; })");
  ASSERT_EQ(program.kernels.size(), 2) << program.failure;
  const detail::KernelFootprint prints = detail::FindFootprint(program.kernels[0], CallOf({1}, {}));
  const detail::KernelFootprint counts = detail::FindFootprint(program.kernels[1], CallOf({1}, {}));
  EXPECT_EQ(prints.effect + prints.program_state, "<source>:2: the kernel calls printf");
  EXPECT_EQ(counts.effect + counts.program_state, "<source>:3: total is a program-scope variable");
}

TEST(AnalyserTest, AssemblyMayUseAnArrayThatItIsGivenAsAnInteger) {
  const detail::ProgramSummary program = Summarise(R"(
    kernel void store(global int* y, global int* unused) { __asm__ volatile("" :: "r"((ulong)y)); })");
  ASSERT_EQ(program.kernels.size(), 1) << program.failure;
  ASSERT_EQ(program.kernels[0].accesses.size(), 1);
  EXPECT_EQ(program.kernels[0].accesses[0].parameter, 0);
  EXPECT_TRUE(program.kernels[0].accesses[0].reads && program.kernels[0].accesses[0].writes);
}

}  // namespace
}  // namespace clutil::test
