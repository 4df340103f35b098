#include "scheduler/pina/placement.hpp"

#include <algorithm>
#include <cmath>

namespace clutil::detail {
namespace {

// Places are scored in the unit of `DevicePlan::advantage`: 0.1 is worth about a tenth of the time
// that the device spends there.

/// The share of a cell's dearness that may be peculiar to the device that found it. It sends others
/// to try what one device finds dear, and is how an advantage is first discovered.
constexpr float kPeculiar = 0.4F;
/// Dear work goes first, so that the loop ends on work that divides finely.
constexpr float kDearFirst = 0.15F;
/// For going on from the last chunk, and against cutting a region in two: above the noise in
/// advantages, so that regions stay whole.
constexpr double kStay = 0.1;
/// For the same while measuring a width, which only a far better place should interrupt.
constexpr double kStayToMeasure = 1.0;
/// Against a cut that leaves a part too short for the widest device.
constexpr double kSliver = 2.0;
/// For a place at least `kFarCells` from any work so far, where dear items could hide.
constexpr double kLookAhead = 0.8;
constexpr double kFarCells = 6.0;
/// Among specialists, each hopes to be best where it has not been: fully, while it has time left
/// for this many of its smallest chunks.
constexpr double kChunksToProfit = 30;

Cells Appeal(const Plan& plan, const PlaceRequest& request) {
  const DevicePlan& own = plan[request.device];
  // A device that is most of the machine cannot leave work to others, however long it takes.
  const double exposure = (1 - own.price) * (1 - own.price);
  const auto overrun = static_cast<float>(exposure * request.width / request.slack.count());
  const float shared = std::max(own.slope, 0.0F);
  const float distrust = 1 - (1 - kPeculiar) * shared;
  const double chunks_left = request.slack.count() / (request.width * own.typical_kernel);
  const float hope =
      plan.discord() * static_cast<float>(std::min(1.0, chunks_left / kChunksToProfit));
  Cells appeal;
  for (size_t cell = 0; cell < kCells; ++cell) {
    const float anyone = plan.confidence()[cell];
    const float known = anyone + distrust * (own.confidence[cell] - anyone);
    const float hearsay = own.others.confidence[cell] - own.confidence[cell];
    const float unknown = 1 - own.confidence[cell];
    // A chunk that would overrun counts against a cell, and twice where the cell is unknown.
    appeal[cell] = own.advantage[cell] + hope * unknown * unknown +
                   plan.dearness()[cell] * shared * (kDearFirst + kPeculiar * hearsay) -
                   overrun * own.worst_pace[cell] * (2 - known);
  }
  return appeal;
}

/// How many cells lie between `start` and the nearest work handed out.
double Remoteness(const LoopState& loop, const Grid& grid, Range region, uint64_t start) {
  // An end of the loop is no such work.
  const double before = grid.Position(start) - grid.Position(region.begin);
  const double after = grid.Position(region.end) - grid.Position(start);
  return std::min(region.begin == loop.range.begin ? kFarCells : before,
                  region.end == loop.range.end ? kFarCells : after);
}

/// What beginning at `start` does to the region, for this device and for the others.
double Fit(const PlaceRequest& request, Range region, uint64_t start) {
  const auto before = static_cast<double>(start - region.begin);
  const auto after = static_cast<double>(region.end - start);
  double score = after < request.width ? after / request.width - 1 : 0;
  if (start == request.at) score += request.measuring ? kStayToMeasure : kStay;
  if (before == 0) return score;
  const double room = std::min(before, after) / request.widest;
  return score - kStay - (room < 1 ? kSliver * (1 - room) : 0);
}

}  // namespace

Range ChoosePlace(const LoopState& loop, const Grid& grid, const Plan& plan,
                  const PlaceRequest& request) {
  const Cells appeal = Appeal(plan, request);
  const double window = request.width / grid.indices_per_cell();
  Range best = loop.free.front();
  double best_score = -HUGE_VAL;
  for (const Range region : loop.free) {
    const Span whole = grid.SpanOf(region);
    const auto consider = [&](uint64_t start) {
      const double position = grid.Position(start);
      const double remoteness = std::min(Remoteness(loop, grid, region, start) / kFarCells, 1.0);
      const double score = Mean(appeal, {position, std::min(position + window, whole.end)}) +
                           Fit(request, region, start) +
                           (request.looks_ahead ? kLookAhead * remoteness : 0);
      if (score <= best_score) return;
      best_score = score;
      best = {start, region.end};
    };
    consider(region.begin);
    for (size_t cell = whole.first_cell() + 1; grid.Edge(cell) < region.end; ++cell) {
      if (grid.Edge(cell) > region.begin) consider(grid.Edge(cell));
    }
  }
  return best;
}

}  // namespace clutil::detail
