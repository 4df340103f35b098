// Each work-item counts `each` bytes. A group counts in local memory, and adds its counts once.
kernel void histogram(global const uchar* bytes, ulong size, uint each, global uint* bins,
                      local uint* counts) {
  for (size_t bin = get_local_id(0); bin < 256; bin += get_local_size(0)) counts[bin] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  ulong first = get_global_id(0) * (ulong)each;
  for (ulong i = first; i < min(first + each, size); ++i) atomic_inc(&counts[bytes[i]]);
  barrier(CLK_LOCAL_MEM_FENCE);
  for (size_t bin = get_local_id(0); bin < 256; bin += get_local_size(0)) {
    atomic_add(&bins[bin], counts[bin]);
  }
}
