#include "memory/transfer.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "scheduler/rounding.hpp"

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

// Rows of a view, which has gaps of its own, are always packed.
bool IsDirect(const Rectangle& host, const QueueSet& queues) {
  DeviceResources& resources = queues.resources();
  const HostBytes& row = host.first;
  const bool long_runs = host.rows == 1 ? row.contiguous() || row.run >= kShortestDirectRun
                                        : row.run == row.pitch && row.size() >= kShortestDirectRun;
  const Range addresses = Hull(row.addresses(), host.Rows(host.rows - 1, 1).first.addresses());
  return !queues.isolated() && long_runs &&
         (resources.shares_memory() || resources.memory().IsPinned(addresses));
}

uint64_t BlockBytes(DeviceResources& resources) {
  return std::min({kLargestBlock, resources.memory().staging_window() / kBlocksInWindow,
                   resources.device().info().max_buffer_bytes});
}

}  // namespace

Transfer::Transfer(QueueSet& queues, Direction direction, const Stopwatch& stopwatch)
    : queues_(queues),
      memory_(queues.resources().memory()),
      queue_(direction == Direction::kUp ? queues.upload_queue() : queues.download_queue()),
      direction_(direction),
      stopwatch_(stopwatch) {}

uint64_t Transfer::StagingFor(const HostBytes& array, const RangeSet& bytes,
                              const QueueSet& queues) {
  DeviceResources& resources = queues.resources();
  const uint64_t block = BlockBytes(resources);
  uint64_t staging = 0;
  for (const Rectangle& host : RectanglesOf(array, bytes)) {
    if (IsDirect(host, queues)) continue;
    staging += DivideRoundingUp(host.size(), block) *
               resources.memory().staging().Rounded(std::min(block, host.size()));
  }
  return staging;
}

void Transfer::Copy(const HostBytes& host, cl_mem buffer, uint64_t offset, const Event& after) {
  if (host.size() > 0) Copy(Rectangle{host}, buffer, offset, after);
}

void Transfer::Copy(const HostBytes& array, const RangeSet& bytes, cl_mem buffer, uint64_t start,
                    const Event& after) {
  for (const Rectangle& host : RectanglesOf(array, bytes))
    Copy(host, buffer, host.first.bytes.begin - start, after);
}

void Transfer::Copy(const Rectangle& host, cl_mem buffer, uint64_t offset, const Event& after) {
  const uint64_t run = host.first.size();
  bytes_ += host.size();
  if (IsDirect(host, queues_)) {
    if (!exposure_) exposure_ = queues_.watch().Expose();
    if (host.rows == 1) return CopyDirectly(host.first, buffer, offset, after);
    const HostBytes rows{host.first.front(), {0, host.size()}, run, host.pitch};
    steps_.push_back({CopyRuns(rows, buffer, offset, host.pitch, after)});
    touched_host_ = true;
    return;
  }
  // A block takes several whole rows, or part of one.
  const uint64_t block = BlockBytes(queues_.resources());
  const uint64_t rows_in_block = std::max<uint64_t>(block / run, 1);
  for (uint64_t row = 0; row < host.rows; row += rows_in_block) {
    const Rectangle rows = host.Rows(row, rows_in_block);
    for (uint64_t done = 0; done < run; done += block) {
      CopyStaged({rows.first.Part(done, block), rows.rows, rows.pitch}, buffer,
                 offset + row * host.pitch + done, after);
    }
  }
}

void Transfer::CopyStaged(const Rectangle& host, cl_mem buffer, uint64_t offset,
                          const Event& after) {
  Flush();  // so that the link works while the host fills the next block
  const uint64_t size = memory_.staging().Rounded(host.size());
  while (staged_bytes_ > 0 && staged_bytes_ + size > memory_.staging_window()) {
    AwaitNext();
    FreeNextBlock();
  }
  BlockPool::Lease staging;
  queues_.watch().Await([&] { staging = memory_.staging().Take(size); });
  staged_bytes_ += size;
  if (up()) CopyOnHost(host, staging->host);
  queues_.watch().Await([&] {
    const HostBytes packed{staging->host, {0, host.size()}, host.first.size(), host.first.size()};
    Event event = host.rows == 1 ? CopyLine(staging->host, host.size(), buffer, offset, after)
                                 : CopyRuns(packed, buffer, offset, host.pitch, after);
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
  if (body > 0)
    steps_.push_back({CopyRuns(host.Part(head, body), buffer, offset + head, host.run, after)});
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
                         uint64_t buffer_pitch, const Event& after) const {
  const size_t in_buffer[3] = {offset % buffer_pitch, offset / buffer_pitch, 0};
  const size_t on_host[3] = {};
  const size_t box[3] = {host.run, host.size() / host.run, 1};
  const auto enqueue = [&](std::string_view action, auto call) {
    return Event::Enqueue(action, after, call, queue_, buffer, CL_FALSE, in_buffer, on_host, box,
                          buffer_pitch, 0, host.pitch, 0, host.front());
  };
  return up() ? enqueue("upload", clEnqueueWriteBufferRect)
              : enqueue("download", clEnqueueReadBufferRect);
}

void Transfer::Fill(cl_mem buffer, uint64_t bytes, std::string_view pattern) {
  if (std::has_single_bit(pattern.size()) && pattern.size() <= kLongestFillPattern) {
    return queues_.watch().Await([&] {
      steps_.push_back({Event::Enqueue("fill a buffer", {}, clEnqueueFillBuffer, queue_, buffer,
                                       pattern.data(), pattern.size(), 0, bytes)});
    });
  }
  std::vector<std::byte>& filled = patterns_.emplace_back(bytes);
  for (uint64_t at = 0; at < bytes; at += pattern.size()) {
    std::memcpy(&filled[at], pattern.data(), pattern.size());
  }
  Copy(HostBytes::Of(filled), buffer, 0);
}

Event Transfer::Flush() const {
  if (steps_.empty()) return {};
  queues_.watch().Await([&] { detail::Flush(queue_); });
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

void Transfer::Watched(const std::shared_ptr<Transfer>& transfer,
                       std::function<void(Transfer&)> steps) {
  transfer->queues_.Watched([transfer, steps = std::move(steps)] {
    try {
      steps(*transfer);
    } catch (...) {
      transfer->Abandon();
      throw;
    }
  });
}

void Transfer::Abandon() noexcept {
  if (std::exchange(awaited_, steps_.size()) == steps_.size()) return;
  queues_.watch().OutsideScope([&] { FinishWhateverFailed(queue_); });
}

void Transfer::AwaitNext() {
  const Event& event = steps_[awaited_].event;
  queues_.Await(event);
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

void Transfer::CopyOnHost(const Rectangle& host, std::byte* staging) {
  const auto lock = host.first.Lock();
  const auto start = Clock::now();
  copier().Run(host.size(), [&](uint64_t offset, uint64_t count) {
    host.ForEachPart(offset, count, [&](const HostBytes& part, uint64_t at) {
      up() ? part.PackInto(staging + at) : part.UnpackFrom(staging + at);
    });
  });
  copying_ += Clock::now() - start;
}

Stage Transfer::stage() const { return {link_.begin, link_.end, std::max(link_.busy, copying_)}; }

}  // namespace clutil::detail
