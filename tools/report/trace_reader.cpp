#include "tools/report/trace_reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <fstream>
#include <map>
#include <nlohmann/json.hpp>
#include <utility>

#include "clutil/devices/error.hpp"
#include "devices/src/files.hpp"
#include "scheduler/src/json_error.hpp"

namespace clutil::tools {
namespace {

using Json = nlohmann::json;

/// The file, its events, an event, its arguments, their outcomes, an outcome and its shape.
constexpr int kDeepestNesting = 7;
/// Three hundred years, in microseconds.
constexpr double kLatest = 1e16;
/// A few times a second.
constexpr size_t kEventsPerProgress = 10000;

const Json& Field(const Json& object, const char* key, bool (Json::*is)() const noexcept,
                  std::string_view kind) {
  const auto found = object.find(key);
  if (found == object.end()) throw Error(fmt::format("\"{}\" is missing", key));
  if (!((*found).*is)()) throw Error(fmt::format("\"{}\" is not {}", key, kind));
  return *found;
}

const Json& List(const Json& object, const char* key) {
  return Field(object, key, &Json::is_array, "a list");
}
const Json& Arguments(const Json& event) {
  return Field(event, "args", &Json::is_object, "an object");
}
std::string Text(const Json& object, const char* key) {
  return Field(object, key, &Json::is_string, "text");
}
uint64_t Count(const Json& object, const char* key) {
  return Field(object, key, &Json::is_number_unsigned, "a count");
}

double Amount(const Json& number, const char* key) {
  if (number.is_number() && number >= 0 && number <= kLatest) return number;
  throw Error(fmt::format("\"{}\" is not a number from 0 to {}", key, kLatest));
}
double Number(const Json& object, const char* key) {
  return Amount(Field(object, key, &Json::is_number, "a number"), key);
}
Seconds Time(const Json& object, const char* key) { return Seconds(Number(object, key) / 1e6); }

Range Indices(const Json& arguments) {
  const Range range{Count(arguments, "begin"), Count(arguments, "end")};
  if (range.end <= range.begin) throw Error(R"("end" is not after "begin")");
  return range;
}

/// Builds a trace from its events. Those of other kinds are skipped.
class Assembler {
 public:
  void Add(const Json& event) {
    if (!event.is_object()) throw Error("it is not an object");
    const std::string phase = Text(event, "ph");
    const std::string kind = event.value(phase == "M" ? "name" : "cat", "");
    if (!std::exchange(started_, true)) CheckVersion(kind, event);
    if (phase == "M" && kind == "clutil_cut") trace_.cut = true;
    if (phase == "B" && kind == "loop") Begin(event);
    if (phase == "E" && kind == "loop") End(event);
    if (phase == "X" && kind == "kernel") AddChunk(event);
    if (phase == "X" && kind == "upload") AddTransfer(event, &ChunkRecord::upload);
    if (phase == "X" && kind == "download") AddTransfer(event, &ChunkRecord::download);
  }

  Trace Finish() {
    if (!started_) throw Error("it has no \"traceEvents\", so it is not a trace");
    std::ranges::stable_sort(trace_.loops, {}, &TracedLoop::start);
    return std::move(trace_);
  }

 private:
  static void CheckVersion(std::string_view kind, const Json& event) {
    if (kind != "clutil_trace") throw Error("it is not the first event of a trace by clutil");
    const uint64_t version = Count(Arguments(event), "version");
    if (version <= detail::kTraceVersion) return;
    throw Error(fmt::format("the trace has version {}, so it needs a later release", version));
  }

  TracedLoop& LoopOf(const Json& arguments) {
    const auto found = open_.find(Count(arguments, "loop"));
    if (found == open_.end()) throw Error("its loop has not begun, or has ended");
    return trace_.loops[found->second];
  }

  static Stage StageOf(const Json& event, const TracedLoop& loop) {
    const Seconds begin = std::max(Time(event, "ts") - loop.start, Seconds::zero());
    const Seconds length = Time(event, "dur");
    return {begin, begin + length, Time(Arguments(event), "measured_us")};
  }

  void Begin(const Json& event) {
    const Json& arguments = Arguments(event);
    TracedLoop loop{.id = Count(arguments, "loop"),
                    .name = Text(event, "name"),
                    .policy = Text(arguments, "policy"),
                    .range = Indices(arguments),
                    .items_per_index = std::max<uint64_t>(Count(arguments, "items_per_index"), 1),
                    .start = Time(event, "ts")};
    for (const Json& name : List(arguments, "devices")) loop.devices.push_back({name});
    if (arguments.contains("client")) {
      loop.client = Text(arguments, "client");
      loop.after = List(arguments, "after").get<std::vector<uint64_t>>();
    }
    open_[loop.id] = trace_.loops.size();
    trace_.loops.push_back(std::move(loop));
  }

  void AddChunk(const Json& event) {
    const Json& arguments = Arguments(event);
    TracedLoop& loop = LoopOf(arguments);
    const ChunkRecord chunk{.device = Count(arguments, "device"),
                            .range = Indices(arguments),
                            .predicted = Time(arguments, "predicted_us"),
                            .assigned = Time(arguments, "assigned_us"),
                            .finished = Time(arguments, "finished_us"),
                            .kernel = StageOf(event, loop),
                            .setup = Time(arguments, "setup_us"),
                            .bytes_up = Count(arguments, "bytes_up"),
                            .bytes_down = Count(arguments, "bytes_down")};
    if (chunk.device >= loop.devices.size()) throw Error("its loop has no such \"device\"");
    loop.time = std::max({loop.time, chunk.kernel.end, chunk.finished});
    loop.chunks.push_back(chunk);
  }

  void AddTransfer(const Json& event, Stage ChunkRecord::*stage) {
    TracedLoop& loop = LoopOf(Arguments(event));
    if (loop.chunks.empty()) throw Error("it follows no kernel");
    loop.chunks.back().*stage = StageOf(event, loop);
  }

  void End(const Json& event) {
    const Json& arguments = Arguments(event);
    TracedLoop& loop = LoopOf(arguments);
    loop.ended = true;
    loop.time = std::max(loop.time, Time(event, "ts") - loop.start);
    loop.error = Text(arguments, "error");
    loop.failures = Count(arguments, "failures");
    loop.notes = List(arguments, "notes");
    const Json& outcomes = List(arguments, "outcomes");
    if (outcomes.size() != loop.devices.size()) throw Error("it needs an outcome for each device");
    for (size_t i = 0; i < outcomes.size(); ++i) {
      TracedDevice& device = loop.devices[i];
      device.left_out = Text(outcomes[i], "left_out");
      if (outcomes[i].contains("way")) device.way = Text(outcomes[i], "way");
      device.item = Seconds(Number(outcomes[i], "item_s"));
      for (const Json& cell : List(outcomes[i], "shape")) {
        device.shape.push_back(static_cast<float>(Amount(cell, "shape")));
      }
    }
    open_.erase(loop.id);
  }

  Trace trace_;
  std::map<uint64_t, size_t> open_;  // from a loop's id to its position
  bool started_ = false;
};

}  // namespace

Trace ReadTrace(std::istream& in, const std::function<void()>& on_event) {
  using Step = Json::parse_event_t;
  Assembler assembler;
  size_t events = 0;
  bool in_events = false;
  const auto keep = [&](int depth, Step step, const Json& parsed) {
    if (depth == 0 && step == Step::array_start) throw Error("it is a list, not a trace");
    if (depth == 1 && step == Step::key) in_events = parsed == "traceEvents";
    if (depth > 0 && !in_events) return false;
    if (depth > kDeepestNesting) throw Error(fmt::format("event {} nests too deeply", events + 1));
    if (depth != 2 || step == Step::object_start) return true;
    ++events;
    try {
      assembler.Add(parsed);
    } catch (const std::exception& error) {
      throw Error(fmt::format("event {}: {}", events, error.what()));
    }
    if (on_event) on_event();
    return false;
  };
  try {
    [[maybe_unused]] const Json rest = Json::parse(in, keep);
  } catch (const Json::exception& error) {
    throw Error(detail::WithoutCode(error));
  }
  return assembler.Finish();
}

Trace ReadTraceFile(const std::filesystem::path& path,
                    const std::function<void(double)>& on_progress) {
  std::ifstream file = detail::OpenFile(path, detail::kMostTraceBytes);
  const auto size = static_cast<double>(std::filesystem::file_size(path));
  size_t events = 0;
  try {
    return ReadTrace(file, [&] {
      if (!on_progress || ++events % kEventsPerProgress != 0) return;
      on_progress(static_cast<double>(file.tellg()) / size);
    });
  } catch (const Error& error) {
    throw Error(fmt::format("cannot read the trace \"{}\": {}", path.string(), error.what()));
  }
}

}  // namespace clutil::tools
