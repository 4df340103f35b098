#include "clutil/src/memory/windows.hpp"

#include <algorithm>

#include "clutil/src/launch/fit.hpp"

namespace clutil::detail {
namespace {

// A share may grow by this fraction at each end before its window has to be moved.
constexpr uint64_t kMarginDivisor = 8;

bool HasWindows(const Placement::Request& request) {
  return request.array.resident() != nullptr && !request.pool().shares_memory() &&
         !request.worker.isolated();
}

bool Suits(Range window, const Placement::Request& request) {
  return (request.target.entry->sliced || window.begin == 0) &&
         window.size() <= LargestBuffer(request.array.parameter(), request.pool().device().info());
}

}  // namespace

std::shared_ptr<const Window> FindWindow(const Placement::Request& needed) {
  if (!HasWindows(needed)) return nullptr;
  auto window = needed.array.resident()->FindWindow(needed.pool().position(), needed.bytes);
  return window && Suits(window->bytes, needed) ? window : nullptr;
}

std::shared_ptr<const Window> ObtainWindow(const Placement::Request& needed) {
  if (auto window = FindWindow(needed); window || !HasWindows(needed)) return window;
  ResidentArray& array = *needed.array.resident();
  const uint64_t margin = needed.bytes.size() / kMarginDivisor;
  const Range around{needed.bytes.begin - std::min(needed.bytes.begin, margin),
                     std::min(array.bytes(), needed.bytes.end + margin)};
  // Leaves room for a second array, as iterated loops read one and write another.
  const uint64_t fair = needed.pool().memory().most_held() / 2;
  const Range part = BufferSpan(needed.array, around, needed.target);
  for (const Range bytes : {Range{0, array.bytes()}, part}) {
    const bool greedy = bytes.size() > fair && bytes.size() > part.size();
    if (bytes.empty() || greedy || bytes.end < needed.bytes.end || !Suits(bytes, needed)) continue;
    if (auto window = array.OpenWindow(needed.pool().position(), bytes)) return window;
  }
  return nullptr;
}

}  // namespace clutil::detail
