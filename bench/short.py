"""Short, repeated loops beside plain OpenCL by hand: on real devices, and on emulated machines."""

import statistics
import tempfile
from collections.abc import Mapping, Sequence

import harness

ONE_DEVICE = {"OCL_ICD_VENDORS": "pocl.icd", "POCL_DEVICES": "pthread"}


def first_run(command: Sequence[harness.Argument], machine: Mapping[str, str]) -> str:
    with tempfile.TemporaryDirectory() as cache:
        return harness.run(command, {**machine, "CLUTIL_CACHE_DIR": cache})


def real(title: str, machine: Mapping[str, str]) -> dict[str, float]:
    output = first_run([harness.program("short_real")], machine)
    print(f"Real: {title}", *output.splitlines()[:-1], "", sep="\n")
    return harness.figures(output)


def emulated() -> list[float]:
    harness.row("Emulated, ms a step", "clutil", "plain", "ratio", label_width=24)
    ratios = []
    for machine in sorted((harness.MACHINES / "short").glob("*.json")):
        spec = harness.read_machine(machine)
        numbers = [str(spec["items"]), *(str(device["items_per_s"]) for device in spec["devices"])]
        for kernel in ("map", "stencil"):
            command = harness.emulated(machine, harness.program("short_steps"), kernel, *numbers)
            found = harness.figures(first_run(command, {}))
            ratios.append(found["clutil_s"] / found["plain_s"])
            harness.row(f"{machine.stem} {kernel}", 1e3 * found["clutil_s"], 1e3 * found["plain_s"], ratios[-1], label_width=24)
    return ratios


def main() -> None:
    one = real("one PoCL device", ONE_DEVICE)
    two = real("two one-core PoCL devices", harness.TWO_CORES)
    ratios = emulated()
    unlike = harness.emulated(harness.MACHINES / "unlike-kernels.json", harness.program("short_steps"), "unlike")
    harness.conclude(
        one_mean=one["mean"],
        one_worst=one["worst"],
        two_mean=two["mean"],
        two_worst=two["worst"],
        two_any_mean=two["any_mean"],
        emulated_mean=statistics.geometric_mean(ratios),
        emulated_worst=max(ratios),
        **harness.figures(first_run(unlike, {})),
    )


if __name__ == "__main__":
    main()
