#include "trace_report/advice.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <functional>
#include <utility>

#include "report/readable.hpp"
#include "text/terminal.hpp"

namespace clutil::tools {
namespace {

using detail::BytesText, detail::CountText, detail::TimeText;

/// A smaller share of the time is within the noise between two runs.
constexpr double kWorthAdvice = 0.05;
/// Some twenty launches on a typical driver.
constexpr Seconds kShort{1e-3};
/// With fewer indices for each device, one index is a visible share of the loop.
constexpr uint64_t kFewIndices = 20;
/// A border that moves by less of the loop is only being corrected.
constexpr double kMovingBorder = 0.02;
/// The rest are in the trace.
constexpr size_t kMostNotes = 5;

bool Adaptive(const Series& series) { return series.typical().policy.starts_with("pina"); }

size_t WorstDevice(const Series& series, Seconds TimeSpent::*loss) {
  const auto rank = [&](size_t device) {
    return std::pair(series.typical().devices[device].left_out.empty(),
                     series.losses.devices[device].time.*loss);
  };
  size_t worst = 0;
  for (size_t device = 1; device < series.losses.devices.size(); ++device) {
    if (rank(device) > rank(worst)) worst = device;
  }
  return worst;
}

bool AnyFailed(const Series& series) {
  return std::ranges::any_of(series.runs, [](const TracedLoop* run) {
    return run->failures > 0 || !run->ended || !run->error.empty();
  });
}

std::string AboutFailure(const Series& /*series*/) {
  return "The devices may have waited for one that failed; mend that first.";
}

std::string AboutMovingBorder(double moved, std::string_view per) {
  return fmt::format(
      "{} of the indices change device {}, and their parts of the Arrays go with them. Give the "
      "loops that share those Arrays one split: pina for all, or static with the same weights.",
      PercentText(moved), per);
}

// Of a loop whose `Array`s stay on the devices.
std::string AboutResidentData(const Series& series) {
  if (series.moved > kMovingBorder) return AboutMovingBorder(series.moved, "for each run");
  if (LossesOf(*series.runs.front()).time.transfers > series.losses.time.transfers / 2)
    return "Most of that is the first run bringing the Arrays, which then stay.";
  return "Its Arrays stay on the devices, so that is halos, what the host has written, or arrays "
         "of other kinds.";
}

std::string AboutStart(const Series& series) {
  const Seconds first = LossesOf(*series.runs.front()).time.start;
  if (first > kShort && first > series.losses.time.start / 2) {
    return fmt::format(
        "The first run waited {} before its kernels began. It pays for allocations, and for the "
        "driver's work on a new kernel; judge the loop by later runs.",
        TimeText(first));
  }
  if (series.typical().time < kShort) {
    return fmt::format("A run takes only {}, so launching it counts. Give each loop more work.",
                       TimeText(series.typical().time));
  }
  const size_t worst = WorstDevice(series, &TimeSpent::start);
  const TracedLoop& loop = series.typical();
  const std::string cause =
      series.runs.front()->runtime != series.runs.back()->runtime
          ? "Reuse the Runtime, which keeps its threads and buffers."
      : loop.resident && series.losses.devices[worst].bytes_down > 0
          ? "It waits for data from another device. " + AboutResidentData(series)
          : "Leave the host a core to feed the devices.";
  return fmt::format("{} is late to begin in every run. {}", loop.devices[worst].name, cause);
}

std::string AboutTransfers(const Series& series) {
  const size_t worst = WorstDevice(series, &TimeSpent::transfers);
  const DevicePart& part = series.losses.devices[worst];
  const std::string remedy =
      series.typical().resident ? AboutResidentData(series)
      : part.setup > part.time.transfers / 2
          ? "Much of it is sent before the first chunk: see in the loop's report which arrays are "
            "read whole or anywhere, and keep those in an Array or promise less."
      : series.runs.size() > 1
          ? "Keep data that the next run needs in an Array, so that it stays on the device."
          : "Keep the data in a HostVector, which crosses the link without a copy.";
  return fmt::format("{} waits for its link, with {} up and {} down in a run. {}",
                     series.typical().devices[worst].name,
                     BytesText(part.bytes_up / series.runs.size()),
                     BytesText(part.bytes_down / series.runs.size()), remedy);
}

std::string AboutIdle(const Series& series) {
  const size_t worst = WorstDevice(series, &TimeSpent::idle);
  const DevicePart& part = series.losses.devices[worst];
  const Seconds each = part.time.work / std::max<uint64_t>(part.chunks, 1);
  const std::string& name = series.typical().devices[worst].name;
  if (each < kShort && !Adaptive(series)) {
    return fmt::format(
        "{} waits between {} chunks of about {} each. Use larger chunks, or CLUTIL_SCHEDULER=pina.",
        name, CountText(part.chunks), TimeText(each));
  }
  return fmt::format(
      "{} waits between its chunks. The host may be too busy to feed it, or its driver may be "
      "compiling for a new launch size; `clutil tune` shows whether fewer devices do better.",
      name);
}

std::string AboutTail(const Series& series) {
  const TracedLoop& loop = series.typical();
  const size_t worst = WorstDevice(series, &TimeSpent::tail);
  const char* remedy =
      loop.chunks.size() == 1
          ? "That is the delay until the host hears of it; give each loop more work."
      : !Adaptive(series) ? "CLUTIL_SCHEDULER=pina sizes the chunks so that all finish together."
      : loop.resident && series.in_step
          ? "The loops of its step keep one split, which suits their sum better than each of them."
      : loop.range.size() < kFewIndices * loop.devices.size()
          ? "The loop has too few indices to share evenly; split it along a longer dimension."
      : series.runs.size() == 1
          ? "A first run knows nothing of the devices; run it again, and name it if it is a body."
          : "Speeds may vary from run to run; `clutil tune` shows whether fewer devices do better.";
  return fmt::format("{} finishes {} before the loop does. {}", loop.devices[worst].name,
                     TimeText(series.losses.devices[worst].time.tail / series.runs.size()), remedy);
}

std::vector<std::string> Mishaps(const Series& series) {
  std::vector<std::string> mishaps;
  const auto add = [&](const std::string& text) {
    if (mishaps.size() < kMostNotes && std::ranges::count(mishaps, text) == 0) {
      mishaps.push_back(text);
    }
  };
  for (const TracedLoop* run : series.runs) {
    if (!run->ended) add("A run had not ended when the trace did.");
    if (!run->error.empty()) add("A run ended with an error: " + run->error);
  }
  for (const TracedLoop* run : series.runs) {
    for (const std::string& note : run->notes) add("Note: " + note);
  }
  return mishaps;
}

struct Loss {
  const char* name;
  Seconds time;
  std::string (*explain)(const Series&);
};

}  // namespace

std::vector<std::string> Advise(const Series& series) {
  std::vector<std::string> advice = Mishaps(series);
  const TracedLoop& loop = series.typical();
  if (loop.chunks.empty()) {
    advice.emplace_back("No chunk finished.");
    return advice;
  }
  const TimeSpent& time = series.losses.time;
  std::array losses{Loss{"Start", time.start, AboutStart},
                    Loss{"Transfers", time.transfers, AboutTransfers},
                    Loss{"Idle", time.idle, AnyFailed(series) ? AboutFailure : AboutIdle},
                    Loss{"Tail", time.tail, AnyFailed(series) ? AboutFailure : AboutTail}};
  std::ranges::stable_sort(losses, std::greater{}, &Loss::time);
  for (const Loss& loss : losses) {
    if (series.Share(loss.time) < kWorthAdvice) break;
    advice.push_back(fmt::format("{}, {}: {}", loss.name, PercentText(series.Share(loss.time)),
                                 loss.explain(series)));
  }
  if (series.Share(losses.front().time) < kWorthAdvice) {
    advice.push_back(fmt::format(
        "The devices in use work for {} of the time, so only a faster kernel would help much.",
        PercentText(series.Share(time.work))));
  }
  for (size_t i = 0; i < loop.devices.size(); ++i) {
    if (loop.devices[i].left_out.empty()) continue;
    advice.push_back(
        fmt::format("{} {}: {}.", loop.devices[i].name,
                    series.losses.devices[i].chunks > 0 ? "was left out" : "ran nothing",
                    loop.devices[i].left_out));
  }
  return advice;
}

std::vector<std::string> Advise(const Steps& steps) {
  if (steps.moved <= kMovingBorder) return {};
  return {"The borders move: " + AboutMovingBorder(steps.moved, "in each step")};
}

}  // namespace clutil::tools
