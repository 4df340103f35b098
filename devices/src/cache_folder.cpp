#include "devices/src/cache_folder.hpp"

#include <algorithm>
#include <functional>
#include <tuple>
#include <utility>
#include <vector>

#include "devices/src/digest.hpp"
#include "devices/src/files.hpp"

namespace clutil::detail {

namespace fs = std::filesystem;

CacheFolder::CacheFolder(fs::path folder, std::string extension, uint64_t capacity_bytes)
    : folder_(std::move(folder)),
      extension_(std::move(extension)),
      capacity_bytes_(capacity_bytes) {}

fs::path CacheFolder::PathOf(std::string_view key) const {
  return folder_ / (Digest(key) + extension_);
}

std::optional<std::string> CacheFolder::Load(std::string_view key, uint64_t limit) const {
  if (!enabled()) return std::nullopt;
  const fs::path path = PathOf(key);
  std::error_code ignored;
  if (!fs::exists(path, ignored)) return std::nullopt;
  return ReadFile(path, limit);
}

void CacheFolder::Store(std::string_view key, std::string_view bytes) const {
  if (!enabled()) return;
  try {
    WriteFile(PathOf(key), bytes);
    Trim();
  } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch)
    // A full disk, a read-only folder or another process trimming at once costs only time.
  }
}

void CacheFolder::Trim() const {
  const size_t name_length = PathOf("").filename().native().size();
  std::vector<std::tuple<fs::file_time_type, uint64_t, fs::path>> entries;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder_)) {
    const std::string name = entry.path().filename();
    if (name.size() == name_length && name.ends_with(extension_) && entry.is_regular_file()) {
      entries.emplace_back(entry.last_write_time(), entry.file_size(), entry.path());
    }
  }
  std::sort(entries.begin(), entries.end(), std::greater{});
  uint64_t total = 0;
  for (const auto& [written, bytes, path] : entries) {
    total += bytes;
    if (total > capacity_bytes_) fs::remove(path);
  }
}

}  // namespace clutil::detail
