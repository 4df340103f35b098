#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "clutil/scheduler/range.hpp"

namespace virtual_device {

/// A box of bytes in linear memory, whose rows do not overlap.
struct Region {
  using Triple = std::array<uint64_t, 3>;

  static Region Line(uint64_t first, uint64_t bytes) {
    return {first, {bytes, 1, 1}, bytes, bytes};
  }
  /// As the rectangular commands give one, where a pitch of 0 is the least. Refuses a bad one.
  static Region Box(const Triple& origin, const Triple& size, uint64_t row_pitch = 0,
                    uint64_t slice_pitch = 0);
  /// Refuses a null pointer.
  static Triple TripleAt(const size_t* values);

  uint64_t rows() const { return size[1] * size[2]; }
  uint64_t bytes() const { return size[0] * rows(); }
  /// Counts through all slices.
  uint64_t RowStart(uint64_t row) const {
    return first + row % size[1] * row_pitch + row / size[1] * slice_pitch;
  }
  /// From its first byte to its last. It ends at the largest number if that overflows.
  clutil::Range hull() const;
  bool dense() const { return hull().size() == bytes(); }

  uint64_t first = 0;
  Triple size{};  ///< Bytes in a row, rows in a slice, and slices.
  uint64_t row_pitch = 0;
  uint64_t slice_pitch = 0;
};

bool Overlap(const Region& a, const Region& b);
/// The two are of one size.
void CopyRegion(const std::byte* from, const Region& source, std::byte* to, const Region& target);

}  // namespace virtual_device
