#include "footprint/pattern.hpp"

#include <algorithm>
#include <array>
#include <optional>

#include "footprint/interval.hpp"

namespace clutil::detail {
namespace {

using footprint::FloorQuotient, footprint::FloorRemainder, footprint::Interval, footprint::Wide;

// Enough for each side of a periodic box. Every chunk pays a few nanoseconds for each.
constexpr size_t kMostPatterns = 32;

Range PositionsOf(const AccessPattern& pattern, Range indices) {
  if (indices.empty()) return {};
  const uint64_t first = (indices.begin - pattern.loop.begin) / pattern.unit;
  const uint64_t end = indices.end >= pattern.loop.end
                           ? UINT64_MAX
                           : (indices.end - 1 - pattern.loop.begin) / pattern.unit + 1;
  return {std::max(first, pattern.positions.begin), std::min(end, pattern.positions.end)};
}

// From the first byte to the one after the last, whatever the bounds.
Interval ReachOf(const AccessPattern& pattern, Range positions) {
  const Interval at{positions.begin, positions.end - 1};
  const Interval reach = at * pattern.stride + Interval{pattern.low, pattern.high};
  const auto& [rise, slope, period, early, late] = pattern.staircase;
  if (rise == 0) return reach;
  return reach + FloorQuotient(at * slope + Interval{early, late}, period) * rise;
}

bool HaveOneSlope(const AccessPattern& a, const AccessPattern& b) {
  return a.unit == b.unit && a.stride == b.stride && a.staircase == b.staircase &&
         a.anywhere == b.anywhere;
}

void Widen(AccessPattern& pattern, const AccessPattern& other) {
  if (pattern.pitch != other.pitch || pattern.run != other.run || pattern.phase != other.phase)
    pattern.run = pattern.pitch = pattern.phase = 0;
  pattern.positions = Hull(pattern.positions, other.positions);
  pattern.low = std::min(pattern.low, other.low);
  pattern.high = std::max(pattern.high, other.high);
  pattern.bounds = Hull(pattern.bounds, other.bounds);
}

// Some consecutive grains of a pattern, over which its reach moves evenly.
struct Segment {
  Interval grains;
  Interval reach;  // of the first
  Wide step = 0;

  Interval At(Wide grain) const {
    const Wide moved = (grain - grains.low) * step;
    return reach + Interval{moved, moved};
  }
};

// The first and last grain may hold only some of its positions.
void AddSegments(const AccessPattern& pattern, uint64_t grain, std::vector<Segment>& segments) {
  const uint64_t last_of_loop = (pattern.loop.size() - 1) / grain;
  const uint64_t each = grain / pattern.unit;
  const uint64_t first = std::min(pattern.positions.begin / each, last_of_loop);
  const uint64_t last = std::min((pattern.positions.end - 1) / each, last_of_loop);
  const auto reach = [&](uint64_t index) {
    const uint64_t begin = pattern.loop.begin + index * grain;
    return ReachOf(pattern, PositionsOf(pattern, {begin, begin + grain}));
  };
  segments.push_back({{first, first}, reach(first)});
  if (last > first) segments.push_back({{last, last}, reach(last)});
  if (last <= first + 1) return;
  const Wide step = last > first + 2 ? reach(first + 2).low - reach(first + 1).low : 0;
  segments.push_back({{first + 1, last - 1}, reach(first + 1), step});
}

// Whether each grain of `a` lies before every later grain of `b`, or else after. The gap is linear
// in both, so it is least at a corner of the pairs.
bool KeepOrder(const Segment& a, const Segment& b, bool ascending) {
  const Wide last = std::min(a.grains.high, b.grains.high - 1);
  if (last < a.grains.low) return true;
  for (const Wide early : {a.grains.low, std::clamp(b.grains.low - 1, a.grains.low, last), last}) {
    for (const Wide late : {std::max(b.grains.low, early + 1), b.grains.high}) {
      if (ascending ? a.At(early).high > b.At(late).low : b.At(late).high > a.At(early).low)
        return false;
    }
  }
  return true;
}

// Where a pattern's bytes lie within a row of `pitch` bytes, as a pattern without runs.
std::optional<AccessPattern> WithinRow(AccessPattern pattern, uint64_t pitch) {
  if (pattern.pitch == 0)
    return pattern.staircase.rise == 0 ? std::optional(pattern) : std::nullopt;
  if (pattern.pitch != pitch) return std::nullopt;
  pattern.low = static_cast<int64_t>(pattern.phase);
  pattern.high = static_cast<int64_t>(pattern.phase + pattern.run);
  return pattern;
}

bool HullsKeepApart(const AccessPattern& a, const AccessPattern& b, uint64_t grain) {
  const Interval ours = ReachOf(a, a.positions);
  const Interval theirs = ReachOf(b, b.positions);
  return ours.high <= theirs.low || theirs.high <= ours.low ||
         HullsAreDisjoint(std::array{a, b}, grain);
}

// Whether no chunk touches through `a` what another does through `b`. Columns keep apart if they do
// in one row that holds them all.
bool KeepApart(const AccessPattern& a, const AccessPattern& b, uint64_t grain) {
  if (Overlap(a.HullOf(a.loop), b.HullOf(b.loop)).empty() || HullsKeepApart(a, b, grain))
    return true;
  const uint64_t pitch = std::max(a.pitch, b.pitch);
  const std::optional<AccessPattern> first = WithinRow(a, pitch);
  const std::optional<AccessPattern> second = WithinRow(b, pitch);
  if (pitch == 0 || !first || !second) return false;
  const Interval ours = ReachOf(*first, a.positions);
  const Interval theirs = ReachOf(*second, b.positions);
  const Wide nearest = FloorQuotient(ours.low - theirs.low, pitch) * pitch;
  return std::ranges::any_of(std::array{nearest, nearest + pitch}, [&](Wide shift) {
    if (Hull(ours, theirs + Interval{shift, shift}).width() > pitch) return false;
    AccessPattern moved = *second;
    moved.low += static_cast<int64_t>(shift);
    moved.high += static_cast<int64_t>(shift);
    return HullsKeepApart(*first, moved, grain);
  });
}

}  // namespace

RangeSet StridedSet::Runs() const {
  if (pitch == 0 || hull.empty()) return SetOf(hull);
  RangeSet runs;
  runs.reserve(hull.size() / pitch + 2);
  // Counted from a pitch before the array, where a run that reaches into it may begin.
  const Range later{hull.begin + pitch, hull.end + pitch};
  for (uint64_t at = later.begin - (later.begin - phase) % pitch; at < later.end; at += pitch) {
    const Range part = Overlap({at, at + run}, later);
    if (!part.empty()) runs.push_back({part.begin - pitch, part.end - pitch});
  }
  return runs;
}

AccessPattern AccessPattern::Constant(Range loop, Range bytes) {
  return {.loop = loop,
          .positions = {0, loop.size()},
          .low = static_cast<int64_t>(bytes.begin),
          .high = static_cast<int64_t>(bytes.end),
          .bounds = bytes};
}

Range AccessPattern::HullOf(Range indices) const {
  const Range live = PositionsOf(*this, indices);
  if (live.empty()) return {};
  const Interval reach = ReachOf(*this, live);
  const Wide begin = std::max<Wide>(reach.low, bounds.begin);
  const Wide end = std::min<Wide>(reach.high, bounds.end);
  return begin < end ? Range{static_cast<uint64_t>(begin), static_cast<uint64_t>(end)} : Range{};
}

StridedSet AccessPattern::SetOf(Range indices) const {
  const Range hull = HullOf(indices);
  if (hull.empty() || pitch == 0) return {hull};
  const Range live = PositionsOf(*this, indices);
  const Interval moved = Interval{live.begin, live.end - 1} * stride;
  if (moved.width() + run >= pitch) return {hull};
  return {hull, static_cast<uint64_t>(moved.width() + run), pitch,
          static_cast<uint64_t>(FloorRemainder(moved.low + phase, pitch))};
}

Range HullOf(std::span<const AccessPattern> patterns, Range indices) {
  Range hull;
  for (const AccessPattern& pattern : patterns) hull = Hull(hull, pattern.HullOf(indices));
  return hull;
}

RangeSet BytesOf(std::span<const AccessPattern> patterns, Range indices) {
  RangeSet bytes;
  for (const AccessPattern& pattern : patterns) {
    const StridedSet set = pattern.SetOf(indices);
    set.pitch == 0 ? Insert(bytes, set.hull) : static_cast<void>(bytes = Union(bytes, set.Runs()));
  }
  return bytes;
}

void Include(AccessPatterns& patterns, const AccessPattern& pattern) {
  const bool crowded = patterns.size() >= kMostPatterns;
  for (AccessPattern& known : patterns) {
    const bool adjoins = known.positions == pattern.positions && known.pitch == pattern.pitch &&
                         known.phase == pattern.phase && known.low <= pattern.high &&
                         pattern.low <= known.high;
    if (HaveOneSlope(known, pattern) && (adjoins || crowded)) return Widen(known, pattern);
  }
  AccessPattern flat = AccessPattern::Constant(pattern.loop, pattern.bounds);
  flat.anywhere = pattern.anywhere;
  if (crowded && !HaveOneSlope(flat, pattern)) return Include(patterns, flat);
  patterns.push_back(pattern);
}

bool HullsAreDisjoint(std::span<const AccessPattern> patterns, uint64_t grain) {
  if (patterns.empty() || patterns.front().loop.size() <= grain) return true;
  const auto cut_inside = [&](const AccessPattern& pattern) { return grain % pattern.unit != 0; };
  const auto uneven = [&](const AccessPattern& pattern) {
    return Wide{pattern.staircase.slope} * (grain / pattern.unit) % pattern.staircase.period != 0;
  };
  if (std::ranges::any_of(patterns, cut_inside)) return false;

  // A staircase that all share, and that goes their way, only moves the hulls further apart.
  const bool shared = std::ranges::any_of(patterns, uneven);
  const AccessPattern::Staircase stairs = patterns.front().staircase;
  const Wide direction = shared ? Wide{stairs.rise} * stairs.slope : 0;
  std::vector<Segment> segments;
  for (AccessPattern pattern : patterns) {
    if (shared && (pattern.staircase != stairs || pattern.unit != patterns.front().unit ||
                   stairs.early != stairs.late)) {
      return false;
    }
    if (shared) pattern.staircase = {};
    AddSegments(pattern, grain, segments);
  }
  const auto ordered = [&](bool ascending) {
    return std::ranges::all_of(segments, [&](const Segment& a) {
      return std::ranges::all_of(segments,
                                 [&](const Segment& b) { return KeepOrder(a, b, ascending); });
    });
  };
  return (direction >= 0 && ordered(true)) || (direction <= 0 && ordered(false));
}

bool BytesAreDisjoint(std::span<const AccessPattern> patterns, uint64_t grain) {
  if (HullsAreDisjoint(patterns, grain)) return true;
  for (size_t i = 0; i < patterns.size(); ++i) {
    for (const AccessPattern& other : patterns.subspan(i)) {
      if (!KeepApart(patterns[i], other, grain)) return false;
    }
  }
  return true;
}

}  // namespace clutil::detail
