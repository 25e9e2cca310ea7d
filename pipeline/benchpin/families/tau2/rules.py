"""The audit rules on the structure of tau2's files."""

import json
import re
from collections.abc import Iterator
from typing import Any

from benchpin.errors import some
from benchpin.families.domain import Domain
from benchpin.families.rules import (
    Fault,
    RuleSet,
    dangling_references,
    duplicate_ids,
    id_fields,
    misfiled_records,
    residue,
    select,
)
from benchpin.families.tau2 import layout, models, tools
from benchpin.families.tau2.layout import DB, SPLITS, TASKS, VOICE
from benchpin.validation.models import OpenModel
from benchpin.values import Place, changes, dotted

RULES = RuleSet()

_RESIDUE = re.compile(r"\$\d[\d,.]* days\b|\[\[\w+\]\]|\{\{\w+\}\}")
_COMPONENTS = {"COMMUNICATE": "communicate_info", "NL_ASSERTION": "nl_assertions", "ENV_ASSERTION": "env_assertions"}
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


def in_task(domain: Domain, place: Place, message: str, value: str | None = None) -> Fault:
    return Fault(message, TASKS, place, str(domain.value(TASKS)[place[0]]["id"]), value)


def _in_db(domain: Domain, place: Place, message: str, value: str) -> Fault:
    shard = domain.shards(DB).get(str(place[0]))
    return Fault(message, shard or DB, place[1:] if shard else place, value=value)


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
    tasks = {task["id"]: layout.normalized(task) for task in domain.value(TASKS)}
    copies: list[list[tuple[str, Place, Any]]] = [
        [(file, (), domain.value(file)) for file in domain.under("tasks", "json")]
    ]
    if layout.TASKS_COPY in domain.files:
        copies.append([(layout.TASKS_COPY, (at,), task) for at, task in enumerate(domain.value(layout.TASKS_COPY))])
    for copy in filter(None, copies):
        for file, place, task in copy:
            if fields := [dotted(at) for at, _, _ in changes(tasks.get(task["id"], {}), layout.normalized(task))]:
                yield Fault(
                    f"this copy of the task differs from {TASKS} in {some(fields, 3)}", file, place, task["id"]
                )
        for task_id in sorted(tasks.keys() - {task["id"] for _, _, task in copy}):
            yield Fault("the other copy of the tasks lacks this one", TASKS, (), task_id)


@RULES.error("split-id-missing")
def _split_id_missing(domain: Domain) -> Iterator[Fault]:
    splits = domain.value(SPLITS) if SPLITS in domain.files else {}
    ids = {task["id"] for task in domain.value(TASKS)}
    voiced = domain.value(VOICE)["configs"] if VOICE in domain.files else ids
    # Where the tasks were cut to `base`, the splits that reach past it name tasks that were dropped on purpose.
    was_cut = ids <= set(splits.get("base", [])) and tools.world_of(domain.db(DB)) == "telecom"
    for place, task_id in select(splits, "*.*"):
        if task_id not in ids and (place[0] in ("base", "train", "test") or not was_cut):
            yield Fault(f"the split {place[0]} names {task_id!r}, which is no task", SPLITS, place, str(task_id))
    for task_id in splits.get("base", sorted(ids)):
        if task_id in ids and task_id not in voiced:
            yield Fault("the task has no voice configuration, so it is no scenario", VOICE, ("configs",), task_id)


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
    return (_in_db(domain, at, message, str(at[-2])) for at, message in misfiled_records(db, id_fields([db])))


@RULES.error("dangling-reference")
def _dangling_reference(domain: Domain) -> Iterator[Fault]:
    db = domain.db(DB)
    for place, value, message in dangling_references(db, tools.REFERENCES.get(tools.world_of(db), {})):
        yield _in_db(domain, place, message, value)
    documents = set(layout.documents(domain))
    for place, name in select(domain.value(TASKS), "*.required_documents.*"):
        if f"documents/{name}.json" not in documents:
            yield in_task(domain, place, f"the required document {name} is missing", name)


@RULES.error("unknown-tool")
def _unknown_tool(domain: Domain) -> Iterator[Fault]:
    known = tools.TOOLS.get(tools.world_of(domain.db(DB)), "").split()
    # Banking's agent discovers its tools in the documents.
    documented = set(re.findall(r"\w+", layout.text_of_documents(domain)))
    for place, action in select(domain.value(TASKS), "*.evaluation_criteria.actions.*"):
        arguments = action.get("arguments") or {}
        discovered = arguments.get("agent_tool_name") or arguments.get("discoverable_tool_name")
        if known and action["name"] not in known:
            yield in_task(domain, (*place, "name"), f"there is no tool {action['name']}", action["name"])
        elif discovered and not any(name.endswith(discovered) for name in documented):
            yield in_task(domain, (*place, "arguments"), f"no document names the tool {discovered}", discovered)


@RULES.error("template-residue")
def _template_residue(domain: Domain) -> Iterator[Fault]:
    for name in [*layout.documents(domain), *(name for name in domain.files if name.endswith("policy.md"))]:
        for place, found in residue(domain.value(name), _RESIDUE):
            yield Fault(f"{json.dumps(found)} is left over from a template", name, place, value=found)


@RULES.error("no-criteria")
def _no_criteria(domain: Domain) -> Iterator[Fault]:
    for position, task in enumerate(domain.value(TASKS)):
        if not any(layout.criteria(task).get(key) for key in ("actions", *_COMPONENTS.values())):
            yield in_task(domain, (position, "evaluation_criteria"), "the task has no scoring criteria at all")


@RULES.warning("idle-agent-passes")
def _idle_agent_passes(domain: Domain) -> Iterator[Fault]:
    for position, task in enumerate(domain.value(TASKS)):
        if "DB" in layout.reward_basis(task) and not any(tools.writes(act["name"]) for act in layout.actions(task)):
            message = "no gold action writes, so an idle agent matches the expected DB"
            yield in_task(domain, (position, "evaluation_criteria"), message)


@RULES.warning("empty-reward-component")
def _empty_reward_component(domain: Domain) -> Iterator[Fault]:
    for position, task in enumerate(domain.value(TASKS)):
        for component in layout.reward_basis(task):
            if component in _COMPONENTS and not layout.criteria(task).get(_COMPONENTS[component]):
                message = f"{component} counts toward the reward, and {_COMPONENTS[component]} is empty"
                yield in_task(domain, (position, "evaluation_criteria"), message, component)
