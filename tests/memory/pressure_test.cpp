// Random loops over several Arrays that do not fit the devices, against the same on the host.

#include <deque>
#include <future>
#include <random>

#include "support/loop_test.hpp"

namespace clutil::test {
namespace {

constexpr size_t kItems = 1 << 17;
constexpr size_t kArrays = 5;
constexpr int kSteps = 24;

constexpr const char* kSource = R"(
    #define I get_global_id(0)
    kernel void fill(int seed, global int* y) { y[I] = seed + I; }
    kernel void blend(global const int* x, global int* y) { y[I] = (y[I] + x[I]) & 0xffff; }
    kernel void shift(global const int* x, global int* y, int n) { y[I] = I + 9 < n ? x[I + 9] : 1; }
    kernel void gather(global const int* x, global int* y, int n) { y[I] = x[x[I] % n]; })";

// Two and a half arrays fit on a GPU.
Runtime Cramped(const char* devices) {
  return Runtime(
      {.devices = devices, .device_memory_limit = kItems * 10, .patience = Seconds::max()});
}

class RandomProgram {
 public:
  RandomProgram(const Runtime& runtime, const Program& program, uint32_t seed)
      : runtime_(runtime), program_(program), random_(seed), expected_(kArrays, Iota(kItems)) {
    for (const Ints& values : expected_) arrays_.emplace_back(runtime, values);
  }

  void Run() {
    for (int step = 0; step < kSteps; ++step) {
      const size_t from = Below(kArrays);
      Step(from, (from + 1 + Below(kArrays - 1)) % kArrays);
      const size_t read = Below(4 * kArrays);
      if (read < kArrays) Compare(read, step);
    }
    for (size_t i = 0; i < kArrays; ++i) Compare(i, kSteps);
  }

 private:
  size_t Below(size_t limit) { return random_() % limit; }

  Loop AnyLoop(size_t begin, size_t end) {
    std::vector<double> weights(runtime_.devices().size());
    for (double& weight : weights) weight = static_cast<double>(Below(3));
    weights[Below(weights.size())] += 1;
    Loop loop = Loop(end - begin).Offset(begin).WorkGroup(64);
    return Below(3) == 0 ? loop.Schedule(DynamicPolicy(16384))
                         : loop.Schedule(StaticPolicy(weights));
  }

  void Step(size_t from, size_t to) {
    const size_t begin = Below(2) * Below(kItems / 128) * 64;
    const size_t end = kItems - Below(2) * Below(kItems / 128) * 64;
    const Loop loop = AnyLoop(begin, end);
    const Ints& x = expected_[from];
    Ints& y = expected_[to];
    const auto expect = [&](const auto& value) {
      for (size_t i = begin; i < end; ++i) y[i] = value(i);
    };
    const auto seed = static_cast<int32_t>(Below(1000));
    constexpr int kCount = kItems;
    switch (Below(4)) {
      case 0:
        ParallelFor(loop, program_.GetKernel("fill"), seed, arrays_[to]);
        return expect([&](size_t i) { return seed + static_cast<int32_t>(i); });
      case 1:
        ParallelFor(loop, program_.GetKernel("blend"), arrays_[from], arrays_[to]);
        return expect([&](size_t i) { return (y[i] + x[i]) & 0xffff; });
      case 2:
        ParallelFor(loop, program_.GetKernel("shift"), arrays_[from], arrays_[to], kCount);
        return expect([&](size_t i) { return i + 9 < kItems ? x[i + 9] : 1; });
      default:
        ParallelFor(loop, program_.GetKernel("gather"), arrays_[from], arrays_[to], kCount);
        return expect([&](size_t i) { return x[static_cast<size_t>(x[i]) % kItems]; });
    }
  }

  void Compare(size_t array, int step) const {
    EXPECT_TRUE(std::ranges::equal(arrays_[array].Read(), expected_[array]))
        << "array " << array << " at step " << step;
  }

  const Runtime& runtime_;
  const Program& program_;
  std::mt19937 random_;
  std::vector<Ints> expected_;
  std::deque<Array<int32_t>> arrays_;
};

class PressureTest : public testing::TestWithParam<const char*> {};

TEST_P(PressureTest, RandomLoopsFromOneAndSeveralThreadsGiveTheHostsResults) {
  const Runtime runtime = Cramped(GetParam());
  const Program program = runtime.Compile(kSource);
  const auto run = [&](uint32_t seed) {
    SCOPED_TRACE(seed);
    RandomProgram(runtime, program, seed).Run();
  };
  const char* seeds = std::getenv("CLUTIL_TEST_SEEDS");
  for (uint32_t seed = 0; seed < (seeds != nullptr ? std::stoul(seeds) : 1); ++seed) {
    run(4 * seed);
    std::vector<std::future<void>> threads;
    for (uint32_t i = 1; i < 4; ++i)
      threads.push_back(std::async(std::launch::async, run, 4 * seed + i));
    for (std::future<void>& thread : threads) thread.get();
  }
}

INSTANTIATE_TEST_SUITE_P(Cramped, PressureTest, testing::Values("all", "gpu"));

}  // namespace
}  // namespace clutil::test
