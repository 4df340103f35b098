#include <clUtil.cl>

kernel void logarithms(global uint* out, uint first, uint count) {
  if (get_global_id(0) < count) out[get_global_id(0)] = _log2(first + get_global_id(0));
}
