#include "trace_report/trace_reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <map>
#include <nlohmann/json.hpp>
#include <utility>

#include "clutil/devices/error.hpp"
#include "devices/files.hpp"
#include "scheduler/json_error.hpp"

namespace clutil::tools {
namespace {

using Json = nlohmann::json;

/// The file, its events, an event, its arguments, their outcomes, an outcome and its shape.
constexpr size_t kDeepestNesting = 7;
/// For one event, which then fits a few hundred megabytes. The largest that we write has two
/// objects and lists for each device, or a value for each task that its own came after.
constexpr size_t kMostEventBytes = size_t{16} << 20;
constexpr size_t kMostEventContainers = 100000;
constexpr size_t kMostEventValues = 2000000;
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
    if (arguments.contains("runtime")) {
      loop.runtime = Count(arguments, "runtime");
      loop.resident = Field(arguments, "resident", &Json::is_boolean, "true or false");
    }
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
      if (outcomes[i].contains("way")) device.config = Text(outcomes[i], "way");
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

/// Passes on no more than `kMostEventBytes` after each `Mark`, as the parser holds a token whole.
class LimitedInput : public std::streambuf {
 public:
  LimitedInput(std::streambuf& source, std::function<void()> refuse)
      : source_(source), refuse_(std::move(refuse)) {}

  void Mark() { room_ = kMostEventBytes - static_cast<size_t>(egptr() - gptr()); }

 private:
  int_type underflow() override {
    if (source_.sgetc() == traits_type::eof()) return traits_type::eof();
    if (room_ == 0) refuse_();
    const std::streamsize count =
        source_.sgetn(block_.data(), static_cast<std::streamsize>(std::min(room_, block_.size())));
    room_ -= static_cast<size_t>(count);
    setg(block_.data(), block_.data(), block_.data() + count);
    return traits_type::to_int_type(block_.front());
  }

  std::streambuf& source_;
  std::function<void()> refuse_;
  std::array<char, 16384> block_{};
  size_t room_ = kMostEventBytes;
};

/// Builds one event at a time, and skips the rest of the file. The JSON library's own filtering
/// parser takes quadratic time for a list of objects.
class EventParser : public Json::json_sax_t {
 public:
  EventParser(std::istream& in, std::function<void(const Json&)> take)
      : input_(*in.rdbuf(), [this] { RefuseSize(kMostEventBytes, "bytes"); }),
        take_(std::move(take)) {}

  void Parse() {
    std::istream in(&input_);
    Json::sax_parse(in, this);
  }

  bool null() override { return Add(nullptr); }
  bool boolean(bool value) override { return Add(value); }
  bool number_integer(int64_t value) override { return Add(value); }
  bool number_unsigned(uint64_t value) override { return Add(value); }
  bool number_float(double value, const std::string& /*text*/) override { return Add(value); }
  bool string(std::string& value) override { return Add(std::move(value)); }
  bool binary(binary_t& /*value*/) override { return false; }
  bool start_object(size_t /*size*/) override { return Open(Json::value_t::object); }
  bool start_array(size_t /*size*/) override { return Open(Json::value_t::array); }
  bool end_object() override { return Close(); }
  bool end_array() override { return Close(); }

  bool key(std::string& name) override {
    if (depth_ == 1) {
      in_events_ = name == "traceEvents";
      input_.Mark();
    }
    key_ = std::move(name);
    return true;
  }

  bool parse_error(size_t /*at*/, const std::string& /*token*/,
                   const Json::exception& error) override {
    throw Error(detail::WithoutCode(error));
  }

 private:
  static constexpr size_t kEventDepth = 2;

  bool in_event() const { return in_events_ && depth_ >= kEventDepth; }

  [[noreturn]] void RefuseSize(size_t limit, std::string_view what) const {
    throw Error(
        fmt::format("{} has more than {} {}",
                    in_event() ? fmt::format("event {}", events_ + 1) : "a part beside its events",
                    limit, what));
  }

  Json& Place(Json value) {
    if (depth_ > kDeepestNesting)
      throw Error(fmt::format("event {} nests too deeply", events_ + 1));
    if (++values_ > kMostEventValues) RefuseSize(kMostEventValues, "values");
    if (open_.empty()) return event_ = std::move(value);
    Json& parent = *open_.back();
    return (parent.is_array() ? parent.emplace_back() : parent[key_]) = std::move(value);
  }

  bool Add(Json value) {
    if (!in_event()) return true;
    Place(std::move(value));
    if (open_.empty()) Deliver();
    return true;
  }

  bool Open(Json::value_t kind) {
    if (depth_ == 0 && kind == Json::value_t::array) throw Error("it is a list, not a trace");
    if (depth_ == 1 && in_events_ && kind != Json::value_t::array)
      throw Error("\"traceEvents\" is not a list");
    if (in_event()) {
      if (++containers_ > kMostEventContainers)
        RefuseSize(kMostEventContainers, "objects and lists");
      open_.push_back(&Place(Json(kind)));
    }
    ++depth_;
    return true;
  }

  bool Close() {
    --depth_;
    if (!in_event()) return true;
    open_.pop_back();
    if (open_.empty()) Deliver();
    return true;
  }

  void Deliver() {
    ++events_;
    try {
      take_(event_);
    } catch (const std::exception& error) {
      throw Error(fmt::format("event {}: {}", events_, error.what()));
    }
    values_ = containers_ = 0;
    input_.Mark();
  }

  LimitedInput input_;
  std::function<void(const Json&)> take_;
  size_t depth_ = 0;
  bool in_events_ = false;
  size_t events_ = 0;
  std::string key_;
  Json event_;
  std::vector<Json*> open_;  // the event's objects and lists that have not ended
  size_t values_ = 0;
  size_t containers_ = 0;
};

}  // namespace

Trace ReadTrace(std::istream& in, const std::function<void()>& on_event) {
  Assembler assembler;
  EventParser(in, [&](const Json& event) {
    assembler.Add(event);
    if (on_event) on_event();
  }).Parse();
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
