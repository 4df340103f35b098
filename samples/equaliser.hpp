#pragma once

#include <clutil/stream.hpp>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <span>
#include <vector>

namespace samples {

/// A sinc under a Hann window. `cutoff` is a fraction of half the sample rate.
inline double LowPass(double cutoff, double offset, double reach) {
  const double angle = std::numbers::pi * offset;
  const double window = (1 + std::cos(angle / (reach + 1))) / 2;
  return offset == 0 ? cutoff : window * std::sin(cutoff * angle) / angle;
}

/// One channel of 16-bit sound through a bank of FIR filters, an octave each and the lowest first.
/// Each reads `reach` samples to either side. With all gains at 0 dB, they add up to the input.
inline clutil::FilterGraph Equaliser(std::span<const double> gains, uint64_t reach) {
  using clutil::Filter;
  // A filter can only look ahead, so this delay centres the windows.
  const auto delay = Filter<int16_t, float>("delay", {}, R"(
      push(line[at]);
      line[at] = pop();
      at = at + 1 < reach ? at + 1 : 0;)")
                         .Constant("reach", static_cast<int>(reach))
                         .State("line", std::vector<float>(reach))
                         .State("at", 0);

  std::vector<clutil::FilterGraph> bands;
  for (size_t band = 0; band < gains.size(); ++band) {
    const double top = std::exp2(static_cast<double>(band + 1) - static_cast<double>(gains.size()));
    const double bottom = band == 0 ? 0 : top / 2;
    const auto half = static_cast<double>(reach);
    std::vector<float> taps(2 * reach + 1);
    for (size_t i = 0; i < taps.size(); ++i) {
      const double offset = static_cast<double>(i) - half;
      const double tap = LowPass(top, offset, half) - LowPass(bottom, offset, half);
      taps[i] = static_cast<float>(tap * std::pow(10, gains[band] / 20));
    }
    bands.emplace_back(Filter<float>("band", {.peek = taps.size()}, R"(
        float sum = 0;
        #pragma unroll
        for (int i = 0; i < length; ++i) sum += taps[i] * peek(i);
        push(sum);)")
                           .Constant("taps", taps)
                           .Constant("length", static_cast<int>(taps.size())));
  }

  const auto mix = Filter<float, int16_t>("mix", {.pop = gains.size()}, R"(
      float sum = 0;
      for (int i = 0; i < bands; ++i) sum += pop();
      push((short)rint(clamp(sum, -32768.0f, 32767.0f)));)")
                       .Constant("bands", static_cast<int>(gains.size()));
  return clutil::Pipeline({delay, SplitJoin(clutil::Duplicate(), bands), mix});
}

}  // namespace samples
