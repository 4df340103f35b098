// A launch is a loop with nothing declared.

#include <algorithm>
#include <span>

#include "api/internals.hpp"
#include "clutil/parallel_for.hpp"
#include "virtual_device/device.hpp"
#include "virtual_device/image.hpp"
#include "virtual_device/kernel.hpp"
#include "virtual_device/machine.hpp"
#include "virtual_device/queue.hpp"

namespace virtual_device {
namespace {

using Holds = detail::PerDeviceArgument::Holds;

// A program's arrays and values have no type, so they take that of their parameter.
detail::DataType TypeOf(const detail::Parameter& parameter, size_t size_if_unknown) {
  return parameter.type.size != 0 ? parameter.type : detail::DataType{size_if_unknown};
}

template <class Raw>
detail::Argument RealArgument(Holds holds, clutil::Handle<Raw> real) {
  return detail::PerDeviceArgument{holds, {}, [real = std::move(real)](const clutil::Device&) {
                                     return detail::BytesOf(real.get());
                                   }};
}

template <class T>
std::shared_ptr<T> Alive(const std::weak_ptr<T>& argument) {
  std::shared_ptr<T> object = argument.lock();
  Require(object != nullptr, CL_INVALID_KERNEL_ARGS);
  return object;
}

/// A kernel's arguments as they were when it was enqueued, and its loop.
class Launch {
 public:
  Launch(const Kernel& kernel, clutil::Loop loop)
      : function_(kernel.function), loop_(std::move(loop)) {
    arguments_.reserve(kernel.arguments.size());
    for (const Kernel::Argument& argument : kernel.arguments)
      arguments_.push_back(
          std::visit([this](const auto& set) { return this->Take(set); }, argument));
  }

  const std::vector<std::shared_ptr<Memory>>& memory() const { return memory_; }

  /// Only once.
  void Run(Queue& queue) {
    // An event's time must be true, and the last launch before a wait must really have ended.
    const bool looks_ahead = Machine::Get().has_device_memory() && !queue.profiled();
    detail::Internals::Of(loop_).may_run_ahead = looks_ahead && queue.NextIsLaunch();
    std::vector<std::shared_ptr<const RealImage>> images(memory_.size());
    for (size_t i = 0; i < memory_.size(); ++i) {
      if (auto* const image = dynamic_cast<Image*>(memory_[i].get())) {
        images[i] = image->MakeReal();
        arguments_[positions_[i]] = RealArgument(Holds::kImage, images[i]->handle);
      } else {
        detail::ArrayArgument array = ArrayFor(*memory_[i], parameter(positions_[i]));
        array.awaited = looks_ahead && queue.ReadsNext(*memory_[i]);
        arguments_[positions_[i]] = std::move(array);
      }
    }
    const clutil::Report report =
        detail::RunKernel(loop_, function_->kernel, std::move(arguments_));
    for (size_t i = 0; i < memory_.size(); ++i) {
      if (images[i]) memory_[i]->storage->NoteUse(images[i], !parameter(positions_[i]).read_only);
    }
    if (Summary* const summary = Machine::Get().summary()) summary->Add(report);
  }

 private:
  const detail::Parameter& parameter(size_t index) const {
    return function_->signature->parameters[index];
  }
  const detail::Parameter& next() const { return parameter(arguments_.size()); }
  void KeepToImageMember() { detail::Internals::Of(loop_).device = Machine::Get().image_member(); }

  static detail::Argument Take(Kernel::Unset /*unset*/) { throw Refusal(CL_INVALID_KERNEL_ARGS); }
  static detail::Argument Take(std::nullptr_t) { return detail::ArrayArgument{}; }
  detail::Argument Take(const std::string& value) const {
    return detail::ValueArgument{TypeOf(next(), value.size()), value};
  }
  detail::Argument Take(Kernel::LocalBytes local) const {
    const detail::DataType type = TypeOf(next(), 1);
    return detail::LocalArgument{type, detail::DivideRoundingUp(local.count, type.size)};
  }
  detail::Argument Take(const std::weak_ptr<Sampler>& sampler) {
    KeepToImageMember();
    return RealArgument(Holds::kSampler, Alive(sampler)->real);
  }
  detail::Argument Take(const std::weak_ptr<Memory>& memory) {
    if (!next().is_array()) KeepToImageMember();
    memory_.push_back(Alive(memory));
    positions_.push_back(arguments_.size());
    return detail::ArrayArgument{};
  }

  // A kernel indexes an `Array` from its start, so parts from further in are given as host memory.
  detail::ArrayArgument ArrayFor(const Memory& buffer, const detail::Parameter& taken_as) const {
    const auto is_later_part = [&](const std::shared_ptr<Memory>& other) {
      return other->storage == buffer.storage && other->origin > 0;
    };
    detail::ArrayArgument array;
    if (std::ranges::any_of(memory_, is_later_part)) {
      array.data = buffer.storage->Lend(Region::Line(buffer.origin, buffer.size), Mode::kInOut) +
                   buffer.origin;
    } else {
      array = buffer.storage->Describe();
    }
    array.mode = Mode::kUnstated;
    array.type = TypeOf(taken_as, 1);
    array.bytes = buffer.size;
    return array;
  }

  std::shared_ptr<const KernelFunction> function_;
  clutil::Loop loop_;
  std::vector<detail::Argument> arguments_;
  std::vector<std::shared_ptr<Memory>> memory_;
  std::vector<size_t> positions_;  // of those among the arguments
};

std::optional<detail::Extent> GroupOf(const Kernel& kernel, const detail::LoopSettings& loop,
                                      const size_t* given) {
  const KernelFunction& function = *kernel.function;
  const auto& required = function.signature->required_group;
  detail::Extent group{1, 1, 1};
  if (given != nullptr) {
    std::copy_n(given, loop.dimensions, group.begin());
  } else if (required[0] != 0) {
    std::ranges::copy(required, group.begin());
  } else if (kernel.LocalMemory() > 0) {
    group = detail::CommonGroup(detail::Geometry::Of(loop), function.groups, 0);
  } else {
    return std::nullopt;
  }
  Require(required[0] == 0 || std::ranges::equal(group, required), CL_INVALID_WORK_GROUP_SIZE);
  for (size_t d = 0; d < 3; ++d) {
    Require(group[d] <= function.groups.extent[d], CL_INVALID_WORK_ITEM_SIZE);
    Require(group[d] > 0 && loop.size[d] % group[d] == 0, CL_INVALID_WORK_GROUP_SIZE);
  }
  Require(function.groups.Allow(group), CL_INVALID_WORK_GROUP_SIZE);
  return group;
}

void Enqueue(Queue& queue, const Kernel& kernel, cl_command_type type, cl_uint dimensions,
             const size_t* offset, const size_t* size, const size_t* group, EventArguments events) {
  Require(kernel.program->context == queue.context, CL_INVALID_CONTEXT);
  Require(dimensions >= 1 && dimensions <= 3, CL_INVALID_WORK_DIMENSION);
  Require(size != nullptr, CL_INVALID_GLOBAL_WORK_SIZE);
  clutil::Loop loop(1);
  detail::LoopSettings& settings = detail::Internals::Of(loop);
  settings.dimensions = dimensions;
  settings.may_build = false;
  for (size_t d = 0; d < dimensions; ++d) {
    settings.size[d] = size[d];
    settings.offset[d] = offset != nullptr ? offset[d] : 0;
    Require(size[d] > 0, CL_INVALID_GLOBAL_WORK_SIZE);
    Require(settings.offset[d] <= SIZE_MAX - size[d], CL_INVALID_GLOBAL_OFFSET);
  }
  detail::Geometry::Of(settings);  // which refuses what is too large to count
  settings.group = GroupOf(kernel, settings, group);
  Launch launch(kernel, std::move(loop));
  Require(kernel.LocalMemory() <= DeviceLimit(CL_DEVICE_LOCAL_MEM_SIZE), CL_OUT_OF_RESOURCES);
  Command command{type, launch.memory()};
  command.work = [&queue, launch = std::move(launch)]() mutable { launch.Run(queue); };
  queue.Enqueue(std::move(command), events);
}

void EnqueueNdRange(const Valid<Queue>& queue, const Valid<Kernel>& kernel, cl_uint dimensions,
                    const size_t* offset, const size_t* size, const size_t* group,
                    EventArguments events) {
  Enqueue(*queue, *kernel, CL_COMMAND_NDRANGE_KERNEL, dimensions, offset, size, group, events);
}

void EnqueueTask(const Valid<Queue>& queue, const Valid<Kernel>& kernel, EventArguments events) {
  const size_t one = 1;
  Enqueue(*queue, *kernel, CL_COMMAND_TASK, 1, nullptr, &one, &one, events);
}

}  // namespace

void InstallLaunches(cl_icd_dispatch& table) {
  table.clEnqueueNDRangeKernel = Entry<EnqueueNdRange>();
  table.clEnqueueTask = Entry<EnqueueTask>();
}

}  // namespace virtual_device
