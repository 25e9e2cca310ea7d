"""Tells where a commit of upstream's stands in relation to the pin. It goes by ancestry alone, and never by dates."""

from collections.abc import Callable, Collection
from enum import Enum, auto
from functools import cached_property

Parents = dict[str, list[str]]
"""The parents of each commit that is at hand."""


class Place(Enum):
    AT_THE_PIN = auto()
    AFTER = auto()
    BEFORE = auto()
    APART = auto()
    """It is on another line of history, so it may lack what the pin has."""
    UNKNOWN = auto()
    """The history is cut off, as in a mirror or a shallow clone."""


class History:
    def __init__(self, pin: str, commits: Collection[str], fetch: Callable[[Collection[str]], Parents]) -> None:
        self._pin = pin
        self._fetch = fetch
        self._parents = fetch(commits) if commits else {}

    def place_of(self, commit: str) -> Place:
        if commit == self._pin:
            return Place.AT_THE_PIN
        ancestors = self.ancestors(commit)
        if self._pin in ancestors:
            return Place.AFTER
        if commit in self._before_the_pin:
            return Place.BEFORE
        return Place.APART if ancestors <= self._parents.keys() else Place.UNKNOWN

    def ancestors(self, commit: str) -> set[str]:
        return _reached(commit, self._parents)

    @property
    def has_lost_the_pin(self) -> bool:
        return self._pin not in self._of_the_pin

    @cached_property
    def _of_the_pin(self) -> Parents:
        """It is fetched apart from the others, since upstream may no longer have it."""
        return self._parents if self._pin in self._parents else self._fetch([self._pin])

    @cached_property
    def _before_the_pin(self) -> set[str]:
        return _reached(self._pin, self._of_the_pin)


def _reached(commit: str, parents: Parents) -> set[str]:
    reached = {commit}
    unread = [commit]
    while unread:
        new = set(parents.get(unread.pop(), ())) - reached
        reached |= new
        unread += new
    return reached
