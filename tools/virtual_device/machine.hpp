#pragma once

#include <memory>
#include <optional>
#include <string>

#include "clutil/devices/queue.hpp"
#include "clutil/runtime.hpp"
#include "threads/task_queue.hpp"
#include "virtual_device/summary.hpp"

namespace virtual_device {

namespace detail = clutil::detail;

/// The real devices behind the virtual one, which are its *members*. Thread-safe.
class Machine {
 public:
  /// Made on first use and never destroyed. Throws `clutil::Error` if there is no device.
  static Machine& Get();

  const clutil::Runtime& runtime() const { return runtime_; }
  /// Whether any member keeps parts of buffers in memory of its own.
  bool has_device_memory() const;
  detail::ThreadPool& threads() const { return *threads_; }
  /// Calls the program's callbacks, in order.
  detail::TaskQueue& callbacks() { return callbacks_; }
  /// Null unless one was asked for.
  Summary* summary() { return summary_ ? &*summary_ : nullptr; }

  /// The position of the member that runs all kernels with images or samplers, if any can.
  std::optional<size_t> image_member() const { return image_member_; }
  /// Refuses the call if there is none.
  const clutil::Device& ImageDevice() const;
  const clutil::Queue& image_queue() const { return *image_queue_; }

  /// Those that all members have, and that need nothing but a compiler.
  const std::string& extensions() const { return extensions_; }
  /// Code to precede a program, which hides the extensions that only some members have.
  const std::string& prelude() const { return prelude_; }

 private:
  Machine();
  void ChooseImageMember();
  void ChooseExtensions();
  void End();

  clutil::Runtime runtime_;
  std::shared_ptr<detail::ThreadPool> threads_ = detail::ThreadPool::Shared();
  detail::TaskQueue callbacks_;
  std::optional<Summary> summary_;
  std::optional<size_t> image_member_;
  std::optional<clutil::Queue> image_queue_;
  std::string extensions_;
  std::string prelude_;
};

}  // namespace virtual_device
