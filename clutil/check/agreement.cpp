#include "check/agreement.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "launch/type_check.hpp"

namespace clutil::detail {
namespace {

struct Discrepancy {
  uint64_t byte;
  std::string values{};
};

// Relative to the array's mean size too, as a result near zero may be what is left of large terms.
template <class T>
std::optional<Discrepancy> FindBeyond(double tolerance, const GuardedCopy& guarded,
                                      const Contents& a, const Contents& b, Range bytes) {
  double sum = 0;
  for (uint64_t at = bytes.begin; at < bytes.end; at += sizeof(T)) {
    if (const double value = Load<T>(a, at); std::isfinite(value)) sum += std::abs(value);
  }
  const double mean = sum * sizeof(T) / static_cast<double>(bytes.size());
  for (uint64_t at = bytes.begin; at < bytes.end; at += sizeof(T)) {
    const T x = Load<T>(a, at);
    const T y = Load<T>(b, at);
    if (x == y || (std::isnan(x) && std::isnan(y)) || guarded.IsPadding(at)) continue;
    const double scale = std::max<double>({std::abs(x), std::abs(y), mean});
    if (std::isfinite(x - y) && std::abs(x - y) <= tolerance * scale) continue;
    return Discrepancy{at, fmt::format(", {} and {}, beyond the tolerance of {}", x, y, tolerance)};
  }
  return std::nullopt;
}

}  // namespace

std::string CheckAgreement(const Experiment& experiment, const VariantResult& a,
                           const VariantResult& b) {
  const Launch& launch = experiment.launch();
  const uint64_t items = experiment.indices().size() * launch.loop().items_per_index();
  std::string note;
  for (size_t i = 0; i < experiment.copies().size(); ++i) {
    const GuardedCopy& guarded = experiment.copies()[i];
    const Range bytes = guarded.Writes(experiment.indices());
    const Contents& ours = a.contents[i];
    const Contents& theirs = b.contents[i];
    if (!guarded.written()) continue;
    const std::optional<uint64_t> byte = guarded.FindDifference(ours, theirs, bytes, items);
    if (!byte) continue;

    const DataType& type = guarded.type();
    const double tolerance = launch.kernel().tolerance();
    std::optional<Discrepancy> found = Discrepancy{*byte};
    if (type.number == Number::kFloat && type.lane_size == sizeof(float)) {
      found = FindBeyond<float>(tolerance, guarded, ours, theirs, bytes);
    } else if (type.number == Number::kFloat && type.lane_size == sizeof(double)) {
      found = FindBeyond<double>(tolerance, guarded, ours, theirs, bytes);
    } else if (type.number == Number::kNone || type.number == Number::kFloat) {
      note = fmt::format(
          "kernel {}: variants \"{}\" and \"{}\" give other bytes in {}, a type whose "
          "values cannot be compared",
          launch.kernel().name(), a.variant, b.variant, guarded.name());
      continue;
    }
    if (!found) continue;
    RejectArgument(
        launch.signature(), guarded.index(),
        fmt::format("has another element {} under variants \"{}\" and \"{}\"{}",
                    guarded.ElementAt(found->byte), a.variant, b.variant, found->values));
  }
  return note;
}

}  // namespace clutil::detail
