"""Names the files of a tau2 domain, and knows what tau2 takes an absent key to mean."""

from typing import Any

from benchpin.families.domain import Domain
from benchpin.runtime.benchmarks.tau2 import SPLITS as SPLITS
from benchpin.runtime.benchmarks.tau2 import VOICE as VOICE
from benchpin.runtime.benchmarks.tau2.scoring import actions, criteria, reward_basis

TASKS = "tasks.json"
TASKS_COPY = "tasks_copy.json"
DB = "db.json"
USER_DB = "user_db.json"


def documents(domain: Domain) -> list[str]:
    return domain.under("documents", ".json")


def text_of_documents(domain: Domain) -> str:
    return domain.once("documents", lambda: " ".join(map(domain.text, documents(domain))))


def usable_ids(domain: Domain, task_ids: set[str]) -> set[str]:
    """Returns the tasks that have a voice configuration and are in `base`, as far as the domain has those files."""
    if VOICE in domain.files:
        task_ids = task_ids & domain.value(VOICE)["configs"].keys()
    return task_ids & set(domain.value(SPLITS)["base"]) if SPLITS in domain.files else task_ids


def normalized(task: dict[str, Any]) -> dict[str, Any]:
    """Returns a task with its defaults written out, and without the keys that say nothing."""
    filled = [{**action, "requestor": action.get("requestor") or "assistant"} for action in actions(task)]
    scoring = {**criteria(task), "actions": filled, "reward_basis": reward_basis(task)}
    return dict(_without_blanks({**task, "evaluation_criteria": scoring}))


def _without_blanks(value: Any) -> Any:
    if isinstance(value, list):
        return [_without_blanks(item) for item in value]
    if not isinstance(value, dict):
        return value
    kept = {}
    for key, item in value.items():
        if key not in ("arguments", "initialization_data"):  # Inside these, a null is a value.
            item = _without_blanks(item)
        empty_has_meaning = key in ("compare_args", "reward_basis")  # Empty means "none", and null the default.
        if item is not None and (empty_has_meaning or item not in ([], {})):
            kept[key] = item
    return kept
