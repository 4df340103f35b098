#include "program/compiled_program.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <future>
#include <list>
#include <set>
#include <utility>

#include "program/builder.hpp"
#include "threads/task_queue.hpp"
#include "threads/thread_pool.hpp"

namespace clutil::detail {
namespace {

// Loops that are built for their size would otherwise pile up; the disk cache still has them.
constexpr size_t kMostEncodings = 64;

bool HaveSameParameters(const footprint::Summary& summary, const Signature& signature) {
  const auto same = [](const footprint::SummaryParameter& ours, const Parameter& theirs) {
    return ours.is_array == theirs.is_array() &&
           (theirs.kind != Parameter::Kind::kValue || theirs.type.size == 0 ||
            theirs.type.size == ours.bytes);
  };
  return std::ranges::equal(summary.parameters, signature.parameters, same);
}

std::shared_ptr<const footprint::Summary> SummaryOf(
    const Signature& kernel, const std::shared_ptr<const ProgramSummary>& program) {
  const auto found = std::ranges::find(program->kernels, kernel.name, &footprint::Summary::kernel);
  if (found != program->kernels.end() && HaveSameParameters(*found, kernel))
    return {program, &*found};
  const std::string why =
      program->failure.empty()
          ? "the kernel was not analysed: clang does not see it as the driver does"
          : program->failure;
  return std::make_shared<const footprint::Summary>(footprint::Summary{.why_unknown = why});
}

}  // namespace

CompiledProgram::CompiledProgram(SourceTree source, std::span<const Device> devices,
                                 ProgramCache cache, Analyser analyser,
                                 std::optional<DeviceType> only)
    : source_(std::move(source)),
      devices_(devices.begin(), devices.end()),
      cache_(std::move(cache)),
      analyser_(std::move(analyser)),
      only_(only),
      use_(WorkItemUse::Guess(source_)) {
  std::ranges::transform(devices, std::back_inserter(tags_), BinaryTag::Of);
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

// The analyser works beside the drivers, once for each view that they take of the source.
void CompiledProgram::BuildUsual() {
  using Analysis = std::shared_future<std::shared_ptr<const ProgramSummary>>;
  std::mutex mutex;
  std::map<std::pair<uint32_t, std::string>, Analysis> by_view;
  std::vector<Analysis> by_device(devices_.size());
  std::list<TaskQueue> queues;
  const auto analyse = [&](size_t device, const std::string& prelude) {
    const uint32_t bits = devices_[device].info().address_bits;
    const std::scoped_lock lock(mutex);
    Analysis& analysis = by_view[{bits, prelude}];
    if (!analysis.valid()) {
      analysis = queues.emplace_back().Async([this, prelude, bits] {
        return std::make_shared<const ProgramSummary>(
            analyser_.Summarise(source_, prelude, bits, cache_));
      });
    }
    by_device[device] = analysis;
  };
  usual_encoding_ = LoopEncoding(use_, Geometry{}).options();
  const std::shared_ptr<Outcomes> outcomes = BuildForAll(usual_encoding_, analyse);
  for (size_t i = 0; i < devices_.size(); ++i) {
    if (by_device[i].valid()) (*outcomes)[i].summary = by_device[i].get();
  }
  usual_ = outcomes;
}

std::shared_ptr<CompiledProgram::Outcomes> CompiledProgram::BuildForAll(
    const std::string& encoding, const PreludeListener& listener) const {
  auto outcomes = std::make_shared<Outcomes>(devices_.size());
  InParallel(devices_.size(), [&](size_t i) {
    Outcome& outcome = (*outcomes)[i];
    try {
      if (only_ && devices_[i].info().type != only_)
        throw Error("it is for another kind of device");
      BuildInputs recipe{source_, use_, encoding, tags_[i]->number};
      if (listener) recipe.on_prelude = std::bind_front(listener, i);
      outcome.binary = std::make_shared<Binary>(Build(recipe, devices_[i], cache_), devices_[i]);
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

std::shared_ptr<const CompiledProgram::Outcomes> CompiledProgram::WithVariables(
    const std::string& encoding) const {
  std::shared_ptr<const Outcomes> builds = For(encoding);
  const std::scoped_lock lock(mutex_);
  if (!with_variables_.second) with_variables_ = {encoding, std::move(builds)};
  if (with_variables_.first == encoding) return with_variables_.second;
  throw Error(fmt::format(
      "{} has program-scope variables and asks where a work-item is in its loop, so this loop "
      "would need a build of its own, with other variables than earlier loops had; keep them in an "
      "Array, or give the loops the same dimensions and offset",
      source_.name()));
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
    summaries_.emplace_back();
    if (!outcome.binary) continue;
    const auto found = std::ranges::find(outcome.binary->signatures(), name_, &Signature::name);
    if (found == outcome.binary->signatures().end()) continue;
    own = &*found;
    own = *std::ranges::find_if(signatures_, [&](const Signature* other) {
      return other && other->parameters == own->parameters &&
             other->required_group == own->required_group;
    });
    summaries_.back() = SummaryOf(*own, outcome.summary);
    index_parameters_.merge(IndexParameters(*summaries_.back()));
    uses_variables_ |= summaries_.back()->program_state != footprint::kNoSite;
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
