#include "clutil/src/executor/transfer.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

namespace clutil::detail {
namespace {

// A PCIe 5 link takes 0.3 ms for this, so the cost of a command does not show.
constexpr uint64_t kStagingBlock = 16 << 20;
// A transfer that is larger than this, as of a whole array, reuses its blocks as it goes.
constexpr uint64_t kMostStagedBytes = 4 * kStagingBlock;
// The longest pattern that clEnqueueFillBuffer takes.
constexpr size_t kLongestFillPattern = 128;

}  // namespace

Transfer::Transfer(Worker& worker, Direction direction, const Stopwatch& stopwatch)
    : pool_(worker.pool()),
      queue_(direction == Direction::kUp ? worker.upload_queue() : worker.download_queue()),
      direction_(direction),
      stopwatch_(stopwatch) {}

void Transfer::Copy(std::span<std::byte> host, cl_mem buffer, uint64_t offset, const Event& after) {
  const uint64_t step = pool_.shares_memory()
                            ? host.size()
                            : std::min(kStagingBlock, pool_.device().info().max_buffer_bytes);
  for (uint64_t done = 0; done < host.size(); done += step) {
    CopyStep(host.subspan(done, std::min(step, host.size() - done)), buffer, offset + done, after);
  }
  bytes_ += host.size();
}

void Transfer::CopyStep(std::span<std::byte> host, cl_mem buffer, uint64_t offset,
                        const Event& after) {
  if (!steps_.empty()) Flush();  // so that the link works while the host fills the next block
  BlockPool::Lease staging;
  if (!pool_.shares_memory()) {
    while (staged_bytes_ + host.size() > kMostStagedBytes) {
      Await(steps_[retired_]);
      Retire(steps_[retired_]);
    }
    staging = pool_.staging().Take(host.size());
    staged_bytes_ += host.size();
  }
  std::byte* const near = staging ? staging->host : host.data();
  Event event;
  if (direction_ == Direction::kUp) {
    if (staging) CopyOnHost(near, host.data(), host.size());
    event = Event::Enqueue("upload", after, clEnqueueWriteBuffer, queue_, buffer, CL_FALSE, offset,
                           host.size(), near);
  } else {
    event = Event::Enqueue("download", after, clEnqueueReadBuffer, queue_, buffer, CL_FALSE, offset,
                           host.size(), near);
  }
  steps_.push_back({std::move(event), host, std::move(staging)});
}

void Transfer::Fill(cl_mem buffer, uint64_t bytes, std::string_view pattern) {
  if (std::has_single_bit(pattern.size()) && pattern.size() <= kLongestFillPattern) {
    steps_.push_back({Event::Enqueue("fill a buffer", {}, clEnqueueFillBuffer, queue_, buffer,
                                     pattern.data(), pattern.size(), size_t{0}, bytes)});
    return;
  }
  std::vector<std::byte>& filled = patterns_.emplace_back(bytes);
  for (uint64_t at = 0; at < bytes; at += pattern.size()) {
    std::memcpy(&filled[at], pattern.data(), pattern.size());
  }
  Copy(filled, buffer, 0);
}

const Event& Transfer::Flush() const {
  static const Event kNone;
  if (steps_.empty()) return kNone;
  detail::Flush(queue_);
  return steps_.back().event;
}

void Transfer::Wait() {
  for (size_t i = retired_; i < steps_.size(); ++i) Await(steps_[i]);
}

void Transfer::Commit() {
  while (retired_ < steps_.size()) Retire(steps_[retired_]);
}

void Transfer::Await(const Step& step) {
  step.event.Wait(pool_.quirks());
  if (const auto period = step.event.Profile()) Extend(link_, stopwatch_.StageOf(*period));
}

void Transfer::Retire(Step& step) {
  ++retired_;
  if (!step.staging) return;
  if (direction_ == Direction::kDown) {
    CopyOnHost(step.host.data(), step.staging->host, step.host.size());
  }
  staged_bytes_ -= step.host.size();
  step.staging.reset();
}

void Transfer::CopyOnHost(std::byte* to, const std::byte* from, size_t bytes) {
  const auto start = Clock::now();
  std::memcpy(to, from, bytes);
  copying_ += Clock::now() - start;
}

Stage Transfer::stage() const { return {link_.begin, link_.end, std::max(link_.busy, copying_)}; }

}  // namespace clutil::detail
