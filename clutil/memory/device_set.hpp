#pragma once

#include <memory>
#include <vector>

#include "launch/device_table.hpp"
#include "memory/device_resources.hpp"

namespace clutil::detail {

/// The devices of a runtime, with what the library holds on each.
struct DeviceSet : DeviceTable {
  std::vector<std::unique_ptr<DeviceResources>> resources{};  ///< As many as `limits`.
};

}  // namespace clutil::detail
