uint linear_index(void) {
  return (get_global_id(2) * get_global_size(1) + get_global_id(1)) * get_global_size(0) +
         get_global_id(0);
}

void describe_dimension(global uint* mine, uint d) {
  *mine++ = get_global_id(d);
  *mine++ = get_global_size(d);
  *mine++ = get_global_offset(d);
  *mine++ = get_group_id(d);
  *mine++ = get_num_groups(d);
  *mine++ = get_local_id(d);
  *mine++ = get_local_size(d);
}

// Writes 24 numbers per work-item: all that it can learn about its place. With a loop over the
// dimensions, PoCL 7.1 would get even the plain launch wrong.
kernel void describe(global uint* out) {
  global uint* mine = out + 24 * linear_index();
  describe_dimension(mine, 0);
  describe_dimension(mine + 7, 1);
  describe_dimension(mine + 14, 2);
  mine += 21;
  *mine++ = get_work_dim();
#if __OPENCL_C_VERSION__ >= 200
  *mine++ = get_global_linear_id();
#else
  *mine++ = 0;
#endif
  *mine = 0;
}

kernel void group_sums(global const int* x, global int* sums, local int* tile) {
  local int total;
  tile[get_local_id(0)] = x[get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  if (get_local_id(0) == 0) {
    total = 0;
    for (int i = 0; i < get_local_size(0); ++i) total += tile[i];
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  if (get_local_id(0) == 1) sums[get_group_id(0)] = total;
}

kernel __attribute__((reqd_work_group_size(32, 1, 1))) void required(global int* y, int n) {
  if (get_global_id(0) < n) y[get_global_id(0)] = get_local_size(0);
}

kernel void group_size(global int* y) { y[get_global_id(0)] = get_local_size(0); }

// Keeps a value of its group's in a local variable for a while.
kernel void remember(global int* y) {
  local volatile int mine;
  if (get_local_id(0) == 0) mine = get_global_id(0);
  barrier(CLK_LOCAL_MEM_FENCE);
  int changes = 0;
  for (int i = 0; i < 20; ++i) changes += mine != get_global_id(0) - get_local_id(0);
  y[get_global_id(0)] = changes;
}
