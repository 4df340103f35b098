#pragma once

#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>

namespace clutil::detail {

struct MemoryAmount {
  uint64_t device = 0;
  uint64_t pinned = 0;
};

/// Keeps all loops on a device within its memory. A piece asks for all that it needs at once, so
/// that none holds memory while it waits for more. Thread-safe.
class Budget {
 public:
  struct GiveBack {
    MemoryAmount amount;
    bool piece;
    void operator()(Budget* budget) const;
  };
  using Grant = std::unique_ptr<Budget, GiveBack>;

  explicit Budget(MemoryAmount limit) : limit_(limit) {}

  /// Waits until a piece fits, or until there is no other piece to wait for.
  Grant Admit(MemoryAmount piece);
  /// Sets device memory aside for longer than a piece.
  Grant Hold(uint64_t bytes);

  MemoryAmount limit() const { return limit_; }
  uint64_t held() const;

 private:
  const MemoryAmount limit_;
  mutable std::mutex mutex_;
  std::condition_variable given_back_;
  MemoryAmount used_;
  uint64_t held_ = 0;
  size_t pieces_ = 0;
};

}  // namespace clutil::detail
