// The command line of `clutil`.

#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <cstdio>

#include "command/commands.hpp"

namespace clutil::tools {
namespace {

enum ExitStatus { kSuccess = 0, kFailure = 1, kWrongUsage = 2, kCannotRun = 127 };

struct Arguments {
  bool json = false;
  bool summary = false;
  AnalyseOptions analyse;
  ProbeOptions probe;
  ReportOptions report;
  TuneOptions tune;
  SimulateOptions simulate;
  std::string machine;
  std::vector<std::string> command;
  std::string cache_kind;
};

constexpr const char* kMachineHelp =
    "A machine file, or an example: laptop, workstation, four-gpus or failing-gpu";

CLI::App* AddCommand(CLI::App& app, const char* name, const char* about, const char* example,
                     bool* json = nullptr) {
  CLI::App* const command = app.add_subcommand(name, about);
  command->footer(fmt::format("Example:\n  {}", example));
  if (json != nullptr) command->add_flag("--json", *json, "Print JSON");
  return command;
}

// CLI11 would take an argument in square brackets for a list, so it never sees the program's.
void AddProgram(CLI::App* command, const Arguments& arguments, std::function<void()> run) {
  command->description(command->get_description() + "; put it after --");
  command->callback([&arguments, run = std::move(run)] {
    if (arguments.command.empty()) throw CLI::RequiredError("-- PROGRAM [ARGUMENT...]");
    run();
  });
}

void AddMachineCommands(CLI::App& app, Arguments& given) {
  AddCommand(app, "devices", "List all devices, which are used, and why not",
             "CLUTIL_DEVICES=gpu clutil devices", &given.json)
      ->callback([&] { ListDevices(given.json); });

  CLI::App* const probe = AddCommand(app, "probe", "Measure the devices and write a machine file",
                                     "clutil probe -o mine.json", &given.probe.json);
  probe->add_option("-o,--output", given.probe.output, "The machine file; machine.json if omitted");
  probe->callback([&] { Probe(given.probe); });

  SimulateOptions& options = given.simulate;
  CLI::App* const simulate =
      AddCommand(app, "simulate", "Run every policy on a machine, in virtual time",
                 "clutil simulate workstation --trace run.json", &options.json);
  simulate->add_option("machine", options.machine, kMachineHelp)->required();
  simulate->add_option("--trace", options.trace, "Write a trace of all the runs");
  simulate->add_option("--kernel", options.kernel, "Use this kernel's kernel_cost");
  simulate->add_option("--items", options.items, "The loop's length, in place of the file's")
      ->check(CLI::Range(int64_t{1}, int64_t{1} << 59));
  simulate->callback([&] { SimulatePolicies(options); });

  CLI::App* const emulate = AddCommand(app, "emulate", "Run any OpenCL program on emulated devices",
                                       "clutil emulate four-gpus -- ./my_tests --quick");
  emulate->add_option("machine", given.machine, kMachineHelp)->required();
  AddProgram(emulate, given, [&] { Emulate(given.machine, given.command); });
}

void AddRunCommands(CLI::App& app, Arguments& given) {
  CLI::App* const run = AddCommand(app, "run", "Run any OpenCL program on all devices at once",
                                   "clutil run --report -- python3 simulation.py");
  run->add_flag("--report", given.summary, "At exit, say what was split, what was not, and why");
  AddProgram(run, given, [&] { RunOnAllDevices(given.summary, given.command); });

  CLI::App* const report =
      AddCommand(app, "report", "Say where a traced run lost its time",
                 "CLUTIL_TRACE=run.json ./my_program && clutil report run.json -o run.html",
                 &given.report.json);
  report->add_option("trace", given.report.trace, "The file that CLUTIL_TRACE named")->required();
  report->add_option("-o,--output", given.report.page, "Write a page for a browser");
  report->add_option("--svg", given.report.svg, "Draw the median run of the costliest loop");
  report->add_option("--loop", given.report.loop, "Keep only the loops of this name");
  report->callback([&] { ReportOn(given.report); });

  CLI::App* const tune =
      AddCommand(app, "tune", "Find the best policy and devices for a program",
                 "clutil tune --runs 9 -- ./my_program --size 4096", &given.tune.json);
  tune->add_option("--runs", given.tune.runs, "Timed runs of each setting, after one that is not")
      ->check(CLI::Range(1, 1000))
      ->capture_default_str();
  tune->add_option("--policies", given.tune.policies, "Try only these, such as pina,dynamic")
      ->delimiter(',');
  AddProgram(tune, given, [&] {
    given.tune.command = given.command;
    Tune(given.tune);
  });
}

void AddAnalyseCommand(CLI::App& app, AnalyseOptions& options) {
  CLI::App* const analyse =
      AddCommand(app, "analyse", "Say which part of each array a kernel touches",
                 "clutil analyse blur.cl --size 1920,1080 --set width=1920,height=1080,radius=2",
                 &options.json);
  analyse->add_option("file", options.file, "OpenCL C")->required();
  analyse->add_option("--options", options.build_options,
                      "Build options, as in --options=\"-DN=4 -Ilib\"");
  analyse->add_option("--kernel", options.kernel, "Only the kernel of this name");
  const auto add_sizes = [&](const char* name, std::vector<uint64_t>& sizes, const char* about) {
    analyse->add_option(name, sizes, about)
        ->delimiter(',')
        ->expected(1, 3)
        ->allow_extra_args(false)
        ->check(CLI::Range(int64_t{1}, int64_t{1} << 59));
  };
  add_sizes("--size", options.size,
            "The loop, such as 1920,1080; 256 in each dimension if omitted");
  add_sizes("--group", options.group, "Its work-groups");
  analyse
      ->add_option("--set", options.settings, "Integer parameters, such as n=1000; others are 256")
      ->delimiter(',')
      ->allow_extra_args(false);
  analyse->callback([&] { Analyse(options); });
}

void AddCacheCommands(CLI::App& app, Arguments& given) {
  CLI::App* const cache =
      AddCommand(app, "cache", "List or clear the stored programs and models", "clutil cache list");
  cache->require_subcommand(1);
  AddCommand(*cache, "list", "List what is stored, newest first", "clutil cache list", &given.json)
      ->callback([&] { ListCache(given.json); });
  CLI::App* const clear = AddCommand(*cache, "clear", "Remove what is stored, and no other file",
                                     "clutil cache clear models");
  clear->add_option("kind", given.cache_kind, "Only this kind")
      ->check(CLI::IsMember({"programs", "models"}));
  clear->callback([&] { ClearCache(given.cache_kind); });
}

int Main(int argc, char** argv) {
  CLI::App app("Run OpenCL programs on all devices, and see and tune how the work is shared.",
               "clutil");
  app.set_version_flag("--version", CLUTIL_VERSION);
  app.require_subcommand(0, 1);
  app.footer("Each subcommand has its own --help.\nExample:\n  clutil devices");
  Arguments given;
  AddMachineCommands(app, given);
  AddRunCommands(app, given);
  AddAnalyseCommand(app, given.analyse);
  AddCacheCommands(app, given);

  const std::string_view first = argc > 1 ? argv[1] : "";
  const bool runs_program = first == "emulate" || first == "run" || first == "tune";
  char** const end = argv + argc;
  char** const dashes = runs_program ? std::find(argv, end, std::string_view("--")) : end;
  if (dashes != end) given.command.assign(dashes + 1, end);
  try {
    app.parse(static_cast<int>(dashes - argv), argv);
    if (app.get_subcommands().empty()) {
      fmt::print(stderr, "{}", app.help());
      return kWrongUsage;
    }
    if (std::fflush(stdout) != 0) throw std::system_error(errno, std::generic_category(), "output");
    return kSuccess;
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? kSuccess : kWrongUsage;
  } catch (const std::exception& error) {
    fmt::print(stderr, "clutil: {}\n", error.what());
    return dynamic_cast<const CannotRun*>(&error) != nullptr ? kCannotRun : kFailure;
  }
}

}  // namespace
}  // namespace clutil::tools

int main(int argc, char** argv) { return clutil::tools::Main(argc, argv); }
