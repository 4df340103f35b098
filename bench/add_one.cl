// The loop that machine files describe: it reads and writes 4 bytes an item.
kernel void add_one(global const uint* x, global uint* y) {
  size_t i = get_global_id(0);
  y[i] = x[i] + 1;
}
