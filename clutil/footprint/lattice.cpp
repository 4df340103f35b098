#include "footprint/lattice.hpp"

#include <algorithm>
#include <utility>

namespace clutil::detail::footprint {
namespace {

// Makes the steps that leave no gap part of the run.
void Fuse(Lattice& lattice) {
  auto step = lattice.steps.begin();
  for (; step != lattice.steps.end() && step->stride <= lattice.run; ++step)
    lattice.run += step->stride * (step->count - 1);
  lattice.steps.erase(lattice.steps.begin(), step);
}

// The inequalities that rule out points of the box. A quotient that nothing uses rules out none.
std::vector<Linear> Cuts(const Path& path, const Linear& offset) {
  const Polyhedron& points = path.points();
  std::vector<Polyhedron::Inequality> left;
  for (const Polyhedron::Inequality& inequality : points.inequalities()) {
    if (points.BoundsOnBox(inequality.non_negative).low < 0) left.push_back(inequality);
  }
  for (size_t i = path.quotients().size(); i > 0; --i) {
    const Path::Quotient& quotient = path.quotients()[i - 1];
    const Interval values = FloorQuotient(points.BoundsOnBox(quotient.dividend), quotient.divisor);
    const auto defines = [&](const auto& one) { return one.defines == quotient.variable; };
    if (offset.CoefficientOf(quotient.variable) == 0 &&
        points.box(quotient.variable).Contains(values))
      std::erase_if(left, defines);
  }
  std::vector<Linear> cuts;
  cuts.reserve(left.size());
  for (const auto& inequality : left) cuts.push_back(points.Simplified(inequality.non_negative));
  return cuts;
}

// Joins two of one shape if their runs meet.
bool Join(Lattice& a, const Lattice& b) {
  if (a.steps != b.steps || b.first > a.first + a.run || a.first > b.first + b.run) return false;
  const Wide end = std::max(a.first + a.run, b.first + b.run);
  a.first = std::min(a.first, b.first);
  a.run = end - a.first;
  return true;
}

}  // namespace

Wide Lattice::end() const {
  Wide end = first + run;
  for (const Step& step : steps) end += step.stride * (step.count - 1);
  return end;
}

std::optional<Lattice> LatticeOf(const Evaluator::Case& one) {
  const Polyhedron& points = one.path.points();
  const Linear offset = points.Simplified(one.offset);
  const Interval size = points.Bounds(one.size);
  if (size.width() != 0 || size.low <= 0) return std::nullopt;
  Interval starts = points.BoundsOnBox(offset);
  Lattice lattice{starts.low, size.low};
  for (const auto& [coefficient, variable] : offset.terms())
    lattice.steps.push_back({Magnitude(coefficient), points.box(variable).width() + 1});
  std::ranges::sort(lattice.steps, {}, &Lattice::Step::stride);
  Fuse(lattice);

  // A guard on the element's own number only shortens a run of whole elements.
  const std::vector<Linear> cuts = Cuts(one.path, offset);
  if (cuts.empty()) return lattice;
  if (!lattice.steps.empty() || offset.CommonFactor() != size.low) return std::nullopt;
  for (const Linear& cut : cuts) {
    const Linear bytes = cut.DividedBy(std::max<Wide>(cut.CommonFactor(), 1)) * size.low;
    if (const Linear most = offset + bytes; most.is_constant()) {
      starts.high = std::min(starts.high, most.constant());
    } else if (const Linear least = offset - bytes; least.is_constant()) {
      starts.low = std::max(starts.low, least.constant());
    } else {
      return std::nullopt;
    }
  }
  if (starts.width() < 0) return std::nullopt;
  return Lattice{starts.low, starts.width() + size.low};
}

Range LongestRun(std::vector<Lattice> lattices) {
  for (size_t before = 0; std::exchange(before, lattices.size()) != lattices.size();) {
    std::ranges::sort(lattices, {}, &Lattice::first);
    std::vector<Lattice> joined;
    for (const Lattice& lattice : lattices) {
      if (std::ranges::none_of(joined, [&](Lattice& known) { return Join(known, lattice); }))
        joined.push_back(lattice);
    }
    std::ranges::for_each(joined, Fuse);
    lattices = std::move(joined);
  }
  Range longest;
  for (const Lattice& lattice : lattices) {
    if (lattice.first < 0 || lattice.end() > INT64_MAX || lattice.run <= longest.size()) continue;
    longest = {static_cast<uint64_t>(lattice.first),
               static_cast<uint64_t>(lattice.first + lattice.run)};
  }
  return longest;
}

}  // namespace clutil::detail::footprint
