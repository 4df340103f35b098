#pragma once

#include <concepts>
#include <functional>
#include <memory>
#include <type_traits>
#include <utility>

#include "clutil/argument.hpp"
#include "clutil/devices/buffer.hpp"
#include "clutil/devices/image.hpp"

namespace clutil {
namespace detail {

/// `PerDevice` without its type.
class DeviceValues {
 public:
  explicit DeviceValues(std::function<std::shared_ptr<void>(const Device&)> make);
  void* For(const Device& device) const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

template <class T, class... Options>
concept OneOf = (std::same_as<T, Options> || ...);

template <class T>
concept MemoryObject = OneOf<T, Buffer, Image, cl_mem, Handle<cl_mem>>;

template <class T>
concept SamplerObject = OneOf<T, Sampler, cl_sampler, Handle<cl_sampler>>;

}  // namespace detail

/// One value per device, made on first use. Thread-safe; copies share the values.
///
/// As a kernel argument it passes each device its own buffer, image, sampler or plain value. The
/// library neither slices nor copies those.
template <class T>
class PerDevice {
 public:
  /// `make(device)` is called once per device, on the thread that first needs the value.
  template <std::invocable<const Device&> Make>
  explicit PerDevice(Make make)
      : values_([make = std::move(make)](const Device& device) mutable {
          return std::shared_ptr<T>(new T(make(device)));  // NOLINT: T need not be movable
        }) {}

  T& operator[](const Device& device) const { return *static_cast<T*>(values_.For(device)); }

  detail::Argument DescribeArgument()
      const requires detail::PlainValue<T> || detail::MemoryObject<T> || detail::SamplerObject<T> {
    using Holds = detail::PerDeviceArgument::Holds;
    constexpr Holds kHolds = std::same_as<T, Buffer>    ? Holds::kBuffer
                             : std::same_as<T, Image>   ? Holds::kImage
                             : detail::MemoryObject<T>  ? Holds::kAnyMemory
                             : detail::SamplerObject<T> ? Holds::kSampler
                                                        : Holds::kValue;
    const auto bytes = [self = *this](const Device& device) {
      if constexpr (std::is_trivially_copyable_v<T>) {
        return detail::BytesOf(self[device]);
      } else {
        return detail::BytesOf(self[device].get());
      }
    };
    return detail::PerDeviceArgument{kHolds, detail::DataTypeOf<T>(), bytes};
  }

 private:
  detail::DeviceValues values_;
};

template <class Make>
PerDevice(Make) -> PerDevice<std::invoke_result_t<Make&, const Device&>>;

}  // namespace clutil
