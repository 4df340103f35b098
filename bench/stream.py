"""Fusion on a real device, placement on emulated ones, and memory."""

import itertools
import json
import statistics
from collections.abc import Sequence
from typing import Any

import harness

FOLDER = harness.MACHINES / "stream"
PROGRAM = harness.program("stream_loops")
PERFECT_SECONDS = 10
RUNS = 3

Described = dict[str, Any]


def costs(graph: Sequence[Described], device: Described) -> list[float]:
    """The kernel time of each filter for one item of the graph's input."""
    times, firings = [], 1.0
    for entry in graph:
        firings /= entry.get("pop", 1)
        times.append(firings * device["kernel_cost"][entry["name"]] / device["items_per_s"])
    return times


def fits(period: float, loads: Sequence[float], stateless: Sequence[Sequence[float]]) -> bool:
    """Whether three devices can share the stateless filters, each in any proportion, in the time left.

    By duality they can unless some prices on the devices' time make that work dearer than the time.
    """
    steps = 60
    for a, b in itertools.combinations_with_replacement(range(steps + 1), 2):
        prices = (a, b - a, steps - b)
        work = sum(min(price * cost for price, cost in zip(prices, row)) for row in stateless)
        if work > sum(price * (period - load) for price, load in zip(prices, loads)):
            return False
    return True


def best_period(graph: Sequence[Described], devices: Sequence[Described]) -> float:
    """Over all placements of the stateful filters. Transfers and launches are free, so it is a bound."""
    rows = list(zip(*(costs(graph, device) for device in devices)))
    stateful = [row for row, entry in zip(rows, graph) if entry.get("state")]
    stateless = [row for row, entry in zip(rows, graph) if not entry.get("state")]
    best = sum(row[0] for row in rows)
    for placement in itertools.product(range(len(devices)), repeat=len(stateful)):
        loads = [sum(row[d] for row, at in zip(stateful, placement) if at == d) for d in range(len(devices))]
        least = max(loads)
        while best - least > 1e-4 * best and fits(best, loads, stateless):
            middle = (least + best) / 2
            least, best = (least, middle) if fits(middle, loads, stateless) else (middle, best)
    return best


def placement() -> float:
    devices = harness.read_machine(FOLDER / "machine.json")["devices"]
    graphs = json.loads((FOLDER / "graphs.json").read_text(encoding="utf-8"))
    efficiencies = []
    harness.row("emulated", "bound, s", "first run", "efficiency", label_width=18)
    for name, graph in graphs.items():
        items = round(PERFECT_SECONDS / best_period(graph, devices))
        command = harness.emulated(FOLDER / "machine.json", PROGRAM, "placed", FOLDER / "graphs.json", name, str(items))
        seconds = statistics.median(harness.seconds(command, {}) for _ in range(RUNS))
        efficiencies.append(PERFECT_SECONDS / seconds)
        harness.row(name, PERFECT_SECONDS, seconds, efficiencies[-1], label_width=18)
    return min(efficiencies)


def memory() -> float:
    def peak(items: int) -> float:
        return harness.figures(harness.run([PROGRAM, "memory", str(items)]))["mebibytes"]

    peak(10**8)  # Compiling takes more memory than any run.
    short, long = peak(10**8), peak(10**9)
    harness.row("real, peak MiB", "10^8 items", "10^9 items", label_width=18)
    harness.row("", short, long, label_width=18)
    return long / short


def main() -> None:
    fusion = harness.run([PROGRAM, "fusion"])
    print(*fusion.splitlines()[:-1], sep="\n", flush=True)
    harness.conclude(
        fusion_gain=harness.figures(fusion)["gain"], bottleneck_efficiency=placement(), memory_growth=memory()
    )


if __name__ == "__main__":
    main()
