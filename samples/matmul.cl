// c = a * b, for matrices of n by n, in three ways.

kernel void plain(global const float* a, global const float* b, global float* c, uint n) {
  size_t column = get_global_id(0), row = get_global_id(1);
  float sum = 0;
  for (size_t k = 0; k < n; ++k) sum += a[row * n + k] * b[k * n + column];
  c[row * n + column] = sum;
}

// For CPUs: each work-item keeps 4 rows of 16 results in vector registers.
kernel void blocked(global const float* a, global const float* b, global float* c, uint n) {
  size_t column = 16 * get_global_id(0), row = 4 * get_global_id(1);
  if (column + 16 > n || row + 4 > n) {
    for (size_t y = row; y < min(row + 4, (size_t)n); ++y) {
      for (size_t x = column; x < min(column + 16, (size_t)n); ++x) {
        float sum = 0;
        for (size_t k = 0; k < n; ++k) sum += a[y * n + k] * b[k * n + x];
        c[y * n + x] = sum;
      }
    }
    return;
  }
  float16 sums[4] = {0, 0, 0, 0};
  for (size_t k = 0; k < n; ++k) {
    float16 line = vload16(0, b + k * n + column);
#pragma unroll
    for (int y = 0; y < 4; ++y) sums[y] += a[(row + y) * n + k] * line;
  }
#pragma unroll
  for (int y = 0; y < 4; ++y) vstore16(sums[y], 0, c + (row + y) * n + column);
}

// For GPUs: each work-group of SIDE by SIDE shares one tile of a and of b at a time.
#ifdef SIDE
kernel void tiled(global const float* a, global const float* b, global float* c, uint n) {
  local float tile_a[SIDE][SIDE], tile_b[SIDE][SIDE];
  size_t column = get_global_id(0), row = get_global_id(1);
  size_t x = column % SIDE, y = row % SIDE;
  float sum = 0;
  for (size_t k = 0; k < n; k += SIDE) {
    tile_a[y][x] = row < n && k + x < n ? a[row * n + k + x] : 0;
    tile_b[y][x] = column < n && k + y < n ? b[(k + y) * n + column] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (int i = 0; i < SIDE; ++i) sum += tile_a[y][i] * tile_b[i][x];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (row < n && column < n) c[row * n + column] = sum;
}
#endif
