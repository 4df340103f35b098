#include "virtual_device/storage.hpp"

#include <cstring>
#include <utility>
#include <vector>

#include "devices/calls.hpp"
#include "memory/resident_array.hpp"
#include "virtual_device/machine.hpp"

namespace virtual_device {

Storage::Storage(uint64_t bytes, std::byte* own_memory) : size_(bytes), host_(own_memory) {
  if (own_memory != nullptr && !Machine::Get().has_device_memory()) return;
  array_.emplace(Machine::Get().runtime(), bytes, detail::DataTypeOf<char>());
  unread_ = std::exchange(host_, array_->Describe().data);
}

std::byte* Storage::Lend(const Region& region, Mode mode) {
  Prepare(mode != Mode::kIn);
  return LendArray(region, mode);
}

// The mutex keeps loops away, so the loan need not be kept.
std::byte* Storage::LendArray(const Region& region, Mode mode) {
  if (array_)
    array_->Lend(region.hull(), mode == Mode::kOut && !region.dense() ? Mode::kInOut : mode);
  return host_;
}

bool Storage::IsAtHome(const Region& region) const {
  return !array_ || array_->Describe().resident->IsAtHome({region.hull()});
}

detail::ArrayArgument Storage::Describe() {
  Prepare(/*write=*/true);
  return array_ ? array_->Describe() : detail::ArrayArgument{.data = host_, .bytes = size_};
}

void Storage::NoteUse(std::shared_ptr<const RealImage> image, bool written) {
  if (image != image_ && !written && image_is_newer_) return;
  if (image != image_) Prepare(/*write=*/false);
  image_ = std::move(image);
  image_is_newer_ |= written;
}

void Storage::Prepare(bool write) {
  if (const std::byte* const first = std::exchange(unread_, nullptr))
    std::memcpy(LendArray(Region::Line(0, size_), Mode::kOut), first, size_);
  if (image_is_newer_) {
    const Region& region = image_->region;
    std::vector<std::byte> pixels(region.bytes());
    const std::array<size_t, 3> origin{};
    detail::Check(clEnqueueReadImage(Machine::Get().image_queue().get(), image_->handle.get(),
                                     CL_TRUE, origin.data(), image_->pixels.data(), 0, 0,
                                     pixels.data(), 0, nullptr, nullptr),
                  "read an image");
    CopyRegion(pixels.data(), Region::Box({}, region.size), LendArray(region, Mode::kOut), region);
    image_is_newer_ = false;
  }
  if (write) image_.reset();
}

}  // namespace virtual_device
