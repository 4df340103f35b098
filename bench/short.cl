// Kernels for short, repeated loops.

kernel void light(global const uint* x, global uint* y, uint n) {
  size_t i = get_global_id(0);
  y[i] = x[i] * 3 + 1;
}

kernel void heavy(global const uint* x, global uint* y, uint n) {
  size_t i = get_global_id(0);
  uint v = x[i];
  for (int j = 0; j < 40; ++j) v = (v ^ v >> 7) * 747796405u + j;
  y[i] = v;
}

kernel void halo(global const uint* x, global uint* y, uint n) {
  size_t i = get_global_id(0);
  y[i] = x[i] + (i > 0 ? x[i - 1] : 1) * 3 + (i + 1 < n ? x[i + 1] : 2) * 5;
}

// On rows of 256.

kernel void map(global const uint* x, global uint* y, uint height) {
  size_t i = get_global_id(1) * 256 + get_global_id(0);
  y[i] = x[i] * 3 + 1;
}

kernel void stencil(global const uint* x, global uint* y, uint height) {
  size_t row = get_global_id(1), i = row * 256 + get_global_id(0);
  y[i] = x[i] + (row > 0 ? x[i - 256] : 1) * 3 + (row + 1 < height ? x[i + 256] : 2) * 5;
}

// One time step, on 512 x 512.

#define HERE (get_global_id(1) * 512 + get_global_id(0))

kernel void down(global const uint* h, global uint* u) {
  if (get_global_id(1) > 0) u[HERE] += h[HERE] - h[HERE - 512];
}

kernel void across(global const uint* h, global uint* v) {
  if (get_global_id(0) > 0) v[HERE] += h[HERE] ^ h[HERE - 1];
}

kernel void combine(global const uint* u, global const uint* v, global uint* h) {
  if (get_global_id(1) < 511) h[HERE] += u[HERE + 512] * 3 + v[HERE];
}
