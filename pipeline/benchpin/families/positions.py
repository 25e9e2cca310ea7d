"""Knows which names of a domain's records are only positions, and finds a record again by its mark."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from benchpin.readers.marks import marks_of


@dataclass
class Positions:
    """Each list has an item for every record, also for one that is left out."""

    ids: list[str | None]
    addresses: list[str]
    """Each is FILE#POSITION."""
    contents: list[Any]
    """The records without their ids."""
    setting: Callable[[int], Any]
    """Returns what else tells a record from an equal one."""
    ids_are_positions: bool
    """Also where upstream's own ids only count the rows."""

    def has(self, name: str) -> bool:
        return name in self._by_name

    def mark(self, name: str) -> str:
        """Returns the mark of the record that has this name now, or nothing if the name is no position."""
        is_a_position = self.has(name) and (self.ids_are_positions or self._is_an_address(name))
        return self._marks[self._by_name[name]] if is_a_position else ""

    def content(self, name: str) -> Any:
        return self.contents[self._by_name[name]]

    def name_now(self, name: str, mark: str) -> str | None:
        """Returns the name that the record with this mark has now. An address stays one, as its id may be shared."""
        if mark not in self._by_mark:
            return None
        position = self._by_mark[mark]
        is_an_address = name.rpartition("#")[0] in self._files
        return self.addresses[position] if is_an_address else self.ids[position] or self.addresses[position]

    def _is_an_address(self, name: str) -> bool:
        return self.addresses[self._by_name[name]] == name

    @cached_property
    def _by_name(self) -> dict[str, int]:
        return {name: at for names in (self.ids, self.addresses) for at, name in enumerate(names) if name}

    @cached_property
    def _files(self) -> set[str]:
        return {address.rpartition("#")[0] for address in self.addresses}

    @cached_property
    def _marks(self) -> list[str]:
        return marks_of(self.contents, self.setting)

    @cached_property
    def _by_mark(self) -> dict[str, int]:
        return {mark: position for position, mark in enumerate(self._marks)}
