#define I get_global_id(0)

kernel void transpose(global const int* x, global int* y, int width, int height) {
  y[I * height + get_global_id(1)] = x[get_global_id(1) * width + I];
}

kernel void column_sums(global int* matrix, int width, int height) {
  for (int row = 1; row < height; ++row) matrix[row * width + I] += matrix[(row - 1) * width + I];
}

kernel void planes(global const int* x, global int* y, int n) {
  y[I] = x[(I + 1) % n];
  y[n + I] = -x[I];
}

kernel void combine(global const int* x, global int* sums, global int* least, global uint* most,
                    global int* bits, global int* flips) {
  const int value = x[I];
  atomic_add(&sums[value & 7], value);
  atomic_dec(&sums[8]);
  atomic_min(least, value);
  atomic_max(most, (uint)value);
  atomic_or(bits, 1 << (I / 256));
  atomic_xor(flips, value * value);
}

kernel void mixed_atomics(global int* y) {
  atomic_add(y, 1);
  atomic_min(y, 1 << 30);
}

kernel void strip(global const int* x, global int* y, int width) {
  int sum = get_global_id(1);
  for (int k = 0; k < 32; ++k) sum += x[k * width + I];
  y[get_global_id(1) * width + I] = sum;
}
