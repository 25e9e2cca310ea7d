"""EVA-Bench, by ServiceNow."""

import json
from collections.abc import Sequence
from typing import Any

from benchpin.families.base import Family
from benchpin.families.domain import Domain
from benchpin.families.eva import languages, layout, models, rules, scenarios, steps
from benchpin.families.index import Index, Records
from benchpin.steps import File
from benchpin.values import ABSENT, changes, dotted


class Eva(Family):
    name = "eva"
    steps = (steps.eva_rows, languages.eva_language)
    rules = rules.RULES
    models = {"eva-dataset": models.Dataset, "eva-db": models.Database, "eva-agent": models.Agent}

    def index(self, domain: Domain, options: dict[str, Any], language: str | None) -> Index:
        return scenarios.make_index(domain, options, language)

    def recognizes(self, domain: Domain) -> bool:
        return domain.name.startswith("eva_") or any(name.endswith(layout.DATASET) for name in domain.files)

    def schema_for(self, domain: str, file: str) -> str | None:
        by_ending = {layout.DATASET: "eva-dataset", layout.AGENT: "eva-agent", ".json": "eva-db"}
        return next((schema for ending, schema in by_ending.items() if file.endswith(ending)), None)

    def where_records(self, domain: Domain) -> Records:
        return Records(file=layout.dataset_file(domain))

    def records(self, domain: Domain) -> dict[str, Any]:
        return {
            key: {
                **record,
                "user_config": {**record.get("user_config", {}), "user_persona": layout.persona(domain, record)},
                layout.SEED_COLUMN: domain.value(f"{key}.json") if f"{key}.json" in domain.files else None,
            }
            for key, record in super().records(domain).items()
        }

    def files_in_records(self, domain: Domain) -> set[str]:
        return super().files_in_records(domain) | {f"{key}.json" for key in super().records(domain)}

    def unscored_fields(self, domain: Domain) -> Sequence[str]:
        notes = ("scenario_context", "expected_flow", "seed_data", "subflow_in_depth", "ground_truth.expected_trace")
        return (*notes, "user_config.gender", "user_config.user_persona_id")

    def unscored_files(self, domain: Domain) -> Sequence[str]:
        return (layout.BEHAVIORS,)  # The one persona that is used shows in the records.

    def languages(self, file: File) -> list[str]:
        return languages.languages_of(file)

    def expected_change(self, record: dict[str, Any]) -> list[str]:
        def shown(value: Any) -> str:
            return "(absent)" if value is ABSENT else json.dumps(value, ensure_ascii=False)

        found = changes(record[layout.SEED_COLUMN], layout.expected_db(record))
        return [f"{dotted(place)}: {shown(old)} → {shown(new)}" for place, old, new in found]
