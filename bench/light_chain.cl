// The eight light filters of stream_loops.cpp, fused by hand.
kernel void light_chain(global const float* restrict x, global float* restrict y) {
#pragma OPENCL FP_CONTRACT OFF
  float v = x[get_global_id(0)];
  v = v * 0.5f;
  v = v + 3.0f;
  v = v * v;
  v = 20.0f - v;
  v = v * 0.25f;
  v = v < 1.0f ? 1.0f : v;
  v = v - 2.0f;
  y[get_global_id(0)] = v * v * v;
}
