#include "clutil/per_device.hpp"

#include <algorithm>
#include <list>
#include <mutex>

namespace clutil::detail {

struct DeviceValues::State {
  struct Entry {
    explicit Entry(Device owner) : device(std::move(owner)) {}

    Device device;
    std::mutex making;  // its own, so that one device's set-up does not delay another's
    std::shared_ptr<void> value;
  };

  std::function<std::shared_ptr<void>(const Device&)> make;
  std::mutex mutex;
  std::list<Entry> entries;
};

DeviceValues::DeviceValues(std::function<std::shared_ptr<void>(const Device&)> make)
    : state_(std::make_shared<State>()) {
  state_->make = std::move(make);
}

void* DeviceValues::For(const Device& device) const {
  std::unique_lock lock(state_->mutex);
  auto entry = std::ranges::find(state_->entries, device, &State::Entry::device);
  if (entry == state_->entries.end()) entry = state_->entries.emplace(entry, device);
  lock.unlock();

  const std::scoped_lock making(entry->making);
  if (!entry->value) entry->value = state_->make(device);
  return entry->value.get();
}

}  // namespace clutil::detail
