"""Finds what a source should move to: its newest release, or else the head of its branch."""

import re
from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from packaging.version import InvalidVersion, Version

from benchpin.errors import BenchpinError, some
from benchpin.params import Source
from benchpin.sources.network import Unreachable
from benchpin.sources.origin import UnknownRef
from benchpin.sources.snapshot import Snapshot, open_snapshot

_PRE_RELEASE = re.compile(r"(?i)(?<![a-z])(a|b|rc|alpha|beta|pre|preview|dev|nightly|snapshot)(?![a-z])")
_PLAIN_SERIES = ("versions", "years")
_FIRST_YEAR = 1990


class Numbered(NamedTuple):
    series: str
    """Numbers compare only within one: 2024.1 is not above v1.2, nor data-3 above it."""
    number: Version
    is_final: bool


def numbered(tag: str) -> Numbered | None:
    """Returns nothing for a tag such as `latest`."""
    if not re.search("[0-9]", tag):
        return None
    if version := _plain_version(tag):
        return Numbered("years" if version.major >= _FIRST_YEAR else "versions", version, not version.is_prerelease)
    spelling = re.sub(r"[0-9]+(\.[0-9]+)*", "0", tag)
    return Numbered(spelling, Version(".".join(re.findall("[0-9]+", tag))), not _PRE_RELEASE.search(tag))


def highest_releases(tags: Iterable[str], pinned: str | None) -> dict[str, str]:
    """Returns the highest tag of each series that counts: the plain versions, and those spelt like the pinned tag."""
    own = numbered(pinned or "")
    finals = {tag: found for tag in tags if (found := numbered(tag)) and found.is_final}
    rising = sorted(finals, key=lambda tag: (finals[tag].number, tag == pinned, tag))
    highest = {finals[tag].series: tag for tag in rising}
    return {series: tag for series, tag in highest.items() if series in (*_PLAIN_SERIES, own and own.series)}


def of_other_series(tags: Iterable[str], counted: Container[str]) -> list[str]:
    """Returns the tags that upstream may mean as releases, though they are spelt otherwise."""
    return [tag for tag in tags if (found := numbered(tag)) and found.is_final and found.series not in counted]


def _plain_version(tag: str) -> Version | None:
    number = re.sub(r"(?i)^(release|version)[-_/]?", "", tag)
    try:
        version = Version(number)
    except InvalidVersion:
        return None
    # A bare number may be anything, and what follows a hyphen is a pre-release in semantic versioning.
    return None if tag.isdigit() or ("-" in number and not version.is_prerelease) else version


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
    notes: Sequence[str] = ()
    """What else upstream has, that a maintainer might take for news."""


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
        branch = None if self.pin.ref in tags else self.pin.ref
        highest = highest_releases(tags, None if branch else self.pin.ref)
        releases = [Pin(self._resolve(tag), tag) for tag in highest.values()]
        if newer := [release for release in releases if self._is_news(release, tags)]:
            return Newest(self._latest(newer), "the newest release", is_news=True)
        others = of_other_series((tag for tag in tags if tags[tag] != self.pin.commit), highest)
        notes = [f"tags that are not taken for releases: {some(others)}"] if others else []
        if branch or not releases:
            head = Pin(self._resolve(branch or "HEAD"), branch)
            kind = "the head of its branch" if branch else "the head of the default branch"
            return Newest(head, kind, head.commit != self.pin.commit, notes)
        release = next((each for each in releases if each.commit == self.pin.commit), None)
        if release is None and self._default_branch_has_moved():
            notes.append(f"the default branch is at another commit, which `benchpin bump {self.name} HEAD` takes")
        return Newest(release or self._latest(releases), "the newest release", is_news=False, notes=notes)

    def _resolve(self, ref: str) -> str:
        with self.at(self.pin.commit) as snapshot:
            return snapshot.origin.resolve(ref)

    def _default_branch_has_moved(self) -> bool:
        try:
            return self._resolve("HEAD") != self.pin.commit
        except UnknownRef:  # A mirror may hold only tags.
            return False

    def _latest(self, releases: list[Pin]) -> Pin:
        if len(releases) == 1:
            return releases[0]
        return max(releases, key=lambda release: self._date_and_parents(release.commit)[0] or 0)

    def _is_news(self, release: Pin, tags: dict[str, str]) -> bool:
        """Goes by the numbers where the pin has one of the same series, since a backport is later, and no news."""
        if release.commit == self.pin.commit:
            return False
        if release.ref == self.pin.ref:  # The tag has moved.
            return True
        theirs = numbered(release.name)
        of_the_pin = (numbered(tag) for tag in tags if tag == self.pin.ref or tags[tag] == self.pin.commit)
        if theirs and (ours := [each.number for each in of_the_pin if each and each.series == theirs.series]):
            return theirs.number > max(ours)
        return self._is_after_the_pin(release.commit)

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
