"""An EVA domain has `<domain>_dataset.jsonl`, `<name>_agent.yaml`, and a seed DB `<id>.json` for each record."""

from typing import Any, NotRequired, TypedDict

from benchpin.families.domain import Domain
from benchpin.readers.models import require_shape
from benchpin.runtime.places import as_text, value_at
from benchpin.runtime.store import INDEX

DATASET = "_dataset.jsonl"
AGENT = "_agent.yaml"
BEHAVIORS = "user_behaviors.yaml"
SEED_COLUMN = "initial_scenario_database"


class _Goal(TypedDict):
    information_required: dict[str, Any]


class Truth(TypedDict):
    expected_scenario_db: dict[str, Any]


class _Record(TypedDict):
    id: Any
    user_goal: _Goal
    ground_truth: Truth


class _Seed(TypedDict):
    _current_date: str


class _Tool(TypedDict):
    name: str


class _Agent(TypedDict):
    tools: NotRequired[list[_Tool]]


def check_shape(domain: Domain) -> None:
    """Checks the parts that the rules read, which is less than a build needs."""
    shapes = {dataset_file(domain): list[_Record], agent_file(domain): _Agent}
    for name, shape in (shapes | dict.fromkeys(seed_files(domain), _Seed)).items():
        require_shape(domain.value(name), shape, domain.file(name).origin)


def dataset_file(domain: Domain) -> str:
    usual = domain.name + DATASET
    return usual if usual in domain.files else _ending_in(domain, DATASET)


def agent_file(domain: Domain) -> str:
    return _ending_in(domain, AGENT)


def seed_files(domain: Domain) -> list[str]:
    return [name for name in domain.files if name.endswith(".json") and "/" not in name and name != INDEX]


def expected_db(record: dict[str, Any]) -> dict[str, Any]:
    return dict(record["ground_truth"]["expected_scenario_db"])


def persona(domain: Domain, record: dict[str, Any]) -> str | None:
    """Returns the record's own persona, else upstream's default."""
    behaviors = domain.value(BEHAVIORS) if BEHAVIORS in domain.files else None
    text = value_at(record, "user_config.user_persona") or value_at(behaviors, "default")
    return None if text is None else as_text(text)


def _ending_in(domain: Domain, ending: str) -> str:
    return next((name for name in sorted(domain.files) if name.endswith(ending)), domain.name + ending)
