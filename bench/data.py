"""Bytes that cross emulated links over the least possible, and the host memory that streaming takes."""

import tempfile

import harness

MACHINE = harness.MACHINES / "three-links.json"
MEBIBYTE = 1 << 20


def measure(*arguments: str, devices: str = "all") -> dict[str, float]:
    with tempfile.TemporaryDirectory() as cache:
        command = harness.emulated(MACHINE, harness.program("data_loops"), *arguments)
        return harness.figures(harness.run(command, {"CLUTIL_CACHE_DIR": cache, "CLUTIL_DEVICES": devices}))


def over_minimum(label: str, found: dict[str, float], *more: float) -> float:
    ratio = found["bytes"] / found["minimum"]
    harness.row(label, found["bytes"] / MEBIBYTE, found["minimum"] / MEBIBYTE, ratio, *more, label_width=22)
    return ratio


def main() -> None:
    rate = sum(device["items_per_s"] for device in harness.read_machine(MACHINE)["devices"])
    harness.row("emulated", "moved, MiB", "least, MiB", "ratio", "efficiency", label_width=22)
    stencils = []
    for side in (1024, 2048):
        found = measure("stencil", str(side))
        stencils.append(over_minimum(f"stencil of {side}x{side}", found, side * side / rate / found["step_s"]))
    strided = over_minimum("views", measure("strided"))

    print()
    harness.row("two arrays of", "extra, MiB", label_width=22)
    for size in (200, 2000):
        harness.row(f"{size} MiB", measure("memory", str(size), devices="2")["extra_mib"], label_width=22)
    harness.conclude(stencil_bytes_over_minimum=max(stencils), strided_bytes_over_payload=strided)


if __name__ == "__main__":
    main()
