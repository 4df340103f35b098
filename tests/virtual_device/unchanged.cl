#define I get_global_id(0)

typedef struct { int factor; short offset; } affine;

kernel void add(global int* y, int amount) { y[I] += amount; }

kernel void smooth(global const int* x, global int* y) {
  y[I] = (I > 0 ? x[I - 1] : 0) ^ x[I] ^ (I + 1 < get_global_size(0) ? x[I + 1] + 1 : 0);
}

kernel void scatter(global const int* where, global int* y) { y[where[I]] = I; }

kernel void apply(affine with, global const int* x, global int* y) {
  y[I] = (x ? x[I] : 1) * with.factor + with.offset;
}

kernel void sum_groups(global const int* x, local int* scratch, global int* total) {
  scratch[get_local_id(0)] = x[I];
  barrier(CLK_LOCAL_MEM_FENCE);
  int sum = 0;
  for (size_t i = 0; i < get_local_size(0); ++i) sum += scratch[i];
  if (get_local_id(0) == 0) atomic_add(total, sum);
}

kernel void locate(global int* y) {
  size_t i = ((get_global_id(2) - get_global_offset(2)) * get_global_size(1) + get_global_id(1) -
              get_global_offset(1)) * get_global_size(0) + I - get_global_offset(0);
  y[i] = get_work_dim() * 1000000 + get_group_id(get_work_dim() == 1 ? 0 : 1) * 1000 + get_global_id(1);
}

kernel void on_gpu(global int* y) {
#ifdef CLUTIL_GPU
  y[I] = 1;
#endif
}

kernel void brighten(read_only image2d_t from, sampler_t sampler, write_only image2d_t to) {
  int2 at = (int2)(I, get_global_id(1));
  write_imagei(to, at, read_imagei(from, sampler, at) + 1);
}
