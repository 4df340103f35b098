#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "clutil/devices/error.hpp"
#include "command/commands.hpp"
#include "command/files.hpp"
#include "report/readable.hpp"
#include "report/trace.hpp"
#include "scheduler/built_in_policies.hpp"
#include "simulator/optimum.hpp"
#include "simulator/simulator.hpp"
#include "text/json.hpp"
#include "text/terminal.hpp"
#include "trace_report/losses.hpp"

namespace clutil::tools {
namespace {

using detail::Machine, detail::TracedLoop;

/// Every chunk is kept, and `pina` makes ten a second for each device.
constexpr std::chrono::minutes kLongestLoop{60};

void UseKernel(const std::string& kernel, Machine& machine) {
  constexpr double kLeastCost = 1e-9;
  bool known = false;
  for (detail::SimulatedDevice& device : machine.devices) {
    known |= device.kernel_cost.contains(kernel);
    device.items_per_second /= std::max(device.CostOf(kernel), kLeastCost);
  }
  if (!known) throw Error(fmt::format("no device has a kernel_cost for \"{}\"", kernel));
}

// Starts from `model` if there is one, and leaves what was learned there.
TracedLoop Run(const Machine& machine, const AnyPolicy& policy,
               std::optional<detail::LoopModel>& model) {
  TracedLoop loop{.policy = policy.name() + (model ? ", warm" : ""),
                  .range = {0, machine.items},
                  .ended = true,
                  .notes = {"it is simulated"}};
  for (const detail::SimulatedDevice& device : machine.devices)
    loop.devices.push_back({device.name});
  try {
    detail::Simulation run = Simulate(machine, policy, {.prior = model ? &*model : nullptr});
    loop.time = run.time;
    loop.chunks = std::move(run.chunks);
    for (size_t i = 0; i < loop.devices.size(); ++i) loop.devices[i].left_out = run.why_unused[i];
    model = std::move(run.learned);
    if (model) AddLearned(DescribeLoop(machine), *model, loop.devices);
  } catch (const std::runtime_error& error) {
    loop.error = error.what();
  }
  return loop;
}

std::vector<TracedLoop> RunAll(const Machine& machine) {
  const ProgressLine progress;
  std::vector<TracedLoop> runs;
  for (const AnyPolicy& policy : detail::BuiltInPolicies()) {
    progress.Show("Simulating " + policy.name());
    std::optional<detail::LoopModel> model;
    runs.push_back(Run(machine, policy, model));
    if (model) runs.push_back(Run(machine, policy, model));
  }
  return runs;
}

std::string TraceText(std::vector<TracedLoop> runs, const std::string& name) {
  detail::TraceEncoder encoder;
  std::string text = detail::TraceEncoder::Start();
  for (size_t i = 0; i < runs.size(); ++i) {
    runs[i].id = i;
    runs[i].name = name;
    if (i > 0) runs[i].start = runs[i - 1].start + runs[i - 1].time;
    encoder.Encode(runs[i], text);
  }
  return text.append(detail::kTraceEnd);
}

std::string FaultsText(const Machine& machine) {
  std::string text;
  for (const detail::SimulatedDevice& device : machine.devices) {
    if (!device.fails()) continue;
    text += fmt::format("{} fails after {} launches, so the perfect schedule does without it.\n",
                        Printable(device.name), device.fail_after_launches);
  }
  return text;
}

void Print(const Machine& machine, const std::vector<TracedLoop>& runs, bool json) {
  const Seconds optimum = Optimum(machine);
  Table::Row headings{"policy", "time", "efficiency", "chunks"};
  for (const detail::SimulatedDevice& device : machine.devices) headings.push_back(device.name);
  Table table('<' + std::string(headings.size() - 1, '>'), headings);
  std::string errors = FaultsText(machine);
  Json list = Json::array();
  for (const TracedLoop& run : runs) {
    Json& entry = list.emplace_back(Json{{"policy", run.policy}});
    if (!run.error.empty()) {
      entry["error"] = run.error;
      errors += fmt::format("{}: {}\n", run.policy, run.error);
      continue;
    }
    entry["time_s"] = run.time.count();
    entry["efficiency"] = optimum / run.time;
    entry["chunks"] = run.chunks.size();
    Table::Row row{run.policy, detail::TimeText(run.time),
                   fmt::format("{:.3f}", optimum / run.time), detail::CountText(run.chunks.size())};
    for (const DevicePart& part : LossesOf(run).devices) {
      entry["shares"].push_back(part.items / static_cast<double>(machine.items));
      row.push_back(PercentText(entry["shares"].back()));
    }
    table.Add(row);
  }
  if (json) {
    fmt::print(
        "{}", JsonText({{"items", machine.items}, {"optimum_s", optimum.count()}, {"runs", list}}));
  } else {
    fmt::print("Simulated: {} items, which a perfect schedule would run in {}\n{}{}",
               detail::CountText(machine.items), detail::TimeText(optimum), table.Text(), errors);
  }
}

}  // namespace

void SimulatePolicies(const SimulateOptions& options) {
  MachineFile file = OpenMachine(options.machine);
  if (options.items > 0) file.machine.items = options.items;
  if (!options.kernel.empty()) UseKernel(options.kernel, file.machine);
  if (Optimum(file.machine) > kLongestLoop) {
    throw Error(
        fmt::format("the loop would take over {} minutes on the devices that do not fail; give it "
                    "fewer --items",
                    kLongestLoop.count()));
  }
  const std::vector<TracedLoop> runs = RunAll(file.machine);
  if (std::ranges::count(runs, "", &TracedLoop::error) == 0) {
    throw Error(fmt::format("no policy finishes the loop: {}", runs.front().error));
  }
  if (!options.trace.empty())
    WriteResult(options.trace, TraceText(runs, file.path.stem()), file.path);
  Print(file.machine, runs, options.json);
}

}  // namespace clutil::tools
