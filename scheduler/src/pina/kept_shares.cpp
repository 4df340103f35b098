#include "scheduler/pina/kept_shares.hpp"

#include <algorithm>
#include <numeric>
#include <optional>
#include <utility>

#include "scheduler/pina/constants.hpp"

namespace clutil::detail {
namespace {

/// A loop of this many times what moving all its data takes loses a few percent by moving most.
constexpr double kTimePerMoving = 10;
/// One border can be put right for costs that stay within this factor of their mean.
constexpr float kUneven = 1.5F;

/// Empty unless the homes of able devices cover the loop.
Shares HomeShares(const LoopState& loop, std::span<const ShareCost> costs) {
  Shares shares(loop.devices.size());
  uint64_t covered = 0;
  for (size_t d = 0; d < shares.size(); ++d) {
    if (costs[d].able()) shares[d] = loop.devices[d].home;
    covered += Count(shares[d]);
  }
  return covered == loop.range.size() ? shares : Shares();
}

/// Prices shares for the loops of a step that run on the same devices as its current one.
class StepPlanner {
 public:
  StepPlanner(const LoopState& loop, Step& step, Seconds hand_off)
      : loop_(loop), own_(step.current()), hand_off_(hand_off), sums_(loop.devices.size()) {
    for (const Step::Loop& other : step.loops()) {
      if (!std::ranges::equal(other.costs, own_.costs, {}, &ShareCost::able, &ShareCost::able))
        continue;
      members_.push_back(&other);
      for (size_t d = 0; d < sums_.size(); ++d) {
        sums_[d].fixed += other.calls * other.costs[d].fixed;
        sums_[d].whole += other.calls * other.costs[d].whole;
        sums_[d].moving += other.costs[d].moving;  // each has measured the arrays that it brought
      }
    }
  }

  Seconds OwnTime(const Shares& shares) const { return Time(own_, shares); }

  /// Of all its loops, from one call of the current one to the next.
  Seconds StepTime(const Shares& shares) const {
    Seconds time{};
    for (const Step::Loop* member : members_) time += member->calls * Time(*member, shares);
    return time / own_.calls;
  }

  /// Between two devices the best split is always that of one of the loops. Among more, that of
  /// their sum may be better.
  Shares Best(Shares best) const {
    if (members_.size() == 1) return best;
    const auto consider = [&](std::span<const ShareCost> costs) {
      Shares shares = BalancedShares(loop_, costs, hand_off_);
      if (StepTime(shares) < StepTime(best)) best = std::move(shares);
    };
    for (const Step::Loop* member : members_) consider(member->costs);
    consider(sums_);
    return best;
  }

  /// How long it takes to get the data to these shares: down one link, and then up another.
  Seconds MovingTime(const Shares& shares) const {
    Seconds down{};
    Seconds up{};
    for (size_t d = 0; d < shares.size(); ++d) {
      const RangeSet& home = loop_.devices[d].home;
      const uint64_t staying = Count(Intersection(shares[d], home));
      const Seconds each = sums_[d].moving / static_cast<double>(loop_.range.size());
      down = std::max(down, each * static_cast<double>(Count(home) - staying));
      up = std::max(up, each * static_cast<double>(Count(shares[d]) - staying));
    }
    return down + up;
  }

 private:
  Seconds Time(const Step::Loop& member, const Shares& shares) const {
    return TimeOf(loop_, member.costs, shares) + (CountBusy(shares) > 1 ? hand_off_ : Seconds{});
  }

  const LoopState& loop_;
  const Step::Loop& own_;
  Seconds hand_off_;
  std::vector<const Step::Loop*> members_;
  std::vector<ShareCost> sums_;
};

}  // namespace

bool GainsByScattering(const LoopState& loop, const LoopModel& model, const Step& step) {
  const auto is_uneven = [](const DeviceModel& device) {
    const auto uneven = [](float cost) { return cost > 0 && std::max(cost, 1 / cost) > kUneven; };
    return std::ranges::any_of(device.shape, uneven);
  };
  const auto has_shape = [](const DeviceModel& device) { return !device.shape.empty(); };
  if (std::ranges::any_of(model.devices, has_shape) &&
      std::ranges::none_of(model.devices, is_uneven))
    return false;

  double usable = 0;
  std::vector<double> rates;
  std::optional<Seconds> moving;
  for (size_t d = 0; d < loop.devices.size(); ++d) {
    usable += loop.devices[d].usable ? 1 : 0;
    ShareCost cost = CostOf(loop, d, model.devices[d]);
    if (!cost.able()) continue;
    rates.push_back(1 / cost.kernel.count());
    for (const Step::Loop& other : std::span(step.loops()).first(step.loops().size() - 1))
      cost.moving += other.costs.empty() ? Seconds{} : other.costs[d].moving;
    if (!loop.devices[d].shares_memory) moving = std::max(moving.value_or(Seconds{}), cost.moving);
  }
  if (usable < 2 || !moving) return false;
  rates.resize(static_cast<size_t>(usable), std::ranges::max(rates));
  const Seconds time(1 / std::reduce(rates.begin(), rates.end()));
  return time > std::max(kLongestChunk, kTimePerMoving * *moving);
}

Shares SharesToKeep(const LoopState& loop, LoopModel& model, Step& step) {
  const std::vector<ShareCost>& costs = step.current().costs = CostsOf(loop, model);
  const Seconds hand_off = model.sharing.typical();
  const Seconds regret = std::exchange(model.regret, {});
  Shares own = BalancedShares(loop, costs, hand_off);
  Shares homes = HomeShares(loop, costs);
  if (homes.empty()) return own;

  // A loop that is unlike the rest of its step may gain enough to move the data there and back.
  const StepPlanner planner(loop, step, hand_off);
  const Seconds gain = planner.OwnTime(homes) - planner.OwnTime(own);
  if (gain > 2 * planner.MovingTime(own) + kNoise * planner.OwnTime(own)) return own;

  Shares best = planner.Best(std::move(own));
  const Seconds noise = kNoise * planner.StepTime(best);
  const Seconds loss = planner.StepTime(homes) - planner.StepTime(best);
  // A broken share is never noise, and each break has halos to move.
  const bool broken = std::ranges::any_of(homes, [](const auto& home) { return home.size() > 1; });
  if (!broken && loss <= noise) return homes;
  if (regret + std::max(loss, noise) >= planner.MovingTime(best)) return best;
  model.regret = regret + std::max(loss, noise);
  return homes;
}

}  // namespace clutil::detail
