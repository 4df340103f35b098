"""usage: lint.py CLANG_TIDY BUILD_FOLDER SOURCE...

Runs clang-tidy on the sources, in the batches of a unity build, as most of a file's time goes to
its headers. A batch is pasted into one file, since some checks pass over a file that is included.
"""

import bisect
import concurrent.futures
import json
import os
import pathlib
import re
import shlex
import subprocess
import sys

ROOT = pathlib.Path(__file__).resolve().parent.parent


def members(unit: pathlib.Path) -> list[pathlib.Path]:
    if unit.parent.name != "Unity":
        return [unit]
    return [pathlib.Path(name).resolve() for name in re.findall(r'#include "(.*)"', unit.read_text())]


def flags(command: str) -> list[str]:
    words = shlex.split(command)
    # libstdc++ 12 calls its own deprecated functions, and the compilers already report ours.
    return [*words[1 : words.index("-o")], "-Wno-deprecated-declarations"]


def tidy(program: str, batch: pathlib.Path, files: list[pathlib.Path], options: list[str]) -> str:
    """Returns its complaints, with the sources' own names and lines."""
    texts = [file.read_text(encoding="utf-8") for file in files]
    starts = [sum(text.count("\n") for text in texts[:i]) for i in range(len(texts))]
    batch.write_text("".join(texts), encoding="utf-8")
    # It must seem to lie beside them, to be given their settings.
    seeming = files[0].with_name(batch.name)
    overlay = batch.with_suffix(".json")
    root = {"type": "file", "name": str(seeming), "external-contents": str(batch)}
    overlay.write_text(json.dumps({"version": 0, "use-external-names": False, "roots": [root]}))
    done = subprocess.run(
        [program, "--quiet", f"--vfsoverlay={overlay}", seeming, "--", *options],
        stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False,
    )

    def locate(match: re.Match[str]) -> str:
        index = bisect.bisect_left(starts, int(match[1])) - 1
        return f"{files[index]}:{int(match[1]) - starts[index]}"

    if done.returncode == 0:
        return ""
    return re.sub(re.escape(str(seeming)) + r":(\d+)", locate, done.stdout) or f"{program} failed on {files[0]}\n"


def main() -> None:
    program, folder = sys.argv[1], pathlib.Path(sys.argv[2])
    left = {ROOT / name for name in sys.argv[3:] if name.endswith(".cpp")}
    batches = []
    for entry in json.loads((folder / "compile_commands.json").read_text()):
        if files := [file for file in members(pathlib.Path(entry["file"])) if file in left]:
            left.difference_update(files)
            batches.append((files, flags(entry["command"])))
    if left:
        sys.exit(f"no target compiles {', '.join(map(str, sorted(left)))}")
    batches.sort(key=lambda batch: -len(batch[0]))
    with concurrent.futures.ThreadPoolExecutor(os.cpu_count()) as pool:
        runs = [pool.submit(tidy, program, folder / f"batch_{i}.cpp", *batch) for i, batch in enumerate(batches)]
    complaints = "".join(run.result() for run in runs)
    print(complaints, end="")
    sys.exit(1 if complaints else 0)


if __name__ == "__main__":
    main()
