#pragma once

// These tests are an ordinary OpenCL program, which CTest starts with `clutil run`.

#include <array>
#include <string>

#include "devices/calls.hpp"
#include "kernels.hpp"
#include "support/loops.hpp"

namespace clutil::test {

using detail::Check, detail::Create, detail::Query, detail::QueryText;

class PlainTest : public testing::Test {
 protected:
  static constexpr size_t kLength = 4096;

  static cl_device_id FirstDevice() {
    cl_platform_id platform = nullptr;
    cl_device_id first = nullptr;
    Check(clGetPlatformIDs(1, &platform, nullptr), "list platforms");
    Check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &first, nullptr), "list devices");
    return first;
  }
  Handle<cl_context> NewContext() const {
    return Create("make a context", clCreateContext, nullptr, 1, &device, nullptr, nullptr);
  }
  Handle<cl_command_queue> NewQueue(cl_command_queue_properties properties = 0) const {
    return Create("make a queue", clCreateCommandQueue, context.get(), device, properties);
  }
  Handle<cl_mem> BufferOf(Ints values, cl_mem_flags flags = 0) const {
    return Create("make a buffer", clCreateBuffer, context.get(), flags | CL_MEM_COPY_HOST_PTR,
                  4 * values.size(), values.data());
  }
  Ints Values(const Handle<cl_mem>& buffer) const {
    Ints values(Query<size_t>(clGetMemObjectInfo, buffer.get(), CL_MEM_SIZE) / 4);
    Check(clEnqueueReadBuffer(queue.get(), buffer.get(), CL_TRUE, 0, 4 * values.size(),
                              values.data(), 0, nullptr, nullptr),
          "read");
    return values;
  }

  Handle<cl_program> ProgramOf(std::string_view source) const {
    const char* text = source.data();
    const size_t length = source.size();
    return Create("make a program", clCreateProgramWithSource, context.get(), 1, &text, &length);
  }
  static cl_int Build(const Handle<cl_program>& program, const std::string& options = {}) {
    return clBuildProgram(program.get(), 0, nullptr, options.c_str(), nullptr, nullptr);
  }
  /// One of unchanged.cl.
  Handle<cl_kernel> KernelNamed(const char* name) {
    if (!program_)
      Check(Build(program_ = ProgramOf(kernels::kUnchanged.text()), "-cl-kernel-arg-info"),
            "build");
    return Create("make a kernel", clCreateKernel, program_.get(), name);
  }

  template <class... Arguments>
  static void Set(const Handle<cl_kernel>& kernel, const Arguments&... arguments) {
    cl_uint index = 0;
    (Check(clSetKernelArg(kernel.get(), index++, sizeof arguments, &arguments), "set an argument"),
     ...);
  }
  template <class... Arguments>
  void Launch(const Handle<cl_kernel>& kernel, size_t items, const Arguments&... arguments) const {
    Set(kernel, arguments...);
    Check(clEnqueueNDRangeKernel(queue.get(), kernel.get(), 1, nullptr, &items, nullptr, 0, nullptr,
                                 nullptr),
          "launch");
  }
  void Add(const Handle<cl_mem>& buffer, int32_t amount) {
    Launch(KernelNamed("add"), Query<size_t>(clGetMemObjectInfo, buffer.get(), CL_MEM_SIZE) / 4,
           buffer.get(), amount);
  }

  /// What a `clCreate…` call says.
  template <class Call, class... Arguments>
  static cl_int StatusOf(Call call, Arguments... arguments) try {
    Create("make it", call, arguments...);
    return CL_SUCCESS;
  } catch (const Error& error) {
    return error.status();
  }

  cl_device_id device = FirstDevice();
  Handle<cl_context> context = NewContext();
  Handle<cl_command_queue> queue = NewQueue();

 private:
  Handle<cl_program> program_;
};

}  // namespace clutil::test
