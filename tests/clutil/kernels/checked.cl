// Each is right under some declaration, and is tested under a wrong one.

typedef struct { int id; float weight; char tag; } item;

#define I get_global_id(0)

kernel void shift(global int* y) { y[I + 1] = 7; }

kernel void pairs(global int* y) { y[2 * I] = y[2 * I + 1] = 7; }

kernel void count(global int* y) { atomic_inc(y); }

kernel void evens(global int* y) { if (I % 2 == 0) y[I] = 7; }

kernel void bump(global const int* x, global int* y) { y[I] = ++*(global int*)&x[I]; }

kernel void smear(global int* y) { if (I > 0 && I % 2 == 1) y[I] = y[I - 1]; }

kernel void mirror(global const float* x, global float* y, int last) { y[I] = x[last - I]; }

kernel void dilate(global const float* x, global float* y, int n) {
  y[I] = fmax(x[I], fmax(x[max((int)I - 3, 0)], x[min((int)I + 3, n - 1)]));
}

kernel void ahead(global const int* x, global int* y) { y[I] = x[I + 1]; }

kernel void total(global const float* x, volatile global float* sum) {
  for (int old = as_int(*sum), seen;; old = seen) {
    seen = atomic_cmpxchg((volatile global int*)sum, old, as_int(as_float(old) + x[I]));
    if (seen == old) return;
  }
}

kernel void ticket(global int* next, global int* y) { y[I] = atomic_inc(next); }

kernel void label(global item* items, global float3* points, int tagged_only) {
  items[I].tag = 1;
  if (!tagged_only) items[I].id = items[I].weight = 2;
  global float* point = (global float*)&points[I];
  point[0] = point[1] = point[2] = 3;
}
