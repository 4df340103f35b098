#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "clutil/scheduler/chunk_record.hpp"
#include "clutil/scheduler/range.hpp"

namespace clutil {

/// A device as a policy sees it.
struct DeviceState {
  std::string_view name;
  bool is_cpu = false;
  bool shares_memory = false;  ///< Works in the caller's memory, with no transfers.
  bool divisible = false;      ///< Can run a chunk on only some of its compute units.
  uint32_t compute_units = 1;
  uint64_t grain = 1;     ///< Chunks of a multiple of this many indices launch best.
  size_t max_queued = 1;  ///< It is not offered work while it holds this many chunks.
  bool usable = true;     ///< If not, it is never offered work again.
  /// Chunks handed out and not yet finished, oldest first. They hold no measurements yet.
  std::vector<ChunkRecord> queued;
  /// In a `resident` loop, the indices whose data the last loop left on it, in order.
  std::vector<Range> home;
  /// From `RuntimeOptions::machine`, or else 0: the work-items that fill it, and those that it ran
  /// in a second of one kernel that all devices were measured with.
  double width = 0;
  double speed = 0;
  double spare = 1;  ///< In a `recurring` loop, the part of its time that other stages leave.
};

/// A running loop as a policy sees it.
struct LoopState {
  Range range;                   ///< All indices of the split dimension.
  uint64_t grain = 1;            ///< Chunks begin at `range.begin` plus a multiple of this.
  uint64_t items_per_index = 1;  ///< Work-items in one row or plane.
  bool watched = false;          ///< The caller follows progress or may cancel: keep chunks short.
  bool resident = false;  ///< Its data stays on the devices, so moving work means moving data.
  std::vector<DeviceState> devices;
  Seconds now{};
  std::vector<Range> free;  ///< The regions not handed out: in order, none empty or adjacent.
  uint64_t remaining = 0;   ///< Indices in `free`.
  /// In a job, other loops wait for the end of each chunk: keep chunks within this. It may change.
  Seconds longest_chunk = Seconds::max();
  bool recurring = false;  ///< It is one batch of a stream, and overlaps with the next.
};

/// A policy's answer to a device that has room for a chunk.
struct Decision {
  /// The chunk; empty for "not now". It must begin in a free region. It is widened to the loop's
  /// grain and cut off where that region ends.
  Range range;
  /// With an empty range, when to ask again. Every finished chunk also renews the question.
  Seconds ask_again = Seconds::max();
  Seconds predicted{};         ///< The expected kernel time, if known.
  uint32_t compute_units = 0;  ///< On a divisible device, how many to use; 0 for all.
};

/// Decides which device runs which indices. Each loop has its own object, called one at a time.
class Policy {
 public:
  virtual ~Policy() = default;

  /// Called once, before any other member.
  virtual void Start(const LoopState& /*loop*/) {}
  /// Called while indices are free. Refusing every device when none is busy, with no time to ask
  /// again, ends the loop with an error.
  virtual Decision Next(const LoopState& loop, size_t device) = 0;
  /// Called for each finished chunk, which has already left its device's `queued`.
  virtual void Observe(const LoopState& /*loop*/, const ChunkRecord& /*chunk*/) {}
};

/// A policy as a value. Each loop runs a fresh copy, so one value serves any number of loops.
class AnyPolicy {
 public:
  /// `name` appears in reports.
  template <std::derived_from<Policy> P>
  AnyPolicy(P policy, std::string name = "custom")  // NOLINT(google-explicit-constructor)
      : name_(std::move(name)),
        make_([policy = std::move(policy)] { return std::make_unique<P>(policy); }) {}

  const std::string& name() const { return name_; }
  std::unique_ptr<Policy> Make() const { return make_(); }

 private:
  std::string name_;
  std::function<std::unique_ptr<Policy>()> make_;
};

/// The default. Measures the devices on real chunks and gives each the work that it is best at.
AnyPolicy PinaPolicy();
/// One share per device, in order: even, or in proportion to one weight per device.
AnyPolicy StaticPolicy(std::vector<double> weights = {});
/// Chunks of `indices` each, to whichever device is free; 0 picks a size from the loop's.
AnyPolicy DynamicPolicy(uint64_t indices = 0);
/// Chunks that shrink with the work left, after Polychronopoulos and Kuck (1987).
AnyPolicy GuidedPolicy();
/// Rounds of equal chunks, each round half of the work left, after Hummel and others (1992).
AnyPolicy FactoringPolicy();
/// Guided chunks, the larger going to devices with more compute units, after Weber's clUtil.
AnyPolicy EgsPolicy();

}  // namespace clutil
