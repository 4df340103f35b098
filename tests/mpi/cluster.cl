kernel void accumulate(int a, global const int* x, global int* y) {
  size_t i = get_global_id(0);
  y[i] += a * x[i];
}

kernel void neighbours(global const int* x, global const int* table, global int* y, int n) {
  int i = get_global_id(0);
  y[i] = x[max(i - 2, 0)] + x[min(i + 1, n - 1)] + table[i % 7];
}

kernel void count(global const int* x, global int* bins) { atomic_inc(&bins[x[get_global_id(0)] % 4]); }

kernel void reverse(global const int* x, global int* y, int n) {
  int i = get_global_id(0);
  y[2 * (n - 1 - i)] = x[i];
}

kernel void place(global int* y, int width) {
  y[get_global_id(1) * width + get_global_id(0)] = get_global_id(1) * 1000 + get_global_id(0);
}

#ifdef GROUP
__attribute__((reqd_work_group_size(GROUP, 1, 1)))
#endif
kernel void fixed(global int* y) { y[get_global_id(0)] = get_global_id(0); }
