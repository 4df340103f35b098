"""How much of real kernels the analysis bounds, what evaluating costs, and what it adds to a start."""

import json
import os
import pathlib
import statistics
import subprocess
import sys
import tempfile
import time
from typing import Any

import harness

# The last release without the analysis.
BEFORE = "a630574"
RUNS = 7


def kernels_of(file: pathlib.Path) -> list[dict[str, Any]]:
    """Nothing for a file that does not compile by itself."""
    command = [harness.BUILD / "bin" / "clutil", "analyse", "--json", file]
    done = subprocess.run(command, capture_output=True, check=False)
    return list(json.loads(done.stdout)["kernels"]) if done.returncode == 0 else []


def count_bounded(folders: list[pathlib.Path]) -> tuple[float, float]:
    """An array that the example launch never touches counts neither way."""
    harness.row("folder", "files", "compiled", "kernels", "arrays", "bounded", "all writes")
    totals = [0] * 6
    for folder in folders:
        files = [kernels_of(file) for file in sorted(folder.rglob("*.cl"))]
        used = [[one for one in kernel["arrays"] if one["read"] or one["written"]] for file in files for kernel in file]
        kernels = [arrays for arrays in used if arrays]
        counts = [
            len(files),
            sum(map(bool, files)),
            len(kernels),
            sum(map(len, kernels)),
            sum(one["reads_bounded"] and one["writes_bounded"] for arrays in kernels for one in arrays),
            sum(all(one["writes_bounded"] for one in arrays) for arrays in kernels),
        ]
        harness.row(folder.name, *map(str, counts))
        totals = [total + count for total, count in zip(totals, counts)]
    harness.row("all", *map(str, totals))
    if totals[2] == 0:
        sys.exit("no kernel was found in any .cl file")
    return totals[4] / totals[3], totals[5] / totals[2]


def first_result_before() -> pathlib.Path:
    folder = harness.BUILD.parent / "before"
    program = folder / "build" / "bench" / "first_result"
    if not program.exists():
        folder.mkdir(exist_ok=True)
        harness.run(["git", "-C", harness.ROOT, "archive", "-o", folder / "source.tar", BEFORE])
        harness.run(["tar", "-xf", folder / "source.tar", "-C", folder])
        harness.run(["cmake", "-S", folder, "-B", folder / "build", "-G", "Ninja", "-DCMAKE_UNITY_BUILD=ON"])
        harness.run(["cmake", "--build", folder / "build", "-j", str(os.cpu_count()), "-t", "first_result"])
    return program


def cold_seconds(program: pathlib.Path) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        start = time.perf_counter()
        harness.run([program], {f"{owner}_CACHE_DIR": pathlib.Path(scratch, owner) for owner in ("CLUTIL", "POCL")})
        return time.perf_counter() - start


def main() -> None:
    folders = [harness.ROOT / name for name in ("samples", "bench", "tests")]
    if len(sys.argv) > 2:
        given = pathlib.Path(sys.argv[2]).resolve()
        if not given.is_dir():
            sys.exit(f'there is no folder "{sys.argv[2]}"')
        folders = [given] if any(given.glob("*.cl")) else sorted(one for one in given.iterdir() if one.is_dir())
    arguments, writes = count_bounded(folders)

    evaluation = harness.run([harness.program("footprint_loops")])
    print("\n".join(["", *evaluation.splitlines()[:-1], ""]))

    programs = {"now": harness.program("first_result"), BEFORE: first_result_before()}
    times: dict[str, list[float]] = {name: [] for name in programs}
    for _ in range(RUNS):
        for name, program in programs.items():
            times[name].append(cold_seconds(program))
    harness.row("cold seconds", "median", "least", "most")
    for name, taken in times.items():
        harness.row(name, statistics.median(taken), min(taken), max(taken))

    harness.conclude(
        bounded_arguments=arguments,
        bounded_writes=writes,
        evaluate_us=harness.figures(evaluation)["evaluate_us"],
        cold_over_before=statistics.median(times["now"]) / statistics.median(times[BEFORE]),
    )


if __name__ == "__main__":
    main()
