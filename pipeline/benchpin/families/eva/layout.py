"""The files of an EVA domain: `<domain>_dataset.jsonl`, `<name>_agent.yaml`, and a seed DB `<id>.json` a record."""

from typing import Any

from benchpin.families.domain import Domain
from benchpin.runtime.store import INDEX

DATASET = "_dataset.jsonl"
AGENT = "_agent.yaml"
BEHAVIORS = "user_behaviors.yaml"
SEED_COLUMN = "initial_scenario_database"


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
    """The record's own persona, else upstream's default."""
    behaviors = domain.value(BEHAVIORS) if BEHAVIORS in domain.files else None
    default = behaviors.get("default") if isinstance(behaviors, dict) else None
    text: str | None = record.get("user_config", {}).get("user_persona") or default
    return text


def _ending_in(domain: Domain, ending: str) -> str:
    return next((name for name in sorted(domain.files) if name.endswith(ending)), domain.name + ending)
