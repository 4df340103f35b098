#include "api/internals.hpp"
#include "api/run_loop.hpp"
#include "executor/recent_calls.hpp"
#include "faults/fault_test.hpp"
#include "faults/random_program.hpp"

namespace clutil::test {
namespace {

using detail::Internals;

// Whatever the clock says, a call here is repeated once after each execution but the first, in a
// share on each of two CPUs.
class RepeatTest : public FaultTest {
 protected:
  void SetUp() override {
    runtime = Runtime({.adopt = {Device(Id(kCpu)), Device(Id(kCpu))},
                       .policy = StaticPolicy(),
                       .cache_dir = "",
                       .patience = Seconds::max()});
    program_ = runtime.Compile(kernels::kFaults);
  }

  template <class... Arguments>
  void Prepare(const char* name, Arguments&&... arguments) {
    kernel_ = program_->GetKernel(name);
    call_.emplace(Internals::Of(loop_), *Internals::Of(*kernel_));
    for (int i = 0; i < 2; ++i) Execute(arguments...);
  }

  template <class... Arguments>
  bool Matches(Arguments&&... arguments) const {
    return call_->Matches(Internals::Of(loop_), *Internals::Of(*kernel_),
                          detail::DescribeAll(arguments...));
  }

  template <class... Arguments>
  std::optional<Report> Repeat(Arguments&&... arguments) {
    return call_->Repeat(detail::DescribeAll(arguments...), {});
  }

  template <class... Arguments>
  Report Execute(Arguments&&... arguments) {
    detail::RuntimeState& state = *Internals::Of(runtime);
    const auto launch = std::make_shared<const detail::Launch>(
        Internals::Of(*kernel_), detail::Geometry::Of(Internals::Of(loop_)),
        detail::DescribeAll(arguments...), state);
    return call_->Execute(launch, state, [&](const detail::LoopContext& context) {
      Report report = RunLaunch(state, Internals::Of(loop_), launch, context);
      report.seconds = {};
      context.repeats->most = 1;
      context.repeats->model = std::make_shared<detail::LoopModel>(
          detail::LoopModel{.devices = {{}, {}}, .scalars = {{0, 3}}});
      return report;
    });
  }

  Ints x = Iota(kCount);
  Ints y = Ints(kCount);

 private:
  Loop loop_{kCount};
  std::optional<Program> program_;
  std::optional<Kernel> kernel_;
  std::optional<detail::RecentCall> call_;
};

TEST_F(RepeatTest, ARepeatSeesWhatTheHostHasChangedAndReportsItsShares) {
  Prepare("copy", x, y);
  std::ranges::reverse(x);
  const Report report = Repeat(x, y).value();
  EXPECT_EQ(y, x);
  EXPECT_THAT(report.devices, Each(Field(&DeviceReport::items, testing::Gt(kCount / 3))));
  EXPECT_EQ(Total(report, &DeviceReport::items), kCount);
  EXPECT_GT(report.seconds, Seconds::zero());
}

TEST_F(RepeatTest, OnlyACallWithTheSameArraysAndFootprintMatches) {
  const int last = kCount - 1;
  Prepare("smear", x, y, last);
  EXPECT_TRUE(Matches(x, y, last));
  EXPECT_FALSE(Matches(x, y, last - 1));
  EXPECT_FALSE(Matches(y, x, last));
  EXPECT_FALSE(Matches(x, std::span(y).first(last), last));
  EXPECT_FALSE(Matches(In(x), y, last));
  EXPECT_FALSE(Matches(x, y, 1.0F));
}

TEST_F(RepeatTest, AScalarMayChangeUnlessItMayChangeTheCost) {
  Prepare("add", 1, y);
  ASSERT_TRUE(Matches(5, y));
  EXPECT_FALSE(Repeat(1000, y));
  EXPECT_FALSE(Repeat(-1, y));
  EXPECT_TRUE(Repeat(5, y));
  EXPECT_FALSE(Repeat(1, y));
  Execute(1, y);
  EXPECT_THAT(y, Each(8));
}

TEST_F(RepeatTest, AnOutputThatHasToBeCopiedIsNotLeftOnTheDevice) {
  Ints matrix(2 * kCount);
  const auto column = [&] { return Out(Column(matrix, 2, 0)).Whole(); };
  Prepare("copy", x, column());
  std::ranges::reverse(x);
  if (!Repeat(x, column())) Execute(x, column());
  for (size_t i = 0; i < kCount; ++i) ASSERT_EQ(matrix[2 * i], x[i]);
}

TEST_F(RepeatTest, AnyCallOfARepeatMayFailAndEachIndexRunsOnceOrIsListed) {
  int position = 0;
  for (bool struck = true; struck && !HasFailure(); ++position) {
    SCOPED_TRACE(position);
    std::ranges::fill(y, 0);
    Prepare("add", 1, y);
    const faults::Injection injection(faults::Injection::Kind::kError, Id(kCpu), position);
    try {
      const std::optional<Report> repeated = Repeat(1, y);
      const Report report = repeated ? *repeated : Execute(1, y);
      EXPECT_THAT(y, Each(3));
      EXPECT_EQ(Total(report, &DeviceReport::items), kCount);
      EXPECT_EQ(report.failures.empty(), repeated.has_value());
    } catch (const LoopError& error) {
      ExpectAsListed(error, y, 2, 3);
    }
    struck = injection.faults() > 0;
  }
  EXPECT_GT(position, 8);
}

}  // namespace
}  // namespace clutil::test
