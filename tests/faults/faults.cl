#define I get_global_id(0)

kernel void add(int amount, global int* y) { y[I] += amount; }

kernel void copy(global const int* x, global int* y) { y[I] = x[I]; }

kernel void tally(global int* a, global int* b, global int* count) {
  a[I] += 1;
  b[I] += 2;
  atomic_inc(count);
}

kernel void evens(global int* y) { if (I % 2 == 0) y[I] = 7; }

kernel void prints(global int* y) {
  if (y[I] == 99) printf("99\n");
}

kernel void reverse(global int* y, int last) { y[last - I] += I; }

kernel void smear(global const int* x, global int* y, int last) {
  const int i = I;
  y[i] = (x[max(i - 1, 0)] + 3 * x[i] + x[min(i + 1, last)]) % 1009;
}

kernel void blend(global const int* x, global int* y) { y[I] = (2 * y[I] + x[I]) % 1009; }

kernel void gather(global const int* from, global const int* x, global int* y) {
  y[I] = x[from[I]];
}

kernel void scatter(global const int* to, global const int* x, global int* y) { y[to[I]] += x[I]; }

kernel void histogram(global const int* x, global int* bins) { atomic_inc(&bins[x[I] & 63]); }

kernel void red(global int* y, int last) {
  const int i = 2 * I;
  y[i] = (y[i] + y[max(i - 1, 1)] + y[min(i + 1, last)]) % 1009;
}

kernel void tickets(global int* next, global int* y) { y[I] = atomic_inc(next); }
