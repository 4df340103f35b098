#pragma once

// The command line that all samples share.

#include <clutil/clutil.hpp>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>

namespace samples {

/// Holds a sample's defaults, then the user's choices. Without a default, there is no --output.
struct Flags {
  uint64_t size = 0;
  std::string size_means{};
  uint64_t largest_size = uint64_t{1} << 31;
  std::string input_means{};  ///< Unless empty, the sample takes an input file.
  bool needs_input = false;
  bool needs_opencl = true;
  std::filesystem::path input{};
  std::filesystem::path output{};
  int repeats = 1;
  std::vector<double> gains{};  ///< Unless empty, the sample takes --gains and --channels.
  uint64_t channels = 1;
};

/// Throws, unless the result is right.
void Require(bool right);

using Sample = std::function<void(const clutil::Runtime&, const Flags&)>;

/// Reads the flags and runs the sample. Prints what it throws, and returns the exit status.
int Main(int argc, char** argv, const std::string& about, Flags flags, const Sample& sample);

/// The same for one that makes its own runtime.
using Setup = std::function<void(const clutil::RuntimeOptions&, const Flags&)>;
int MainWithOptions(int argc, char** argv, const std::string& about, Flags flags,
                    const Setup& sample);

}  // namespace samples
