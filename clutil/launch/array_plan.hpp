#pragma once

// From a kernel's footprint and the caller's promises to what a loop does with each array.

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "clutil/argument.hpp"
#include "clutil/report.hpp"
#include "devices/signature.hpp"
#include "footprint/footprint.hpp"
#include "program/geometry.hpp"

namespace clutil::detail {

/// How the devices share an array.
enum class Sharing : uint8_t {
  kSliced,  ///< Each chunk gets the part that it touches.
  kWhole,   ///< Each device gets all that the loop touches, once. If it is written, one runs the
            ///< loop.
  kMerged,  ///< The same, but all run, and their changes are merged.
};

/// One array, however many parameters it is given for.
struct ArrayPlan {
  std::vector<size_t> parameters;
  ArrayFootprint footprint;          ///< Narrowed by the promises.
  std::vector<size_t> mapped_reads;  ///< The parameters whose `Mapped` functions add to that.
  std::vector<size_t> mapped_writes;
  bool promised = false;  ///< Some of it rests on a promise.
  Sharing sharing = Sharing::kSliced;
  bool scratch = false;      ///< It is an `In` that the kernel may write, so it gets a copy.
  bool overwritten = false;  ///< What it held plays no part in the loop.
  bool overlapping = false;  ///< The ranges around what chunks touch overlap.
  bool halo = false;         ///< So do the bytes themselves.
  bool interleaved = false;  ///< The range around a chunk's bytes may be most of the array.
  AtomicOp reduction{};      ///< How the copies of a merged array are, unless by what differs.

  bool read() const { return !footprint.reads.empty() || !mapped_reads.empty(); }
  bool written() const { return !footprint.writes.empty() || !mapped_writes.empty(); }
};

struct DataPlan {
  KernelFootprint found;     ///< Before any promise.
  uint64_t grain = 1;        ///< It holds for chunks that begin at multiples of this.
  uint64_t least_chunk = 1;  ///< Fewer indices would move runs that are too short.
  std::vector<ArrayPlan> arrays;
  std::vector<ArrayReport> report;
  std::string why_one_device;  ///< Empty if all may run the loop.
  bool one_launch = false;     ///< Work-groups may wait for each other, so it is not cut either.
  /// A dimension across which the loop would move far less, or not be kept to one device.
  std::optional<uint32_t> better_split{};
};

/// What a plan is made for, beside a footprint.
struct PlanRequest {
  const Signature& kernel;
  const Geometry& loop;
  std::span<const Argument> arguments;
  bool has_opencl = true;
  bool has_host = false;  ///< A C++ variant may run.
  bool strided = true;    ///< As in `LaunchScope`.
};

/// The first argument that is the same array as the one at `index`.
size_t FirstAlias(std::span<const Argument> arguments, size_t index);
/// What the kernel's pointer points to, or else what the array holds.
DataType ElementOfArray(const Parameter& parameter, const ArrayArgument& array);

/// Throws `Error` for a promise that makes no sense.
void CheckPromises(const PlanRequest& request);
/// Throws `Error`, with the line, if the kernel certainly goes outside an array or writes an `In`.
void CheckCertainAccesses(const PlanRequest& request, const KernelFootprint& found);
/// Throws `Error` if an array is too short for a promise that counts.
DataPlan PlanData(const PlanRequest& request, KernelFootprint found);

}  // namespace clutil::detail
