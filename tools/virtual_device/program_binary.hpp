#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "clutil/devices/opencl.hpp"
#include "devices/source_tree.hpp"

namespace virtual_device {

/// What the virtual device has for a binary: all that each member needs to build its own, and the
/// analyser to read it. docs/formats.md has the format.
struct ProgramBinary {
  /// Nothing if the bytes are not one.
  static std::optional<ProgramBinary> Decode(std::string_view bytes);
  std::string Encode() const;

  cl_program_binary_type type;
  clutil::detail::SourceTree source;
};

}  // namespace virtual_device
