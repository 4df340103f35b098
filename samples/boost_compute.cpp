// A body that calls another library on the chunk's queue: Boost.Compute counts Collatz steps.

// Bodies run on several threads, and Boost.Compute's cache of programs is not safe by default.
#define BOOST_COMPUTE_THREAD_SAFE
#define BOOST_COMPUTE_HAVE_THREAD_LOCAL

#include <boost/compute/algorithm/copy.hpp>
#include <boost/compute/algorithm/transform.hpp>
#include <boost/compute/container/vector.hpp>
#include <boost/compute/function.hpp>
#include <clutil/clutil.hpp>
#include <iostream>
#include <numeric>
#include <span>
#include <vector>

#include "kernels.hpp"
#include "sample.hpp"

namespace {

namespace compute = boost::compute;

// Each sequence soon falls below its start, to a number that has been checked.
void Check(const std::vector<cl_uint>& steps) {
  for (uint64_t start = 1; start <= steps.size(); ++start) {
    uint64_t n = start;
    cl_uint taken = 0;
    for (; n >= start && n > 1; ++taken) n = n % 2 == 0 ? n / 2 : 3 * n + 1;
    samples::Require(steps[start - 1] == (start == 1 ? 0 : taken + steps[n - 1]));
  }
}

void Collatz(const clutil::Runtime& runtime, const samples::Flags& flags) {
  const auto collatz = compute::make_function_from_source<cl_uint(cl_uint)>(
      "collatz", std::string(kernels::kBoostCompute.text()));
  std::vector<cl_uint> numbers(flags.size);
  std::vector<cl_uint> steps(flags.size);
  std::iota(numbers.begin(), numbers.end(), 1);

  const auto body = [&](const clutil::Chunk& chunk) {
    const clutil::Range range = chunk.range();
    compute::command_queue queue(chunk.queue());
    compute::vector<cl_uint> values(numbers.data() + range.begin, numbers.data() + range.end,
                                    queue);
    compute::transform(values.begin(), values.end(), values.begin(), collatz, queue);
    compute::copy(values.begin(), values.end(), steps.data() + range.begin, queue);
  };
  // The name lets each run start from what the last one learned.
  const clutil::Loop loop = clutil::Loop(numbers.size()).Named("collatz");
  for (int repeat = 0; repeat < flags.repeats; ++repeat) {
    std::cout << clutil::ParallelFor(runtime, loop, body);
  }
  Check(steps);
}

}  // namespace

int main(int argc, char** argv) {
  return samples::Main(argc, argv, "Runs Boost.Compute on all devices.",
                       {.size = 1 << 21, .size_means = "Numbers"}, Collatz);
}
