#pragma once

#include <array>
#include <cstdint>
#include <random>
#include <vector>

#include "emulator/counters.hpp"
#include "scheduler/machine.hpp"

namespace emulator {

/// Later than any run lasts. All times are seconds on the steady clock.
inline constexpr double kNever = 1e18;

enum class Engine : uint8_t { kCompute, kUpload, kDownload, kNone };

/// A command as the model sees it.
struct Command {
  Engine engine = Engine::kNone;
  uint64_t amount = 0;       ///< Items or bytes.
  uint64_t first = 0;        ///< The index of the first item.
  double cost = 1;           ///< Of the kernel.
  uint64_t fetched = 0;      ///< Bytes that the driver must upload before the kernel can start.
  cl_mem written = nullptr;  ///< Afterwards it is current on this command's device alone.
};

struct Span {
  double queued = 0;
  double start = 0;
  double end = 0;
};

struct Device {
  clutil::detail::SimulatedDevice spec;
  cl_device_id id = nullptr;
  std::array<double, 4> free_at{};  ///< By engine.
  Counters counters{};
  uint64_t live_device_bytes = 0;
  uint64_t live_pinned_bytes = 0;

  bool discrete() const { return spec.link_bytes_per_second > 0; }
  /// 0 if the machine file sets no limit.
  uint64_t memory() const { return 4 * spec.max_alloc; }
  bool failed() const { return counters.launches > spec.fail_after_launches; }
};

/// Works out when the devices of a machine would finish each command.
class Timing {
 public:
  explicit Timing(const clutil::detail::Machine& machine);

  double items() const { return items_; }
  std::vector<Device>& devices() { return devices_; }

  /// Books a command that is enqueued `now` and cannot start before `ready`.
  Span Book(Device& device, const Command& command, double now, double ready);

 private:
  double KernelSeconds(const Device& device, const Command& command, double start);

  double items_;
  std::vector<Device> devices_;
  double first_launch_ = 0;
  std::mt19937 random_{1};
};

}  // namespace emulator
