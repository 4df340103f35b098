typedef float real;
typedef float4 quad;
typedef struct { int id; float weight; char tag; } item;

#define I get_global_id(0)

kernel void add(int amount, global int* y) { y[I] += amount; }

kernel void copy(global const int* x, global int* y) { y[I] = x[I]; }

kernel void sum(global const int* a, global const int* b, global int* y) { y[I] = a[I] + b[I]; }

kernel void number(global int* y, uint nx, uint ny) {
  size_t i = (get_global_id(2) * ny + get_global_id(1)) * nx + I;
  y[i] = i;
}

kernel void neighbours(global const int* x, global int* y, int n) {
  y[I] = (I >= 2 ? x[I - 2] : 0) + (I + 1 < n ? x[I + 1] : 0);
}

kernel void look_up(constant int* table, int size, global int* y) { y[I] = table[I % size]; }

kernel void reverse(global int* y, int last) { y[last - I] += I; }

kernel void expand(global const int* starts, global int* y) {
  for (int j = starts[I]; j < starts[I + 1]; ++j) y[j] = I;
}

kernel void histogram(global const int* x, global int* bins, int count) {
  atomic_inc(&bins[x[I] % count]);
}

kernel void largest(global const int* x, global int* result) { atomic_max(result, x[I]); }

kernel void scale(real factor, global quad* y) { y[I] *= factor; }

kernel void weigh(item unit, global item* items) { items[I].weight = unit.weight * items[I].id; }

kernel void as_vectors(global const void* x, global int* y) {
  ((global int4*)y)[I] = ((global const int4*)x)[I];
}

kernel void sample(read_only image2d_t image, sampler_t sampler, global const int* bias,
                   global int* y) {
  y[I] = read_imagei(image, sampler, (int2)(I, 0)).x + bias[0];
}

kernel void transpose(global const int* x, global int* y, int width, int height) {
  y[I * height + get_global_id(1)] = x[get_global_id(1) * width + I];
}
