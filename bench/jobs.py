"""Shares, priorities, rate targets and chains of tasks, on an emulated machine."""

import harness


def main() -> None:
    machine, workloads = (harness.MACHINES / "jobs" / name for name in ("machine.json", "workloads.json"))
    print(harness.run(harness.emulated(machine, harness.program("job_loops"), machine, workloads)), end="")


if __name__ == "__main__":
    main()
