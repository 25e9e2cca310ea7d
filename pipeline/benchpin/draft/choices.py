"""Finds the choices of a multiple-choice benchmark, and the field whose answers name them."""

import re
from collections.abc import Iterator, Sequence
from string import ascii_lowercase
from typing import Any, NamedTuple

from benchpin.draft.request import OpenChoice, typed
from benchpin.draft.table import Table
from benchpin.draft.usual_names import CHOICE_COLUMNS, CHOICES, plain
from benchpin.errors import some
from benchpin.families.generic.field_names import is_about_the_answer
from benchpin.families.generic.questions import best_readings
from benchpin.families.index import AnswerReading
from benchpin.runtime.places import as_text
from benchpin.runtime.questions import Choice, choices_in, choices_of, is_blank, right_positions

_MOST_FIELDS_LOOKED_INTO = 30


class Fit(NamedTuple):
    """Says how well the answers in one field name the choices in others."""

    choices: list[str]
    expected: str | None
    readings: list[AnswerReading]
    """The best ways to read the answers. There are several only if they disagree about some task."""
    named: int
    """How many answers name a choice."""
    strays: int
    """How many distinct answers name none. Withheld answers are all one value, and so count once."""

    @property
    def holds(self) -> bool:
        return self.named >= self.strays - 1 and (self.named > 0 or self.strays <= 1)


def guess_choices(table: Table, free: list[str], answers: list[str]) -> Fit | None:
    """Returns the fields that hold choices, if any do. `answers` are the fields that may be the answer."""
    fits = []
    for name in _lists(table, free):
        fit = best_fit(table, [name], answers)
        if fit.holds and (_has_a_name_of_choices(table, name) or _is_borne_out(table, fit)):
            fits.append(fit)
    for columns in _runs_of_columns(free):
        fit = best_fit(table, columns, answers)
        # With no answer beside them, `answer1` and `answer2` may be two right answers.
        if fit.holds and (fit.expected or not is_about_the_answer(columns[0])):
            fits.append(fit)
    best = [fit for fit in fits if fit.named == max(each.named for each in fits)]
    best = [fit for fit in best if _has_a_name_of_choices(table, fit.choices[0]) or len(fit.choices) > 1] or best
    if len(best) > 1:
        cause = f"the choices could be any of: {some((' and '.join(fit.choices) for fit in best), 30)}"
        raise OpenChoice(cause, f"pick one, as with {typed('--choices', best[0].choices)}")
    return next(iter(best), None)


def best_fit(table: Table, paths: list[str], answers: Sequence[str], *, is_given: bool = False) -> Fit:
    """Returns the fit of the field whose answers name most of these choices. Unless given, they may mark their own."""
    choices = list(_choices(table, paths))
    candidates = [name for name in answers if name not in paths or is_given]
    if len(paths) == 1 and not is_given:
        holder = paths[0].rpartition(".")[0]
        own_marks = [*filter(is_about_the_answer, table.inside(holder) if holder else []), paths[0]]
        fits = (_fit(table, paths, choices, name) for name in own_marks)
        candidates += [fit.expected for fit in fits if fit.expected and fit.readings[:1] == ["marks"]]
    fits_of_answers = [_fit(table, paths, choices, name) for name in candidates]
    return max(fits_of_answers, key=lambda fit: (fit.named, fit.strays > 0), default=Fit(paths, None, [], 0, 0))


def _choices(table: Table, paths: list[str]) -> Iterator[list[Choice]]:
    for row in zip(*map(table.values, paths), strict=True):
        yield choices_of({"choices": paths}, dict(zip(paths, row, strict=True)).get)


def _fit(table: Table, paths: list[str], choices: list[list[Choice]], expected: str) -> Fit:
    pairs = zip(choices, table.values(expected), strict=True)
    tasks = [(own, answer) for own, answer in pairs if own and not is_blank(answer)]
    by_result: dict[str, AnswerReading] = {}
    for reading in best_readings(tasks):
        by_result.setdefault(repr([right_positions(own, answer, reading) for own, answer in tasks]), reading)
    readings = list(by_result.values())
    strays = [answer for own, answer in tasks if not (readings and right_positions(own, answer, readings[0]))]
    return Fit(paths, expected, readings, len(tasks) - len(strays), len(set(map(as_text, strays))))


def _lists(table: Table, free: list[str]) -> Iterator[str]:
    """Yields the fields, and the fields of objects, that hold several texts in most records that have them."""
    for name in free:
        inner = table.inside(name)
        named_inside = [path for path in inner[:_MOST_FIELDS_LOOKED_INTO] if plain(path) in CHOICES]
        for path in named_inside or [name]:
            values = table.filled(path)
            if sum(len(choices_in(value)) > 1 for value in values) > len(values) / 2:
                yield path


def _has_a_name_of_choices(table: Table, name: str) -> bool:
    """An object named `options` may hold settings, so its keys must be labels."""
    words = plain(name).split("_")
    labels = [choice.label for value in table.filled(name)[:1] for choice in choices_in(value)]
    return not CHOICES.isdisjoint(words) and "scores" not in words and all(len(label) < 3 for label in labels)


def _is_borne_out(table: Table, fit: Fit) -> bool:
    """Tells whether the answers show any field to be the choices. Equal text does not: a list of aliases has it."""
    if not fit.expected or not fit.readings:
        return False
    [name] = fit.choices
    reading = fit.readings[0]
    if reading == "marks":
        return is_about_the_answer(name) or not CHOICES.isdisjoint(plain(name).split("_"))
    answers: list[Any] = table.filled(fit.expected)
    is_varied = len(set(map(as_text, answers))) > (1 if reading == "label" or plain(name) == "answers" else 2)
    is_a_list = all(isinstance(value, list) for value in table.filled(name))
    return fit.strays <= 1 and is_varied and (reading == "label" or is_a_list) and reading != "text"


def _runs_of_columns(fields: list[str]) -> Iterator[list[str]]:
    """Yields columns such as A, B and C; or ans0 and ans1; or opa and opb."""
    runs: dict[str, dict[str, str]] = {}
    for name in fields:
        parts = re.fullmatch(r"(.*?)_?([0-9]+|[a-z])", plain(name))
        if parts and (parts[1] in CHOICE_COLUMNS or (not parts[1] and parts[2].isalpha())):
            runs.setdefault(parts[1], {})[parts[2]] = name
    for stem, by_mark in runs.items():
        numbers = [str(number) for number in range(len(by_mark) + 1)]
        for marks in (numbers[:-1], numbers[1:], list(ascii_lowercase[: len(by_mark)])):
            is_only_operands = not stem and len(marks) == 2 and by_mark.get("a") == "a"
            if len(marks) > 1 and set(marks) == by_mark.keys() and not is_only_operands:
                yield [by_mark[mark] for mark in marks]
