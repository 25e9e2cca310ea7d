"""Reads a task as tau2 does: what an absent key means, and which fields have no say in a run or its score."""

from functools import reduce
from typing import Any

from ...logs import Call
from ...places import ABSENT, changes, child, dotted, without

Task = dict[str, Any]

UNSCORED_FIELDS = (
    "description",
    "annotations",
    "issues",
    "ticket",
    "evaluation_criteria.actions.*.info",
    "evaluation_criteria.actions.*.action_id",
    "evaluation_criteria.env_assertions.*.message",
)
SCORED_KEYS = {
    *("id", "user_scenario", "initial_state", "evaluation_criteria", "user_tools", "required_documents"),
    *("persona", "instructions", "domain", "reason_for_call", "known_info", "unknown_info", "task_instructions"),
    *("initialization_data", "agent_data", "user_data", "initialization_actions", "message_history"),
    *("actions", "env_assertions", "communicate_info", "nl_assertions", "reward_basis"),
    *("requestor", "name", "arguments", "compare_args", "env_type", "func_name", "assert_value"),
}
"""tau2 loads these keys of a task, and the unscored ones. It drops any other."""

_DEFAULT_BASIS = ["DB", "COMMUNICATE"]
_FREE_FORM = ("arguments", "agent_data", "user_data")
_EMPTY_MEANS_NONE = ("compare_args", "reward_basis", "user_tools")  # For these, null means all, or the default.


def criteria(task: Task) -> dict[str, Any]:
    return task.get("evaluation_criteria") or {}


def actions(task: Task) -> list[dict[str, Any]]:
    return criteria(task).get("actions") or []


def actions_with_requestors(task: Task) -> list[dict[str, Any]]:
    return [{**action, "requestor": action.get("requestor") or "assistant"} for action in actions(task)]


def gold_calls(task: Task) -> list[Call]:
    return [Call(action["name"], action.get("arguments") or {}) for action in actions(task)]


def reward_basis(task: Task) -> list[str]:
    basis: list[str] | None = criteria(task).get("reward_basis")
    return _DEFAULT_BASIS if basis is None else basis


def normalized(task: Task) -> Task:
    """Returns a task with its defaults written out, and without the keys that say nothing."""
    scoring = {
        **criteria(task),
        "actions": actions_with_requestors(task),
        "env_assertions": [{"assert_value": True, **each} for each in criteria(task).get("env_assertions") or []],
        "reward_basis": reward_basis(task),
    }
    return dict(_without_blanks({**task, "evaluation_criteria": scoring}))


def changed_fields(saved: Task, current: Task) -> list[str]:
    """Returns the fields whose meaning differs between a task as tau2 saved it with a run, and as it is now."""
    old, new = (reduce(without, UNSCORED_FIELDS, normalized(task)) for task in (saved, _as_loaded(current, saved)))
    return [dotted(place) for place, _, _ in changes(old, new)]


def _as_loaded(value: Any, saved: Any) -> Any:
    """Drops the keys that tau2 did not save since it does not know them. Some real tasks have a misspelt one."""
    if isinstance(value, list):
        return [_as_loaded(item, child(saved, position)) for position, item in enumerate(value)]
    if not isinstance(value, dict):
        return value
    kept = {key: item for key, item in value.items() if key in SCORED_KEYS or child(saved, key) is not ABSENT}
    return {key: item if key in _FREE_FORM else _as_loaded(item, child(saved, key)) for key, item in kept.items()}


def _without_blanks(value: Any) -> Any:
    if isinstance(value, list):
        return [_without_blanks(item) for item in value]
    if not isinstance(value, dict):
        return value
    kept = {}
    for key, item in value.items():
        if key not in _FREE_FORM:  # Inside these, a null is a value.
            item = _without_blanks(item)
        if item is not None and (key in _EMPTY_MEANS_NONE or item not in ([], {})):
            kept[key] = item
    return kept
