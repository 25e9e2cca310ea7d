"""Scores a JSON Lines file of runs. A line names its scenario, and has the arguments of `score`."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from ..benchmarks.tau2 import Tau2Scenario
from ..benchmarks.tau2.scoring import ENDINGS
from ..catalog import get_scenario
from ..errors import BadRun, UnknownNameError
from ..logs import UnreadableLog, read_log
from ..logs.strays import holds_calls
from ..places import select
from ..scenario import Scenario
from ..store import Store
from .rows import Row, domains_named, names_by_task, row

_DBS = ("db", "user_db", "expected_db")
_ENDING_KEYS = ("ended", "termination_reason")
_KEYS = ("tool_calls", "said", "messages", *_ENDING_KEYS, *_DBS)


class _BadLine(ValueError):
    """Its arguments are the cause and the fix."""


def score_lines(path: Path, data: bytes, store: Store) -> Iterator[Row]:
    for number, text in enumerate(data.splitlines(), 1):
        if text.strip():
            try:
                yield _score_line(text, store) | {"line": number}
            except _BadLine as error:
                raise BadRun(f"{path}: line {number}", *error.args) from None


def _score_line(text: bytes, store: Store) -> Row:
    fix = "write each run as a JSON object in UTF-8 on a line of its own, or give tau2's whole results"
    try:
        line = json.loads(text.decode("utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise _BadLine(error, fix) from None
    if not isinstance(line, dict):
        raise _BadLine("not a JSON object", fix)
    scenario = _scenario_of(line, store)
    arguments = _arguments_of(line)
    is_idle = isinstance(scenario, Tau2Scenario) and arguments.keys().isdisjoint({"tool_calls", "messages", "db"})
    _check_own_keys(line, is_idle=is_idle)
    try:
        score = scenario.score(**arguments)
    except (TypeError, RecursionError) as error:
        raise _BadLine(error, "give each DB as a JSON object of its tables") from None
    return row(scenario.domain, scenario.upstream_id, scenario, score, arguments.get("ended"))


def _scenario_of(line: dict[str, Any], store: Store) -> Scenario:
    """Finds a run's scenario by its name, or by its domain and upstream's id."""
    fix = 'give as "scenario" one of the names that the command `list` prints'
    if name := line.get("scenario") or line.get("name"):
        try:
            return get_scenario(str(name))
        except UnknownNameError as error:
            raise _BadLine(error, fix) from None
    if not line.keys() >= {"domain", "task"}:
        raise _BadLine('it has no "scenario", nor "domain" and "task"', f"{fix}, or give tau2's whole results")
    domain = str(line["domain"])
    task = str(line["task"])
    names = [names_by_task(listing, domain) for listing in domains_named(store, domain)]
    found = [by_task[task] for by_task in names if task in by_task]
    if len(found) != 1:
        raise _BadLine(f"{len(found)} scenarios have the task {line['task']!r} in a domain {domain!r}", fix)
    return get_scenario(found[0])


def _arguments_of(line: dict[str, Any]) -> dict[str, Any]:
    """Older files may use `ended`, `judge` and `messages` for values of their own, such as a time or a count."""
    arguments = {key: line[key] for key in ("tool_calls", "said", *_DBS) if key in line}
    endings = {line[key] for key in _ENDING_KEYS if isinstance(line.get(key), str) and line[key][:1].isalpha()}
    if len(endings) > 1:
        raise _BadLine('"ended" and "termination_reason" differ', "keep the one that has tau2's termination reason")
    if endings:
        arguments["ended"] = endings.pop()
    if isinstance(line.get("judge"), dict):
        arguments["judge"] = line["judge"].get
    if "messages" in line and ("tool_calls" not in line or _opens_like_a_conversation(line["messages"])):
        is_lost = line["messages"] is None and "said" not in line and "db" not in line
        arguments["messages"] = {"messages": None} if is_lost else line["messages"]  # A lost log is no idle run.
    return arguments


def _opens_like_a_conversation(messages: Any) -> bool:
    if not isinstance(messages, list):
        return False
    try:
        read_log(messages=messages[:1])
    except UnreadableLog:
        return False
    return True


def _check_own_keys(line: dict[str, Any], *, is_idle: bool) -> None:
    """Raises if a key that is not read seems to hold what the run lacks.

    It takes less to raise where the line `is_idle`, and so would get the verdict of an agent that did nothing.
    """
    for key, value in line.items():
        if key in _KEYS:
            continue
        quoted = json.dumps(key, ensure_ascii=False)
        for name in _KEYS:
            is_longer_name = is_idle and _letters(key).endswith(_letters(name)) and _could_be(name, value)
            if not line.get(name) and (_is_misspelt(key, name, value) or is_longer_name):
                fix = f'rename it to "{name}"; if it is a key of your own, give it a name less like that'
                raise _BadLine(f"{quoted} is not read", fix)
        if is_idle and _holds_a_log(value):
            fix = 'give the log itself as "messages" or "tool_calls"; if the agent made no call, add "tool_calls": []'
            raise _BadLine(f"{quoted} seems to hold the log, and is not read", fix)


def _holds_a_log(value: Any) -> bool:
    if isinstance(value, str):
        with suppress(ValueError, RecursionError):
            value = json.loads(value)
    return holds_calls(value) or any(role == "assistant" for _, role in select(value, "*.role"))


def _is_misspelt(key: str, name: str, value: Any) -> bool:
    """A slip of one letter counts only with a likely value, since `user_id` and `paid` are one letter off too."""
    if _letters(key) == _letters(name):
        return isinstance(value, str | list | dict)
    return not _shortenings(key).isdisjoint(_shortenings(name)) and _could_be(name, value)


def _could_be(name: str, value: Any) -> bool:
    if name in _DBS:
        return isinstance(value, dict) and any(isinstance(table, dict | list) for table in value.values())
    if name in _ENDING_KEYS:
        return value in ENDINGS
    if name == "said" and isinstance(value, str):
        return " " in value
    return isinstance(value, list | dict) and bool(value)


@cache
def _letters(key: str) -> str:
    return re.sub(r"[\W_]", "", key).lower()


@cache
def _shortenings(key: str) -> frozenset[str]:
    """Two words share one of these if they differ by one letter, or by one swap."""
    word = _letters(key)
    return frozenset(word[:position] + word[position + 1 :] for position in range(len(word) + 1))
