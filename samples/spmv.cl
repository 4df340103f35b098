kernel void spmv(global const uint* starts, global const uint* columns, global const float* values,
                 global const float* x, global float* y) {
  size_t row = get_global_id(0);
  float sum = 0;
  for (uint j = starts[row]; j < starts[row + 1]; ++j) sum += values[j] * x[columns[j]];
  y[row] = sum;
}
