#pragma once

// From OpenCL's C interface to functions that throw.

#include <CL/cl_icd.h>

#include <cstddef>
#include <exception>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

namespace virtual_device {

/// A call that the specification says to refuse.
struct Refusal : std::exception {
  explicit Refusal(cl_int code, void* object = nullptr) : status(code), result(object) {}

  cl_int status;
  void* result;  ///< What the call returns all the same.
};

inline void Require(bool condition, cl_int otherwise) {
  if (!condition) throw Refusal(otherwise);
}

/// What a call returns for the exception that is being handled. The cause of anything but a
/// `Refusal` is printed, as a status cannot name it.
Refusal RefusalOfException() noexcept;

/// The last three arguments of a `clGet…Info` call.
struct Reply {
  size_t capacity;
  void* value;
  size_t* size;

  template <class T>
  void operator()(const T& answer) const {
    static_assert(std::is_trivially_copyable_v<T>);
    Bytes(&answer, sizeof answer);
  }
  template <class T>
  void operator()(const std::vector<T>& list) const {
    Bytes(list.data(), list.size() * sizeof(T));
  }
  void operator()(const std::string& text) const { Bytes(text.c_str(), text.size() + 1); }
  /// Leaves the answer to a driver's own function.
  template <class Call, class... Keys>
  void From(Call call, Keys... keys) const {
    const cl_int status = call(keys..., capacity, value, size);
    Require(status == CL_SUCCESS, status);
  }
  void Bytes(const void* answer, size_t bytes) const;
};

/// Converts to an entry of a dispatch table, which calls `Function` and returns its status. If that
/// takes fewer arguments than the entry, its last one bundles three, as `Reply` does.
template <auto Function>
class Entry {
 public:
  template <class Result, class... Arguments>
  using Pointer = Result (*)(Arguments...);

  template <class Result, class... Arguments>
  operator Pointer<Result, Arguments...>() const {  // NOLINT(google-explicit-constructor)
    return [](Arguments... arguments) -> Result {
      constexpr size_t kCount = sizeof...(arguments);
      const std::tuple all(arguments...);
      if constexpr (std::is_same_v<Result, cl_int>) {
        return Status([&] { Call<kCount>(Function, all); }).status;
      } else {  // the last argument is for the status
        void* made = nullptr;
        const Refusal outcome = Status([&] { made = Call<kCount - 1>(Function, all); });
        if (cl_int* const status = std::get<kCount - 1>(all)) *status = outcome.status;
        return static_cast<Result>(made != nullptr ? made : outcome.result);
      }
    };
  }

 private:
  static Refusal Status(const auto& call) noexcept try {
    call();
    return Refusal(CL_SUCCESS);
  } catch (...) {
    return RefusalOfException();
  }

  template <size_t Count, class Result, class... Parameters>
  static Result Call(Result (*function)(Parameters...), const auto& all) {
    constexpr bool kBundled = sizeof...(Parameters) < Count;
    return [&]<size_t... I>(std::index_sequence<I...>) {
      if constexpr (kBundled) {
        return function(std::get<I>(all)..., {std::get<Count - 3>(all), std::get<Count - 2>(all),
                                              std::get<Count - 1>(all)});
      } else {
        return function(std::get<I>(all)...);
      }
    }
    (std::make_index_sequence<(kBundled ? Count - 3 : Count)>());
  }
};

/// Each fills in the entries of one part of the interface.
void InstallDevice(cl_icd_dispatch& table);
void InstallContexts(cl_icd_dispatch& table);
void InstallQueues(cl_icd_dispatch& table);
void InstallEvents(cl_icd_dispatch& table);
void InstallMemory(cl_icd_dispatch& table);
void InstallBufferCommands(cl_icd_dispatch& table);
void InstallImages(cl_icd_dispatch& table);
void InstallImageCommands(cl_icd_dispatch& table);
void InstallSamplers(cl_icd_dispatch& table);
void InstallPrograms(cl_icd_dispatch& table);
void InstallKernels(cl_icd_dispatch& table);
void InstallLaunches(cl_icd_dispatch& table);

/// Sends the OpenCL calls of the library, and of this layer, to the table below it.
void CallBelow(const cl_icd_dispatch& table);

}  // namespace virtual_device
