"""Guesses which fields make up the question."""

import re

from benchpin.draft.request import OpenChoice, typed
from benchpin.draft.table import Table
from benchpin.draft.usual_names import CHOICES, CODE, CONTEXT, GOAL, INSTRUCTION, QUESTION, named, plain
from benchpin.errors import some
from benchpin.families.generic.field_names import is_about_the_answer, is_like_an_id

_NOT_FOR_THE_MODEL = re.compile(r"title|description|note|comment|source|url|licen[cs]e|citation|summary|canary")
_LEAST_QUOTED = 12


def guess_question(table: Table, free: list[str], *, has_other_content: bool) -> list[str]:
    """Returns the fields in the order in which the model gets them. Other content is files, or choices."""
    filled = [name for name in free if name and table.filled(name)]
    own = [name for name in filled if name not in table.outer]
    asked = _the_question(table, own) or _the_question(table, filled)
    parts = [name for name in filled if name not in asked and _is_a_part(table, name, filled)]
    parts = [
        name for name in parts if not any(_holds(table, name, each) or _holds(table, each, name) for each in asked)
    ]
    parts.sort(key=lambda name: (name not in table.outer, not plain(name).startswith(("system", "instruction"))))
    choices_as_text = [name for name in own if plain(name) in CHOICES]
    guessed = [*parts, *asked, *choices_as_text]
    if asked or named(INSTRUCTION, set(parts).intersection(own)):
        return guessed
    others = [name for name in own if name not in guessed and not is_about_the_answer(name)]
    if any(plain(name) == "text" for name in guessed):
        others = [name for name in others if CODE.isdisjoint(plain(name).split("_"))]
    if prose := unused_prose(table, others, guessed):
        if not guessed and len(others) == 1:
            return others
        raise _open_question(others, [*guessed, prose[0]])
    if set(guessed).intersection(own) or has_other_content:
        return guessed
    others = [name for name in others if not is_like_an_id(name)] or own
    if len(others) == 1:
        return [*guessed, *others]
    raise _open_question(others, [*guessed, *_most_filled(table, others)])


def unused_prose(table: Table, unused: list[str], question: list[str]) -> list[str]:
    """Returns the fields whose text the model might need, and does not get."""
    prose = [name for name in unused if not is_about_the_answer(name) and table.holds_prose(name)]
    return [name for name in prose if not any(_holds(table, part, name) for part in question)]


def _the_question(table: Table, fields: list[str]) -> list[str]:
    asked = named(QUESTION, fields) or [name for name in fields if plain(name) == "stem"]
    if len(asked) > 1:
        likeliest_first = sorted(asked, key=lambda name: plain(name) != "question")
        raise _open_question(asked, _most_filled(table, likeliest_first))
    goals = named(GOAL, fields)
    is_all_there_is = not named(INSTRUCTION | CONTEXT, fields)
    return asked or [name for name in goals if table.holds_prose(name)] or (goals[:1] if is_all_there_is else [])


def _is_a_part(table: Table, name: str, fields: list[str]) -> bool:
    kind = re.sub(r"_([0-9]+|[ab]|text)$", "", plain(name))
    if kind in INSTRUCTION or (kind in CONTEXT and not plain(name).startswith("ctx_")):
        return True
    if name in table.outer:
        # Text that differs from one group of questions to the next is what they are about.
        values = table.filled(name)
        differs = any(value is not values[0] and value != values[0] for value in values)
        is_about_them = differs and not _NOT_FOR_THE_MODEL.search(kind) and not is_about_the_answer(name)
        return kind in QUESTION or (is_about_them and isinstance(values[0], str) and table.holds_prose(name))
    # Beside a question, code is likely to be its solution.
    return kind == "code" and "input" in map(plain, fields) and not named(QUESTION, fields)


def _holds(table: Table, whole: str, part: str) -> bool:
    """Tells whether one field quotes another in every record, as a finished prompt quotes its question."""
    pairs = [(text, piece) for text, piece in zip(table.values(whole), table.values(part), strict=True) if piece]
    is_quoted = all(isinstance(text, str) and isinstance(piece, str) and piece in text for text, piece in pairs)
    return is_quoted and any(len(piece) >= _LEAST_QUOTED for _, piece in pairs)


def _most_filled(table: Table, names: list[str]) -> list[str]:
    return sorted(names, key=lambda name: -len(table.filled(name)))[:1]


def _open_question(names: list[str], advised: list[str]) -> OpenChoice:
    if not advised:
        return OpenChoice("no field is left for the input", "name one with --input")
    cause = f"the input could be any of: {some(names, 30)}"
    return OpenChoice(cause, f"name each field that the model is given, as with {typed('--input', advised)}")
