#include "clutil/src/process.hpp"

#include <pthread.h>

#include <atomic>
#include <mutex>

#include "clutil/devices/error.hpp"

namespace clutil::detail {
namespace {

struct Leaked {
  const void* object;
  const Leaked* next;
};

std::atomic<bool> forked = false;
std::atomic<const Leaked*> leaked = nullptr;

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

void Leak(const void* object) {
  auto* const entry = new Leaked{object, nullptr};
  entry->next = leaked.exchange(entry);
}

}  // namespace clutil::detail
