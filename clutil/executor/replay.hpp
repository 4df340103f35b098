#pragma once

// What a `RecoveryLog` holds, and how it is run again.

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "launch/launch.hpp"
#include "memory/resident_array.hpp"

namespace clutil::detail {

struct RuntimeState;

/// A copy of some bytes of an array.
class SavedBytes {
 public:
  SavedBytes(HostBytes array, RangeSet bytes);

  const RangeSet& bytes() const { return bytes_; }
  void CopyInto(std::byte* array) const;

 private:
  RangeSet bytes_;
  std::unique_ptr<std::byte[]> packed_;
};

/// One array of a `LogEntry`.
struct LoggedArray {
  std::optional<uint64_t> id;  ///< Of an `Array`.
  uint64_t size = 0;
  std::shared_ptr<const SavedBytes> given{};  ///< What the host had put there, if that matters.
  std::vector<size_t> parameters{};
  RangeSet reads{};  ///< With those that it writes only in part.
  RangeSet writes{};
};

/// A loop that has written `Array`s. Without a kernel, the host has.
struct LogEntry {
  std::vector<LoggedArray> arrays;
  std::shared_ptr<const LogicalKernel> kernel{};
  Geometry loop{};
  std::string name{};
  std::vector<Argument> arguments{};  ///< They point to no memory, and to nothing of the user's.
  RangeSet indices{};                 ///< Those that took effect.
  Seconds time{};

  /// The `Array` with this id, or null.
  const LoggedArray* Find(uint64_t id) const;
  /// About as much as it takes of the host's.
  uint64_t Memory() const;
};

using Log = std::vector<std::shared_ptr<const LogEntry>>;
/// Some bytes of each of some `Array`s, by their ids.
using ArrayBytes = std::map<uint64_t, RangeSet>;
/// For each id, a stand-in for that `Array`.
using Shadows = std::map<uint64_t, std::shared_ptr<ResidentArray>>;

/// The entries on which these bytes depend at the end of the log.
Log SliceOf(const Log& log, ArrayBytes live);

/// Runs a log on new arrays, in whose host memory it leaves the `wanted` bytes. Nothing if devices
/// keep failing, or the deadline passes.
std::optional<Shadows> Replay(RuntimeState& runtime, const Log& log, const ArrayBytes& wanted,
                              Deadline deadline);

}  // namespace clutil::detail
