#pragma once

#include <array>
#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include "tests/emulator/counters.hpp"

namespace emulator {

/// Later than any run lasts. All times are seconds on the steady clock.
inline constexpr double kNever = 1e18;

enum class Engine : uint8_t { kCompute, kUpload, kDownload, kNone };

/// A command as the model sees it.
struct Command {
  Engine engine = Engine::kNone;
  uint64_t amount = 0;  ///< Work-items or bytes.
  uint64_t first = 0;   ///< The index of the first work-item.
};

struct Span {
  double queued = 0;
  double start = 0;
  double end = 0;
};

/// A device of a machine file; see docs/testing.md for the fields.
struct Device {
  std::string name;
  bool cpu = false;
  uint32_t compute_units = 0;
  double items_per_s = 0;
  std::vector<double> cost;
  double width = 0;
  double latency_s = 0;
  double link_bytes_per_s = 0;
  double slow_after_s = 0;
  double slow_factor = 0;
  double noise = 0;
  uint64_t max_alloc = 0;
  uint64_t fail_after_launches = 0;
  std::string fault;

  cl_device_id id = nullptr;
  std::array<double, 4> free_at{};  ///< By engine.
  Counters counters;
  uint64_t live_device_bytes = 0;
  uint64_t live_pinned_bytes = 0;

  bool discrete() const { return link_bytes_per_s > 0; }
  bool Shows(std::string_view kind) const {
    return counters.launches > fail_after_launches && fault == kind;
  }
};

/// Works out when the devices of a machine file would finish each command.
class Machine {
 public:
  explicit Machine(const char* path);

  double items() const { return items_; }
  std::vector<Device>& devices() { return devices_; }

  /// Books a command that is enqueued `now` and cannot start before `ready`.
  Span Book(Device& device, Command command, double now, double ready);

 private:
  double KernelSeconds(const Device& device, Command command, double start);

  double items_;
  std::vector<Device> devices_;
  double first_launch_ = 0;
  std::mt19937 random_{1};
};

}  // namespace emulator
