// Renders frames at a fixed rate, while a batch job takes all the time that they leave.

#include <algorithm>
#include <clutil/jobs.hpp>
#include <iostream>

#include "kernels.hpp"
#include "sample.hpp"

namespace {

using clutil::Client, clutil::In, clutil::Job, clutil::Loop, clutil::Out;

constexpr double kRate = 30;
constexpr int kPosterSide = 1024;

void Frames(const clutil::Runtime& runtime, const samples::Flags& flags) {
  const clutil::Kernel julia = runtime.Compile(kernels::kFrames).GetKernel("julia");
  const Client viewer(runtime, {.name = "viewer", .rate = kRate});
  const Client batch(runtime, {.name = "batch"});
  std::vector<int> frame(flags.size * flags.size);
  std::vector<int> poster(size_t{kPosterSide} * kPosterSide);
  const auto start_poster = [&] {
    return batch.Submit(Loop(kPosterSide, kPosterSide).Named("poster"), julia, Out(poster),
                        kPosterSide, 3.0F, 1000);
  };

  Job background = start_poster();
  for (int i = 0; i < flags.repeats; ++i) {
    clutil::Graph graph;
    graph.Add(Loop(flags.size, flags.size).Named("frame"), julia, Out(frame),
              static_cast<int>(flags.size), 0.02F * static_cast<float>(i), 50);
    graph.AddHost(
        "show", [&] { samples::Require(std::ranges::min(frame) > 0); }, In(frame));
    viewer.Submit(graph).Get();
    if (background.WaitFor({})) background = start_poster();
  }
  background.Cancel();
  background.Get();

  const clutil::ClientStatus frames = viewer.status();
  std::cout << frames.completed << " frames, lately " << frames.rate << " a second"
            << (frames.rate_unreachable ? ", as these devices are too slow for more" : "")
            << ", in " << frames.device_time.count() << " s of device time\n"
            << batch.status().completed << " posters beside them, in "
            << batch.status().device_time.count() << " s\n";
}

}  // namespace

int main(int argc, char** argv) {
  return samples::Main(
      argc, argv, "Renders 30 frames a second beside a batch job.",
      {.size = 384, .size_means = "Pixels along a frame", .largest_size = 16384, .repeats = 120},
      Frames);
}
