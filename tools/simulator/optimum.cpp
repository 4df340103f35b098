#include "simulator/optimum.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace clutil::detail {
namespace {

/// Smaller entries of a tableau are rounding error.
constexpr double kEpsilon = 1e-10;
/// Five digits are more than any efficiency is quoted to.
constexpr double kTolerance = 1e-5;
/// The secant method needs about one step for each change of speed; this only bounds the search.
constexpr int kMostSteps = 30;
/// Finer cost curves are averaged over this many parts, as the method takes cubic time.
constexpr size_t kMostParts = 256;
/// A device that refuses within this many launches is faulty.
constexpr size_t kHealthyLaunches = size_t{1} << 40;

/// Coefficients of the variables, and last the bound, which is not negative.
using Constraint = std::vector<double>;

void Pivot(std::vector<Constraint>& rows, size_t row, size_t column) {
  Constraint& pivot = rows[row];
  const double scale = 1 / std::exchange(pivot[column], 1);
  for (double& entry : pivot) entry *= scale;
  for (Constraint& other : rows) {
    if (&other == &pivot || other[column] == 0) continue;
    const double factor = std::exchange(other[column], 0);
    std::transform(other.begin(), other.end(), pivot.begin(), other.begin(),
                   [factor](double entry, double own) { return entry - factor * own; });
  }
}

/// The largest value of the first variable under the constraints, by the simplex method.
double Maximise(std::vector<Constraint> rows) {
  const size_t constraints = rows.size();
  Constraint& objective = rows.emplace_back(rows.front().size());
  objective.front() = -1;
  for (;;) {
    const auto best = std::min_element(objective.begin(), objective.end() - 1);
    if (*best > -kEpsilon) return objective.back();
    const auto column = static_cast<size_t>(best - objective.begin());
    const auto room = [column](const Constraint& row) {
      return row[column] > kEpsilon ? row.back() / row[column] : HUGE_VAL;
    };
    size_t tightest = 0;
    for (size_t row = 1; row < constraints; ++row) {
      if (room(rows[row]) < room(rows[tightest])) tightest = row;
    }
    Pivot(rows, tightest, column);
  }
}

/// The fractions of the loop, 0 and 1 included, at which some device's cost changes.
std::vector<double> CostEdges(const Machine& machine) {
  std::vector<double> edges{0, 1};
  for (const SimulatedDevice& device : machine.devices) {
    for (size_t part = 1; part < device.cost.size(); ++part) {
      if (device.cost[part] == device.cost[part - 1]) continue;
      edges.push_back(static_cast<double>(part) / static_cast<double>(device.cost.size()));
    }
  }
  std::ranges::sort(edges);
  edges.erase(std::unique(edges.begin(), edges.end()), edges.end());
  if (edges.size() <= kMostParts + 1) return edges;
  edges.resize(kMostParts + 1);
  for (size_t i = 0; i < edges.size(); ++i) edges[i] = static_cast<double>(i) / kMostParts;
  return edges;
}

/// How many times over the machine could run the loop in `time`. The variables are that number,
/// and then how many times each device runs each part.
double LoopsIn(const Machine& machine, Seconds time) {
  const std::vector<double> edges = CostEdges(machine);
  const size_t parts = edges.size() - 1;
  const Constraint blank(parts * machine.devices.size() + 2);
  std::vector<Constraint> rows(parts, blank);
  for (size_t part = 0; part < parts; ++part) {
    rows[part].front() = 1;
    rows[part].back() = kEpsilon * static_cast<double>(part + 1);  // Unequal, against cycling.
  }
  size_t column = 1;
  for (const SimulatedDevice& device : machine.devices) {
    if (device.fail_after_launches < kHealthyLaunches) continue;
    const Seconds before = std::min(time, device.slow_after);
    const Seconds at_first_speed = before + (time - before) / device.slow_factor;
    Constraint kernel = blank;
    Constraint link = blank;
    for (size_t part = 0; part < parts; ++part, ++column) {
      const double items = static_cast<double>(machine.items) * (edges[part + 1] - edges[part]);
      rows[part][column] = -1;
      kernel[column] = items * device.MeanCost(edges[part], edges[part + 1]) /
                       (device.items_per_second * at_first_speed.count());
      if (device.link_bytes_per_second == 0) continue;
      link[column] = items * machine.bytes_per_item / (device.link_bytes_per_second * time.count());
    }
    kernel.back() = link.back() = 1;
    rows.push_back(std::move(kernel));
    rows.push_back(std::move(link));
  }
  return Maximise(std::move(rows));
}

}  // namespace

Seconds Optimum(const Machine& machine) {
  double speed = 0;
  for (const SimulatedDevice& device : machine.devices) speed += device.items_per_second;

  // Loops done are piecewise linear in time, so the secant method ends exactly.
  Seconds time(static_cast<double>(machine.items) / speed);
  Seconds last_time{};
  double last_loops = 0;
  for (int step = 0; step < kMostSteps; ++step) {
    const double loops = LoopsIn(machine, time);
    if (std::abs(loops - 1) < kTolerance) break;
    const Seconds next = time + (time - last_time) * (1 - loops) / (loops - last_loops);
    last_time = std::exchange(time, next > Seconds::zero() ? next : time / loops);
    last_loops = loops;
  }
  return time;
}

}  // namespace clutil::detail
