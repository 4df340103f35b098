#pragma once

// The three shapes of OpenCL call, with failures turned into `Error`.

#include <cstring>
#include <string>
#include <string_view>
#include <vector>

#include "clutil/devices/error.hpp"
#include "clutil/devices/handle.hpp"

namespace clutil::detail {

/// The constant's name, such as "CL_OUT_OF_RESOURCES".
std::string StatusName(cl_int status);

/// A device or its driver failed, where another might not.
class DriverError : public Error {
 public:
  using Error::Error;
};

/// Throws the `DriverError` "cannot <action>: <status>".
[[noreturn]] void Fail(cl_int status, std::string_view action);

inline void Check(cl_int status, std::string_view action) {
  if (status != CL_SUCCESS) Fail(status, action);
}

/// OpenCL's constants are `int` literals, and every parameter that takes one is unsigned.
inline cl_uint Passed(int constant) { return static_cast<cl_uint>(constant); }

template <class T>
T Passed(T argument) {
  return argument;
}

/// Calls a `clCreate…` function and owns its result.
template <class Call, class... Arguments>
auto Create(std::string_view action, Call call, Arguments... arguments) {
  cl_int status = CL_SUCCESS;
  auto* raw = call(Passed(arguments)..., &status);
  auto handle = Handle<decltype(raw)>::Adopt(raw);
  Check(status, action);
  return handle;
}

/// Calls a `clGet…Info` function for a value of fixed size.
template <class T, class Call, class... Keys>
T Query(Call call, Keys... keys) {
  T value{};
  Check(call(Passed(keys)..., sizeof value, &value, nullptr), "query the driver");
  return value;
}

template <class T, class Call, class... Keys>
std::vector<T> QueryList(Call call, Keys... keys) {
  size_t bytes = 0;
  Check(call(Passed(keys)..., 0, nullptr, &bytes), "query the driver");
  std::vector<T> values(bytes / sizeof(T));
  if (!values.empty())
    Check(call(Passed(keys)..., bytes, values.data(), nullptr), "query the driver");
  return values;
}

template <class Call, class... Keys>
std::string QueryText(Call call, Keys... keys) {
  const std::vector<char> text = QueryList<char>(call, keys...);
  return text.empty() ? "" : std::string(text.data(), strnlen(text.data(), text.size()));
}

}  // namespace clutil::detail
