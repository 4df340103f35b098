#pragma once

#include <string>
#include <vector>

namespace clutil::detail {

/// What loops have shown about one device.
struct DeviceModel {
  std::string name;  ///< As in `DeviceState`; equal devices are told apart by their order.
};

/// What runs of one loop have shown, whatever their sizes.
struct LoopModel {
  std::vector<DeviceModel> devices;
};

}  // namespace clutil::detail
