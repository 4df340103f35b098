#include "check/remedy.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "scheduler/rounding.hpp"

namespace clutil::detail {
namespace {

// A halo wider than both of these saves little over sending the whole array.
constexpr uint64_t kWidestHalo = 8;
constexpr uint64_t kWidestHaloShare = 8;

constexpr std::string_view kOutOfBounds =
    "that is outside the array, so guard the edge in the kernel, or pass a longer array";

// Whether every chunk stays within what a declaration would give it.
using Fits = std::function<bool(const std::function<Range(Range indices)>& slice)>;

bool Within(Range part, Range whole) { return part.empty() || Overlap(part, whole) == part; }

std::string Wrapped(const GuardedCopy& guarded) {
  const char* mode = !guarded.written() ? "In" : guarded.array()->plan().read() ? "InOut" : "Out";
  return fmt::format("{}({})", mode, guarded.name());
}

// The guess is that the array is exactly as long as the loop needs.
std::optional<std::string> TryEqualShares(const Geometry& loop, const GuardedCopy& guarded,
                                          const Fits& fits) {
  const uint64_t each = guarded.elements() / loop.indices().end;
  const auto by_index = [&](Range indices) {
    return guarded.OfElements({indices.begin * each, indices.end * each});
  };
  if (each > 0 && fits(by_index))
    return fmt::format("pass {}.PerIndex({})", Wrapped(guarded), each);
  if (!loop.has_group()) return std::nullopt;

  const auto groups = [&](uint64_t index) {
    return DivideRoundingUp(index - loop.first(), loop.grain);
  };
  const uint64_t share = guarded.elements() / groups(loop.indices().end);
  const auto by_group = [&](Range indices) {
    return guarded.OfElements({groups(indices.begin) * share, groups(indices.end) * share});
  };
  if (share == 0 || !fits(by_group)) return std::nullopt;
  return fmt::format("pass {}.PerGroup({})", Wrapped(guarded), share);
}

// The least count up to `most` that is enough, given that all larger ones are too.
std::optional<uint64_t> Least(uint64_t most, const std::function<bool(uint64_t)>& enough) {
  uint64_t low = 0;
  uint64_t high = 0;
  for (; !enough(high); high = std::min(most, 2 * high + 1)) {
    if (high == most) return std::nullopt;
    low = high + 1;
  }
  while (low < high) {
    const uint64_t middle = low + (high - low) / 2;
    if (enough(middle)) {
      high = middle;
    } else {
      low = middle + 1;
    }
  }
  return high;
}

std::optional<std::string> TryHalo(const Geometry& loop, const GuardedCopy& guarded,
                                   const Fits& fits) {
  const uint64_t most = std::max(kWidestHalo, loop.indices().size() / kWidestHaloShare);
  const ArrayArgument& declared = guarded.array()->declared();
  const auto bytes = [&](uint64_t indices) {
    using Promise = ArrayArgument::Pattern;
    if (declared.pattern == Promise::kPerGroup)
      indices = DivideRoundingUp(indices, loop.group[loop.split()]);
    const uint64_t each =
        declared.pattern == Promise::kPerItem ? loop.items_per_index() : declared.elements_each;
    return guarded.OfElements({0, indices * each}).size();
  };
  const auto before = Least(most, [&](uint64_t extra) {
    return fits([&](Range indices) {
      const uint64_t begin = guarded.Slice(indices).begin;
      return Range{begin - std::min(begin, bytes(extra)), guarded.proper().end};
    });
  });
  if (!before) return std::nullopt;
  const auto after = Least(most, [&](uint64_t extra) {
    return fits([&](Range indices) {
      return Range{guarded.proper().begin, guarded.Slice(indices).end + bytes(extra)};
    });
  });
  if (!after) return std::nullopt;
  const std::pair halo(declared.halo_before + *before, declared.halo_after + *after);
  return halo.first == halo.second ? fmt::format("Halo({})", halo.first)
                                   : fmt::format("Halo({}, {})", halo.first, halo.second);
}

}  // namespace

std::string RemedyForAnalysis(const GuardedCopy& guarded) {
  return fmt::format(
      "that was found from the kernel, not promised, so either a C++ variant touches more than "
      "its OpenCL siblings, or this is a fault of clutil; pass {}.Whole()",
      Wrapped(guarded));
}

std::string RemedyForWrites(const Experiment& experiment, size_t index) {
  const GuardedCopy& guarded = experiment.copies()[index];
  const Geometry& loop = experiment.launch().loop();
  const std::vector<Range>& chunks = experiment.chunks();
  std::vector<Range> touched;
  std::vector<bool> taken(guarded.all().size());
  bool contested = false;
  for (size_t chunk = 0; chunk < chunks.size(); ++chunk) {
    const Contents& after = experiment.Reference(chunk)[index];
    touched.push_back(Changed(guarded.initial(), after, guarded.all()));
    if (!Within(touched.back(), guarded.proper())) return std::string(kOutOfBounds);
    for (uint64_t at = touched.back().begin; at < touched.back().end; ++at) {
      if (after[at] == guarded.initial()[at]) continue;
      contested |= taken[at];
      taken[at] = true;
    }
  }
  if (!guarded.array()->plan().promised) return RemedyForAnalysis(guarded);
  const Fits fits = [&](const auto& slice) {
    return std::ranges::equal(touched, chunks, Within, {}, slice);
  };
  if (contested) {
    return fmt::format(
        "several chunks write the same elements, so use Reduce({0}, ...), or "
        "InOut({0}).Whole()",
        guarded.name());
  }
  return TryEqualShares(loop, guarded, fits)
      .value_or(fmt::format("pass InOut({}).Scattered(), or say with Mapped where indices write",
                            guarded.name()));
}

std::string RemedyForReads(const Experiment& experiment, size_t index) {
  const GuardedCopy& guarded = experiment.copies()[index];
  const Geometry& loop = experiment.launch().loop();
  const Fits fits = [&](const auto& slice) {
    for (size_t chunk = 0; chunk < experiment.chunks().size(); ++chunk) {
      const Range kept = slice(experiment.chunks()[chunk]);
      if (experiment.DependsOn(chunk, index, {{0, kept.begin}, {kept.end, guarded.all().end}})) {
        return false;
      }
    }
    return true;
  };
  if (!guarded.array() || !fits([&](Range) { return guarded.proper(); })) {
    return "it also reads outside the array, so guard the edge in the kernel, or pass a longer "
           "array";
  }
  if (!guarded.array()->plan().promised) return RemedyForAnalysis(guarded);
  if (std::optional<std::string> shares = TryEqualShares(loop, guarded, fits)) return *shares;
  const bool mapped = !guarded.array()->plan().mapped_reads.empty();
  const std::string access =
      (mapped ? std::nullopt : TryHalo(loop, guarded, fits)).value_or("Whole()");
  return fmt::format("{}pass {}.{}", mapped ? "widen what Mapped returns, or " : "",
                     Wrapped(guarded), access);
}

uint64_t FindStrayRead(const Experiment& experiment, size_t chunk, size_t index) {
  const GuardedCopy& guarded = experiment.copies()[index];
  const Range slice = guarded.Slice(experiment.chunks()[chunk]);
  const uint64_t element = guarded.OfElements({0, 1}).size();
  const RangeSet unread = guarded.Unread(experiment.chunks()[chunk]);
  const auto depends_on = [&](Range part) {
    return experiment.DependsOn(chunk, index, Intersection(unread, SetOf(part)));
  };
  const bool before = depends_on({0, slice.begin});
  const auto nearest = [&](uint64_t count) {
    return before ? Range{slice.begin - count * element, slice.begin}
                  : Range{slice.begin, slice.begin + count * element};
  };
  const uint64_t most = (before ? slice.begin : guarded.all().end - slice.begin) / element;
  const auto reaches = [&](uint64_t count) { return depends_on(nearest(count)); };
  const Range found = nearest(Least(most, reaches).value_or(most));
  return before ? found.begin : found.end - 1;
}

}  // namespace clutil::detail
