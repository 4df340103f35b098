#pragma once

// What the examples of the manual take for granted.

#include <clUtil.h>

#include <clutil/clutil.hpp>
#include <clutil/jobs.hpp>
#include <clutil/stream.hpp>
#include <cstdint>
#include <iostream>
#include <vector>

#if __has_include(<clutil/mpi.hpp>)
#include <clutil/mpi.hpp>
#endif

using namespace clutil;  // NOLINT(google-build-using-namespace): as the manual says

extern Runtime runtime;
extern Kernel kernel;
extern size_t n, width, height;
extern std::vector<float> x, y, values;
extern std::vector<uint32_t> starts, columns;
extern cl_context my_context;
extern cl_device_id my_device;
extern cl_kernel my_kernel;

namespace kernels {
extern const EmbeddedSource kBoxBlur;
}
