#include "compat/compat_test.hpp"

namespace old_style {
namespace {

using MemoryTest = Initialized;

TEST_F(MemoryTest, AGridIsRoundedUpInEachDimension) {
  const Buffer out(24);
  clUtilEnqueueKernel(std::string("sizes"), clUtilGrid(size_t{5}, 4, short{3}, 2U, 1L, 1), out);
  EXPECT_THAT(ContentsOf(out, 6), ElementsAre(8, 4, 1, 4, 2, 1));
  EXPECT_THAT([] { clUtilGrid(8, 0); }, Refuses("local size 0"));
  EXPECT_THAT([] { clUtilGrid(8, 1, -1, 1); }, Refuses("global size -1"));
}

TEST_F(MemoryTest, PointersTemporariesAndHandlesAreArguments) {
  Buffer buffer = Holding(Ints(10));
  Memory* const base = &buffer;
  const clUtilGrid grid(10, 4);
  clUtilEnqueueKernel("add", grid, &buffer, 1, 10);
  clUtilEnqueueKernel("add", grid, base, 2, 10);
  clUtilEnqueueKernel("add", grid, *base, 4, 10);
  clUtilEnqueueKernel("add", grid, Buffer(buffer), 8, 10);
  clUtilEnqueueKernel("add", grid, buffer.getMemHandle(), 16, 10);
  clUtilEnqueueKernel("add", clUtilGrid(0, 4), buffer, 32, 10);
  EXPECT_THAT(ContentsOf(buffer, 10), Each(31));
  clUtilEnqueueKernel("unpack", clUtilGrid(1, 1), buffer, std::pair(10, 200.0F),
                      cl_int4{{0, 0, 0, 3000}}, nullptr);
  EXPECT_THAT(ContentsOf(buffer, 1), ElementsAre(3211));
}

TEST_F(MemoryTest, AWrongArgumentIsNamed) {
  const Buffer buffer(40);
  const Buffer foreign(40, nullptr, Device::GetDevices()[0]);
  const auto adding = [](const auto&... all) {
    return [=] { clUtilEnqueueKernel("add", clUtilGrid(1, 1), all...); };
  };
  Ints host(1);
  EXPECT_THAT(adding(host.data(), 1, 1), Refuses("argument 0", "needs a Buffer"));
  EXPECT_THAT(adding(foreign, 1, 1), Refuses("argument 0", "another device"));
  EXPECT_THAT(adding(foreign.getMemHandle(), 1, 1), Refuses("argument 0", "another device"));
  EXPECT_THAT(adding(buffer), Refuses("takes 3"));
  EXPECT_THAT([] { clUtilEnqueueKernel("sampled", clUtilGrid(1, 1), size_t{17}); },
              Refuses("cl_sampler"));
  EXPECT_THAT(adding(buffer, buffer, 1), Refuses("argument 1", "given a Buffer"));
  EXPECT_THAT(adding(buffer, 1, size_t{1}), Refuses("argument 2", "8 bytes"));
  EXPECT_THAT(adding(buffer, 1, 1, 1), Refuses("takes 3"));
  EXPECT_THAT([&] { buffer.put(host.data(), 44); }, Refuses("44 bytes"));
  EXPECT_THAT([] { Buffer(0); }, Refuses("0 bytes"));
}

TEST_F(MemoryTest, AssignmentSharesAndPutAndGetCopy) {
  const Buffer source = Holding(Iota(10));
  Buffer shared(4);
  shared = source;
  EXPECT_EQ(shared.getMemHandle(), source.getMemHandle());
  const Buffer pinned(40, kCLUtilAllocPinnedBuffer);
  Ints host(8);
  const Buffer in_place(32, host.data(), Device::GetDevices()[0]);
  pinned.put(shared);
  EXPECT_EQ(source.getLastAccess(), pinned.getLastAccess());
  pinned.get(in_place);
  EXPECT_EQ(ContentsOf(in_place, 8), Iota(8));
  EXPECT_FALSE(pinned.isImage());
}

TEST_F(MemoryTest, CommandsOnTwoQueuesFollowEachOther) {
  const Ints x = Iota(5000);
  Ints y(x.size());
  const Buffer buffer(4 * x.size());
  const Device& device = Device::GetCurrentDevice();
  buffer.put(x.data());
  for (size_t i = 1; i <= 10; ++i) {
    device.setCommandQueue(i % 2);
    clUtilEnqueueKernel("add", clUtilGrid(x.size(), 8), buffer, i % 2 == 1 ? 5 : -5, 5000);
  }
  device.setCommandQueue(1);
  buffer.get(y.data());
  Device::Flush();
  device.finish();
  EXPECT_EQ(y, x);
}

TEST_F(MemoryTest, ImagesCopyAllOrTheirFirstPixels) {
  for (const Image& image :
       {Image(60, CL_RGBA, CL_UNSIGNED_INT8), Image(6, 10, CL_RGBA, CL_UNSIGNED_INT8),
        Image(3, 4, 5, CL_RGBA, CL_UNSIGNED_INT8)}) {
    const Ints ones(60, 1);
    Ints expected = Iota(31);
    image.put(ones.data());
    image.put(expected.data(), size_t{4} * 31);
    Device::Finish();
    expected.resize(60, 1);
    EXPECT_EQ(ContentsOf(image, 60), expected);
    EXPECT_TRUE(image.isImage());
    EXPECT_THAT([&] { image.put(ones.data(), 6); }, Refuses("a pixel has 4"));
  }
}

}  // namespace
}  // namespace old_style
