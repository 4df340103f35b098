"""usage: reference.py [--check]

Writes docs/reference.md from the declarations and comments of the public headers, or checks it.
"""

import pathlib
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass

ROOT = pathlib.Path(__file__).resolve().parents[2]
PAGE = ROOT / "docs" / "reference.md"
GROUPS = {
    "Loops": "clutil/include/clutil: parallel_for loop access chunk report",
    "Devices and programs": "clutil/include/clutil: runtime program variant",
    "Data": "clutil/include/clutil: array host_vector view per_device",
    "Policies": "scheduler/include/clutil/scheduler: range policy chunk_record",
    "OpenCL objects": "devices/include/clutil/devices: device source buffer image queue handle error",
    "Jobs, in `<clutil/jobs.hpp>`": "clutil/jobs/include/clutil/jobs: client graph",
    "Streams, in `<clutil/stream.hpp>`": "clutil/stream/include/clutil/stream: filter stream",
    "Clusters, in `<clutil/mpi.hpp>`": "clutil/mpi/include/clutil: mpi",
}
INTRODUCTION = """# Reference

`./dev reference` makes this page from the public headers. All names are in the namespace `clutil`, and
in `<clutil/clutil.hpp>` unless a heading says otherwise.
"""
TOKEN = re.compile(r'///<?[^\n]*|//[^\n]*|^#[^\n]*|"[^"\n]*"|\b(?:public|private|protected):(?=\n)|.', re.S | re.M)
ANGLES = "<" + "(?:[^<>]|<" * 4 + "[^<>]*" + ">)*" * 4 + ">"  # nested up to five deep
TYPE = re.compile(r"(?:template <.*> )?(class|struct|enum class|enum|namespace) ([\w:]+)[^(]*$")
HIDDEN = re.compile(r"= (default|delete)$|^(friend|static_assert|~)|^(virtual ~)|Describe[A-Z]\w*\(|^explicit \w+\(detail::|^(class|struct) \w+$")


@dataclass
class Declaration:
    text: str
    comment: str
    body: list[str]  # the tokens of a type or a namespace


def take_block(tokens: Iterator[str]) -> list[str]:
    """Takes the tokens up to the brace that closes one already taken."""
    block: list[str] = []
    depth = 1
    for token in tokens:
        depth += (token == "{") - (token == "}")
        if depth == 0:
            break
        block.append(token)
    return block


def declarations(source: list[str], public: bool = True, separator: str = ";") -> list[Declaration]:
    found: list[Declaration] = []
    text, comment = "", ""

    def end(body: list[str]) -> None:
        nonlocal text, comment
        if text.strip() and public:
            found.append(Declaration(" ".join(text.split()), comment.strip(), body))
        text, comment = "", ""

    tokens = iter(source)
    for token in tokens:
        if token.startswith("///<"):
            if text.strip():
                comment += token[4:]
            elif public and found:
                found[-1].comment = (found[-1].comment + token[4:]).strip()
        elif token.startswith("///"):
            comment += token[3:]
        elif token in ("public:", "private:", "protected:"):
            public = token == "public:"
        elif token == separator:
            end([])
        elif token != "{":
            text += "" if token.startswith(("//", "#")) else token
        elif TYPE.match(" ".join(text.split())):
            end(take_block(tokens))
        elif text.count("(") > text.count(")") or text[-1].isalnum() or text[-1] in "_>":
            text += "{" + "".join(take_block(tokens)) + "}"  # an initialiser
        else:
            take_block(tokens)
            end([])
    end([])
    return found


def signature(text: str) -> str:
    text = re.sub(r"\) : [\w:]+[({].*", ")", text)  # a constructor's initialisers
    text = re.sub(rf"^template {ANGLES} (requires [\w:]+{ANGLES} )?", "", text)
    text = re.sub(r"/\*(\w+)\*/", r"\1", text)
    return text.replace("( ", "(").removesuffix("{}")


def describe(declaration: Declaration, scope: str = "") -> Iterator[str]:
    match = TYPE.match(declaration.text) if declaration.body else None
    if not match:
        if not HIDDEN.search(declaration.text):
            comment = f": {declaration.comment}" if declaration.comment else ""
            yield f"- `{signature(declaration.text)}`{comment}"
        return
    kind, name = match.groups()
    members = declarations(declaration.body, kind != "class", "," if kind.startswith("enum") else ";")
    if kind != "namespace":
        yield f"\n### `{scope}{name}`\n" + (f"\n{declaration.comment}\n" if declaration.comment else "")
    if name.endswith("detail"):
        return
    types = [member for member in members if member.body]
    others = [line for member in members if not member.body for line in describe(member)]
    if kind != "namespace":
        yield from others
    for member in types:
        yield from describe(member, "" if kind == "namespace" else f"{name}::")
    if kind == "namespace" and others:
        yield from ["\n### Functions and aliases\n", *others]


def page() -> str:
    lines = [INTRODUCTION]
    for title, headers in GROUPS.items():
        folder, names = headers.split(": ")
        text = "".join((ROOT / folder / f"{name}.hpp").read_text(encoding="utf-8") for name in names.split())
        spaces = [one for one in declarations(TOKEN.findall(text)) if one.text == "namespace clutil"]
        lines.append(f"\n## {title}")
        lines += describe(Declaration("namespace clutil", "", [token for one in spaces for token in one.body]))
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)) + "\n"


def main() -> None:
    if sys.argv[1:] != ["--check"]:
        PAGE.write_text(page(), encoding="utf-8")
    elif PAGE.read_text(encoding="utf-8") != page():
        sys.exit("docs/reference.md is out of date; run ./dev reference")


if __name__ == "__main__":
    main()
