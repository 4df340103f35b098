#include <algorithm>
#include <bit>
#include <random>

#include "compat/compat_test.hpp"

namespace old_style {
namespace {

using Words = std::vector<cl_uint>;
constexpr cl_uint kGroups = 3;
constexpr std::array<cl_uint, 9> kLengths{1, 2, 7, 63, 64, 65, 255, 1000, 4097};

/// The parameter is the size of a group.
class RoutinesTest : public Initialized, public testing::WithParamInterface<cl_uint> {
 protected:
  Words Random(size_t count, cl_uint mask = UINT32_MAX) {
    Words words(count);
    for (cl_uint& word : words) word = static_cast<cl_uint>(random()) & mask;
    return words;
  }

  template <class Order>
  void ExpectSorted(const char* kernel, cl_uint length, cl_uint mask, Order order) {
    const Words keys = Random(size_t{kGroups} * length, mask);
    Words places(keys.size());
    std::iota(places.begin(), places.end(), 0);
    const Buffer key = Holding(keys), value = Holding(places);
    clUtilEnqueueKernel(kernel, grid, key, value, Buffer(4 * keys.size()), Buffer(4 * keys.size()),
                        length);
    for (auto part = places.begin(); part != places.end(); part += length) {
      std::ranges::stable_sort(part, part + length, order,
                               [&](cl_uint place) { return keys[place]; });
    }
    EXPECT_EQ(ContentsOf<cl_uint>(value, keys.size()), places) << kernel << ' ' << length;
    for (cl_uint& place : places) place = keys[place];
    EXPECT_EQ(ContentsOf<cl_uint>(key, keys.size()), places) << kernel << ' ' << length;
  }

  std::mt19937 random{1};
  size_t items = size_t{kGroups} * GetParam();
  clUtilGrid grid{items, GetParam()};
};

TEST_P(RoutinesTest, ScanIsInclusiveInEveryGroup) {
  Words words = Random(items);
  const Buffer buffer = Holding(words);
  clUtilEnqueueKernel("scan", grid, buffer);
  for (auto part = words.begin(); part != words.end(); part += GetParam()) {
    std::inclusive_scan(part, part + GetParam(), part);
  }
  EXPECT_EQ(ContentsOf<cl_uint>(buffer, items), words);
}

TEST_P(RoutinesTest, EveryWorkItemOfEveryGroupSeesTheSumAndTheMaximum) {
  for (const cl_uint length : kLengths) {
    const Words words = Random(size_t{kGroups} * length);
    const Buffer out(8 * items);
    clUtilEnqueueKernel("fold", grid, Holding(words), length, out);
    Words expected;
    for (size_t item = 0; item < items; ++item) {
      const cl_uint* const part = &words[item / GetParam() * length];
      expected.push_back(std::accumulate(part, part + length, 0U));
      expected.push_back(*std::max_element(part, part + length));
    }
    EXPECT_EQ(ContentsOf<cl_uint>(out, 2 * items), expected) << length;
  }
}

TEST_P(RoutinesTest, SortsAreStableBothWays) {
  for (const cl_uint length : kLengths) {
    for (const cl_uint mask : {0U, 7U, 0x80000003U, UINT32_MAX}) {
      ExpectSorted("by_radixSortLG", length, mask, std::less{});
      ExpectSorted("by_radixSortGL", length, mask, std::greater{});
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Groups, RoutinesTest, testing::Values(1, 2, 7, 64, 256));

using RoutineTest = Initialized;

TEST_F(RoutineTest, TheLogarithmRoundsDown) {
  const Buffer buffer = Holding(Words{0, 1, 2, 3, 64, 65, UINT32_MAX});
  clUtilEnqueueKernel("logarithms", clUtilGrid(7, 1), buffer);
  EXPECT_THAT(ContentsOf(buffer, 7), ElementsAre(0, 0, 1, 1, 6, 6, 31));
}

TEST_F(RoutineTest, A1DImageMayBeLongerThanTheDevicesWidth) {
  const size_t length = 2 * Device::GetCurrentDevice().getDeviceInfo().Image2DMaxWidth + 5;
  std::vector<cl_float> x(4 * length);
  for (size_t i = 0; i < x.size(); ++i) x[i] = static_cast<float>(i / 4 + 1);  // NOLINT: by pixel
  const std::map<std::string, cl_channel_type> kernels{
      {"reverse_f", CL_FLOAT}, {"reverse_i", CL_SIGNED_INT32}, {"reverse_ui", CL_UNSIGNED_INT32}};
  for (const auto& [kernel, type] : kernels) {
    const Image in(length, CL_RGBA, type), out(length, CL_RGBA, type);
    in.put(x.data());
    clUtilEnqueueKernel(kernel, clUtilGrid(length, 64), in, out, static_cast<cl_int>(length));
    EXPECT_TRUE(std::equal(x.rbegin(), x.rend(), ContentsOf<cl_float>(out, x.size()).begin()))
        << kernel;
  }
}

}  // namespace
}  // namespace old_style
