"""Implements `benchpin outdated`. It reads commits and trees, through a cache that it throws away."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal, NamedTuple

from benchpin.build.plan import BuildPlan, PlannedMapping
from benchpin.build.pull import licences_left_behind, license_path
from benchpin.errors import BenchpinError, Mismatch, counted, some
from benchpin.formats.digests import is_document
from benchpin.params import FileMapping, Source
from benchpin.readers.paths import matching
from benchpin.sources.git_objects import TreeEntry
from benchpin.sources.network import Denied, SourceError, Unreachable
from benchpin.sources.snapshot import Snapshot, mirror_path
from benchpin.upkeep.history import Place
from benchpin.upkeep.newest import A_RELEASE, Newest, Pin, Upstream
from benchpin.workspace import Workspace

_Entries = dict[str, TreeEntry]


class _Used(NamedTuple):
    files: _Entries
    code: _Entries


@dataclass
class News:
    """What upstream has that is newer than one source's pin."""

    pin: Pin
    hold: str | None
    newest: Newest | None = None
    files: list[str] = field(default_factory=list)
    upstream_code: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    error: BenchpinError | None = None

    @property
    def latest(self) -> Pin | None:
        return self.newest.pin if self.newest and self.newest.place is Place.AFTER else None

    @property
    def status(self) -> Literal["unknown", "diverged", "outdated", "moved", "current"]:
        if self.error:
            return "unknown"
        if self.newest and self.newest.place is Place.APART:
            return "diverged"
        if self.files or self.upstream_code:
            return "outdated"
        return "moved" if self.latest else "current"

    @property
    def is_due(self) -> bool:
        """Whether a bump would change something, and nothing holds it back. A tag that has moved stops every build."""
        tag_has_moved = bool(self.newest and self.newest.kind == A_RELEASE and self.newest.pin.ref == self.pin.ref)
        return not self.hold and (
            self.status in ("outdated", "diverged") or (self.status == "moved" and tag_has_moved)
        )

    def as_json(self) -> dict[str, Any]:
        return {
            "latest": self.latest.name if self.latest else None,
            "files": self.files,
            "upstream_code": self.upstream_code,
            "status": self.status,
            "hold": self.hold,
            "notes": self.notes,
            "error": self.error.summary if self.error else None,
        }


def outdated(workspace: Workspace) -> dict[str, News]:
    found = {}
    with TemporaryDirectory(prefix="benchpin-") as cache:
        for name, source in workspace.params.sources.items():
            upstream = Upstream(name, source, workspace.root, Path(cache))
            news = found[name] = News(upstream.pin, source.hold, notes=list(_stand_in_notes(source)))
            try:
                news.newest = upstream.newest()
                news.notes += news.newest.notes
                if news.newest.place is Place.UNKNOWN:
                    news.error = news.newest.doubt(name)
                if news.latest:
                    _add_differences(news, workspace, upstream, news.latest)
            except BenchpinError as error:
                news.error = error
    return found


def news_lines(found: Mapping[str, News]) -> Iterator[str]:
    if not found:
        yield "There are no sources."
    for name, news in found.items():
        yield f"{name}: {_headline(name, news)}"
        if news.files:
            yield f"  {counted(len(news.files), 'file')} that the recipes read: {some(news.files)}"
        if news.upstream_code:
            yield f"  what may be upstream's scoring code: {some(news.upstream_code)}"
        yield from (f"  {note}" for note in news.notes)
        if news.hold:
            yield f"  held: {news.hold}"
        if news.is_due and news.latest:
            yield f"  next: benchpin bump {name}"


def _headline(name: str, news: News) -> str:
    if news.error or news.newest is None:
        return f"not checked: {news.error}".replace("\n", "\n  ")
    newest, kind, place, _ = news.newest
    if doubt := news.newest.doubt(name):
        return str(doubt).replace("\n", "\n  ")
    if place is Place.AT_THE_PIN:
        return f"up to date: {newest} is {kind}"
    if place is Place.BEFORE:
        return f"nothing newer: {newest}, {kind}, is not after the pin {news.pin.commit[:12]}"
    move = f"{news.pin} -> {newest}, {kind}"
    if newest.ref and newest.ref == news.pin.ref:
        move = f"{newest}, {kind}, has moved from {news.pin.commit[:12]} to {newest.commit[:12]}"
    return move if news.status == "outdated" else f"{move}; upstream has moved, and nothing that we use has"


def _stand_in_notes(source: Source) -> Iterator[str]:
    if source.checkout:
        yield "as its checkout has it, which may be behind upstream"
    elif os.environ.get("BENCHPIN_MIRROR") and mirror_path(source.url):
        yield "as BENCHPIN_MIRROR has it, which may be behind upstream"


def _add_differences(news: News, workspace: Workspace, upstream: Upstream, latest: Pin) -> None:
    plans = [workspace.plan(domain) for domain in workspace.readers_of(upstream.name)]
    with upstream.at(latest.commit) as snapshot:
        after = _used(plans, snapshot)
    try:
        with upstream.at(upstream.pin.commit) as snapshot:
            before = _used(plans, snapshot)
    except (Unreachable, Denied):
        raise
    except BenchpinError as error:  # A folder keeps no history, and a repository's can be rewritten.
        news.notes.append(f"every file counts as changed, since the pin cannot be read: {error.cause}")
        before = _Used({}, {})
    news.files = _differing(before.files, after.files)
    news.upstream_code = _differing(before.code, after.code)


def _differing(before: _Entries, after: _Entries) -> list[str]:
    return sorted({path for path, _ in before.items() ^ after.items()})


def _used(plans: list[BuildPlan], snapshot: Snapshot) -> _Used:
    """Returns the entries that a pull would look for. One that is missing is no error here, but a difference."""
    used = _Used({}, {})
    is_all_watched = True
    for plan in plans:
        mappings = [planned for planned in plan.mappings if planned.source == snapshot.name]
        for planned in mappings:
            used.files.update(_taken(plan, planned, snapshot))
        patterns = plan.watch if plan.recipe.source == snapshot.name else []
        watched = {path: entry for pattern in patterns for path, entry in snapshot.entries(pattern).items()}
        code = plan.scoring_code(watched, used.files)
        used.code.update({path: watched[path] for path in code})
        is_all_watched &= bool(code) or not mappings
    used.files.update({path: snapshot.file(path) for path in licences_left_behind(snapshot, used.files)})
    if plans and (licence := license_path(snapshot)):
        used.files.update(snapshot.entries(licence))
    if not is_all_watched:  # Then any other file may be the scoring code, as it may for `diff`.
        others = snapshot.entries("**", dotfiles=True)
        used.code.update({path: others[path] for path in others.keys() - used.files.keys() if not is_document(path)})
    return used


def _taken(plan: BuildPlan, planned: PlannedMapping, snapshot: Snapshot) -> _Entries:
    mapping = planned.mapping
    if mapping.path:
        entries = snapshot.entries(mapping.path, dotfiles=planned.is_copy)
    else:
        entries = {path: snapshot.file(path) for path in _config_paths(mapping, snapshot)}
    for entry in plan.recipe.leave_out:
        if entry.file and not entry.line:
            for path in matching(entry.file, entries, dotfiles=True):
                del entries[path]
    for pattern in mapping.extras.values():
        entries |= snapshot.entries(pattern)
    return entries


def _config_paths(mapping: FileMapping, snapshot: Snapshot) -> list[str]:
    try:
        return snapshot.config_paths(mapping.config or "", mapping.split)
    except (SourceError, Mismatch):
        raise
    except BenchpinError:  # The configuration is gone.
        return []
