"""Tells whether tau2 made a run on this version of its task, and takes over the verdicts that it recorded."""

import json
from collections.abc import Sequence
from typing import Any, NotRequired, TypedDict

from ...places import ABSENT, changes, child, dotted, int_if_whole, shown, value_at, with_numbers
from ...scoring import Check, Score
from .final_db import differences_from
from .model import Answer
from .tasks import FREE_FORM, ITEMS_OF, Task, compares_dbs, criteria, gold_calls, normalized, reward_basis

LOADED_KEYS = {
    *("id", "ticket", "user_scenario", "initial_state", "evaluation_criteria", "user_tools", "required_documents"),
    *("persona", "instructions", "domain", "reason_for_call", "known_info", "unknown_info", "task_instructions"),
    *("initialization_data", "agent_data", "user_data", "initialization_actions", "message_history"),
    *("actions", "env_assertions", "communicate_info", "nl_assertions", "reward_basis"),
    *("requestor", "name", "arguments", "compare_args", "env_type", "func_name", "assert_value"),
}
"""tau2 loads these keys of a task, and its notes. It drops any other."""

_SET_UP = ("initial_state", "user_tools")


def changed_fields(saved: Task, current: Task, answer: Answer | None, prompted: Sequence[str]) -> list[str]:
    """Compares a task as tau2 saved it with a run, and as it is now.

    `prompted` names the fields that the run's prompts were made from, where `actions` stands for the gold.
    """
    old, new = normalized(saved), normalized(_as_loaded(current, saved))
    was, now = ({key: task[key] for key in (*_SET_UP, *prompted) if key in task} for task in (old, new))
    fields = {dotted(place) for place, _, _ in changes(was, now)}
    if "actions" in prompted and gold_calls(old) != gold_calls(new):
        fields.add("evaluation_criteria.actions")
    for component in {*reward_basis(old), *reward_basis(new)}:
        if component == "DB":
            is_same = _want_the_same_db(old, new, answer)
        else:
            is_same = _demands(old, component) == _demands(new, component)
        if not is_same:
            is_in_both = component in reward_basis(old) and component in reward_basis(new)
            fields.add(f"evaluation_criteria.{ITEMS_OF.get(component, 'actions') if is_in_both else 'reward_basis'}")
    return sorted(fields)


def meaning_of(component: str, item: Any) -> str:
    """Returns all that decides the verdict on one of a component's criteria."""
    if component == "COMMUNICATE":
        item = item.lower()
    elif component == "ACTION":
        compared = item.get("compare_args")
        given = item.get("arguments") or {}
        arguments = {key: value for key, value in given.items() if compared is None or key in compared}
        item = [item["name"], arguments, None if compared is None else sorted(compared)]
    elif component == "ENV_ASSERTION":
        item = [
            item.get("env_type"),
            item.get("func_name"),
            item.get("arguments") or {},
            item.get("assert_value", True),
        ]
    return json.dumps(with_numbers(item, int_if_whole), sort_keys=True)


def _demands(task: Task, component: str) -> set[str]:
    if component not in reward_basis(task):
        return set()
    if component not in ITEMS_OF:
        return {component}
    return {meaning_of(component, item) for item in criteria(task).get(ITEMS_OF[component]) or []}


def _want_the_same_db(old: Task, new: Task, answer: Answer | None) -> bool:
    scored = ["DB" in reward_basis(task) and compares_dbs(task) for task in (old, new)]
    if not all(scored):
        return not any(scored)
    if answer is None:  # To the hash, `2.0` is not `2`.
        return json.dumps(gold_calls(old), sort_keys=True) == json.dumps(gold_calls(new), sort_keys=True)
    return not any(differences_from(answer, answer.world.replay(answer.seed, gold_calls(old)).changes))


def _as_loaded(value: Any, saved: Any) -> Any:
    """Drops the keys that tau2 did not save since it does not know them. Some real tasks have a misspelt one."""
    if isinstance(value, list):
        return [_as_loaded(item, child(saved, position)) for position, item in enumerate(value)]
    if not isinstance(value, dict):
        return value
    kept = {key: item for key, item in value.items() if key in LOADED_KEYS or child(saved, key) is not ABSENT}
    return {key: item if key in FREE_FORM else _as_loaded(item, child(saved, key)) for key, item in kept.items()}


FULL_REWARD = 1 - 1e-6


class _DbCheck(TypedDict):
    db_match: bool


class _Action(TypedDict):
    name: str
    arguments: NotRequired[dict[str, Any] | None]


class _ActionCheck(TypedDict):
    action: _Action


class _Asserted(TypedDict):
    env_assertion: dict[str, Any]
    met: bool


class _Judged(TypedDict):
    nl_assertion: str
    met: bool


class Reward(TypedDict):
    reward: NotRequired[float | None]
    reward_breakdown: NotRequired[dict[str, float] | None]
    db_check: NotRequired[_DbCheck | None]
    action_checks: NotRequired[list[_ActionCheck] | None]
    info: NotRequired[Any]
    env_assertions: NotRequired[list[_Asserted] | None]
    nl_assertions: NotRequired[list[_Judged] | None]


def was_scored_by(task: Task, reward: Reward) -> bool:
    """Returns False if the gold that tau2 recorded with a run is not this task's, as where a file's ids are wrong."""
    recorded = [check["action"] for check in reward.get("action_checks") or []]
    if not recorded and value_at(reward, "info.action.note") != "No actions to evaluate":
        return True
    return [(action["name"], action.get("arguments") or {}) for action in recorded] == [
        (call.name, call.arguments) for call in gold_calls(task)
    ]


def with_recorded(score: Score, task: Task, reward: Reward, components: list[str]) -> Score:
    """Returns the score with the recorded verdicts in place of those `components` that it left undecided.

    If our replay passes a DB that tau2 failed on the same task, then tau2 had another seed or other tools.
    """
    checks: list[Check] = []
    for name in dict.fromkeys(check.name for check in score.checks):
        own = [check for check in score.checks if check.name == name]
        if name in components and all(check.verdict is None for check in own):
            own = [Check(name, met, why, "recorded") for met, why in _READERS[name](task, reward)] or own
        elif name == "DB" and own[0].verdict and value_at(reward, "db_check.db_match") is False:
            own = [
                Check(name, None, "our replay passes, but tau2 found the DB to differ; it may have had another seed")
            ]
        checks += own
    return score.with_checks(checks)


def _db(task: Task, reward: Reward) -> list[tuple[bool, str]]:
    if not (check := reward.get("db_check")):
        return []
    return [(check["db_match"], f"tau2 found the DB {'as expected' if check['db_match'] else 'to differ'}")]


def _env_assertions(task: Task, reward: Reward) -> list[tuple[bool, str]]:
    """Returns nothing unless each of the task's assertions is on record."""
    met = {
        meaning_of("ENV_ASSERTION", each["env_assertion"]): each["met"] for each in reward.get("env_assertions") or []
    }
    found = []
    for assertion in criteria(task).get("env_assertions") or []:
        verdict = met.get(meaning_of("ENV_ASSERTION", assertion))
        if verdict is None:
            return []
        what = f"{assertion['func_name']} of {shown(assertion.get('arguments') or {})}"
        found.append((verdict, f"tau2 found {what} {'met' if verdict else 'not met'}"))
    return found


def _nl_assertions(task: Task, reward: Reward) -> list[tuple[bool, str]]:
    """tau2 takes the assertions as its judge wrote them back, and never compares them with the task's."""
    found = [
        (each["met"], f"the judge {'agreed' if each['met'] else 'disagreed'}: {each['nl_assertion']}")
        for each in reward.get("nl_assertions") or []
    ]
    total = (reward.get("reward_breakdown") or {}).get("NL_ASSERTION")
    return found if found or total is None else [(total >= FULL_REWARD, f"tau2 gave the judge's part {total:g}")]


_READERS = {"DB": _db, "ENV_ASSERTION": _env_assertions, "NL_ASSERTION": _nl_assertions}
