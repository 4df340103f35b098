"""Each sample under each policy and on the best single device, and what a trace costs."""

import json
import pathlib
import tempfile
from typing import Any

import harness

RUNS = 7
POLICIES = ["pina", "static", "dynamic", "guided", "factoring", "egs"]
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
        "nbody": ["--repeats", "5"],
        "boost_compute": ["--size", str(1 << 20)],
    }


def pina_over_best(name: str, trials: list[dict[str, Any]]) -> float:
    finished = [trial for trial in trials if "median_s" in trial]
    shared = {trial["policy"]: trial["median_s"] for trial in finished if trial["devices"] == trials[0]["devices"]}
    single = min(trial["median_s"] for trial in finished if len(trial["devices"]) == 1)
    ratio = float(shared["pina"] / min(shared.values()))
    harness.row(name, *(shared.get(policy, "too slow") for policy in POLICIES), single, ratio)
    return ratio


def main() -> None:
    devices = json.loads(harness.run([CLUTIL, "devices", "--json"]))["devices"]
    machine = harness.TWO_CORES if sum(device["used"] for device in devices) == 1 else {}
    print(f"Seconds in loops, on {'two one-core PoCL devices' if machine else 'all devices'}")
    harness.row("sample", *POLICIES, "one device", "pina/best")
    with tempfile.TemporaryDirectory() as folder:
        scratch = pathlib.Path(folder)
        ratios = []
        for name, flags in commands(scratch).items():
            tuned = harness.run([CLUTIL, "tune", "--json", f"--runs={RUNS}", "--", SAMPLES / name, *flags], machine)
            ratios.append(pina_over_best(name, json.loads(tuned)["trials"]))
        tracing = harness.run([harness.program("traced_loops"), scratch / "run.json"], machine)
    print("\nThe cost of a trace", *tracing.splitlines()[:-1], sep="\n")
    harness.conclude(pina_over_best_policy=max(ratios), **harness.figures(tracing))


if __name__ == "__main__":
    main()
