#include "launch/host_bytes.hpp"

#include <algorithm>
#include <cstring>

#include "scheduler/range_set.hpp"

namespace clutil::detail {
namespace {

// A copy of known size is one instruction; a call to memcpy for each short run is ten times that.
template <size_t Bytes>
void CopyRuns(std::byte* to, uint64_t to_pitch, const std::byte* from, uint64_t from_pitch,
              uint64_t count, uint64_t bytes) {
  for (uint64_t i = 0; i < count; ++i) {
    std::memcpy(to + i * to_pitch, from + i * from_pitch, Bytes != 0 ? Bytes : bytes);
  }
}

auto RunCopier(uint64_t bytes) {
  switch (bytes) {
    case 1:
      return CopyRuns<1>;
    case 2:
      return CopyRuns<2>;
    case 4:
      return CopyRuns<4>;
    case 8:
      return CopyRuns<8>;
    case 12:
      return CopyRuns<12>;
    case 16:
      return CopyRuns<16>;
    default:
      return CopyRuns<0>;
  }
}

// Calls `copy(address, offset, count, bytes)` for the rest of the first run, the whole runs, and
// the start of the last.
template <class Copy>
void ForEachStretch(const HostBytes& host, const Copy& copy) {
  for (Range rest = host.bytes; !rest.empty();) {
    const uint64_t bytes =
        host.contiguous() ? rest.size() : std::min(rest.size(), host.run - rest.begin % host.run);
    const uint64_t count = bytes == host.run ? rest.size() / bytes : 1;
    copy(host.Address(rest.begin), rest.begin - host.bytes.begin, count, bytes);
    rest.begin += count * bytes;
  }
}

}  // namespace

HostBytes HostBytes::Part(uint64_t offset, uint64_t count) const {
  const uint64_t begin = std::min(bytes.begin + offset, bytes.end);
  return {array, {begin, begin + std::min(count, bytes.end - begin)}, run, pitch, lock};
}

Range HostBytes::addresses() const {
  if (bytes.empty()) return {};
  return {reinterpret_cast<uintptr_t>(front()),
          reinterpret_cast<uintptr_t>(Address(bytes.end - 1)) + 1};
}

void HostBytes::PackInto(std::byte* dense) const {
  ForEachStretch(*this, [&](const std::byte* from, uint64_t offset, uint64_t count, uint64_t each) {
    RunCopier(each)(dense + offset, each, from, pitch, count, each);
  });
}

void HostBytes::UnpackFrom(const std::byte* dense) const {
  ForEachStretch(*this, [&](std::byte* to, uint64_t offset, uint64_t count, uint64_t each) {
    RunCopier(each)(to, pitch, dense + offset, each, count, each);
  });
}

bool MayOverlap(const HostBytes& a, const HostBytes& b) {
  if (Overlap(a.addresses(), b.addresses()).empty()) return false;
  if (a.pitch != b.pitch || a.run == a.pitch || b.run == b.pitch) return true;
  const auto phase = [](const HostBytes& x) {
    return reinterpret_cast<uintptr_t>(x.array) % x.pitch;
  };
  const uint64_t b_after_a = (phase(b) + a.pitch - phase(a)) % a.pitch;
  return b_after_a < a.run || b_after_a + b.run > a.pitch;
}

}  // namespace clutil::detail
