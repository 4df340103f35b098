// usage: cluster_loop ITEMS POLICY
// Times a first call of the loop that a machine file describes, and fails unless every item is
// right.

#include <fmt/core.h>

#include <algorithm>
#include <clutil/mpi.hpp>
#include <iostream>
#include <numeric>

#include "bench/timing.hpp"
#include "kernels.hpp"

namespace {

bool Run(size_t items, const char* policy) {
  const clutil::Cluster cluster(MPI_COMM_WORLD, {.models = false});
  std::vector<cl_uint> x(cluster.rank() == 0 ? items : 0);
  std::vector<cl_uint> y(x.size());
  std::iota(x.begin(), x.end(), 0);
  const clutil::Kernel kernel = cluster.Together(
      [&] { return cluster.runtime().Compile(kernels::kAddOne).GetKernel("add_one"); });
  clutil::Report report;
  const double seconds = bench::Seconds([&] {
    report = ParallelFor(cluster, clutil::Loop(items).Schedule(policy), kernel, clutil::In(x),
                         clutil::Out(y));
  });
  if (cluster.rank() == 0) std::cout << report << fmt::format("seconds={}\n", seconds);
  return std::ranges::equal(x, y, [](cl_uint in, cl_uint out) { return out == in + 1; });
}

}  // namespace

int main(int argc, char** argv) {
  int level = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &level);
  const bool right = Run(std::stoul(argv[1]), argv[2]);
  MPI_Finalize();
  return right ? 0 : 1;
}
