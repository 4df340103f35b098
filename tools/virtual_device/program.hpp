#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "clutil/program.hpp"
#include "virtual_device/context.hpp"
#include "virtual_device/program_binary.hpp"

namespace virtual_device {

struct KernelFunction;

struct Program : ObjectOf<cl_program, CL_INVALID_PROGRAM> {
  /// Of the executable, in a driver's own order, on which users of `clCreateKernelsInProgram`
  /// count.
  std::vector<std::string> KernelNames() const;

  std::shared_ptr<Context> context;
  std::optional<std::string> source;  ///< Unless it was linked, or made from a binary.
  std::atomic<size_t> kernels = 0;    ///< The objects that live.

  std::mutex mutex;  ///< Guards all below.
  cl_build_status status = CL_BUILD_NONE;
  std::string options;
  std::string log;
  std::optional<ProgramBinary> binary;
  std::optional<clutil::Program> executable;
  /// By name. Kernel objects share them, so that a new one has learned what the last had.
  std::map<std::string, std::shared_ptr<const KernelFunction>> functions;
};

}  // namespace virtual_device
