#include "virtual_device/plain_test.hpp"

namespace clutil::test {
namespace {

class VirtualImageTest : public PlainTest {
 protected:
  static constexpr size_t kCorner[] = {0, 0, 0};
  static constexpr size_t kSize[] = {8, 4, 1};
  static constexpr size_t kChannels = 4 * kSize[0] * kSize[1];

  Handle<cl_mem> ImageOf(Ints channels) const {
    const cl_image_format format{CL_RGBA, CL_SIGNED_INT32};
    const cl_image_desc shape{CL_MEM_OBJECT_IMAGE2D, kSize[0], kSize[1]};
    return Create("make an image", clCreateImage, context.get(), CL_MEM_COPY_HOST_PTR, &format,
                  &shape, channels.data());
  }
  void Brighten(const Handle<cl_mem>& from, const Handle<cl_mem>& to) {
    const auto sampler = Create("make a sampler", clCreateSampler, context.get(), CL_FALSE,
                                CL_ADDRESS_CLAMP, CL_FILTER_NEAREST);
    const Handle<cl_kernel> brighten = KernelNamed("brighten");
    Set(brighten, from.get(), sampler.get(), to.get());
    Check(clEnqueueNDRangeKernel(queue.get(), brighten.get(), 2, nullptr, kSize, nullptr, 0,
                                 nullptr, nullptr),
          "launch");
  }
};

TEST_F(VirtualImageTest, KernelsAndTransfersSeeEachOthersPixels) {
  const Handle<cl_mem> a = ImageOf(Iota(kChannels)), b = ImageOf(Ints(kChannels));
  Brighten(a, b);
  Brighten(b, a);
  const Ints colour{-1, -2, -3, -4};
  const size_t second_row[] = {1, 1, 0}, one[] = {1, 1, 1};
  Check(
      clEnqueueFillImage(queue.get(), a.get(), colour.data(), second_row, one, 0, nullptr, nullptr),
      "fill");
  Brighten(a, b);
  const Handle<cl_mem> buffer = BufferOf(Ints(kChannels));
  Check(clEnqueueCopyImageToBuffer(queue.get(), b.get(), buffer.get(), kCorner, kSize, 0, 0,
                                   nullptr, nullptr),
        "copy");
  Ints expected = Iota(kChannels, 3);
  for (size_t i = 0; i < 4; ++i) expected[4 * (kSize[0] + 1) + i] = colour[i] + 1;
  EXPECT_EQ(Values(buffer), expected);
}

TEST_F(VirtualImageTest, AnImageIsNoBufferAndHasEdges) {
  const Handle<cl_mem> image = ImageOf(Iota(kChannels));
  Ints channels(kChannels);
  const size_t beyond[] = {1, 0, 0};
  EXPECT_EQ(clEnqueueReadImage(queue.get(), image.get(), CL_TRUE, beyond, kSize, 0, 0,
                               channels.data(), 0, nullptr, nullptr),
            CL_INVALID_VALUE);
  EXPECT_THAT([&] { Values(image); }, Refuses("CL_INVALID_MEM_OBJECT"));
  EXPECT_THAT([&] { Brighten(BufferOf({1}), image); }, Refuses("CL_INVALID_MEM_OBJECT"));
}

}  // namespace
}  // namespace clutil::test
