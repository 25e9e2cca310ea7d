"""Presents the records that a generic recipe leads to as columns, before any is checked or left out."""

from collections.abc import Iterable, Sequence
from functools import cached_property, reduce
from typing import Any

from benchpin.errors import BenchpinError, counted
from benchpin.families import records
from benchpin.families.domain import Domain
from benchpin.families.generic.options import Options
from benchpin.families.generic.questions import task_value
from benchpin.families.positions import Positions
from benchpin.families.records import Candidate
from benchpin.readers import suffix_of
from benchpin.readers.marks import is_a_count
from benchpin.runtime.places import without
from benchpin.runtime.questions import OUTWARDS, enclosing, is_blank

TEXT_SUFFIXES = (".md", ".txt")


def names_of(found: Iterable[Candidate]) -> list[str]:
    return list(dict.fromkeys(name for candidate in found for name in candidate.record))


class Table:
    """Holds the records, each with its answer, the objects around it, and the texts in its task's folder."""

    def __init__(self, domain: Domain, chosen: Options) -> None:
        self._domain = domain
        self._chosen = chosen
        self._folders = records.task_folders(domain, chosen.folders) if chosen.folders else {}
        self._values: dict[str, list[Any]] = {}
        self.answers: list[Candidate] = []
        self.answer_template = ""
        if not chosen.file:
            self.listed = [Candidate(f"{key}/.", (), position, {}) for position, key in enumerate(self._folders)]
            self.template = ""
            return
        self.listed = list(records.candidates(domain, records.json_files(domain, chosen.file), chosen.at, chosen.id))
        self.template = chosen.id or records.usual_id(self.listed, several_files=chosen.may_take_several_files)
        if chosen.answers:
            files = records.json_files(domain, chosen.answers)
            self.answers, self.answer_template = records.answers_in(domain, files, chosen.at, self.template)

    @cached_property
    def ids(self) -> list[str | None]:
        if not self._chosen.file:
            return list(self._folders)
        return [records.id_of(each, self.template) for each in self.listed]

    @cached_property
    def joined(self) -> list[dict[str, Any]]:
        """Returns each record's answer, which is empty if it has none."""
        by_id = {records.id_of(answer, self.answer_template): answer.record for answer in self.answers}
        return [by_id.get(key, {}) for key in self.ids] if by_id else [{}] * len(self.listed)

    @property
    def joins_by_position(self) -> bool:
        return bool(self.answers) and records.goes_by_position(self.answers[0], self.answer_template)

    def check_pairs(self) -> None:
        """One answer too few, or too many, would shift all that follow."""
        answered = (records.id_of(each, self.answer_template) for each in self.answers)
        if self.joins_by_position and set(answered) != set(self.ids):
            asked = counted(len(self.listed), "record")
            cause = f"{asked} cannot be joined by position to {counted(len(self.answers), 'answer')}"
            fix = "leave out the same row of both files, or take a field that both have as the id"
            raise BenchpinError(cause, file=self._domain.file(self.answers[0].file).origin, fix=fix)

    @cached_property
    def outer(self) -> list[str]:
        """Returns the fields around the records, the outermost first."""
        surroundings = records.Surroundings(self._domain, self._chosen.at)
        nested = self.listed if self._chosen.at else []
        return list(dict.fromkeys(name for each in nested for name in surroundings.of(each.file, each.place)))

    @cached_property
    def only_in_answers(self) -> list[str]:
        asked = set(names_of(self.listed))
        return [name for name in names_of(self.answers) if name not in asked]

    @cached_property
    def own(self) -> list[str]:
        """Returns the fields of the records and their answers, and the texts that every task's folder has."""
        first, *others = self._folders.values() or [{}]
        texts = [name for name in first if suffix_of(name) in TEXT_SUFFIXES and all(name in each for each in others)]
        return [*names_of(self.listed), *self.only_in_answers, *texts]

    def values(self, path: str) -> list[Any]:
        """Returns a field's value for each record that is not left out."""
        if path not in self._values:
            rows = self._rows
            self._values[path] = [task_value(self._domain, *row, path) if path else row[0].get("") for row in rows]
        return self._values[path]

    def filled(self, path: str) -> list[Any]:
        return [value for value in self.values(path) if not is_blank(value) and value not in ([], {})]

    def inside(self, path: str) -> list[str]:
        """Returns the paths of the fields of an object."""
        keys = (key for value in self.values(path) if isinstance(value, dict) for key in value)
        return [f"{path}.{key}" for key in dict.fromkeys(keys)]

    def path_of(self, typed: str) -> str:
        """Returns the path of a field that the user names: the records' own, or else the nearest around them."""
        paths = (OUTWARDS * steps + typed for steps in range(self._chosen.at.count(".") + 2))
        return next((path for path in paths if path in self.own or self.filled(path)), typed)

    def unused(self, used: Sequence[str]) -> list[str]:
        """Returns the filled fields besides the id and these. A partly used one gives way to its other parts."""
        used = [*used, *records.fields_in(self.template)]

        def unused_among(paths: list[str]) -> list[str]:
            left = []
            for path in (path for path in paths if path not in used):
                if not any(each.startswith(f"{path}.") for each in used):
                    left += [path] if self.filled(path) else []
                elif any(isinstance(value, list) and len(value) > 1 for value in self.values(path)):
                    left += [] if f"{path}.*" in used else [f"{path}.*"]
                else:
                    left += unused_among(self.inside(path))
            return left

        return unused_among([*self.outer, *self.own])

    def without_id(self, record: Any) -> Any:
        return reduce(without, records.fields_in(self.template), record)

    @cached_property
    def ids_are_positions(self) -> bool:
        """Tells whether the recipe numbers the records, or upstream's own ids only count them."""
        if any(records.goes_by_position(each, self.template) for each in self.listed[:1]):
            return True
        by_file: dict[str, list[str]] = {}
        for each, key in zip(self.listed, self.ids, strict=True):
            by_file.setdefault(each.file, []).append(str(key).rpartition("/")[2])
        return any(map(is_a_count, by_file.values()))

    def positions(self) -> Positions:
        listed = self.listed
        surroundings = records.Surroundings(self._domain, self._chosen.at)

        def setting(at: int) -> Any:
            return [listed[at].file, surroundings.of(listed[at].file, listed[at].place), self.joined[at]]

        return Positions(
            ids=self.ids,
            addresses=[each.address for each in listed],
            contents=[self.without_id(each.value) for each in listed],
            setting=setting,
            ids_are_positions=self.ids_are_positions,
        )

    @cached_property
    def kept(self) -> list[int]:
        """Returns the positions in `listed` of the records that are not left out."""
        left_out = self._domain.left_out
        everything = range(len(self.listed))
        return [
            at for at in everything if not left_out or left_out.isdisjoint([self.ids[at], self.listed[at].address])
        ]

    @cached_property
    def _rows(self) -> list[tuple[dict[str, Any], list[Any], dict[str, str]]]:
        at = self._chosen.at
        rows = []
        for position in self.kept:
            each = self.listed[position]
            around = list(enclosing(self._domain.value(each.file), at, each.place)) if at else []
            files = self._folders.get(self.ids[position] or "", {}) if self._folders else {}
            rows.append((each.record | self.joined[position], around, files))
        return rows
