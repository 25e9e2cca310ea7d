"""This is the family of EVA-Bench, by ServiceNow."""

import re
from collections.abc import Callable, Sequence
from typing import Any

from benchpin.families.base import Family, Solution, deferred
from benchpin.families.domain import Domain
from benchpin.families.eva import layout, prompts, scenarios
from benchpin.families.eva.layout import eva_language, eva_rows, languages_of
from benchpin.families.index import Index, Records
from benchpin.params import Recipe
from benchpin.runtime.places import changes
from benchpin.steps import File

_SCORING_CODE = (
    "src/eva/__init__.py",  # EVA raises the versions in it when results stop comparing.
    "src/eva/metrics/**",
    "src/eva/user_simulator/*.py",
    "src/eva/orchestrator/*.py",
    "src/eva/models/config.py",
    "src/eva/assistant/tools/tool_executor.py",
    *(f"src/eva/utils/{name}.py" for name in ("culture", "hash_utils", "pass_at_k")),
    "configs/prompts/*.yaml",
    "configs/agents/initial_messages.yaml",
)


class Eva(Family):
    name = "eva"
    steps = (eva_rows, eva_language)
    ways_back = {eva_rows.name: layout.patched_rows}
    rules = deferred("benchpin.families.eva.rules", "ALL_RULES")
    models = deferred("benchpin.families.eva.models", "MODELS")
    recipe_changes = staticmethod(layout.recipe_changes)

    def index(self, domain: Domain, options: dict[str, Any], language: str | None) -> Index:
        return scenarios.make_index(domain, options, language)

    def watch(self, domain: str, recipe: Recipe) -> list[str]:
        agents = (re.search(r"(\w+)_agent\.yaml$", mapping.path or "") for mapping in recipe.files)
        return [*_SCORING_CODE, *(f"src/eva/assistant/tools/{found[1]}_*.py" for found in agents if found)]

    def advice(self, domain: str, missing: str, exists: Callable[[str], bool]) -> tuple[str, str] | None:
        if not (missing.endswith(layout.DATASET) and exists(missing.removesuffix(".jsonl") + ".json")):
            return None
        cause = "from 2.1.0 on, EVA keeps its records in several languages, which takes the multilingual recipe"
        return cause, f"run `benchpin add {domain} --language en --in-place`"

    def check_shape(self, domain: Domain) -> None:
        layout.check_shape(domain)

    def recognizes(self, domain: Domain) -> bool:
        return domain.name.startswith("eva_") or any(name.endswith(layout.DATASET) for name in domain.files)

    def schema_for(self, domain: str, file: str) -> str | None:
        by_ending = {layout.DATASET: "eva-dataset", layout.AGENT: "eva-agent", ".json": "eva-db"}
        return next((schema for ending, schema in by_ending.items() if file.endswith(ending)), None)

    def where_records(self, domain: Domain) -> Records:
        return Records(file=layout.dataset_file(domain))

    def records(self, domain: Domain) -> dict[str, Any]:
        """Returns each record with its persona and its seed DB written into it."""
        records = {}
        for key, record in super().records(domain).items():
            user_config = {**record.get("user_config", {}), "user_persona": layout.persona(domain, record)}
            seed = domain.value(f"{key}.json") if f"{key}.json" in domain.files else None
            records[key] = {**record, "user_config": user_config, layout.SEED_COLUMN: seed}
        return records

    def files_in_records(self, domain: Domain) -> set[str]:
        return super().files_in_records(domain) | {f"{key}.json" for key in super().records(domain)}

    def comparable(self, domain: Domain, file: str) -> Any:
        is_a_copy = file == prompts.agent_copy(domain) and layout.agent_file(domain) in domain.files
        return prompts.untrimmed_agent(domain) if is_a_copy else super().comparable(domain, file)

    def unscored_fields(self, domain: Domain) -> Sequence[str]:
        notes = ("scenario_context", "expected_flow", "seed_data", "subflow_in_depth", "ground_truth.expected_trace")
        return (*notes, "user_config.gender")

    def scored_columns(self, domain: Domain) -> Sequence[str]:
        return ("id", "current_date_time", "user_goal", "user_config", "ground_truth", layout.SEED_COLUMN)

    def ignores_types_of_numbers(self, domain: Domain) -> bool:
        return True

    def unscored_files(self, domain: Domain) -> Sequence[str]:
        return (layout.BEHAVIORS,)  # The one persona that is used shows in the records.

    def languages(self, file: File) -> list[str]:
        return languages_of(file)

    def solution(self, domain: Domain, upstream_id: str, record: dict[str, Any]) -> Solution:
        return Solution(list(changes(record[layout.SEED_COLUMN], layout.expected_db(record), into_lists=True)), [])
