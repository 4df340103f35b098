"""An unchanged OpenCL program under `clutil run`, beside the same program by itself."""

import pathlib
import statistics
import tempfile
from collections.abc import Mapping

import harness

ONE_DEVICE = {"OCL_ICD_VENDORS": "pocl.icd", "POCL_DEVICES": "pthread"}
RUN: list[harness.Argument] = [harness.BUILD / "bin" / "clutil", "run", "--"]
PAIRS = 9


def plain(kernel: str, *numbers: int) -> list[harness.Argument]:
    return [harness.program("plain_program"), kernel, *map(str, numbers)]


def compare(label: str, command: list[harness.Argument], machine: Mapping[str, str]) -> float:
    """The median over pairs of processes, after one pair that fills the caches."""
    pairs = []
    with tempfile.TemporaryDirectory() as cache:
        for _ in range(PAIRS + 1):
            environment = {**machine, "CLUTIL_CACHE_DIR": cache}
            alone, under = (harness.figures(harness.run(way, environment)) for way in (command, RUN + command))
            if alone["checksum"] != under["checksum"]:
                raise SystemExit(f"{label}: the results differ")
            pairs.append((alone["seconds"], under["seconds"]))
    ratio = statistics.median(under / alone for alone, under in pairs[1:])
    harness.row(label, *(1e3 * statistics.median(times) for times in zip(*pairs[1:])), ratio, label_width=28)
    return ratio


def efficiency(machine: pathlib.Path, steps: int) -> float:
    """Of a first run, transfers included."""
    spec = harness.read_machine(machine)
    with tempfile.TemporaryDirectory() as cache:
        command = harness.emulated(machine, *RUN, *plain("halo", spec["items"], 1, steps))
        harness.run(command, {"CLUTIL_CACHE_DIR": cache, "CLUTIL_MODELS": "off"})
        seconds = harness.seconds(command, {"CLUTIL_CACHE_DIR": cache})
    best: float = spec["optimum_s"] if steps == 1 else spec["items"] / sum(one["items_per_s"] for one in spec["devices"])
    harness.row(f"{machine.stem}, {steps} steps", 1e3 * best, 1e3 * seconds, best / seconds, label_width=28)
    return best / seconds


def main() -> None:
    harness.row("Real, ms", "alone", "clutil run", "ratio", label_width=28)
    trial_items = 1 << 18
    trial = harness.seconds(plain("heavy", trial_items, 9), ONE_DEVICE)
    items = round(trial_items * 0.01 / trial / 4096) * 4096
    overhead = compare("one device, 10 ms", plain("heavy", items, 51), ONE_DEVICE)
    small = compare("one device, 256 items", plain("light", 256, 10001), ONE_DEVICE)
    mandelbrot = compare("two devices, Mandelbrot", plain("mandelbrot", 1 << 20, 3), harness.TWO_CORES)

    harness.row("\nEmulated, ms a step", "perfect", "clutil run", "efficiency", label_width=29)
    single = [efficiency(machine, 1) for machine in sorted((harness.MACHINES / "balance").glob("*.json"))]
    repeated = [efficiency(machine, 300) for machine in sorted((harness.MACHINES / "short").glob("*.json"))]
    harness.conclude(
        overhead=overhead,
        small=small,
        speedup=1 / mandelbrot,
        one_step=statistics.geometric_mean(single),
        steps_worst=min(repeated),
    )


if __name__ == "__main__":
    main()
