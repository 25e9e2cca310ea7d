#!/usr/bin/env python3
"""Records what each versioned part of the runtime does, so that no edit can skip the question of its version.

`diff` says that scores compare while these versions stay. A test fails until the record matches the code.
"""

import ast
import hashlib
import json
import re
from pathlib import Path
from typing import Any

import click

CHECKOUT = Path(__file__).absolute().parent.parent
RUNTIME = "pipeline/benchpin/runtime"
RECORD = "tests/scoring_versions.json"
PARTS = {
    "tau2-airline": ("benchmarks/tau2/airline.py",),
    "tau2-retail": ("benchmarks/tau2/retail.py",),
    "tau2-telecom": ("benchmarks/tau2/telecom.py",),
    "tau2": ("benchmarks/tau2/",),
    "eva": ("benchmarks/eva/",),
    "logs": ("logs/", "runs/"),
    "scenarios": ("",),
}
"""A module belongs to the first part that has the start of its path. One module of each part holds its `VERSION`."""


def part_of(module: str) -> str:
    return next(part for part, starts in PARTS.items() if module.startswith(starts))


def parts_now(checkout: Path) -> dict[str, Any]:
    parts: dict[str, Any] = {part: {"version": 0, "in": None, "modules": {}} for part in PARTS}
    for path in sorted((checkout / RUNTIME).rglob("*.py")):
        name = path.relative_to(checkout / RUNTIME).as_posix()
        part = parts[part_of(name)]
        part["modules"][name] = meaning_of(path.read_bytes())
        if version := re.search(r"(?m)^VERSION(?:: int)? = (\d+)", path.read_text(encoding="utf-8")):
            part |= {"version": int(version[1]), "in": name}
    return parts


def open_questions(checkout: Path, *, no_verdict_changes: bool = False) -> list[str]:
    """Names each part whose code is not the recorded one, and whose version has not been raised."""
    recorded = json.loads((checkout / RECORD).read_bytes())
    questions = []
    for name, now in parts_now(checkout).items():
        was = recorded.get(name, {"version": 0, "modules": {}})
        edited = sorted({module for module, _ in now["modules"].items() ^ was["modules"].items()})
        if now["in"] is None:
            questions.append(f"no module of the part {name} has a line such as `VERSION = 1`")
        elif now["version"] < was["version"]:
            questions.append(f"the VERSION in {now['in']} went down, and releases have {was['version']}")
        elif edited and now["version"] == was["version"] and not no_verdict_changes:
            questions.append(
                f"{', '.join(edited)} changed. If that can change a verdict, or what a scenario hands out, raise "
                f"VERSION in {now['in']}, and run scripts/record_scoring.py. If not, run it with --no-verdict-changes."
            )
    return questions


def meaning_of(source: bytes) -> str:
    """Digests what a module does, without its comments, docstrings and layout. It is the same under every Python."""
    return hashlib.sha256(json.dumps(_plain(ast.parse(source)), sort_keys=True).encode()).hexdigest()[:32]


def _plain(node: object) -> object:
    """Returns a node as JSON. Unlike `ast.dump`, it leaves out the empty fields, to which each new Python adds."""
    if isinstance(node, list):
        return [_plain(item) for item in node if not _does_nothing(item)]
    if isinstance(node, ast.Constant):
        return ascii(node.value)
    if isinstance(node, ast.JoinedStr):  # Some Pythons put empty texts between the parts of an f-string.
        return {"f": [_plain(part) for part in node.values if not (isinstance(part, ast.Constant) and not part.value)]}
    if isinstance(node, ast.AST):
        fields = {name: _plain(value) for name, value in ast.iter_fields(node)}
        return {type(node).__name__: {name: value for name, value in fields.items() if value not in (None, [])}}
    return node


def _does_nothing(node: object) -> bool:
    is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    return is_docstring or isinstance(node, ast.Pass)


@click.command(help=__doc__)
@click.option("--no-verdict-changes", is_flag=True, help="Vouch that every run is posed and judged as before.")
def main(*, no_verdict_changes: bool) -> None:
    if questions := open_questions(CHECKOUT, no_verdict_changes=no_verdict_changes):
        raise SystemExit("\n".join(questions))
    (CHECKOUT / RECORD).write_bytes(json.dumps(parts_now(CHECKOUT), indent=2).encode() + b"\n")


if __name__ == "__main__":
    main()
