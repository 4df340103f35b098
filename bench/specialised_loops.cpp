// Kernels with variants: the automatic choice beside forced ones, and C++ variants beside OpenMP.

#include <fmt/core.h>

#include <array>
#include <clutil/clutil.hpp>
#include <memory>
#include <optional>
#include <thread>
#include <utility>

#include "api/internals.hpp"
#include "bench/timing.hpp"
#include "executor/runtime_state.hpp"
#include "kernels.hpp"
#include "program/logical_kernel.hpp"
#include "samples/pricing.hpp"
#include "samples/product.hpp"

namespace {

using namespace clutil;  // NOLINT(google-build-using-namespace)

#ifdef _OPENMP
constexpr bool kHasOpenMp = true;
#else
constexpr bool kHasOpenMp = false;
#endif

constexpr int kRounds = 21;
// Trials may cost 3% of the time worked, so a verdict takes minutes where PoCL has yet to compile.
constexpr double kLongestWarming = 300;
// So many of the forced settings that did best in one run are timed properly.
constexpr size_t kFinalists = 3;

struct Body {
  std::string name;
  std::function<Variant(const Runtime&)> make;
  bool takes_groups = true;
};

struct Case {
  std::string name;
  Loop loop;
  uint64_t indices;
  std::vector<std::array<uint64_t, 2>> groups;
  std::vector<Body> bodies;  ///< The first is the generic kernel, and any C++ is "c++".
  std::function<Report(const Loop&, const Kernel&)> run;
  std::function<void(Range)> callable{};

  Kernel Combined(const Runtime& runtime, bool reversed = false) const {
    std::vector<Variant> variants;
    variants.reserve(bodies.size());
    for (const Body& body : bodies) variants.push_back(body.make(runtime));
    if (reversed) std::ranges::reverse(variants);
    return runtime.Combine(name, variants);
  }
  std::function<void()> Action(const Kernel& kernel, const std::optional<Loop>& other = {}) const {
    return [this, kernel, chosen = other.value_or(loop)] { run(chosen, kernel); };
  }
};

const std::vector<std::array<uint64_t, 2>> kLines{{16, 1}, {64, 1}, {256, 1}, {1024, 1}, {4096, 1}};
const std::vector<std::array<uint64_t, 2>> kBlocks{{8, 1},   {32, 1}, {8, 8},
                                                   {16, 16}, {32, 4}, {4, 32}};

Body FromSource(const EmbeddedSource& source, const std::string& kernel) {
  return {kernel, [&source, kernel](const Runtime& runtime) {
            return Variant(kernel, runtime.Compile(source), kernel);
          }};
}

template <class Function>
Body FromFunction(Function function) {
  return {"c++", [=](const Runtime&) { return Variant("c++", function); }, false};
}

Case Matmul(bool variants) {
  constexpr cl_uint kSide = 512;
  const auto m = std::make_shared<samples::Product>(kSide);
  Case matmul{variants ? "matmul" : "matmul, plain",
              Loop(kSide, kSide),
              kSide,
              kBlocks,
              {FromSource(kernels::kSamplesMatmul, "plain")},
              [m, side = kSide](const Loop& loop, const Kernel& kernel) {
                return ParallelFor(loop, kernel, In(m->a), In(m->b), Out(m->c), side);
              }};
  if (!variants) return matmul;
  const auto tiled = [](const Runtime& runtime) {
    return Variant("tiled", runtime.Compile(kernels::kSamplesMatmul), "tiled")
        .Options("-DSIDE=16")
        .WorkGroup(16, 16);
  };
  const auto blocked = [](const Runtime& runtime) {
    return Variant("blocked", runtime.Compile(kernels::kSamplesMatmul), "blocked").Tile(16, 4);
  };
  matmul.bodies.insert(matmul.bodies.end(), {{"tiled", tiled, false}, {"blocked", blocked}});
  return matmul;
}

Case Pricing() {
  using samples::Portfolio;
  constexpr uint64_t kCount = 1 << 23;
  const auto p = std::make_shared<Portfolio>(kCount);
  return {"pricing",
          kCount,
          kCount,
          kLines,
          {FromSource(kernels::kSamplesPricing, "price"), FromFunction(samples::Price)},
          [p](const Loop& loop, const Kernel& kernel) {
            return ParallelFor(loop, kernel, In(p->spot), In(p->strike), In(p->years), Out(p->call),
                               Portfolio::kRate, Portfolio::kVolatility);
          },
          [p](Range range) {
            samples::Price(range, p->spot.data(), p->strike.data(), p->years.data(), p->call.data(),
                           Portfolio::kRate, Portfolio::kVolatility);
          }};
}

[[gnu::noinline]] void EscapeRows(Range rows, int* steps, int side) {
  const auto size = static_cast<float>(side);
  for (auto y = static_cast<int>(rows.begin); y < static_cast<int>(rows.end); ++y) {
    for (int x = 0; x < side; ++x) {
      const float a = 3 * static_cast<float>(x) / size - 2.2F;
      const float b = 3 * static_cast<float>(y) / size - 1.5F;
      int count = 0;
      for (float re = 0, im = 0; count < 256 && re * re + im * im < 4; ++count) {
        im = 2 * std::exchange(re, re * re - im * im + a) * im + b;
      }
      steps[y * side + x] = count;
    }
  }
}

Case Escape() {
  constexpr int kSide = 1024;
  const auto steps = std::make_shared<std::vector<int>>(kSide * kSide);
  return {"mandelbrot",
          Loop(kSide, kSide),
          kSide,
          kBlocks,
          {FromSource(kernels::kBenchSpecialised, "escape"), FromFunction(EscapeRows)},
          [steps](const Loop& loop, const Kernel& kernel) {
            return ParallelFor(loop, kernel, Out(*steps), int{kSide});
          },
          [steps](Range rows) { EscapeRows(rows, steps->data(), kSide); }};
}

[[gnu::noinline]] void ScaleRange(Range range, const float* x, float* y) {
  for (uint64_t i = range.begin; i < range.end; ++i) y[i] = 3 * x[i] + 1;
}

Case Scale() {
  constexpr uint64_t kCount = 1 << 25;
  const auto x = std::make_shared<std::vector<float>>(kCount, 1.0F);
  const auto y = std::make_shared<std::vector<float>>(kCount);
  return {"scale",
          kCount,
          kCount,
          kLines,
          {FromSource(kernels::kBenchSpecialised, "scale"), FromFunction(ScaleRange)},
          [x, y](const Loop& loop, const Kernel& kernel) {
            return ParallelFor(loop, kernel, In(*x), Out(*y));
          },
          [x, y](Range range) { ScaleRange(range, x->data(), y->data()); }};
}

struct Setting {
  std::string name;
  std::function<void()> run;
  double seconds = 0;
};

// Every variant in its usual groups, and then the faster ones in every other group.
std::vector<Setting> Finalists(const Case& test, const Kernel& kernel) {
  std::vector<Setting> settings;
  const auto add = [&](std::string name, const std::function<void()>& run) {
    settings.push_back({std::move(name), run, bench::Alternate(3, {run})[0]});
  };
  for (const Body& body : test.bodies) add(body.name, test.Action(kernel.GetVariant(body.name)));
  const double fastest = std::ranges::min(settings, {}, &Setting::seconds).seconds;
  for (size_t i = 0; i < test.bodies.size(); ++i) {
    const Body& body = test.bodies[i];
    if (!body.takes_groups || settings[i].seconds > 5 * fastest) continue;
    for (const auto [x, y] : test.groups) {
      add(fmt::format("{}, {} x {}", body.name, x, y),
          test.Action(kernel.GetVariant(body.name), Loop(test.loop).WorkGroup(x, y)));
    }
  }
  std::ranges::sort(settings, {}, &Setting::seconds);
  settings.resize(std::min(settings.size(), kFinalists));
  return settings;
}

bool HasVerdict(const Runtime& runtime, const Kernel& kernel) {
  std::vector<std::string> notes;
  const auto model =
      detail::Internals::Of(runtime)->models.Find(detail::Internals::Of(kernel)->key(), notes);
  return model && std::ranges::all_of(model->devices, [](const detail::DeviceModel& device) {
           return device.tuning.retry_at > Seconds::zero() ||
                  device.tuning.worked == Seconds::zero();
         });
}

double TunedOverBest(const Case& test, const Runtime& forgetful, double& gain) {
  const Runtime learning({.cache_dir = "", .models = true});
  const Kernel tuned = test.Combined(learning);
  const Kernel forced = test.Combined(forgetful);
  const std::vector<Setting> finalists = Finalists(test, forced);
  double warming = 0;
  while (warming < kLongestWarming && !HasVerdict(learning, tuned))
    warming += bench::Seconds(test.Action(tuned));

  std::vector actions{test.Action(tuned)};
  for (const Setting& setting : finalists) actions.push_back(setting.run);
  const std::vector<double> times = bench::Alternate(kRounds, actions);
  const auto best = std::min_element(times.begin() + 1, times.end());
  gain = bench::Alternate(3, {test.Action(forced.GetVariant(test.bodies[0].name))})[0] / times[0];
  const DeviceReport chosen =
      std::ranges::max(test.run(test.loop, tuned).devices, {}, &DeviceReport::items);
  fmt::print(
      "{:14} tuned {:8.2f} ms as {} {} after {:.0f} s; best forced {:.2f} ms as {}; gain {:.2f}\n",
      test.name, 1e3 * times[0], chosen.variant, chosen.tuning, warming, 1e3 * *best,
      finalists[static_cast<size_t>(best - times.begin() - 1)].name, gain);
  return times[0] / *best;
}

// With the variants in either order, so that what is tried is once faster and once slower.
double FirstOverDefault(const Case& test, const Runtime& forgetful) {
  double worst = 0;
  for (const bool reversed : {false, true}) {
    const Kernel kernel = test.Combined(forgetful, reversed);
    const std::string& first = (reversed ? test.bodies.back() : test.bodies.front()).name;
    const auto times =
        bench::Alternate(kRounds / 2, {test.Action(kernel), test.Action(kernel.GetVariant(first))});
    fmt::print("{:14} first {:8.2f} ms; its default, {}, {:.2f} ms\n", "", 1e3 * times[0], first,
               1e3 * times[1]);
    worst = std::max(worst, times[0] / times[1]);
  }
  return worst;
}

// Against the better of OpenMP's static and dynamic schedules.
double HostOverOpenMp(const Case& test) {
  const Runtime host({.devices = "host"});
  const auto part = [&](uint64_t i, uint64_t parts) {
    test.callable({test.indices * i / parts, test.indices * (i + 1) / parts});
  };
  const uint64_t threads = std::thread::hardware_concurrency();
  const auto even = [&] {
#pragma omp parallel for schedule(static)
    for (uint64_t i = 0; i < threads; ++i) part(i, threads);
  };
  const auto dynamic = [&] {
#pragma omp parallel for schedule(dynamic)
    for (uint64_t i = 0; i < 64 * threads; ++i) part(i, 64 * threads);
  };
  // OpenMP's threads spin for a while after a loop, so each alternative follows a run of its own.
  std::vector<std::function<void()>> actions;
  for (const auto& action : {test.Action(test.Combined(host)), std::function<void()>(even),
                             std::function<void()>(dynamic)}) {
    actions.insert(actions.end(), 2, action);
  }
  const std::vector<double> times = bench::Alternate(kRounds, actions);
  fmt::print("{:14} host  {:8.2f} ms; OpenMP {:.2f} ms static, {:.2f} ms dynamic\n", "",
             1e3 * times[1], 1e3 * times[3], 1e3 * times[5]);
  return times[1] / std::min(times[3], times[5]);
}

}  // namespace

int main() {
  if (!kHasOpenMp) {
    fmt::print(stderr, "this benchmark needs a compiler with OpenMP\n");
    return 1;
  }
  const Runtime forgetful({.models = false});
  double tuned = 0;
  double host = 0;
  double first = 0;
  double least_gain = HUGE_VAL;
  for (const Case& test : {Matmul(true), Matmul(false), Pricing(), Escape(), Scale()}) {
    double gain = 0;
    tuned = std::max(tuned, TunedOverBest(test, forgetful, gain));
    least_gain = std::min(least_gain, gain);
    first = std::max(first, FirstOverDefault(test, forgetful));
    if (test.callable) host = std::max(host, HostOverOpenMp(test));
    std::fflush(stdout);
  }
  fmt::print(
      "tuned_over_best={:.3f} host_over_plain_threads={:.3f} first_call_over_default={:.3f} "
      "gain_over_generic={:.3f}\n",
      tuned, host, first, least_gain);
}
