// The interface of Rick Weber's clUtil of 2012, over this library. docs/migrating.md describes it.
// It compiles as C++11. Use it from one thread at a time. Errors throw `clUtilException`.
#pragma once

// Programs of that time use OpenCL 1.1, and count on this header for all of these.
#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 300
#endif
#ifndef CL_USE_DEPRECATED_OPENCL_1_0_APIS
#define CL_USE_DEPRECATED_OPENCL_1_0_APIS
#endif
#ifndef CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#endif
#ifndef CL_USE_DEPRECATED_OPENCL_1_2_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#endif
#include <CL/cl.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

#include <fstream>
#include <functional>
#include <iostream>
#include <map>
#include <memory>
#include <sstream>
#include <string>
#include <vector>

#include "clutil/compat/device.hpp"
#include "clutil/compat/errors.hpp"
#include "clutil/compat/kernel.hpp"
#include "clutil/compat/loop.hpp"
#include "clutil/compat/memory.hpp"
