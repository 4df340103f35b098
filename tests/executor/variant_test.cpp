#include "executor/variant_test.hpp"

#include <atomic>

#include "api/internals.hpp"
#include "executor/runtime_state.hpp"

namespace clutil::test {
namespace {

using testing::AllOf, testing::Contains;
using VariantEmulatedTest = VariantTest;

TEST_F(VariantTest, EachKindOfVariantCoversAnyLoopOnce) {
  const Kernel all =
      runtime.Combine("add", {Named("add"), Named("add_three").Tile(3),
                              Named("staged_add").WorkGroup(16), Variant("c++", Add)});
  for (const char* name : {"add", "add_three", "staged_add", "c++"}) {
    for (const int n : {1, 50, 10007}) {
      const Report report = AddOnce(Chopped(static_cast<uint64_t>(n)), all.GetVariant(name), n);
      EXPECT_THAT(report.devices, Contains(testing::Field(&DeviceReport::variant, name)));
    }
  }
}

TEST_F(VariantEmulatedTest, EachDeviceStartsWithTheFirstVariantThatIsForIt) {
  const Kernel kernel = runtime.Combine("add", {Variant("gpu", program, "staged_add")
                                                    .Options("-DMARK=1")
                                                    .WorkGroup(16)
                                                    .Only(DeviceType::kGpu),
                                                Named("add_three").Tile(3)});
  const Ints x(300);
  Ints y(300);
  const Report report = ParallelFor(Shared(300), kernel, In(x), InOut(y), 300);
  EXPECT_EQ(report.devices[0].variant, "add_three");
  EXPECT_EQ(report.devices[2].variant, "gpu");
  Ints expected(report.devices[0].items, 0);
  expected.resize(300, 1);
  EXPECT_EQ(y, expected);
  EXPECT_THAT(report.notes, IsEmpty());
}

TEST_F(VariantTest, KernelsSeeMacrosForTheirDevice) {
  std::vector<cl_int4> facts(device_count());
  ParallelFor(Shared(facts.size()), program.GetKernel("describe_device"), Out(facts));
  for (size_t i = 0; i < facts.size(); ++i) {
    const DeviceInfo& device = runtime.devices()[i].info();
    cl_uint width = 0;
    clGetDeviceInfo(device.id, CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT, sizeof width, &width,
                    nullptr);
    EXPECT_THAT(facts[i].s,
                ElementsAre(device.type == DeviceType::kCpu, device.type == DeviceType::kGpu,
                            device.shares_host_memory, width));
  }
}

TEST_F(VariantTest, AVariantThatCannotBeBuiltOrLaidOutIsSkippedWithTheReason) {
  const Kernel kernel =
      runtime.Combine("add", {Variant("broken", program, "add").Options("-DBROKEN"),
                              Named("absent"), Named("add_three").Tile(3, 2), Named("add")});
  const Report report = AddOnce(Shared(10000), kernel, 10000);
  EXPECT_THAT(report.devices, Each(testing::Field(&DeviceReport::variant, "add")));
  EXPECT_THAT(report.notes,
              AllOf(Contains(AllOf(HasSubstr("\"broken\""), HasSubstr("this one is broken"))),
                    Contains(HasSubstr("lacks the kernel absent")),
                    Contains(HasSubstr("more dimensions than the loop"))));
}

TEST_F(VariantTest, AnotherSignatureIsAnErrorThatSaysHow) {
  const auto combining = [&](const Variant& other) {
    return [&, other] { runtime.Combine("k", {Named("add"), other}); };
  };
  EXPECT_THAT(
      combining(Named("add_floats")),
      Refuses("\"add_floats\" has another signature than \"add\"", "global const float* x"));
  EXPECT_THAT(combining(Named("sum")), Refuses("2 parameters, not 3"));
  EXPECT_THAT(combining({"c++", [](Range, const int*, int*, double) {}}),
              Refuses("parameter 2", "double"));
  EXPECT_THAT(combining({"c++", [](Range, int, int*, int) {}}), Refuses("parameter 0"));
}

TEST_F(VariantTest, BadVariantsAreRefused) {
  const auto combining = [&](const std::vector<Variant>& variants, double tolerance = 0) {
    return [&, variants, tolerance] { runtime.Combine("k", variants, tolerance); };
  };
  EXPECT_THAT(combining({}), Refuses("1 to 32 variants"));
  EXPECT_THAT(combining({Named("add"), Named("add")}), Refuses("named twice"));
  EXPECT_THAT(combining({Named("")}), Refuses("needs a name"));
  EXPECT_THAT(combining({Named("add").Tile(0)}), Refuses("sizes from 1"));
  EXPECT_THAT(combining({Named("add")}, -1), Refuses("tolerance"));
  EXPECT_THAT(combining({Variant("c++", Add).Only(DeviceType::kGpu)}), Refuses("runs on the CPU"));
  EXPECT_THAT(combining({{"add", Runtime().Compile(kernels::kVariants), "add"}}),
              Refuses("another Runtime"));
  EXPECT_THAT([&] { runtime.Combine("k", {Named("add")}).GetVariant("b"); },
              Refuses("variants are: add"));
}

TEST_F(VariantTest, ALoopWithNoVariantForAnyDeviceIsAnError) {
  const Kernel kernel = runtime.Combine("k", {Named("add").Only(DeviceType::kAccelerator)});
  EXPECT_THAT([&] { AddOnce(8, kernel, 8); },
              Refuses("no device can run kernel k", "no variant is for it"));
}

TEST_F(VariantTest, ABodyLaunchesTheFirstVariantForItsDevice) {
  const Kernel kernel = runtime.Combine("add", {Variant("c++", Add), Named("add")});
  const Ints x = Iota(5000);
  Ints y(x.size());
  ParallelFor(runtime, Chopped(x.size()),
              [&](Chunk& chunk) { chunk.Launch(kernel, In(x), InOut(y), 5000); });
  EXPECT_EQ(y, x);
  EXPECT_TRUE(kernel.CreateHandle(runtime.devices()[0]));
}

/// One device, and models that a test can set.
class TuningTest : public testing::Test {
 protected:
  explicit TuningTest(size_t device = 0)
      : runtime({.adopt = {AtLeastTwoDevices().at(device)}, .cache_dir = "", .models = true}) {}

  detail::ModelStore& models() const { return detail::Internals::Of(runtime)->models; }
  void Set(const detail::Tuning& tuning) const {
    std::vector<std::string> notes;
    const auto latest = models().Find("loop tuned", notes);
    models().Put("loop tuned",
                 {.devices = {{.name = runtime.devices()[0].info().name, .tuning = tuning}},
                  .size_class = latest ? latest->size_class : 0});
  }
  detail::Tuning Get() const {
    std::vector<std::string> notes;
    return models().Find("loop tuned", notes)->devices.at(0).tuning;
  }
  /// Rich enough for any trial, and with parts as short as fill the device.
  static detail::Tuning Eager(const std::string& variant) {
    return {.best = {variant}, .item = Seconds(1), .credit = Seconds(1e9)};
  }

  Runtime runtime;
  Program program = runtime.Compile(kernels::kVariants);
};

TEST_F(TuningTest, EveryVariantIsTriedOnRealWorkUntilThereIsAVerdict) {
  std::atomic<uint64_t> on_host = 0;
  const auto add = [&](Range range, const int* x, int* y, int n) {
    on_host += range.size();
    Add(range, x, y, n);
  };
  const Kernel kernel = runtime.Combine(
      "add", {Variant("one", program, "add"), Variant("three", program, "add_three").Tile(3),
              Variant("local", program, "staged_add").WorkGroup(16), Variant("c++", add)});
  std::string chosen;
  for (int call = 0; call < 300 && (call == 0 || Get().retry_at == Seconds::zero()); ++call) {
    chosen = AddOnce(Loop(5003).WorkGroup(16).Named("tuned"), kernel, 5003).devices[0].variant;
  }
  EXPECT_GT(Get().retry_at, Seconds::zero());
  EXPECT_EQ(Get().best.variant, chosen);
  EXPECT_EQ(on_host > 0, IsCpu(runtime.devices()[0]));
}

TEST_F(TuningTest, AStoredGroupIsUsedForAnySizeOfLoop) {
  for (const uint64_t height : {3U, 1001U}) {
    Set({.best = {"number", {16, 16}}, .retry_at = Seconds(1e9)});
    Ints y(48 * height);
    const Report report =
        ParallelFor(Loop(48, height).Named("tuned"), program.GetKernel("number"), InOut(y), 48);
    EXPECT_EQ(y, Iota(y.size()));
    if (height > 16 || IsCpu(runtime.devices()[0])) {
      EXPECT_EQ(report.devices[0].tuning, height > 16 ? "groups of 16 x 16" : "groups of 48 x 1");
    } else {  // the rows of a GPU's own group depend on its limits
      EXPECT_THAT(report.devices[0].tuning, testing::StartsWith("groups of 48 x "));
    }
  }
}

TEST_F(TuningTest, GroupsAreTriedOnlyWhereNoneIsFixedAndTheKernelCannotTell) {
  // Enough to begin a trial, and too little to end them all, which would leave no sign.
  const Device& device = runtime.devices()[0];
  const uint64_t size = IsCpu(device) ? 1 << 20 : uint64_t{8192} * device.info().compute_units;
  const auto tries = [&](const Loop& loop, const char* kernel) {
    Set(Eager(kernel));
    AddOnce(Loop(loop).Named("tuned"), program.GetKernel(kernel), static_cast<int>(size));
    const detail::Tuning after = Get();
    return after.trial || !after.beaten.empty() || after.best.group[0] != 0 ||
           after.compile != detail::Tuning().compile;
  };
  EXPECT_TRUE(tries(size, "add"));
  EXPECT_FALSE(tries(Loop(size).WorkGroup(16), "add"));
  EXPECT_FALSE(tries(Loop(size).WorkGroup(16), "staged_add"));
  EXPECT_FALSE(tries(Loop(size).Schedule(StaticPolicy({1})), "add"));
}

TEST_F(TuningTest, WholeOutputsSurviveTrials) {
  const Kernel kernel =
      runtime.Combine("reverse", {Variant("opencl", program, "reverse"), Variant("c++", Reverse)});
  const Ints x = Iota(40000);
  Set(Eager("opencl"));
  for (int call = 0; call < 6; ++call) {
    Ints y(x.size());
    ParallelFor(Loop(x.size()).Named("tuned"), kernel, In(x), Out(y).Whole(), 40000);
    EXPECT_EQ(y, Ints(x.rbegin(), x.rend()));
  }
  EXPECT_TRUE(Get().trial || !Get().beaten.empty() || Get().retry_at > Seconds::zero());
}

class IntegratedGpuTest : public TuningTest {
 protected:
  IntegratedGpuTest() : TuningTest(1) {}
};

TEST_F(IntegratedGpuTest, TriesCopiesAndKeepsToWhatIsStored) {
  const Loop loop = Loop(1 << 16).WorkGroup(16).Named("tuned");
  const Kernel add = program.GetKernel("add");
  EXPECT_EQ(AddOnce(loop, add, 1 << 16).devices[0].bytes_up, 0);
  Set(Eager("add"));
  EXPECT_GT(AddOnce(loop, add, 1 << 16).devices[0].bytes_up, 0);
  Set({.best = {"add", {}, true}, .retry_at = Seconds(1e9)});
  const DeviceReport copying = AddOnce(loop, add, 1 << 16).devices[0];
  EXPECT_EQ(copying.bytes_up, 2 * sizeof(int) << 16);
  EXPECT_EQ(copying.tuning, "copied");
}

TEST_F(IntegratedGpuTest, AMachineFileGuidesAFirstCall) {
  const Folder folder;
  const auto file = folder.Write("my machine.json", R"({"version": 1, "devices": [
      {"name": "emulated cpu", "type": "cpu", "items_per_s": 1},
      {"name": "emulated igpu", "type": "gpu", "items_per_s": 2, "link_bytes_per_s": 1e9}]})");
  const auto report = [](const std::filesystem::path& machine) {
    const Runtime probed({.machine = machine});
    const Ints x(64);
    Ints y(64);
    return ParallelFor(64, probed.Compile(kernels::kVariants).GetKernel("add"), In(x),
                       InOut(y).Whole(), 64);
  };
  EXPECT_EQ(report("").devices[0].items, 64);
  EXPECT_EQ(report(file).devices[1].tuning, "copied");
  EXPECT_THAT([&] { report(folder.Write("bad.json", "{")); },
              Refuses("bad.json", "no machine file"));
}

class CheckVariantsTest : public testing::Test {
 protected:
  template <class Element, class Callable>
  auto Comparing(const char* kernel, Callable callable, double tolerance = 1e-4) {
    return [=, this] {
      const std::vector<Element> x(500, 100);
      std::vector<Element> y(500, 1);
      const Variant opencl("opencl", runtime.Compile(kernels::kVariants), kernel);
      ParallelFor(500, runtime.Combine("k", {opencl, {"c++", callable}}, tolerance), In(x),
                  InOut(y), 500);
    };
  }

  Runtime runtime{{.check = true}};
};

TEST_F(CheckVariantsTest, FloatsMayDifferByTheToleranceAndIntegersNotAtAll) {
  const auto nearly = [](Range range, const float* x, float* y, int) {
    for (uint64_t i = range.begin; i < range.end; ++i) y[i] += x[i] * (i == 321 ? 1.001F : 1);
  };
  EXPECT_THAT(Comparing<float>("add_floats", nearly),
              Refuses("element 321", "\"opencl\" and \"c++\"", "tolerance"));
  EXPECT_NO_THROW(Comparing<float>("add_floats", nearly, 0.01)());
  EXPECT_NO_THROW(Comparing<int>("add", Add)());
  const auto wrong = [](Range range, const int* x, int* y, int) {
    for (uint64_t i = range.begin; i < range.end; ++i) y[i] += x[i] + (i == 77 ? 1 : 0);
  };
  EXPECT_THAT(Comparing<int>("add", wrong, 0.5), Refuses("element 77"));
}

TEST_F(CheckVariantsTest, ACppVariantIsHeldToTheDeclaredAccessToo) {
  const auto shifted = [](Range range, const int* x, int* y, int n) { Add(range, x + 1, y, n); };
  EXPECT_THAT(Comparing<int>("add", shifted), Refuses("is read at element", "variant \"c++\""));
}

}  // namespace
}  // namespace clutil::test
