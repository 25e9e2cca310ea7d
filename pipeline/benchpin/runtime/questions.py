"""Puts a question together from the fields of its record and of the objects around it, and reads its choices."""

import ast
import hashlib
import json
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Any

from .places import as_text, child, value_at
from .prompts import as_turns, first_turn

OUTWARDS = "../"
ANSWER_READINGS = ("marks", "label", "text", "position", "number")
WRONG_ANSWERS = re.compile(r"(?i)incorrect|distractor|wrong.?(answer|choice|option)")
"""Finds the names of fields that hold the wrong choices apart from the right one."""
_MARKS = ("is_correct", "correct", "isAnswer", "label")
_NUMBER = re.compile(r"([0-9]{1,9})(\.0)?")
Read = Callable[[str], Any]
"""Returns the value of one of a task's fields."""


@dataclass(slots=True)
class Choice:
    text: str
    label: str = ""
    """What upstream calls it: its key, its label or its column."""


def enclosing(document: Any, at: str, place: Sequence[str | int]) -> Iterator[tuple[dict[str, Any], str]]:
    """Yields each object that the path `at` passes on the way to a record, with the step that it takes there."""
    for step, key in zip(at.split(".") if at else [], place, strict=False):
        if isinstance(document, dict):
            yield document, step
        document = child(document, key)


def field_of(record: Any, path: str, around: Sequence[tuple[dict[str, Any], str]]) -> Any:
    """Returns a field of the record, or None. Each leading `../` goes out by one of the objects around it."""
    depth = len(around)
    while path.startswith(OUTWARDS):
        if not depth:
            return None
        depth -= 1
        record, _ = around[depth]
        path = path.removeprefix(OUTWARDS)
    return value_at(record, path)


def is_blank(value: Any) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def input_of(index: dict[str, Any], read: Read) -> Any:
    """Returns what a task asks: one field as upstream has it, or several that are joined."""

    def value(path: str) -> Any:
        return as_turns(read(path), index["options"].get("turns"))

    if parts := index.get("question", {}).get("parts"):
        return whole_input(parts, value)
    path = index.get("roles", {}).get("input")
    return None if path is None else value(path)


def whole_input(paths: Sequence[str], read: Read) -> Any:
    """Returns the text of these fields, each under its name. If one is a chat, the others join its first turn."""
    before: list[str] = []
    after: list[str] = []
    turns: list[Any] = []
    for path in paths:
        value = read(path)
        if not turns and _is_chat(value):
            has_later_turns = isinstance(value, list) and isinstance(value[0], list)
            turns = [first_turn(value), *(value[1:] if has_later_turns else [])]
        elif not is_blank(value) and value not in ([], {}):
            is_lines = isinstance(value, list) and all(isinstance(line, str) for line in value)
            text = "\n".join(value) if is_lines else as_text(value)
            (after if turns else before).append(f"{path.replace(OUTWARDS, '')}:\n{text}")
    if not turns:
        return "\n\n".join(before)
    opening = _with_text(_with_text(turns[0], "\n\n".join(before), at_end=False), "\n\n".join(after), at_end=True)
    return [opening, *turns[1:]] if turns[1:] else opening


def messages_of(given: Any, choices: Sequence[str]) -> list[dict[str, Any]]:
    """Returns the first turn, with the choices below the question."""
    lines = []
    for position, text in enumerate(choices):
        letter = letter_of(position)
        lines.append(text if text.startswith((f"{letter})", f"({letter})")) else f"{letter}) {text}")
    return _with_text(first_turn(given), "\n".join(lines), at_end=True)


@cache
def letter_of(position: int) -> str:
    """Names a choice as Inspect AI does: A to Z, and then from 1."""
    return chr(ord("A") + position) if position < 26 else str(position - 25)


def offered_choices(index: dict[str, Any], read: Read) -> tuple[list[Choice], list[int]]:
    """Returns a task's choices in the order in which a model gets them, and the positions of the right ones."""
    question = index.get("question", {})
    choices = choices_of(question, read)
    expected = index.get("roles", {}).get("expected")
    is_built = _is_built(index)
    if is_built:
        right = [at for at, choice in enumerate(choices) if choice.label == expected and choice.text.strip()]
    else:
        right = right_positions(choices, read(expected), question["answer_is"]) if choices and expected else []
    if not (is_built or index["options"].get("shuffle")):
        return choices, right
    texts, right = shuffled([choice.text for choice in choices], right)
    return [Choice(text) for text in texts], right


def offered_texts(index: dict[str, Any], read: Read) -> list[str]:
    """Returns the texts of `offered_choices`, which do not depend on the answer."""
    texts = [choice.text for choice in choices_of(index.get("question", {}), read)]
    return shuffled(texts, [])[0] if _is_built(index) or index["options"].get("shuffle") else texts


def _is_built(index: dict[str, Any]) -> bool:
    """Tells whether the choices are the right answer, and wrong ones."""
    columns = index.get("question", {}).get("choices", [])
    return len(columns) > 1 and index.get("roles", {}).get("expected") in columns


def shuffled(texts: Sequence[str], right: Sequence[int]) -> tuple[list[str], list[int]]:
    """Puts choices in the order of a digest. Blank ones go, and so do letters that would tell their old order."""
    letters = [re.match(rf"\s*\(?{letter_of(at)}[).:]\s*", text) for at, text in enumerate(texts)]
    if all(letters):
        texts = [text[letter.end() :] for text, letter in zip(texts, letters, strict=True) if letter]
    filled = [at for at, text in enumerate(texts) if text.strip()]
    together = sorted(texts[at] for at in filled)
    order = sorted(filled, key=lambda at: hashlib.sha256(json.dumps([texts[at], together]).encode()).digest())
    return [texts[was] for was in order], [now for now, was in enumerate(order) if was in right]


def choices_of(question: dict[str, Any], read: Read) -> list[Choice]:
    """Returns a task's choices, from a field or from columns; or else the classes that its domain has."""
    paths = question.get("choices", [])
    if len(paths) == 1:
        found = choices_in(read(paths[0]))
    else:
        found = []
        for path in paths:
            cell = read(path)
            holds_several = isinstance(cell, list) and WRONG_ANSWERS.search(path)
            found += [Choice(_choice_text(item), path) for item in (cell if holds_several else [cell])]
    while found and not found[-1].text.strip():  # A table pads a question that has fewer choices than others.
        found.pop()
    return found or [Choice(name) for name in question.get("classes", [])]


def choices_in(value: Any) -> list[Choice]:
    """Reads one field: a list, labels with their texts, or texts with their marks. Any other value has no choices."""
    if isinstance(value, str) and value.startswith(("[", "{")):
        value = _parsed_cell(value)
    if isinstance(value, list):
        return [Choice(item) if isinstance(item, str) else _listed_choice(item) for item in value]
    if not isinstance(value, dict):
        return []
    if isinstance(value.get("text"), list) and isinstance(value.get("label"), list):
        pairs = zip(value["text"], value["label"], strict=False)
        return [Choice(_choice_text(text), as_text(label)) for text, label in pairs]
    if any(isinstance(member, list | dict) for member in value.values()):
        return []
    if all(isinstance(mark, int | float) for mark in value.values()) and not all(map(_is_letter, value)):
        return [Choice(text) for text in value]
    return [Choice(_choice_text(text), label) for label, text in value.items()]


def right_positions(choices: Sequence[Choice], answer: Any, reading: str) -> list[int]:
    """Returns the positions that an answer names, or none if any part of it is no choice."""
    if reading == "marks":
        return _marked(choices, answer)
    if reading == "label" and isinstance(answer, str) and re.fullmatch(r"[A-Z]([, ]*[A-Z])+", answer):
        answer = re.findall(r"[A-Z]", answer)
    found = set()
    for each in answer if isinstance(answer, list) else [answer]:
        position = _position(choices, each, reading)
        if position is None or not 0 <= position < len(choices):
            return []
        found.add(position)
    return sorted(found)


def _position(choices: Sequence[Choice], answer: Any, reading: str) -> int | None:
    text = _choice_text(answer).strip()
    if not text:
        return None
    if reading == "text":
        return _first_with(text, [choice.text.strip() for choice in choices])
    if reading == "label":
        label = text.strip("().")
        own = _first_with(label, [choice.label for choice in choices])
        return ord(label.upper()) - ord("A") if own is None and _is_letter(label) else own
    number = _NUMBER.fullmatch(text)
    first = 1 if reading == "number" else 0
    return int(number[1]) - first if number else None


def _first_with(wanted: str, texts: list[str]) -> int | None:
    if wanted in texts:
        return texts.index(wanted)
    return next((position for position, text in enumerate(texts) if text.casefold() == wanted.casefold()), None)


def is_marked(item: Any) -> bool:
    """Tells whether an item of a list says itself whether it is right."""
    return isinstance(item, dict) and not item.keys().isdisjoint(_MARKS)


def _marked(choices: Sequence[Choice], answer: Any) -> list[int]:
    """Reads a mark for each choice, of which the highest is right."""
    marks = [answer.get(choice.label or choice.text, 0) for choice in choices] if isinstance(answer, dict) else answer
    if not isinstance(marks, list) or len(marks) != len(choices):
        return []
    marks = [
        next((mark[key] for key in _MARKS if key in mark), None) if type(mark) is dict else mark for mark in marks
    ]
    if not all(isinstance(mark, int | float) and 0 <= mark <= 1 for mark in marks):
        return []
    highest = max(marks, default=0)
    return [position for position, mark in enumerate(marks) if mark == highest > 0]


def _is_letter(text: str) -> bool:
    return len(text) == 1 and text.isascii() and text.isalpha()


def _choice_text(value: Any) -> str:
    return "" if value is None else as_text(value)


def _listed_choice(item: Any) -> Choice:
    if isinstance(item, dict) and "text" in item:
        return Choice(_choice_text(item["text"]), _choice_text(item.get("label")))
    return Choice(_choice_text(item))


def _parsed_cell(text: str) -> Any:
    """A cell of CSV holds a list as JSON, or as Python prints it."""
    with suppress(ValueError, RecursionError):
        return json.loads(text)
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return json.loads(json.dumps(ast.literal_eval(text)))
    return text


def _is_chat(value: Any) -> bool:
    while isinstance(value, list) and value:
        value = value[0]
    return isinstance(value, dict) and value.keys() >= {"role", "content"}


def _with_text(messages: list[dict[str, Any]], text: str, *, at_end: bool) -> list[dict[str, Any]]:
    """Joins text to the start of the user's first message, or says it last."""
    if not text:
        return messages
    own = [at for at, each in enumerate(messages) if each["role"] == "user" and isinstance(each["content"], str)]
    if not own or (at_end and own[-1] < len(messages) - 1):
        added = {"role": "user", "content": text}
        return [*messages, added] if at_end else [added, *messages]
    position = own[-1] if at_end else own[0]
    content = messages[position]["content"]
    joined = f"{content}\n\n{text}" if at_end else f"{text}\n\n{content}"
    return [*messages[:position], messages[position] | {"content": joined}, *messages[position + 1 :]]
