#include "stream/inbox.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

namespace clutil::detail::stream {
namespace {

// A live source's items wait no longer than this for a batch to fill.
constexpr Seconds kLongestFill{0.02};
// For a batch of a size that the user chose, they wait until nothing has come for this long.
constexpr Seconds kLongestPause{1};

}  // namespace

void Inbox::Fill(const std::function<size_t(std::span<std::byte>)>& read,
                 const std::stop_token& stop) {
  const auto wanted = [&] { return filled_ < wanted_ && (filled_ == 0 || !stop.stop_requested()); };
  for (std::unique_lock lock(mutex_);;) {
    changed_.wait(lock, [&] { return ended_ || wanted(); });
    if (ended_) return;
    bytes_.resize(std::max(bytes_.size(), wanted_));
    const std::span room(&bytes_[filled_], wanted_ - filled_);
    lock.unlock();
    const size_t count = read(room);
    lock.lock();
    std::memmove(&bytes_[filled_], room.data(), count);  // a batch may have left meanwhile
    const bool first = std::exchange(filled_, filled_ + count) == 0;
    ended_ |= count == 0;
    if (first || ended_ || !wanted()) changed_.notify_all();
  }
}

Inbox::Taken Inbox::Take(std::span<std::byte> room, bool exact, const std::stop_token& stop) {
  const Stopwatch stopwatch;
  std::unique_lock lock(mutex_);
  wanted_ = room.size();
  changed_.notify_all();
  changed_.wait(lock, [&] { return ended_ || filled_ > 0; });
  const auto over = [&] { return ended_ || filled_ >= wanted_ || stop.stop_requested(); };
  if (!exact) changed_.wait_until(lock, stopwatch.Moment(kLongestFill), over);
  for (size_t before = 0; exact && std::exchange(before, filled_) != filled_;)
    changed_.wait_for(lock, kLongestPause, over);

  const size_t count = std::min(filled_, std::exchange(wanted_, 0));
  std::copy_n(bytes_.data(), count, room.data());
  std::copy(bytes_.data() + count, bytes_.data() + filled_, bytes_.data());
  filled_ -= count;
  return {count, ended_ && filled_ == 0};
}

void Inbox::Close() {
  const std::scoped_lock lock(mutex_);
  ended_ = true;
  changed_.notify_all();
}

}  // namespace clutil::detail::stream
