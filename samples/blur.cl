// A box blur that weighs each colour by its opacity, so that hidden colours do not bleed.
kernel void blur(global const uchar4* in, global uchar4* out, int width, int height, int radius) {
  int x = get_global_id(0), y = get_global_id(1);
  uint4 sum = 0;
  uint count = 0;
  for (int row = max(y - radius, 0); row <= min(y + radius, height - 1); ++row) {
    for (int column = max(x - radius, 0); column <= min(x + radius, width - 1); ++column) {
      uint4 pixel = convert_uint4(in[row * width + column]);
      sum += (uint4)(pixel.xyz, 1) * pixel.w;
      ++count;
    }
  }
  uint4 divisor = (uint4)((uint3)max(sum.w, 1u), count);
  out[y * width + x] = convert_uchar4((sum + divisor / 2) / divisor);
}
