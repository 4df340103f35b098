// The sampler repeats the picture's edge, so the kernel needs no tests for it.
kernel void sharpen(read_only image2d_t in, sampler_t edge, global uchar4* out) {
  int2 at = (int2)(get_global_id(0), get_global_id(1));
  uint4 centre = read_imageui(in, edge, at);
  uint4 around = read_imageui(in, edge, at - (int2)(1, 0)) + read_imageui(in, edge, at + (int2)(1, 0)) +
                 read_imageui(in, edge, at - (int2)(0, 1)) + read_imageui(in, edge, at + (int2)(0, 1));
  uchar4 sharp = convert_uchar4_sat(sub_sat(5 * centre, around));
  out[at.y * get_global_size(0) + at.x] = (uchar4)(sharp.xyz, (uchar)centre.w);
}
