"""Makes a domain's `index.json`, and its answer key, from the domain's other files."""

from collections.abc import Collection
from dataclasses import dataclass

from benchpin.build.mapping import Batch, foreign_code
from benchpin.build.plan import BuildPlan, in_recipe
from benchpin.errors import BenchpinError, counted, suggest
from benchpin.families import FAMILIES, Domain, naming
from benchpin.families.index import Build, Index
from benchpin.families.records import BadRecord
from benchpin.formats.v1 import StepRecord
from benchpin.readers.marks import with_mark
from benchpin.runtime.store import INDEX
from benchpin.steps import File


@dataclass(frozen=True)
class Generated:
    """The index and the answer key as files. It holds no `Index`, so that a large one is freed before sharding."""

    batches: list[Batch]
    tasks: int
    scenarios: int


def generate_files(plan: BuildPlan, domain: Domain, build: Build | None) -> Generated:
    family = plan.family
    is_plugin = FAMILIES.get(family.name) is not family
    with (
        in_recipe(plan.domain, "scenarios"),
        foreign_code(f"the family {family.name}", plan.domain, is_foreign=is_plugin),
    ):
        try:
            index = family.index(domain, plan.recipe.scenarios, plan.recipe.language)
        except BadRecord as error:
            if positions := family.positions(domain, plan.recipe.scenarios):
                error.advise(with_mark(error.record, positions.mark(error.record)))
            raise
        answer_key = family.answer_key(domain)
        if index.records.file and not index.scenarios:
            raise BenchpinError("the domain has no scenarios", fix="check its tasks and its split")
    _apply_recipe(plan, index, domain.left_out)
    index.build = build

    batches = []
    if answer_key is not None:
        index.answer_key = answer_key.name
        step = StepRecord(name="answer-key", note="replayed each task's gold actions")
        batches.append(Batch([answer_key], inputs=[], steps=[step]))
    file = File(INDEX, index.to_json(), f"{plan.domain}/{INDEX}")
    file.schema = "index"
    note = f"listed {counted(len(index.scenarios), 'scenario')} from the domain's other files"
    batches.append(Batch([file], inputs=[], steps=[StepRecord(name="index", note=note)]))
    task_ids = {entry.upstream_id for entry in index.scenarios}
    return Generated(batches, tasks=len(task_ids), scenarios=len(index.scenarios))


def finish_index(index: Index, left_out: Collection[str] = ()) -> Index:
    """Drops the scenarios with these ids from a family's index, and gives the others distinct names."""
    index.left_out = sorted(left_out)
    index.scenarios = [entry for entry in index.scenarios if entry.upstream_id not in left_out]
    naming.make_distinct(index.scenarios, reserved=index.scaffold.base_classes.values())
    return index


def _apply_recipe(plan: BuildPlan, index: Index, left_out: set[str]) -> None:
    """Applies what a recipe can say of any family's scenarios: `leave_out`, `aliases` and `hand_authored`."""
    first_with_id = {entry.upstream_id: entry for entry in reversed(index.scenarios)}
    ids_by_key = {
        "leave_out": left_out - set(index.left_out),
        "aliases": set(plan.recipe.aliases.values()),
        "hand_authored": set(plan.recipe.hand_authored),
    }
    for key, ids in ids_by_key.items():
        if unknown := sorted(ids - first_with_id.keys()):
            with in_recipe(plan.domain, key):
                raise BenchpinError(f"there is no scenario {unknown[0]!r}", fix=suggest(unknown[0], first_with_id))
    finish_index(index, left_out)
    for alias, upstream_id in sorted(plan.recipe.aliases.items()):
        entry = first_with_id[upstream_id]
        entry.aliases = [*entry.aliases, f"{plan.domain}__{alias}"]
