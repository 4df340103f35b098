#include <algorithm>
#include <random>

#include "support/loop_test.hpp"
#include "support/plain_launch.hpp"

namespace clutil::test {
namespace {

using Words = std::vector<uint32_t>;

struct Arrays {
  Words x, table, starts, y, counts, ragged, bins;

  friend bool operator==(const Arrays&, const Arrays&) = default;
};

class PropertyTest : public LoopTest, public testing::WithParamInterface<uint32_t> {
 protected:
  size_t Between(size_t low, size_t high) {
    return std::uniform_int_distribution<size_t>(low, high)(random_);
  }

  Words Noise(size_t count) {
    Words words(count);
    std::ranges::generate(words, [&] { return static_cast<uint32_t>(random_()); });
    return words;
  }

  Shape AnyShape() {
    Shape shape;
    const size_t dimensions = Between(1, 3);
    const bool grouped = Between(0, 1) == 1;
    for (size_t d = 1; d <= dimensions; ++d) {
      const size_t longest = size_t{1} << Between(0, dimensions == 1 ? 17 : 8);
      shape.size.push_back(Between(1, d == dimensions ? longest : 23));
      if (grouped) shape.group.push_back(Between(1, dimensions == 1 ? 100 : 5));
    }
    shape.first = Between(0, 1) * Between(0, 70);
    return shape;
  }

  Runtime AnyDevices() {
    std::vector<Device> devices(runtime.devices().begin(), runtime.devices().end());
    std::shuffle(devices.begin(), devices.end(), random_);
    devices.erase(devices.begin() + static_cast<int>(Between(1, devices.size())), devices.end());
    return Runtime({.adopt = devices});
  }

  AnyPolicy AnyOfThePolicies(size_t devices, size_t indices) {
    std::vector<double> weights(devices);
    std::ranges::generate(weights, [&] { return static_cast<double>(Between(1, 9)); });
    const std::vector policies{PinaPolicy(),
                               StaticPolicy(),
                               StaticPolicy(weights),
                               DynamicPolicy(Between(indices / 40 + 1, indices)),
                               GuidedPolicy(),
                               FactoringPolicy(),
                               EgsPolicy()};
    return policies[Between(0, policies.size() - 1)];
  }

  Words AnyStarts(size_t indices) {
    Words starts{0};
    while (starts.size() <= indices) {
      starts.push_back(starts.back() + static_cast<uint32_t>(Between(0, 1) * Between(0, 5)));
    }
    return starts;
  }

 private:
  std::mt19937 random_{GetParam()};
};

TEST_P(PropertyTest, AnyPolicyDevicesSizeAndAccessEqualOnePlainLaunch) {
  const Runtime some = AnyDevices();
  const Kernel mixture = some.Compile(kernels::kMixture).GetKernel("mixture");
  const Shape shape = AnyShape();
  const size_t indices = shape.first + shape.size.back();
  const cl_ulong row =
      std::accumulate(shape.size.begin(), shape.size.end() - 1, size_t{1}, std::multiplies{});
  const size_t count = indices * row + Between(0, 50);
  const cl_ulong4 use{{Between(1, 3), Between(0, 4), Between(0, 4), count}};
  cl_ulong4 sizes{{1, 1, 1, shape.first}};
  std::ranges::copy(shape.size, sizes.s);
  const auto dimensions = static_cast<cl_uint>(shape.size.size());

  const Words starts = AnyStarts(indices);
  Arrays a{Noise(count),
           Noise(97),
           starts,
           Noise(count),
           Noise(count * use.s[0]),
           Noise(starts.back() + 1),
           Noise(7)};
  Arrays expected = a;
  PlainLaunch plain(mixture, some.devices()[0]);
  plain.Value(sizes).Value(use).Value(row).Array(expected.x).Array(expected.table);
  plain.Array(expected.starts).Array(expected.y).Array(expected.counts).Array(expected.ragged);
  shape.Run(plain.Array(expected.bins).Value(dimensions));

  const auto entries = [&](Range rows) { return Range{starts[rows.begin], starts[rows.end]}; };
  const Report report = ParallelFor(
      shape.loop().Schedule(AnyOfThePolicies(some.devices().size(), shape.size.back())), mixture,
      sizes, use, row, In(a.x).Halo(use.s[1], use.s[2]), In(a.table).Whole(),
      In(a.starts).PerIndex(1).Halo(0, 1), Out(a.y), InOut(a.counts).PerIndex(row * use.s[0]),
      Out(a.ragged).Mapped(entries), Reduce(a.bins, std::plus{}, 0), dimensions);

  EXPECT_TRUE(a == expected) << report;
  EXPECT_EQ(Total(report, &DeviceReport::items), row * shape.size.back());
}

INSTANTIATE_TEST_SUITE_P(Seed, PropertyTest, testing::Range(0U, 200U));

}  // namespace
}  // namespace clutil::test
