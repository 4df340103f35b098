#pragma once

// Includes the OpenCL C header and leaves the choice of version to the program, whether it makes
// that choice before this point or after.
#ifdef CL_TARGET_OPENCL_VERSION
#include <CL/cl.h>
#else
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#undef CL_TARGET_OPENCL_VERSION
#endif
