// Runs a loop on all ranks, and gathers its result on each.

#include <algorithm>
#include <clutil/mpi.hpp>
#include <vector>

int main() {
  int level = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &level);
  std::vector<int> y(100000, 2);
  {
    const clutil::Cluster cluster(MPI_COMM_WORLD);
    const clutil::Kernel triple = cluster.Together([&] {
      return cluster.runtime().CompileFile("kernel files/triple.cl").GetKernel("triple");
    });
    ParallelFor(cluster, y.size(), triple, clutil::Everywhere(clutil::InOut(y)));
  }
  MPI_Finalize();
  return std::ranges::count(y, 6) == std::ssize(y) ? 0 : 1;
}
