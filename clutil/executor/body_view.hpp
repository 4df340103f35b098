#pragma once

#include <memory>

#include "clutil/scheduler/chunk_record.hpp"
#include "executor/runtime_state.hpp"
#include "memory/resident_array.hpp"

namespace clutil::detail {

/// Some bytes of an `Array` in a buffer of a body's device, for the body's own commands: in the
/// array's window, around the host's copy, or else in a copy. No command may still use it when it
/// is destroyed.
class BodyView {
 public:
  struct Request {
    ResidentArray& array;
    Range bytes;
    uint64_t element = 1;  ///< The bytes begin a multiple of this into the buffer.
    bool write = false;
  };

  /// Makes the bytes current there, and adds what that moves to `chunk`.
  BodyView(const Request& request, RuntimeState& runtime, QueueSet& queues, ChunkRecord& chunk);

  cl_mem buffer() const { return wrapper_ ? wrapper_.get() : window_->block->buffer.get(); }
  /// How many bytes of the array precede the buffer.
  uint64_t start() const { return wrapper_ ? 0 : window_->bytes.begin; }
  /// Whether one of the two would change what the other has.
  bool ClashesWith(const Request& other) const;

  /// The commands have succeeded, so what they wrote takes effect.
  void Commit(ChunkRecord& chunk) const;

 private:
  size_t device() const { return queues_.resources().position(); }
  bool WrapHostCopy();
  std::shared_ptr<const Window> FindOrOpenWindow() const;
  std::shared_ptr<const Window> MakeCopy() const;
  uint64_t Upload() const;

  Request request_;
  RuntimeState& runtime_;
  QueueSet& queues_;
  std::shared_ptr<void> use_;
  Handle<cl_mem> wrapper_;
  std::shared_ptr<const Window> window_;
  bool resident_ = false;  // the window is the array's own
};

}  // namespace clutil::detail
