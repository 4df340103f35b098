// What kernels get from #include <clUtil.cl>.
#ifndef CLUTIL_CL_INCLUDED
#define CLUTIL_CL_INCLUDED

// A 1D image is a 2D image, filled row by row.
#define image1d_t image2d_t

#ifdef __IMAGE_SUPPORT__
#define CLUTIL_1D_ACCESS(suffix, pixel)                                              \
  pixel read_1Dimage##suffix(read_only image2d_t image, sampler_t sampler, int i) {  \
    int width = get_image_width(image);                                              \
    return read_image##suffix(image, sampler, (int2)(i % width, i / width));         \
  }                                                                                  \
  void write_1Dimage##suffix(write_only image2d_t image, int i, pixel value) {       \
    int width = get_image_width(image);                                              \
    write_image##suffix(image, (int2)(i % width, i / width), value);                 \
  }
CLUTIL_1D_ACCESS(f, float4)
CLUTIL_1D_ACCESS(i, int4)
CLUTIL_1D_ACCESS(ui, uint4)
#endif

// Rounded down; 0 for 0.
uint _log2(uint n) { return 31 - clz(n | 1); }

// All work-items of a group, which may have any size and shape, call each routine below together.
// It sees what they wrote before the call, and they all see its result.

#define CLUTIL_SYNC() barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)

uint clutil_group_size(void) { return get_local_size(0) * get_local_size(1) * get_local_size(2); }

uint clutil_local_id(void) {
  return get_local_id(0) + get_local_size(0) * (get_local_id(1) + get_local_size(1) * get_local_id(2));
}

// The inclusive running sum of one value for each work-item, after Hillis and Steele (1986).
void scanSum(local uint* values) {
  uint me = clutil_local_id();
  CLUTIL_SYNC();
  for (uint reach = 1; reach < clutil_group_size(); reach *= 2) {
    uint before = me >= reach ? values[me - reach] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    values[me] += before;
    barrier(CLK_LOCAL_MEM_FENCE);
  }
}

void clutil_clear(local uint* value) {
  CLUTIL_SYNC();
  if (clutil_local_id() == 0) *value = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
}

void sum(global const uint* a, local uint* total, uint length) {
  clutil_clear(total);
  uint mine = 0;
  for (size_t i = clutil_local_id(); i < length; i += clutil_group_size()) mine += a[i];
  atomic_add(total, mine);
  CLUTIL_SYNC();
}

void arrayMax(global const uint* a, local uint* largest, uint length) {
  clutil_clear(largest);
  uint mine = 0;
  for (size_t i = clutil_local_id(); i < length; i += clutil_group_size()) mine = max(mine, a[i]);
  atomic_max(largest, mine);
  CLUTIL_SYNC();
}

// Moves the pairs whose key has a 0 at `bit`, after an exclusive or with `flip`, to the front. Each
// work-item has one run of them, so a pass needs a single scan.
void clutil_split(global const uint* key, global const uint* value, global uint* key_out,
                  global uint* value_out, uint length, uint bit, uint flip, local uint* counts) {
  uint me = clutil_local_id(), size = clutil_group_size();
  uint begin = (ulong)length * me / size, end = (ulong)length * (me + 1) / size;
  uint zeros = 0;
  for (uint i = begin; i < end; ++i) zeros += (~(key[i] ^ flip) >> bit) & 1;
  counts[me] = zeros;
  scanSum(counts);
  uint next_zero = counts[me] - zeros;
  uint next_one = counts[size - 1] + begin - next_zero;
  for (uint i = begin; i < end; ++i) {
    uint to = ((key[i] ^ flip) >> bit) & 1 ? next_one++ : next_zero++;
    key_out[to] = key[i];
    value_out[to] = value[i];
  }
  CLUTIL_SYNC();
}

// Passes come in pairs, so that the result ends where it began.
void clutil_radix_sort(global uint* key, global uint* value, global uint* key_spare,
                       global uint* value_spare, uint length, uint flip, local uint* largest,
                       local uint* counts) {
  arrayMax(key, largest, length);
  uint top = _log2(*largest);
  for (uint bit = 0; bit <= top; bit += 2) {
    clutil_split(key, value, key_spare, value_spare, length, bit, flip, counts);
    clutil_split(key_spare, value_spare, key, value, length, bit + 1, flip, counts);
  }
}

// Stable sorts by key: least to greatest, and greatest to least.
void radixSortLG(global uint* key, global uint* val, global uint* keyTmp, global uint* valTmp,
                 uint len, local uint* zerosIndex, local uint* onesIndex, local uint* zerosScan,
                 local uint* onesScan) {
  clutil_radix_sort(key, val, keyTmp, valTmp, len, 0, zerosIndex, zerosScan);
}

void radixSortGL(global uint* key, global uint* val, global uint* keyTmp, global uint* valTmp,
                 uint len, local uint* zerosIndex, local uint* onesIndex, local uint* zerosScan,
                 local uint* onesScan) {
  clutil_radix_sort(key, val, keyTmp, valTmp, len, ~0u, zerosIndex, zerosScan);
}

#endif
