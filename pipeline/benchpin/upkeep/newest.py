"""Finds what a source should move to: its newest release, or else the head of its branch. It is never a step back."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from packaging.version import InvalidVersion, Version

from benchpin.errors import BenchpinError
from benchpin.params import Source
from benchpin.sources.network import Unreachable
from benchpin.sources.snapshot import Snapshot, open_snapshot

_PRE_RELEASE = re.compile(r"(?i)(?<![a-z])(a|b|rc|alpha|beta|pre|preview|dev|nightly|snapshot)(?![a-z])")


class Pin(NamedTuple):
    commit: str
    ref: str | None = None

    @property
    def name(self) -> str:
        """What `benchpin bump` takes for it."""
        return self.ref or self.commit

    def __str__(self) -> str:
        return self.ref or self.commit[:12]


class Newest(NamedTuple):
    pin: Pin
    kind: str
    """What it is to upstream, in words."""
    is_news: bool


class Upstream:
    """One source, at any of its commits."""

    def __init__(self, name: str, source: Source, root: Path, cache_home: Path | None = None) -> None:
        self.name = name
        self.source = source
        self.pin = Pin(source.commit, source.ref)
        self._root = root
        self._cache_home = cache_home

    @contextmanager
    def at(self, commit: str) -> Iterator[Snapshot]:
        source = self.source.model_copy(update={"commit": commit})
        with open_snapshot(self.name, source, self._root, cache_home=self._cache_home) as snapshot:
            yield snapshot

    def newest(self) -> Newest:
        with self.at(self.pin.commit) as snapshot:
            tags = snapshot.origin.tags()
            releases = release_numbers(tags, self.pin.ref)
            tag = max(releases, key=lambda name: (releases[name], name == self.pin.ref, name), default=None)
            release = Pin(snapshot.origin.resolve(tag), tag) if tag else None
        if release and tag:
            pinned = [releases[name] for name in releases if name == self.pin.ref or tags[name] == self.pin.commit]
            is_news = release.commit != self.pin.commit and (bool(pinned) or self._is_after_the_pin(release.commit))
            if is_news or self.pin.ref is None or self.pin.ref in tags:
                return Newest(release, "the newest release", is_news)
        branch = None if self.pin.ref in tags else self.pin.ref
        with self.at(self.pin.commit) as snapshot:
            head = Pin(snapshot.origin.resolve(branch or "HEAD"), branch)
        if branch:  # Wherever it has gone, the old pin builds no longer.
            return Newest(head, "the head of its branch", head.commit != self.pin.commit)
        return Newest(head, "the head of the default branch", self._is_after_the_pin(head.commit))

    def _is_after_the_pin(self, commit: str) -> bool:
        """Goes by the commits' dates, since their history would be a large download, and by parents on a tie."""
        date, _ = self._date_and_parents(commit)
        unread = [self.pin.commit]
        seen = set()
        while unread:
            ancestor = unread.pop()
            if ancestor == commit:
                return False
            seen.add(ancestor)
            ancestors_date, parents = self._date_and_parents(ancestor)
            if date is None or ancestors_date is None or ancestors_date < date:
                continue
            if ancestors_date > date:
                return False
            unread += set(parents) - seen
        return True

    def _date_and_parents(self, commit: str) -> tuple[int | None, list[str]]:
        """There is no date where upstream no longer has the commit, or gives only a listing."""
        try:
            with self.at(commit) as snapshot:
                header = snapshot.commit_object.partition(b"\n\n")[0] if snapshot.origin.has_git else b""
        except Unreachable:
            raise
        except BenchpinError:
            return None, []
        date = re.search(rb"(?m)^committer .* (\d+) [-+]\d+$", header)
        parents = re.findall(rb"(?m)^parent ([0-9a-f]{40})$", header)
        return int(date[1]) if date else None, [parent.decode() for parent in parents]


def release_numbers(tags: Iterable[str], pinned: str | None) -> dict[str, Version]:
    """Returns the tags that are releases: plain versions, or else those that are spelt like the pinned tag."""
    names = list(tags)
    plain = {name: version for name in names if (version := _plain_version(name))}
    if plain or pinned not in names or not pinned or _PRE_RELEASE.search(pinned) or not re.search("[0-9]", pinned):
        return plain
    alike = (name for name in names if _without_numbers(name) == _without_numbers(pinned))
    return {name: Version(".".join(re.findall("[0-9]+", name))) for name in alike}


def _plain_version(tag: str) -> Version | None:
    number = re.sub(r"(?i)^(release|version)[-_/]?", "", tag)
    try:
        version = Version(number)
    except InvalidVersion:
        return None
    # A bare number may be anything, and what follows a hyphen is a pre-release in semantic versioning.
    if version.is_prerelease or tag.isdigit() or "-" in number:
        return None
    return version


def _without_numbers(tag: str) -> str:
    return re.sub(r"[0-9]+(\.[0-9]+)*", "0", tag)
