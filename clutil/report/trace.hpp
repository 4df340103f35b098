#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "clutil/scheduler/policy.hpp"
#include "scheduler/model.hpp"

// The trace format, which docs/formats.md describes.
namespace clutil::detail {

inline constexpr int kTraceVersion = 1;
/// Millions of chunks. A trace stops growing here, and a longer file is not read.
inline constexpr uint64_t kMostTraceBytes = uint64_t{1} << 30;
/// What follows the last event.
inline constexpr std::string_view kTraceEnd = "\n]}\n";

struct TracedDevice {
  std::string name;
  std::string left_out{};
  std::string config{};        ///< The variant, and what was tuned; in words.
  Seconds item{};              ///< As `DeviceModel::kernel`, after the loop.
  std::vector<float> shape{};  ///< As in `DeviceModel`.
};

/// A task's place among jobs.
struct Lineage {
  uint64_t id = 0;  ///< As in `TracedLoop`.
  std::string client;
  std::vector<uint64_t> after{};  ///< The tasks that it waited for.
};

/// A loop as a trace has it. A long one is written in parts, each with some of its chunks.
struct TracedLoop {
  uint64_t id = 0;
  std::string name{};
  std::string policy{};
  Range range{};
  uint64_t items_per_index = 1;
  Seconds start{};  ///< On the trace's clock. The times of chunks count from here.
  std::vector<TracedDevice> devices{};
  std::vector<ChunkRecord> chunks{};
  bool ended = false;  ///< This is its last part, and the members below are set.
  Seconds time{};
  std::vector<std::string> notes{};
  std::string error{};
  uint64_t failures = 0;  ///< How many of the `notes` tell of one.
  std::string client{};   ///< As in `Lineage`; empty outside jobs.
  std::vector<uint64_t> after{};
  uint64_t runtime = 0;   ///< Tells the runtimes that share the trace apart.
  bool resident = false;  ///< As in `LoopState`.
};

/// Gives the devices what a model knows of them.
void AddLearned(const LoopState& loop, const LoopModel& model, std::vector<TracedDevice>& devices);

/// Turns loops into Chrome trace events: a process for each device, and a track for each engine.
class TraceEncoder {
 public:
  /// What precedes the events of loops.
  static std::string Start();
  /// The event which says that later ones were left out.
  static std::string_view Cut();
  /// Appends the events of a loop's next part.
  void Encode(const TracedLoop& loop, std::string& text);

 private:
  enum Engine : size_t { kUpload, kKernel, kDownload, kLoops };

  /// Viewers cannot show overlapping events on one track, so an engine has as many as it needs.
  struct Process {
    size_t id = 0;
    std::array<std::vector<int64_t>, kLoops + 1> busy_until{};  // by engine and track
  };
  struct OpenLoop {
    size_t track = 0;
    std::vector<Process*> devices{};
  };

  struct EndedTask {
    size_t track;
    int64_t end;
  };

  void EncodeEdges(const TracedLoop& loop, size_t track, std::string& text);
  OpenLoop BeginLoop(const TracedLoop& loop, std::string& text);
  void EncodeChunk(const TracedLoop& loop, std::string_view name, const ChunkRecord& chunk,
                   Process& device, std::string& text);
  void EndLoop(const TracedLoop& loop, size_t track, std::string& text);
  static size_t Occupy(Process& process, Engine engine, int64_t begin, int64_t end,
                       std::string& text);
  static size_t ThreadId(const Process& process, Engine engine, size_t track);

  Process loops_;
  std::map<std::pair<size_t, std::string>, Process> devices_;  // by position and name
  std::map<uint64_t, OpenLoop> open_;
  std::map<uint64_t, EndedTask> ended_;
  uint64_t edges_ = 0;
};

}  // namespace clutil::detail
