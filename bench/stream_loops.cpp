// usage: stream_loops fusion | memory ITEMS | placed GRAPHS_FILE NAME ITEMS

#include <fmt/core.h>
#include <sys/resource.h>

#include <clutil/stream.hpp>
#include <fstream>
#include <iostream>
#include <nlohmann/json.hpp>
#include <numeric>

#include "bench/timing.hpp"
#include "kernels.hpp"
#include "samples/bitonic.hpp"
#include "samples/equaliser.hpp"

namespace {

using clutil::Filter, clutil::FilterGraph, clutil::Runtime, clutil::Stream;

constexpr int kRounds = 7;

FilterGraph LightChain() {
  std::vector<FilterGraph> filters;
  for (const char* formula : {"v * 0.5f", "v + 3.0f", "v * v", "20.0f - v", "v * 0.25f",
                              "v < 1.0f ? 1.0f : v", "v - 2.0f", "v * v * v"}) {
    filters.emplace_back(
        Filter<float>("light", {}, fmt::format("float v = pop(); push({});", formula)));
  }
  return Pipeline(filters);
}

template <class T>
using Alternative = std::function<void(const std::vector<T>&, std::vector<T>&)>;

// Prints a row, and returns the gain.
template <class T>
double CompareFusion(const Runtime& runtime, const char* name, const FilterGraph& graph,
                     size_t count, const Alternative<T>& by_hand = nullptr) {
  const Stream<T> fused(runtime, graph);
  const Stream<T> apart(runtime, graph, {.fuse = false});
  std::vector<T> input(count);
  for (size_t i = 0; i < count; ++i) input[i] = static_cast<T>(i * 7919 % 1000);
  std::vector outputs(by_hand ? 3 : 2, std::vector<T>(fused.OutputSize(count)));
  std::vector<std::function<void()>> actions{[&] { fused.Run(input, outputs[0]); },
                                             [&] { apart.Run(input, outputs[1]); }};
  if (by_hand) actions.emplace_back([&] { by_hand(input, outputs[2]); });
  const std::vector<double> times = bench::Alternate(kRounds, actions);
  if (std::ranges::count(outputs, outputs[0]) != std::ssize(outputs))
    throw std::runtime_error("the results differ");
  fmt::print("{:18}{:11.4f}{:11.4f}{:11.2f}{:>11}\n", name, times[0], times[1], times[1] / times[0],
             by_hand ? fmt::format("{:.4f}", times[2]) : "");
  return times[1] / times[0];
}

void Fusion() {
  const Runtime runtime({.devices = "0"});
  const clutil::Kernel kernel = runtime.Compile(kernels::kLightChain).GetKernel("light_chain");
  const auto by_hand = [&](const std::vector<float>& x, std::vector<float>& y) {
    ParallelFor(x.size(), kernel, clutil::In(x), clutil::Out(y));
  };
  fmt::print("{:18}{:>11}{:>11}{:>11}{:>11}\n", "real, seconds", "fused", "apart", "gain",
             "by hand");
  const double gain =
      CompareFusion<float>(runtime, "8 light filters", LightChain(), 1 << 27, by_hand);
  CompareFusion<int16_t>(runtime, "equaliser", samples::Equaliser(std::vector(6, 1.0), 63),
                         1 << 23);
  CompareFusion<int32_t>(runtime, "bitonic", samples::BitonicSort(16), 1 << 24);
  fmt::print("gain={}\n", gain);
}

template <class T>
clutil::StreamSource<T> Ones(uint64_t count) {
  return [count](std::span<T> room) mutable {
    room = room.first(std::min<uint64_t>(room.size(), count));
    std::ranges::fill(room, 1);
    count -= room.size();
    return room.size();
  };
}

void Memory(uint64_t count) {
  const auto smooth =
      Filter<float>("smooth", {}, "push(y += 0.5f * (pop() - y));").State("y", 0.0F);
  const Filter<float> pairs("pairs", {.peek = 2}, "push(peek(0) + peek(1));");
  Stream<float>(Runtime(), clutil::Pipeline({LightChain(), smooth, pairs}))
      .Run(Ones<float>(count), [](std::span<const float> /*items*/) {});
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  fmt::print("mebibytes={}\n", static_cast<double>(usage.ru_maxrss) / 1024);
}

// The time of a first run, trials and the filling of the pipeline included.
void Placed(const nlohmann::json& described, uint64_t count) {
  std::vector<FilterGraph> filters;
  for (const nlohmann::json& entry : described) {
    const clutil::Rates rates{.pop = entry.value("pop", 1U), .peek = entry.value("peek", 0U)};
    const bool stateful = entry.value("state", false);
    Filter<uint32_t> filter(entry["name"], rates,
                            stateful ? "push(sum += pop());" : "push(pop());");
    filters.emplace_back(stateful ? filter.State("sum", 0U) : filter);
  }
  const clutil::StreamReport report =
      Stream<uint32_t>(Runtime({.cache_dir = ""}), Pipeline(filters))
          .Run(Ones<uint32_t>(count), [](std::span<const uint32_t> /*items*/) {});
  std::cout << report;
  fmt::print("seconds={}\n", report.seconds.count());
}

}  // namespace

int main(int argc, char** argv) {
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (words.at(0) == "fusion") Fusion();
  if (words.at(0) == "memory") Memory(std::stoull(words.at(1)));
  if (words.at(0) == "placed")
    Placed(nlohmann::json::parse(std::ifstream(words.at(1))).at(words.at(2)),
           std::stoull(words.at(3)));
}
