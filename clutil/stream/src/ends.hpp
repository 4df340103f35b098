#pragma once

// The two ends of a run: the user's source and sink.

#include <cstdint>
#include <exception>
#include <functional>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "clutil/stream/stream.hpp"
#include "stream/batch_counter.hpp"
#include "stream/inbox.hpp"
#include "stream/tape_buffer.hpp"

namespace clutil::detail::stream {

class SourceReader {
 public:
  SourceReader(const StreamInput& input, size_t item_bytes);
  SourceReader(const SourceReader&) = delete;
  SourceReader& operator=(const SourceReader&) = delete;
  ~SourceReader();

  /// Calls the source on this thread for as long as `loads` runs, which must not throw, and may be
  /// on another. All calls below are made from there.
  void ServeDuring(const std::function<void()>& loads, const std::stop_token& stop);
  /// Fills a buffer with the items `left_over` and up to `wanted` more. A source that is slow gives
  /// fewer; see `Inbox::Take`.
  void Load(TapeBuffer& tape_buffer, Range left_over, uint64_t wanted, bool exact,
            const std::stop_token& stop);
  /// Appends zeros to a buffer that starts at item `begin`, up to item `end`.
  void Pad(TapeBuffer& tape_buffer, uint64_t begin, uint64_t end) const;
  /// Remembers what the next batch will start with.
  void Keep(const TapeBuffer& tape_buffer, const Stretch& stretch);

  uint64_t items() const { return items_; }
  bool ended() const { return ended_; }
  /// What the source threw, which ended it.
  const std::exception_ptr& error() const { return error_; }
  /// Those at the end of a file that make no whole item.
  size_t stray_bytes() const { return stray_bytes_; }

 private:
  bool in_memory() const { return !input_.read && input_.file == nullptr; }
  size_t ReadSome(std::span<std::byte> room);

  const StreamInput& input_;
  size_t item_bytes_;
  // Untied meanwhile: each read would flush it, and it may be the sink, on another thread.
  std::ostream* tied_ = nullptr;
  Inbox inbox_;
  std::vector<std::byte> kept_;
  uint64_t items_ = 0;
  bool ended_ = false;
  std::exception_ptr error_;
  size_t stray_bytes_ = 0;
};

class SinkWriter {
 public:
  SinkWriter(const StreamOutput& output, size_t item_bytes)
      : output_(output), item_bytes_(item_bytes) {}

  /// Throws `Error` if the sink has no room for so many in all.
  void RequireRoom(uint64_t items) const;
  /// Readies a buffer for a stretch, of which the items before `limit` are wanted.
  void Prepare(TapeBuffer& tape_buffer, const Stretch& stretch, uint64_t limit) const;
  /// Passes those on. Calls come one at a time, in order.
  void Deliver(const TapeBuffer& tape_buffer, const Stretch& stretch, uint64_t limit);

  uint64_t items() const { return items_; }

 private:
  bool in_memory() const { return !output_.write && output_.file == nullptr; }

  const StreamOutput& output_;
  size_t item_bytes_;
  uint64_t items_ = 0;
};

}  // namespace clutil::detail::stream
