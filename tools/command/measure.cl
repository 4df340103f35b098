// 32,768 operations, in four chains of vectors so that a device can overlap them.
kernel void arithmetic(global float* out, float a, float b) {
  float4 w = (float4)(0, 1, 2, 3) + get_global_id(0), x = w + 4, y = w + 8, z = w + 12;
  for (int i = 0; i < 1024; ++i) {
    w = w * a + b;
    x = x * a + b;
    y = y * a + b;
    z = z * a + b;
  }
  // Never true, which the compiler cannot know.
  if (dot(w + x, y + z) < 0) out[0] = w.x;
}

kernel void copy(global const float4* from, global float4* to) {
  to[get_global_id(0)] = from[get_global_id(0)];
}

// The emulator charges nothing for one item of a kernel named so.
kernel void mark_probe(global uint* out, uint value) { out[0] = value; }
