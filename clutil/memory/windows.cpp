#include "memory/windows.hpp"

#include <algorithm>

#include "launch/fit.hpp"

namespace clutil::detail {
namespace {

// A share may grow by this fraction at each end before its window has to be moved.
constexpr uint64_t kMarginDivisor = 8;

bool HasWindows(const Placement::Request& request) {
  return !request.resources().shares_memory() && !request.queues.isolated() &&
         !request.array.plan().scratch &&
         !(request.write_through && request.array.resident() && request.array.written());
}

bool Suits(Range window, const Placement::Request& request) {
  return (request.target.entry->sliced || window.begin == 0) &&
         window.size() <=
             LargestBuffer(request.array.parameter(), request.resources().device().info());
}

// Otherwise each piece in flight would take a buffer nearly as large.
std::shared_ptr<const Window> OpenForLoop(const Placement::Request& needed) {
  if (!needed.array.plan().interleaved || needed.bytes.empty()) return nullptr;
  DeviceMemory& memory = needed.resources().memory();
  const Range span = BufferSpan(needed.array, needed.span(), needed.target);
  const uint64_t size = memory.buffers().Rounded(span.size());
  if (!Suits(span, needed) || !memory.MakeRoom(size, needed.queues)) return nullptr;
  return std::make_shared<Window>(
      Window{span, memory.budget().Hold(size), needed.queues.TakeBuffer(size)});
}

}  // namespace

std::shared_ptr<const Window> FindWindow(const Placement::Request& needed) {
  if (!HasWindows(needed) || !needed.array.resident()) return nullptr;
  auto window = needed.array.resident()->FindWindow(needed.resources().position(), needed.span());
  return window && Suits(window->bytes, needed) ? window : nullptr;
}

std::shared_ptr<const Window> ObtainWindow(const Placement::Request& needed) {
  if (auto window = FindWindow(needed); window || !HasWindows(needed)) return window;
  if (!needed.array.resident()) return OpenForLoop(needed);
  ResidentArray& array = *needed.array.resident();
  const uint64_t margin = needed.span().size() / kMarginDivisor;
  const Range around{needed.span().begin - std::min(needed.span().begin, margin),
                     std::min(array.bytes(), needed.span().end + margin)};
  // Leaves room for a second array, as iterated loops read one and write another.
  const uint64_t fair = needed.resources().memory().most_held() / 2;
  const Range part = BufferSpan(needed.array, around, needed.target);
  for (const Range bytes : {Range{0, array.bytes()}, part}) {
    const bool greedy = bytes.size() > fair && bytes.size() > part.size();
    if (bytes.empty() || greedy || bytes.end < needed.span().end || !Suits(bytes, needed)) continue;
    if (auto window = array.OpenWindow(needed.queues, bytes)) return window;
  }
  return nullptr;
}

}  // namespace clutil::detail
