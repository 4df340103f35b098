#include "launch/type_check.hpp"

#include <fmt/format.h>

#include <bit>
#include <string>
#include <vector>

#include "clutil/devices/error.hpp"

namespace clutil::detail {
namespace {

using Kind = Parameter::Kind;
using Holds = PerDeviceArgument::Holds;

// An array of scalars also serves as one of vectors.
bool SuitsElement(const DataType& host, const DataType& device) {
  return SuitsValue(host, device) || (host.size == host.lane_size && SameLanes(host, device));
}

bool ChangesSign(const ValueArgument& value, const DataType& device) {
  const DataType& host = value.type;
  const bool integers = host.number != Number::kFloat && device.number != Number::kFloat;
  if (!integers || host.size != host.lane_size || device.number == Number::kNone) return false;
  const char top = std::endian::native == std::endian::little ? value.bytes.back() : value.bytes[0];
  return host.number != device.number && (static_cast<unsigned char>(top) & 0x80U) != 0;
}

std::string_view WhatItTakes(Kind kind) {
  switch (kind) {
    case Kind::kValue:
      return "is passed by value; give it a scalar or a struct";
    case Kind::kGlobal:
    case Kind::kConstant:
      return "is a pointer; give it an array, nullptr or a PerDevice<Buffer>";
    case Kind::kLocal:
      return "is a local pointer; give it Local<T>(count)";
    case Kind::kImage:
      return "is an image; give it a PerDevice<Image>";
    case Kind::kSampler:
      return "is a sampler; give it a PerDevice<Sampler>";
  }
  return {};
}

class ArgumentCheck {
 public:
  ArgumentCheck(const Signature& kernel, size_t index)
      : kernel_(kernel), index_(index), parameter_(kernel.parameters[index]) {}

  void operator()(const ValueArgument& value) const {
    Value(value.type);
    if (ChangesSign(value, parameter_.type)) {
      Reject(fmt::format("cannot hold the {} given; cast it if that is meant", NameOf(value.type)));
    }
  }

  void operator()(const ArrayArgument& array) const {
    using Mode = ArrayArgument::Mode;
    if (array.type.size == 0) return Expect(parameter_.is_array());
    Array(array.type, array.mode == Mode::kOut || array.mode == Mode::kInOut);
  }

  void operator()(const ReductionArgument& reduction) const { Array(reduction.type, true); }

  void operator()(const LocalArgument& local) const {
    Expect(parameter_.kind == Kind::kLocal);
    Elements(local.type);
    if (local.count == 0) Reject("needs a Local of at least one element");
  }

  void operator()(const PerDeviceArgument& value) const {
    if (value.holds == Holds::kValue) return Value(value.type);
    const bool any = value.holds == Holds::kAnyMemory;
    Expect((parameter_.is_array() && (any || value.holds == Holds::kBuffer)) ||
           (parameter_.kind == Kind::kImage && (any || value.holds == Holds::kImage)) ||
           (parameter_.kind == Kind::kSampler && value.holds == Holds::kSampler));
  }

 private:
  [[noreturn]] void Reject(std::string_view problem) const {
    RejectArgument(kernel_, index_, problem);
  }

  void Expect(bool right_kind) const {
    if (!right_kind) Reject(WhatItTakes(parameter_.kind));
  }

  void Value(const DataType& type) const {
    Expect(parameter_.kind == Kind::kValue);
    if (SuitsValue(type, parameter_.type)) return;
    Reject(fmt::format("takes {} but was given {}; convert the value", NameOf(parameter_.type),
                       NameOf(type)));
  }

  void Elements(const DataType& type) const {
    if (SuitsElement(type, parameter_.type)) return;
    Reject(fmt::format("points to {} but was given elements of {}; change one to match",
                       NameOf(parameter_.type), NameOf(type)));
  }

  void Array(const DataType& type, bool written) const {
    Expect(parameter_.is_array());
    Elements(type);
    if (written && parameter_.read_only) Reject("cannot be written by the kernel; pass it with In");
  }

  const Signature& kernel_;
  size_t index_;
  const Parameter& parameter_;
};

}  // namespace

void CheckTypes(const Signature& kernel, std::span<const Argument> arguments) {
  if (arguments.size() != kernel.parameters.size()) {
    std::vector<std::string> declarations;
    declarations.reserve(kernel.parameters.size());
    for (const Parameter& parameter : kernel.parameters) {
      declarations.push_back(parameter.Declaration());
    }
    throw Error(fmt::format("kernel {}({}) takes {} arguments but was given {}", kernel.name,
                            fmt::join(declarations, ", "), declarations.size(), arguments.size()),
                CL_INVALID_KERNEL_ARGS);
  }
  for (size_t i = 0; i < arguments.size(); ++i) std::visit(ArgumentCheck(kernel, i), arguments[i]);
}

std::string ArgumentText(const Signature& kernel, size_t index, std::string_view problem) {
  return fmt::format("kernel {}: argument {} ({}) {}", kernel.name, index,
                     kernel.parameters[index].Declaration(), problem);
}

void RejectArgument(const Signature& kernel, size_t index, std::string_view problem) {
  throw Error(ArgumentText(kernel, index, problem), CL_INVALID_ARG_VALUE);
}

}  // namespace clutil::detail
