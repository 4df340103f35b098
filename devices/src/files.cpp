#include "devices/files.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <random>
#include <system_error>

#include "clutil/devices/error.hpp"

namespace clutil::detail {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void Refuse(std::string_view verb, const fs::path& path, std::string_view cause) {
  throw Error(fmt::format("cannot {} \"{}\": {}", verb, path.string(), cause));
}

std::error_code LastError() { return {errno, std::generic_category()}; }

}  // namespace

std::ifstream OpenFile(const fs::path& path, uint64_t limit) {
  std::error_code error;
  const uint64_t size = fs::file_size(path, error);
  if (error == std::errc::not_supported) Refuse("read", path, "it is not a regular file");
  if (error) Refuse("read", path, error.message());
  if (size > limit) Refuse("read", path, fmt::format("it is larger than {} bytes", limit));
  std::ifstream file(path, std::ios::binary);
  if (!file.is_open()) Refuse("read", path, LastError().message());
  return file;
}

std::string ReadFile(const fs::path& path, uint64_t limit) {
  std::ifstream file = OpenFile(path, limit);
  const std::streamoff size = file.seekg(0, std::ios::end).tellg();
  std::string bytes(static_cast<size_t>(std::max<std::streamoff>(size, 0)), '\0');
  file.seekg(0).read(bytes.data(), size);
  if (file.bad()) Refuse("read", path, LastError().message());
  bytes.resize(static_cast<size_t>(file.gcount()));
  return bytes;
}

void WriteFile(const fs::path& path, std::string_view bytes) {
  std::error_code error;
  fs::create_directories(path.parent_path(), error);
  if (error) Refuse("write", path, error.message());

  std::random_device random;
  const fs::path draft =
      path.parent_path() / fmt::format(".draft-{:08x}{:08x}", random(), random());
  std::ofstream file(draft, std::ios::binary);
  file.write(bytes.data(), static_cast<std::streamsize>(bytes.size()));
  file.close();
  if (file) {
    fs::rename(draft, path, error);
  } else {
    error = LastError();
  }
  if (error) {
    std::error_code ignored;
    fs::remove(draft, ignored);
    Refuse("write", path, error.message());
  }
}

TemporaryFolder::TemporaryFolder() {
  std::error_code error;
  fs::path parent = fs::temp_directory_path(error);
  if (error || !parent.is_absolute() || !IsPlain(parent)) parent = "/tmp";
  std::string name = parent / "clutil-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) Refuse("make a folder in", parent, LastError().message());
  path_ = name;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

bool IsPlain(const fs::path& path) {
  return path.native().find_first_not_of(
             "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+./") ==
         std::string::npos;
}

}  // namespace clutil::detail
