"""Scores a JSON Lines file of runs. A line names its scenario, and has the arguments of `score`."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..benchmarks.tau2.scoring import ENDINGS
from ..catalog import get_scenario
from ..errors import FixtureError, UnknownNameError
from ..logs import UnreadableLog, holds_calls, read_log
from ..scenario import Scenario
from ..store import Store
from .files import BadRun
from .rows import Row, domains_named, names_by_task, row

_DBS = ("db", "user_db", "expected_db")
_ARGUMENTS = ("tool_calls", "said", "messages", "ended", *_DBS)


def score_lines(path: Path, data: bytes, store: Store) -> Iterator[Row]:
    for number, text in enumerate(data.splitlines(), 1):
        if not text.strip():
            continue
        where = f"{path}: line {number}"
        try:
            line = json.loads(text.decode("utf-8-sig"))
            scenario = _scenario_of(line, store)
            arguments = _arguments_of(line)
            _check_own_keys(line, arguments, where)
            score = scenario.score(**arguments)
        except (FixtureError, BadRun):
            raise
        except (ValueError, TypeError, RecursionError, UnknownNameError) as error:
            fix = 'give tau2\'s whole results, or on each line a JSON object in UTF-8 with "scenario" and its run'
            raise BadRun(where, error, fix) from None
        entry = row(scenario.domain, scenario.upstream_id, scenario, score, arguments.get("ended"))
        yield entry | {"line": number}


def _scenario_of(line: Any, store: Store) -> Scenario:
    """Finds a run's scenario by its name, or by its domain and upstream's id."""
    if not isinstance(line, dict):
        raise TypeError("not a JSON object")
    if name := line.get("scenario") or line.get("name"):
        return get_scenario(name)
    if not line.keys() >= {"domain", "task"}:
        raise ValueError('it has no "scenario", nor "domain" and "task"')
    domain = str(line["domain"])
    task = str(line["task"])
    names = [names_by_task(listing, domain) for listing in domains_named(store, domain)]
    found = [by_task[task] for by_task in names if task in by_task]
    if len(found) != 1:
        raise ValueError(f"{len(found)} scenarios have the task {line['task']!r} in a domain {domain!r}")
    return get_scenario(found[0])


def _arguments_of(line: dict[str, Any]) -> dict[str, Any]:
    """Older files may use `ended` and `messages` for values of their own, such as a time or a count."""
    arguments = {key: line[key] for key in _ARGUMENTS if key in line}
    ended = arguments.pop("ended", None)
    if isinstance(ended, str) and ended[:1].isalpha():
        arguments["ended"] = ended
    elif line.get("termination_reason") in ENDINGS:
        arguments["ended"] = line["termination_reason"]
    if "tool_calls" in line and not _opens_like_a_conversation(line.get("messages")):
        arguments.pop("messages", None)
    return arguments


def _opens_like_a_conversation(messages: Any) -> bool:
    with suppress(UnreadableLog):
        return isinstance(messages, list) and read_log(messages=messages[:1]) is not None
    return False


def _check_own_keys(line: dict[str, Any], arguments: dict[str, Any], where: str) -> None:
    """Raises if a key that is not read seems to hold what the run lacks. It would be scored as an idle agent's."""
    has_no_run = arguments.keys().isdisjoint({"tool_calls", "messages", "db"})
    for key, value in line.items():
        if key in _ARGUMENTS:
            continue
        for name in _ARGUMENTS:
            is_longer_name = has_no_run and _letters(key).endswith(_letters(name)) and _could_be(name, value)
            if not arguments.get(name) and (_is_misspelt(key, name, value) or is_longer_name):
                fix = f'rename it to "{name}"; if it is a key of your own, give it a name less like that'
                raise BadRun(where, f"{json.dumps(key, ensure_ascii=False)} is not read", fix)
        if has_no_run and holds_calls(value):
            fix = 'rename it to "tool_calls" or "messages"; if the agent made no call, add "tool_calls": []'
            raise BadRun(where, f"{json.dumps(key, ensure_ascii=False)} holds calls, and is not read", fix)


def _is_misspelt(key: str, name: str, value: Any) -> bool:
    """A slip of one letter counts only with a likely value, since `user_id` and `paid` are one letter off too."""
    if _letters(key) == _letters(name):
        return isinstance(value, str | list | dict)
    return not _shortenings(key).isdisjoint(_shortenings(name)) and _could_be(name, value)


def _could_be(name: str, value: Any) -> bool:
    if name in _DBS:
        return isinstance(value, dict) and any(isinstance(table, dict | list) for table in value.values())
    if name == "ended":
        return value in ENDINGS
    if name == "said" and isinstance(value, str):
        return " " in value
    return isinstance(value, list | dict) and bool(value)


def _letters(key: str) -> str:
    return re.sub(r"[\W_]", "", key).lower()


def _shortenings(key: str) -> set[str]:
    """Two words share one of these if they differ by one letter, or by one swap."""
    word = _letters(key)
    return {word[:position] + word[position + 1 :] for position in range(len(word) + 1)}
