"""The data path on the machine's real devices, beside plain OpenCL."""

import tempfile

import harness


def main() -> None:
    with tempfile.TemporaryDirectory() as cache:
        print(harness.run([harness.program("gpu_loops")], {"CLUTIL_CACHE_DIR": cache}), end="")


if __name__ == "__main__":
    main()
