"""How long a loop takes on emulated machines with a device that fails."""

import collections
import statistics
import sys

import harness

RUNS = 3
PAIRS = 9
POLICIES = ["pina", "dynamic"]


def run_stencil(fate: str, **settings: str) -> dict[str, float]:
    return harness.under_faults(harness.MACHINES / "three-links.json", fate, **settings)


def stencil() -> dict[str, float]:
    """A thousand steps over Arrays on three devices, of which the fastest may die at step 700."""
    runs: dict[str, list[dict[str, float]]] = collections.defaultdict(list)
    for _ in range(RUNS):
        runs["healthy"].append(run_stencil("lives"))
        runs["one dies"].append(run_stencil("dies"))
        runs["two devices"].append(run_stencil("lives", CLUTIL_DEVICES="0,1"))
    # Only logged loops run ahead, which would hide what the log costs.
    for _ in range(PAIRS):
        runs["waiting"].append(run_stencil("lives", CLUTIL_RUN_AHEAD="off"))
        runs["unprotected"].append(run_stencil("lives", CLUTIL_RECOVER_ARRAYS="off"))
    if len({run["hash"] for same in runs.values() for run in same}) != 1:
        sys.exit("the stencil's results differ")
    total = {label: statistics.median(run["total_s"] for run in same) for label, same in runs.items()}
    harness.row("stencil, s", "median", "least", "most")
    for label, same in runs.items():
        harness.row(label, total[label], min(run["total_s"] for run in same), max(run["total_s"] for run in same))
    overheads = (on["total_s"] / off["total_s"] for on, off in zip(runs["waiting"], runs["unprotected"]))
    restart = statistics.median(run["early_s"] for run in runs["healthy"]) + total["two devices"]
    return {
        "healthy_overhead": statistics.median(overheads),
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
