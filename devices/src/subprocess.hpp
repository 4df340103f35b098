#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace clutil::detail {

struct Subprocess {
  std::vector<std::string> command;  ///< It begins with the program's path, or only a name for:
  std::string_view image{};          ///< the bytes of an executable file.
  std::chrono::milliseconds time_limit{};
  uint64_t memory_limit = 0;  ///< Of its address space, and of what it prints.
};

struct SubprocessResult {
  std::string output;   ///< Standard output and error together.
  std::string problem;  ///< As in "took more than 20 s". Empty if it is not known to have failed.
};

/// Runs a program with no input, no environment and none of this process's files.
SubprocessResult RunSubprocess(Subprocess subprocess);

}  // namespace clutil::detail
