"""These audit rules check the structure of tau2's files."""

from collections.abc import Iterator, Sequence
from typing import Any

from benchpin.errors import counted, some
from benchpin.families.domain import Domain
from benchpin.families.rules import Fault, RuleSet, dangling_references, duplicate_ids, id_fields, misfiled_records
from benchpin.families.tau2 import layout, models, variants
from benchpin.families.tau2.layout import DB, SPLITS, TASKS, TASKS_COPY, VOICE
from benchpin.families.tau2.rules.shared import in_db, in_task
from benchpin.readers.models import OpenModel
from benchpin.runtime.benchmarks.tau2.tasks import normalized
from benchpin.runtime.places import Place, changes, dotted, select

RULES = RuleSet()

_SHAPES: dict[str, type[OpenModel]] = {
    "*": models.Task,
    "*.user_scenario": models.UserScenario,
    "*.user_scenario.instructions": models.Instructions,
    "*.initial_state": models.InitialState,
    "*.initial_state.initialization_data": models.InitializationData,
    "*.initial_state.initialization_actions.*": models.EnvCall,
    "*.evaluation_criteria": models.Criteria,
    "*.evaluation_criteria.actions.*": models.Action,
    "*.evaluation_criteria.env_assertions.*": models.EnvAssertion,
}


@RULES.error("unknown-domain")
def _unknown_domain(domain: Domain) -> Iterator[Fault]:
    variant = variants.variant_of(domain)
    db = domain.db(DB)
    if not variant:
        known = ", ".join(variants.TABLES)
        yield Fault(f"it is none of {known}, so its tools and ids were not checked; set `scenarios.variant`", DB)
    for table in variants.TABLES.get(variant, ()):
        if table not in db:
            message = f"{variant}'s DB has no table {table}, so the rules that read it could not run"
            yield Fault(message, DB, value=table)


def _is_modelled(domain: Domain) -> bool:
    return domain.watched is not None and variants.variant_of(domain) in variants.MODELLED_CODE


@RULES.error("tools-changed", applies=_is_modelled)
def _tools_changed(domain: Domain) -> Iterator[Fault]:
    if not domain.watched:
        return
    variant = variants.variant_of(domain)
    for name, known in variants.MODELLED_CODE[variant].items():
        path = f"{variants.CODE}/{variant}/{name}"
        oid = domain.watched.get(path, "absent")
        if oid not in known:
            message = f"upstream's {path} is not the code that the answer key and `score` were written for"
            yield Fault(message, TASKS, value=oid)


@RULES.warning("tools-unconfirmed", applies=_is_modelled)
def _tools_unconfirmed(domain: Domain) -> Iterator[Fault]:
    if not domain.watched:
        yield Fault("the commit holds none of tau2's code, so nothing confirms that `score` follows it", TASKS)


@RULES.error("duplicate-id")
def _duplicate_id(domain: Domain) -> Iterator[Fault]:
    return duplicate_ids(domain.value(TASKS), TASKS)


@RULES.error("unknown-key")
def _unknown_key(domain: Domain) -> Iterator[Fault]:
    for path, model in _SHAPES.items():
        known = set(model.model_fields)
        for place, key in select(domain.value(TASKS), f"{path}.@"):
            if key not in known:
                yield in_task(domain, place, f"tau2 does not know the key {key!r}, and ignores it", key)


@RULES.error("task-copies-disagree")
def _task_copies_disagree(domain: Domain) -> Iterator[Fault]:
    tasks = {task["id"]: normalized(task) for task in domain.value(TASKS)}
    in_own_files = [(file, (), domain.value(file)) for file in domain.under("tasks", "json")]
    listed = domain.value(TASKS_COPY) if TASKS_COPY in domain.files else []
    in_one_list = [(TASKS_COPY, (position,), task) for position, task in enumerate(listed)]
    yield from _disagreements(tasks, in_own_files)
    yield from _disagreements(tasks, in_one_list)


def _disagreements(tasks: dict[str, Any], copies: Sequence[tuple[str, Place, Any]]) -> Iterator[Fault]:
    """Compares the tasks with upstream's second set of them, if it has one. Each copy has its file and place."""
    if not copies:
        return
    for file, place, copy in copies:
        fields = [dotted(at) for at, _, _ in changes(tasks.get(copy["id"], {}), normalized(copy))]
        if fields:
            yield Fault(f"this copy of the task differs from {TASKS} in {some(fields, 3)}", file, place, copy["id"])
    for task_id in sorted(tasks.keys() - {copy["id"] for _, _, copy in copies}):
        yield Fault("the other copy of the tasks lacks this one", TASKS, (), task_id)


@RULES.error("split-id-missing")
def _split_id_missing(domain: Domain) -> Iterator[Fault]:
    splits = domain.value(SPLITS) if SPLITS in domain.files else {}
    ids = {task["id"] for task in domain.value(TASKS)}
    voiced = domain.value(VOICE)["configs"] if VOICE in domain.files else ids
    # Where the tasks were cut to `base`, the splits that reach past it name tasks that were dropped on purpose.
    was_cut = ids <= set(splits.get("base", [])) and variants.variant_of(domain) == "telecom"
    for place, task_id in select(splits, "*.*"):
        if task_id not in ids and (place[0] in ("base", "train", "test") or not was_cut):
            yield Fault(f"the split {place[0]} names {task_id!r}, which is no task", SPLITS, place, str(task_id))
    for task_id in splits.get("base", sorted(ids)):
        if task_id in ids and task_id not in voiced:
            yield Fault("the task has no voice configuration, so it is no scenario", VOICE, ("configs",), task_id)


@RULES.warning("task-outside-base")
def _task_outside_base(domain: Domain) -> Iterator[Fault]:
    if SPLITS not in domain.files:
        return
    base = set(domain.value(SPLITS).get("base", []))
    if outside := [str(task["id"]) for task in domain.value(TASKS) if task["id"] not in base]:
        message = f"no scenario is made of {counted(len(outside), 'task')} that the split base lacks: {some(outside)}"
        yield Fault(message, SPLITS, ("base",))


@RULES.error("split-overlap")
def _split_overlap(domain: Domain) -> Iterator[Fault]:
    splits = domain.value(SPLITS) if SPLITS in domain.files else {}
    train = set(splits.get("train", []))
    for place, task_id in select(splits, "test.*"):
        if task_id in train:
            yield Fault("the task is in both train and test", SPLITS, place, str(task_id))


@RULES.error("key-is-not-id")
def _key_is_not_id(domain: Domain) -> Iterator[Fault]:
    db = domain.db(DB)
    for place, message in misfiled_records(db, id_fields([db])):
        *_, key, _ = place
        yield in_db(domain, place, message, str(key))


@RULES.error("dangling-reference")
def _dangling_reference(domain: Domain) -> Iterator[Fault]:
    db = domain.db(DB)
    for place, value, message in dangling_references(db, variants.REFERENCES.get(variants.variant_of(domain), {})):
        yield in_db(domain, place, message, value)
    documents = set(layout.documents(domain))
    for place, name in select(domain.value(TASKS), "*.required_documents.*"):
        if f"documents/{name}.json" not in documents:
            yield in_task(domain, place, f"the required document {name} is missing", name)
