#include "clutil/src/memory/transfer.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "clutil/src/launch/geometry.hpp"

namespace clutil::detail {
namespace {

// A PCIe 5 link takes 0.3 ms for this, so the cost of a command does not show.
constexpr uint64_t kLargestBlock = 16 << 20;
// A long transfer has one block being filled, one on the link, and some slack.
constexpr uint64_t kBlocksInWindow = 4;
// On an H100 a rectangular copy lost to packing with runs of 4 bytes, and won with runs of 1 KiB.
constexpr uint64_t kShortestDirectRun = 1024;
// The longest pattern that clEnqueueFillBuffer takes.
constexpr size_t kLongestFillPattern = 128;

bool IsDirect(const HostBytes& host, const Worker& worker) {
  WorkerPool& pool = worker.pool();
  return !worker.isolated() && (host.contiguous() || host.run >= kShortestDirectRun) &&
         (pool.shares_memory() || pool.memory().IsPinned(host.addresses()));
}

uint64_t BlockBytes(WorkerPool& pool) {
  return std::min({kLargestBlock, pool.memory().staging_window() / kBlocksInWindow,
                   pool.device().info().max_buffer_bytes});
}

}  // namespace

Transfer::Transfer(Worker& worker, Direction direction, const Stopwatch& stopwatch)
    : worker_(worker),
      memory_(worker.pool().memory()),
      queue_(direction == Direction::kUp ? worker.upload_queue() : worker.download_queue()),
      direction_(direction),
      stopwatch_(stopwatch) {}

uint64_t Transfer::StagingFor(const HostBytes& host, const Worker& worker) {
  if (host.size() == 0 || IsDirect(host, worker)) return 0;
  WorkerPool& pool = worker.pool();
  const uint64_t block = BlockBytes(pool);
  return DivideRoundingUp(host.size(), block) *
         pool.memory().staging().Rounded(std::min(block, host.size()));
}

void Transfer::Copy(const HostBytes& host, cl_mem buffer, uint64_t offset, const Event& after) {
  if (host.size() == 0) return;
  if (IsDirect(host, worker_)) {
    if (!exposure_) exposure_ = worker_.tether().Expose();
    CopyDirectly(host, buffer, offset, after);
  } else {
    const uint64_t block = BlockBytes(worker_.pool());
    for (uint64_t done = 0; done < host.size(); done += block) {
      CopyStaged(host.Part(done, block), buffer, offset + done, after);
    }
  }
  bytes_ += host.size();
}

void Transfer::CopyStaged(const HostBytes& host, cl_mem buffer, uint64_t offset,
                          const Event& after) {
  Flush();  // so that the link works while the host fills the next block
  const uint64_t size = memory_.staging().Rounded(host.size());
  while (staged_bytes_ > 0 && staged_bytes_ + size > memory_.staging_window()) {
    AwaitNext();
    FreeNextBlock();
  }
  BlockPool::Lease staging;
  worker_.tether().Await([&] { staging = memory_.staging().Take(size); });
  staged_bytes_ += size;
  if (up()) CopyOnHost(host, staging->host);
  worker_.tether().Await([&] {
    Event event = CopyLine(staging->host, host.size(), buffer, offset, after);
    steps_.push_back({std::move(event), host, std::move(staging)});
  });
}

// Runs take up to three commands: the rest of the first, the whole ones, the start of the last.
void Transfer::CopyDirectly(const HostBytes& host, cl_mem buffer, uint64_t offset,
                            const Event& after) {
  if (host.contiguous()) {
    steps_.push_back({CopyLine(host.front(), host.size(), buffer, offset, after)});
    touched_host_ = true;
    return;
  }
  const uint64_t head = RoundUp(host.bytes.begin, host.run) - host.bytes.begin;
  const uint64_t body = RoundDown(host.size() - head, host.run);
  if (head > 0) CopyDirectly(host.Part(0, head), buffer, offset, after);
  if (body > 0) steps_.push_back({CopyRuns(host.Part(head, body), buffer, offset + head, after)});
  touched_host_ = true;
  if (head + body < host.size()) {
    CopyDirectly(host.Part(head + body, host.run), buffer, offset + head + body, after);
  }
}

Event Transfer::CopyLine(std::byte* host, uint64_t bytes, cl_mem buffer, uint64_t offset,
                         const Event& after) const {
  const auto enqueue = [&](std::string_view action, auto call) {
    return Event::Enqueue(action, after, call, queue_, buffer, CL_FALSE, offset, bytes, host);
  };
  return up() ? enqueue("upload", clEnqueueWriteBuffer) : enqueue("download", clEnqueueReadBuffer);
}

Event Transfer::CopyRuns(const HostBytes& host, cl_mem buffer, uint64_t offset,
                         const Event& after) const {
  const size_t in_buffer[3] = {offset, 0, 0};
  const size_t on_host[3] = {};
  const size_t box[3] = {host.run, host.size() / host.run, 1};
  const auto enqueue = [&](std::string_view action, auto call) {
    return Event::Enqueue(action, after, call, queue_, buffer, CL_FALSE, in_buffer, on_host, box,
                          host.run, 0, host.pitch, 0, host.front());
  };
  return up() ? enqueue("upload", clEnqueueWriteBufferRect)
              : enqueue("download", clEnqueueReadBufferRect);
}

void Transfer::Fill(cl_mem buffer, uint64_t bytes, std::string_view pattern) {
  if (std::has_single_bit(pattern.size()) && pattern.size() <= kLongestFillPattern) {
    steps_.push_back({Event::Enqueue("fill a buffer", {}, clEnqueueFillBuffer, queue_, buffer,
                                     pattern.data(), pattern.size(), 0, bytes)});
    return;
  }
  std::vector<std::byte>& filled = patterns_.emplace_back(bytes);
  for (uint64_t at = 0; at < bytes; at += pattern.size()) {
    std::memcpy(&filled[at], pattern.data(), pattern.size());
  }
  Copy(HostBytes::Of(filled), buffer, 0);
}

Event Transfer::Flush() const {
  if (steps_.empty()) return {};
  worker_.tether().Await([&] { detail::Flush(queue_); });
  return steps_.back().event;
}

void Transfer::Wait() {
  while (awaited_ < steps_.size()) AwaitNext();
}

void Transfer::Commit() {
  while (retired_ < steps_.size()) RetireNext();
  exposure_.reset();
  copier().Observe(bytes_, copying_, link_.busy);
}

// Each block is emptied while the link fills the next.
void Transfer::Complete() {
  Flush();
  while (awaited_ < steps_.size()) {
    AwaitNext();
    RetireNext();
  }
  Commit();
}

void Transfer::Abandon() noexcept {
  if (std::exchange(awaited_, steps_.size()) == steps_.size()) return;
  worker_.tether().Slacken([&] { FinishWhateverFailed(queue_); });
}

void Transfer::AwaitNext() {
  const Event& event = steps_[awaited_].event;
  worker_.Await(event);
  ++awaited_;
  if (const auto period = event.Profile()) Extend(link_, stopwatch_.StageOf(*period));
}

void Transfer::RetireNext() {
  Step& step = steps_[retired_++];
  if (!step.staging && step.set_aside.empty()) return;
  if (!up()) {
    CopyOnHost(step.host, step.staging ? step.staging->host : step.set_aside.data());
    touched_host_ = true;
  }
  if (step.staging) staged_bytes_ -= step.staging->bytes;
  step.staging.reset();
}

// That of the step awaited last.
void Transfer::FreeNextBlock() {
  if (direction_ != Direction::kDownAtOnce) return RetireNext();
  Step& step = steps_[awaited_ - 1];
  if (!step.staging) return;
  step.set_aside.assign(step.staging->host, step.staging->host + step.host.size());
  staged_bytes_ -= step.staging->bytes;
  step.staging.reset();
}

void Transfer::CopyOnHost(const HostBytes& host, std::byte* staging) {
  const auto start = Clock::now();
  copier().Run(host.size(), [&](uint64_t offset, uint64_t count) {
    const HostBytes part = host.Part(offset, count);
    up() ? part.PackInto(staging + offset) : part.UnpackFrom(staging + offset);
  });
  copying_ += Clock::now() - start;
}

Stage Transfer::stage() const { return {link_.begin, link_.end, std::max(link_.busy, copying_)}; }

}  // namespace clutil::detail
