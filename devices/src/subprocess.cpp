#include "devices/subprocess.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <memory>
#include <system_error>

namespace clutil::detail {
namespace {

// Where the child finds an image.
constexpr int kImageDescriptor = 3;

template <class Result>
Result Checked(Result result) {
  if (result < 0) throw std::system_error(errno, std::generic_category());
  return result;
}

/// Has a number above those that the child is given, even if this process has closed its streams.
class Descriptor {
 public:
  explicit Descriptor(int made)
      : number_(fcntl(Checked(made), F_DUPFD_CLOEXEC, kImageDescriptor + 1)) {
    close(made);
    Checked(number_);
  }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() { close(number_); }

  int get() const { return number_; }

 private:
  int number_;
};

pid_t Start(Subprocess& subprocess, const Descriptor& output) {
  std::unique_ptr<Descriptor> image;
  std::string path = subprocess.command.front();
  if (!subprocess.image.empty()) {
    image = std::make_unique<Descriptor>(memfd_create(path.c_str(), MFD_CLOEXEC));
    for (std::string_view rest = subprocess.image; !rest.empty();)
      rest.remove_prefix(
          static_cast<size_t>(Checked(write(image->get(), rest.data(), rest.size()))));
    path = fmt::format("/proc/self/fd/{}", kImageDescriptor);
  }
  std::vector<char*> arguments(subprocess.command.size() + 1);
  for (size_t i = 0; i < subprocess.command.size(); ++i)
    arguments[i] = subprocess.command[i].data();

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&files, output.get(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&files, output.get(), STDERR_FILENO);
  if (image) posix_spawn_file_actions_adddup2(&files, image->get(), kImageDescriptor);
  posix_spawn_file_actions_addclosefrom_np(&files, kImageDescriptor + (image ? 1 : 0));
  pid_t child = 0;
  const int error =
      posix_spawn(&child, path.c_str(), &files, nullptr, arguments.data(), &arguments.back());
  posix_spawn_file_actions_destroy(&files);
  if (error != 0) throw std::system_error(error, std::generic_category());
  return child;
}

// Returns the limit that was passed before the child closed its output, if any.
std::string Drain(const Descriptor& input, const Subprocess& subprocess, std::string& output) {
  using std::chrono::steady_clock;
  const steady_clock::time_point deadline = steady_clock::now() + subprocess.time_limit;
  std::array<char, 1 << 14> block{};
  while (output.size() <= subprocess.memory_limit) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - steady_clock::now());
    if (left.count() <= 0)
      return fmt::format("took more than {:g} s",
                         std::chrono::duration<double>(subprocess.time_limit).count());
    pollfd readable{input.get(), POLLIN, 0};
    if (poll(&readable, 1, static_cast<int>(left.count())) <= 0) continue;
    const ssize_t count = read(input.get(), block.data(), block.size());
    if (count == 0) return {};
    if (count > 0) output.append(block.data(), static_cast<size_t>(count));
  }
  return "printed too much";
}

}  // namespace

SubprocessResult RunSubprocess(Subprocess subprocess) try {
  std::array<int, 2> ends{};
  Checked(pipe2(ends.data(), O_CLOEXEC));
  const Descriptor input(ends[0]);
  const pid_t child = Start(subprocess, Descriptor(ends[1]));
  for (const auto& [resource, most] :
       {std::pair(RLIMIT_AS, subprocess.memory_limit), {RLIMIT_CORE, 0}}) {
    const rlimit limit{most, most};
    prlimit(child, resource, &limit, nullptr);
  }
  SubprocessResult result;
  result.problem = Drain(input, subprocess, result.output);
  if (!result.problem.empty()) kill(child, SIGKILL);
  int status = 0;  // and so it stays if the program reaps its children itself
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  if (!result.problem.empty() || status == 0) return result;
  result.problem = WIFSIGNALED(status) ? fmt::format("crashed, or needed more than {} MiB",
                                                     subprocess.memory_limit >> 20)
                                       : "failed";
  return result;
} catch (const std::system_error& error) {
  return {.problem = "cannot be started: " + error.code().message()};
}

}  // namespace clutil::detail
