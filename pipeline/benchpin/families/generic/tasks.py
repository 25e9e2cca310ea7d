"""Turns the records that a generic recipe leads to into the entries of an index."""

from collections.abc import Iterable
from functools import cached_property, partial
from pathlib import PurePosixPath
from posixpath import basename, dirname, join
from typing import Any, cast

from benchpin.errors import BenchpinError, some, suggest
from benchpin.families import index, naming, records, speech
from benchpin.families.domain import Domain
from benchpin.families.generic.options import TOP_KEY, Options
from benchpin.families.generic.questions import best_readings, task_value
from benchpin.families.generic.table import Table
from benchpin.families.records import BadRecord, Found
from benchpin.readers import suffix_of
from benchpin.readers.values import walk
from benchpin.runtime.places import as_text, dotted, shown, value_at
from benchpin.runtime.prompts import as_turns, first_turn
from benchpin.runtime.questions import Read, choices_in, choices_of, enclosing, is_blank
from benchpin.steps.parquet import STORED_FILE


class BadAttachment(BadRecord):
    """A record names a file that is not there, or that could be any of several."""


def names_in(value: Any) -> list[str]:
    """Returns the names in a field: a path, a list of them, or what a Parquet table has for audio or an image."""
    if isinstance(value, list):
        return [name for item in value for name in names_in(item)]
    if isinstance(value, dict):
        return names_in(value.get(STORED_FILE) or value.get("path") or list(value.values()))
    return [value] if isinstance(value, str) and value.strip() else []


class FileFinder:
    """Finds files by the end of their paths, since a record may give a path from any folder above its file."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._by_ending: dict[str, list[str]] = {}
        for path in paths:
            parts = path.split("/")
            for start in range(len(parts)):
                self._by_ending.setdefault("/".join(parts[start:]), []).append(path)
        # For each folder and kind of file, one name that another folder has too.
        namesakes = (paths for ending, paths in self._by_ending.items() if "/" not in ending and len(paths) > 1)
        self._shared_names = {_kind_of(path): basename(path) for paths in namesakes for path in paths}
        self._closest_by_name: dict[tuple[str, str], list[str]] = {}

    def find(self, name: str, named_in: str) -> list[str]:
        """Returns the files that fit a name best: those that share the most folders with the file that names them."""
        parts = [part for part in name.strip().replace("\\", "/").split("/") if part not in ("", ".", "..")]
        ending = "/".join(parts)
        found = self._closest(ending, named_in)
        return [] if len(found) == 1 and self._is_anothers(found[0], ending, named_in) else found

    def _is_anothers(self, path: str, ending: str, named_in: str) -> bool:
        """Tells whether a closer folder has names like those beside this file, as two splits may count from 0."""
        shared = self._shared_names.get(_kind_of(path))
        if shared is None:
            return False
        return join(dirname(path), shared) not in self._closest(join(dirname(ending), shared), named_in)

    def _closest(self, ending: str, named_in: str) -> list[str]:
        found = self._by_ending.get(ending, [])
        if len(found) < 2:
            return found
        if (ending, named_in) in self._closest_by_name:
            return self._closest_by_name[ending, named_in]
        own_folders = set(PurePosixPath(named_in).with_suffix("").parts)
        closeness = {path: len(own_folders.intersection(path.split("/"))) for path in found}
        closest = max(closeness.values())
        self._closest_by_name[ending, named_in] = [path for path in found if closeness[path] == closest]
        return self._closest_by_name[ending, named_in]


def _kind_of(path: str) -> tuple[str, str]:
    return dirname(path), suffix_of(path)


_CLASSES_IN_A_MODULE = 200


class Tasks:
    """The records that a recipe's options lead to, and the scenario that each makes."""

    def __init__(self, domain: Domain, chosen: Options) -> None:
        self._domain = domain
        self._chosen = chosen
        self._folders = records.task_folders(domain, chosen.folders) if chosen.folders else {}
        self._splits = {split: set(records.json_files(domain, names)) for split, names in chosen.splits.items()}
        self._inputs = chosen.inputs
        self._no_caller = index.Side()
        self.left_out: set[str] = set()
        self.are_listed = False
        """Whether the records are one list with an id in each, so that an entry need not say where its own is."""
        self.where = index.Records(file="")
        if chosen.file:
            self.found = self._from_files()
            self._check_fields()
        else:
            self.left_out = domain.left_out & self._folders.keys()
            self.found = {key: Found({}, []) for key in self._folders if key not in self.left_out}

    def entry(self, key: str, position: int, language: str | None) -> index.Entry:
        domain = self._domain
        chosen = self._chosen
        found = self.found[key]
        user = self._caller(key, language) if chosen.goal else self._no_caller
        asked = user.task.goal if user.task else self._first_turn(key)
        seeds = self._seeds(key)
        if chosen.folders and key not in self._folders:
            raise self._fault(key, f"no folder under {chosen.folders} has the name of this id")
        default_signals = ["clean_exit"] if chosen.goal else []
        group_size = naming.GROUP_SIZE if chosen.goal else _CLASSES_IN_A_MODULE
        word = naming.word(key)
        return index.Entry(
            name=f"{domain.name}__{word}",
            aliases=[],  # Pydantic is slow to copy a default.
            upstream_id=key,
            description=naming.summary(asked),
            class_name=f"{naming.camel(domain.name)}_{word}",
            group=position // group_size,
            policy="main",
            seeds=seeds,
            success_signals=default_signals if chosen.success_signals is None else chosen.success_signals,
            user=user,
            record=None if self.are_listed else found.parts,
            splits=self._splits_of(key) or None,
            files=self._folders.get(key, {}) | self._attachments(key) or None,
        )

    def _splits_of(self, key: str) -> list[str]:
        if not (self._splits or self._chosen.split_by):
            return []
        found = self.found[key]
        splits = [split for split, files in self._splits.items() if found.file in files]
        if by := self._chosen.split_by:
            _, *place = found.parts[0]
            split = next(iter(place), None) if by == TOP_KEY else self._reader(key)(by)
            if not isinstance(split, str) or not split.strip():
                raise self._fault(key, f"{by!r} does not name its split")
            splits.append(split.strip())
        return list(dict.fromkeys(splits))

    def question(self) -> index.Question | None:
        """Returns the fields of the question, where one field is not all of it."""
        chosen = self._chosen
        question = index.Question(parts=chosen.parts, choices=chosen.choices, classes=chosen.classes)
        if len(chosen.choices) == 1:
            self._check_lists_of_choices(chosen.choices[0])
        if chosen.choices or chosen.classes:
            question.answer_is = cast(index.AnswerReading | None, chosen.answer_is) or self._reading(question)
        return question if chosen.parts or question.answer_is else None

    def _check_lists_of_choices(self, path: str) -> None:
        for key in self.found:
            listed = self._reader(key)(path)
            if not (isinstance(listed, list | dict) or is_blank(listed) or choices_in(listed) or listed == "[]"):
                raise self._fault(key, f"the choices {path!r} are no list, but {shown(listed)}")

    def _reading(self, question: index.Question) -> index.AnswerReading:
        fields = question.model_dump()
        expected = self._chosen.expected
        readers = map(self._reader, self.found)
        answered = ((choices_of(fields, read), read(expected) if expected else None) for read in readers)
        return next(iter(best_readings(answered)), "position")

    def _reader(self, key: str) -> Read:
        found = self.found[key]
        around = []
        if self._chosen.at and found.parts:
            around = list(enclosing(self._domain.value(found.file), self._chosen.at, found.parts[0][1:]))
        return partial(task_value, self._domain, found.record, around, self._folders.get(key, {}))

    @cached_property
    def _finder(self) -> FileFinder:
        return FileFinder(self._domain.files)

    def _attachments(self, key: str) -> dict[str, str]:
        files = {}
        for path in self._chosen.attachments:
            for name in names_in(self._reader(key)(path)):
                found = self._finder.find(name, self.found[key].file)
                if len(found) != 1:
                    what = f"could be any of {some(found)}" if found else "is no file of the domain"
                    raise self._fault(key, f"{path!r} names {shown(name)}, which {what}", BadAttachment)
                files[name] = found[0]
        return files

    def _seeds(self, key: str) -> dict[Any, index.Seed]:
        domain = self._domain
        if not self._chosen.db:
            return {}
        file = records.json_file(domain, self._chosen.db.replace("{id}", key))
        if not (file.lower().endswith(".json") and isinstance(domain.db(file), dict)):
            raise BenchpinError("a DB must be one JSON object", file=f"{domain.name}/{file}", fix="correct `db`")
        return {"agent": index.Seed(file=file, inline=True)}

    def _from_files(self) -> dict[str, Found]:
        domain = self._domain
        chosen = self._chosen
        table = Table(domain, chosen)
        table.check_pairs()
        found = records.by_id(domain, table.listed, table.template, self.left_out)
        first = records.json_files(domain, chosen.file)[0]
        is_whole = chosen.at == records.WHOLE_FILE
        self.where = index.Records(file=first, at="" if is_whole else chosen.at, id=table.template)
        is_list = isinstance(value_at(domain.value(first), chosen.at), list)
        several = chosen.may_take_several_files
        self.are_listed = is_list and not (several or chosen.answers or self.left_out or "{" in table.template)
        if not chosen.answers:
            return found
        return records.joined(
            domain, found, records.by_id(domain, table.answers, table.answer_template, self.left_out)
        )

    def _check_fields(self) -> None:
        chosen = self._chosen
        if not self.found:
            return
        task_files = {name for files in self._folders.values() for name in files}
        for path in chosen.fields:
            is_withheld = path == chosen.expected and any(path in found.record for found in self.found.values())
            if (
                path not in task_files
                and not is_withheld
                and all(self._reader(key)(path) is None for key in self.found)
            ):
                raise BenchpinError(f"no record has the field {path!r}", fix=self._nearest_field(path))

    def _nearest_field(self, path: str) -> str:
        first = next(iter(self.found.values()))
        around = records.Surroundings(self._domain, self._chosen.at).of(first.file, first.parts[0][1:])
        known = {dotted(place[:depth]) for place, _ in walk(first.record) for depth in (1, 2, 3)}
        return suggest(path, [name for name in around if name.endswith(f"/{path}")] or [*known, *around])

    def _first_turn(self, key: str) -> str:
        """Returns the text that a description is taken from. Of several fields, the last is the question itself."""
        chosen = self._chosen
        read = self._reader(key)
        for path in chosen.roles.values() if key in self._folders else ():
            read(path)  # The runtime hands a task's file out as text, so it must be text.
        is_missing = bool(self._inputs)
        last = ""
        for path in self._inputs:
            value = as_turns(read(path), chosen.turns)
            text = " ".join([as_text(message["content"]) for message in first_turn(value)])
            last = text if text.strip() else last
            is_missing = is_missing and value is None
        if is_missing and not self._attachments(key):
            raise self._fault(key, f"the input {chosen.input!r} is missing")
        return last

    def _caller(self, key: str, language: str | None) -> index.Side:
        chosen = self._chosen
        read = self._reader(key)

        def lines(path: str | None) -> list[str]:
            return speech.lines(read(path)) if path else []

        goal = "\n".join(lines(chosen.goal))
        if not goal:
            raise self._fault(key, f"the goal {chosen.goal!r} is empty")
        facts = []
        for path in chosen.information:
            _, _, field = path.rpartition(".")
            facts += speech.lines(read(path), field, spell=True)
        personality = "\n".join(lines(chosen.persona)) or None
        return index.Side(
            persona=index.Persona(role="caller", personality=personality, language=language),
            task=index.Task(goal=goal),
            actions=index.Actions(guidelines=[line for path in chosen.instructions for line in lines(path)]),
            resources=index.Resources(information=facts),
        )

    def _fault(self, key: str, cause: str, kind: type[records.BadRecord] = records.BadRecord) -> BenchpinError:
        found = self.found[key]
        origin = self._domain.file(found.file).origin if found.parts else self._domain.name
        return kind(cause, file=origin, place=f"id {key}", record=key)
