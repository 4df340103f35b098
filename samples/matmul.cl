// c = a * b, for matrices of n by n. Each square work-group shares one tile of each at a time.
kernel void matmul(global const float* a, global const float* b, global float* c, uint n,
                   local float* tile_a, local float* tile_b) {
  size_t column = get_global_id(0), row = get_global_id(1);
  size_t x = get_local_id(0), y = get_local_id(1), side = get_local_size(0);
  float sum = 0;
  for (size_t k = 0; k < n; k += side) {
    tile_a[y * side + x] = row < n && k + x < n ? a[row * n + k + x] : 0;
    tile_b[y * side + x] = column < n && k + y < n ? b[(k + y) * n + column] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (size_t i = 0; i < side; ++i) sum += tile_a[y * side + i] * tile_b[i * side + x];
    barrier(CLK_LOCAL_MEM_FENCE);
  }
  if (row < n && column < n) c[row * n + column] = sum;
}
