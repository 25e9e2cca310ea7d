"""Reads the record that `benchpin export upstream` leaves in a folder, to tell what a run there was made on."""

import hashlib
import json
import os
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple, TypedDict

from ..errors import BadRun
from ..shapes import ShapeError, conformed

RECORD = "benchpin-export.json"


class _Release(TypedDict):
    name: str
    version: str
    manifest_sha256: str | None


class _Runs(TypedDict):
    release: _Release | None
    whole_since: dict[str, float]
    runs: list[str]


class _Record(TypedDict):
    release: _Release
    source: dict[str, str]
    files: dict[str, dict[str, str | None]]
    domains: list[str]
    earlier_runs: list[_Runs]


class RunOn(NamedTuple):
    release: dict[str, Any] | None
    """None for a run that was in the folder before any export."""
    has_its_files: bool
    """Whether the folder had the domain's files as that release has them."""
    is_older: bool
    """Whether it began before those files were last written. It was then copied in, or an edit was undone."""


class ExportedFolder:
    def __init__(self, folder: Path, record: dict[str, Any] | None = None) -> None:
        self._folder = folder
        record = _read(folder / RECORD) if record is None else record
        self.release: dict[str, Any] | None = record.get("release")
        self.source: str | None = record.get("source", {}).get("name")
        self.files: dict[str, dict[str, str | None]] = record.get("files", {})
        """By domain, the digest of each file, or None for one that a patch removed."""
        self.domains: list[str] = record.get("domains", [])
        """Those whose files are the release's. Any other is left from an earlier export, or lacks a patch."""
        self.earlier_runs: list[dict[str, Any]] = record.get("earlier_runs", [])
        self._earlier = {run: group for group in self.earlier_runs for run in group["runs"]}
        self._since: dict[str, float | None] = {}

    @classmethod
    def around(cls, results: Path, saved_in: str) -> "ExportedFolder | None":
        """Finds the export in whose folder `saved_in` these results lie. That folder may be a link."""
        for path in (Path(os.path.abspath(results)), results.resolve()):  # noqa: PTH100
            for folder in path.parents:
                if path.is_relative_to(folder / saved_in) and (folder / RECORD).is_file():
                    return cls(folder)
        return None

    def whole_since(self, domain: str) -> float | None:
        """Returns when a domain's files were last written, or None if they are not the release's."""
        if domain not in self._since:
            files = self.files.get(domain, {}) if domain in self.domains else {}
            is_whole = files and all(sha256_of(self._folder / name) == files[name] for name in files)
            present = ((self._folder / name).stat() for name, digest in files.items() if digest)
            self._since[domain] = max(max(each.st_mtime, each.st_ctime) for each in present) if is_whole else None
        return self._since[domain]

    def run_on(self, run: str, began: Any, domain: str) -> RunOn:
        """A time never shows that a run had the files. It only takes credit away. tau2 logs its local time."""
        earlier = self._earlier.get(run)
        since = earlier["whole_since"].get(domain) if earlier else self.whole_since(domain)
        is_older = False
        with suppress(TypeError, ValueError, OverflowError, OSError):
            is_older = since is not None and datetime.fromisoformat(began).timestamp() < since
        return RunOn(earlier["release"] if earlier else self.release, since is not None, is_older)


def why_apart(run_on: RunOn, own_digest: str | None, domain: str) -> str | None:
    release = run_on.release
    if release is None:
        return "they were in their folder before any release was exported to it"
    digest = release["manifest_sha256"]
    if digest is None or digest != own_digest:
        which = f"manifest SHA-256 {digest}" if digest else "a part of a build"
        return f"they were run on {release['name']} {release['version']} ({which}), which is not this release"
    return None if run_on.has_its_files else f"their folder does not have {domain} as this release exports it"


def sha256_of(path: Path) -> str | None:
    return hashlib.sha256(path.read_bytes()).hexdigest() if path.is_file() else None


def _read(path: Path) -> dict[str, Any]:
    try:
        return dict(conformed(json.loads(path.read_bytes()), _Record)) if path.is_file() else {}
    except (ValueError, RecursionError, ShapeError) as error:
        fix = "restore it; without it, nothing says which release these runs were made on"
        raise BadRun(path, f"it is not the record of an export: {error}", fix) from None
