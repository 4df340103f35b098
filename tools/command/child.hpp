#pragma once

// Starting the user's program.

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "clutil/scheduler/chunk_record.hpp"

namespace clutil::tools {

/// In this process, and so in the programs that it starts.
void SetVariables(const std::map<std::string, std::string>& variables);

/// Replaces this process with a program, which so gets its signals and gives its exit status.
[[noreturn]] void Become(std::vector<std::string> command);

struct Ending {
  Seconds time{};
  std::string problem;  ///< Empty if it exited with status 0.
};

/// Runs a program with no input and with its output in `log`. If it outlasts `limit`, or this
/// process is interrupted, it is stopped with all that it started; an interruption then throws.
Ending RunChild(std::vector<std::string> command, const std::filesystem::path& log, Seconds limit);

}  // namespace clutil::tools
