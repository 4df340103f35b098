"""An ordinary PyOpenCL program, which knows one device. To use them all:

    clutil run --report -- python3 diffusion.py
"""

import numpy
import pyopencl as cl

SIDE = 1024
STEPS = 100
SOURCE = """
kernel void diffuse(global const float* before, global float* after, int side) {
  int x = get_global_id(0), y = get_global_id(1), i = y * side + x;
  if (x > 0 && y > 0 && x < side - 1 && y < side - 1)
    after[i] = (before[i - 1] + before[i + 1] + before[i - side] + before[i + side]) * 0.25f;
}"""


def main() -> None:
    context = cl.create_some_context(interactive=False)
    queue = cl.CommandQueue(context)
    diffuse = cl.Program(context, SOURCE).build().diffuse
    plate = numpy.random.default_rng(1).random((SIDE, SIDE), dtype=numpy.float32)
    before, after = (cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=plate) for _ in range(2))

    for _ in range(STEPS):
        diffuse(queue, plate.shape, None, before, after, numpy.int32(SIDE))
        before, after = after, before
    result = numpy.empty_like(plate)
    cl.enqueue_copy(queue, result, before)

    for _ in range(STEPS):
        plate[1:-1, 1:-1] = (plate[1:-1, :-2] + plate[1:-1, 2:] + plate[:-2, 1:-1] + plate[2:, 1:-1]) * 0.25
    numpy.testing.assert_allclose(result, plate, rtol=1e-5)
    print(f"{STEPS} steps are right on {context.devices[0].name}")


if __name__ == "__main__":
    main()
