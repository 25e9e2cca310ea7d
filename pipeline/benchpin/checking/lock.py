"""`fixtures.lock` and `benchpin check`: a record of what each domain builds to, and the test of it."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

from benchpin.disk import under, write_file
from benchpin.errors import BenchpinError
from benchpin.formats.text import read_file, read_text
from benchpin.provenance.receipts import Built
from benchpin.release.comparing import first_difference
from benchpin.release.rebuild import rebuild
from benchpin.runtime.integrity import differences
from benchpin.spec import CURRENT
from benchpin.workspace import Workspace

LOCK = "fixtures.lock"
_HEADER = """\
# What each domain builds to. `benchpin check --record` writes it; `benchpin check` tests it.
# A pin is <domain>/@<source> and its commit. A file is its path, size, SHA-256, and marks that locate a difference.
format_version 1
"""
_LINE = re.compile(r"(\w+/@\w+)  ([0-9a-f]{40})|(\w+/.+)  (\d{1,12}  [0-9a-f]{64}  [0-9a-f]{0,32})")
_BLOCKS, _MARK = 8, 4

Lock = dict[str, str]


def read_lock(root: Path) -> Lock:
    text = read_text(read_file(root / LOCK), LOCK) if (root / LOCK).exists() else _HEADER
    lines = [(number, line.strip()) for number, line in enumerate(text.split("\n"), 1)]
    lines = [(number, line) for number, line in lines if line and not line.startswith("#")]
    if not lines or lines[0][1] != "format_version 1":
        fix = "restore it from git, or upgrade benchpin if its format is newer"
        raise BenchpinError("it does not open with `format_version 1`", file=LOCK, fix=fix)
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
    return sorted({_domain(key) for key in lock})


def record(workspace: Workspace, domains: Sequence[str]) -> None:
    """Domains that are no longer in `params.yaml` are dropped."""
    others = workspace.params.domains.keys() - set(domains)
    lock = {key: value for key, value in read_lock(workspace.root).items() if _domain(key) in others}
    for domain in domains:
        lock |= _entries(domain, *rebuild(workspace.plan(domain)))
    blocks = (
        "".join(f"{key}  {lock[key]}\n" for key in sorted(lock) if _domain(key) == domain)
        for domain in recorded_domains(lock)
    )
    write_file(workspace.root / LOCK, "\n".join([_HEADER, *blocks]).encode())


def check(workspace: Workspace, domains: Sequence[str]) -> Iterator[tuple[str, str]]:
    lock = read_lock(workspace.root)
    for domain in domains:
        recorded = {key: value for key, value in lock.items() if _domain(key) == domain}
        if recorded and domain not in workspace.params.domains:
            yield domain, f"is in {LOCK}, and no longer in params.yaml"
            continue
        plan = workspace.plan(domain)
        if not recorded:
            yield domain, f"has no record in {LOCK}; run `benchpin check --record {domain}`"
            continue
        built, files = rebuild(plan)
        entries = _entries(domain, built, files)
        for key, difference in differences(recorded, entries):
            if difference != "altered":
                message = (
                    "is recorded, and no longer built" if difference == "missing" else "is built, and not recorded"
                )
            elif key in files:
                message = f"differs, first {_place(recorded[key], files[key], under(workspace.fixtures, key))}"
            else:
                message = f"is pinned at {entries[key]}, and recorded at {recorded[key]}"
            is_ours = key.partition("/")[2] in CURRENT.made_here
            yield key, f"{message} (benchpin writes this file, so an upgrade can change it)" if is_ours else message


def _domain(key: str) -> str:
    return key.partition("/")[0]


def _entries(domain: str, built: Built, files: dict[str, bytes]) -> Lock:
    pins = {f"{domain}/@{name}": evidence.source.commit for name, evidence in built.evidence.items()}
    return pins | {
        name: f"{digest.size}  {digest.sha256}  {''.join(_marks(files[name], digest.size))}"
        for name, digest in built.files.items()
    }


def _marks(data: bytes, size: int) -> list[str]:
    """A few digits of digest for each eighth of `size` bytes."""
    edges = [size * block // _BLOCKS for block in range(_BLOCKS + 1)]
    return [hashlib.sha256(data[start:end]).hexdigest()[:_MARK] for start, end in pairwise(edges)]


def _place(recorded: str, data: bytes, last_build: Path) -> str:
    """Exact where the workspace still has the recorded bytes; else as near as the marks can say."""
    size, sha256, marks = recorded.split("  ")
    if last_build.is_file() and hashlib.sha256(old := last_build.read_bytes()).hexdigest() == sha256:
        return f"at {first_difference(old, data)}"
    now = _marks(data, int(size))
    block = next((at for at, mark in enumerate(now) if not marks.startswith(mark, at * _MARK)), _BLOCKS)
    start, end = (min(int(size) * edge // _BLOCKS, len(data)) for edge in (block, block + 1))
    first, last = (data.count(b"\n", 0, offset) + 1 for offset in (start, end))
    return f"within lines {first} to {last} (bytes {start:,} to {end:,}); its size was {size}, and is {len(data)}"
