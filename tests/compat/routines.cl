#include <clUtil.cl>

// `I` is from the other file, as the two are one program.
#define GROUP get_group_id(0)

kernel void logarithms(global uint* y) { y[I] = _log2(y[I]); }

kernel void scan(global uint* y) {
  local uint values[256];
  values[get_local_id(0)] = y[I];
  scanSum(values);
  y[I] = values[get_local_id(0)];
}

kernel void fold(global uint* x, uint length, global uint2* y) {
  local uint total, largest;
  sum(x + GROUP * length, &total, length);
  arrayMax(x + GROUP * length, &largest, length);
  y[I] = (uint2)(total, largest);
}

#define SORT(name)                                                                              \
  kernel void by_##name(global uint* key, global uint* val, global uint* key2, global uint* val2, \
                        uint length) {                                                          \
    local uint zeros, ones, zeros_scan[256], ones_scan[256];                                    \
    size_t at = GROUP * length;                                                                 \
    name(key + at, val + at, key2 + at, val2 + at, length, &zeros, &ones, zeros_scan, ones_scan); \
  }
SORT(radixSortLG)
SORT(radixSortGL)

constant sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;

#define REVERSE(suffix)                                                                     \
  kernel void reverse_##suffix(read_only image1d_t in, write_only image1d_t out, int count) { \
    if (I < count) write_1Dimage##suffix(out, I, read_1Dimage##suffix(in, nearest, count - 1 - I)); \
  }
REVERSE(f)
REVERSE(i)
REVERSE(ui)
