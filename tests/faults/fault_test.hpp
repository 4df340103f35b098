#pragma once

#include <atomic>
#include <future>
#include <memory>

#include "faults/layer.hpp"
#include "kernels.hpp"
#include "support/loops.hpp"

namespace clutil::test {

using testing::AllOf, testing::Contains, testing::Field, testing::Not;

/// The devices of tests/machines/mixed.json.
enum : size_t { kCpu, kBad, kGood };

inline constexpr size_t kCount = 40000;

class FaultTest : public testing::Test {
 protected:
  ~FaultTest() override {
    faults::SetRule({});
    Release();
  }

  /// Only hangs are stalls, unless the test says otherwise.
  void Use(std::initializer_list<size_t> devices, RuntimeOptions options = {}) {
    for (const size_t device : devices) options.adopt.push_back(all_.devices()[device]);
    options.patience = options.patience.value_or(Seconds::max());
    runtime = Runtime(options);
    program_ = runtime.Compile(kernels::kFaults);
  }
  Kernel Get(const char* name) const { return program_->GetKernel(name); }
  const Program& program() const { return *program_; }
  cl_device_id Id(size_t device) const { return all_.devices()[device].id(); }

  /// Lets `skip` calls of that name pass on the device, and then fails `count` of them.
  void FailCalls(size_t device, std::string_view name, int skip, int count = INT32_MAX / 2,
                 cl_int status = CL_OUT_OF_RESOURCES) const {
    faults::SetRule([=, id = Id(device),
                     seen = std::make_shared<std::atomic<int>>()](const faults::Call& call) {
      if (call.device != id || call.name != name) return CL_SUCCESS;
      const int position = (*seen)++;
      return position >= skip && position < skip + count ? status : CL_SUCCESS;
    });
  }
  /// Lets `skip` calls of that name pass on the device. The others return only after `Release`.
  void HangCalls(size_t device, std::string_view name, int skip) const {
    faults::SetRule([=, id = Id(device), seen = std::make_shared<std::atomic<int>>(),
                     released = released_](const faults::Call& call) {
      if (call.device == id && call.name == name && (*seen)++ >= skip) released.wait();
      return CL_SUCCESS;
    });
  }
  std::shared_future<void> released() const { return released_; }
  void Release() {
    std::call_once(releasing_, [&] { release_.set_value(); });
  }

 private:
  Runtime all_;
  std::optional<Program> program_;
  std::promise<void> release_;
  std::shared_future<void> released_ = release_.get_future();
  std::once_flag releasing_;

 protected:
  Runtime runtime = all_;
};

template <class Action>
LoopError ErrorOf(const Action& action) {
  try {
    action();
  } catch (const LoopError& error) {
    return error;
  }
  throw std::logic_error("the loop did not fail");
}

/// Every element is `after`, except where the error says that it is `before` or may be anything.
inline void ExpectAsListed(const LoopError& error, const Ints& values, int before, int after) {
  Ints expected(values.size(), after);
  for (const Range range : error.report().unfinished) {
    std::fill_n(&expected[range.begin], range.size(), before);
  }
  for (const Range range : error.uncertain()) {
    std::copy_n(&values[range.begin], range.size(), &expected[range.begin]);
  }
  EXPECT_EQ(values, expected);
}

}  // namespace clutil::test
