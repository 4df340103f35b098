#include "footprint/projection.hpp"

#include <algorithm>
#include <vector>

namespace clutil::detail::footprint {
namespace {

// No array is this long. So a pattern that moves less far loses nothing if `low` and `high` are cut
// off at four times as much.
constexpr Interval kNear{-PowerOfTwo(60), PowerOfTwo(60)};
// Patterns are compared by their hull for this part of the loop.
constexpr uint64_t kTypicalChunks = 16;

int64_t Narrow(Wide value) {
  return static_cast<int64_t>(std::clamp(value, 4 * kNear.low, 4 * kNear.high));
}

// Finds the sparsest runs that the terms of `rest` allow: the smaller make a run, and the larger
// move it by multiples of a pitch.
void FindRuns(const Polyhedron& points, const Linear& rest, Wide size, AccessPattern& pattern) {
  std::vector<Linear::Term> terms(rest.terms().begin(), rest.terms().end());
  std::ranges::sort(terms, {},
                    [](const Linear::Term& term) { return Magnitude(term.coefficient); });
  Linear outer = rest;
  Wide run = size;
  for (const auto& [coefficient, variable] : terms) {
    const Wide pitch = outer.CommonFactor();
    if (run < pitch && (pattern.pitch == 0 || run * pattern.pitch <= pitch * pattern.run)) {
      pattern.run = static_cast<uint64_t>(run);
      pattern.pitch = static_cast<uint64_t>(pitch);
      pattern.phase = static_cast<uint64_t>(FloorRemainder(points.BoundsOnBox(rest).low, pitch));
    }
    run += Magnitude(coefficient) * points.box(variable).width();
    outer = outer.Without(variable);
  }
}

// Bounds what is left of the offset beside a stride and a multiple of a quotient. Any choice of
// those is sound. Returns `flat` if they go too far.
AccessPattern Fit(const Evaluator::Case& one, const AccessPattern& flat, Wide stride,
                  const Path::Quotient* quotient = nullptr, Wide rise = 0) {
  const Polyhedron& points = one.path.points();
  AccessPattern pattern = flat;
  Linear rest = one.offset - Linear::Of(one.position, stride);
  if (!kNear.Contains(points.box(one.position) * stride)) return flat;
  pattern.stride = Narrow(stride);
  if (rise != 0) {
    const Wide slope = quotient->dividend.CoefficientOf(one.position);
    const Interval start = points.Bounds(quotient->dividend.Without(one.position));
    const Interval dividend = points.box(one.position) * slope + start;
    if (Magnitude(rise) > kLargestCoefficient || !kNear.Contains(Hull(start, dividend)) ||
        !kNear.Contains(FloorQuotient(dividend, quotient->divisor) * rise)) {
      return flat;
    }
    pattern.staircase = {Narrow(rise), Narrow(slope), Narrow(quotient->divisor), Narrow(start.low),
                         Narrow(start.high)};
    rest = rest - Linear::Of(quotient->variable, rise);
  }
  pattern.low = Narrow(points.Bounds(rest).low);
  pattern.high = Narrow(points.Bounds(rest + one.size).high);
  if (rise == 0) FindRuns(points, points.Simplified(rest), points.Bounds(one.size).high, pattern);
  return pattern;
}

}  // namespace

std::optional<AccessPattern> Project(const Evaluator::Case& one, Range loop, uint64_t array_bytes) {
  const Polyhedron& points = one.path.points();
  const Wide begin = std::max<Wide>(points.Bounds(one.offset).low, 0);
  const Wide end = std::min<Wide>(points.Bounds(one.offset + one.size).high, array_bytes);
  if (begin >= end || points.Bounds(one.size).high <= 0) return std::nullopt;
  AccessPattern flat =
      AccessPattern::Constant(loop, {static_cast<uint64_t>(begin), static_cast<uint64_t>(end)});
  const Interval positions = points.box(one.position);
  flat.unit = one.unit;
  flat.positions = {static_cast<uint64_t>(positions.low),
                    static_cast<uint64_t>(positions.high) + 1};

  const Wide stride = one.offset.CoefficientOf(one.position);
  AccessPattern best = Fit(one, flat, stride);
  const uint64_t count = flat.positions.size();
  const uint64_t middle = loop.begin + (flat.positions.begin + count / 2) * one.unit;
  const Range typical{middle, middle + (count / kTypicalChunks + 1) * one.unit};
  const auto consider = [&](const AccessPattern& pattern) {
    if (pattern.HullOf(typical).size() < best.HullOf(typical).size()) best = pattern;
  };
  for (const Path::Quotient& quotient : one.path.quotients()) {
    const Wide rise = one.offset.CoefficientOf(quotient.variable);
    const Wide slope = quotient.dividend.CoefficientOf(one.position);
    if (rise == 0 || slope == 0) continue;
    consider(Fit(one, flat, stride, &quotient, rise));
    // Where the remainder counts too, it may be better to follow the quotient alone.
    consider(Fit(one, flat, 0, &quotient, rise + stride / slope * quotient.divisor));
  }
  return best;
}

}  // namespace clutil::detail::footprint
