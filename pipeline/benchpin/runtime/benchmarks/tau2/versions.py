"""Tells whether a run was made on another version of its task: one in which a prompt or a verdict could differ."""

import json
from collections.abc import Sequence
from typing import Any

from ...places import ABSENT, changes, child, dotted, int_if_whole, with_numbers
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
