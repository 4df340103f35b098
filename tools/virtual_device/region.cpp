#include "virtual_device/region.hpp"

#include <cstring>

#include "scheduler/rounding.hpp"
#include "virtual_device/entry.hpp"

namespace virtual_device {
namespace {

using clutil::detail::SaturatedProduct, clutil::detail::SaturatedSum;

uint64_t OffsetOf(const Region::Triple& position, uint64_t row_pitch, uint64_t slice_pitch) {
  return SaturatedSum(position[0], SaturatedSum(SaturatedProduct(position[1], row_pitch),
                                                SaturatedProduct(position[2], slice_pitch)));
}

}  // namespace

Region Region::Box(const Triple& origin, const Triple& size, uint64_t row_pitch,
                   uint64_t slice_pitch) {
  if (row_pitch == 0) row_pitch = size[0];
  const uint64_t slice = SaturatedProduct(size[1], row_pitch);
  if (slice_pitch == 0) slice_pitch = slice;
  Require(size[0] > 0 && size[1] > 0 && size[2] > 0, CL_INVALID_VALUE);
  Require(row_pitch >= size[0] && slice_pitch >= slice, CL_INVALID_VALUE);
  const Region box{OffsetOf(origin, row_pitch, slice_pitch), size, row_pitch, slice_pitch};
  Require(box.hull().end <= PTRDIFF_MAX, CL_INVALID_VALUE);
  return box;
}

Region::Triple Region::TripleAt(const size_t* values) {
  Require(values != nullptr, CL_INVALID_VALUE);
  return {values[0], values[1], values[2]};
}

clutil::Range Region::hull() const {
  const uint64_t span = OffsetOf({size[0], size[1] - 1, size[2] - 1}, row_pitch, slice_pitch);
  return {first, SaturatedSum(first, span)};
}

bool Overlap(const Region& a, const Region& b) {
  for (uint64_t i = 0, j = 0; i < a.rows() && j < b.rows();) {
    if (a.RowStart(i) + a.size[0] <= b.RowStart(j)) {
      ++i;
    } else if (b.RowStart(j) + b.size[0] <= a.RowStart(i)) {
      ++j;
    } else {
      return true;
    }
  }
  return false;
}

// A buffer may be read into the very memory that it was made around.
void CopyRegion(const std::byte* from, const Region& source, std::byte* to, const Region& target) {
  const bool at_once = source.dense() && target.dense();
  for (uint64_t row = 0; row < (at_once ? 1 : source.rows()); ++row) {
    std::memmove(to + target.RowStart(row), from + source.RowStart(row),
                 at_once ? source.bytes() : source.size[0]);
  }
}

}  // namespace virtual_device
