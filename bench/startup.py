"""Time to the first result, with empty and with filled caches, and to compile a user's program."""

import os
import pathlib
import statistics
import tempfile
import time
from collections.abc import Mapping, Sequence

import harness

RUNS = 5


def seconds(command: Sequence[harness.Argument], environment: Mapping[str, harness.Argument]) -> float:
    start = time.perf_counter()
    harness.run(command, environment)
    return time.perf_counter() - start


def empty_caches(scratch: str) -> dict[str, pathlib.Path]:
    return {f"{owner}_CACHE_DIR": pathlib.Path(scratch, owner) for owner in ("CLUTIL", "POCL")}


def first_build(who: str, kernels: int) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        return harness.seconds([harness.program("first_build"), who, str(kernels)], empty_caches(scratch))


def over_plain(kernels: int) -> list[float]:
    return [first_build("clutil", kernels) / first_build("plain", kernels) for _ in range(RUNS)]


def main() -> None:
    source = harness.ROOT / "bench" / "first_result.cpp"
    includes = [f"-I{harness.ROOT / layer / 'include'}" for layer in ("clutil", "devices", "scheduler")]
    compiler = [os.environ.get("CXX", "c++"), "-std=c++20", "-O2", *includes, "-c", source, "-o", os.devnull]
    times: dict[str, list[float]] = {"cold_s": [], "cached_s": [], "include_compile_s": []}
    for _ in range(RUNS):
        with tempfile.TemporaryDirectory() as scratch:
            caches = empty_caches(scratch)
            times["cold_s"].append(seconds([harness.program("first_result")], caches))
            times["cached_s"].append(seconds([harness.program("first_result")], caches))
        times["include_compile_s"].append(seconds(compiler, {}))
    times |= {f"cold_over_plain_{kernels}": over_plain(kernels) for kernels in (1, 50)}

    harness.row("", "median", "least", "most", label_width=20)
    for name, taken in times.items():
        harness.row(name, statistics.median(taken), min(taken), max(taken), label_width=20)
    harness.conclude(**{name: statistics.median(taken) for name, taken in times.items()})


if __name__ == "__main__":
    main()
