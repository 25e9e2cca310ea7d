"""Finds where in a file its records are."""

from collections.abc import Iterator
from typing import Any

from benchpin.draft.request import the_only
from benchpin.draft.usual_names import ANSWER, GOAL, INSTRUCTION, QUESTION, RARER_ANSWER, SPLITS, named
from benchpin.families.records import is_keyed
from benchpin.runtime.places import members, select

_MOST_LEVELS = 5


def place_of_records(value: Any) -> str:
    """Returns the recipe's `at`, which is empty if the file is a list or a mapping of records, or is one record."""
    if isinstance(value, dict):
        is_by_id = len(value) > 1 and is_keyed(value) and _asks(_names_in(list(value.values())))
        if is_by_id:
            return ""
        found = list(_places_of_questions([value], ""))
        if is_keyed(value) and len(found) != 1 and not named(SPLITS, value):
            found = list(_places_of_questions(list(value.values()), "*.")) or found
    else:
        found = list(_places_of_questions([item for _, item in members(value) if isinstance(item, dict)], "*."))
    found.sort(key=lambda at: -sum(len(records) for _, records in select(value, at)))
    return the_only("the records", "--at", found) or _wrapped_records(value)


def _places_of_questions(holders: list[dict[str, Any]], path: str) -> Iterator[str]:
    """Yields the paths of the lists of questions inside these objects, unless they are tasks themselves."""
    outer = _names_in(holders)
    if named(ANSWER | RARER_ANSWER, outer) or path.count("*") > _MOST_LEVELS:
        return
    for key in outer:
        values = [holder[key] for holder in holders if key in holder]
        if "." in key or not all(isinstance(value, list | dict) for value in values):
            continue
        is_one_object = not any(isinstance(value, list) or is_keyed(value) for value in values)
        items = values if is_one_object else [item for value in values for _, item in members(value)]
        if not items or not all(isinstance(item, dict) for item in items):
            continue
        deeper = list(_places_of_questions(items, f"{path}{key}." if is_one_object else f"{path}{key}.*."))
        if deeper:
            yield from deeper
        elif not is_one_object and _holds_the_questions(outer, _names_in(items)):
            yield path + key


def _holds_the_questions(outer: list[str], inner: list[str]) -> bool:
    """A task may hold examples or tests that look like tasks. An instruction above a list of them is no task."""
    asked_outside = named(QUESTION, outer)
    if asked_inside := named(QUESTION, inner):
        return not set(asked_outside) & set(asked_inside)
    return not asked_outside and bool(named(INSTRUCTION, inner))


def _wrapped_records(value: Any) -> str:
    """Returns the key of the records in an object that wraps them, where no name shows them to be questions."""
    if not isinstance(value, dict) or _asks(list(value)):
        return ""

    def holds_records(member: Any) -> bool:
        items = [item for _, item in members(member)]
        return bool(items) and all(isinstance(item, dict) for item in items)

    holders = [key for key, member in value.items() if holds_records(member)]
    if len(holders) > 1 and is_keyed(value):
        return ""
    return the_only("the records", "--at", holders) or ""


def _asks(names: list[str]) -> bool:
    return bool(named(QUESTION | INSTRUCTION | GOAL, names))


def _names_in(objects: list[dict[str, Any]]) -> list[str]:
    return list(dict.fromkeys(name for each in objects for name in each))
