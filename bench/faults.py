"""How long a loop takes on emulated machines with a device that fails."""

import statistics

import harness

RUNS = 3
POLICIES = ["pina", "dynamic"]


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
    harness.conclude(**pina)


if __name__ == "__main__":
    main()
