"""Reads a task as tau2 does: what an absent key means, and which fields have no say in a run or its score."""

from typing import Any

from ...logs import Call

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
ITEMS_OF = {
    "COMMUNICATE": "communicate_info",
    "ACTION": "actions",
    "ENV_ASSERTION": "env_assertions",
    "NL_ASSERTION": "nl_assertions",
}
"""Maps each component of the reward, but for the DB, to the criteria that it checks."""
FREE_FORM = ("arguments", "agent_data", "user_data")

_DEFAULT_BASIS = ["DB", "COMMUNICATE"]
_EMPTY_MEANS_NONE = ("compare_args", "reward_basis", "user_tools")  # For these, null means all, or the default.


def criteria(task: Task) -> dict[str, Any]:
    return task.get("evaluation_criteria") or {}


def actions(task: Task) -> list[dict[str, Any]]:
    return criteria(task).get("actions") or []


def actions_with_requestors(task: Task) -> list[dict[str, Any]]:
    return [{**action, "requestor": action.get("requestor") or "assistant"} for action in actions(task)]


def gold_calls(task: Task) -> list[Call]:
    return [
        Call(action["name"], action.get("arguments") or {}, requestor=action["requestor"])
        for action in actions_with_requestors(task)
    ]


def compares_dbs(task: Task) -> bool:
    """Null is not `[]`: where both of these are null, tau2 passes the DB check whatever was written."""
    return any(criteria(task).get(key) is not None for key in ("actions", "env_assertions"))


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
    result = dict(_without_blanks({**task, "evaluation_criteria": scoring}))
    if "DB" in reward_basis(task) and compares_dbs(task):
        result["evaluation_criteria"].setdefault("actions", [])
    return result


def _without_blanks(value: Any) -> Any:
    if isinstance(value, list):
        return [_without_blanks(item) for item in value]
    if not isinstance(value, dict):
        return value
    kept = {}
    for key, item in value.items():
        if key not in FREE_FORM:  # Inside these, a null is a value.
            item = _without_blanks(item)
        if item is not None and (key in _EMPTY_MEANS_NONE or item not in ([], {})):
            kept[key] = item
    return kept
