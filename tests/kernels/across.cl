#define I get_global_id(0)

// Every row reads all of `wide`, while a column reads only its own part.
kernel void outer(global const int* wide, global const int* narrow, global int* y, int depth) {
  const size_t width = get_global_size(0), row = get_global_id(1) + get_global_size(1) * get_global_id(2);
  int sum = get_num_groups(0) * get_local_size(0) - width + get_work_dim() + get_global_offset(0);
  sum += get_group_id(0) * get_local_size(0) + get_local_id(0) - I;
  for (int k = 0; k < depth; ++k) sum += wide[k * width + I] * narrow[row];
  y[row * width + I] = sum;
}
