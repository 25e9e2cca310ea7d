"""Presents a benchmark's records as columns, so that a guess about a field can be tried on all its values."""

from collections.abc import Sequence
from typing import Any

from benchpin.families import Domain
from benchpin.families.generic.field_names import holds_prose
from benchpin.families.records import Candidate, Surroundings
from benchpin.runtime.questions import OUTWARDS, enclosing, field_of, is_blank


def record_of(candidate: Candidate) -> dict[str, Any]:
    return candidate.value if isinstance(candidate.value, dict) else {"value": candidate.value}


def names_of(found: Sequence[Candidate]) -> list[str]:
    return list(dict.fromkeys(name for candidate in found for name in record_of(candidate)))


class Table:
    """Holds the records, each joined to its answer, with the fields of the objects around them."""

    def __init__(self, domain: Domain, at: str, found: list[Candidate], answers: list[dict[str, Any]]) -> None:
        self.found = found
        self._records = [record_of(candidate) | answer for candidate, answer in zip(found, answers, strict=True)]
        self._around = [list(enclosing(domain.value(each.file), at, each.place)) for each in found]
        self._values: dict[str, list[Any]] = {}
        surroundings = Surroundings(domain, at)
        self.outer = list(dict.fromkeys(name for each in found for name in surroundings.of(each.file, each.place)))
        """The fields around the records, the outermost first."""
        self.own = list(dict.fromkeys(name for record in self._records for name in record))

    def values(self, path: str) -> list[Any]:
        if path not in self._values:
            pairs = zip(self._records, self._around, strict=True)
            self._values[path] = [field_of(record, path, around) for record, around in pairs]
        return self._values[path]

    def filled(self, path: str) -> list[Any]:
        return [value for value in self.values(path) if not is_blank(value)]

    def lists(self, path: str) -> list[list[Any]]:
        """Returns the values that are lists with something in them."""
        return [value for value in self.values(path) if isinstance(value, list) and value]

    def holds_prose(self, path: str) -> bool:
        return holds_prose(self.values(path))

    def inside(self, path: str) -> list[str]:
        """Returns the paths of the fields of an object."""
        keys = (key for value in self.values(path) if isinstance(value, dict) for key in value)
        return [f"{path}.{key}" for key in dict.fromkeys(keys)]

    def path_of(self, typed: str) -> str:
        """Returns the path of a field that the user names: the records' own, or else the nearest around them."""
        depth = max(map(len, self._around), default=0)
        paths = (OUTWARDS * steps + typed for steps in range(depth + 1))
        return next((path for path in paths if path in self.own or self.filled(path)), typed)

    def unused(self, used: Sequence[str]) -> list[str]:
        """Returns the fields that are not among these. One of which a part is used gives way to its other parts."""

        def unused_among(paths: list[str]) -> list[str]:
            left = []
            for path in paths:
                if any(each.startswith(f"{path}.") for each in used):
                    left += unused_among(self.inside(path))
                elif path not in used:
                    left.append(path)
            return left

        return unused_among([*self.outer, *self.own])
