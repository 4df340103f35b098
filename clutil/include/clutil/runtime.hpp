#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "clutil/devices/device.hpp"
#include "clutil/devices/source.hpp"
#include "clutil/program.hpp"
#include "clutil/report.hpp"
#include "clutil/scheduler/policy.hpp"
#include "clutil/variant.hpp"

namespace clutil {

/// An option that is set wins over the environment variable of the same meaning.
struct RuntimeOptions {
  /// `CLUTIL_DEVICES`. Separated by commas: `all`, `cpu`, `gpu`, `accelerator`, `host`, an index,
  /// or part of the name of a device, vendor or platform.
  std::optional<std::string> devices{};
  /// `CLUTIL_DEVICE_EMBARGO`. Indices of devices not to use.
  std::optional<std::vector<size_t>> embargo{};
  /// Of the devices that the two above leave, keeps those for which it returns true.
  std::function<bool(const DeviceInfo&)> predicate{};
  /// Uses exactly these devices, in their contexts, and none of the three options above.
  std::vector<Device> adopt{};
  /// `CLUTIL_SCHEDULER`. For loops that name no policy of their own.
  std::optional<AnyPolicy> policy{};
  /// `CLUTIL_CACHE_DIR`. Where programs and models are stored; an empty path stores nothing.
  std::optional<std::filesystem::path> cache_dir{};
  /// `CLUTIL_MODELS`. Whether loops learn from earlier ones.
  std::optional<bool> models{};
  /// The most bytes that loops and `Array`s take on each device that has memory of its own. At
  /// least 1 MiB; without it, three quarters of the device's memory.
  std::optional<uint64_t> device_memory_limit{};
  /// The most bytes pinned to stage transfers for each device. At least 1 MiB; without it, 512 MiB.
  std::optional<uint64_t> pinned_memory_limit{};
  /// `CLUTIL_CHECK`. Tests each launch against its promises and its footprints. Slow.
  std::optional<bool> check{};
  /// `CLUTIL_TRACE`. The file for a trace of all loops, or a folder for one file per process. An
  /// empty path writes none.
  std::optional<std::filesystem::path> trace{};
  /// No device works in the caller's memory or keeps `Array`s, so any that hangs can be given up.
  bool stage_everything = false;
  /// The least time for which a device must be silent before its chunk is also run elsewhere.
  /// Without it, half a second; `Seconds::max()` for never.
  std::optional<Seconds> patience{};
  /// Called for each entry of a report's `failures` as it happens, on the thread that called
  /// `ParallelFor`; in a job, stream or cluster, on the library's. What it throws ends the loop.
  std::function<void(const Failure&)> on_failure{};
  /// If false, a machine with no OpenCL device is no error, and runs the C++ variants of kernels.
  bool require_opencl = true;
  /// `CLUTIL_MACHINE`. A file from `clutil probe`, which guides loops that have no model yet. An
  /// empty path reads none.
  std::optional<std::filesystem::path> machine{};
  /// `CLUTIL_ANALYSE`. If false, no kernel is analysed, and an array without a promise may be
  /// touched anywhere.
  std::optional<bool> analyse{};
  /// `CLUTIL_RECOVER_ARRAYS`. If false, no copies are kept from which to work an `Array` out again,
  /// and a device that fails may take a part of one with it.
  std::optional<bool> recover_arrays{};
  /// `CLUTIL_RUN_AHEAD`. If false, a loop over `Array`s always waits for all its kernels, so that
  /// it can be timed by itself.
  std::optional<bool> run_ahead{};
};

/// Owns the devices, their queues and the caches. Thread-safe; copies share all of it.
class Runtime {
 public:
  /// Uses every CPU, GPU and accelerator, unless options or the environment say otherwise.
  Runtime() : Runtime(RuntimeOptions{}) {}
  explicit Runtime(const RuntimeOptions& options);
  Runtime(const Runtime&) = default;
  Runtime& operator=(const Runtime&) = default;

  std::span<const Device> devices() const;

  /// Builds for all devices at once. A device that cannot build the program is left out of its
  /// loops; if none can, the `Error` carries the build log.
  Program Compile(std::string_view source, const BuildOptions& options = {}) const;
  Program Compile(const EmbeddedSource& source, const BuildOptions& options = {}) const;
  Program CompileFile(const std::filesystem::path& file, const BuildOptions& options = {}) const;

  /// Builds the source of the caller's own program or kernel, with its options, for all devices.
  Program Import(cl_program program) const;
  Kernel Import(cl_kernel kernel) const;

  /// One kernel with several variants. Each device starts with the first that it can run, and keeps
  /// the one that proves fastest. `CLUTIL_CHECK` lets their floating-point results differ by the
  /// relative `tolerance`. Throws `Error` unless all have the same parameters.
  Kernel Combine(std::string name, const std::vector<Variant>& variants,
                 double tolerance = 1e-4) const;

 private:
  friend struct detail::Internals;

  Runtime(std::shared_ptr<detail::RuntimeState> state, const detail::Internals& /*only*/)
      : state_(std::move(state)) {}

  std::shared_ptr<detail::RuntimeState> state_;
};

}  // namespace clutil
