// Each adds x and a mark to y, for the first n indices.
#ifndef MARK
#define MARK 0
#endif
#ifdef BROKEN
#error this one is broken
#endif

kernel void add(global const int* x, global int* y, int n) {
  size_t i = get_global_id(0);
  if (i < n) y[i] += x[i] + MARK;
}

kernel void add_three(global const int* x, global int* y, int n) {
  for (size_t i = 3 * get_global_id(0); i < min(3 * get_global_id(0) + 3, (size_t)n); ++i) {
    y[i] += x[i] + MARK;
  }
}

kernel void staged_add(global const int* x, global int* y, int n) {
  local int shared[16];
  size_t i = get_global_id(0);
  shared[15 - i % 16] = i < n ? x[i] : 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (i < n) y[i] += shared[15 - i % 16] + MARK;
}

kernel void add_floats(global const float* x, global float* y, int n) {
  y[get_global_id(0)] += x[get_global_id(0)];
}

kernel void reverse(global const int* x, global int* y, int n) {
  y[n - 1 - get_global_id(0)] = x[get_global_id(0)];
}

kernel void sum(global const int* x, global int* total) { atomic_add(total, x[get_global_id(0)]); }

kernel void number(global int* y, int width) {
  size_t i = get_global_id(1) * width + get_global_id(0);
  y[i] += i;
}

kernel void describe_device(global int4* y) {
  int4 facts = (int4)(0, 0, 0, CLUTIL_VECTOR_WIDTH);
#if CLUTIL_CPU
  facts.x = 1;
#endif
#ifdef CLUTIL_GPU
  facts.y = 1;
#endif
#if CLUTIL_SHARED_MEMORY
  facts.z = 1;
#endif
  y[get_global_id(0)] = facts;
}
