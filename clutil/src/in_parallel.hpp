#pragma once

#include <cstddef>
#include <future>
#include <vector>

namespace clutil::detail {

/// Calls `task(0)` to `task(count - 1)` at once, for set-up that waits on several drivers. Returns,
/// or throws what one of them threw, when all have ended.
template <class Task>
void InParallel(size_t count, const Task& task) {
  std::vector<std::future<void>> others;
  for (size_t i = 1; i < count; ++i) others.push_back(std::async(std::launch::async, task, i));
  if (count > 0) task(size_t{0});
  for (std::future<void>& other : others) other.get();
}

}  // namespace clutil::detail
