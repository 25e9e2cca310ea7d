"""This is the family of tau2-bench, by Sierra Research."""

import json
import re
from collections.abc import Sequence
from typing import Any

from pydantic import ValidationError

from benchpin.errors import BadData, BenchpinError, some, suggest
from benchpin.families.base import Family, ForkLayout, Solution, deferred, schema_named
from benchpin.families.domain import Domain
from benchpin.families.index import Index, Records
from benchpin.families.tau2 import harness, layout, scenarios, variants
from benchpin.params import Recipe
from benchpin.readers.json_format import Undecoded, decoded, records_by_id, two_levels
from benchpin.readers.models import require_shape
from benchpin.readers.schemas import validate
from benchpin.runtime.benchmarks.tau2 import ANSWER_KEY
from benchpin.runtime.benchmarks.tau2.model import with_changes
from benchpin.runtime.benchmarks.tau2.scoring import WORLDS
from benchpin.runtime.benchmarks.tau2.tasks import UNSCORED_FIELDS, actions, criteria, normalized, reward_basis
from benchpin.runtime.places import as_text, changes
from benchpin.steps import Context, File, Result, step

_SNIFFED_BYTES = 1000


@step("keep-split")
def keep_split(file: File, context: Context, split: str = "base") -> Result:
    """Keeps one split of a list of tasks, or of a voice file's `configs`, in the file's own order."""
    splits = context.extra("splits")[0]
    known = splits.value if isinstance(splits.value, dict) else {}
    if not isinstance(known.get(split), list):
        raise BenchpinError(f"there is no split {split!r}", file=splits.origin, fix=suggest(split, known))
    wanted = {str(task_id) for task_id in known[split]}

    def keep(members: dict[str, Undecoded]) -> dict[str, Undecoded]:
        if missing := sorted(wanted - members.keys()):
            raise BadData(f"it lacks ids of the split {split!r}: {some(missing, 3)}", file=file.origin)
        return {key: member for key, member in members.items() if key in wanted}

    value: Any
    if file.data[:_SNIFFED_BYTES].lstrip().startswith(b"["):
        members = records_by_id(file.data, file.origin)
        value = [decoded(task, file.origin, f"id {key}, ") for key, task in keep(members).items()]
    else:
        top = two_levels(file.data, file.origin)
        members = top["configs"] if isinstance(top.get("configs"), dict) else {}
        value = decoded(top | {"configs": keep(members)}, file.origin, "")
    note = f"kept the {len(wanted)} tasks of {split}, dropped {len(members) - len(wanted)}"
    return Result([File.of(file.name, value, file.origin)], note)


_SCORING_CODE = (
    "src/tau2/evaluator/*.py",
    "src/tau2/orchestrator/*.py",
    *(f"src/tau2/environment/{name}.py" for name in ("db", "environment", "toolkit")),
    *(f"src/tau2/utils/{name}.py" for name in ("pydantic_utils", "utils")),
    "src/tau2/config.py",
    "src/tau2/data_model/tasks.py",
    "src/tau2/metrics/agent_metrics.py",
    "src/tau2/runner/build.py",
    "src/tau2/agent/*_agent.py",
    "src/tau2/user/*.py",
    "data/tau2/user_simulator/*.md",
)
_TELECOM_SCHEMAS = {layout.DB: "tau2-telecom-db", layout.USER_DB: "tau2-telecom-user-db"}


class Tau2(Family):
    name = "tau2"
    steps = (keep_split,)
    ways_back = {keep_split.name: harness.whole_split}
    check_export = staticmethod(harness.check_export)
    runs_in = staticmethod(harness.runs_in)
    rules = deferred("benchpin.families.tau2.rules", "RULES")
    models = deferred("benchpin.families.tau2.models", "MODELS")
    shared_dbs = (layout.DB, layout.USER_DB)
    fork_layout = ForkLayout("data/tau2/domains", layout.TASKS, (layout.VOICE, layout.SPLITS))
    task_tables = {layout.VOICE: "/configs"}

    def index(self, domain: Domain, options: dict[str, Any], language: str | None) -> Index:
        return scenarios.make_index(domain, options, language)

    def answer_key(self, domain: Domain) -> File | None:
        return scenarios.answer_key(domain)

    def watch(self, domain: str, recipe: Recipe) -> list[str]:
        matches = (re.search(r"\bdomains/(\w+)/", mapping.path or "") for mapping in recipe.files)
        folders = {match[1] for match in matches if match}
        folders.add(str(recipe.scenarios.get("variant") or variants.named_in(*sorted(folders), domain)))
        # The audit asks for the modelled files, so they are named outright: a plain folder's globs are not listed.
        own = [
            (folder, name) for folder in sorted(folders) for name in ("*.py", *variants.MODELLED_CODE.get(folder, ()))
        ]
        return [*_SCORING_CODE, *(f"{variants.CODE}/{folder}/{name}" for folder, name in own)]

    def check_shape(self, domain: Domain) -> None:
        for name, file in domain.files.items():
            is_copy = name == layout.TASKS_COPY or name.startswith("tasks/")
            schema = "tau2-tasks" if is_copy else self.schema_for(domain.name, name)
            if schema:
                value = [file.value] if name.startswith("tasks/") else file.value
                validate(value, schema_named(schema), file.origin, schema)
        scenarios.check_scored_parts(domain)
        variant = variants.variant_of(domain)
        origin = f"{domain.name}/{layout.DB}"
        if variant in WORLDS:
            require_shape(domain.db(layout.DB), WORLDS[variant].shape, origin)
        elif variant == "telecom":
            require_shape(domain.db(layout.DB), dict[str, list[dict[str, Any]]], origin)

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
        return {key: normalized(task) for key, task in super().records(domain).items()}

    def comparable(self, domain: Domain, file: str) -> Any:
        value = super().comparable(domain, file)
        if file not in _TELECOM_SCHEMAS:
            return value
        try:
            return self.models[_TELECOM_SCHEMAS[file]].model_validate(value).model_dump(mode="json", warnings=False)
        except ValidationError:  # Not telecom's DB, the only one whose defaults we know.
            return value

    def unscored_fields(self, domain: Domain) -> Sequence[str]:
        return [field for field in UNSCORED_FIELDS if field != "ticket"]  # In solo mode it is the agent's prompt.

    def ignores_types_of_numbers(self, domain: Domain) -> bool:
        return variants.variant_of(domain) in WORLDS  # Their models convert each number. Banking compares JSON text.

    def unscored_files(self, domain: Domain) -> Sequence[str]:
        # What matters in these shows in the scenarios that it reaches.
        return (layout.SPLITS, layout.VOICE, layout.TASKS_COPY, ANSWER_KEY)

    def pass_conditions(self, record: dict[str, Any]) -> list[str]:
        basis = reward_basis(record)
        lines = [f"reward_basis: {', '.join(basis)}"]
        for component, key in layout.LISTED_CRITERIA.items():
            name = key if component in basis else f"{key} (not scored)"
            lines += [f"{name}: {as_text(item)}" for item in criteria(record).get(key) or []]
        return lines

    def solution(self, domain: Domain, upstream_id: str, record: dict[str, Any]) -> Solution:
        key = domain.value(ANSWER_KEY)["tasks"].get(upstream_id) if ANSWER_KEY in domain.files else None
        failures = {failed["position"]: failed["reason"] for failed in key["failed_actions"]} if key else {}
        calls = []
        for position, action in enumerate(actions(record)):
            arguments = json.dumps(action.get("arguments", {}), ensure_ascii=False)
            calls.append((f"{action['name']} {arguments}", failures.get(position)))
        if key is None:
            return Solution(None, calls)
        seed = domain.db(layout.DB)
        return Solution(list(changes(seed, with_changes(seed, key["changes"]), into_lists=True)), calls)
