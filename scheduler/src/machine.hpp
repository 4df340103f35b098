#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <map>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "clutil/scheduler/chunk_record.hpp"

namespace clutil::detail {

inline constexpr int kMachineVersion = 1;
/// Room for the longest cost curves on the most devices.
inline constexpr size_t kMostMachineBytes = 16 << 20;

/// The truth about a simulated device, which policies can only measure.
struct SimulatedDevice {
  std::string name;
  bool is_cpu = false;
  bool divisible = false;
  uint32_t compute_units = 8;
  double items_per_second = 1;
  std::vector<double> cost{1};       ///< Divides the speed in each equal part of the loop.
  double width = 1;                  ///< A launch of fewer items takes as long as this many.
  Seconds latency{};                 ///< From enqueue to the earliest start.
  double link_bytes_per_second = 0;  ///< In each direction; 0 if it shares the host's memory.
  double noise = 0;                  ///< Relative variation of a short launch.
  Seconds slow_after = Seconds::max();
  double slow_factor = 1;   ///< Multiplies kernel times from `slow_after`; below 1 is a speed-up.
  double interference = 0;  ///< The share of its link's speed that a fully busy CPU takes away.
  Seconds launch{};         ///< Added to every kernel's time.
  Seconds compile{};        ///< Added to the first launch of each `LaunchKind`.
  bool compiles_in_kernel = true;  ///< Whether `compile` shows in the kernel's time.
  size_t fail_after_launches = std::numeric_limits<size_t>::max();  ///< Then it refuses all work,
  bool hangs = false;      ///< or takes it and never finishes.
  uint64_t max_alloc = 0;  ///< The largest buffer; 0 for what the driver allows.
  std::map<std::string, double, std::less<>> kernel_cost{};  ///< Multiplies `cost`, by kernel name.

  bool fails() const;
  double CostOf(std::string_view kernel) const;
  /// The mean of `cost` between two fractions of the loop.
  double MeanCost(double from, double to) const;
};

/// Devices, and one loop to run on them.
struct Machine {
  uint64_t items = 0;
  std::vector<SimulatedDevice> devices;
  double bytes_per_item = 4;  ///< Each item sends this much up and brings as much down.
};

/// A machine file is malformed.
class BadMachine : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Reads the JSON text of a machine file. Throws `BadMachine`.
Machine ReadMachine(std::string_view text);

}  // namespace clutil::detail
