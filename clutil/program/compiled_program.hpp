#pragma once

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "clutil/devices/error.hpp"
#include "devices/source_tree.hpp"
#include "program/analyser.hpp"
#include "program/binary.hpp"
#include "program/binary_tag.hpp"
#include "program/work_items.hpp"

namespace clutil::detail {

/// A source and its builds for every device of a runtime. Thread-safe.
class CompiledProgram {
 public:
  /// What came of building for one device: a binary, or why there is none.
  struct Outcome {
    std::shared_ptr<Binary> binary;
    std::optional<Error> failure;
    /// Only in `usual`. Devices that see the same program share one.
    std::shared_ptr<const ProgramSummary> summary;
  };
  using Outcomes = std::vector<Outcome>;

  /// Builds what the commonest loops need, for all devices or `only` those of one kind.
  CompiledProgram(SourceTree source, std::span<const Device> devices, ProgramCache cache,
                  Analyser analyser, std::optional<DeviceType> only = std::nullopt);

  /// Throws, with the build log, if there are devices and none could build it.
  void RequireBuild() const;

  const SourceTree& source() const { return source_; }
  const std::vector<Device>& devices() const { return devices_; }
  const Analyser& analyser() const { return analyser_; }
  WorkItemUse use() const { return use_; }

  /// The builds that the constructor made, one per device.
  const Outcomes& usual() const { return *usual_; }
  /// The builds for other `LoopEncoding::options`, made on first use.
  std::shared_ptr<const Outcomes> For(const std::string& encoding) const;
  /// The same for a kernel that uses program-scope variables, of which each build has its own.
  /// Throws if such a kernel has run in another.
  std::shared_ptr<const Outcomes> WithVariables(const std::string& encoding) const;
  /// The build that leaves the work-item functions as they are. Throws if there is none.
  std::shared_ptr<Binary> Plain(const Device& device) const;

  std::vector<std::string> KernelNames() const;

 private:
  using PreludeListener = std::function<void(size_t device, const std::string& prelude)>;

  std::shared_ptr<Outcomes> BuildForAll(const std::string& encoding,
                                        const PreludeListener& listener = {}) const;
  void BuildUsual();

  SourceTree source_;
  std::vector<Device> devices_;
  std::vector<std::shared_ptr<const BinaryTag>> tags_;
  ProgramCache cache_;
  Analyser analyser_;
  std::optional<DeviceType> only_;
  WorkItemUse use_;
  std::string usual_encoding_;
  std::shared_ptr<const Outcomes> usual_;
  mutable std::mutex mutex_;
  mutable std::map<std::string, std::shared_ptr<const Outcomes>> others_;
  mutable std::pair<std::string, std::shared_ptr<const Outcomes>> with_variables_;
};

/// One kernel of a program.
class CompiledKernel {
 public:
  CompiledKernel(std::shared_ptr<const CompiledProgram> program, std::string name);

  /// Throws, listing the kernels, if no device has one of that name.
  void RequireBuild() const;

  const CompiledProgram& program() const { return *program_; }
  const std::string& name() const { return name_; }
  /// Names this kernel, built from this source with these options, in any process.
  const std::string& key() const { return key_; }
  /// Null where the device lacks the kernel. Devices that agree on it share one object.
  const Signature* signature(size_t device) const { return signatures_[device]; }
  /// Null there too. Its parameters are those of the signature, unless it knows nothing.
  const footprint::Summary* summary(size_t device) const { return summaries_[device].get(); }
  bool uses_variables() const { return uses_variables_; }
  /// Whether the value of a parameter can change its footprint on any device.
  bool FootprintDependsOn(size_t parameter) const { return index_parameters_.contains(parameter); }

 private:
  std::shared_ptr<const CompiledProgram> program_;
  std::string name_;
  std::string key_;
  std::vector<const Signature*> signatures_;
  std::vector<std::shared_ptr<const footprint::Summary>> summaries_;
  std::set<size_t> index_parameters_;
  bool uses_variables_ = false;
};

}  // namespace clutil::detail
