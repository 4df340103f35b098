#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "clutil/devices/data_type.hpp"
#include "clutil/devices/device.hpp"

namespace clutil::detail {

struct Parameter {
  enum class Kind : uint8_t { kValue, kGlobal, kConstant, kLocal, kImage, kSampler };

  std::string name;
  Kind kind = Kind::kValue;
  std::string type_name;   ///< Of the value, or of what a pointer points to.
  std::string qualifiers;  ///< Those that come before the type, such as "global const".
  bool read_only = false;
  bool restricted = false;
  DataType type;

  bool is_array() const { return kind == Kind::kGlobal || kind == Kind::kConstant; }
  bool is_pointer() const { return is_array() || kind == Kind::kLocal; }
  /// As in the kernel's source: "global const float* x".
  std::string Declaration() const;

  friend bool operator==(const Parameter&, const Parameter&) = default;
};

struct Signature {
  std::string name;
  std::vector<Parameter> parameters;
  std::array<size_t, 3> required_group{};  ///< Zeros without `reqd_work_group_size`.
  uint64_t local_bytes = 0;                ///< Taken by the kernel's own `local` variables.
  bool other_attributes = false;  ///< Than that one and hints, such as a size of sub-group.
};

/// The kernels of a program built from source with `-cl-kernel-arg-info`. Only the types that
/// OpenCL C builds in are described; see `TypeProbe` for the others.
std::vector<Signature> ReadSignatures(cl_program program, const Device& device);

/// Describes a built-in scalar or vector type, such as "uint4".
std::optional<DataType> BuiltInType(std::string_view name);

}  // namespace clutil::detail
