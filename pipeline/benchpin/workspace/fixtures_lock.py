"""`fixtures.lock`: a record of what each domain, and the release as a whole, builds to."""

import hashlib
import re
from itertools import pairwise
from pathlib import Path

from benchpin.disk import write_file
from benchpin.errors import BenchpinError
from benchpin.readers.text import read_file, read_text
from benchpin.verify.first_difference import first_difference

LOCK = "fixtures.lock"
RELEASE = "@release"
"""The section of the files that are no one domain's. Format 1 has none."""
_HEADER = """\
# What each domain builds to. `benchpin check --record` writes it; `benchpin check` tests it.
# A pin is <domain>/@<source> and its commit. A file is its path, size, SHA-256, and marks that locate a difference.
# Under @release are the manifest and the other documents, and the code of the wheel.
format_version 2
"""
_LINE = re.compile(r"(\w+/@\w+)  ([0-9a-f]{40})|(@?\w+/.+)  (\d{1,12}  [0-9a-f]{64}  [0-9a-f]{0,32})")
_BLOCKS = 8
_MARK = 4

Lock = dict[str, str]


def read_lock(root: Path) -> Lock:
    text = read_text(read_file(root / LOCK), LOCK) if (root / LOCK).exists() else _HEADER
    lines = [(number, line.strip()) for number, line in enumerate(text.split("\n"), 1)]
    lines = [(number, line) for number, line in lines if line and not line.startswith("#")]
    if not lines or lines[0][1] not in ("format_version 1", "format_version 2"):
        fix = "restore it from git, or upgrade benchpin if its format is newer"
        raise BenchpinError("it does not open with `format_version 2`, or 1", file=LOCK, fix=fix)
    lock: Lock = {}
    for number, line in lines[1:]:
        found = _LINE.fullmatch(line)
        if not found or (found[1] or found[3]) in lock:
            fix = "delete the line, and run `benchpin check --record`"
            raise BenchpinError(
                "not a pin or a file, or one that is listed twice", file=LOCK, place=f"line {number}", fix=fix
            )
        lock[found[1] or found[3]] = found[2] or found[4]
    return lock


def recorded_domains(lock: Lock) -> list[str]:
    return sorted({section_of(key) for key in lock} - {RELEASE})


def write_lock(root: Path, lock: Lock) -> None:
    sections = sorted({section_of(key) for key in lock}, key=lambda section: (section == RELEASE, section))
    blocks = (
        "".join(f"{key}  {lock[key]}\n" for key in sorted(lock) if section_of(key) == section) for section in sections
    )
    write_file(root / LOCK, "\n".join([_HEADER, *blocks]).encode())


def section_of(key: str) -> str:
    return key.partition("/")[0]


def file_entry(data: bytes) -> str:
    return f"{len(data)}  {hashlib.sha256(data).hexdigest()}  {''.join(_marks(data, len(data)))}"


def _marks(data: bytes, size: int) -> list[str]:
    """A few digits of digest for each eighth of `size` bytes."""
    edges = [size * block // _BLOCKS for block in range(_BLOCKS + 1)]
    return [hashlib.sha256(data[start:end]).hexdigest()[:_MARK] for start, end in pairwise(edges)]


def place_of_difference(recorded: str, data: bytes, last_build: Path) -> str:
    """Exact where the workspace still has the recorded bytes; else as near as the marks can say."""
    size, sha256, marks = recorded.split("  ")
    if last_build.is_file() and hashlib.sha256(old := last_build.read_bytes()).hexdigest() == sha256:
        return f"at {first_difference(old, data)}"
    now = _marks(data, int(size))
    block = next((at for at, mark in enumerate(now) if not marks.startswith(mark, at * _MARK)), _BLOCKS)
    start, end = (min(int(size) * edge // _BLOCKS, len(data)) for edge in (block, block + 1))
    first, last = (data.count(b"\n", 0, offset) + 1 for offset in (start, end))
    return f"within lines {first} to {last} (bytes {start:,} to {end:,}); its size was {size}, and is {len(data)}"
