"""usage: suites.py CLUTIL real|MACHINE.json SUITE [PATTERN]

Runs another project's tests under `clutil run`, with every launch split that can be. A test that
fails is run again on plain PoCL, and counts only if it passes there. The suites are `piglit`,
`piglit-kernels`, `clblast`, `tools`, or a folder with PyOpenCL's tests.
"""

import concurrent.futures
import dataclasses
import os
import pathlib
import re
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from xml.etree import ElementTree

# Of one program, most of which is compiling.
LIMIT_S = 1800
PLAIN = {"OCL_ICD_VENDORS": "pocl.icd", "POCL_DEVICES": "pthread", "PYOPENCL_NO_CACHE": "1"}
SPLIT = PLAIN | {"POCL_DEVICES": "pthread basic", "CLUTIL_SCHEDULER": "static"}


@dataclasses.dataclass
class Outcome:
    passed: set[str] = dataclasses.field(default_factory=set)
    failed: set[str] = dataclasses.field(default_factory=set)
    output: str = ""


def installed(package: str, pattern: str) -> list[str]:
    files = subprocess.run(["dpkg", "-L", package], capture_output=True, text=True, check=True).stdout
    return [file for file in files.splitlines() if re.search(pattern, file)]


def commands_of(suite: str) -> list[list[str]]:
    if suite == "piglit":
        return [[file] for file in installed("piglit", r"bin/cl-(api|custom|program-(?!tester))")]
    if suite == "piglit-kernels":
        tester = installed("piglit", "bin/cl-program-tester")
        return [[*tester, file] for file in installed("piglit", r"/tests/cl/program/.*\.(cl|program_test)$")]
    if suite == "clblast":
        return [[file] for file in installed("clblast-tests", "bin/clblast_test_")]
    if suite == "tools":
        return [["clinfo"], ["clpeak"]]
    files = sorted(pathlib.Path(suite).resolve().glob("test_*.py"))
    return [[sys.executable, "-B", "-m", "pytest", "-q", "-pno:cacheprovider", str(file)] for file in files]


def run(command: Sequence[str], environment: dict[str, str], only: Sequence[str] = ()) -> Outcome:
    """A program is one test, unless it is pytest, of whose tests it may run only some."""
    name = pathlib.Path(command[-1]).name
    with tempfile.TemporaryDirectory() as folder:
        results = pathlib.Path(folder, "results.xml")
        if "pytest" in command:
            command = [*command, f"--junitxml={results}", "-k", " or ".join(test.split(":")[0] for test in only)]
        done = subprocess.run(
            ["timeout", str(LIMIT_S), *command], env=os.environ | environment, cwd=folder, check=False,
            stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace",
        )
        outcome = Outcome(output=done.stdout)
        if results.exists():
            for case in ElementTree.parse(results).iter("testcase"):
                # Without the device, whose name differs.
                test = re.sub(r"\[(<.*>>?)?", ": ", case.attrib["name"], count=1).rstrip("]")
                if case.find("skipped") is None:
                    (outcome.passed if len(case) == 0 else outcome.failed).add(test)
        elif '"result": "skip"' not in done.stdout:
            (outcome.passed if done.returncode == 0 else outcome.failed).add(name)
    return outcome


def compare(prefix: list[str], command: list[str]) -> Outcome:
    outcome = run(prefix + command, SPLIT)
    if outcome.failed:
        plain = run(command, PLAIN, [test for test in outcome.failed if not test.endswith(".py")])
        crashed = any(test.endswith(".py") for test in outcome.failed)
        outcome.failed = plain.passed if crashed else outcome.failed & plain.passed
    if outcome.failed:
        print(f"FAILED: {', '.join(sorted(outcome.failed))}\n{outcome.output[-3000:]}", flush=True)
    return outcome


def main() -> None:
    clutil, machine, suite, *pattern = sys.argv[1:]
    emulate = [] if machine == "real" else [clutil, "emulate", os.path.abspath(machine), "--"]
    prefix = [*emulate, clutil, "run", "--report", "--"]
    commands = [command for command in commands_of(suite) if re.search("".join(pattern), command[-1])]
    if not commands:
        sys.exit(f"{suite} has no such tests")
    with concurrent.futures.ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        outcomes = list(pool.map(lambda command: compare(prefix, command), commands))
    counts = re.findall(r"clutil: (\d+) of (\d+) launches were split", "".join(one.output for one in outcomes))
    failed = sum(len(one.failed) for one in outcomes)
    print(
        f"passed={sum(len(one.passed) for one in outcomes)} failed={failed}",
        f"launches={sum(int(launches) for _, launches in counts)} split={sum(int(split) for split, _ in counts)}",
    )
    sys.exit(1 if failed else 0)


if __name__ == "__main__":
    main()
