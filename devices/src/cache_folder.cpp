#include "devices/cache_folder.hpp"

#include <algorithm>
#include <functional>
#include <utility>
#include <vector>

#include "devices/digest.hpp"
#include "devices/files.hpp"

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
  } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch)
    // A full disk or a read-only folder costs only time.
  }
}

std::vector<CacheFolder::Entry> CacheFolder::Entries() const {
  std::vector<Entry> entries;
  if (!fs::exists(folder_)) return entries;
  for (const fs::directory_entry& file : fs::directory_iterator(folder_)) {
    const fs::path& path = file.path();
    if (path.extension() == extension_ && IsDigest(path.stem().native()) &&
        file.is_regular_file()) {
      entries.push_back({path, file.file_size(), file.last_write_time()});
    }
  }
  std::ranges::sort(entries, std::greater{}, &Entry::written);
  return entries;
}

void CacheFolder::Trim() const try {
  uint64_t total = 0;
  for (const Entry& entry : Entries()) {
    total += entry.bytes;
    if (total > capacity_bytes_) fs::remove(entry.path);
  }
} catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch)
  // Another process may be trimming at once.
}

}  // namespace clutil::detail
