#pragma once

#include <memory>

#include "virtual_device/entry.hpp"

namespace virtual_device {

/// What a handle stands for. It lives while the program has a reference to it, or another object
/// or a command needs it. Handles are looked up and never followed, so a bad one cannot crash.
class Object : public std::enable_shared_from_this<Object> {
 public:
  Object() = default;
  Object(const Object&) = delete;
  Object& operator=(const Object&) = delete;
  virtual ~Object();

  /// Null unless it is the handle of a living object.
  static std::shared_ptr<Object> Find(const void* handle);

  /// Gives the program a reference. The first makes the handle valid.
  void Retain();
  /// False if the program has none.
  bool Release();
  cl_uint references() const;

 private:
  bool listed_ = false;
  cl_uint references_ = 0;
  std::shared_ptr<Object> held_;  // while it has references
};

/// An object whose handles have the type `Raw`, and the status for a bad one.
template <class Raw, cl_int Invalid>
class ObjectOf : public Object {
 public:
  using Handle = Raw;
  static constexpr cl_int kInvalid = Invalid;

  Handle handle() { return reinterpret_cast<Handle>(static_cast<Object*>(this)); }
  /// The handle, with a reference for the program.
  Handle Publish() {
    Retain();
    return handle();
  }
};

/// A parameter that takes a handle, and refuses a bad one.
template <class T>
struct Valid : std::shared_ptr<T> {
  // NOLINTNEXTLINE(google-explicit-constructor)
  Valid(typename T::Handle handle, cl_int otherwise = T::kInvalid)
      : std::shared_ptr<T>(std::dynamic_pointer_cast<T>(Object::Find(handle))) {
    Require(this->get() != nullptr, otherwise);
  }
};

template <class T>
void RetainObject(const Valid<T>& object) {
  object->Retain();
}

template <class T>
void ReleaseObject(const Valid<T>& object) {
  Require(object->Release(), T::kInvalid);
}

}  // namespace virtual_device
