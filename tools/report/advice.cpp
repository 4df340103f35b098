#include "tools/report/advice.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <functional>
#include <utility>

#include "clutil/src/readable.hpp"
#include "tools/text/terminal.hpp"

namespace clutil::tools {
namespace {

using detail::BytesText, detail::CountText, detail::TimeText;

/// A smaller share of the time is within the noise between two runs.
constexpr double kWorthAdvice = 0.05;
/// Some twenty launches on a typical driver.
constexpr Seconds kShort{1e-3};
/// With fewer indices for each device, one index is a visible share of the loop.
constexpr uint64_t kFewIndices = 20;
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
  return fmt::format(
      "{} is late to begin in every run. Reuse the Runtime, its kernels and the arrays, and leave "
      "the host a core to feed the devices.",
      series.typical().devices[WorstDevice(series, &TimeSpent::start)].name);
}

std::string AboutTransfers(const Series& series) {
  const size_t worst = WorstDevice(series, &TimeSpent::transfers);
  const DevicePart& part = series.losses.devices[worst];
  const char* remedy =
      part.setup > part.time.transfers / 2
          ? "Much of it is sent before the first chunk: use Whole only where it is needed, or keep "
            "that data in an Array."
      : series.runs.size() > 1
          ? "Keep data that the next run needs in an Array, so that it stays on the device."
          : "Declare Out rather than InOut where you can, and keep the data in a HostVector.";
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

}  // namespace clutil::tools
