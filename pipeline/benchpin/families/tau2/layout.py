"""The files of a tau2 domain, and what tau2 takes an absent key to mean."""

from typing import Any

from benchpin.families.domain import Domain
from benchpin.runtime.benchmarks.tau2 import SPLITS as SPLITS
from benchpin.runtime.benchmarks.tau2 import VOICE as VOICE
from benchpin.runtime.benchmarks.tau2.scoring import actions as actions
from benchpin.runtime.benchmarks.tau2.scoring import criteria as criteria
from benchpin.runtime.benchmarks.tau2.scoring import reward_basis as reward_basis

TASKS = "tasks.json"
TASKS_COPY = "tasks_copy.json"
DB = "db.json"
USER_DB = "user_db.json"


def documents(domain: Domain) -> list[str]:
    return domain.under("documents", ".json")


def text_of_documents(domain: Domain) -> str:
    return domain.once("documents", lambda: " ".join(map(domain.text, documents(domain))))


def usable_ids(domain: Domain, task_ids: set[str]) -> set[str]:
    """Tasks that have a voice configuration and are in `base`, as far as the domain has those files."""
    if VOICE in domain.files:
        task_ids = task_ids & domain.value(VOICE)["configs"].keys()
    return task_ids & set(domain.value(SPLITS)["base"]) if SPLITS in domain.files else task_ids


def normalized(task: dict[str, Any]) -> dict[str, Any]:
    """A task with its defaults written out, and without the keys that say nothing."""
    filled = [{**action, "requestor": action.get("requestor") or "assistant"} for action in actions(task)]
    scoring = {**criteria(task), "actions": filled, "reward_basis": reward_basis(task)}
    return dict(_without_blanks({**task, "evaluation_criteria": scoring}))


def _without_blanks(value: Any) -> Any:
    if isinstance(value, list):
        return [_without_blanks(item) for item in value]
    if not isinstance(value, dict):
        return value
    # In arguments and seed data a null is a value. An empty `compare_args` means "compare none", and null "all".
    literal = ("arguments", "initialization_data")
    cleaned = {key: item if key in literal else _without_blanks(item) for key, item in value.items()}
    return {
        key: item
        for key, item in cleaned.items()
        if item is not None and (item not in ([], {}) or key in ("compare_args", "reward_basis"))
    }
