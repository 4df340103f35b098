"""How close a first call through <clUtil.h> comes to a perfect schedule, on emulated machines."""

import statistics

import harness

RUNS = 3


def main() -> None:
    harness.row("emulated", "optimum, s", "loop, s", "efficiency")
    efficiencies = []
    for path in sorted((harness.MACHINES / "balance").glob("*.json")):
        machine = harness.read_machine(path)
        kernel = harness.ROOT / "bench" / "compat_loop.cl"
        command = harness.emulated(path, harness.program("compat_loop"), kernel, str(machine["items"]))
        seconds = statistics.median(harness.seconds(command, {"CLUTIL_MODELS": "off"}) for _ in range(RUNS))
        efficiencies.append(machine["optimum_s"] / seconds)
        harness.row(path.stem, machine["optimum_s"], seconds, efficiencies[-1])
    harness.conclude(geomean=statistics.geometric_mean(efficiencies), worst=min(efficiencies))


if __name__ == "__main__":
    main()
