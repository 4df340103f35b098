#include "scheduler/src/tuner.hpp"

#include <algorithm>
#include <utility>

#include "scheduler/src/regions.hpp"

namespace clutil::detail {
namespace {

/// Who runs each leg of a round. In this order a cost that rises along the loop favours neither.
constexpr std::array kChallenges{false, true, true, false};

/// Trials may cost this share of the kernel time so far.
constexpr double kCreditShare = 0.03;
/// A variant may be many times faster, so it may also cost this share of the loop that is running.
constexpr double kAdvanceShare = 0.08;
/// A round is expected to lose this many times the time of a leg.
constexpr double kLegsLost = 4;

/// A leg is this share of the device's part of the loop,
constexpr double kLegShare = 0.005;
/// but long enough to drown a thread's waking, and no longer than is needed for that.
constexpr Seconds kShortLeg{1e-3};
constexpr Seconds kLongLeg{10e-3};
/// A chunk is cut into a round of legs as short as this, as that is decided four times as soon.
constexpr Seconds kShortestLeg{0.25e-3};
/// A first call runs this part of a chunk by itself, to learn whether trials are affordable.
constexpr uint64_t kProbeDivisor = 64;
/// Legs are comparable if they begin no more than so many of their lengths apart.
constexpr uint64_t kNearLegs = 2;

/// A challenger's time over the holder's. Up to `kMargin` it wins a round,
constexpr double kMargin = 0.97;
/// beyond this factor either way the round counts twice,
constexpr double kClear = 1.3;
/// and beyond this one it is lost after a single leg.
constexpr double kHopeless = 3;
/// Of a way's two legs in a round, one that is this many times the other was interrupted.
constexpr double kInterrupted = 2;
/// The leads that end a duel. One wild round decides nothing, and a change needs more evidence.
constexpr int kWinningLead = 4;
constexpr int kLosingLead = -3;
/// A duel that is still open after a dozen rounds is between equals.
constexpr int kMostLegs = 48;

/// A verdict stands until the device has worked this many times as long again, and `kLeastRest`.
constexpr double kRematchFactor = 16;
constexpr Seconds kLeastRest{10};

Seconds Typical(Seconds a, Seconds b) {
  return std::max(a, b) > kInterrupted * std::min(a, b) ? std::min(a, b) : (a + b) / 2;
}

}  // namespace

Leg Tuner::Next(Range chunk, Range rest) {
  leg_.reset();
  if (!FindRival()) return {tuning_.best, rest};

  std::optional<Duel>& duel = tuning_.duel;
  if (tuning_.item == Seconds::zero()) {
    if (const uint64_t size = ProbeSize(rest); size > 0) leg_ = TimedLeg{Front(rest, size)};
  } else if (Continues(rest)) {
    leg_ = TimedLeg{Front(rest, duel->last.size()), kChallenges.at(duel->round.size()), true};
  } else if (const uint64_t size = LegSize(chunk, rest); size > 0 && Affords(size)) {
    if (!duel) duel = Duel{rival_->way};
    duel->round.clear();
    leg_ = TimedLeg{Front(rest, size), kChallenges.front(), true};
  }
  if (!leg_) return {tuning_.best, rest};
  disturbed_ |= leg_->challenges;
  return {leg_->challenges ? rival_->way : tuning_.best, leg_->indices, /*timed=*/true};
}

bool Tuner::FindRival() {
  if (rival_) return true;
  if (!course_.rivals || tuning_.worked < tuning_.rematch_at) return false;
  // Most calls of a short loop end here, before any list is made.
  const bool solvent = !course_.first_call && tuning_.credit >= kShortestLeg;
  if (!course_.has_variants && !tuning_.duel && !solvent) return false;

  std::vector<Rival> rivals = course_.rivals(tuning_.best);
  std::erase_if(rivals,
                [&](const Rival& rival) { return std::ranges::count(tuning_.beaten, rival.way); });
  auto next = tuning_.duel ? std::ranges::find(rivals, tuning_.duel->challenger, &Rival::way)
                           : rivals.end();
  if (next == rivals.end()) {
    tuning_.duel.reset();
    next = rivals.begin();
  }
  if (next != rivals.end()) {
    rival_ = std::move(*next);
  } else {
    tuning_.beaten.clear();
    tuning_.rematch_at = tuning_.worked + std::max(kRematchFactor * tuning_.worked, kLeastRest);
  }
  return rival_.has_value();
}

// The user has asked for the variants to be compared, and a program that runs few loops must not
// wait for ever.
bool Tuner::TriesForFree() const {
  return TriesVariant() && !course_.first_call && tuning_.rematch_at == Seconds::zero();
}

Seconds Tuner::TimeOf(double indices) const {
  return tuning_.item * indices * static_cast<double>(course_.items_per_index);
}

Seconds Tuner::LoopTime() const {
  return TimeOf(course_.share * static_cast<double>(course_.indices.size()));
}

uint64_t Tuner::ProbeSize(Range rest) const {
  if (!TriesVariant() || rival_->whole_loops) return 0;
  const uint64_t size =
      RoundUp(std::max(rival_->filling, rest.size() / kProbeDivisor), course_.grain);
  return size <= rest.size() / (2 * kChallenges.size()) ? size : 0;
}

bool Tuner::Continues(Range rest) const {
  if (!tuning_.duel || tuning_.duel->round.empty()) return false;
  const Range last = tuning_.duel->last;
  if (rival_->whole_loops) return rest == course_.indices && rest == last;
  const bool fits =
      rest.size() == last.size() || (rest.size() > last.size() && last.size() % course_.grain == 0);
  const uint64_t apart = std::max(rest.begin, last.begin) - std::min(rest.begin, last.begin);
  return fits && DivideRoundingUp(apart, kNearLegs) <= last.size();
}

// A round within one chunk is best. Failing that, it runs over several chunks or several calls.
uint64_t Tuner::LegSize(Range chunk, Range rest) const {
  const bool all = rest == course_.indices;
  if (rival_->whole_loops) return all ? rest.size() : 0;
  const Seconds time = std::clamp(kLegShare * LoopTime(), kShortLeg, kLongLeg);
  const uint64_t wanted =
      RoundUp(std::max(rival_->filling, Truncate(time / TimeOf(1), rest.size())), course_.grain);
  const uint64_t part = RoundDown(rest.size() / kChallenges.size(), course_.grain);
  if (part >= wanted) return wanted;
  if (part >= rival_->filling && TimeOf(static_cast<double>(part)) >= kShortestLeg) return part;
  if (all) return rest.size();
  const uint64_t most = RoundDown(rest.size(), course_.grain);
  return rest == chunk && most >= rival_->filling ? std::min(wanted, most) : 0;
}

bool Tuner::Affords(uint64_t leg) const {
  if (TriesForFree()) return true;
  if (course_.first_call && !TriesVariant()) return false;
  const Seconds advance = TriesVariant() ? kAdvanceShare * LoopTime() : Seconds{};
  if (tuning_.duel) return tuning_.credit + advance >= Seconds::zero();
  const Seconds compile = rival_->compiles ? tuning_.compile : Seconds{};
  return tuning_.credit + advance >= compile + kLegsLost * TimeOf(static_cast<double>(leg));
}

void Tuner::Ran(Range indices, Seconds kernel) {
  const bool timed = leg_ && !Overlap(leg_->indices, indices).empty();
  if (timed) leg_->kernel += kernel;
  if (timed && leg_->challenges) return;
  tuning_.worked += kernel;
  tuning_.credit += kCreditShare * kernel;
  busy_ += kernel;
  done_ += static_cast<double>(indices.size());
  // A short launch is mostly overhead, and would make the loop seem long.
  if (busy_ >= kShortLeg || (timed && !leg_->counts) || indices == course_.indices) {
    tuning_.item = busy_ / (done_ * static_cast<double>(course_.items_per_index));
  }
}

void Tuner::EndLeg(Seconds elapsed) {
  const TimedLeg leg = *std::exchange(leg_, std::nullopt);
  if (!leg.counts) return;
  Duel& duel = *tuning_.duel;
  const Seconds usual =
      leg.challenges ? TimeOf(static_cast<double>(leg.indices.size())) : leg.kernel;
  if (!TriesForFree()) tuning_.credit -= std::max(elapsed - usual, Seconds{});
  if (leg.challenges && duel.legs == 1 && rival_->compiles) {
    tuning_.compile = std::max(elapsed - leg.kernel, Seconds{});
  }

  const bool moves_data = duel.challenger.copied != tuning_.best.copied;
  duel.round.push_back(moves_data ? elapsed : leg.kernel);
  duel.last = leg.indices;
  ++duel.legs;
  Score(duel);
  const bool over =
      duel.score >= kWinningLead || duel.score <= kLosingLead || duel.legs >= kMostLegs;
  if (over) Decide(duel.score > 0);
}

void Tuner::Score(Duel& duel) {
  const std::vector<Seconds>& times = duel.round;
  if (times.size() == 2 && times[1] > kHopeless * times[0]) {
    duel.score -= 2;
  } else if (times.size() == kChallenges.size()) {
    const double ratio = Typical(times[1], times[2]) / Typical(times[0], times[3]);
    const int weight = ratio > kClear || ratio < 1 / kClear ? 2 : 1;
    duel.score += ratio <= kMargin ? weight : -weight;
  } else {
    return;
  }
  duel.round.clear();
}

void Tuner::Decide(bool won) {
  Way& loser = tuning_.duel->challenger;
  if (won) {
    std::swap(tuning_.best, loser);
    tuning_.item = busy_ = {};
    done_ = 0;
    disturbed_ = false;
  }
  tuning_.beaten.push_back(std::move(loser));
  tuning_.duel.reset();
  rival_.reset();
}

bool ShowAnotherVariant(std::span<const std::string> variants, Tuning& tuning) {
  const bool compared = tuning.rematch_at > Seconds::zero() || !tuning.beaten.empty();
  if (compared || variants.size() < 2 || tuning.shown >= std::ssize(variants)) return false;
  tuning.best = {variants[static_cast<size_t>(++tuning.shown) % variants.size()]};
  tuning.duel.reset();
  tuning.item = {};
  return true;
}

}  // namespace clutil::detail
