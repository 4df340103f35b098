#pragma once

#include <algorithm>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

namespace clutil::detail {

struct DataPlan;

/// The plans of a kernel's latest launches, so that a repeated call evaluates no summary.
/// Thread-safe.
class PlanCache {
 public:
  /// Null if there is none.
  std::shared_ptr<const DataPlan> Find(const std::string& key) const {
    const std::scoped_lock lock(mutex_);
    const auto found = std::ranges::find(entries_, key, &Entry::first);
    return found == entries_.end() ? nullptr : found->second;
  }

  void Put(std::string key, std::shared_ptr<const DataPlan> plan) {
    const std::scoped_lock lock(mutex_);
    if (entries_.size() == kMostEntries) entries_.erase(entries_.begin());
    entries_.emplace_back(std::move(key), std::move(plan));
  }

 private:
  using Entry = std::pair<std::string, std::shared_ptr<const DataPlan>>;

  // Holds the levels of a multigrid cycle, or the passes of a transform.
  static constexpr size_t kMostEntries = 64;

  mutable std::mutex mutex_;
  std::vector<Entry> entries_;  // oldest first
};

}  // namespace clutil::detail
