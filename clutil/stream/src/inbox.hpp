#pragma once

#include <condition_variable>
#include <cstddef>
#include <functional>
#include <mutex>
#include <span>
#include <stop_token>

#include "memory/aligned_bytes.hpp"
#include "threads/stopwatch.hpp"

namespace clutil::detail::stream {

/// Passes bytes from the thread that calls a source to the one that makes batches of them. A batch
/// can so leave while the source blocks, as one does that waits for its own results.
class Inbox {
 public:
  struct Taken {
    size_t bytes;
    bool last;
  };

  /// Calls `read` whenever bytes are wanted, until it gives none or the inbox is closed. It returns
  /// how many it has put in.
  void Fill(const std::function<size_t(std::span<std::byte>)>& read, const std::stop_token& stop);
  /// Fills `room`, or some of it if the source is slow. A batch that is to be `exact` waits longer.
  Taken Take(std::span<std::byte> room, bool exact, const std::stop_token& stop);
  void Close();

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  AlignedBytes bytes_;  // those after the filled ones are the source's
  size_t filled_ = 0;
  size_t wanted_ = 0;
  bool ended_ = false;
};

}  // namespace clutil::detail::stream
