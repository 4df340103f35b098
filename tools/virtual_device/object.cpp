#include "virtual_device/object.hpp"

#include <mutex>
#include <unordered_map>

namespace virtual_device {
namespace {

struct Registry {
  std::mutex mutex;  // also guards the objects' references
  std::unordered_map<const void*, std::weak_ptr<Object>> objects;
};

// Never destroyed, as a program's static objects release theirs last of all.
Registry& TheRegistry() {
  static Registry& registry = *new Registry;
  return registry;
}

}  // namespace

Object::~Object() {
  if (!listed_) return;
  const std::scoped_lock lock(TheRegistry().mutex);
  TheRegistry().objects.erase(this);
}

std::shared_ptr<Object> Object::Find(const void* handle) {
  Registry& registry = TheRegistry();
  const std::scoped_lock lock(registry.mutex);
  const auto found = registry.objects.find(handle);
  return found == registry.objects.end() ? nullptr : found->second.lock();
}

void Object::Retain() {
  const std::scoped_lock lock(TheRegistry().mutex);
  if (!listed_) TheRegistry().objects.emplace(this, weak_from_this());
  listed_ = true;
  if (references_++ == 0) held_ = shared_from_this();
}

bool Object::Release() {
  std::shared_ptr<Object> last;  // ends after the lock
  const std::scoped_lock lock(TheRegistry().mutex);
  if (references_ == 0) return false;
  if (--references_ == 0) last = std::move(held_);
  return true;
}

cl_uint Object::references() const {
  const std::scoped_lock lock(TheRegistry().mutex);
  return references_;
}

}  // namespace virtual_device
