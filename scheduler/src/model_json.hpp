#pragma once

#include <cstddef>
#include <stdexcept>
#include <string>
#include <string_view>

#include "scheduler/model.hpp"

namespace clutil::detail {

/// `WriteModel` never returns more than this, and `ReadModel` refuses more.
inline constexpr size_t kMaxModelBytes = size_t{16} << 20;

/// The text is not a model.
class DamagedModel : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The text is a model in a later version of the format, and should not be overwritten.
class NewerModel : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The model as versioned JSON.
std::string WriteModel(const LoopModel& model);

/// Reads what `WriteModel` wrote. Throws `DamagedModel` or `NewerModel`.
LoopModel ReadModel(std::string_view text);

}  // namespace clutil::detail
