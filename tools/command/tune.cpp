#include <fmt/format.h>

#include <algorithm>
#include <fstream>
#include <functional>
#include <random>
#include <set>
#include <utility>

#include "api/environment.hpp"
#include "command/child.hpp"
#include "command/commands.hpp"
#include "command/trials.hpp"
#include "devices/files.hpp"
#include "report/readable.hpp"
#include "scheduler/built_in_policies.hpp"
#include "text/json.hpp"
#include "text/terminal.hpp"
#include "trace_report/trace_reader.hpp"

namespace clutil::tools {
namespace {

namespace fs = std::filesystem;
using detail::TimeText;

/// A run is stopped after this many times the default's first, which had the most to compile,
constexpr double kPatience = 10;
/// but never sooner than this.
constexpr Seconds kLeastPatience{10};
/// How much of a failed program's output is shown.
constexpr std::streamoff kLogTail = 2000;

std::vector<UsedDevice> UsedDevices() {
  const std::vector<detail::Candidate> all = detail::DiscoverDevices();
  const std::vector<std::string> reasons = Select(all, detail::ReadSettings({}).selection);
  std::vector<UsedDevice> used;
  for (size_t i = 0; i < all.size(); ++i) {
    const DeviceInfo& device = all[i].info;
    if (reasons[i].empty()) used.push_back({i, device.name, device.type == DeviceType::kCpu});
  }
  return used;
}

std::vector<std::string> Policies(std::vector<std::string> asked) {
  for (const std::string& name : asked) detail::PolicyNamed(name, "--policies");
  if (!asked.empty()) return asked;
  for (const AnyPolicy& policy : detail::BuiltInPolicies()) asked.push_back(policy.name());
  return asked;
}

std::string DeviceList(const Trial& trial) {
  return fmt::format("{}", fmt::join(trial.devices, ","));
}

// Ends a sentence about a failure.
std::string Tail(const fs::path& log) {
  std::ifstream file(log, std::ios::ate);
  file.seekg(std::max<std::streamoff>(std::streamoff{file.tellg()} - kLogTail, 0));
  const std::string output(std::istreambuf_iterator<char>(file), {});
  return output.empty() ? "." : ". Its output ends:\n" + output;
}

// Time in which several loops ran counts once.
Seconds TimeInLoops(const Trace& trace) {
  Seconds total{};
  Seconds covered{};
  for (const TracedLoop& loop : trace.loops) {
    const Seconds from = std::max(covered, loop.start);
    covered = std::max(from, loop.start + loop.time);
    total += covered - from;
  }
  return total;
}

/// Runs the program under one trial after another. Each has a cache of its own, so that none
/// learns from another or changes the user's models.
class Tuner {
 public:
  Tuner(const TuneOptions& options, std::vector<Trial>& trials)
      : options_(options), trials_(trials) {}

  /// Returns what the user should know besides the times.
  std::set<std::string> Run() {
    const ProgressLine progress;
    std::vector<std::reference_wrapper<Trial>> order(trials_.begin(), trials_.end());
    std::mt19937 random(1);
    for (int round = 0; round <= options_.runs; ++round) {
      // A run leaves caches and clocks in a state that may help or harm the next.
      if (round > 0) std::ranges::shuffle(order, random);
      for (Trial& trial : order) {
        if (!trial.problem.empty()) continue;
        progress.Show(fmt::format("Round {} of {}: {} on {}", round + 1, options_.runs + 1,
                                  trial.policy, DeviceList(trial)));
        RunOnce(trial, /*timed=*/round > 0);
      }
    }
    return notes_;
  }

 private:
  void RunOnce(Trial& trial, bool timed) {
    const bool usual = &trial == trials_.data();
    const detail::TemporaryFolder traces;
    const fs::path log = scratch_.path() / "log";
    SetVariables({{"CLUTIL_SCHEDULER", trial.policy},
                  {"CLUTIL_DEVICES", DeviceList(trial)},
                  {"CLUTIL_CACHE_DIR", scratch_.path() / std::to_string(&trial - trials_.data())},
                  {"CLUTIL_TRACE", traces.path()}});
    const Ending ending = RunChild(options_.command, log, usual ? Seconds::max() : limit_);
    if (usual && !timed) limit_ = std::max(kLeastPatience, kPatience * ending.time);
    trial.problem = ending.problem;

    Seconds loops{};
    for (const fs::path& file : fs::directory_iterator(traces.path())) {
      if (!trial.problem.empty()) break;
      const Trace trace = ReadTraceFile(file);
      TakeNotes(trace, trial);
      loops += TimeInLoops(trace);
    }
    if (trial.problem.empty() && loops == Seconds::zero()) {
      trial.problem = "it ran no loop of clutil, or it sets RuntimeOptions::trace itself";
    }
    if (usual && !trial.problem.empty()) {
      throw Error(fmt::format("cannot tune \"{}\": {}{}", options_.command.front(), trial.problem,
                              Tail(log)));
    }
    if (!ending.problem.empty() && ending.time < limit_ && !std::exchange(failure_noted_, true)) {
      notes_.insert(
          fmt::format("The program fails under {} on {}. If its results depend on the split, "
                      "CLUTIL_CHECK=1 says why{}",
                      trial.policy, DeviceList(trial), Tail(log)));
    }
    if (!timed) return;
    trial.loops.Add(loops);
    trial.program.Add(ending.time);
  }

  void TakeNotes(const Trace& trace, const Trial& trial) {
    if (trace.cut) notes_.insert("Only the loops that fit into a trace were timed.");
    for (const TracedLoop& loop : trace.loops) {
      if (loop.policy != trial.policy) {
        notes_.insert(
            "The program sets the policy of some loops, which the variable cannot change.");
      }
      if (loop.devices.size() != trial.devices.size()) {
        notes_.insert("The program chooses its devices itself, which the variable cannot change.");
      }
    }
  }

  const TuneOptions& options_;
  std::vector<Trial>& trials_;
  detail::TemporaryFolder scratch_;
  Seconds limit_{};
  bool failure_noted_ = false;
  std::set<std::string> notes_;
};

Json TrialJson(const Trial& trial) {
  Json json{{"policy", trial.policy}, {"devices", trial.devices}};
  if (trial.problem.empty()) {
    json["median_s"] = trial.loops.median().count();
    json["fastest_s"] = trial.loops.sorted.front().count();
    json["slowest_s"] = trial.loops.sorted.back().count();
    json["program_s"] = trial.program.median().count();
  } else {
    json["error"] = trial.problem;
  }
  return json;
}

std::string TrialsText(std::vector<Trial> trials) {
  std::ranges::stable_sort(trials, {}, [](const Trial& trial) {
    return trial.problem.empty() ? trial.loops.median() : Seconds::max();
  });
  Table table("<<>>>><", {"policy", "devices", "in loops", "fastest", "slowest", "program"});
  for (const Trial& trial : trials) {
    if (trial.problem.empty()) {
      table.Add({trial.policy, DeviceList(trial), TimeText(trial.loops.median()),
                 TimeText(trial.loops.sorted.front()), TimeText(trial.loops.sorted.back()),
                 TimeText(trial.program.median())});
    } else {
      table.Add({trial.policy, DeviceList(trial), "", "", "", "", trial.problem});
    }
  }
  return table.Text();
}

}  // namespace

void Tune(const TuneOptions& options) {
  const std::vector<UsedDevice> devices = UsedDevices();
  std::vector<Trial> trials = PlanTrials(devices, Policies(options.policies));
  const std::set<std::string> notes = Tuner(options, trials).Run();
  const Trial& best = Choose(trials);
  if (options.json) {
    Json json{
        {"settings", {{"CLUTIL_SCHEDULER", best.policy}, {"CLUTIL_DEVICES", DeviceList(best)}}},
        {"notes", notes}};
    for (const Trial& trial : trials) json["trials"].push_back(TrialJson(trial));
    fmt::print("{}", JsonText(json));
    return;
  }
  for (const UsedDevice& device : devices) {
    fmt::print("device {}: {}\n", device.index, Printable(device.name));
  }
  fmt::print("\nMedians of {} runs\n{}\n", options.runs, TrialsText(trials));
  for (const std::string& note : notes) fmt::print("{}\n", note);
  const Trial& usual = trials.front();
  if (&best == &usual) {
    fmt::print("Nothing is clearly faster than {} on all devices.\n", usual.policy);
  } else {
    fmt::print("This is {:.2f} times as fast as {} on all devices.\n",
               usual.loops.median() / best.loops.median(), usual.policy);
  }
  fmt::print("Use: CLUTIL_SCHEDULER={} CLUTIL_DEVICES={}\n", best.policy, DeviceList(best));
}

}  // namespace clutil::tools
