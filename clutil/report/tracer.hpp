#pragma once

#include <condition_variable>
#include <filesystem>
#include <mutex>
#include <string>
#include <vector>

#include "report/trace_file.hpp"
#include "threads/task_queue.hpp"

namespace clutil::detail {

/// Takes a runtime's loops to its trace. A loop writes its own events before it returns, so that
/// they outlive a crash, unless loops come so fast that this would slow them. Thread-safe.
class Tracer {
 public:
  explicit Tracer(const std::filesystem::path& path);
  /// Writes what is still unwritten.
  ~Tracer();

  TraceFile& file() const { return file_; }
  /// No other tracer of the process has had it.
  uint64_t id() const { return id_; }
  /// Returns why the trace has stopped growing; empty if it has not.
  std::string Add(TracedLoop part);
  void Flush();

 private:
  void Flush(std::unique_lock<std::mutex>& lock);
  void WriteInBackground();

  TraceFile& file_;
  uint64_t id_ = 0;
  std::mutex flushing_;  // keeps the parts in order; taken before `mutex_`
  std::mutex mutex_;     // guards all below
  std::condition_variable wake_writer_;
  std::vector<TracedLoop> unwritten_;
  size_t backlog_ = 0;       // loops and chunks in `unwritten_`
  Clock::duration spent_{};  // by loops, on writing
  std::string problem_;
  bool flush_due_ = false;
  bool closing_ = false;
  TaskQueue writer_;
};

}  // namespace clutil::detail
