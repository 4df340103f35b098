#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <string_view>

/// Each target defines this.
void Fuzz(std::string_view input);

inline void Require(bool condition) {
  if (!condition) std::abort();
}

// NOLINTNEXTLINE(misc-definitions-in-headers): a target is one file
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  Fuzz({reinterpret_cast<const char*>(data), size});
  return 0;
}
