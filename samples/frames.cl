// The steps for which a point stays near the Julia set of c.
int steps(float2 z, float2 c, int most) {
  int count = 0;
  for (; count < most && dot(z, z) < 4; ++count) z = (float2)(z.x * z.x - z.y * z.y, 2 * z.x * z.y) + c;
  return count;
}

kernel void julia(global int* image, int side, float angle, int most) {
  int x = get_global_id(0), y = get_global_id(1);
  float2 z = (float2)(2 * x - side, 2 * y - side) * (1.5f / side);
  image[y * side + x] = 1 + steps(z, 0.7885f * (float2)(cos(angle), sin(angle)), most);
}
