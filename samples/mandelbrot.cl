#define MOST_STEPS 1000

kernel void mandelbrot(global uchar4* pixels, int width, int height) {
  int x = get_global_id(0), y = get_global_id(1);
  float2 c = (float2)(2 * x + 1 - width, 2 * y + 1 - height) * (1.6f / width) - (float2)(0.7f, 0);
  float2 z = 0;
  int steps = 0;
  for (; steps < MOST_STEPS && z.x * z.x + z.y * z.y < 256; ++steps) {
    z = (float2)(z.x * z.x - z.y * z.y, 2 * z.x * z.y) + c;
  }

  float3 colour = 0;
  if (steps < MOST_STEPS) {
    float smooth = steps + 4 - log2(log2(dot(z, z)));
    colour = 0.5f + 0.5f * cos(2.6f + 0.55f * sqrt(smooth) + (float3)(0, 0.6f, 1.0f));
  }
  pixels[y * width + x] = convert_uchar4_sat_rte(255 * (float4)(colour, 1));
}
