#include "report/trace_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <map>
#include <memory>
#include <system_error>
#include <utility>

#include "clutil/devices/error.hpp"

namespace clutil::detail {
namespace {

namespace fs = std::filesystem;

std::recursive_mutex all_files;

std::pair<int64_t, int64_t> TimeOfChange(const struct stat& status) {
  return {status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
}

std::string LastCause() { return std::generic_category().message(errno); }

[[noreturn]] void Refuse(const fs::path& path, std::string_view cause, int descriptor) {
  if (descriptor >= 0) close(descriptor);
  throw Error(fmt::format("cannot write the trace \"{}\": {}", path.string(), cause));
}

bool WriteAt(int descriptor, std::string_view text, uint64_t offset) {
  while (!text.empty()) {
    const ssize_t written =
        pwrite(descriptor, text.data(), text.size(), static_cast<off_t>(offset));
    if (written < 0 && errno == EINTR) continue;
    if (written < 0) return false;
    text.remove_prefix(static_cast<size_t>(written));
    offset += static_cast<uint64_t>(written);
  }
  return true;
}

}  // namespace

TraceFile& TraceFile::Open(const fs::path& path) {
  std::error_code ignored;
  if (fs::is_directory(path, ignored)) return Open(path / fmt::format("{}.json", getpid()));
  // Never freed, as a runtime may end after static objects do.
  static auto& files = *new std::map<std::pair<dev_t, ino_t>, std::unique_ptr<TraceFile>>;
  const std::scoped_lock lock(all_files);

  const int descriptor = open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | O_NONBLOCK, 0666);
  struct stat status {};
  if (descriptor < 0 || fstat(descriptor, &status) != 0) Refuse(path, LastCause(), descriptor);
  if (!S_ISREG(status.st_mode)) Refuse(path, "it is not a regular file", descriptor);
  std::unique_ptr<TraceFile>& file = files[{status.st_dev, status.st_ino}];
  if (file && file->users_ > 0) {
    close(descriptor);
    ++file->users_;
    return *file;
  }
  if (flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    close(descriptor);
    return Open(fs::path(path).replace_extension(
        fmt::format(".{}{}", getpid(), path.extension().string())));
  }
  // It may have been replaced since, even by a file with the same number.
  if (file && file->left_at_ == TimeOfChange(status) &&
      std::cmp_equal(status.st_size, file->length_ + kTraceEnd.size())) {
    file->descriptor_ = descriptor;
    file->users_ = 1;
    return *file;
  }
  if (ftruncate(descriptor, 0) != 0) Refuse(path, LastCause(), descriptor);
  file.reset(new TraceFile(path, descriptor));
  return *file;
}

void TraceFile::Close() {
  const std::scoped_lock lock(all_files);
  if (--users_ > 0) return;
  struct stat status {};
  fstat(descriptor_, &status);
  left_at_ = TimeOfChange(status);
  close(descriptor_);
}

TraceFile::TraceFile(fs::path path, int descriptor)
    : path_(std::move(path)), descriptor_(descriptor) {
  if (!Extend(TraceEncoder::Start())) Refuse(path_, LastCause(), descriptor_);
}

bool TraceFile::Extend(std::string text) {
  text += kTraceEnd;
  if (!WriteAt(descriptor_, text, length_)) return false;
  length_ += text.size() - kTraceEnd.size();
  return true;
}

std::string TraceFile::Write(std::span<const TracedLoop> parts) {
  const std::scoped_lock lock(mutex_);
  if (parts.empty() || !problem_.empty()) return problem_;
  std::string text;
  for (const TracedLoop& part : parts) encoder_.Encode(part, text);
  const std::string_view cut = TraceEncoder::Cut();
  const bool fits = length_ + text.size() + cut.size() + kTraceEnd.size() <= kMostTraceBytes;
  if (fits && Extend(std::move(text))) return {};

  problem_ = fmt::format("the trace \"{}\" ends early: {}", path_.string(),
                         fits ? LastCause() : "it has reached 1 GiB");
  // Even on a full disk, the end fits where it was.
  const auto end_with = [&](std::string_view last) {
    return ftruncate(descriptor_, static_cast<off_t>(length_ + kTraceEnd.size())) == 0 &&
           Extend(std::string(last));
  };
  if (!end_with(cut)) end_with("");
  return problem_;
}

}  // namespace clutil::detail
