#include "report/tracer.hpp"

#include <cstdlib>
#include <set>
#include <utility>

#include "devices/process.hpp"

namespace clutil::detail {
namespace {

// Loops spend at most one part in this many of the program's time on writing.
constexpr int kTimePerWriting = 400;
// What they leave is on disk this much later.
constexpr std::chrono::milliseconds kFlushPause{50};
// A few megabytes. Beyond this, loops wait for the disk.
constexpr size_t kLargestBacklog = 16384;

/// `exit` destroys no local runtime, so it has these write what they hold.
struct LiveTracers {
  std::mutex mutex;
  std::set<Tracer*> all;
  uint64_t made = 0;
};

LiveTracers& Live() {
  static LiveTracers& live = *[] {
    std::atexit([] {
      if (Forked()) return;
      const std::scoped_lock lock(Live().mutex);
      for (Tracer* tracer : Live().all) tracer->Flush();
    });
    return new LiveTracers;
  }();
  return live;
}

}  // namespace

Tracer::Tracer(const std::filesystem::path& path) : file_(TraceFile::Open(path)) {
  const std::scoped_lock lock(Live().mutex);
  Live().all.insert(this);
  id_ = Live().made++;
}

Tracer::~Tracer() {
  {
    const std::scoped_lock lock(Live().mutex, mutex_);
    Live().all.erase(this);
    closing_ = true;
  }
  wake_writer_.notify_one();
  writer_.Wait();
  file_.Close();
}

std::string Tracer::Add(TracedLoop part) {
  const Clock::time_point now = Clock::now();
  std::unique_lock lock(mutex_);
  const bool affordable = spent_ * kTimePerWriting <= now - file_.opened();
  const bool urgent = part.ended && (affordable || !part.error.empty());
  backlog_ += 1 + part.chunks.size();
  unwritten_.push_back(std::move(part));
  if (urgent || backlog_ > kLargestBacklog) {
    Flush(lock);
    spent_ += Clock::now() - now;
  } else if (!flush_due_) {
    writer_.Post([this] { WriteInBackground(); });
    flush_due_ = true;
  }
  return problem_;
}

void Tracer::Flush() {
  std::unique_lock lock(mutex_);
  Flush(lock);
}

void Tracer::Flush(std::unique_lock<std::mutex>& lock) {
  lock.unlock();
  const std::scoped_lock in_order(flushing_);
  lock.lock();
  const std::vector<TracedLoop> parts = std::exchange(unwritten_, {});
  backlog_ = 0;
  lock.unlock();
  std::string problem = file_.Write(parts);
  lock.lock();
  problem_ = std::move(problem);
}

void Tracer::WriteInBackground() {
  std::unique_lock lock(mutex_);
  wake_writer_.wait_for(lock, kFlushPause, [&] { return closing_; });
  flush_due_ = false;
  Flush(lock);
}

}  // namespace clutil::detail
