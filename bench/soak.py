"""Whether memory and the time per loop stay flat over many small loops, and Arrays outlive many faults."""

import tempfile

import harness

FAULTS = 10000


def main() -> None:
    with tempfile.TemporaryDirectory() as cache:
        output = harness.run([harness.program("soak_loops")], harness.TWO_CORES | {"CLUTIL_CACHE_DIR": cache})
    print(*output.splitlines()[:-1], sep="\n")
    found = harness.under_faults(harness.MACHINES / "mixed.json", "soak", str(FAULTS))
    harness.conclude(**harness.figures(output), **found)


if __name__ == "__main__":
    main()
