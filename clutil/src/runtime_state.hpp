#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "clutil/src/executor/worker.hpp"
#include "clutil/src/model_store.hpp"
#include "clutil/src/settings.hpp"
#include "clutil/src/trace/tracer.hpp"
#include "devices/src/program_cache.hpp"

namespace clutil::detail {

/// What a `Runtime` and everything made from it share.
struct RuntimeState {
  RuntimeState(std::vector<Device> chosen, Settings given);
  ~RuntimeState();

  const std::vector<Device> devices;
  const Settings settings;
  const ProgramCache programs;
  ModelStore models;
  std::optional<Tracer> tracer;
  std::vector<uint64_t> capacities;  ///< The bytes that the library may allocate on each device.
  std::vector<std::unique_ptr<WorkerPool>> pools;  ///< One per device.
};

}  // namespace clutil::detail
