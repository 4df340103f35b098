// Each is right under some promise, and is tested under a wrong one. `zero` holds 0, which hides an
// index from the analysis.

#define I (get_global_id(0) + *zero)
#define ZERO global const int* zero

kernel void shift(global int* y, ZERO) { y[I + 1] = 7; }

kernel void pairs(global int* y, ZERO) { y[2 * I] = y[2 * I + 1] = 7; }

kernel void count(global int* y, ZERO) { atomic_inc(y + *zero); }

kernel void smear(global int* y, ZERO) { if (I > 0 && I % 2 == 1) y[I] = y[I - 1]; }

kernel void neighbours(global const int* x, global int* y, int n, ZERO) {
  y[get_global_id(0)] = (I >= 2 ? x[I - 2] : 0) + (I + 1 < n ? x[I + 1] : 0);
}

kernel void mirror(global const float* x, global float* y, int last, ZERO) { y[I] = x[last - I]; }

kernel void dilate(global const float* x, global const float* weight, global float* y, int n, ZERO) {
  y[2 * I] = fmax(x[I], fmax(x[max((int)I - 3, 0)], x[min((int)I + 3, n - 1)])) * weight[min((int)I + 1, n - 1)];
}

kernel void ahead(global const int* x, global int* y, ZERO) { y[get_global_id(0)] = x[I + 1]; }

kernel void total(global const float* x, volatile global float* sum) {
  for (int old = as_int(*sum), seen;; old = seen) {
    seen = atomic_cmpxchg((volatile global int*)sum, old, as_int(as_float(old) + x[get_global_id(0)]));
    if (seen == old) return;
  }
}

kernel void ticket(global int* next, global int* y) { y[get_global_id(0)] = atomic_inc(next); }

kernel void least(global const int* x, global int* result) { atomic_min(result, x[get_global_id(0)]); }

kernel void weighed(global int* sums) { atomic_add(&sums[1], sums[0]); }
