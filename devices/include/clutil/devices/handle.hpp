#pragma once

#include <utility>

#include "clutil/devices/opencl.hpp"

namespace clutil {
namespace detail {

/// Whether this is a child that was forked after its parent made a runtime. It has
/// the parent's objects but none of its threads, the driver's included.
bool Forked();

template <class Raw>
struct References;

template <class Raw, auto RetainCall, auto ReleaseCall>
struct CountedBy {
  // A thread that the child lacks may have held the driver's locks.
  static void Retain(Raw raw) {
    if (!Forked()) RetainCall(raw);
  }
  static void Release(Raw raw) {
    if (!Forked()) ReleaseCall(raw);
  }
};

// clang-format off
template <> struct References<cl_context> : CountedBy<cl_context, clRetainContext, clReleaseContext> {};
template <> struct References<cl_command_queue> : CountedBy<cl_command_queue, clRetainCommandQueue, clReleaseCommandQueue> {};
template <> struct References<cl_mem> : CountedBy<cl_mem, clRetainMemObject, clReleaseMemObject> {};
template <> struct References<cl_sampler> : CountedBy<cl_sampler, clRetainSampler, clReleaseSampler> {};
template <> struct References<cl_program> : CountedBy<cl_program, clRetainProgram, clReleaseProgram> {};
template <> struct References<cl_kernel> : CountedBy<cl_kernel, clRetainKernel, clReleaseKernel> {};
template <> struct References<cl_event> : CountedBy<cl_event, clRetainEvent, clReleaseEvent> {};
// clang-format on

}  // namespace detail

/// One reference to an OpenCL object, such as a `cl_mem`. Copies share the object.
template <class Raw>
class Handle {
 public:
  Handle() = default;
  /// Takes over the caller's reference, such as the one that `clCreateBuffer` returns.
  static Handle Adopt(Raw raw) { return Handle(raw); }
  /// Adds a reference; the caller keeps its own.
  static Handle Share(Raw raw) {
    if (raw) detail::References<Raw>::Retain(raw);
    return Handle(raw);
  }

  Handle(const Handle& other) : Handle(Share(other.raw_)) {}
  Handle(Handle&& other) noexcept : raw_(other.release()) {}
  Handle& operator=(Handle other) noexcept {
    std::swap(raw_, other.raw_);
    return *this;
  }
  ~Handle() {
    if (raw_) detail::References<Raw>::Release(raw_);
  }

  Raw get() const { return raw_; }
  /// Hands the reference to the caller.
  [[nodiscard]] Raw release() { return std::exchange(raw_, nullptr); }
  explicit operator bool() const { return raw_ != nullptr; }

 private:
  explicit Handle(Raw raw) : raw_(raw) {}

  Raw raw_ = nullptr;
};

}  // namespace clutil
