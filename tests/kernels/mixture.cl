// Uses every kind of access at once. `shape` is the loop's size and offset; `use` is the elements
// per work-item of `counts`, the halo before and after, and the number of elements in `x`.
kernel void mixture(ulong4 shape, ulong4 use, ulong row, global const uint* x,
                    global const uint* table, global const uint* starts, global uint* y,
                    global uint* counts, global uint* ragged, global uint* bins, uint dimensions) {
  const ulong id[3] = {get_global_id(0), get_global_id(1), get_global_id(2)};
  const ulong size[3] = {shape.x, shape.y, shape.z};
  const uint split = dimensions - 1;
  for (uint d = 0; d < 3; ++d) {
    if (id[d] >= size[d] + (d == split ? shape.w : 0)) return;
  }
  const ulong i = (id[2] * size[1] + id[1]) * size[0] + id[0];

  uint value = x[i];
  if (i >= use.y * row) value = value * 31 + x[i - use.y * row];
  if (i + use.z * row < use.w) value = value * 31 + x[i + use.z * row];
  value ^= table[value % 97];

  y[i] = value;
  for (ulong k = 0; k < use.x; ++k) counts[i * use.x + k] += value + k;
  if (i % row == 0) {
    for (uint j = starts[id[split]]; j < starts[id[split] + 1]; ++j) ragged[j] = value + j;
  }
  atomic_add(&bins[value % 7], value);
}
