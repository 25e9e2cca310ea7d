"""Presents the records that a generic recipe leads to as columns, and checks that it was written for those."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, reduce
from itertools import chain, islice
from typing import Any

from benchpin.errors import BenchpinError, Mismatch, counted, some
from benchpin.families import records
from benchpin.families.domain import Domain
from benchpin.families.generic.options import Options
from benchpin.families.generic.questions import task_value
from benchpin.families.records import Candidate, Positions
from benchpin.readers import suffix_of
from benchpin.readers.marks import Unrecorded, is_a_count, mark_of
from benchpin.readers.paths import matching
from benchpin.readers.values import strings
from benchpin.runtime.places import without
from benchpin.runtime.prompts import as_turns, is_one_prompt
from benchpin.runtime.questions import OUTWARDS, enclosing, is_blank

TEXT_SUFFIXES = (".md", ".txt")


def names_of(found: Iterable[Candidate]) -> list[str]:
    return list(dict.fromkeys(chain.from_iterable(candidate.record for candidate in found)))


def _is_filled(value: Any) -> bool:
    return not is_blank(value) and value not in ([], {})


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
        asked = set(names_of(self.listed)) if self.answers else set()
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
        return list(filter(_is_filled, self.values(path)))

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
                    left += [path] if any(map(_is_filled, self.values(path))) else []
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
            content_at=lambda at: self.without_id(listed[at].value),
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


def facts(table: Table, chosen: Options) -> dict[str, Any]:
    """Returns the options that record what upstream has now."""
    table.check_pairs()
    found: dict[str, Any] = {"unused": table.unused(chosen.fields)}
    if unsplit := _files_in_no_split(table, chosen):
        found["unsplit"] = unsplit
    if table.answers and table.listed and (table.ids_are_positions or chosen.paired):
        pairs = zip(table.listed, table.joined, strict=True)
        answers = (mark_of([table.without_id(each.value), table.without_id(answer)]) for each, answer in pairs)
        found["paired"] = mark_of(sorted(answers))
    return found


def faults(table: Table, chosen: Options, found: dict[str, Any]) -> Iterator[BenchpinError]:
    yield from _faults_of_pairs(table, chosen, found.get("paired"))
    if chosen.unused is not None:
        if new := table.unused([*chosen.fields, *chosen.unused]):
            fix = "read what it holds; then give it a role, or list it under `unused`"
            yield Mismatch(f"the records have a field with no role: {some(new, 30)}", fix=fix)
        if new := [file for file in found.get("unsplit", []) if file not in chosen.unsplit]:
            yield Mismatch(f"the split of {some(new, 30)} is not known", fix="name it under `splits`, or `unsplit`")
    yield from _faults_of_the_input(table, chosen)


def _files_in_no_split(table: Table, chosen: Options) -> list[str]:
    """Where no file has a split, and no name hints at one, there are none to tell apart."""
    files = list(dict.fromkeys(each.file for each in table.listed)) if chosen.file and not chosen.split_by else []
    if len(files) < 2 or not (chosen.splits or any(map(hints_at_a_split, files))):
        return []
    in_splits = {file for names in chosen.splits.values() for name in names for file in matching(name, files)}
    return [file for file in files if file not in in_splits]


def _faults_of_pairs(table: Table, chosen: Options, paired: str | None) -> Iterator[BenchpinError]:
    if paired and chosen.paired is None:
        last = [table.listed[-1].value, table.joined[-1]]
        yield Unrecorded("the join of the answers, such as the last,", last, f'add `paired: "{paired}"`')
    elif paired and chosen.paired != paired:
        yield Mismatch(
            "the records or their answers have changed, and only their order says which belong together",
            fix="read upstream's change to both files. If a row was added, removed or moved in only one, keep the old "
            f'pin. Only if they are still in step, set `paired: "{paired}"`',
        )


def _faults_of_the_input(table: Table, chosen: Options) -> Iterator[BenchpinError]:
    for path in chosen.inputs:
        if any(path == name or path.startswith(f"{name}.") for name in table.only_in_answers):
            fix = "take the input from the files of questions; if they lack it, join the files with a step of your own"
            yield BenchpinError(f"the input {path!r} comes from a file of answers", fix=fix)
        if not chosen.turns and not all(map(is_one_prompt, table.values(path))):
            cause = f"{path!r} holds a conversation, in which a reply or an annotation may give the answer away"
            fix = "say which turns the model is given: `turns: first` for those before any reply, or `turns: all`"
            yield BenchpinError(cause, fix=fix)
    values = (value for path in chosen.inputs for value in table.values(path))
    if chosen.turns and not any(as_turns(value, chosen.turns) is not value for value in values):
        fix = "give each turn a `role` and a `content` with a step of your own, or go without `turns`"
        yield BenchpinError("no input is a conversation in a form that benchpin knows", fix=fix)


_ID_WORDS = {"id", "uid", "uuid", "guid", "qid", "pid", "sid", "key", "idx", "ind", "index", "no", "number", "slug"}
_ABOUT_THE_ANSWER = re.compile(
    r"answer|label|target|solution|expla|rationale|reasoning|gold|correct|output|expected|reference|truth|\bcot\b"
)
_SAMPLE = 200
_LEAST_WORDS = 4


def words_of(name: str) -> list[str]:
    """Splits `answerKey`, `answer_key` and `Answer Key` alike, and `ans0` into `ans` and `0`."""
    return [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+|[^\W\d_A-Za-z]+", name)]


def is_like_an_id(name: str) -> bool:
    words = words_of(name)
    return bool(words) and (words[-1] in _ID_WORDS or words[0] == "id" or words == ["name"])


def is_about_the_answer(name: str) -> bool:
    return bool(_ABOUT_THE_ANSWER.search(" ".join(words_of(name))))


def holds_prose(values: Iterable[Any]) -> bool:
    """Tells whether a field's values are sentences or code, and not labels. It looks at the first that have text."""
    texts = filter(None, (max((text for _, text in strings(value)), key=len, default="") for value in values))
    # Chinese and Thai put no spaces between words.
    counts = [len(text.split()) + sum(char >= "\u0e00" for char in text[:50]) / 3 for text in islice(texts, _SAMPLE)]
    return bool(counts) and sum(counts) / len(counts) >= _LEAST_WORDS


def lists_accepted_answers(name: str) -> bool:
    """Tells whether a list under this name holds answers of which any one is right."""
    return not {"answers", "references", "aliases", "ideal"}.isdisjoint(words_of(name))


def hints_at_a_split(name: str) -> bool:
    return bool(re.search(r"(?i)train|(?<!la)test|(?<![a-z])(dev|val|held|hold)", name))
