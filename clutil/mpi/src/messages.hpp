#pragma once

// All that ranks tell each other, but for the contents of arrays.

#include <array>
#include <cstdint>
#include <exception>
#include <span>
#include <string>
#include <vector>

#include "clutil/report.hpp"
#include "footprint/footprint.hpp"

namespace clutil::detail::mpi {

inline constexpr int kRoot = 0;

/// An error on its way to all ranks.
struct RankError {
  std::string what{};  ///< Empty if there is none.
  cl_int status = CL_SUCCESS;

  /// The exception being handled, as that rank's.
  static RankError Current(int rank);
  bool any() const { return !what.empty(); }
  void ThrowIfAny() const;
};

/// What a rank could use of its host, and then what it may.
struct HostResources {
  struct Device {
    std::string identity;  ///< The same on all ranks of a host that see this hardware.
    bool shared = false;   ///< A CPU of which each rank can use some cores.
  };

  std::string host;
  std::vector<Device> devices;
  std::vector<uint32_t> cores;
};

/// A loop as the root was given it.
struct LoopDescription {
  std::vector<std::string> clauses;  ///< In words. All ranks must have the same.
  std::vector<uint64_t> sizes;       ///< By argument: the bytes of an array.
  std::vector<std::string> values;   ///< By argument: those of a value.
  std::vector<size_t> aliases;       ///< By argument: the first that is the same array.
  uint32_t dropped = 0;              ///< As in `LoopSettings`.
  Seconds deadline{};
  bool traced = false;
  bool checked = false;
};

/// How an argument travels between ranks. Of several that are one array, only one does.
struct Route {
  Range extent{};  ///< The bytes that the loop may touch,
  Range writes{};  ///< and write.
  bool whole = false;
  bool merged = false;
  AtomicOp reduction{};  ///< As in `ArrayPlan`.
};

/// What a rank's launch has made of the arrays. Ranks with one footprint and grain agree on the
/// rest.
struct Layout {
  KernelFootprint footprint{};
  uint64_t grain = 1;
  std::vector<Route> routes{};  ///< By argument.
  bool one_rank = false;
};

/// What a rank can do for a loop.
struct Offer {
  RankError error{};
  std::string left_out{};  ///< Why it takes no work, if so.
  std::string host{};
  std::vector<std::string> devices{};
  bool only_cpus = true;
  bool stuck = false;  ///< None of its devices has finished what an earlier loop gave up.
  uint32_t compute_units = 0;
  uint64_t grain = 1;
  uint64_t group_limit = UINT64_MAX;  ///< The least of the groups that it chose itself.
  std::array<uint64_t, 3> group{};    ///< That `PerGroup` counts; zeros if no argument is.
  Layout layout{};
};

/// What the root makes of all offers.
struct Agreement {
  RankError error{};
  uint64_t grain = 1;
  uint64_t group_limit = UINT64_MAX;  ///< Less only if ranks chose different groups.
  Layout layout{};
  bool layouts_differ = false;  ///< Then `layout` has only a footprint and a grain that suit all.
};

/// How a loop has ended, on one rank or on all.
struct Outcome {
  Report report{};
  std::vector<Range> uncertain{};
  RankError error{};
  bool loop_error = false;  ///< The error is a `LoopError` with that report.
  bool cancelled = false;
  /// One rank has reductions and whole outputs to hand in.
  bool contributes = false;
};

struct Slice {
  size_t argument = 0;
  Range bytes;
};

/// Between the root and one rank, itself included, while a loop runs.
struct Note {
  enum class Kind : uint8_t {
    kTake,    ///< From the root: run `range`.
    kAllow,   ///< Leave if a device is silent for longer than `time`.
    kClose,   ///< No more will follow. This or the next is the last from the root.
    kCancel,  ///< The same, and start no further chunk.
    kWant,    ///< To the root: send these `slices`, for `range`.
    kDone,    ///< That `part` of `range` has run, in `time`, and these `slices` follow.
    kLeave,   ///< The last to the root. The `outcome`'s unfinished indices had been called done.
  };

  Kind kind = Kind::kTake;
  Range range{};
  Range part{};
  Seconds time{};
  std::vector<Slice> slices{};
  std::vector<ChunkRecord> chunks{};  ///< Of the rank's devices, for a trace.
  std::vector<Outcome> outcome{};     ///< One or none.
};

using Encoded = std::vector<uint8_t>;

template <class Message>
Encoded Encode(const Message& message);
template <class Message>
Message Decode(std::span<const uint8_t> encoded);

}  // namespace clutil::detail::mpi
