#include <array>
#include <clutil/devices/queue.hpp>

#include "devices/calls.hpp"
#include "devices/discovery.hpp"
#include "devices/event.hpp"
#include "support/scratch.hpp"

namespace clutil::detail {
namespace {

using test::Refuses, testing::ElementsAre;

class ObjectsTest : public testing::Test {
 protected:
  Device device{DiscoverDevices().at(0).info.id};
  Queue queue{device};
  std::array<int, 4> values{1, 2, 3, 4};
  std::span<std::byte> bytes = std::as_writable_bytes(std::span(values));
};

TEST_F(ObjectsTest, EachCopyHoldsOneReference) {
  const Buffer buffer(device, 16);
  const auto references = [&] {
    return Query<cl_uint>(clGetMemObjectInfo, buffer.get(), CL_MEM_REFERENCE_COUNT);
  };
  {
    const Buffer from_raw(buffer.get());
    auto first = Handle<cl_mem>::Share(buffer.get());
    const auto adopted = Handle<cl_mem>::Adopt(first.release());
    first = adopted;
    EXPECT_EQ(references(), 4);
  }
  EXPECT_EQ(references(), 1);
}

TEST_F(ObjectsTest, ABufferKeepsWhatIsWrittenAndRefusesWhatDoesNotFit) {
  const Buffer buffer(device, 16, values.data());
  queue.Write(buffer, bytes.first(8), 8);
  queue.Read(buffer, bytes);
  EXPECT_THAT(values, ElementsAre(1, 2, 1, 2));
  EXPECT_THAT([&] { queue.Read(buffer, bytes, 4); }, Refuses("offset 4", "16"));
  EXPECT_THAT([&] { Buffer(device, 0); }, Refuses("0 bytes", "CL_INVALID_BUFFER_SIZE"));
  EXPECT_THAT([&] { Image{buffer.get()}; }, Refuses("is a buffer"));
}

TEST_F(ObjectsTest, AnImageOfAnyDimensionsKeepsItsPixels) {
  for (const Image::Extent& extent : {Image::Extent{4}, {2, 2}, {1, 2, 2}}) {
    const Image image(device, {CL_R, CL_SIGNED_INT32}, extent);
    EXPECT_EQ(image.extent(), extent);
    queue.Write(image, bytes);
    values = {};
    queue.Read(Image(image.get()), bytes);
    EXPECT_THAT(values, ElementsAre(1, 2, 3, 4));
    EXPECT_THAT([&] { queue.Read(image, bytes.first(4)); }, Refuses("16 bytes"));
  }
}

TEST_F(ObjectsTest, AnImageThatIsTooLargeIsToldWhatFits) {
  constexpr size_t kHuge = size_t{1} << 30;
  const auto make = [&](Image::Extent extent) {
    return [this, extent] { Image(device, {CL_R, CL_SIGNED_INT32}, extent); };
  };
  const auto widest = Query<size_t>(clGetDeviceInfo, device.id(), CL_DEVICE_IMAGE2D_MAX_WIDTH);
  EXPECT_NO_THROW(make({widest, 1})());
  EXPECT_THAT(make({widest + 1, 1}), Refuses("too wide", "at most " + std::to_string(widest)));
  EXPECT_THAT(make({kHuge}), Refuses("too wide"));
  EXPECT_THAT(make({2, kHuge}), Refuses("2x1073741824 pixels", "too high"));
  EXPECT_THAT(make({2, 2, kHuge}), Refuses("too deep"));
}

TEST_F(ObjectsTest, AContextMustContainItsDevice) {
  cl_device_id other = DiscoverDevices().at(1).info.id;
  EXPECT_THAT([&] { Device(device.context(), other); }, Refuses("not in the given context"));
  EXPECT_THAT([] { Device{nullptr}; }, Refuses("null"));
}

TEST_F(ObjectsTest, AnExtensionIsMatchedWhole) {
  const DeviceInfo info{.extensions = "cl_khr_fp64 cl_khr_icd"};
  EXPECT_TRUE(info.Supports("cl_khr_fp64") && info.Supports("cl_khr_icd"));
  EXPECT_FALSE(info.Supports("cl_khr_fp"));
}

TEST_F(ObjectsTest, PollingForAnEventWaitsAsBlockingDoes) {
  const Buffer buffer(device, 16, values.data());
  values = {};
  const Event read = Event::Enqueue("read", {}, clEnqueueReadBuffer, queue.get(), buffer.get(),
                                    CL_FALSE, 0U, 16U, values.data());
  Drain(queue.get(), {.waits_spin = true});
  read.Wait({.waits_spin = true});
  EXPECT_THAT(values, ElementsAre(1, 2, 3, 4));
}

}  // namespace
}  // namespace clutil::detail
