// `clutil analyse`: the footprints of a file's kernels, for an example of a launch.

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <map>
#include <tuple>

#include "api/environment.hpp"
#include "command/commands.hpp"
#include "launch/array_plan.hpp"
#include "launch/footprints.hpp"
#include "text/json.hpp"
#include "text/terminal.hpp"

namespace clutil::tools {
namespace {

using detail::footprint::Op, detail::footprint::Summary, detail::footprint::SummaryParameter;

// For every size and integer that is not given. Products of three still fit an `int`.
constexpr int64_t kExampleValue = 256;
constexpr std::array<detail::Extent, 3> kExampleGroups{{{64, 1, 1}, {16, 16, 1}, {8, 8, 4}}};
// Stands for an array until it is known how much of it the kernel can reach.
constexpr uint64_t kEndlessBytes = uint64_t{1} << 40;

using Values = std::map<std::string, int64_t>;

Values ReadValues(const std::vector<std::string>& settings) {
  Values values;
  for (const std::string& setting : settings) {
    const size_t equals = std::min(setting.find('='), setting.size() - 1);
    const char* const end = setting.data() + setting.size();
    const auto [stop, error] =
        std::from_chars(&setting[equals + 1], end, values[setting.substr(0, equals)]);
    if (error != std::errc() || stop != end)
      throw Error(fmt::format("--set takes NAME=INTEGER, not \"{}\"", Printable(setting)));
  }
  return values;
}

/// A launch of one kernel with no device and no data.
class ExampleLaunch {
 public:
  ExampleLaunch(const Summary& kernel, const AnalyseOptions& options, const Values& values)
      : kernel_(kernel), loop_(LoopFor(options)), addresses_(kernel.parameters.size()) {
    for (const SummaryParameter& parameter : kernel.parameters) AddArgument(parameter, values);
    const detail::KernelFootprint reach = Footprint();
    for (size_t i = 0; i < arguments_.size(); ++i) {
      const detail::ArrayFootprint& found = reach.arguments[i];
      const Range all =
          detail::Hull(HullOf(found.reads, loop_.indices()), HullOf(found.writes, loop_.indices()));
      if (auto* array = std::get_if<detail::ArrayArgument>(&arguments_[i]))
        array->bytes = std::max<uint64_t>(all.end, 1);
    }
    plan_ = PlanData({signature_, loop_, arguments_}, Footprint());
  }

  size_t UsedArrays() const {
    return static_cast<size_t>(std::ranges::count_if(
        plan_.arrays,
        [](const detail::ArrayPlan& array) { return array.read() || array.written(); }));
  }

  Json Describe() const {
    const auto bounded = [](const detail::AccessPatterns& patterns) {
      return std::ranges::none_of(patterns, &detail::AccessPattern::anywhere);
    };
    Json arrays = Json::array();
    for (size_t i = 0; i < plan_.arrays.size(); ++i) {
      const detail::ArrayPlan& array = plan_.arrays[i];
      arrays.push_back({{"name", plan_.report[i].name},
                        {"access", plan_.report[i].access},
                        {"read", array.read()},
                        {"written", array.written()},
                        {"reads_bounded", bounded(array.footprint.reads)},
                        {"writes_bounded", bounded(array.footprint.writes)}});
    }
    return {{"name", kernel_.kernel},
            {"example", ExampleText()},
            {"arrays", arrays},
            {"why_one_device", plan_.why_one_device},
            {"effect", plan_.found.effect}};
  }

 private:
  // As many dimensions as its indices look at.
  detail::Geometry LoopFor(const AnalyseOptions& options) const {
    size_t dimensions = std::max({options.size.size(), options.group.size(), size_t{1}});
    bool grouped = false;
    for (const detail::footprint::Node& node : kernel_.nodes) {
      if (node.op < Op::kGlobalId || node.op > Op::kGlobalOffset) continue;
      if (options.size.empty())
        dimensions = std::max(dimensions, static_cast<size_t>(node.value) + 1);
      grouped |=
          node.op != Op::kGlobalId && node.op != Op::kGlobalSize && node.op != Op::kGlobalOffset;
    }
    detail::LoopSettings loop{.size = {1, 1, 1}};
    if (grouped) loop.group = kExampleGroups.at(dimensions - 1);
    if (kernel_.required_group[0] != 0) loop.group = kernel_.required_group;
    if (!options.group.empty())
      std::ranges::copy(options.group, loop.group.emplace(detail::Extent{1, 1, 1}).begin());
    for (size_t d = dimensions; d < 3 && loop.group; ++d)
      dimensions = (*loop.group)[d] > 1 ? d + 1 : dimensions;
    loop.dimensions = static_cast<uint32_t>(dimensions);
    std::fill_n(loop.size.begin(), options.size.empty() ? dimensions : 0, kExampleValue);
    std::ranges::copy(options.size, loop.size.begin());
    return detail::Geometry::Of(loop);
  }

  // A struct gets the value in each four bytes.
  void AddArgument(const SummaryParameter& parameter, const Values& values) {
    const size_t index = arguments_.size();
    signature_.parameters.push_back({parameter.name});
    if (parameter.is_array) {
      arguments_.emplace_back(detail::ArrayArgument{.mode = detail::ArrayArgument::Mode::kUnstated,
                                                    .data = &addresses_[index],
                                                    .bytes = kEndlessBytes});
      return;
    }
    const int64_t value =
        values.contains(parameter.name) ? values.at(parameter.name) : kExampleValue;
    const size_t lane = parameter.lane_bytes != 0 ? parameter.lane_bytes : sizeof(int32_t);
    std::string bytes(parameter.bytes, '\0');
    for (size_t at = 0; at + lane <= bytes.size(); at += lane)
      std::memcpy(&bytes[at], &value, std::min(lane, sizeof value));
    arguments_.emplace_back(detail::ValueArgument{{}, bytes});
    if (detail::footprint::IndexParameters(kernel_).contains(index))
      assumed_.push_back(fmt::format("{} = {}", parameter.name, value));
  }

  detail::KernelFootprint Footprint() const {
    return detail::FindFootprint(kernel_, CallOf(loop_, loop_, 1, arguments_));
  }

  std::string ExampleText() const {
    const auto shape = [&](const detail::Extent& sizes) {
      return fmt::to_string(fmt::join(std::span(sizes).first(loop_.dimensions), " x "));
    };
    std::string text = "a loop of " + shape(loop_.size);
    if (loop_.has_group()) text += " in groups of " + shape(loop_.group);
    return assumed_.empty() ? text : fmt::format("{} with {}", text, fmt::join(assumed_, ", "));
  }

  const Summary& kernel_;
  detail::Geometry loop_;
  std::vector<std::byte> addresses_;  // so that no two arrays are one
  detail::Signature signature_;
  std::vector<detail::Argument> arguments_;
  std::vector<std::string> assumed_;
  detail::DataPlan plan_;
};

// A parameter that is the number of a step, or a border's width, must be small for anything to run.
ExampleLaunch ChooseExample(const Summary& kernel, const AnalyseOptions& options, Values values) {
  size_t most = ExampleLaunch(kernel, options, values).UsedArrays();
  for (const size_t index : detail::footprint::IndexParameters(kernel)) {
    Values small = values;
    if (!small.emplace(kernel.parameters.at(index).name, 1).second) continue;
    const size_t used = ExampleLaunch(kernel, options, small).UsedArrays();
    if (used > most) std::tie(most, values) = std::pair(used, small);
  }
  return {kernel, options, values};
}

// With no device, the macros that the source tests are clang's own.
std::vector<Summary> KernelsOf(const AnalyseOptions& options) {
  const detail::Settings settings = detail::ReadSettings({.analyse = true});
  detail::ProgramSummary program =
      settings.analyser.Summarise(detail::SourceTree::OfFile(options.file, {options.build_options}),
                                  {}, 64, detail::ProgramCache({}));
  if (!program.failure.empty()) throw Error(fmt::format("{}: {}", options.file, program.failure));
  std::erase_if(program.kernels, [&](const Summary& one) {
    return !options.kernel.empty() && one.kernel != options.kernel;
  });
  if (program.kernels.empty())
    throw Error(fmt::format("{} has no kernel{}{}", options.file,
                            options.kernel.empty() ? "" : " named ", options.kernel));
  return std::move(program.kernels);
}

}  // namespace

void Analyse(const AnalyseOptions& options) {
  const Values values = ReadValues(options.settings);
  const std::vector<Summary> kernels = KernelsOf(options);
  for (const Values::value_type& value : values) {
    const std::string& name = value.first;
    const auto takes_it = [&](const Summary& kernel) {
      return std::ranges::count(kernel.parameters, name, &SummaryParameter::name) > 0;
    };
    if (std::ranges::none_of(kernels, takes_it))
      throw Error(fmt::format("no kernel has a parameter \"{}\"", Printable(name)));
  }
  Json all = Json::array();
  std::string text;
  for (const Summary& kernel : kernels) {
    const Json& one = all.emplace_back(ChooseExample(kernel, options, values).Describe());
    const auto field = [](const Json& object, const char* name) {
      return Printable(object.at(name).get<std::string>());
    };
    text += fmt::format("{}, for {}:\n", field(one, "name"), field(one, "example"));
    for (const Json& array : one.at("arrays"))
      text += fmt::format("  {}: {}\n", field(array, "name"), field(array, "access"));
    if (kernel.program_state != detail::footprint::kNoSite)
      text += fmt::format("  {}\n", field(one, "why_one_device"));
    if (!field(one, "effect").empty())
      text += fmt::format("  {}, so no index is run twice\n", field(one, "effect"));
  }
  fmt::print("{}", options.json ? JsonText({{"kernels", all}}) : text);
}

}  // namespace clutil::tools
