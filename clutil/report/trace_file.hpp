#pragma once

#include <atomic>
#include <filesystem>
#include <mutex>
#include <span>
#include <string>
#include <utility>

#include "devices/event.hpp"
#include "report/trace.hpp"

namespace clutil::detail {

/// A trace on disk, which is whole JSON after every write. Thread-safe.
class TraceFile {
 public:
  /// Empties the file when a process first opens it; its later runtimes add to it. While another
  /// process has that file, this one's number is added to the name. In a folder, that
  /// number is the name. Throws `Error`.
  static TraceFile& Open(const std::filesystem::path& path);
  /// Ends one `Open`. The last closes the descriptor.
  void Close();

  Clock::time_point opened() const { return opened_; }
  uint64_t NewLoopId() { return loops_++; }
  /// Returns why the trace has stopped growing; empty if it has not.
  std::string Write(std::span<const TracedLoop> parts);

 private:
  TraceFile(std::filesystem::path path, int descriptor);
  bool Extend(std::string text);

  const std::filesystem::path path_;
  // The lock of all files guards these three.
  int descriptor_;
  size_t users_ = 1;
  std::pair<int64_t, int64_t> left_at_;  // the file's time of change when it was closed
  const Clock::time_point opened_ = Clock::now();
  std::atomic<uint64_t> loops_ = 0;

  std::mutex mutex_;  // guards all below
  TraceEncoder encoder_;
  uint64_t length_ = 0;  // without `kTraceEnd`
  std::string problem_;
};

}  // namespace clutil::detail
