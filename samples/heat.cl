// One explicit step of the heat equation. The edge of the plate keeps its temperature.
kernel void heat(global const float* before, global float* after, int width, int height) {
  int x = get_global_id(0), y = get_global_id(1);
  size_t i = (size_t)y * width + x;
  bool edge = x == 0 || y == 0 || x == width - 1 || y == height - 1;
  after[i] = edge ? before[i]
                  : 0.2f * (before[i] + before[i - 1] + before[i + 1] + before[i - width] +
                            before[i + width]);
}
