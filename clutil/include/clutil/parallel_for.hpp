#pragma once

#include <concepts>
#include <functional>
#include <utility>
#include <vector>

#include "clutil/argument.hpp"
#include "clutil/chunk.hpp"
#include "clutil/loop.hpp"
#include "clutil/program.hpp"
#include "clutil/report.hpp"
#include "clutil/runtime.hpp"

namespace clutil {
namespace detail {

Report RunKernel(const Loop& loop, const Kernel& kernel, std::vector<Argument> arguments);
Report RunBody(const Runtime& runtime, const Loop& loop, const std::function<void(Chunk&)>& body);

}  // namespace detail

/// Gives the result of one launch of `kernel` over `loop`, using all devices at once. Work-groups
/// must be independent. A mistake in the arguments throws `Error` before anything runs. However the
/// call ends, no device touches the caller's memory afterwards.
template <KernelArgument... Arguments>
Report ParallelFor(const Loop& loop, const Kernel& kernel, Arguments&&... arguments) {
  return detail::RunKernel(loop, kernel,
                           detail::DescribeAll(std::forward<Arguments>(arguments)...));
}

/// Calls `body` for chunks that cover `loop` once. Each device runs one chunk at a time, on a
/// thread of its own, so bodies run concurrently and may block. What a body throws ends the loop
/// and is thrown from here.
template <std::invocable<Chunk&> Body>
Report ParallelFor(const Runtime& runtime, const Loop& loop, Body&& body) {
  return detail::RunBody(runtime, loop, std::ref(body));
}

}  // namespace clutil
