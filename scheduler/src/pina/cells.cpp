#include "scheduler/pina/cells.hpp"

#include <cmath>

#include "scheduler/rounding.hpp"

namespace clutil::detail {
namespace {

/// What a measurement says about the next cell, if 1 is what it says about its own. Features of a
/// loop's cost are taken to be about a tenth of the loop long.
constexpr float kNeighbourConfidence = 0.8F;

}  // namespace

Interpolation Interpolate(const Cells& values, const Cells& weight) {
  Interpolation curve;
  size_t gap = 0;  // The first cell after the last known one.
  float confidence = 0;
  for (size_t cell = 0; cell < kCells; ++cell) {
    if (weight[cell] <= 0) {
      curve.value[cell] = gap == 0 ? 0 : values[gap - 1];
      curve.confidence[cell] = confidence *= kNeighbourConfidence;
      continue;
    }
    float value = curve.value[cell] = values[cell];
    float from_right = curve.confidence[cell] = confidence = 1;
    if (gap < cell) {
      const float step =
          gap == 0 ? 0 : (values[gap - 1] - value) / static_cast<float>(cell - gap + 1);
      for (size_t between = cell; between-- > gap;) {
        curve.value[between] = value += step;
        from_right *= kNeighbourConfidence;
        curve.confidence[between] = std::max(curve.confidence[between], from_right);
      }
    }
    gap = cell + 1;
  }
  return curve;
}

Grid::Grid(const LoopState& loop)
    : indices_per_cell_(static_cast<double>(loop.range.size()) / kCells),
      cells_per_index_(1 / indices_per_cell_) {
  const uint64_t grains = DivideRoundingUp(loop.range.size(), loop.grain);
  const double grains_per_cell = indices_per_cell_ / static_cast<double>(loop.grain);
  for (size_t cell = 0; cell < kCells; ++cell) {
    const uint64_t grain = Truncate(std::ceil(grains_per_cell * static_cast<double>(cell)), grains);
    edges_[cell] = grain == grains ? loop.range.end : loop.range.begin + grain * loop.grain;
  }
  edges_.back() = loop.range.end;
}

}  // namespace clutil::detail
