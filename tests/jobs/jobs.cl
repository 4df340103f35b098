kernel void blend(global const uint* x, global uint* y, uint salt) {
  size_t i = get_global_id(0);
  y[i] = y[i] * 31 + x[i] + salt;
}

kernel void replace(global const uint* x, global uint* y, uint salt) {
  size_t i = get_global_id(0);
  y[i] = x[i] ^ salt;
}
