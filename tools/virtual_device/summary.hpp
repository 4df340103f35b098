#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <string>

#include "clutil/report.hpp"

namespace virtual_device {

/// What `clutil run --report` prints: for each kernel what was split, what was not, and why.
/// Thread-safe.
class Summary {
 public:
  void Add(const clutil::Report& launch);
  std::string Text() const;

 private:
  struct KernelTotal {
    uint64_t launches = 0;
    uint64_t split = 0;
    std::map<std::string, uint64_t> why_whole;
    clutil::Report sum;
  };

  mutable std::mutex mutex_;
  std::map<std::string, KernelTotal> kernels_;
};

}  // namespace virtual_device
