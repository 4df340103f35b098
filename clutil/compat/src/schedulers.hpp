#pragma once

#include <functional>

#include "clutil/compat/loop.hpp"
#include "clutil/scheduler/policy.hpp"

namespace clutil::compat {

/// Runs its argument where the scheduler's code may run.
using CallScheduler = std::function<void(const std::function<void()>&)>;

/// A policy that asks `scheduler`, whose index `first` is the loop's 0. It has had its `setRange`.
AnyPolicy PolicyOver(clUtil::IScheduler& scheduler, size_t first, CallScheduler call,
                     std::string name);

}  // namespace clutil::compat
