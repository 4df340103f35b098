#pragma once

// The files that the command reads and writes.

#include <filesystem>
#include <string>
#include <string_view>

#include "scheduler/machine.hpp"

namespace clutil::tools {

/// The OpenCL layer that was installed with the command.
std::filesystem::path EmulatorPath();
std::filesystem::path VirtualDevicePath();

struct MachineFile {
  std::filesystem::path path;  ///< Absolute.
  detail::Machine machine;
};

/// Opens that file or, if there is none, the example of that name.
MachineFile OpenMachine(const std::string& name);

/// Replaces the file at once, unless it is `input` or not a regular file.
void WriteResult(const std::filesystem::path& path, std::string_view bytes,
                 const std::filesystem::path& input = {});

}  // namespace clutil::tools
