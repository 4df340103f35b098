#include "report/trace.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <iterator>
#include <nlohmann/json.hpp>

#include "scheduler/priors.hpp"

namespace clutil::detail {
namespace {

constexpr std::array kEngineNames{"upload", "kernel", "download", "loop"};
/// Thread ids must differ between processes, so each process has this many.
constexpr size_t kThreadsPerProcess = 100000;
/// An edge from an older task than these is listed, but gets no arrow.
constexpr size_t kMostEndedTasks = 16384;

std::string Quoted(const std::string& text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

int64_t Nanoseconds(Seconds time) { return std::llround(std::clamp(time.count(), 0.0, 9e9) * 1e9); }

// Whole nanoseconds have short decimal forms, and events that touch still do when read.
double Micros(int64_t nanoseconds) { return static_cast<double>(nanoseconds) / 1e3; }
double Micros(Seconds time) { return Micros(Nanoseconds(time)); }

template <class... Values>
void Append(std::string& text, fmt::format_string<Values...> format, Values&&... values) {
  fmt::format_to(std::back_inserter(text), format, std::forward<Values>(values)...);
}

void NameProcess(size_t process, const std::string& name, std::string& text) {
  Append(text, R"(,{}{{"ph":"M","name":"process_name","pid":{},"args":{{"name":{}}}}})", '\n',
         process + 1, Quoted(name));
}

}  // namespace

void AddLearned(const LoopState& loop, const LoopModel& model, std::vector<TracedDevice>& devices) {
  const std::vector<const DeviceModel*> matched = MatchDevices(loop, &model);
  for (size_t i = 0; i < devices.size(); ++i) {
    devices[i].item = matched[i]->kernel;
    devices[i].shape = matched[i]->shape;
  }
}

// Perfetto stops at a key that it does not know, so the version is an event.
std::string TraceEncoder::Start() {
  std::string text = fmt::format(
      R"({{"traceEvents":[{}{{"ph":"M","name":"clutil_trace","pid":1,"args":{{"version":{}}}}})",
      '\n', kTraceVersion);
  NameProcess(0, "loops", text);
  return text;
}

std::string_view TraceEncoder::Cut() {
  return ",\n"
         R"({"ph":"M","name":"clutil_cut","pid":1,"args":{}})";
}

void TraceEncoder::Encode(const TracedLoop& loop, std::string& text) {
  auto open = open_.find(loop.id);
  if (open == open_.end()) open = open_.emplace(loop.id, BeginLoop(loop, text)).first;
  const std::string name = Quoted(loop.name);
  for (const ChunkRecord& chunk : loop.chunks) {
    EncodeChunk(loop, name, chunk, *open->second.devices[chunk.device], text);
  }
  if (!loop.ended) return;
  EndLoop(loop, open->second.track, text);
  open_.erase(open);
}

TraceEncoder::OpenLoop TraceEncoder::BeginLoop(const TracedLoop& loop, std::string& text) {
  OpenLoop open{Occupy(loops_, kLoops, Nanoseconds(loop.start), INT64_MAX, text)};
  std::vector<std::string> names;
  for (const TracedDevice& device : loop.devices) {
    const auto [place, fresh] =
        devices_.try_emplace({names.size(), device.name}, Process{devices_.size() + 1});
    if (fresh) NameProcess(place->second.id, device.name, text);
    open.devices.push_back(&place->second);
    names.push_back(Quoted(device.name));
  }
  Append(text,
         R"(,{}{{"ph":"B","cat":"loop","name":{},"pid":1,"tid":{},"ts":{},"args":{{"loop":{},)"
         R"("policy":{},"begin":{},"end":{},"items_per_index":{},"devices":[{}])",
         '\n', Quoted(loop.name), ThreadId(loops_, kLoops, open.track), Micros(loop.start), loop.id,
         Quoted(loop.policy), loop.range.begin, loop.range.end, loop.items_per_index,
         fmt::join(names, ","));
  if (loop.runtime > 0 || loop.resident)
    Append(text, R"(,"runtime":{},"resident":{})", loop.runtime, loop.resident);
  if (!loop.client.empty()) {
    Append(text, R"(,"client":{},"after":[{}])", Quoted(loop.client), fmt::join(loop.after, ","));
  }
  text += "}}";
  EncodeEdges(loop, open.track, text);
  return open;
}

// Viewers draw an arrow for each pair of flow events, from just within the earlier task.
void TraceEncoder::EncodeEdges(const TracedLoop& loop, size_t track, std::string& text) {
  const auto flow = [&](std::string_view phase, size_t on, int64_t time) {
    Append(
        text,
        R"(,{}{{"ph":"{}","bp":"e","cat":"edge","name":"after","id":{},"pid":1,"tid":{},"ts":{}}})",
        '\n', phase, edges_, ThreadId(loops_, kLoops, on), Micros(time));
  };
  for (const uint64_t id : loop.after) {
    const auto earlier = ended_.find(id);
    if (earlier == ended_.end()) continue;
    flow("s", earlier->second.track, std::max<int64_t>(earlier->second.end - 1, 0));
    flow("f", track, Nanoseconds(loop.start));
    ++edges_;
  }
}

void TraceEncoder::EncodeChunk(const TracedLoop& loop, std::string_view name,
                               const ChunkRecord& chunk, Process& device, std::string& text) {
  const auto open_event = [&](Engine engine, const Stage& stage) {
    const int64_t begin = Nanoseconds(loop.start + stage.begin);
    const int64_t end = std::max(begin, Nanoseconds(loop.start + stage.end));
    const size_t track = Occupy(device, engine, begin, end, text);
    Append(text,
           R"(,{}{{"ph":"X","cat":"{}","name":{},"pid":{},"tid":{},"ts":{},"dur":{},)"
           R"("args":{{"loop":{},"begin":{},"end":{},"measured_us":{},)",
           '\n', kEngineNames[engine], name, device.id + 1, ThreadId(device, engine, track),
           Micros(begin), Micros(end - begin), loop.id, chunk.range.begin, chunk.range.end,
           Micros(stage.busy));
  };
  open_event(kKernel, chunk.kernel);
  Append(text,
         R"("predicted_us":{},"device":{},"bytes_up":{},"bytes_down":{},"setup_us":{},)"
         R"("assigned_us":{},"finished_us":{}}}}})",
         Micros(chunk.predicted), chunk.device, chunk.bytes_up, chunk.bytes_down,
         Micros(chunk.setup), Micros(chunk.assigned), Micros(chunk.finished));
  for (const Engine engine : {kUpload, kDownload}) {
    const Stage& stage = engine == kUpload ? chunk.upload : chunk.download;
    if (stage.end == Seconds::zero()) continue;
    open_event(engine, stage);
    Append(text, R"("bytes":{}}}}})", engine == kUpload ? chunk.bytes_up : chunk.bytes_down);
  }
}

void TraceEncoder::EndLoop(const TracedLoop& loop, size_t track, std::string& text) {
  const int64_t end = loops_.busy_until[kLoops][track] = Nanoseconds(loop.start + loop.time);
  if (!loop.client.empty()) ended_[loop.id] = {track, end};
  if (ended_.size() > kMostEndedTasks) ended_.erase(ended_.begin());
  std::vector<std::string> notes(loop.notes.size());
  std::ranges::transform(loop.notes, notes.begin(), Quoted);
  Append(text,
         R"(,{}{{"ph":"E","cat":"loop","pid":1,"tid":{},"ts":{},"args":{{"loop":{},"error":{},)"
         R"("failures":{},"notes":[{}],"outcomes":[)",
         '\n', ThreadId(loops_, kLoops, track), Micros(end), loop.id, Quoted(loop.error),
         loop.failures, fmt::join(notes, ","));
  for (const TracedDevice& device : loop.devices) {
    Append(text, R"({}{{"left_out":{},"way":{},"item_s":{:.4g},"shape":[{:.3g}]}})",
           &device == loop.devices.data() ? "" : ",", Quoted(device.left_out),
           Quoted(device.config), device.item.count(), fmt::join(device.shape, ","));
  }
  text += "]}}";
}

size_t TraceEncoder::Occupy(Process& process, Engine engine, int64_t begin, int64_t end,
                            std::string& text) {
  std::vector<int64_t>& tracks = process.busy_until[engine];
  const auto free = std::ranges::find_if(tracks, [&](int64_t until) { return until <= begin; });
  const auto track = static_cast<size_t>(free - tracks.begin());
  if (free == tracks.end()) {
    tracks.emplace_back();
    Append(text,
           R"(,{}{{"ph":"M","name":"thread_name","pid":{},"tid":{},"args":{{"name":"{}s"}}}})",
           '\n', process.id + 1, ThreadId(process, engine, track), kEngineNames[engine]);
  }
  tracks[track] = end;
  return track;
}

size_t TraceEncoder::ThreadId(const Process& process, Engine engine, size_t track) {
  return (process.id + 1) * kThreadsPerProcess + track * kEngineNames.size() + engine;
}

}  // namespace clutil::detail
