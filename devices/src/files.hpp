#pragma once

#include <cstdint>
#include <filesystem>
#include <iosfwd>
#include <string>
#include <string_view>

namespace clutil::detail {

/// Opens or reads a regular file of at most `limit` bytes. Errors name the file and the cause.
std::ifstream OpenFile(const std::filesystem::path& path, uint64_t limit);
std::string ReadFile(const std::filesystem::path& path, uint64_t limit);

/// Creates or replaces a file and its folders. Readers see the old bytes or the new, never a mix.
void WriteFile(const std::filesystem::path& path, std::string_view bytes);

/// A new, private folder that is removed with all it holds. Its path is `IsPlain`.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

/// Whether a path can stand in any driver's build options as it is.
bool IsPlain(const std::filesystem::path& path);

}  // namespace clutil::detail
