#include "sample.hpp"

#include <CLI/CLI.hpp>
#include <cmath>
#include <cstdlib>
#include <iostream>

namespace samples {

void Require(bool right) {
  if (!right) throw std::runtime_error("the result is wrong");
}

int Main(int argc, char** argv, const std::string& about, Flags flags, const Sample& sample) {
  return MainWithOptions(argc, argv, about, std::move(flags),
                         [&](const clutil::RuntimeOptions& options, const Flags& given) {
                           sample(clutil::Runtime(options), given);
                         });
}

int MainWithOptions(int argc, char** argv, const std::string& about, Flags flags,
                    const Setup& sample) {
  std::string input;
  std::string output = flags.output;
  std::string policy;
  std::string devices;
  std::string trace;
  CLI::App app(about);
  if (!flags.input_means.empty())
    app.add_option("input", input, flags.input_means)->required(flags.needs_input);
  if (!output.empty()) {
    app.add_option("-o,--output", output, "Where to write the result")->capture_default_str();
  }
  app.add_option("--size", flags.size, flags.size_means)
      ->check(CLI::Range(uint64_t{1}, flags.largest_size))
      ->capture_default_str();
  if (!flags.gains.empty()) {
    app.add_option("--gains", flags.gains, "In dB, for octaves up to half the sample rate")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->check(CLI::Range(-120.0, 60.0))
        ->check([](const std::string& gain) {
          return std::isnan(std::stod(gain)) ? "not a number" : "";
        })
        ->capture_default_str();
    app.add_option("--channels", flags.channels, "Interleaved")->check(CLI::Range(1, 8));
  }
  app.add_option("--policy", policy, "pina, static, dynamic, guided, factoring or egs");
  app.add_option("--devices", devices, "Types, indices or names, such as gpu,0");
  app.add_option("--repeats", flags.repeats, "How often to run the loop")
      ->check(CLI::PositiveNumber);
  app.add_option("--trace", trace, "Write a trace for `clutil report` or Perfetto");
  CLI11_PARSE(app, argc, argv);
  flags.input = input;
  flags.output = output;
  if (!policy.empty()) setenv("CLUTIL_SCHEDULER", policy.c_str(), /*replace=*/1);

  try {
    for (const std::string& written : {output, trace}) {
      std::error_code ignored;
      if (!std::filesystem::equivalent(input, written, ignored)) continue;
      throw std::invalid_argument("writing " + written + " would replace the input");
    }
    clutil::RuntimeOptions options{.require_opencl = flags.needs_opencl};
    if (!devices.empty()) options.devices = devices;
    if (!trace.empty()) options.trace = trace;
    sample(options, flags);
    return 0;
  } catch (const std::exception& error) {
    std::cerr << "error: " << error.what() << '\n';
    return 1;
  }
}

}  // namespace samples
