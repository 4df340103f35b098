#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "clutil/host_function.hpp"
#include "clutil/program.hpp"

namespace clutil {
namespace detail {

struct VariantSettings {
  std::string name;
  std::optional<Program> program{};
  std::string kernel{};
  HostFunction host{};
  std::string options{};
  std::optional<DeviceType> only{};
  std::optional<std::array<uint64_t, 3>> group{};
  std::array<uint64_t, 3> tile{1, 1, 1};
};

}  // namespace detail

/// A function or lambda `void(Range, ...)`, whose other parameters are the kernel's and not `auto`.
template <class Callable>
concept HostCallable = requires(Callable callable) {
  detail::DescribeHostFunction(std::function(callable));
};

/// One implementation of a kernel that has several; see `Runtime::Combine`.
class Variant {
 public:
  /// The kernel of that name in `program`.
  Variant(std::string name, Program program, std::string kernel)
      : settings_{std::move(name), std::move(program), std::move(kernel)} {}
  /// C++ for the CPU's cores. It is called on several threads at once, each time with some indices
  /// of the split dimension, and with pointers that are indexed as the kernel's are. What it throws
  /// ends the loop.
  template <HostCallable Callable>
  Variant(std::string name, Callable callable) : settings_{std::move(name)} {
    settings_.host = detail::DescribeHostFunction(std::function(std::move(callable)));
  }

  /// Builds the program's source again, with these options after its own.
  Variant& Options(std::string options) {
    settings_.options = std::move(options);
    return *this;
  }
  /// Keeps it to one kind of device.
  Variant& Only(DeviceType type) {
    settings_.only = type;
    return *this;
  }
  /// As `Loop::WorkGroup`, for this variant, and instead of the loop's.
  Variant& WorkGroup(uint64_t x, uint64_t y = 1, uint64_t z = 1) {
    settings_.group = {x, y, z};
    return *this;
  }
  /// Says that each work-item does a tile of the loop, the one that begins at its global id times
  /// these sizes. The loop is rounded up to whole tiles, so the kernel must guard its own edge.
  Variant& Tile(uint64_t x, uint64_t y = 1, uint64_t z = 1) {
    settings_.tile = {x, y, z};
    return *this;
  }

 private:
  friend struct detail::Internals;

  detail::VariantSettings settings_;
};

}  // namespace clutil
