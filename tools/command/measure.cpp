#include "command/measure.hpp"

#include <algorithm>
#include <cstdlib>
#include <memory>

#include "clutil/devices/queue.hpp"
#include "devices/event.hpp"
#include "kernels.hpp"

namespace clutil::tools {
namespace {

using detail::Check, detail::Clock, detail::Create, detail::Passed;

/// The median of this many is taken, after one more that pays for compiling and page faults.
constexpr size_t kRepeats = 5;
/// Beyond the caches of any device.
constexpr uint64_t kMemoryBytes = 256 << 20;
/// Some milliseconds on the fastest links.
constexpr uint64_t kLinkBytes = 32 << 20;
/// What drivers ask of memory that they are to use in place.
constexpr size_t kPage = 4096;
/// A launch saturates its device once it takes this long, and this many times one group's time.
constexpr Seconds kLongLaunch{0.03};
constexpr double kWaves = 16;
/// On the host's clock. An emulated device may claim a speed that the real one cannot keep.
constexpr Seconds kLongestStep{2};

struct Times {
  Seconds waited;
  Seconds ran;
};

class Bench {
 public:
  Bench(const Program& program, const Device& device)
      : program_(program), device_(device), queue_(device) {}

  void Kernels(Measurements& found) const {
    const Buffer out(device_, kPage);
    found.launch = Launch(Bound("mark_probe", out.get(), cl_uint{1}), 1).ran;
    const Handle<cl_kernel> kernel = Bound("arithmetic", out.get(), 0.5F, 1.0F);
    const size_t group = std::min<size_t>(64, device_.info().max_group_size);
    const auto time = [&](size_t items) {
      return std::max(Launch(kernel, items, &group).ran - found.launch, Seconds(1e-9));
    };
    found.latency = Launch(kernel, group, &group).waited;
    const Clock::time_point start = Clock::now();
    const Seconds one_group = time(group);
    size_t items = group;
    Seconds taken = one_group;
    while (taken < std::max(kLongLaunch, kWaves * one_group) &&
           Clock::now() - start < kLongestStep) {
      taken = time(items *= 2);
    }
    found.items_rate = static_cast<double>(items) / taken.count();
    found.width = std::max(1.0, found.items_rate * one_group.count());
  }

  void Memory(Measurements& found) const {
    const size_t bytes = Fitting(kMemoryBytes);
    const Buffer from(device_, bytes);
    const Buffer to(device_, bytes);
    const cl_float one = 1;
    Once(clEnqueueFillBuffer, from.get(), &one, sizeof one, 0, bytes);
    const Times copy = Launch(Bound("copy", from.get(), to.get()), bytes / sizeof(cl_float4));
    found.memory_rate = Rate(2 * bytes, copy.ran);
  }

  void Link(Measurements& found) const {
    const size_t bytes = Fitting(kLinkBytes);
    const Buffer buffer(device_, bytes);
    const auto rate = [&](auto call, void* host) {
      return Rate(bytes, Median(call, buffer.get(), CL_FALSE, 0, bytes, host).ran);
    };
    const Handle<cl_mem> pinned = Create("pin memory", clCreateBuffer, device_.context(),
                                         CL_MEM_ALLOC_HOST_PTR, bytes, nullptr);
    WithMapped(pinned.get(), CL_MAP_READ | CL_MAP_WRITE, bytes, [&](void* host) {
      found.upload_rate = rate(clEnqueueWriteBuffer, host);
      found.download_rate = rate(clEnqueueReadBuffer, host);
    });

    const std::unique_ptr<void, decltype(&std::free)> plain(std::aligned_alloc(kPage, bytes),
                                                            &std::free);
    if (!plain) throw std::bad_alloc();
    const double down = rate(clEnqueueReadBuffer, plain.get());
    found.unpinned_rate = std::min(down, rate(clEnqueueWriteBuffer, plain.get()));
    found.shares_memory = WorksInPlace(static_cast<cl_uint*>(plain.get()), bytes, down);
  }

 private:
  static double Rate(size_t bytes, Seconds time) {
    return static_cast<double>(bytes) / std::max(time.count(), 1e-9);
  }

  size_t Fitting(uint64_t bytes) const {
    const DeviceInfo& info = device_.info();
    return std::max(std::min({bytes, info.max_buffer_bytes, info.memory_bytes / 4}) / kPage,
                    size_t{1}) *
           kPage;
  }

  template <class... Values>
  Handle<cl_kernel> Bound(const char* name, const Values&... values) const {
    Handle<cl_kernel> kernel = program_.GetKernel(name).CreateHandle(device_);
    cl_uint index = 0;
    (Check(clSetKernelArg(kernel.get(), index++, sizeof values, &values), "set an argument"), ...);
    return kernel;
  }

  Times Await(cl_event raw) const {
    const auto event = Handle<cl_event>::Adopt(raw);
    queue_.Finish();
    const auto at = [&](cl_profiling_info moment) {
      return std::chrono::nanoseconds(
          detail::Query<cl_ulong>(clGetEventProfilingInfo, raw, moment));
    };
    const auto start = at(CL_PROFILING_COMMAND_START);
    return {std::max<Seconds>(start - at(CL_PROFILING_COMMAND_QUEUED), {}),
            std::max<Seconds>(at(CL_PROFILING_COMMAND_END) - start, {})};
  }

  template <class Call, class... Arguments>
  Times Once(Call call, Arguments... arguments) const {
    cl_event event = nullptr;
    Check(call(queue_.get(), Passed(arguments)..., 0, nullptr, &event), "enqueue a command");
    return Await(event);
  }

  template <class Call, class... Arguments>
  Times Median(Call call, Arguments... arguments) const {
    Once(call, arguments...);
    std::array<Times, kRepeats> all;
    for (Times& times : all) times = Once(call, arguments...);
    const auto median = [&](Seconds Times::*member) {
      std::ranges::sort(all, {}, member);
      return all[kRepeats / 2].*member;
    };
    return {median(&Times::waited), median(&Times::ran)};
  }

  Times Launch(const Handle<cl_kernel>& kernel, size_t items, const size_t* group = nullptr) const {
    return Median(clEnqueueNDRangeKernel, kernel.get(), 1, nullptr, &items, group);
  }

  // Returns the time that mapping took.
  Seconds WithMapped(cl_mem buffer, cl_map_flags flags, size_t bytes,
                     const std::function<void(void*)>& use) const {
    cl_int status = CL_SUCCESS;
    cl_event event = nullptr;
    void* const host = clEnqueueMapBuffer(queue_.get(), buffer, CL_FALSE, flags, 0, bytes, 0,
                                          nullptr, &event, &status);
    Check(status, "map a buffer");
    const Seconds time = Await(event).ran;
    use(host);
    Once(clEnqueueUnmapMemObject, buffer, host);
    return time;
  }

  // Some drivers say that memory is shared and copy it all the same.
  bool WorksInPlace(cl_uint* host, size_t bytes, double copying_rate) const {
    constexpr cl_uint kMark = 0xC0FFEE;
    constexpr double kFasterThanCopying = 4;
    *host = 0;
    const Handle<cl_mem> buffer = Create("wrap host memory", clCreateBuffer, device_.context(),
                                         CL_MEM_USE_HOST_PTR, bytes, host);
    Launch(Bound("mark_probe", buffer.get(), kMark), 1);
    const bool seen = *host == kMark;
    const Seconds mapping = WithMapped(buffer.get(), CL_MAP_READ, bytes, [](void*) {});
    return seen &&
           (mapping == Seconds::zero() || Rate(bytes, mapping) > kFasterThanCopying * copying_rate);
  }

  const Program& program_;
  const Device& device_;
  Queue queue_;
};

}  // namespace

Program CompileMeasurements(const Runtime& runtime) { return runtime.Compile(kernels::kMeasure); }

Measurements Measure(const Program& program, const Device& device,
                     const std::function<void(std::string_view)>& on_step) {
  const Bench bench(program, device);
  Measurements found;
  on_step("arithmetic");
  bench.Kernels(found);
  on_step("memory");
  bench.Memory(found);
  on_step("link");
  bench.Link(found);
  return found;
}

}  // namespace clutil::tools
