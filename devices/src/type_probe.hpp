#pragma once

#include <span>
#include <string>
#include <vector>

#include "clutil/devices/device.hpp"
#include "devices/src/signature.hpp"

namespace clutil::detail {

/// Asks the compiler about the typedefs and structs that a driver gives by name only. Without it,
/// a `double` passed for a `typedef float real` is accepted and read as garbage.
class TypeProbe {
 public:
  explicit TypeProbe(std::span<const Signature> signatures);

  /// A kernel to build after the user's source; empty if every type is known.
  std::string Source() const;
  /// Runs that kernel and fills in the types of `signatures`.
  void Run(cl_program program, const Device& device, std::span<Signature> signatures) const;

 private:
  std::vector<std::string> type_names_;
};

}  // namespace clutil::detail
