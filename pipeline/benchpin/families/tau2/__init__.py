"""tau2-bench, by Sierra Research."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

from pydantic import BaseModel, ValidationError

from benchpin.families.base import Family
from benchpin.families.domain import Domain
from benchpin.families.index import Index, Records
from benchpin.families.tau2 import gold_rules, layout, models, rules, scenarios, steps, telecom_models, tools


class Tau2(Family):
    name = "tau2"
    steps = (steps.keep_split,)
    rules = (*rules.RULES, *gold_rules.RULES)
    shared_dbs = (layout.DB, layout.USER_DB)
    models: ClassVar[Mapping[str, type[BaseModel]]] = {
        "tau2-tasks": models.Tasks,
        "tau2-splits": models.Splits,
        "tau2-voice": models.Voice,
        "tau2-db": models.Database,
        "tau2-document": models.Document,
        "tau2-telecom-db": telecom_models.TelecomDB,
        "tau2-telecom-user-db": telecom_models.TelecomUserDB,
    }

    def index(self, domain: Domain, options: dict[str, Any], language: str | None) -> Index:
        return scenarios.make_index(domain, options, language)

    def recognizes(self, domain: Domain) -> bool:
        return domain.name.startswith("tau2_") or (layout.TASKS in domain.files and domain.has_db(layout.DB))

    def schema_for(self, domain: str, file: str) -> str | None:
        if file.startswith("documents/") and file.endswith(".json"):
            return "tau2-document"
        by_name = {layout.TASKS: "tau2-tasks", layout.SPLITS: "tau2-splits", layout.VOICE: "tau2-voice"}
        return "tau2-db" if file in self.shared_dbs else by_name.get(file)

    def where_records(self, domain: Domain) -> Records:
        return Records(file=layout.TASKS)

    def records(self, domain: Domain) -> dict[str, Any]:
        return {key: layout.normalized(task) for key, task in super().records(domain).items()}

    def comparable(self, domain: Domain, file: str) -> Any:
        value = super().comparable(domain, file)
        model = self.models.get({layout.DB: "tau2-telecom-db", layout.USER_DB: "tau2-telecom-user-db"}.get(file, ""))
        try:
            return model.model_validate(value).model_dump(mode="json", warnings=False) if model else value
        except ValidationError:  # Not telecom's DB, the only one whose defaults we know.
            return value

    def unscored_fields(self, domain: Domain) -> Sequence[str]:
        return ("description", "annotations", "issues", "ticket")

    def unscored_files(self, domain: Domain) -> Sequence[str]:
        # A change to the split that matters shows as scenarios added or removed.
        return (layout.SPLITS, layout.VOICE, layout.TASKS_COPY)

    def expected_change(self, record: dict[str, Any]) -> list[str]:
        writes = (action for action in layout.actions(record) if tools.writes(action["name"]))
        return [f"{action['name']} {json.dumps(action.get('arguments', {}), ensure_ascii=False)}" for action in writes]
