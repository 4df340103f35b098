#pragma once

#include <gtest/gtest.h>

#include <clutil/clutil.hpp>
#include <functional>
#include <span>
#include <vector>

namespace clutil::test {

/// One `clEnqueueNDRangeKernel` of the unmodified kernel: the result that a loop must give.
class PlainLaunch {
 public:
  PlainLaunch(const Kernel& kernel, const Device& device)
      : device_(device), kernel_(kernel.CreateHandle(device)), queue_(device) {}

  template <class T>
  PlainLaunch& Value(const T& value) {
    EXPECT_EQ(clSetKernelArg(kernel_.get(), next_++, sizeof value, &value), CL_SUCCESS);
    return *this;
  }

  /// `Run` reads the array back.
  template <class T>
  PlainLaunch& Array(std::vector<T>& array) {
    const auto bytes = std::as_writable_bytes(std::span(array));
    arrays_.emplace_back(Buffer(device_, bytes.size(), bytes.data()), bytes);
    return Value(arrays_.back().first.get());
  }

  void Run(const std::vector<size_t>& offset, const std::vector<size_t>& global,
           const std::vector<size_t>& local) {
    ASSERT_EQ(
        clEnqueueNDRangeKernel(queue_.get(), kernel_.get(), static_cast<cl_uint>(global.size()),
                               offset.data(), global.data(), local.data(), 0, nullptr, nullptr),
        CL_SUCCESS);
    for (const auto& [buffer, bytes] : arrays_) queue_.Read(buffer, bytes);
  }

 private:
  Device device_;
  Handle<cl_kernel> kernel_;
  Queue queue_;
  cl_uint next_ = 0;
  std::vector<std::pair<Buffer, std::span<std::byte>>> arrays_;
};

/// A loop and the plain launch that means the same.
struct Shape {
  std::vector<size_t> size;
  std::vector<size_t> group;  ///< Empty for none.
  size_t first = 0;

  Loop loop() const {
    Loop loop = size.size() == 1   ? Loop(size[0])
                : size.size() == 2 ? Loop(size[0], size[1])
                                   : Loop(size[0], size[1], size[2]);
    std::vector<size_t> full = group;
    full.resize(3, 1);
    if (!group.empty()) loop.WorkGroup(full[0], full[1], full[2]);
    return loop.Offset(first);
  }

  std::vector<size_t> local() const {
    return group.empty() ? std::vector<size_t>(size.size(), 1) : group;
  }

  std::vector<size_t> global() const {
    std::vector<size_t> rounded = local();
    for (size_t d = 0; d < size.size(); ++d) rounded[d] *= (size[d] + rounded[d] - 1) / rounded[d];
    return rounded;
  }

  void Run(PlainLaunch& launch) const {
    std::vector<size_t> offset(size.size());
    offset.back() = first;
    launch.Run(offset, global(), local());
  }
};

}  // namespace clutil::test
