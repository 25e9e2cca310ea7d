"""Finds what a source should move to: the head of its branch, or else its newest release. It never goes back."""

import shlex
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from benchpin.errors import BenchpinError, Mismatch, debug, some
from benchpin.params import Source
from benchpin.sources.folder import FolderOrigin
from benchpin.sources.network import Denied, SourceError, UnknownRef, Unreachable
from benchpin.sources.origin import LiveOrigin, is_meant_to_stay
from benchpin.sources.snapshot import Snapshot, open_snapshot
from benchpin.upkeep.history import History, Parents, Place
from benchpin.upkeep.release_tags import numbered, releases_among

A_RELEASE = "the newest release"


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
    place: Place
    notes: Sequence[str] = ()
    """What else upstream has, that a maintainer might take for news."""

    def doubt(self, source: str) -> BenchpinError | None:
        """Returns why it is for the maintainer to say whether the pin moves there, if it is."""
        fix = f"to move there all the same, name it: `benchpin bump {source} {shlex.quote(self.pin.name)}`"
        if self.place is Place.APART:
            cause = f"{self.pin}, {self.kind}, does not descend from the pin, so it may lack what the pin has"
            return Mismatch(cause, fix=f"{fix}; to stay, give the source a `hold`")
        if self.place is Place.UNKNOWN:
            cause = f"the history at hand is cut off, and does not show whether {self.pin}, {self.kind}, is newer"
            return BenchpinError(cause, fix=f"read upstream itself, and no mirror or shallow clone; or, {fix}")
        return None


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
            if isinstance(snapshot.origin, FolderOrigin):  # It keeps no history, and is as it was last saved.
                now = Pin(snapshot.origin.resolve("HEAD"))
                place = Place.AT_THE_PIN if now.commit == self.pin.commit else Place.AFTER
                return Newest(now, "the folder as it is", place)
        ref = self.pin.ref
        if ref and not is_meant_to_stay(ref, tags) and (followed := self._find(ref)):
            return self._on_the_branch(followed, tags)
        notes = []
        if ref and ref not in tags:
            notes.append(f"upstream has no tag or branch {ref} now; `benchpin pin {self.name} REF` records another")
            if not numbered(ref) and (default := self._default_branch()):  # A branch that was renamed.
                return self._on_the_branch(default, tags, *notes)
        return self._among_releases(tags, notes)

    def _among_releases(self, tags: dict[str, str], notes: list[str]) -> Newest:
        releases = _Releases(self.pin, tags, self._parents)
        notes += [
            f"{each} does not descend from the pin, as far as is known; {self._how_to_take(each)}"
            for each in releases.apart
        ]
        if news := releases.after_the_pin():
            return Newest(news, A_RELEASE, Place.AFTER, notes)
        if releases.spelt_otherwise:
            notes.append(f"tags that are not taken for releases: {some(releases.spelt_otherwise)}")
        if undecided := releases.undecided():
            return undecided
        if not releases.numbers:
            head = Pin(self._resolve("HEAD"))
            return Newest(head, "the head of the default branch", self._place_of(head), notes)
        if release := releases.at_the_pin():
            return Newest(release, A_RELEASE, Place.AT_THE_PIN, notes)
        if (default := self._find("HEAD")) and default.commit != self.pin.commit:  # A mirror may hold only tags.
            notes.append(f"the default branch is at another commit; {self._how_to_take(Pin(default.commit, 'HEAD'))}")
        highest = next(iter(releases.numbers))
        return Newest(Pin(tags[highest], highest), A_RELEASE, Place.BEFORE, notes)

    def _on_the_branch(self, head: Pin, tags: dict[str, str], *notes: str) -> Newest:
        """Where the history is cut off, it is enough that the pin was taken from this very branch."""
        place = self._place_of(head)
        if place is Place.UNKNOWN and head.ref == self.pin.ref:
            place = Place.AFTER
        for tag in list(releases_among(tags, None))[:1]:
            notes += (f"it follows a branch; to follow releases, run `benchpin bump {self.name} {shlex.quote(tag)}`",)
        # One that was forced back has disowned the pin.
        return Newest(head, "the head of its branch", Place.APART if place is Place.BEFORE else place, notes)

    def _default_branch(self) -> Pin | None:
        with self.at(self.pin.commit) as snapshot:
            name = snapshot.origin.default_branch() if isinstance(snapshot.origin, LiveOrigin) else None
        return self._find(name or "HEAD")

    def _how_to_take(self, pin: Pin) -> str:
        return f"`benchpin bump {self.name} {shlex.quote(pin.name)}` takes it"

    def _resolve(self, ref: str) -> str:
        with self.at(self.pin.commit) as snapshot:
            return snapshot.origin.resolve(ref)

    def _find(self, ref: str) -> Pin | None:
        try:
            return Pin(self._resolve(ref), None if ref == "HEAD" else ref)
        except UnknownRef:
            return None

    def _place_of(self, head: Pin) -> Place:
        return History(self.pin.commit, {head.commit} - {self.pin.commit}, self._parents).place_of(head.commit)

    def _parents(self, commits: Collection[str]) -> Parents:
        try:
            with self.at(next(iter(commits))) as snapshot:
                return snapshot.origin.parents(commits) if isinstance(snapshot.origin, LiveOrigin) else {}
        except (Unreachable, Denied):
            raise
        except SourceError as error:  # Upstream no longer has the commit, or its server gives no history.
            debug("no history:", error.summary)
            return {}


class _Releases:
    """Upstream's releases, as they stand to the pin."""

    def __init__(self, pin: Pin, tags: dict[str, str], fetch: Callable[[Collection[str]], Parents]) -> None:
        self._pin = pin
        self._tags = tags
        self.numbers = releases_among(tags, pin.ref)
        finals = (tag for tag in tags if (found := numbered(tag)) and found.is_final)
        self.spelt_otherwise = [tag for tag in finals if tag not in self.numbers and tags[tag] != pin.commit]

        of_the_pin = [pin.ref or "", *(tag for tag in tags if tags[tag] == pin.commit)]
        ours = {each.series: each.number for each in sorted(filter(None, map(numbered, of_the_pin)))}
        self._higher = {tag for tag, its in self.numbers.items() if its.number > ours.get(its.series, its.number)}
        names = [tag for tag, its in self.numbers.items() if tag in self._higher or its.series not in ours]
        if pin.ref in tags:
            names.append(pin.ref)  # It may have moved.
        self._candidates = [Pin(tags[tag], tag) for tag in names if tags[tag] != pin.commit]
        self._history = History(pin.commit, {each.commit for each in self._candidates}, fetch)

    def after_the_pin(self) -> Pin | None:
        """Numbers compare only within a series. Between two, the longer history decides."""
        news = _highest_of_each_series(each for each in self._candidates if self._place_of(each) is Place.AFTER)
        return max(news, key=lambda each: len(self._history.ancestors(each.commit)), default=None)

    def at_the_pin(self) -> Pin | None:
        return next((Pin(self._pin.commit, tag) for tag in self.numbers if self._tags[tag] == self._pin.commit), None)

    @property
    def apart(self) -> list[Pin]:
        highest = _highest_of_each_series(self._candidates)
        return [each for each in highest if self._place_of(each) in (Place.APART, Place.UNKNOWN)]

    def undecided(self) -> Newest | None:
        """Returns one that may well be news. Any other that is on another line is taken for a backport."""
        for each in self._candidates:
            if each.ref == self._pin.ref:
                return Newest(each, "a tag that has moved", Place.APART)
        for each in self.apart:
            place = self._place_of(each)
            if place is Place.UNKNOWN or each.ref in self._higher or self._history.has_lost_the_pin:
                return Newest(each, A_RELEASE, place)
        return None

    def _place_of(self, release: Pin) -> Place:
        """Where the history is cut off, it is enough that the number is above the pin's own."""
        place = self._history.place_of(release.commit)
        return Place.AFTER if place is Place.UNKNOWN and release.ref in self._higher else place


def _highest_of_each_series(falling: Iterable[Pin]) -> list[Pin]:
    highest: dict[str, Pin] = {}
    for release in falling:
        if found := numbered(release.name):
            highest.setdefault(found.series, release)
    return list(highest.values())
