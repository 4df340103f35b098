// One step of gravity between all pairs. A body's w is its mass.
kernel void nbody(global const float4* bodies, global float4* velocities, global float4* moved,
                  uint count, float softening, float dt) {
  size_t i = get_global_id(0);
  float3 pull = 0;
  for (uint j = 0; j < count; ++j) {
    float3 apart = bodies[j].xyz - bodies[i].xyz;
    float inverse = rsqrt(dot(apart, apart) + softening);
    pull += apart * (bodies[j].w * inverse * inverse * inverse);
  }
  velocities[i] += (float4)(pull * dt, 0);
  moved[i] = bodies[i] + velocities[i] * dt;
}
