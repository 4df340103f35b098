#include "api/environment.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <optional>
#include <string>
#include <vector>

#include "clutil/devices/error.hpp"
#include "clutil/loop.hpp"
#include "devices/files.hpp"
#include "scheduler/built_in_policies.hpp"
#include "scheduler/chunk_tracker.hpp"

namespace clutil {
namespace detail {
namespace {

namespace fs = std::filesystem;

// Four of the largest pieces in flight, twice over. Only what loops need is ever pinned.
constexpr uint64_t kPinnedMemoryLimit = uint64_t{512} << 20;
// Below this a pipeline's pieces would be a few pages each.
constexpr uint64_t kLeastMemoryLimit = 1 << 20;

std::optional<uint64_t> Limit(std::optional<uint64_t> bytes, std::string_view option) {
  if (!bytes || *bytes >= kLeastMemoryLimit) return bytes;
  throw Error(fmt::format("the option `{}` is {}; it counts bytes, and must be at least {}", option,
                          *bytes, kLeastMemoryLimit));
}

// An empty variable counts as unset, as shells and CI files often leave them so.
std::optional<std::string> Variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr && *value != '\0' ? std::optional<std::string>(value) : std::nullopt;
}

bool Switch(const char* name, bool otherwise) {
  const std::optional<std::string> value = Variable(name);
  if (!value) return otherwise;
  if (*value == "on" || *value == "1") return true;
  if (*value == "off" || *value == "0") return false;
  throw Error(fmt::format("{} is \"{}\"; it may be on or off (or 1 or 0)", name, *value));
}

fs::path CacheDir(const RuntimeOptions& options) {
  if (options.cache_dir) return *options.cache_dir;
  if (const auto dir = Variable("CLUTIL_CACHE_DIR")) return *dir;
  if (const fs::path dir = Variable("XDG_CACHE_HOME").value_or(""); dir.is_absolute())
    return dir / "clutil";
  if (const auto dir = Variable("HOME")) return fs::path(*dir) / ".cache" / "clutil";
  return {};
}

Machine ProbedMachine(const RuntimeOptions& options) {
  const fs::path file = options.machine.value_or(Variable("CLUTIL_MACHINE").value_or(""));
  try {
    return file.empty() ? Machine{} : ReadMachine(ReadFile(file, kMostMachineBytes));
  } catch (const std::runtime_error& error) {
    throw Error(fmt::format("{} names \"{}\", which is no machine file: {}",
                            options.machine ? "the option `machine`" : "CLUTIL_MACHINE",
                            file.string(), error.what()));
  }
}

}  // namespace

Settings ReadSettings(const RuntimeOptions& options) {
  Settings settings;
  Selection& selection = settings.selection;
  selection.terms = options.devices.value_or(Variable("CLUTIL_DEVICES").value_or(""));
  selection.origin = options.devices ? "the option `devices`" : "CLUTIL_DEVICES";
  selection.embargo = options.embargo.value_or(
      ParseEmbargo(Variable("CLUTIL_DEVICE_EMBARGO").value_or(""), "CLUTIL_DEVICE_EMBARGO"));
  selection.predicate = options.predicate;
  selection.require_opencl = options.require_opencl;
  settings.machine = ProbedMachine(options);

  if (const auto name = Variable("CLUTIL_SCHEDULER")) {
    settings.policy = PolicyNamed(*name, "CLUTIL_SCHEDULER");
  }
  if (options.policy) settings.policy = *options.policy;
  settings.models = options.models.value_or(Switch("CLUTIL_MODELS", true));

  settings.device_memory_limit = Limit(options.device_memory_limit, "device_memory_limit");
  settings.pinned_memory_limit =
      Limit(options.pinned_memory_limit, "pinned_memory_limit").value_or(kPinnedMemoryLimit);

  settings.analyser = options.analyse.value_or(Switch("CLUTIL_ANALYSE", true))
                          ? Analyser::BuiltIn()
                          : Analyser::None("analysis is turned off");
  settings.check = options.check.value_or(Switch("CLUTIL_CHECK", false));
  settings.trace = options.trace.value_or(Variable("CLUTIL_TRACE").value_or(""));
  settings.stage_everything = options.stage_everything || settings.check;
  settings.recover_arrays = options.recover_arrays.value_or(Switch("CLUTIL_RECOVER_ARRAYS", true));
  settings.run_ahead = options.run_ahead.value_or(Switch("CLUTIL_RUN_AHEAD", true));
  settings.on_failure = options.on_failure;
  settings.patience = options.patience.value_or(kDefaultPatience);
  if (!(settings.patience > Seconds::zero())) {
    throw Error("the option `patience` must be positive; use Seconds::max() to wait for ever");
  }

  std::error_code ignored;
  settings.cache_dir = fs::absolute(CacheDir(options), ignored);
  return settings;
}

const AnyPolicy& PolicyNamed(std::string_view name, std::string_view origin) {
  std::vector<std::string_view> names;
  for (const AnyPolicy& policy : BuiltInPolicies()) {
    if (policy.name() == name) return policy;
    names.push_back(policy.name());
  }
  throw Error(fmt::format("{} names the unknown policy \"{}\"; the policies are {}", origin, name,
                          fmt::join(names, ", ")));
}

}  // namespace detail

Loop& Loop::Schedule(std::string_view policy) {
  return Schedule(detail::PolicyNamed(policy, "Loop::Schedule"));
}

}  // namespace clutil
