// The Mandelbrot loop on every device of every rank:  mpirun -n 4 mandelbrot_mpi

#include <algorithm>
#include <clutil/mpi.hpp>
#include <iostream>

#include "kernels.hpp"
#include "picture.hpp"
#include "sample.hpp"

namespace {

void Mandelbrot(const clutil::RuntimeOptions& options, const samples::Flags& flags) {
  const clutil::Cluster cluster(MPI_COMM_WORLD, options);
  const bool root = cluster.rank() == 0;
  const clutil::Kernel mandelbrot = cluster.Together(
      [&] { return cluster.runtime().Compile(kernels::kMandelbrot).GetKernel("mandelbrot"); });

  // Only the root has pixels.
  const uint64_t width = flags.size;
  const uint64_t height = (width * 3 + 3) / 4;
  samples::Picture picture =
      cluster.Together([&] { return samples::Picture(root ? width : 0, root ? height : 0); });
  for (int repeat = 0; repeat < flags.repeats; ++repeat) {
    const clutil::Report report =
        ParallelFor(cluster, clutil::Loop(width, height), mandelbrot, picture.pixels,
                    static_cast<int>(width), static_cast<int>(height));
    if (root) std::cout << report;
  }
  if (!root) return;
  samples::Require(
      std::ranges::all_of(picture.pixels, [](cl_uchar4 dot) { return dot.s[3] == 255; }));
  samples::WritePng(flags.output, picture);
}

}  // namespace

int main(int argc, char** argv) {
  int level = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
  const int status = samples::MainWithOptions(
      argc, argv, "Draws the Mandelbrot set on all devices of all ranks.",
      {.size = 3200, .size_means = "Width in pixels", .output = "mandelbrot.png"}, Mandelbrot);
  MPI_Finalize();
  return status;
}
