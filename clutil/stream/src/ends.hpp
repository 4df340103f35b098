#pragma once

// The two ends of a run: the user's source and sink.

#include <cstdint>
#include <exception>
#include <span>
#include <stop_token>
#include <string>
#include <vector>

#include "clutil/stream/src/reel.hpp"
#include "clutil/stream/src/tally.hpp"
#include "clutil/stream/stream.hpp"

namespace clutil::detail::stream {

class Intake {
 public:
  Intake(const StreamInput& input, size_t item_bytes);
  Intake(const Intake&) = delete;
  Intake& operator=(const Intake&) = delete;
  ~Intake();

  /// Fills a reel with the items `left_over` and up to `wanted` more. A source that is slow gives
  /// fewer, unless the batch is to be `exact`.
  void Load(Reel& reel, Range left_over, uint64_t wanted, bool exact, const std::stop_token& stop);
  /// Appends zeros to a reel that starts at item `begin`, up to item `end`.
  void Pad(Reel& reel, uint64_t begin, uint64_t end) const;
  /// Remembers what the next batch will start with.
  void Keep(const Reel& reel, const Stretch& stretch);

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
  std::vector<std::byte> kept_;
  uint64_t items_ = 0;
  bool ended_ = false;
  std::exception_ptr error_;
  size_t stray_bytes_ = 0;
};

class Outlet {
 public:
  Outlet(const StreamOutput& output, size_t item_bytes)
      : output_(output), item_bytes_(item_bytes) {}

  /// Throws `Error` if the sink has no room for so many in all.
  void RequireRoom(uint64_t items) const;
  /// Readies a reel for a stretch, of which the items before `limit` are wanted.
  void Prepare(Reel& reel, const Stretch& stretch, uint64_t limit) const;
  /// Passes those on. Calls come one at a time, in order.
  void Deliver(const Reel& reel, const Stretch& stretch, uint64_t limit);

  uint64_t items() const { return items_; }

 private:
  bool in_memory() const { return !output_.write && output_.file == nullptr; }

  const StreamOutput& output_;
  size_t item_bytes_;
  uint64_t items_ = 0;
};

}  // namespace clutil::detail::stream
