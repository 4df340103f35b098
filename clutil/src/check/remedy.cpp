#include "clutil/src/check/remedy.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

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

std::string Wrapped(const Specimen& specimen) {
  const char* mode = specimen.blank() ? "Out" : specimen.written() ? "InOut" : "In";
  return fmt::format("{}({})", mode, specimen.name());
}

// The guess is that the array is exactly as long as the loop needs.
std::optional<std::string> TryEqualShares(const Geometry& loop, const Specimen& specimen,
                                          const Fits& fits) {
  const uint64_t each = specimen.elements() / loop.indices().end;
  const auto by_index = [&](Range indices) {
    return specimen.OfElements({indices.begin * each, indices.end * each});
  };
  if (each > 0 && fits(by_index))
    return fmt::format("pass {}.PerIndex({})", Wrapped(specimen), each);
  if (!loop.has_group()) return std::nullopt;

  const auto groups = [&](uint64_t index) {
    return DivideRoundingUp(index - loop.first, loop.grain);
  };
  const uint64_t share = specimen.elements() / groups(loop.indices().end);
  const auto by_group = [&](Range indices) {
    return specimen.OfElements({groups(indices.begin) * share, groups(indices.end) * share});
  };
  if (share == 0 || !fits(by_group)) return std::nullopt;
  return fmt::format("pass {}.PerGroup({})", Wrapped(specimen), share);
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

std::optional<std::string> TryHalo(const Geometry& loop, const Specimen& specimen,
                                   const Fits& fits) {
  const uint64_t most = std::max(kWidestHalo, loop.indices().size() / kWidestHaloShare);
  const auto before = Least(most, [&](uint64_t extra) {
    return fits([&](Range indices) {
      const Range wider{indices.begin - std::min(indices.begin, extra), indices.end};
      return Range{specimen.Slice(wider).begin, specimen.proper().end};
    });
  });
  if (!before) return std::nullopt;
  const auto after = Least(most, [&](uint64_t extra) {
    return fits([&](Range indices) {
      return Range{specimen.proper().begin,
                   specimen.Slice({indices.begin, indices.end + extra}).end};
    });
  });
  if (!after) return std::nullopt;
  const ArrayArgument& declared = specimen.array()->declared();
  const std::pair halo(declared.halo_before + *before, declared.halo_after + *after);
  return halo.first == halo.second ? fmt::format("Halo({})", halo.first)
                                   : fmt::format("Halo({}, {})", halo.first, halo.second);
}

}  // namespace

std::string RemedyForWrites(const Experiment& experiment, size_t index) {
  const Specimen& specimen = experiment.specimens()[index];
  const Geometry& loop = experiment.launch().loop();
  const std::vector<Range>& chunks = experiment.chunks();
  std::vector<Range> touched;
  std::vector<bool> taken(specimen.all().size());
  bool contested = false;
  for (size_t chunk = 0; chunk < chunks.size(); ++chunk) {
    const Contents& after = experiment.Reference(chunk)[index];
    touched.push_back(Changed(specimen.initial(), after, specimen.all()));
    if (!Within(touched.back(), specimen.proper())) return std::string(kOutOfBounds);
    for (uint64_t at = touched.back().begin; at < touched.back().end; ++at) {
      if (after[at] == specimen.initial()[at]) continue;
      contested |= taken[at];
      taken[at] = true;
    }
  }
  if (!specimen.array() || specimen.array()->whole()) return std::string(kOutOfBounds);
  const Fits fits = [&](const auto& slice) {
    return std::ranges::equal(touched, chunks, Within, {}, slice);
  };
  const Range padded{loop.first, loop.first + loop.Padded(loop.split())};
  if (padded.end > loop.indices().end && !specimen.array()->mapped() && fits([&](Range indices) {
        return specimen.Slice(
            {indices.begin, indices.end == loop.indices().end ? padded.end : indices.end});
      })) {
    return "WorkGroup rounds the loop up, so guard the edge in the kernel";
  }
  if (contested) {
    return fmt::format(
        "several chunks write the same elements, so use Reduce({0}, ...), or "
        "InOut({0}).Whole()",
        specimen.name());
  }
  return TryEqualShares(loop, specimen, fits)
      .value_or(fmt::format("pass InOut({}).Scattered(), or say with Mapped where indices write",
                            specimen.name()));
}

std::string RemedyForReads(const Experiment& experiment, size_t index) {
  const Specimen& specimen = experiment.specimens()[index];
  const Geometry& loop = experiment.launch().loop();
  const Fits fits = [&](const auto& slice) {
    for (size_t chunk = 0; chunk < experiment.chunks().size(); ++chunk) {
      const Range kept = slice(experiment.chunks()[chunk]);
      if (experiment.DependsOn(chunk, index, {{0, kept.begin}, {kept.end, specimen.all().end}})) {
        return false;
      }
    }
    return true;
  };
  if (!specimen.array() || !fits([&](Range) { return specimen.proper(); })) {
    return "it also reads outside the array, so guard the edge in the kernel, or pass a longer "
           "array";
  }
  if (std::optional<std::string> shares = TryEqualShares(loop, specimen, fits)) return *shares;
  const bool mapped = specimen.array()->mapped();
  const std::string access =
      (mapped ? std::nullopt : TryHalo(loop, specimen, fits)).value_or("Whole()");
  if (specimen.written()) {
    return fmt::format(
        "other work-groups write there, so read from a second array, passed as "
        "In(...).{}",
        access);
  }
  return fmt::format("{}pass In({}).{}", mapped ? "widen what Mapped returns, or " : "",
                     specimen.name(), access);
}

uint64_t FindStrayRead(const Experiment& experiment, size_t chunk, size_t index) {
  const Specimen& specimen = experiment.specimens()[index];
  const Range slice = specimen.Slice(experiment.chunks()[chunk]);
  const uint64_t element = specimen.OfElements({0, 1}).size();
  const bool before = experiment.DependsOn(chunk, index, {{0, slice.begin}});
  const auto nearest = [&](uint64_t count) {
    return before ? Range{slice.begin - count * element, slice.begin}
                  : Range{slice.end, slice.end + count * element};
  };
  const uint64_t most = (before ? slice.begin : specimen.all().end - slice.end) / element;
  const auto reaches = [&](uint64_t count) {
    return experiment.DependsOn(chunk, index, {nearest(count)});
  };
  const Range found = nearest(Least(most, reaches).value_or(most));
  return before ? found.begin : found.end - 1;
}

}  // namespace clutil::detail
