#include "sample.hpp"

#include <CLI/CLI.hpp>
#include <iostream>

namespace samples {

clutil::Loop Flags::Scheduled(clutil::Loop loop) const {
  return policy.empty() ? loop : loop.Schedule(policy);
}

int Main(int argc, char** argv, const std::string& about, Flags flags, const Sample& sample) {
  constexpr uint64_t kLargestSize = uint64_t{1} << 31;
  std::string input;
  std::string output = flags.output;
  std::string devices;
  CLI::App app(about);
  if (!flags.input_means.empty()) app.add_option("input", input, flags.input_means)->required();
  if (!output.empty()) {
    app.add_option("-o,--output", output, "Where to write the result")->capture_default_str();
  }
  if (flags.size > 0) {
    app.add_option("--size", flags.size, flags.size_means)
        ->check(CLI::Range(uint64_t{1}, kLargestSize))
        ->capture_default_str();
  }
  app.add_option("--policy", flags.policy, "pina, static, dynamic, guided, factoring or egs");
  app.add_option("--devices", devices, "Types, indices or names, such as gpu,0");
  app.add_option("--repeats", flags.repeats, "How often to run the loop")
      ->check(CLI::PositiveNumber);
  CLI11_PARSE(app, argc, argv);
  flags.input = input;
  flags.output = output;

  try {
    std::error_code ignored;
    if (std::filesystem::equivalent(flags.input, flags.output, ignored)) {
      throw std::invalid_argument("the result would replace " + input +
                                  "; choose another --output");
    }
    clutil::RuntimeOptions options;
    if (!devices.empty()) options.devices = devices;
    sample(clutil::Runtime(options), flags);
    return 0;
  } catch (const std::exception& error) {
    std::cerr << "error: " << error.what() << '\n';
    return 1;
  }
}

}  // namespace samples
