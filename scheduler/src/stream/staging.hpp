#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "clutil/scheduler/chunk_record.hpp"

namespace clutil::detail {

/// What one item of a stream's input asks of a device's three engines.
struct EngineTimes {
  Seconds upload{};
  Seconds kernel{};
  Seconds download{};
};

/// One kernel of a stream.
struct StageCosts {
  /// It takes one batch at a time, on one device. Otherwise devices may share it in any proportion.
  bool stateful = false;
  std::vector<std::optional<EngineTimes>> devices;  ///< Where known.
};

/// Where a stream's stages run.
struct Staging {
  std::vector<std::optional<size_t>> devices;  ///< By stage, for stateful ones with a known cost.
  Seconds period{};                            ///< For one item, at the bottleneck.
  std::vector<double> spare;  ///< By device: the part of its time that those stages leave.
};

/// What a placement comes to, with the stateless work in the time that it leaves.
Staging Evaluate(std::span<const StageCosts> stages, std::vector<std::optional<size_t>> devices);
/// The placement with the shortest period. Where there are very many, the best of those searched.
Staging PlaceStages(std::span<const StageCosts> stages);

}  // namespace clutil::detail
