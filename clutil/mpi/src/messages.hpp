#pragma once

// All that ranks tell each other, but for the contents of arrays.

#include <array>
#include <cstdint>
#include <exception>
#include <span>
#include <string>
#include <vector>

#include "clutil/report.hpp"

namespace clutil::detail::mpi {

inline constexpr int kRoot = 0;

/// An error on its way to all ranks.
struct Trouble {
  std::string what{};  ///< Empty if there is none.
  cl_int status = CL_SUCCESS;

  /// The exception being handled, as that rank's.
  static Trouble Current(int rank);
  bool any() const { return !what.empty(); }
  void ThrowIfAny() const;
};

/// What a rank could use of its host, and then what it may.
struct Holdings {
  struct Device {
    std::string identity;  ///< The same on all ranks of a host that see this hardware.
    bool shared = false;   ///< A CPU of which each rank can use some cores.
  };

  std::string host;
  std::vector<Device> devices;
  std::vector<uint32_t> cores;
};

/// A loop as the root was given it.
struct Terms {
  std::vector<std::string> clauses;  ///< In words. All ranks must have the same.
  std::vector<uint64_t> sizes;       ///< By argument: the bytes of an array.
  std::vector<std::string> values;   ///< By argument: those of a value.
  Seconds deadline{};
  bool traced = false;
  bool checked = false;
};

/// What a rank can do for a loop.
struct Offer {
  Trouble trouble{};
  std::string left_out{};  ///< Why it takes no work, if so.
  std::string host{};
  std::vector<std::string> devices{};
  bool only_cpus = true;
  uint32_t compute_units = 0;
  uint64_t grain = 1;
  uint64_t group_limit = UINT64_MAX;  ///< The least of the groups that it chose itself.
  std::array<uint64_t, 3> group{};    ///< That `PerGroup` counts; zeros if no argument is.
  std::vector<Range> extents{};       ///< By argument: the bytes that the loop touches.
};

/// What the root makes of all offers.
struct Accord {
  Trouble trouble{};
  uint64_t grain = 1;
  uint64_t group_limit = UINT64_MAX;  ///< Less only if ranks chose different groups.
  std::vector<Range> extents{};
};

/// How a loop has ended, on one rank or on all.
struct Outcome {
  Report report{};
  std::vector<Range> uncertain{};
  Trouble trouble{};
  bool loop_error = false;  ///< The trouble is a `LoopError` with that report.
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
