"""Finds where in a file its records are."""

from collections.abc import Iterator
from typing import Any

from benchpin.draft import usual_names as usual
from benchpin.draft.request import OpenChoice, typed
from benchpin.draft.usual_names import named, plain
from benchpin.errors import counted
from benchpin.families.records import WHOLE_FILE, is_keyed
from benchpin.runtime.conversations import is_conversation, speaker_of
from benchpin.runtime.places import members, select

_MOST_LEVELS = 5


def place_of_records(value: Any) -> str:
    """Returns the recipe's `at`, which is empty if the file is a list or a mapping of records, or is one record."""
    if is_conversation(value) and len(set(map(speaker_of, value))) > 1:
        fix = f"make each turn a task with `--at '*'`, or keep each file whole with `--at {WHOLE_FILE}`"
        raise OpenChoice("the records are the turns of a conversation", fix)
    if isinstance(value, dict):
        if len(value) > 1 and is_keyed(value) and named(usual.ASKING, _names_in(list(value.values()))):
            return ""
        found = list(_places_of_questions([value], ""))
        if is_keyed(value) and len(found) != 1 and not named(usual.SPLITS, value):
            found = list(_places_of_questions(list(value.values()), "*.")) or found
    else:
        found = list(_places_of_questions([item for _, item in members(value) if isinstance(item, dict)], "*."))
    places = found or _wrappers(value)
    if len(places) > 1 or (places and not found and not named(usual.RECORDS, places)):
        counts = ((at, sum(len(listed) for _, listed in select(value, at))) for at in places)
        listed = [f"{typed('--at', [at])} for {counted(count, 'record')}" for at, count in counts]
        fix = f"say `--at {WHOLE_FILE}` if each file is one record; or else {', or '.join(listed)}"
        raise OpenChoice("it is not clear where the records are", fix)
    return next(iter(places), "")


def _places_of_questions(holders: list[dict[str, Any]], path: str) -> Iterator[str]:
    """Yields the paths of the lists of questions inside these objects, unless they are tasks themselves."""
    outer = _names_in(holders)
    if named(usual.ANSWER, outer) or path.count("*") > _MOST_LEVELS:
        return
    for key in outer:
        values = [holder[key] for holder in holders if key in holder]
        if "." in key or _holds_turns(key, values[0]) or not all(isinstance(value, list | dict) for value in values):
            continue
        is_one_object = not any(isinstance(value, list) or is_keyed(value) for value in values)
        items = values if is_one_object else [item for value in values for _, item in members(value)]
        if not items or not all(isinstance(item, dict) for item in items):
            continue
        deeper = list(_places_of_questions(items, f"{path}{key}." if is_one_object else f"{path}{key}.*."))
        if deeper:
            yield from deeper
        # A task may hold examples or tests that look like tasks.
        elif not is_one_object and named(usual.ASKING, _names_in(items)) and not named(usual.QUESTION, outer):
            yield path + key


def _wrappers(value: Any) -> list[str]:
    """Returns the keys that may hold the records of an object, where no name shows them to be questions."""
    if not isinstance(value, dict) or named(usual.ASKING, value) or (len(value) > 1 and is_keyed(value)):
        return []
    filled = {key: member for key, member in value.items() if member and not _holds_turns(key, member)}
    listed = {key: [item for _, item in members(member)] for key, member in filled.items()}
    return [key for key, items in listed.items() if items and all(isinstance(item, dict) for item in items)]


def _holds_turns(key: str, value: Any) -> bool:
    return plain(key) in usual.CONVERSATION or is_conversation(value)


def _names_in(objects: list[dict[str, Any]]) -> list[str]:
    return list(dict.fromkeys(name for each in objects for name in each))
