"""What the benchmark drivers share: where things are, how to run them, and how to print."""

import json
import os
import pathlib
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from typing import Any

ROOT = pathlib.Path(__file__).resolve().parent.parent
MACHINES = ROOT / "tests" / "machines"
BUILD = pathlib.Path(sys.argv[1])

# Two real devices of one core each.
TWO_CORES = {"OCL_ICD_VENDORS": "pocl.icd", "POCL_DEVICES": "pthread basic", "POCL_MAX_PTHREAD_COUNT": "1"}

Argument = str | pathlib.Path


def program(name: str) -> pathlib.Path:
    return BUILD / "bench" / name


def run(
    command: Sequence[Argument], environment: Mapping[str, Argument] | None = None, timeout: float | None = None
) -> str:
    """Returns the command's output. The user's settings of the library do not reach it."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("CLUTIL_")}
    given = {name: str(value) for name, value in (environment or {}).items()}
    done = subprocess.run(command, env=inherited | given, stdout=subprocess.PIPE, text=True, timeout=timeout, check=False)
    if done.returncode:
        sys.exit(f"{' '.join(map(str, command))}: exit status {done.returncode}")
    return done.stdout


def figures(output: str) -> dict[str, float]:
    """Reads the name=value pairs on the last line."""
    pairs = (pair.split("=") for pair in output.splitlines()[-1].split())
    return {name: float(value) for name, value in pairs}


def seconds(command: Sequence[Argument], environment: Mapping[str, Argument]) -> float:
    return figures(run(command, environment))["seconds"]


def emulated(machine: pathlib.Path, *command: Argument) -> list[Argument]:
    return [BUILD / "bin" / "clutil", "emulate", machine, "--", *command]


def under_faults(machine: pathlib.Path, *arguments: str, **settings: str) -> dict[str, float]:
    """Runs fault_loops under the tests' fault layer, with empty caches."""
    with tempfile.TemporaryDirectory() as cache:
        layer = BUILD / "tests" / "faults" / "libfault_layer.so"
        environment: dict[str, Argument] = {"OPENCL_LAYERS": layer, "CLUTIL_CACHE_DIR": cache}
        return figures(run(emulated(machine, program("fault_loops"), *arguments), environment | settings))


def read_machine(machine: pathlib.Path) -> dict[str, Any]:
    return dict(json.loads(machine.read_text(encoding="utf-8")))


def row(label: str, *cells: float | str, label_width: int = 14) -> None:
    texts = (f"{cell:>11}" if isinstance(cell, str) else f"{cell:>11.3f}" for cell in cells)
    print(f"{label:{label_width}}" + "".join(texts), flush=True)


def conclude(**values: float) -> None:
    print(" ".join(f"{name}={value:.3f}" for name, value in values.items()))
