"""`fixtures.lock`: a record of what each domain, and the release as a whole, builds to."""

import hashlib
import re
from pathlib import Path

from benchpin.disk import write_file
from benchpin.errors import BenchpinError
from benchpin.readers.text import read_file, read_text

LOCK = "fixtures.lock"
RELEASE = "@release"
"""The section of the files that belong to no one domain. Format 1 has none."""
VERSION = f"{RELEASE}/@version"
_HEADER = """\
# What each domain builds to. `benchpin check --record` writes it; `benchpin check` tests it.
# A pin is <domain>/@<source> and its commit. A file is its path, size and SHA-256.
# Under @release are the manifest and the other documents, and the code of the wheel, as they are at @version.
format_version 3
"""
_PIN_LINE = re.compile(r"(\w+/@\w+)  ([0-9a-f]{40})")
_VERSION_LINE = re.compile(rf"({VERSION})  (\d+\.\d+\.\d+)")
_FILE_LINE = re.compile(r"(@?\w+/.+)  (\d{1,12}  [0-9a-f]{64})(?:  [0-9a-f]{32})?")  # Before format 3, marks followed.

Lock = dict[str, str]
"""The rest of each line, by the pin or the path that it begins with."""


def read_lock(root: Path, *, skip_damage: bool = False) -> Lock:
    """Returns the lock, or nothing if there is none. Skip damage only where each line will be recorded anew."""
    text = read_text(read_file(root / LOCK), LOCK) if (root / LOCK).exists() else _HEADER
    stripped = enumerate(map(str.strip, text.split("\n")), 1)
    lines = ((number, line) for number, line in stripped if line and not line.startswith("#"))
    _, first_line = next(lines, (0, ""))
    is_only_damaged = skip_damage and not first_line.startswith("format_version")
    if not re.fullmatch("format_version [123]", first_line) and not is_only_damaged:
        fix = "restore it from git, or upgrade benchpin if its format is newer"
        raise BenchpinError("it does not open with `format_version 3`, or an earlier one", file=LOCK, fix=fix)
    lock: Lock = {}
    for number, line in lines:
        found = _PIN_LINE.fullmatch(line) or _VERSION_LINE.fullmatch(line) or _FILE_LINE.fullmatch(line)
        if found and found[1] not in lock:
            lock[found[1]] = found[2]
        elif not skip_damage:
            cause = "not a pin or a file, or one that is listed twice, as after a merge"
            fix = "run `benchpin check --record`, with no domain, to write the lock anew"
            raise BenchpinError(cause, file=LOCK, place=f"line {number}", fix=fix)
    return lock


def write_lock(root: Path, lock: Lock) -> None:
    blocks = [_HEADER]
    for name in [*recorded_domains(lock), RELEASE]:
        if entries := section(lock, name):
            blocks.append("".join(f"{key}  {entries[key]}\n" for key in sorted(entries)))
    write_file(root / LOCK, "\n".join(blocks).encode())


def recorded_domains(lock: Lock) -> list[str]:
    return sorted({key.partition("/")[0] for key in lock} - {RELEASE})


def section(lock: Lock, name: str) -> Lock:
    """Returns the lines of one domain, or of the release."""
    return {key: value for key, value in lock.items() if key.startswith(f"{name}/")}


def file_entry(data: bytes) -> str:
    return f"{len(data)}  {hashlib.sha256(data).hexdigest()}"
