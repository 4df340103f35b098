"""Each sample under pina beside the best other policy or single device, and what a trace costs."""

import json
import pathlib
import statistics
import tempfile
from typing import Any

import harness

RUNS = 2
PAIRS = 9
CLUTIL = harness.BUILD / "bin" / "clutil"
SAMPLES = harness.BUILD / "samples"


def commands(scratch: pathlib.Path) -> dict[str, list[harness.Argument]]:
    picture, result = scratch / "picture.png", scratch / "result.png"
    return {
        "mandelbrot": ["--size", "800", "--output", picture],
        "blur": [picture, "--repeats", "3", "--output", result],
        "sharpen": [picture, "--repeats", "10", "--output", result],
        "saxpy": ["--size", str(1 << 24), "--repeats", "10"],
        "spmv": ["--size", str(1 << 18), "--repeats", "10"],
        "histogram": ["--repeats", "2"],
        "matmul": [],
        "pricing": ["--repeats", "3"],
        "heat": ["--size", "1024"],
        "fdtd": ["--size", "1024", "--repeats", "40"],
        "nbody": ["--repeats", "5"],
        "boost_compute": ["--size", str(1 << 20)],
    }


def seconds_in_loops(command: list[harness.Argument], trial: dict[str, Any], machine: dict[str, str], cache: pathlib.Path) -> float:
    trace = cache.with_suffix(".json")
    settings: dict[str, harness.Argument] = {
        "CLUTIL_SCHEDULER": trial["policy"],
        "CLUTIL_DEVICES": ",".join(map(str, trial["devices"])),
        "CLUTIL_CACHE_DIR": cache,
        "CLUTIL_TRACE": trace,
    }
    harness.run(command, settings | machine)
    return sum(float(loop["total_s"]) for loop in json.loads(harness.run([CLUTIL, "report", "--json", trace]))["loops"])


def pina_over_best(name: str, flags: list[harness.Argument], machine: dict[str, str], scratch: pathlib.Path) -> float:
    """The best of many rivals has also been lucky, so it runs again, in pairs with pina."""
    command = [SAMPLES / name, *flags]
    pina, *others = json.loads(harness.run([CLUTIL, "tune", "--json", f"--runs={RUNS}", "--", *command], machine))["trials"]
    rival = min((trial for trial in others if "median_s" in trial), key=lambda trial: trial["median_s"])
    rounds = [
        [seconds_in_loops(command, trial, machine, scratch / f"{name}-{side}") for side, trial in enumerate((pina, rival))]
        for _ in range(1 + PAIRS)
    ]
    ratio = statistics.median(ours / theirs for ours, theirs in rounds[1:])
    label = rival["policy"] if rival["devices"] == pina["devices"] else f"device {','.join(map(str, rival['devices']))}"
    harness.row(name, *(statistics.median(times) for times in zip(*rounds[1:])), label, ratio)
    return ratio


def main() -> None:
    devices = json.loads(harness.run([CLUTIL, "devices", "--json"]))["devices"]
    machine = harness.TWO_CORES if sum(device["used"] for device in devices) == 1 else {}
    print(f"Seconds in loops, on {'two one-core PoCL devices' if machine else 'all devices'}")
    harness.row("sample", "pina", "best rival", "which", "pina/best")
    with tempfile.TemporaryDirectory() as folder:
        scratch = pathlib.Path(folder)
        ratios = [pina_over_best(name, flags, machine, scratch) for name, flags in commands(scratch).items()]
        tracing = harness.run([harness.program("traced_loops"), scratch / "run.json"], machine)
    print("\nThe cost of a trace", *tracing.splitlines()[:-1], sep="\n")
    harness.conclude(pina_over_best_policy=max(ratios), **harness.figures(tracing))


if __name__ == "__main__":
    main()
