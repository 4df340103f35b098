#pragma once

#include <memory>
#include <vector>

#include "clutil/src/executor/worker.hpp"
#include "clutil/src/model_store.hpp"
#include "clutil/src/settings.hpp"
#include "devices/src/program_cache.hpp"

namespace clutil::detail {

/// What a `Runtime` and everything made from it share.
struct RuntimeState {
  RuntimeState(std::vector<Device> chosen, const Settings& settings);

  const std::vector<Device> devices;
  const AnyPolicy policy;
  const ProgramCache programs;
  ModelStore models;
  SharedHost host;
  std::vector<uint64_t> capacities;  ///< The bytes that the library may allocate on each device.
  std::vector<std::unique_ptr<WorkerPool>> pools;  ///< One per device.
};

}  // namespace clutil::detail
