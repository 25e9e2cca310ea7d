"""Joins the records to answers that other files hold."""

from collections.abc import Sequence
from typing import Any

from benchpin.draft.request import typed
from benchpin.draft.table import record_of
from benchpin.errors import BenchpinError, counted
from benchpin.families import Domain, records
from benchpin.families.records import Candidate


class Answers:
    """Holds the answers, and finds each record's by the template of their ids."""

    def __init__(self, domain: Domain, patterns: list[str], at: str, template: str) -> None:
        self._template = template
        self.found, self._own_template = records.answers_in(domain, records.json_files(domain, patterns), at, template)
        self._origin = domain.file(self.found[0].file).origin if self.found else ""

    @property
    def are_by_position(self) -> bool:
        return bool(self.found) and "{@position}" in self._own_template

    def check(self, count: int) -> None:
        """Refuses answers that cannot be joined to so many records. One too few would shift all that follow."""
        if self.found and not any(records.id_of(each, self._own_template) for each in self.found):
            fix = f"if the answers are in the order of the records, join them so with {typed('--id', ['@position'])}"
            cause = f"no answer has an id of the form {self._template}"
            raise BenchpinError(cause, file=self._origin, place="record 1", fix=fix)
        if self.are_by_position and len(self.found) != count:
            cause = f"{counted(count, 'record')} cannot be joined by position to {counted(len(self.found), 'answer')}"
            fix = "leave out the same row of both files, or name a field that both have with --id"
            raise BenchpinError(cause, file=self._origin, fix=fix)

    def of(self, found: Sequence[Candidate]) -> list[dict[str, Any]]:
        by_id = {records.id_of(answer, self._own_template): record_of(answer) for answer in self.found}
        return [by_id.get(records.id_of(each, self._template), {}) for each in found]
