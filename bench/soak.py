"""Whether memory and the time per loop stay flat over many small loops from many threads."""

import tempfile

import harness


def main() -> None:
    with tempfile.TemporaryDirectory() as cache:
        print(harness.run([harness.program("soak_loops")], harness.TWO_CORES | {"CLUTIL_CACHE_DIR": cache}), end="")


if __name__ == "__main__":
    main()
