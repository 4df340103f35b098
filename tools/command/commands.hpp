#pragma once

// The subcommands. Each prints its result, or throws.

#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

namespace clutil::tools {

/// The user's program could not be started.
class CannotRun : public std::runtime_error {
 public:
  CannotRun(const std::string& program, int error_number);
};

void ListDevices(bool json);

struct ProbeOptions {
  std::string output;  ///< If empty, machine.json, which must not exist yet.
  bool json = false;
};
void Probe(const ProbeOptions& options);

struct ReportOptions {
  std::string trace;
  std::string page;
  std::string svg;
  std::string loop;
  bool json = false;
};
void ReportOn(const ReportOptions& options);

struct AnalyseOptions {
  std::string file;
  std::string build_options;
  std::string kernel;
  std::vector<uint64_t> size;
  std::vector<uint64_t> group;
  std::vector<std::string> settings;  ///< Each is NAME=INTEGER.
  bool json = false;
};
void Analyse(const AnalyseOptions& options);

struct TuneOptions {
  std::vector<std::string> command;
  std::vector<std::string> policies;
  int runs = 5;
  bool json = false;
};
void Tune(const TuneOptions& options);

struct SimulateOptions {
  std::string machine;
  std::string trace;
  std::string kernel;
  uint64_t items = 0;  ///< 0 for the machine file's.
  bool json = false;
};
void SimulatePolicies(const SimulateOptions& options);

/// Replaces this process with the command.
[[noreturn]] void Emulate(const std::string& machine, std::vector<std::string> command);
/// The same, on the virtual device.
[[noreturn]] void RunOnAllDevices(bool report, std::vector<std::string> command);

void ListCache(bool json);
/// `kind` is "programs", "models", or empty for both.
void ClearCache(const std::string& kind);

}  // namespace clutil::tools
