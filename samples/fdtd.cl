// One time step of Maxwell's equations on Yee's grid (1966), for a wave in a square cavity with
// conducting walls. `courant` is the distance that light travels in a step, in cells.

kernel void update_hx(global const float* ez, global float* hx, int side, float courant) {
  int x = get_global_id(0), y = get_global_id(1);
  size_t i = (size_t)y * side + x;
  if (y < side - 1) hx[i] -= courant * (ez[i + side] - ez[i]);
}

kernel void update_hy(global const float* ez, global float* hy, int side, float courant) {
  int x = get_global_id(0), y = get_global_id(1);
  size_t i = (size_t)y * side + x;
  if (x < side - 1) hy[i] += courant * (ez[i + 1] - ez[i]);
}

kernel void update_ez(global const float* hx, global const float* hy, global float* ez, int side,
                      float courant) {
  int x = get_global_id(0), y = get_global_id(1);
  size_t i = (size_t)y * side + x;
  if (x > 0 && y > 0 && x < side - 1 && y < side - 1)
    ez[i] += courant * (hy[i] - hy[i - 1] - hx[i] + hx[i - side]);
}
