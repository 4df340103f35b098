// usage: compat_loop KERNEL_FILE ITEMS
// Times the loop of a machine file as a program of 2012 would write it, and checks every item.

#include <clUtil.h>
#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "devices/declared_work.hpp"

int main(int /*argc*/, char** argv) {
  using clUtil::Buffer, clUtil::Device;
  std::vector<cl_uint> x(std::stoul(argv[2]));
  std::vector<cl_uint> y(x.size());
  std::iota(x.begin(), x.end(), 0);
  Device::InitializeDevices(&argv[1], 1);
  std::vector<std::pair<Buffer, Buffer>> buffers;
  for (const Device& device : Device::GetDevices()) {
    buffers.emplace_back(Buffer(4 * x.size(), nullptr, device),
                         Buffer(4 * y.size(), nullptr, device));
  }

  const auto body = [&](size_t first, size_t last) {
    const auto count = static_cast<cl_uint>(last - first + 1);
    const cl_ulong items[] = {first, count};
    clSetKernelArg(Device::GetCurrentDevice().getKernel("rig_at"),
                   clutil::detail::kDeclaredItemsIndex, sizeof items, items);
    const auto& [in, out] = buffers[Device::GetCurrentDeviceNum()];
    in.put(&x[first], count * sizeof x[0]);
    clUtilEnqueueKernel("rig_at", clUtilGrid(count, 64), cl_ulong{first}, in, out, count);
    out.get(&y[first], count * sizeof y[0]);
  };
  const double start = clUtilGetTime();
  clUtil::ParallelFor(0, 1, x.size() - 1, body, clUtil::PINAScheduler("add one"));
  fmt::print("seconds={}\n", clUtilGetTime() - start);
  return std::ranges::equal(x, y, [](cl_uint in, cl_uint out) { return out == in + 1; }) ? 0 : 1;
}
