#pragma once

#include <atomic>
#include <filesystem>
#include <mutex>
#include <span>
#include <string>

#include "devices/src/event.hpp"
#include "scheduler/src/trace.hpp"

namespace clutil::detail {

/// A trace on disk, which is whole JSON after every write. Thread-safe.
class TraceFile {
 public:
  /// Empties the file when a process first opens it; its later runtimes add to it. While another
  /// process has that file, this one's number is added to the name. In a folder, that
  /// number is the name. Throws `Error`.
  static TraceFile& Open(const std::filesystem::path& path);

  Clock::time_point opened() const { return opened_; }
  uint64_t NewLoopId() { return loops_++; }
  /// Returns why the trace has stopped growing; empty if it has not.
  std::string Write(std::span<const TracedLoop> parts);

 private:
  TraceFile(std::filesystem::path path, int descriptor);
  bool Extend(std::string text);

  const std::filesystem::path path_;
  const int descriptor_;
  const Clock::time_point opened_ = Clock::now();
  std::atomic<uint64_t> loops_ = 0;

  std::mutex mutex_;  // guards all below
  TraceEncoder encoder_;
  uint64_t length_ = 0;  // without `kTraceEnd`
  std::string problem_;
};

}  // namespace clutil::detail
