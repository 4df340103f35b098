"""Variants, work-group tuning and the host as a device, on the machine's real devices."""

import tempfile

import harness


def main() -> None:
    with tempfile.TemporaryDirectory() as cache:
        print(harness.run([harness.program("specialised_loops")], {"CLUTIL_CACHE_DIR": cache}), end="")


if __name__ == "__main__":
    main()
