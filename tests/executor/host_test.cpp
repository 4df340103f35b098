#include <mutex>
#include <set>
#include <thread>

#include "devices/host_device.hpp"
#include "executor/variant_test.hpp"

namespace clutil::test {
namespace {

using HostTest = VariantTest;

void Sum(Range range, const int* x, int* total) {
  for (uint64_t i = range.begin; i < range.end; ++i) *total += x[i];
}

/// C++ on every CPU, and the kernel on the other devices.
template <class Callable>
Kernel Mixed(const Runtime& runtime, const char* kernel, Callable callable) {
  return runtime.Combine(
      kernel,
      {{"c++", callable},
       Variant("opencl", runtime.Compile(kernels::kVariants), kernel).Only(DeviceType::kGpu)});
}

void ExpectEveryKindOfAccess(const Runtime& runtime) {
  constexpr int kCount = 9001;
  const Ints x = Iota(kCount);
  for (const Loop& loop : {Loop(kCount), Shared(kCount), Chopped(kCount, 500)}) {
    AddOnce(loop, Mixed(runtime, "add", Add), kCount);

    Ints total{5};
    ParallelFor(loop, Mixed(runtime, "sum", Sum), In(x), Reduce(total, std::plus{}, 0));
    EXPECT_THAT(total, ElementsAre(5 + kCount * (kCount - 1) / 2));

    Ints reversed(kCount);
    ParallelFor(loop, Mixed(runtime, "reverse", Reverse), In(x), Out(reversed).Scattered(), kCount);
    EXPECT_EQ(reversed, Ints(x.rbegin(), x.rend()));

    Ints pairs(2 * size_t{kCount}, 1);
    ParallelFor(loop, Mixed(runtime, "add", Add), In(x), InOut(Column(pairs, 2, 0)), kCount);
    for (size_t i = 0; i < pairs.size(); ++i) ASSERT_EQ(pairs[i], i % 2 == 0 ? 1 + i / 2 : 1) << i;
  }
}

TEST_F(HostTest, SharesALoopWithTheSameArraysAndReductions) { ExpectEveryKindOfAccess(runtime); }

TEST_F(HostTest, FindsAnArrayWhereverTheLastLoopLeftIt) {
  const Ints x = Iota(6000);
  Array<int> y(runtime, x.size());
  const Kernel both = runtime.Combine("add", {Named("add"), {"c++", Add}});
  for (const char* variant : {"add", "c++", "add", "c++"}) {
    ParallelFor(Shared(x.size()), both.GetVariant(variant), In(x), InOut(y), 6000);
  }
  const auto result = y.Read();
  for (size_t i = 0; i < x.size(); ++i) ASSERT_EQ(result[i], 4 * x[i]) << i;
}

TEST_F(HostTest, GetsExactlyTheLoopsIndicesOnNoMoreThreadsThanItsDeviceHasUnits) {
  const auto cpu = std::ranges::find_if(runtime.devices(), IsCpu);
  const bool host = cpu == runtime.devices().end();
  const Runtime one(host ? RuntimeOptions{.devices = "host"} : RuntimeOptions{.adopt = {*cpu}});
  std::mutex mutex;
  std::set<std::thread::id> threads;
  Ints rows(1010);
  const auto count = [&](Range range, int* counts, int* scratch) {
    scratch[3] = 1;
    for (uint64_t i = range.begin; i < range.end; ++i) counts[i] += scratch[3];
    const std::scoped_lock lock(mutex);
    threads.insert(std::this_thread::get_id());
  };
  ParallelFor(Loop(7, 1003).Offset(7).WorkGroup(4, 8), one.Combine("count", {{"c++", count}}),
              InOut(rows).PerIndex(1), Local<int>(4));
  Ints expected(7, 0);
  expected.resize(rows.size(), 1);
  EXPECT_EQ(rows, expected);
  EXPECT_LE(threads.size(), host ? detail::UsableCores() : cpu->info().compute_units);
}

TEST_F(HostTest, WhatItThrowsEndsTheLoopAndLeavesTheRuntimeUsable) {
  const auto failing = [](Range range, const int*, int*, int) {
    if (range.begin <= 700 && range.end > 700) throw std::domain_error("no");
  };
  EXPECT_THROW(AddOnce(Chopped(5000), runtime.Combine("k", {{"c++", failing}}), 5000),
               std::domain_error);
  AddOnce(5000, runtime.Combine("k", {{"c++", Add}}), 5000);
}

TEST_F(HostTest, ItsArgumentsAreCheckedLikeAKernels) {
  const Kernel kernel = runtime.Combine("k", {{"c++", Add}});
  std::vector<float> floats(8);
  Ints ints(8);
  EXPECT_THAT([&] { ParallelFor(8, kernel, In(floats), Out(ints), 8); },
              Refuses("argument 0", "float"));
  EXPECT_THAT([&] { ParallelFor(9, kernel, In(Iota(9)), Out(ints).PerIndex(1), 9); },
              Refuses("needs 9 elements"));
}

TEST(HostEmulatedTest, TakesAPlaceOfItsOwnWhereNoDeviceIsACpuAndItIsSelected) {
  const Runtime with({.devices = "gpu,host"});
  ExpectEveryKindOfAccess(with);
  const Report report = AddOnce(Shared(300), Mixed(with, "add", Add), 300);
  ASSERT_EQ(report.devices.size(), 3);
  EXPECT_EQ(report.devices[2].name, "host");
  EXPECT_EQ(report.devices[2].items, 100);
  EXPECT_EQ(AddOnce(300, with.Compile(kernels::kVariants).GetKernel("add"), 300).devices.size(), 2);

  const Runtime without({.devices = "gpu"});
  EXPECT_EQ(AddOnce(300, Mixed(without, "add", Add), 300).devices.size(), 2);
  const Runtime beside_cpu;
  EXPECT_EQ(AddOnce(300, Mixed(beside_cpu, "add", Add), 300).devices.size(), 3);
}

TEST(NoPlatformTest, ACppVariantRunsAllTheSame) {
  for (const RuntimeOptions& options :
       {RuntimeOptions{.require_opencl = false}, RuntimeOptions{.devices = "host"},
        RuntimeOptions{.check = true, .require_opencl = false}}) {
    const Runtime runtime(options);
    EXPECT_THAT(runtime.devices(), IsEmpty());
    ExpectEveryKindOfAccess(runtime);
    const HostVector<int> x(runtime, 10, 3);
    Array<int> y(runtime, 10);
    ParallelFor(10, Mixed(runtime, "add", Add), In(x), InOut(y), 10);
    EXPECT_EQ(y.Read()[9], 3);
  }
}

TEST(NoPlatformTest, WhatNeedsOpenClSaysSo) {
  const Runtime runtime({.require_opencl = false});
  const Program program = runtime.Compile(kernels::kVariants);
  EXPECT_THAT([&] { program.GetKernel("add"); }, Refuses("needs an OpenCL device"));
  EXPECT_THAT(
      [&] {
        AddOnce(8, runtime.Combine("k", {{"opencl", program, "add"}}), 8);
      },
      Refuses("no C++ variant"));
  EXPECT_THAT([&] { ParallelFor(runtime, 8, [](Chunk&) {}); },
              Refuses("a body needs an OpenCL device"));
  EXPECT_THAT([] { Runtime({.devices = "gpu", .require_opencl = false}); },
              Refuses("no OpenCL platform"));
}

}  // namespace
}  // namespace clutil::test
