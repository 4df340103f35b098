// Whatever source plain OpenCL takes gives the same result in a loop that is split.

#include "devices/calls.hpp"
#include "support/loop_test.hpp"

namespace clutil::test {
namespace {

class SourceTest : public LoopTest {
 protected:
  static constexpr size_t kItems = 1024;

  template <class T = int32_t>
  static std::vector<T> Filled(const Program& program) {
    std::vector<T> y(kItems);
    ParallelFor(Shared(Loop(kItems).WorkGroup(64)), program.GetKernel("fill"), y);
    return y;
  }
};

TEST_F(SourceTest, MacrosThatWrapOrRemoveWorkItemFunctionsSeeTheWholeLoop) {
  const Ints y = Filled(runtime.Compile(R"(
      #define get_group_id(d) ((int)get_group_id(d))
      #undef get_num_groups
      kernel void fill(global int* y) {
        y[get_global_id(0)] = get_group_id(0) + 100 * get_num_groups(0) + 10000 * get_global_size(0);
      })",
                                        {"-Dget_global_size=get_global_size"}));
  for (size_t i = 0; i < kItems; ++i) ASSERT_EQ(y[i], i / 64 + 1600 + 10000 * kItems) << i;
}

TEST_F(SourceTest, MacrosDoNotReachGeneratedCode) {
  const Program program = runtime.Compile(R"(
      #define double float
      #define ulong uchar
      typedef double real;
      kernel void fill(global real* y) { y[get_global_id(0)] = get_global_id(0); }
      #define fill other
      #define real short
      #define char int
      #define float2 *
      #define sizeof(type) 1
      #pragma pack(1))");
  const std::vector<float> y = Filled<float>(program);
  for (size_t i = 0; i < kItems; ++i) ASSERT_EQ(y[i], static_cast<float>(i));
  EXPECT_THAT([&] { Filled(program); }, Refuses("real"));
}

TEST_F(SourceTest, ATypeWithoutASizeLeavesTheOthersChecked) {
  const Program program = runtime.Compile(R"(
      struct state;
      kernel void other(global struct state* state) {}
      typedef int cell;
      kernel void fill(global cell* y) { y[get_global_id(0)] = get_global_id(0); })");
  EXPECT_EQ(Filled(program), Iota(kItems));
  EXPECT_THAT([&] { Filled<float>(program); }, Refuses("cell"));
}

TEST_F(SourceTest, ItEndsAtItsTerminatorAndMayNameTypesThatTheDeviceLacks) {
  if (runtime.devices()[0].info().Supports("cl_khr_fp16")) GTEST_SKIP();
  constexpr char kText[] =
      "typedef int half4; kernel void fill(global half4* y) { y[get_global_id(0)] = 7; }";
  EXPECT_THAT(Filled(runtime.Compile(std::string_view(kText, sizeof kText))), Each(7));
}

TEST_F(SourceTest, AKernelKeepsItsSizeOfSubGroup) {
  if (!runtime.devices()[0].info().Supports("cl_intel_required_subgroup_size")) GTEST_SKIP();
  EXPECT_THAT(Filled(runtime.Compile(R"(
      __attribute__((intel_reqd_sub_group_size(4)))
      kernel void fill(global int* y) { y[get_global_id(0)] = sub_group_reduce_add(1); })")),
              Each(4));
}

TEST_F(SourceTest, TheWorkingFolderIsSearchedLast) {
  const Folder folder;
  const auto main = folder.Write("kernels/fill.cl", R"(
      #include "gain.h"
      # include <bias.h>
      #include "local.h"
      kernel void fill(global int* y) { y[get_global_id(0)] = GAIN + BIAS + LOCAL; })");
  folder.Write("include/gain.h", "#define GAIN 1");
  folder.Write("include/bias.h", "#define BIAS 10");
  folder.Write("gain.h", "#define GAIN 2");
  folder.Write("bias.h", "#define BIAS 20");
  folder.Write("kernels/bias.h", "#define BIAS 30");
  folder.Write("local.h", "#define LOCAL 100");
  const std::filesystem::path before = std::filesystem::current_path();
  std::filesystem::current_path(folder.path());
  const Runtime one({.devices = "0", .cache_dir = ""});
  EXPECT_NO_THROW(EXPECT_THAT(Filled(one.CompileFile(main, {"", {"include"}})), Each(111)));
  std::filesystem::current_path(before);
}

TEST_F(SourceTest, AProgramIsImportedWhateverItsDriverMadeOfItsOptions) {
  const Runtime one({.devices = "0"});
  const char* text = "kernel void fill(global int* y) { y[get_global_id(0)] = GAIN; }";
  const auto program = detail::Create("create a program", clCreateProgramWithSource,
                                      one.devices()[0].context(), 1U, &text, nullptr);
  ASSERT_EQ(clBuildProgram(program.get(), 0, nullptr, "-cl-denorms-are-zero -g -DGAIN=3", nullptr,
                           nullptr),
            CL_SUCCESS);
  EXPECT_THAT(Filled(one.Import(program.get())), Each(3));
}

// 512 items, the usual group on a CPU, would need 32 MiB of stack.
TEST_F(SourceTest, AGroupThatWeChooseHasRoomForItsPrivateArrays) {
  const Runtime one({.devices = "0"});
  if (one.devices()[0].info().type != DeviceType::kCpu) GTEST_SKIP();
  const Kernel fill = one.Compile(R"(
      int pick(int i) {
        volatile int table[16384];
        table[i % 16384] = i;
        return table[i % 16384];
      }
      kernel void fill(global int* y) { y[get_global_id(0)] = pick(get_global_id(0)); })")
                          .GetKernel("fill");
  Ints y(1 << 16);
  ParallelFor(Shared(y.size()), fill, y);
  EXPECT_EQ(y, Iota(y.size()));
}

}  // namespace
}  // namespace clutil::test
