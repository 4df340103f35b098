#define I get_global_id(0)

kernel void add(global int* y, int amount, int count) { if (I < count) y[I] += amount; }

kernel void who(global int* y) { y[0] = DEVICE_NUM, y[1] = CLUTIL_DEVICE_ID, y[2] = OPTION; }

kernel void sizes(global int* y) {
  for (int d = 0; d < 3; ++d) y[d] = get_global_size(d), y[3 + d] = get_local_size(d);
}

typedef struct { int a; float b; } pair;
kernel void unpack(global int* y, pair p, int4 v, global int* absent) { y[0] = p.a + p.b + v.w + !absent; }

kernel void sampled(sampler_t sampler) {}
