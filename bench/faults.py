"""How long a loop takes on emulated machines with a device that fails."""

import statistics
import sys

import harness

RUNS = 3
POLICIES = ["pina", "dynamic"]


def stencil() -> dict[str, float]:
    """A thousand steps over Arrays on three devices, of which the fastest may die at step 700."""
    kinds = {
        "healthy": ("lives", {}),
        # Only logged loops run ahead, which would hide what the log costs.
        "waiting": ("lives", {"CLUTIL_RUN_AHEAD": "off"}),
        "unprotected": ("lives", {"CLUTIL_RECOVER_ARRAYS": "off"}),
        "one dies": ("dies", {}),
        "two devices": ("lives", {"CLUTIL_DEVICES": "0,1"}),
    }
    runs: dict[str, list[dict[str, float]]] = {label: [] for label in kinds}
    for _ in range(RUNS):
        for label, (fate, settings) in kinds.items():
            runs[label].append(harness.under_faults(harness.MACHINES / "three-links.json", fate, **settings))
    if len({run["hash"] for same in runs.values() for run in same}) != 1:
        sys.exit("the stencil's results differ")
    total = {label: statistics.median(run["total_s"] for run in same) for label, same in runs.items()}
    harness.row("stencil, s", "all steps")
    for label, seconds in total.items():
        harness.row(label, seconds)
    restart = statistics.median(run["early_s"] for run in runs["healthy"]) + total["two devices"]
    return {
        "healthy_overhead": total["waiting"] / total["unprotected"],
        "recovery_over_restart": total["one dies"] / restart,
    }


def main() -> None:
    harness.row("emulated, s", "optimum", *POLICIES)
    pina = {}
    for name in ("refuses", "tiny-memory", "hangs"):
        machine = harness.MACHINES / "faulty" / f"{name}.json"
        command = harness.emulated(machine, harness.program("emulated_loop"))
        medians = [
            statistics.median(
                harness.seconds(command, {"CLUTIL_SCHEDULER": policy, "CLUTIL_MODELS": "off"}) for _ in range(RUNS)
            )
            for policy in POLICIES
        ]
        harness.row(name, harness.read_machine(machine)["optimum_s"], *medians)
        pina[name.replace("-", "_")] = medians[0]
    print()
    harness.conclude(**pina, **stencil())


if __name__ == "__main__":
    main()
