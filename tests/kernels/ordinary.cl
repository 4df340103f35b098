// Kernels as people write them, to be run with nothing declared.

#define I get_global_id(0)

kernel void periodic(global int* x, global int* y, int n) { y[I] = x[(I + n - 1) % n] + x[(I + 1) % n]; }

kernel void sparse(global const int* x, global int* y) { if (x[I] % 3 == 0) y[I] = 1; }

kernel void gather(global const int* x, global const int* from, global int* y) { y[I] = x[from[I]]; }

kernel void scatter(global const int* to, global int* y) { y[to[I]] = I; }

kernel void optional(global const int* mask, global const int* unused, global int* y) {
  y[I] = (mask ? mask[I] : 5) + (unused ? 10 : 0);
}

kernel void red_black(global int* grid, int side, int colour) {
  int x = I, y = get_global_id(1), p = y * side + x;
  if ((x + y) % 2 == colour && x > 0 && y > 0 && x < side - 1 && y < side - 1)
    grid[p] = (grid[p - 1] + grid[p + 1] + grid[p - side] + grid[p + side]) % 1000;
}

kernel void eliminate(global int* a, int side) { a[(get_global_id(1) + 1) * side + I] -= a[I]; }

kernel void triples(global int* y, int n) {
  for (int j = 3 * I; j < 3 * I + 3; ++j) if (j < n) y[j] = j;
}

kernel void where(global int* y) {
  size_t x = I - get_global_offset(0), row = get_global_id(1) - get_global_offset(1);
  size_t plane = get_global_id(2) - get_global_offset(2);
  y[(plane * get_global_size(1) + row) * get_global_size(0) + x] =
      I + 100 * get_global_id(1) + 10000 * get_global_id(2) + 1000000 * get_work_dim();
}

kernel void scribble(global int* x, global int* y) {
  if (x[I] % 2 == 0) x[I] = -1;
  y[I] = x[I];
}

kernel void wide(global const int* x, global int* y) { ((global int16*)y)[I] = ((global const int16*)x)[I] + 1; }

kernel void tickets(global int* next, global int* y) { y[I] = atomic_inc(next); }

kernel void own_counter(global int* y) { atomic_add(&y[I], 2); }

// PoCL defines the first macro and not the second, and clang alone does the opposite.
kernel void by_macro(global const int* x, global int* y, int n) {
#if defined(__OPENCL_VERSION__) && __OPENCL_VERSION__ >= 110 && !defined(__SPIR64__) && __has_builtin(__builtin_assume)
  y[I] = x[min((int)I + 9, n - 1)];
#else
  y[I] = x[I];
#endif
}

kernel void by_device(global const int* x, global int* y, int n) {
#ifdef CLUTIL_GPU
  y[I] = x[min((int)I + 9, n - 1)] - min((int)I + 9, n - 1);
#else
  y[I] = x[I] - I;
#endif
}
