#pragma once

// A seeded program over `Array`s that keeps a model of them on the host, and the faults to run it
// under. The kernels are those of faults.cl.

#include <algorithm>
#include <atomic>
#include <clutil/clutil.hpp>
#include <future>
#include <memory>
#include <numeric>
#include <random>
#include <vector>

#include "faults/layer.hpp"

namespace faults {

class RandomProgram {
 public:
  /// A body is waited for, so a program that is to meet a hang has none.
  RandomProgram(const clutil::Runtime& runtime, const clutil::Program& program, uint32_t seed,
                bool bodies)
      : runtime_(runtime), program_(program), random_(seed), bodies_(bodies) {
    for (size_t i = 0; i < kArrays; ++i) {
      model_.push_back(i == 0 ? Ints(kSize) : Shuffled());
      i == 0 ? arrays_.emplace_back(runtime, kSize) : arrays_.emplace_back(runtime, model_.back());
    }
  }

  /// Returns whether every element that the host saw was right.
  bool Run(int steps) {
    for (int step = 0; step < steps; ++step) {
      const size_t x = Below(kArrays);
      const size_t y = (x + 1 + Below(kArrays - 1)) % kArrays;
      Below(4) == 0 ? VisitHost(x, y) : Compute(x, y);
    }
    for (size_t i = 0; i < kArrays; ++i) right_ &= std::ranges::equal(arrays_[i].Read(), model_[i]);
    return right_;
  }

 private:
  using Ints = std::vector<int>;
  static constexpr size_t kArrays = 3;
  static constexpr size_t kSize = 2048;
  static constexpr int kLast = kSize - 1;
  static constexpr int kModulus = 1009;

  size_t Below(size_t limit) { return random_() % limit; }

  Ints Shuffled() {
    Ints values(kSize);
    std::iota(values.begin(), values.end(), 0);
    std::ranges::shuffle(values, random_);
    return values;
  }

  clutil::Loop AnyLoop(size_t size = kSize) {
    const clutil::AnyPolicy policies[] = {clutil::StaticPolicy(), clutil::DynamicPolicy(512),
                                          clutil::PinaPolicy()};
    return clutil::Loop(size).WorkGroup(64).Schedule(policies[Below(3)]);
  }

  template <class... Arguments>
  void Launch(const char* kernel, Arguments&&... arguments) {
    ParallelFor(AnyLoop(), program_.GetKernel(kernel), std::forward<Arguments>(arguments)...);
  }

  void Compute(size_t from, size_t to) {
    const Ints& x = model_[from];
    Ints& y = model_[to];
    const Ints given = Shuffled();  // which is gone by the time of any replay
    const auto each = [](const auto& action) {
      for (size_t i = 0; i < kSize; ++i)
        action(i, std::max<size_t>(i, 1) - 1, std::min(i + 1, kSize - 1));
    };
    switch (Below(7)) {
      case 0:
        Launch("blend", arrays_[from], arrays_[to]);
        return each([&](size_t i, auto...) { y[i] = (2 * y[i] + x[i]) % kModulus; });
      case 1:
        Launch("blend", given, arrays_[to]);
        return each([&](size_t i, auto...) { y[i] = (2 * y[i] + given[i]) % kModulus; });
      case 2:
        Launch("smear", arrays_[from], arrays_[to], kLast);
        return each(
            [&](size_t i, size_t l, size_t r) { y[i] = (x[l] + 3 * x[i] + x[r]) % kModulus; });
      case 3:
        Launch("gather", given, arrays_[from], arrays_[to]);
        return each([&](size_t i, auto...) { y[i] = x[static_cast<size_t>(given[i])]; });
      case 4:
        Launch("scatter", given, arrays_[from], arrays_[to]);
        return each([&](size_t i, auto...) { y[static_cast<size_t>(given[i])] += x[i]; });
      case 5:
        Launch("histogram", arrays_[from], arrays_[to]);
        return each([&](size_t i, auto...) { ++y[static_cast<size_t>(x[i] & 63)]; });
      default:
        ParallelFor(AnyLoop(kSize / 2), program_.GetKernel("red"), arrays_[to], kLast);
        return each([&](size_t i, size_t l, size_t r) {
          if (i % 2 == 0) y[i] = (y[i] + y[std::max<size_t>(l, 1)] + y[r]) % kModulus;
        });
    }
  }

  void VisitHost(size_t from, size_t to) {
    const size_t begin = Below(kSize);
    const clutil::Range part{begin, begin + Below(kSize - begin)};
    const std::span modelled = std::span(model_[to]).subspan(part.begin, part.size());
    const clutil::Kernel copy = program_.GetKernel("copy");
    Ints seen(kSize);
    switch (Below(bodies_ ? 4 : 3)) {
      case 0:
        right_ &= std::ranges::equal(arrays_[to].Read(part), modelled);
        return;
      case 1:
        for (int& value : arrays_[to].Write(part)) ++value;
        for (int& value : modelled) ++value;
        return;
      case 2:
        Launch("copy", arrays_[from], seen);
        right_ &= seen == model_[from];
        return;
      default:
        ParallelFor(runtime_, AnyLoop().Repeatable(),
                    [&](clutil::Chunk& chunk) { chunk.Launch(copy, arrays_[from], arrays_[to]); });
        model_[to] = model_[from];
    }
  }

  clutil::Runtime runtime_;
  clutil::Program program_;
  std::mt19937 random_;
  bool bodies_;
  std::vector<clutil::Array<int>> arrays_;
  std::vector<Ints> model_;
  bool right_ = true;
};

/// Injects faults while it lives, into the calls that reach a device and not only its driver.
class Injection {
 public:
  enum class Kind : uint8_t {
    kError,    ///< One call fails.
    kRefusal,  ///< It and all later ones on its device do.
    kHang,     ///< They do not return.
  };

  /// Strikes the victim's call at `position`. With a `period`, so often a call on any device fails.
  Injection(Kind kind, cl_device_id victim, int position, int period = 0) {
    SetRule([=, state = state_, released = release_.get_future().share()](const Call& call) {
      const bool reaches = call.name.starts_with("clEnqueue") || call.name == "clFlush" ||
                           call.name == "clWaitForEvents" || call.name == "clCreateBuffer";
      if (!reaches) return CL_SUCCESS;
      const int past = call.device == victim ? state->victims_calls++ - position : -1;
      const bool passing = period > 0 && ++state->calls % period == 0;
      if (past == 0 || (passing && past < 0)) ++state->faults;
      if (past >= 0 && kind == Kind::kHang) released.wait();
      return past == 0 || (past > 0 && kind != Kind::kError) || passing ? CL_OUT_OF_RESOURCES
                                                                        : CL_SUCCESS;
    });
  }
  Injection(const Injection&) = delete;
  Injection& operator=(const Injection&) = delete;
  ~Injection() {
    SetRule({});
    release_.set_value();
  }

  int faults() const { return state_->faults; }

 private:
  struct State {
    std::atomic<int> calls = 0;
    std::atomic<int> victims_calls = 0;
    std::atomic<int> faults = 0;
  };

  std::shared_ptr<State> state_ = std::make_shared<State>();
  std::promise<void> release_;
};

}  // namespace faults
