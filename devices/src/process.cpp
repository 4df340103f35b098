#include "devices/process.hpp"

#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <mutex>
#include <thread>

#include "clutil/devices/error.hpp"

namespace clutil::detail {
namespace {

struct Leaked {
  const void* object;
  const Leaked* next;
};

std::atomic<bool> forked = false;
std::atomic<const Leaked*> leaked = nullptr;
std::atomic<bool> exiting = false;
std::atomic<size_t> under_way = 0;
std::atomic<size_t> given_up = 0;
std::atomic<std::chrono::steady_clock::time_point> given_up_until;
thread_local size_t depth_in_library = 0;

// Outlasts any build, and lets a process end whose loop waits for something that will never come.
constexpr std::chrono::seconds kLongestExit{30};

void AwaitWorkUnderWay() {
  if (forked || exiting.exchange(true) || depth_in_library > 0) return;
  const auto end = std::chrono::steady_clock::now() + kLongestExit;
  const auto before = [](auto moment) { return std::chrono::steady_clock::now() < moment; };
  while (before(end) && (under_way > 0 || (given_up > 0 && before(given_up_until.load()))))
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

// A thread's own objects end before any static one, even one that a driver has only just made. Only
// for the main thread does that mean the end of the process; the others rely on `atexit`.
struct MainThread {
  ~MainThread() {
    if (gettid() == getpid()) AwaitWorkUnderWay();
  }
};
[[maybe_unused]] const bool watching_main = [] {
  thread_local const MainThread main_thread;
  return true;
}();

}  // namespace

bool Forked() { return forked; }

void RefuseAfterFork() {
  static std::once_flag watching;
  std::call_once(watching, [] { pthread_atfork(nullptr, nullptr, [] { forked = true; }); });
  if (!forked) return;
  throw Error(
      "this process was forked after its parent had started OpenCL, which does not survive that; "
      "fork before the first Runtime is made, or exec a new program");
}

UnderWay::UnderWay(bool promised) : counted_(promised || !exiting) {
  if (counted_) ++under_way;
}

// The first to end has loaded the drivers, whose handlers thus run after this one.
UnderWay::~UnderWay() {
  [[maybe_unused]] static const int watching = std::atexit(AwaitWorkUnderWay);
  if (counted_) --under_way;
}

ExitDelay::ExitDelay(std::chrono::steady_clock::time_point until) {
  given_up_until = until;
  ++given_up;
}

ExitDelay::~ExitDelay() { --given_up; }

LibraryCode::LibraryCode() {
  ++depth_in_library;
  fegetmode(&callers_mode_);
  fedisableexcept(FE_ALL_EXCEPT);
}

LibraryCode::~LibraryCode() {
  fesetmode(&callers_mode_);
  --depth_in_library;
}

void Leak(const void* object) {
  auto* const entry = new Leaked{object, nullptr};
  entry->next = leaked.exchange(entry);
}

}  // namespace clutil::detail
