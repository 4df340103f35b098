#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "memory/placement.hpp"

namespace clutil::detail {

/// The copies of `Whole` inputs that a body's launches have sent to one device, so that each is
/// sent once per loop. A body may reuse an address for other data, so contents are compared too.
class WholeCache {
 public:
  std::shared_ptr<const Placement> Get(const Placement::Request& request, Transfer& upload);
  void Clear() { entries_.clear(); }

 private:
  struct Entry {
    const std::byte* data;
    size_t hash;
    std::shared_ptr<const Placement> copy;
  };

  std::vector<Entry> entries_;  // least recently used first
};

}  // namespace clutil::detail
