#include "devices/program_cache.hpp"
#include "fuzz/fuzz.hpp"

// Drivers crash on a damaged binary, so nothing but what was stored may pass.
void Fuzz(std::string_view input) {
  namespace detail = clutil::detail;
  const detail::CacheEntry entry{.binary = {input.begin(), input.end()}};
  const std::string sound = PackEntry("key", entry);
  Require(detail::UnpackEntry("key", sound).value().binary == entry.binary);
  Require(!detail::UnpackEntry("another key", sound));

  std::string damaged = sound;
  for (size_t i = 0; i < input.size(); ++i) damaged[i] = static_cast<char>(sound[i] ^ input[i]);
  Require(damaged == sound || !detail::UnpackEntry("key", damaged));
  detail::UnpackEntry("key", input);  // the fuzzer does find checksums, so this may succeed
}
