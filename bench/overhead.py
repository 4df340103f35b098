"""What a loop on one real PoCL device costs beside a raw launch."""

import tempfile

import harness


def main() -> None:
    with tempfile.TemporaryDirectory() as cache:
        one_device = {"OCL_ICD_VENDORS": "pocl.icd", "POCL_DEVICES": "pthread", "CLUTIL_CACHE_DIR": cache}
        print(harness.run([harness.program("overhead_loops")], one_device), end="")


if __name__ == "__main__":
    main()
