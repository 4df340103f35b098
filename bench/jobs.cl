// One light kernel under the names that the emulated machine has costs for.
#define KERNEL(name) \
  kernel void name(global int* y) { y[get_global_id(0)] += 1; }

KERNEL(plain)
KERNEL(light)
KERNEL(dense)
KERNEL(branchy)
KERNEL(serial)
