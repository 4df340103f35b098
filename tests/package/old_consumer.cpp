// A program in the style of 2012: C++11, both namespaces, no other header, static buffers.

#include <clUtil.h>

using namespace clUtil;  // NOLINT(google-build-using-namespace)
using namespace std;     // NOLINT(google-build-using-namespace)

static_assert(__cplusplus == 201103L, "clutil::compat must not raise the language standard");

struct float4 {};  // NOLINT(readability-identifier-naming)
struct Matrix {};

static vector<Buffer> buffers;
static vector<cl_uint> results(1001);

static void Chunk(size_t first, size_t last) {
  const size_t count = last - first + 1;
  Buffer& buffer = buffers[Device::GetCurrentDeviceNum()];
  clUtilEnqueueKernel("logarithms", clUtilGrid(count, 8), buffer, static_cast<cl_uint>(first),
                      static_cast<cl_uint>(count));
  buffer.get(&results[first], count * sizeof(cl_uint));
}

static bool RunAndCheck() {
  results.assign(results.size(), 99);
  ParallelFor(1, 1, results.size() - 1, Chunk);
  for (size_t i = 1; i < results.size(); ++i) {
    if (i >> results[i] % 32 != 1) return false;
  }
  return true;
}

// Made before the devices are, so it ends after everything that the library made.
static struct Last {
  ~Last() {
    if (!RunAndCheck()) _exit(1);
  }
} last;

int main(int /*argc*/, char** argv) {
  const char* files[] = {argv[1]};
  Device::InitializeDevices(files, 1);
  for (const Device& device : Device::GetDevices()) buffers.emplace_back(4096, nullptr, device);
  return RunAndCheck() ? 0 : 1;
}
