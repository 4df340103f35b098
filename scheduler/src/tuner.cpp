#include "scheduler/tuner.hpp"

#include <algorithm>
#include <utility>

#include "scheduler/range_set.hpp"
#include "scheduler/rounding.hpp"

namespace clutil::detail {
namespace {

/// Who runs each part of a round. In this order a cost that rises along the loop favours neither.
constexpr std::array kChallenges{false, true, true, false};

/// Trials may cost this share of the kernel time so far.
constexpr double kCreditShare = 0.03;
/// A variant may be many times faster, so it may also cost this share of the loop that is running.
constexpr double kAdvanceShare = 0.08;
/// A round is expected to lose this many times the time of a part.
constexpr double kLegsLost = 4;

/// A part is this share of the device's part of the loop,
constexpr double kLegShare = 0.005;
/// but long enough to drown a thread's waking, and no longer than is needed for that.
constexpr Seconds kShortLeg{1e-3};
constexpr Seconds kLongLeg{10e-3};
/// A chunk is cut into a round of parts as short as this, as that is decided four times as soon.
constexpr Seconds kShortestLeg{0.25e-3};
/// A first call runs this part of a chunk by itself, to learn whether trials are affordable.
constexpr uint64_t kProbeDivisor = 64;
/// Parts are comparable if they begin no more than so many of their lengths apart.
constexpr uint64_t kNearLegs = 2;

/// A challenger's time over the holder's. Up to `kMargin` it wins a round,
constexpr double kMargin = 0.97;
/// beyond this factor either configuration the round counts twice,
constexpr double kClear = 1.3;
/// and beyond this one it is lost after a single part.
constexpr double kHopeless = 3;
/// Of a configuration's two parts in a round, one that is this many times the other was
/// interrupted.
constexpr double kInterrupted = 2;
/// The leads that end a trial. One wild round decides nothing, and a change needs more evidence.
constexpr int kWinningLead = 4;
constexpr int kLosingLead = -3;
/// A trial that is still open after a dozen rounds is between equals.
constexpr int kMostLegs = 48;

/// A verdict stands until the device has worked this many times as long again, and `kLeastRest`.
constexpr double kRematchFactor = 16;
constexpr Seconds kLeastRest{10};

Seconds Typical(Seconds a, Seconds b) {
  return std::max(a, b) > kInterrupted * std::min(a, b) ? std::min(a, b) : (a + b) / 2;
}

}  // namespace

ChunkPart Tuner::Next(Range chunk, Range rest) {
  part_.reset();
  if (!FindAlternative()) return {tuning_.best, rest};

  std::optional<Trial>& trial = tuning_.trial;
  if (tuning_.item == Seconds::zero()) {
    if (const uint64_t size = ProbeSize(rest); size > 0) part_ = TimedPart{Front(rest, size)};
  } else if (Continues(rest)) {
    part_ = TimedPart{Front(rest, trial->last.size()), kChallenges.at(trial->round.size()), true};
  } else if (const uint64_t size = PartSize(chunk, rest); size > 0 && Affords(size)) {
    if (!trial) trial = Trial{alternative_->config};
    trial->round.clear();
    part_ = TimedPart{Front(rest, size), kChallenges.front(), true};
  }
  if (!part_) return {tuning_.best, rest};
  disturbed_ |= part_->challenges;
  return {part_->challenges ? alternative_->config : tuning_.best, part_->indices, /*timed=*/true};
}

bool Tuner::FindAlternative() {
  if (alternative_) return true;
  if (!loop_.alternatives || tuning_.worked < tuning_.retry_at) return false;
  // Most calls of a short loop end here, before any list is made.
  const bool solvent = !loop_.first_call && tuning_.credit >= kShortestLeg;
  if (!loop_.has_variants && !tuning_.trial && !solvent) return false;

  std::vector<Alternative> alternatives = loop_.alternatives(tuning_.best);
  std::erase_if(alternatives, [&](const Alternative& alternative) {
    return std::ranges::count(tuning_.beaten, alternative.config);
  });
  auto next = tuning_.trial
                  ? std::ranges::find(alternatives, tuning_.trial->challenger, &Alternative::config)
                  : alternatives.end();
  if (next == alternatives.end()) {
    tuning_.trial.reset();
    next = alternatives.begin();
  }
  if (next != alternatives.end()) {
    alternative_ = std::move(*next);
  } else {
    tuning_.beaten.clear();
    tuning_.retry_at = tuning_.worked + std::max(kRematchFactor * tuning_.worked, kLeastRest);
  }
  return alternative_.has_value();
}

// The user has asked for the variants to be compared, and a program that runs few loops must not
// wait for ever.
bool Tuner::TriesForFree() const {
  return TriesVariant() && !loop_.first_call && tuning_.retry_at == Seconds::zero();
}

Seconds Tuner::TimeOf(double indices) const {
  return tuning_.item * indices * static_cast<double>(loop_.items_per_index);
}

Seconds Tuner::LoopTime() const {
  return TimeOf(loop_.share * static_cast<double>(loop_.indices.size()));
}

uint64_t Tuner::ProbeSize(Range rest) const {
  if (!TriesVariant() || alternative_->whole_loops) return 0;
  const uint64_t size =
      RoundUp(std::max(alternative_->filling, rest.size() / kProbeDivisor), loop_.grain);
  return size <= rest.size() / (2 * kChallenges.size()) ? size : 0;
}

bool Tuner::Continues(Range rest) const {
  if (!tuning_.trial || tuning_.trial->round.empty()) return false;
  const Range last = tuning_.trial->last;
  if (alternative_->whole_loops) return rest == loop_.indices && rest == last;
  const bool fits =
      rest.size() == last.size() || (rest.size() > last.size() && last.size() % loop_.grain == 0);
  const uint64_t apart = std::max(rest.begin, last.begin) - std::min(rest.begin, last.begin);
  return fits && DivideRoundingUp(apart, kNearLegs) <= last.size();
}

// A round within one chunk is best. Failing that, it runs over several chunks or several calls.
uint64_t Tuner::PartSize(Range chunk, Range rest) const {
  const bool all = rest == loop_.indices;
  if (alternative_->whole_loops) return all ? rest.size() : 0;
  const Seconds time = std::clamp(kLegShare * LoopTime(), kShortLeg, kLongLeg);
  const uint64_t wanted = RoundUp(
      std::max(alternative_->filling, Truncate(time / TimeOf(1), rest.size())), loop_.grain);
  const uint64_t part = RoundDown(rest.size() / kChallenges.size(), loop_.grain);
  if (part >= wanted) return wanted;
  if (part >= alternative_->filling && TimeOf(static_cast<double>(part)) >= kShortestLeg)
    return part;
  if (all) return rest.size();
  const uint64_t most = RoundDown(rest.size(), loop_.grain);
  return rest == chunk && most >= alternative_->filling ? std::min(wanted, most) : 0;
}

bool Tuner::Affords(uint64_t part) const {
  if (TriesForFree()) return true;
  if (loop_.first_call && !TriesVariant()) return false;
  const Seconds advance = TriesVariant() ? kAdvanceShare * LoopTime() : Seconds{};
  if (tuning_.trial) return tuning_.credit + advance >= Seconds::zero();
  const Seconds compile = alternative_->compiles ? tuning_.compile : Seconds{};
  return tuning_.credit + advance >= compile + kLegsLost * TimeOf(static_cast<double>(part));
}

void Tuner::Ran(Range indices, Seconds kernel) {
  const bool timed = part_ && !Overlap(part_->indices, indices).empty();
  if (timed) part_->kernel += kernel;
  if (timed && part_->challenges) return;
  CountWork(kernel, tuning_);
  busy_ += kernel;
  done_ += static_cast<double>(indices.size());
  // A short launch is mostly overhead, and would make the loop seem long.
  if (busy_ >= kShortLeg || (timed && !part_->counts) || indices == loop_.indices) {
    tuning_.item = busy_ / (done_ * static_cast<double>(loop_.items_per_index));
  }
}

void Tuner::EndPart(Seconds elapsed) {
  const TimedPart part = *std::exchange(part_, std::nullopt);
  if (!part.counts) return;
  Trial& trial = *tuning_.trial;
  const Seconds usual =
      part.challenges ? TimeOf(static_cast<double>(part.indices.size())) : part.kernel;
  if (!TriesForFree()) tuning_.credit -= std::max(elapsed - usual, Seconds{});
  if (part.challenges && trial.parts == 1 && alternative_->compiles) {
    tuning_.compile = std::max(elapsed - part.kernel, Seconds{});
  }

  const bool moves_data = trial.challenger.copied != tuning_.best.copied;
  trial.round.push_back(moves_data ? elapsed : part.kernel);
  trial.last = part.indices;
  ++trial.parts;
  Score(trial);
  const bool over =
      trial.score >= kWinningLead || trial.score <= kLosingLead || trial.parts >= kMostLegs;
  if (over) Decide(trial.score > 0);
}

void Tuner::Score(Trial& trial) {
  const std::vector<Seconds>& times = trial.round;
  if (times.size() == 2 && times[1] > kHopeless * times[0]) {
    trial.score -= 2;
  } else if (times.size() == kChallenges.size()) {
    const double ratio = Typical(times[1], times[2]) / Typical(times[0], times[3]);
    const int weight = ratio > kClear || ratio < 1 / kClear ? 2 : 1;
    trial.score += ratio <= kMargin ? weight : -weight;
  } else {
    return;
  }
  trial.round.clear();
}

void Tuner::Decide(bool won) {
  LaunchConfig& loser = tuning_.trial->challenger;
  if (won) {
    std::swap(tuning_.best, loser);
    tuning_.item = busy_ = {};
    done_ = 0;
    disturbed_ = false;
  }
  tuning_.beaten.push_back(std::move(loser));
  tuning_.trial.reset();
  alternative_.reset();
}

void CountWork(Seconds kernel, Tuning& tuning) {
  tuning.worked += kernel;
  tuning.credit += kCreditShare * kernel;
}

bool ShowAnotherVariant(std::span<const std::string> variants, Tuning& tuning) {
  const bool compared = tuning.retry_at > Seconds::zero() || !tuning.beaten.empty();
  if (compared || variants.size() < 2 || tuning.shown >= std::ssize(variants)) return false;
  tuning.best = {variants[static_cast<size_t>(++tuning.shown) % variants.size()]};
  tuning.trial.reset();
  tuning.item = {};
  return true;
}

}  // namespace clutil::detail
