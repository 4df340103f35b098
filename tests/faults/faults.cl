#define I get_global_id(0)

kernel void add(int amount, global int* y) { y[I] += amount; }

kernel void copy(global const int* x, global int* y) { y[I] = x[I]; }

kernel void tally(global int* a, global int* b, global int* count) {
  a[I] += 1;
  b[I] += 2;
  atomic_inc(count);
}

kernel void reverse(global int* y, int last) { y[last - I] += I; }
