#include "virtual_device/machine.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "api/internals.hpp"
#include "virtual_device/entry.hpp"

namespace virtual_device {
namespace {

constexpr std::string_view kLanguageExtensions[] = {"cl_khr_3d_image_writes",
                                                    "cl_khr_byte_addressable_store",
                                                    "cl_khr_fp16",
                                                    "cl_khr_fp64",
                                                    "cl_khr_global_int32_base_atomics",
                                                    "cl_khr_global_int32_extended_atomics",
                                                    "cl_khr_int64_base_atomics",
                                                    "cl_khr_int64_extended_atomics",
                                                    "cl_khr_local_int32_base_atomics",
                                                    "cl_khr_local_int32_extended_atomics"};

}  // namespace

Machine& Machine::Get() {
  static Machine& machine = *new Machine;
  [[maybe_unused]] static const int ending = std::atexit([] { machine.End(); });
  return machine;
}

Machine::Machine() {
  if (runtime_.devices().empty()) throw clutil::Error("no device is selected", CL_DEVICE_NOT_FOUND);
  const char* const report = std::getenv("CLUTIL_RUN_REPORT");
  if (report != nullptr && *report != '\0') summary_.emplace();
  ChooseImageMember();
  ChooseExtensions();
}

bool Machine::has_device_memory() const { return detail::Internals::Of(runtime_)->HasWindows(); }

const clutil::Device& Machine::ImageDevice() const {
  Require(image_member_.has_value(), CL_INVALID_OPERATION);
  return runtime_.devices()[*image_member_];
}

// A GPU has units for filtering, and the one with the most memory is likely the fastest.
void Machine::ChooseImageMember() {
  const auto merit = [](const clutil::Device& device) {
    const clutil::DeviceInfo& info = device.info();
    return std::tuple(info.has_images, info.type == clutil::DeviceType::kGpu,
                      !info.shares_host_memory, info.memory_bytes, info.compute_units);
  };
  const auto best = std::ranges::max_element(runtime_.devices(), {}, merit);
  if (!best->info().has_images) return;
  image_member_ = static_cast<size_t>(best - runtime_.devices().begin());
  image_queue_.emplace(*best);
}

// Host code and kernels must agree, as on whether `real` is a double.
void Machine::ChooseExtensions() {
  for (const std::string_view name : kLanguageExtensions) {
    const auto has = [&](const clutil::Device& device) { return device.info().Supports(name); };
    if (std::ranges::all_of(runtime_.devices(), has)) {
      extensions_ += fmt::format("{}{}", extensions_.empty() ? "" : " ", name);
    } else if (std::ranges::any_of(runtime_.devices(), has)) {
      prelude_ += fmt::format("#undef {}\n", name);
    }
  }
}

void Machine::End() {
  if (detail::Forked()) return;
  detail::Internals::Of(runtime_)->models.Close();
  if (summary_) std::fputs(summary_->Text().c_str(), stderr);
}

}  // namespace virtual_device
