"""A first call on four ranks with emulated devices, and the root's scheduler with many more."""

import statistics

import harness

MACHINE = harness.MACHINES / "mpi" / "four-ranks.json"
LAUNCH = harness.ROOT / "tests" / "mpi" / "launch"
RUNS = 5


def efficiency(policy: str) -> float:
    machine = harness.read_machine(MACHINE)
    rank = harness.emulated(MACHINE, harness.program("cluster_loop"), str(machine["items"]), policy)
    # The first run fills PoCL's cache.
    times = [harness.seconds([LAUNCH, "memory", "4", *rank], {}) for _ in range(RUNS + 1)][1:]
    seconds = statistics.median(times)
    harness.row(policy, seconds, machine["optimum_s"] / seconds)
    return float(machine["optimum_s"] / seconds)


def main() -> None:
    harness.row("emulated", "seconds", "efficiency")
    adaptive = efficiency("pina")
    efficiency("static")
    print(harness.run([harness.program("simulated_ranks")]), end="")
    harness.conclude(efficiency=adaptive)


if __name__ == "__main__":
    main()
