#include <stdexcept>

#include "support/loop_test.hpp"

namespace clutil::test {
namespace {

class DeviceViewTest : public LoopTest {
 protected:
  static constexpr size_t kLength = 10000;

  static void Copy(Chunk& chunk, const Array<int32_t>& from, Array<int32_t>& to) {
    const DeviceView in = chunk.Read(from, chunk.range());
    const DeviceView out = chunk.Write(to, chunk.range());
    EXPECT_EQ(clEnqueueCopyBuffer(chunk.queue(), in.buffer, out.buffer, 4 * in.offset,
                                  4 * out.offset, 4 * chunk.range().size(), 0, nullptr, nullptr),
              CL_SUCCESS);
  }
  static Ints Values(const Array<int32_t>& array) {
    const auto view = array.Read();
    return {view.begin(), view.end()};
  }

  /// Over the devices with memory of their own.
  uint64_t Moved(const Report& report, uint64_t DeviceReport::*bytes) const {
    uint64_t total = 0;
    for (size_t i = 0; i < device_count(); ++i)
      total += shares_memory(i) ? 0 : report.devices[i].*bytes;
    return total;
  }

  Array<int32_t> x{runtime, Iota(kLength)};
  Array<int32_t> y{runtime, kLength};
};

TEST_F(DeviceViewTest, CommandsSeeWhatKernelsWroteAndKernelsWhatCommandsDid) {
  const Kernel add = Plain("add");
  ParallelFor(Shared(kLength), add, 5, x);
  ParallelFor(runtime, Chopped(kLength, 700), [&](Chunk& chunk) { Copy(chunk, x, y); });
  ParallelFor(Shared(kLength), add, 2, y);
  EXPECT_EQ(Values(y), Iota(kLength, 7));
  EXPECT_EQ(Values(x), Iota(kLength, 5));
}

TEST_F(DeviceViewTest, ALaunchInTheSameBodyFollowsTheCommands) {
  const Kernel add = Plain("add");
  ParallelFor(runtime, Chopped(kLength), [&](Chunk& chunk) {
    Copy(chunk, x, y);
    chunk.Launch(add, 3, y);
    Copy(chunk, y, x);
  });
  EXPECT_EQ(Values(x), Iota(kLength, 3));
}

TEST_F(DeviceViewTest, ElementsThatADeviceHasAreNotSentAgain) {
  const auto copy = [&](Chunk& chunk) { Copy(chunk, x, y); };
  ParallelFor(runtime, Shared(kLength), copy);
  EXPECT_EQ(Moved(ParallelFor(runtime, Shared(kLength), copy), &DeviceReport::bytes_up), 0U);
  EXPECT_EQ(Values(y), Iota(kLength));
}

TEST_F(DeviceViewTest, ResultsStayOnTheDevicesWithoutRecovery) {
  const Runtime own({.adopt = AtLeastTwoDevices(), .recover_arrays = false});
  const Array<int32_t> from(own, Iota(kLength));
  Array<int32_t> to(own, kLength);
  const Report report =
      ParallelFor(own, Shared(kLength), [&](Chunk& chunk) { Copy(chunk, from, to); });
  EXPECT_EQ(Moved(report, &DeviceReport::bytes_down), 0U);
  EXPECT_EQ(Values(to), Iota(kLength));
}

TEST_F(DeviceViewTest, ADeviceThatKeepsNoArraysGetsACopy) {
  const Runtime own({.adopt = AtLeastTwoDevices(), .stage_everything = true});
  const Array<int32_t> from(own, Iota(kLength));
  Array<int32_t> to(own, kLength);
  ParallelFor(own, Chopped(kLength), [&](Chunk& chunk) { Copy(chunk, from, to); });
  EXPECT_EQ(Values(to), Iota(kLength));
}

TEST_F(DeviceViewTest, ABodyThatThrowsLosesNothingThatItHadNotWritten) {
  ParallelFor(Shared(kLength), Plain("add"), 5, x);
  const auto body = [&](Chunk& chunk) {
    chunk.Write(x, chunk.range());
    throw std::runtime_error("enough");
  };
  EXPECT_THROW(ParallelFor(runtime, Shared(kLength), body), std::runtime_error);
  EXPECT_EQ(Values(x), Iota(kLength, 5));
}

TEST_F(DeviceViewTest, MistakesAreNamed) {
  const auto in_body = [&](const std::function<void(Chunk&)>& body) {
    return [this, body] { ParallelFor(runtime, 1, body); };
  };
  const Array<int32_t> foreign(Runtime(), 1);
  EXPECT_THAT(in_body([&](Chunk& chunk) {
                chunk.Read(x, {0, kLength + 1});
              }),
              Refuses("not among"));
  EXPECT_THAT(in_body([&](Chunk& chunk) { chunk.Read(foreign); }), Refuses("another Runtime"));
  EXPECT_THAT(in_body([&](Chunk& chunk) { Copy(chunk, x, x); }), Refuses("twice"));
  const auto view = y.Read();
  EXPECT_THAT(in_body([&](Chunk& chunk) { chunk.Write(y, {0, 1}); }), Refuses("host has open"));
}

}  // namespace
}  // namespace clutil::test
