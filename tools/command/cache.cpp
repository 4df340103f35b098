#include <fmt/core.h>

#include <array>
#include <fstream>

#include "api/environment.hpp"
#include "command/commands.hpp"
#include "devices/files.hpp"
#include "devices/program_cache.hpp"
#include "executor/model_store.hpp"
#include "report/readable.hpp"
#include "scheduler/model_json.hpp"
#include "text/json.hpp"
#include "text/terminal.hpp"

namespace clutil::tools {
namespace {

namespace fs = std::filesystem;

/// As much of an entry's label as suits a table.
constexpr size_t kLongestLabel = 256;

std::string DescribeProgram(const fs::path& path) {
  std::string head(kLongestLabel, '\0');
  std::ifstream file(path, std::ios::binary);
  head.resize(static_cast<size_t>(file.read(head.data(), kLongestLabel).gcount()));
  return std::string(detail::LabelOfEntry(head));
}

std::string DescribeModel(const fs::path& path) {
  try {
    const detail::LoopModel model =
        detail::ReadModel(detail::ReadFile(path, detail::kMaxModelBytes));
    std::string text = model.loop;
    for (const detail::DeviceModel& device : model.devices) {
      text += (&device == model.devices.data() ? " on " : ", ") + device.name;
    }
    return text;
  } catch (const std::runtime_error& error) {
    return fmt::format("ignored: {}", error.what());
  }
}

struct Kind {
  const char* name;
  detail::CacheFolder (*folder)(const fs::path& cache_dir);
  std::string (*describe)(const fs::path& entry);
};

constexpr std::array kKinds{Kind{"programs", detail::ProgramFolder, DescribeProgram},
                            Kind{"models", detail::ModelFolder, DescribeModel}};

}  // namespace

void ListCache(bool json) {
  const fs::path cache_dir = detail::ReadSettings({}).cache_dir;
  Json all{{"folder", cache_dir.string()}};
  std::string text;
  for (const Kind& kind : kKinds) {
    Json& list = all[kind.name] = Json::array();
    Table table("<><", {"file", "size", "holds"});
    uint64_t bytes = 0;
    for (const detail::CacheFolder::Entry& entry : kind.folder(cache_dir).Entries()) {
      const std::string holds = kind.describe(entry.path);
      list.push_back({{"file", entry.path.string()}, {"bytes", entry.bytes}, {"holds", holds}});
      table.Add({entry.path.filename(), detail::BytesText(entry.bytes), holds});
      bytes += entry.bytes;
    }
    text += fmt::format("{} in {}: {}, {}\n", kind.name, Printable(cache_dir.string()), list.size(),
                        detail::BytesText(bytes));
    if (!list.empty()) text += table.Text("  ");
  }
  fmt::print("{}", json ? JsonText(all) : text);
}

void ClearCache(const std::string& kind) {
  const fs::path cache_dir = detail::ReadSettings({}).cache_dir;
  for (const Kind& each : kKinds) {
    if (!kind.empty() && kind != each.name) continue;
    size_t removed = 0;
    for (const auto& entry : each.folder(cache_dir).Entries()) removed += fs::remove(entry.path);
    fmt::print("{} removed: {}\n", each.name, removed);
  }
}

}  // namespace clutil::tools
