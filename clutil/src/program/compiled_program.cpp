#include "clutil/src/program/compiled_program.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "clutil/src/in_parallel.hpp"
#include "clutil/src/program/builder.hpp"

namespace clutil::detail {
namespace {

// Loops that are built for their size would otherwise pile up; the disk cache still has them.
constexpr size_t kMostEncodings = 64;

}  // namespace

CompiledProgram::CompiledProgram(SourceTree source, std::span<const Device> devices,
                                 ProgramCache cache, std::optional<DeviceType> only)
    : source_(std::move(source)),
      devices_(devices.begin(), devices.end()),
      cache_(std::move(cache)),
      only_(only),
      use_(WorkItemUse::Guess(source_)) {
  BuildUsual();
  const auto misjudged = [](const Outcome& outcome) {
    return outcome.failure && WorkItemUse::GuardFailed(outcome.failure->what());
  };
  if (std::ranges::any_of(usual(), misjudged)) {
    use_ = WorkItemUse::All();
    BuildUsual();
  }
}

void CompiledProgram::RequireBuild() const {
  const auto built = [](const Outcome& outcome) { return !outcome.failure; };
  if (devices_.empty() || std::ranges::any_of(usual(), built)) return;
  const Error& first = *usual().front().failure;
  throw Error(fmt::format("no device can build {}. {} says:\n{}", source_.name(),
                          devices_.front().info().name, first.what()),
              first.status());
}

void CompiledProgram::BuildUsual() {
  usual_encoding_ = LoopEncoding(use_, Geometry{}).options();
  usual_ = BuildForAll(usual_encoding_);
}

std::shared_ptr<const CompiledProgram::Outcomes> CompiledProgram::BuildForAll(
    const std::string& encoding) const {
  auto outcomes = std::make_shared<Outcomes>(devices_.size());
  InParallel(devices_.size(), [&](size_t i) {
    Outcome& outcome = (*outcomes)[i];
    try {
      if (only_ && devices_[i].info().type != only_)
        throw Error("it is for another kind of device");
      outcome.binary = std::make_shared<Binary>(
          Build({source_, use_, encoding}, devices_[i], i, cache_), devices_[i]);
    } catch (const Error& error) {
      outcome.failure = error;
    }
  });
  return outcomes;
}

std::shared_ptr<const CompiledProgram::Outcomes> CompiledProgram::For(
    const std::string& encoding) const {
  if (encoding == usual_encoding_) return usual_;
  const std::scoped_lock lock(mutex_);
  if (const auto known = others_.find(encoding); known != others_.end()) return known->second;
  if (others_.size() == kMostEncodings) others_.clear();
  return others_.emplace(encoding, BuildForAll(encoding)).first->second;
}

std::shared_ptr<Binary> CompiledProgram::Plain(const Device& device) const {
  const auto position = std::ranges::find(devices_, device);
  if (position == devices_.end()) {
    throw Error(fmt::format("{} was not built for this {}; take devices from the same Runtime",
                            source_.name(), device.info().name));
  }
  const Outcome outcome = (*For(""))[static_cast<size_t>(position - devices_.begin())];
  if (outcome.failure) {
    throw Error(fmt::format("{} cannot build {}:\n{}", device.info().name, source_.name(),
                            outcome.failure->what()),
                outcome.failure->status());
  }
  return outcome.binary;
}

std::vector<std::string> CompiledProgram::KernelNames() const {
  std::set<std::string> names;
  for (const Outcome& outcome : usual()) {
    if (!outcome.binary) continue;
    for (const Signature& kernel : outcome.binary->signatures()) names.insert(kernel.name);
  }
  return {names.begin(), names.end()};
}

CompiledKernel::CompiledKernel(std::shared_ptr<const CompiledProgram> program, std::string name)
    : program_(std::move(program)),
      name_(std::move(name)),
      key_(fmt::format("kernel {} {}", name_, program_->source().digest())) {
  for (const CompiledProgram::Outcome& outcome : program_->usual()) {
    const Signature*& own = signatures_.emplace_back();
    if (!outcome.binary) continue;
    const auto found = std::ranges::find(outcome.binary->signatures(), name_, &Signature::name);
    if (found == outcome.binary->signatures().end()) continue;
    own = &*found;
    own = *std::ranges::find_if(signatures_, [&](const Signature* other) {
      return other && other->parameters == own->parameters &&
             other->required_group == own->required_group;
    });
    outcome.binary->EntryFor(name_);  // so that the first loop does not pay for it
  }
}

void CompiledKernel::RequireBuild() const {
  if (std::ranges::count(signatures_, nullptr) < std::ssize(signatures_)) return;
  if (signatures_.empty()) {
    throw Error(fmt::format("kernel {} needs an OpenCL device, and this Runtime has none; give it "
                            "a C++ variant with Runtime::Combine",
                            name_),
                CL_DEVICE_NOT_FOUND);
  }
  const std::vector<std::string> names = program_->KernelNames();
  throw Error(
      fmt::format("{} has no kernel \"{}\"; its kernels are: {}", program_->source().name(), name_,
                  names.empty() ? "none" : fmt::format("{}", fmt::join(names, ", "))),
      CL_INVALID_KERNEL_NAME);
}

}  // namespace clutil::detail
