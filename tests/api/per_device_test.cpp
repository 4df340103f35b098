#include <atomic>
#include <mutex>
#include <stdexcept>

#include "support/loop_test.hpp"

namespace clutil::test {
namespace {

using PerDeviceTest = LoopTest;

TEST_F(PerDeviceTest, MakesOneValuePerDeviceOnFirstUse) {
  std::atomic<size_t> made = 0;
  const PerDevice<std::atomic<uint64_t>> indices([&](const Device&) { return ++made * 0; });
  EXPECT_EQ(made, 0);
  const Report report = ParallelFor(runtime, Chopped(20000), [&](Chunk& chunk) {
    indices[chunk.device()] += chunk.range().size();
  });
  EXPECT_EQ(made, device_count());
  for (size_t i = 0; i < device_count(); ++i) {
    EXPECT_EQ(indices[runtime.devices()[i]], report.devices[i].items);
  }
}

TEST_F(PerDeviceTest, CarriesImagesSamplersAndRawBuffersIntoAKernel) {
  const Ints pixels = Iota(4000);
  const int hundred = 100;
  const PerDevice image([&](const Device& device) {
    return Image(device, {CL_R, CL_SIGNED_INT32}, {4000, 1}, pixels.data());
  });
  const PerDevice sampler(
      [](const Device& device) { return Sampler(device, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST); });
  const PerDevice owner([&](const Device& device) { return Buffer(device, 4, &hundred); });
  const PerDevice raw([&](const Device& device) { return owner[device].get(); });
  Ints y(pixels.size());
  ParallelFor(Shared(y.size()), Plain("sample"), image, sampler, raw, Out(y));
  EXPECT_EQ(y, Iota(y.size(), 100));
  EXPECT_THAT([&] { ParallelFor(1, Plain("sample"), owner, sampler, raw, Out(y)); },
              Refuses("PerDevice<Image>"));
}

TEST_F(PerDeviceTest, CarriesAPlainValue) {
  const PerDevice position([&](const Device& device) {
    return static_cast<int>(std::ranges::find(runtime.devices(), device) -
                            runtime.devices().begin());
  });
  Ints y(12000);
  const Report report = ParallelFor(Shared(y.size()), Plain("add"), position, InOut(y));
  for (size_t i = 0; i < device_count(); ++i) {
    EXPECT_EQ(std::ranges::count(y, static_cast<int>(i)), report.devices[i].items);
  }
}

TEST_F(PerDeviceTest, WhatMakingThrowsEndsTheLoop) {
  const PerDevice broken([](const Device&) -> int { throw std::domain_error("mine"); });
  Ints y(12000);
  EXPECT_THROW(ParallelFor(Chopped(y.size()), Plain("add"), broken, InOut(y)), std::domain_error);
  EXPECT_THAT(y, Each(0));
}

}  // namespace
}  // namespace clutil::test
