#include "command/child.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <future>
#include <system_error>

#include "clutil/devices/error.hpp"
#include "command/commands.hpp"
#include "report/readable.hpp"

namespace clutil::tools {
namespace {

using Clock = std::chrono::steady_clock;

/// How soon an interruption is noticed.
constexpr std::chrono::milliseconds kGlance{50};

std::atomic<bool> interrupted = false;

// As `exec` takes it. It borrows from `command`.
std::vector<char*> ArgumentVector(std::vector<std::string>& command) {
  std::vector<char*> arguments(command.size() + 1);
  for (size_t i = 0; i < command.size(); ++i) arguments[i] = command[i].data();
  return arguments;
}

pid_t Spawn(std::vector<std::string>& command, const std::filesystem::path& log) {
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, log.c_str(), O_WRONLY | O_CREAT | O_TRUNC,
                                   0600);
  posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  pid_t child = 0;
  const int error = posix_spawnp(&child, command.front().c_str(), &files, &attributes,
                                 ArgumentVector(command).data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (error != 0) throw CannotRun(command.front(), error);
  return child;
}

// Leaves the child to be reaped, so that its number cannot pass to another process meanwhile.
Clock::time_point AwaitEnd(pid_t child) {
  siginfo_t info{};
  while (waitid(P_PID, static_cast<id_t>(child), &info, WEXITED | WNOWAIT) != 0 && errno == EINTR) {
  }
  return Clock::now();
}

}  // namespace

CannotRun::CannotRun(const std::string& program, int error_number)
    : std::runtime_error(fmt::format("cannot run \"{}\": {}", program,
                                     std::generic_category().message(error_number))) {}

void SetVariables(const std::map<std::string, std::string>& variables) {
  for (const auto& [name, value] : variables) setenv(name.c_str(), value.c_str(), 1);
}

void Become(std::vector<std::string> command) {
  execvp(command.front().c_str(), ArgumentVector(command).data());
  throw CannotRun(command.front(), errno);
}

Ending RunChild(std::vector<std::string> command, const std::filesystem::path& log, Seconds limit) {
  for (const int signal : {SIGHUP, SIGINT, SIGTERM}) {
    std::signal(signal, [](int) { interrupted = true; });
  }
  const Clock::time_point start = Clock::now();
  const pid_t child = Spawn(command, log);
  std::future<Clock::time_point> end = std::async(std::launch::async, AwaitEnd, child);
  bool late = false;
  while (end.wait_for(kGlance) != std::future_status::ready) {
    late = Clock::now() - start > limit;
    if (late || interrupted) kill(-child, SIGKILL);
  }
  int status = 0;
  waitpid(child, &status, 0);
  if (interrupted) throw Error("interrupted");

  Ending ending{end.get() - start};
  if (late) {
    ending.problem = "stopped after " + detail::TimeText(limit);
  } else if (WIFSIGNALED(status)) {
    ending.problem = fmt::format("ended by signal {}", WTERMSIG(status));
  } else if (WEXITSTATUS(status) != 0) {
    ending.problem = fmt::format("exit status {}", WEXITSTATUS(status));
  }
  return ending;
}

}  // namespace clutil::tools
