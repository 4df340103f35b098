// The steps for which each point of a square stays near the Mandelbrot set.
kernel void escape(global int* steps, int side) {
  int x = get_global_id(0), y = get_global_id(1);
  float a = 3.0f * x / side - 2.2f, b = 3.0f * y / side - 1.5f, re = 0, im = 0;
  int count = 0;
  for (; count < 256 && re * re + im * im < 4; ++count) {
    float next = re * re - im * im + a;
    im = 2 * re * im + b;
    re = next;
  }
  steps[y * side + x] = count;
}

kernel void scale(global const float* x, global float* y) {
  size_t i = get_global_id(0);
  y[i] = 3 * x[i] + 1;
}
