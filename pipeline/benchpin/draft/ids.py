"""Chooses the template of a benchmark's ids."""

from benchpin.draft.usual_names import ID, named, plain
from benchpin.families import records
from benchpin.families.generic.field_names import is_about_the_answer, is_like_an_id
from benchpin.families.generic.table import names_of
from benchpin.families.records import Candidate


class Ids:
    """Tries templates on the records."""

    def __init__(self, found: list[Candidate], *, by_folder: bool) -> None:
        self._found = found
        self._has_several_files = len({candidate.file for candidate in found}) > 1
        self._scopes = ["{@folder}", "{@path}"] if by_folder else ["{@path}"]

    def template(self, flag: str | None, doubts: list[str]) -> str:
        if flag:
            return flag if "{" in flag else self._made_unique(flag) or self._alone(flag)
        fields = names_of(self._found)
        usual = sorted(named(ID, fields), key=lambda name: plain(name) != "id")
        if template := next(filter(None, map(self._made_unique, usual)), None):
            return template
        is_listed = all(candidate.place and isinstance(candidate.place[-1], int) for candidate in self._found)
        if is_listed and (template := self._from_a_likely_field([name for name in fields if name not in usual])):
            return template
        if usual:
            doubts.append(
                f"{usual[0]} is missing or repeated: name another --id, or number them with `--id @position`"
            )
        if not any(candidate.place for candidate in self._found):  # Each file is one record.
            return next(filter(self._is_unique, ("{@file}", "{@folder}", "{@path}")))
        if not is_listed and (template := self._made_unique("@key")):
            return template
        return self._made_unique("@position") or "{@path}/{@position}"

    def _from_a_likely_field(self, fields: list[str]) -> str | None:
        likely = [name for name in fields if is_like_an_id(name) and not is_about_the_answer(name)]
        # A counter of rows moves with them, so any other id is better.
        for name in sorted(likely, key=lambda name: not plain(name).endswith(("id", "key"))):
            has_no_spaces = all(len(str(records.id_of(each, name)).split()) == 1 for each in self._found)
            if has_no_spaces and (template := self._made_unique(name)):
                return template
        return None

    def _made_unique(self, name: str) -> str | None:
        """Returns the field alone, or with its file's name before it, whichever first gives each record an id."""
        templates = [self._alone(name)]
        if self._has_several_files:
            templates += [f"{scope}/{{{name}}}" for scope in self._scopes]
        return next(filter(self._is_unique, templates), None)

    @staticmethod
    def _alone(name: str) -> str:
        return f"{{{name}}}" if name.startswith("@") else name

    def _is_unique(self, template: str) -> bool:
        ids = [records.id_of(candidate, template) for candidate in self._found]
        return None not in ids and len(set(ids)) == len(ids)
