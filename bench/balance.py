"""How close each policy comes to a perfect schedule: emulated, on real devices, and simulated."""

import pathlib
import statistics
import subprocess
import tempfile

import harness

RUNS = 3
REAL_RUNS = 5
PEERS = ["static", "dynamic", "guided", "factoring", "egs", "baseline"]
# An even split of the most lopsided machine would take 25 minutes.
PATIENCE = 5


def peer_efficiency(machine: pathlib.Path, peer: str) -> float | str:
    optimum = harness.read_machine(machine)["optimum_s"]
    command = harness.emulated(machine, harness.program("emulated_loop"), peer)
    policy = {} if peer == "baseline" else {"CLUTIL_SCHEDULER": peer}
    try:
        output = harness.run(command, policy | {"CLUTIL_MODELS": "off"}, timeout=PATIENCE * optimum + 1)
    except subprocess.TimeoutExpired:
        return f"<{1 / PATIENCE}"
    return float(optimum / harness.figures(output)["seconds"])


def pina_efficiencies(machine: pathlib.Path) -> tuple[float, float]:
    """On a first call, and after one earlier run."""
    command = harness.emulated(machine, harness.program("emulated_loop"))
    cold, warm = [], []
    for _ in range(RUNS):
        with tempfile.TemporaryDirectory() as cache:
            cold.append(harness.seconds(command, {"CLUTIL_CACHE_DIR": cache}))
            warm.append(harness.seconds(command, {"CLUTIL_CACHE_DIR": cache}))
    optimum = harness.read_machine(machine)["optimum_s"]
    return optimum / statistics.median(cold), optimum / statistics.median(warm)


def emulated() -> tuple[list[float], list[float]]:
    print("Emulated: the optimum over the loop's time")
    harness.row("machine", "pina", "pina warm", *PEERS)
    colds, warms = [], []
    for machine in sorted((harness.MACHINES / "balance").glob("*.json")):
        cold, warm = pina_efficiencies(machine)
        harness.row(machine.stem, cold, warm, *(peer_efficiency(machine, peer) for peer in PEERS))
        colds.append(cold)
        warms.append(warm)
    return colds, warms


def hard() -> list[float]:
    print("\nEmulated: specialists and brief loops")
    harness.row("machine", "pina", "pina warm")
    colds = []
    for machine in sorted((harness.MACHINES / "hard").glob("*.json")):
        cold, warm = pina_efficiencies(machine)
        harness.row(machine.stem, cold, warm)
        colds.append(cold)
    return colds


def real() -> float:
    loop = [harness.program("real_loop")]
    cold = harness.TWO_CORES | {"CLUTIL_MODELS": "off"}
    cases = {
        "plain launch, device 0": ([*loop, "plain"], cold | {"CLUTIL_DEVICES": "0"}),
        "plain launch, device 1": ([*loop, "plain"], cold | {"CLUTIL_DEVICES": "1"}),
        "pina, first call": (loop, cold),
    }
    print("\nReal: Mandelbrot on two one-core PoCL devices, in seconds")
    with tempfile.TemporaryDirectory() as scratch:
        caches = [{f"{owner}_CACHE_DIR": f"{scratch}/{case}/{owner}" for owner in ("POCL", "CLUTIL")} for case in cases]
        rounds = [
            [harness.seconds(command, settings | cache) for (command, settings), cache in zip(cases.values(), caches)]
            for _ in range(1 + REAL_RUNS)
        ]
    harness.row("PoCL's kernel cache", "empty", "filled", label_width=24)
    medians = [statistics.median(times) for times in zip(*rounds[1:])]
    for case, first, median in zip(cases, rounds[0], medians):
        harness.row(case, first, median, label_width=24)
    return (1 / medians[2]) / (1 / medians[0] + 1 / medians[1])


def main() -> None:
    colds, warms = emulated()
    hards = hard()
    real_efficiency = real()
    simulated = harness.run([harness.program("simulated"), harness.MACHINES / "balance"])
    print(f"\n{simulated}")
    harness.conclude(
        cold_geomean=statistics.geometric_mean(colds),
        cold_worst=min(colds),
        warm_geomean=statistics.geometric_mean(warms),
        warm_worst=min(warms),
        hard_geomean=statistics.geometric_mean(hards),
        hard_worst=min(hards),
        real_efficiency=real_efficiency,
        decision_us=harness.figures(simulated)["decision_us"],
    )


if __name__ == "__main__":
    main()
