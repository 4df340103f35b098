// Programs over `Array`s under the tests' fault layer, on an emulated machine.

#include <fmt/core.h>

#include <algorithm>
#include <clutil/clutil.hpp>
#include <future>
#include <optional>
#include <string>

#include "bench/timing.hpp"
#include "faults/random_program.hpp"
#include "kernels.hpp"

namespace {

using Kind = faults::Injection::Kind;

constexpr int kSide = 512;
constexpr int kSteps = 1000;
constexpr int kFatalStep = 700;

// The last device, which is the fastest, refuses everything from the fatal step on.
void Stencil(bool dies) {
  const clutil::Runtime runtime;
  const clutil::Kernel heat = runtime.Compile(kernels::kSamplesHeat).GetKernel("heat");
  std::vector<float> start(size_t{kSide} * kSide);
  for (size_t i = 0; i < start.size(); ++i) start[i] = static_cast<float>(i * i % 1000);
  clutil::Array<float> before(runtime, start);
  clutil::Array<float> after(runtime, start.size());
  std::optional<faults::Injection> death;
  const auto run = [&](int steps) {
    for (int step = 0; step < steps; ++step) {
      ParallelFor({kSide, kSide}, heat, before, after, kSide, kSide);
      std::swap(before, after);
    }
  };
  const double early = bench::Seconds([&] { run(kFatalStep); });
  if (dies) death.emplace(Kind::kRefusal, runtime.devices().back().id(), 0);
  size_t hash = 0;
  const double late = bench::Seconds([&] {
    run(kSteps - kFatalStep);
    const clutil::HostView<const float> cells = before.Read();
    hash = std::hash<std::string_view>()(
        {reinterpret_cast<const char*>(cells.data()), cells.size_bytes()});
  });
  fmt::print("early_s={} total_s={} hash={}\n", early, early + late, hash % (1 << 30));
}

// Each program meets passing errors on all devices, and then loses a GPU.
void Soak(int least_faults) {
  const clutil::Runtime all;
  int faults = 0;
  int lost = 0;
  int hung = 0;
  uint32_t seed = 0;
  for (; faults < least_faults && hung == 0; ++seed) {
    const Kind kind = seed % 4 == 0 ? Kind::kHang : Kind::kRefusal;
    const clutil::Runtime runtime(
        {.adopt = {all.devices().begin(), all.devices().end()}, .patience = clutil::Seconds(0.02)});
    faults::RandomProgram program(runtime, runtime.Compile(kernels::kTestsFaultsFaults), seed,
                                  /*bodies=*/kind != Kind::kHang);
    std::future<bool> right;  // ends after the injection, which releases a hang
    const faults::Injection injection(kind, all.devices()[1 + seed % 2].id(),
                                      static_cast<int>(seed * 37 % 1000),
                                      static_cast<int>(150 + seed % 100));
    right = std::async(std::launch::async, [&] { return program.Run(200); });
    try {
      if (right.wait_for(std::chrono::minutes(1)) != std::future_status::ready) {
        ++hung;
      } else if (!right.get()) {
        throw clutil::Error("a value is wrong");
      }
    } catch (const clutil::Error& error) {
      fmt::print(stderr, "seed {}: {}\n", seed, error.what());
      ++lost;
    }
    faults += injection.faults();
  }
  fmt::print("programs={} faults={} lost={} hung={}\n", seed, faults, lost, hung);
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> arguments(argv + 1, argv + argc);
  arguments.at(0) == "soak" ? Soak(std::stoi(arguments.at(1))) : Stencil(arguments.at(0) == "dies");
}
