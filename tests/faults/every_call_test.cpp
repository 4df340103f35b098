#include <set>

#include "faults/fault_test.hpp"

namespace clutil::test {
namespace {

constexpr size_t kItems = 512;

// Returns whether the loop finished. If not, the error must say exactly how far it got.
template <class Action>
bool Finishes(const Ints& y, int before, int after, const Action& loop) {
  try {
    loop();
  } catch (const LoopError& error) {
    ExpectAsListed(error, y, before, after);
    return false;
  }
  EXPECT_THAT(y, Each(after));
  return true;
}

void RunLoops(const Runtime& runtime, const Program& program) {
  const Kernel add = program.GetKernel("add");
  const Loop loop = Shared(kItems);
  Ints a(kItems), b(kItems), count(1);
  const auto tally = [&] {
    ParallelFor(loop, program.GetKernel("tally"), InOut(a), InOut(b),
                Reduce(count, std::plus{}, 0));
  };
  if (!Finishes(a, 0, 1, tally)) return;
  EXPECT_EQ(count[0], kItems);
  if (!Finishes(a, 1, 2, [&] { ParallelFor(loop, add, 1, InOut(a).Scattered()); })) return;
  const auto body = [&](Chunk& chunk) { chunk.Launch(add, 1, InOut(a)); };
  if (!Finishes(a, 2, 3, [&] { ParallelFor(runtime, loop, body); })) return;

  HostVector<int> pinned(runtime, kItems);
  Array<int> resident(runtime, kItems);
  ParallelFor(loop, add, 5, InOut(resident));
  ParallelFor(loop, program.GetKernel("copy"), In(resident), Out(pinned));
  EXPECT_EQ(std::ranges::count(pinned, 5), kItems);
  EXPECT_EQ(std::ranges::count(resident.Read(), 5), kItems);
}

void RunProgram() {
  const Runtime runtime({.devices = "0,1", .patience = Seconds::max()});
  RunLoops(runtime, runtime.Compile(kernels::kFaults));
}

// Fails the call at one position, and if `per_loop` also every later command on its device.
// Returns the call's name; empty if the program made fewer.
std::string_view RunFailing(int position, bool per_loop) {
  struct State {
    std::atomic<int> calls = 0;
    std::atomic<cl_device_id> broken = nullptr;
    std::string_view name;
  };
  const auto state = std::make_shared<State>();
  faults::SetRule([=](const faults::Call& call) {
    if (state->calls++ == position) {
      state->name = call.name;
      if (per_loop) state->broken = call.device;
      return CL_OUT_OF_RESOURCES;
    }
    const bool broken = call.device == state->broken && call.name.starts_with("clEnqueue");
    return broken ? CL_OUT_OF_RESOURCES : CL_SUCCESS;
  });
  try {
    RunProgram();
  } catch (const Error& error) {
    EXPECT_THAT(error.what(), testing::AnyOf(HasSubstr("CL_OUT_OF_RESOURCES"), HasSubstr("lost"),
                                             HasSubstr("no OpenCL platform")));
  }
  faults::SetRule({});
  return state->name;
}

class EveryCall : public FaultTest, public testing::WithParamInterface<bool> {};

TEST_P(EveryCall, MayFailAndTheResultIsRightOrAClearError) {
  const bool per_loop = GetParam();
  RunProgram();  // fills the caches
  std::set<std::string_view> failed;
  for (int position = 0; !HasFailure(); position += per_loop ? 7 : 1) {
    SCOPED_TRACE(position);
    const int64_t handles = faults::LiveHandles();
    const std::string_view name = RunFailing(position, per_loop);
    if (!per_loop) {
      EXPECT_EQ(faults::LiveHandles(), handles) << name;
    }
    if (name.empty()) break;
    failed.insert(name);
  }
  EXPECT_GE(failed.size(), per_loop ? 8 : 20);
}

INSTANTIATE_TEST_SUITE_P(OnceOrForGood, EveryCall, testing::Bool());

}  // namespace
}  // namespace clutil::test
