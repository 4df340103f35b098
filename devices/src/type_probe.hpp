#pragma once

#include <span>
#include <string>
#include <utility>
#include <vector>

#include "clutil/devices/device.hpp"
#include "devices/signature.hpp"

namespace clutil::detail {

/// Runs one work-item of a kernel whose only parameter is a buffer, and reads that.
void RunProbe(cl_program program, const char* name, const Device& device, std::span<std::byte> out);

/// Asks the compiler about the typedefs and structs that a driver gives by name only. Without it,
/// a `double` passed for a `typedef float real` is accepted and read as garbage.
class TypeProbe {
 public:
  static constexpr const char* kKernelName = "clutil_types_probe";

  /// The types of these kernels that are worth asking about.
  static std::vector<std::string> UnknownTypes(std::span<const Signature> signatures);

  TypeProbe(std::vector<std::string> type_names, const Device& device)
      : type_names_(std::move(type_names)), device_(device) {}

  /// A kernel to build after the user's source; empty if there is no type.
  std::string Source() const;
  /// Runs that kernel and fills in its types in `signatures`.
  void Run(cl_program program, std::span<Signature> signatures) const;

 private:
  std::vector<std::string> type_names_;
  const Device& device_;
};

}  // namespace clutil::detail
