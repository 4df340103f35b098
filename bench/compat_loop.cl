// An old-style launch has no offset, so it says where in the loop it is.
kernel void rig_at(ulong first, global const uint* x, global uint* y, uint count) {
  size_t i = get_global_id(0);
  if (i < count) y[i] = x[i] + 1;
}
