#pragma once

// Things that a test changes outside itself, and that change back when it ends.

#include <gmock/gmock.h>

#include <clutil/devices/error.hpp>
#include <cstdlib>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "devices/files.hpp"

namespace clutil::test {

class Folder {
 public:
  const std::filesystem::path& path() const { return folder_.path(); }

  std::filesystem::path Write(const std::string& name, std::string_view bytes) const {
    detail::WriteFile(path() / name, bytes);
    return path() / name;
  }

  /// Every file, at any depth.
  std::vector<std::filesystem::path> Files() const {
    std::vector<std::filesystem::path> files;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(path())) {
      if (entry.is_regular_file()) files.push_back(entry.path());
    }
    return files;
  }

 private:
  detail::TemporaryFolder folder_;
};

inline std::string Contents(const std::filesystem::path& file) {
  return detail::ReadFile(file, UINT32_MAX);
}

class Variable {
 public:
  Variable(const char* name, const std::string& value) : name_(name) {
    if (const char* before = std::getenv(name)) before_ = before;
    setenv(name, value.c_str(), 1);
  }
  Variable(const Variable&) = delete;
  Variable& operator=(const Variable&) = delete;
  ~Variable() { before_ ? setenv(name_, before_->c_str(), 1) : unsetenv(name_); }

 private:
  const char* name_;
  std::optional<std::string> before_;
};

/// Gives each test a cache of its own, so that it starts with no models but runs with the default
/// settings. Compiled programs are shared, as building them takes most of the tests' time.
class FreshModels : public testing::EmptyTestEventListener {
  void OnTestStart(const testing::TestInfo& /*test*/) override {
    folder_.emplace();
    if (const char* shared = std::getenv("CLUTIL_CACHE_DIR")) {
      const std::filesystem::path programs = std::filesystem::absolute(shared) / "programs";
      std::filesystem::create_directories(programs);
      std::filesystem::create_directory_symlink(programs, folder_->path() / "programs");
    }
    variable_.emplace("CLUTIL_CACHE_DIR", folder_->path());
  }
  void OnTestEnd(const testing::TestInfo& /*test*/) override {
    variable_.reset();
    folder_.reset();
  }

  std::optional<Folder> folder_;
  std::optional<Variable> variable_;
};

inline const bool kFreshModels = [] {
  testing::UnitTest::GetInstance()->listeners().Append(new FreshModels);
  return true;
}();

/// Matches a callable that throws an `Error` whose message has all these words.
template <class... Words>
auto Refuses(const Words&... words) {
  return testing::ThrowsMessage<Error>(testing::AllOf(testing::HasSubstr(words)...));
}

}  // namespace clutil::test
