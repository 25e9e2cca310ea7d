"""Reads what each task of a domain asks and expects, as the runtime will hand it out."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from json.encoder import encode_basestring
from typing import Any, cast

from benchpin.families.domain import Domain
from benchpin.families.index import AnswerReading
from benchpin.families.records import Surroundings, place_of
from benchpin.readers.text import read_text
from benchpin.runtime.listing import joined_record
from benchpin.runtime.places import Place
from benchpin.runtime.questions import (
    ANSWER_READINGS,
    Choice,
    enclosing,
    field_of,
    input_of,
    offered_choices,
    right_positions,
)
from benchpin.runtime.store import INDEX, is_junk_file

_LEAST_IN_ONE_POSITION = 5
_WHOLE_NUMBER = re.compile(r"\s*(-?\d+)\.0+\s*")
_ENCODER = json.JSONEncoder(sort_keys=True, ensure_ascii=False, check_circular=False)


@dataclass
class Question:
    id: str
    file: str
    place: Place
    splits: list[str]
    input: Any
    choices: list[Choice]
    answer: Any
    right: list[int]
    """The positions of the choices that the answer names."""
    setting: list[Any]
    """All else that the model gets: its tools, its seed DB and its files."""
    fields: dict[str, Any]
    """Those of its record, and those around it."""
    wording: str = field(init=False)
    """All that the model is given. The order of the choices makes no other question."""
    answer_key: str = field(init=False)
    """It is equal for answers that mean the same."""

    def __post_init__(self) -> None:
        texts = [choice.text for choice in self.choices]
        self.wording = as_key([self.input, sorted(texts), self.setting])
        if self.right:
            self.answer_key = as_key(sorted([texts[position] for position in self.right]))
        elif isinstance(self.answer, list):  # Most such lists are the answers that count, in any order.
            self.answer_key = as_key(sorted(map(_as_answer, self.answer)))
        else:
            self.answer_key = _as_answer(self.answer)


def _as_answer(value: Any) -> str:
    whole_number = _WHOLE_NUMBER.fullmatch(value) if isinstance(value, str) else None
    return as_key(whole_number[1] if whole_number else value)


def as_key(value: Any) -> str:
    """Returns JSON in which numbers are text, and no text in a list has blanks at its ends."""
    if type(value) is list:
        items = [encode_basestring(item.strip()) if type(item) is str else as_key(item) for item in value]
        return f"[{', '.join(items)}]"
    if type(value) is float and value.is_integer():
        value = int(value)
    if type(value) in (str, int, float):
        return encode_basestring(str(value).strip())
    return _ENCODER.encode(value) if value else repr(value)


def questions_of(domain: Domain) -> list[Question]:
    return domain.once("questions", lambda: list(_questions(domain)))


def _questions(domain: Domain) -> Iterator[Question]:
    stored = domain.value(INDEX)
    where = stored["records"]
    expected, tools = map(stored.get("roles", {}).get, ("expected", "tools"))
    surroundings = Surroundings(domain, where["at"])
    for entry, (file, *place) in place_of(domain, stored):
        record = joined_record(entry.get("record", [[file, *place]]), domain.value)
        files = entry.get("files", {})
        is_nested = bool(place and where["at"])
        around = list(enclosing(domain.value(file), where["at"], place)) if is_nested else []
        read = partial(task_value, domain, record, around, files)
        choices, right = offered_choices(stored, read)
        given = [_digest(domain, name) for path, name in files.items() if path != expected and not is_junk_file(name)]
        yield Question(
            id=entry["upstream_id"],
            file=file,
            place=tuple(place),
            splits=entry.get("splits", []),
            input=input_of(stored, read),
            choices=choices,
            answer=None if expected is None else read(expected),
            right=right,
            setting=[None if tools is None else read(tools), entry["seeds"], sorted(given)],
            fields=surroundings.of(file, place) | record if is_nested else record,
        )


def _digest(domain: Domain, name: str) -> str:
    return hashlib.sha256(domain.file(name).data).hexdigest()


def task_value(domain: Domain, record: Any, around: list[Any], files: dict[str, str], path: str) -> Any:
    """Returns the text of a task's file of this name, or else its field."""
    if path in files:
        file = domain.file(files[path])
        return read_text(file.data, file.origin)
    return field_of(record, path, around)


def best_readings(tasks: Iterable[tuple[list[Choice], Any]]) -> list[AnswerReading]:
    """Returns the ways to read these answers under which the most name a choice, with the likeliest first."""
    counts: Counter[str] = Counter()
    has_numbers = False
    for choices, answer in tasks:
        for reading in ANSWER_READINGS:
            counts[reading] += bool(right_positions(choices, answer, reading))
        has_numbers |= isinstance(answer, int)
    most = max(counts.values(), default=0)
    best = [reading for reading in ANSWER_READINGS if counts[reading] == most > 0]
    if has_numbers:  # A number is likelier to count the choices than to be the text of one.
        best.sort(key=lambda reading: reading == "text")
    return cast(list[AnswerReading], best)


def is_predictable(rights: list[list[int]]) -> bool:
    """Tells whether the right choice of all these tasks is in one position, too often for chance."""
    positions = [tuple(right) for right in rights if right]
    return len(positions) >= _LEAST_IN_ONE_POSITION and len(set(positions)) == 1
