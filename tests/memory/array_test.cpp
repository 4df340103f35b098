#include <random>
#include <utility>

#include "support/loop_test.hpp"

namespace clutil::test {
namespace {

using emulator::Counters;

Ints Elements(const Array<int>& array, Range part = detail::kEverything) {
  const HostView view = array.Read(part);
  return {view.begin(), view.end()};
}

using ArrayTest = LoopTest;

TEST_F(ArrayTest, StartsAsZerosOrACopyAndOutlivesItsRuntime) {
  EXPECT_THAT(Elements(Array<int>(Runtime(), 3)), ElementsAre(0, 0, 0));
  EXPECT_THAT(Elements(Array<int>(runtime, Iota(4)), {1, 3}), ElementsAre(1, 2));
  EXPECT_THAT(Elements(Array<int>(runtime, 0)), IsEmpty());
}

TEST_F(ArrayTest, TheHostAndALoopShareElementsOnlyToReadThem) {
  const Kernel copy = Plain("copy");
  Array<int> x(runtime, Iota(100));
  Array<int> y(runtime, 100);
  {
    const HostView reading = x.Read();
    const HostView writing = y.Write({50, 100});
    ParallelFor(50, copy, In(x), Out(y));
    EXPECT_THAT([&] { ParallelFor(51, copy, In(x), Out(y)); }, Refuses("int* y", "host has open"));
    EXPECT_THAT([&] { ParallelFor(1, copy, In(y), Out(x)); }, Refuses("host has open"));
  }
  const Loop peeking = Loop(100).OnProgress([&](Progress) { y.Read(); });
  EXPECT_THAT([&] { ParallelFor(peeking, copy, In(x), Out(y)); }, Refuses("running loop"));
}

TEST_F(ArrayTest, MistakesAreNamed) {
  Array<int> foreign(Runtime(), 10);
  EXPECT_THAT([&] { ParallelFor(10, Plain("add"), 1, InOut(foreign)); },
              Refuses("another Runtime"));
  EXPECT_THAT([&] { foreign.Read({5, 11}); }, Refuses("[5, 11)", "10"));
  EXPECT_THAT([&] { Array<int>(runtime, SIZE_MAX / 2); }, Refuses("no room"));
  EXPECT_THAT([] { Runtime({.device_memory_limit = 64}); },
              Refuses("device_memory_limit", "bytes"));
}

class ArrayEmulatedTest : public EmulatedTest {
 protected:
  uint64_t Moved() const { return Count(&Counters::bytes_up) + Count(&Counters::bytes_down); }
};

TEST_F(ArrayEmulatedTest, ASteadyStencilMovesOnlyItsHalosAndTheHostOnlyWhatItReads) {
  const Kernel neighbours = Plain("neighbours");
  constexpr int kCount = 3 * 8192;
  Array<int> a(runtime, Ints(kCount, 1));
  Array<int> b(runtime, kCount);
  const auto step = [&] {
    ParallelFor(Shared(kCount), neighbours, In(a).Halo(2, 1), Out(b), kCount);
    std::swap(a, b);
  };
  // Which halos the first steps send ahead depends on which device starts first.
  for (int settling = 0; settling < 4; ++settling) step();
  uint64_t before = Moved();
  step();
  // 3 elements cross the one link between the first two devices, and both between the last two.
  EXPECT_EQ(Moved() - before, 4 * (3 + 2 * 3));

  before = Moved();
  EXPECT_THAT(Elements(a, {20000, 20010}), Each(32));
  EXPECT_THAT(Elements(a, {20000, 20010}), Each(32));
  EXPECT_EQ(Moved() - before, 40);
}

TEST_F(ArrayEmulatedTest, AHaloThatWasNeededOnceComesHomeWithItsChunk) {
  const Kernel neighbours = Plain("neighbours");
  constexpr int kCount = 3 * 8192;
  Array<int> a(runtime, Ints(kCount, 1));
  Array<int> b(runtime, kCount);
  for (int step = 0; step < 5; ++step) {
    ParallelFor(Shared(kCount), neighbours, a, b, kCount);
    std::swap(a, b);
  }
  const uint64_t before = Moved();
  EXPECT_THAT(Elements(a, {2 * 8192 - 2, 2 * 8192 + 1}), ElementsAre(32, 32, 32));
  EXPECT_EQ(Moved(), before);
}

TEST_F(ArrayEmulatedTest, AWholeInputIsSentOnceForAllLoops) {
  const Kernel look_up = Plain("look_up");
  const Array<int> table(runtime, Ints(1000, 9));
  Ints y(30000);
  const uint64_t before = Count(&Counters::bytes_up);
  for (int repeat = 0; repeat < 3; ++repeat) {
    ParallelFor(Shared(y.size()), look_up, In(table).Whole(), 1000, Out(y));
  }
  EXPECT_THAT(y, Each(9));
  EXPECT_EQ(Count(&Counters::bytes_up) - before, 2 * 4000);
}

TEST_F(ArrayEmulatedTest, SharesOfAnArrayLargerThanAnyDeviceStayOnThem) {
  const Runtime small({.devices = "gpu", .device_memory_limit = 4 << 20});
  const Kernel add = small.Compile(kernels::kPlain).GetKernel("add");
  Array<int> y(small, 1 << 20);
  uint64_t before = 0;
  for (int step = 0; step < 3; ++step) {
    before = Moved();
    ParallelFor(Shared(y.size()), add, 1, InOut(y));
  }
  EXPECT_EQ(Moved(), before);
  EXPECT_THAT(Elements(y), Each(3));
}

TEST_F(ArrayEmulatedTest, AHostVectorNeedsNoStagingAndOtherDataStaysWithinTheLimits) {
  constexpr uint64_t kLimit = 1 << 20;
  const Runtime small(
      {.devices = "1", .device_memory_limit = kLimit, .pinned_memory_limit = kLimit});
  const Kernel add = small.Compile(kernels::kPlain).GetKernel("add");
  const auto counters = [&] { return emulator::CountersOf(small.devices()[0].id()).value(); };

  HostVector<int> pinned(small, 3000000, 1);
  pinned.push_back(1);
  counters();  // forgets the peak
  const Counters before = counters();
  ParallelFor(Shared(pinned.size()), add, 1, InOut(pinned));
  EXPECT_EQ(std::ranges::count(pinned, 2), 3000001);
  EXPECT_EQ(counters().pinned_bytes, before.pinned_bytes);

  Ints ordinary(3000000, 1);
  ParallelFor(Shared(ordinary.size()), add, 1, InOut(ordinary));
  EXPECT_EQ(std::ranges::count(ordinary, 2), 3000000);
  const Counters after = counters();
  EXPECT_GT(after.pinned_bytes, before.pinned_bytes);
  EXPECT_LE(after.pinned_bytes - before.pinned_bytes, kLimit);
  EXPECT_LE(after.device_bytes - before.device_bytes, kLimit);
}

// Random loops, host reads and host writes on a few arrays, beside the same on plain vectors. Every
// other seed has so little device memory that arrays keep evicting each other.
class ArrayPropertyTest : public LoopTest, public testing::WithParamInterface<uint32_t> {
 protected:
  static constexpr int kCount = 70000;
  static constexpr size_t kArrays = 4;

  ArrayPropertyTest() {
    for (size_t i = 0; i < kArrays; ++i)
      arrays_.emplace_back(own_, models_.emplace_back(kCount, i));
  }

  void Step() {
    const size_t from = random_() % kArrays;
    const size_t to = (from + 1 + random_() % (kArrays - 1)) % kArrays;
    Array<int>& x = arrays_[from];
    Array<int>& y = arrays_[to];
    const Ints& in = models_[from];
    Ints& out = models_[to];
    const uint64_t begin = random_() % 2 * (random_() % kCount);
    const Range part{begin, kCount - random_() % 2 * (random_() % (kCount - begin))};
    const auto each = [&](const auto& action) {
      for (size_t i = part.begin; i < part.end; ++i) action(i);
    };
    switch (random_() % 8) {
      case 0:
        ASSERT_TRUE(std::ranges::equal(y.Read(part), std::span(out).subspan(begin, part.size())));
        break;
      case 1:
        for (int& value : y.Write(part)) value = value % 100 + 1;
        each([&](size_t i) { out[i] = out[i] % 100 + 1; });
        break;
      case 2:
        Run(part, "add", 3, InOut(y));
        each([&](size_t i) { out[i] += 3; });
        break;
      case 3:
        Run(part, "neighbours", In(x).Halo(2, 1), Out(y), kCount);
        each(
            [&](size_t i) { out[i] = (i < 2 ? 0 : in[i - 2]) + (i + 1 < kCount ? in[i + 1] : 0); });
        break;
      case 4:
        Run(part, "copy", In(x).Whole(), Out(y));
        each([&](size_t i) { out[i] = in[i]; });
        break;
      case 5:
        Run(part, "reverse", random_() % 2 ? InOut(y).Whole() : InOut(y).Scattered(), kCount - 1);
        each([&](size_t i) { out[kCount - 1 - i] += static_cast<int>(i); });
        break;
      default:
        ParallelFor(own_, AnyLoop(part), [&, copy = program_.GetKernel("copy")](Chunk& chunk) {
          chunk.Launch(copy, In(x), Out(y));
        });
        each([&](size_t i) { out[i] = in[i]; });
    }
  }

  void CheckAll() {
    for (size_t i = 0; i < kArrays; ++i) EXPECT_TRUE(Elements(arrays_[i]) == models_[i]) << i;
  }

 private:
  Loop AnyLoop(Range part) {
    const char* policies[] = {"pina", "pina", "static", "guided", "factoring"};
    return Loop(part.size()).Offset(part.begin).Schedule(policies[random_() % 5]);
  }

  // No loop moves an array over a link more than once each way, halos aside.
  template <class... Arguments>
  void Run(Range part, const char* kernel, const Arguments&... arguments) {
    const Report report = ParallelFor(AnyLoop(part), program_.GetKernel(kernel), arguments...);
    for (const DeviceReport& device : report.devices) {
      EXPECT_LE(device.bytes_up, 4 * (kCount + 3 * device.chunks)) << report;
    }
  }

  std::mt19937 random_{GetParam()};
  Runtime own_{{.device_memory_limit = uint64_t{1} << (GetParam() % 2 ? 20 : 30)}};
  Program program_ = own_.Compile(kernels::kPlain);
  std::vector<Ints> models_;
  std::vector<Array<int>> arrays_;
};

TEST_P(ArrayPropertyTest, AnySequenceOfLoopsAndHostAccessesEqualsPlainVectors) {
  for (int step = 0; step < 20 && !HasFailure(); ++step) Step();
  CheckAll();
}

INSTANTIATE_TEST_SUITE_P(Seed, ArrayPropertyTest, testing::Range(0U, 24U));

}  // namespace
}  // namespace clutil::test
