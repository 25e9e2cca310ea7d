"""Finds the edits that only write out a default, and those that drop one which the build had written out."""

from collections.abc import Iterator

from benchpin.build.data_root import DataRoot
from benchpin.build.plan import BuildPlan
from benchpin.build.records import BuildRecord
from benchpin.formats.v3 import AppliedPatch
from benchpin.readers.values import pointer
from benchpin.runtime.listing import Listing
from benchpin.runtime.places import ABSENT, changes, same
from benchpin.steps import Context, File
from benchpin.steps.materialize import materialize


def only_writing_out_defaults(
    patches: list[AppliedPatch], plan: BuildPlan, before: DataRoot, after: DataRoot
) -> list[AppliedPatch]:
    """A benchmark's own tools write these out in every task, and `diff` takes that for no change."""
    adding = [patch for patch in patches if all(each["op"] in ("test", "add") for each in patch.operations)]
    if not adding:
        return []
    old = plan.family.records(before.domains()[plan.domain])
    new = plan.family.records(after.domains()[plan.domain])
    entries = Listing.of(after, plan.domain).entries

    def means_the_same(patch: AppliedPatch) -> bool:
        ids = {entries[name]["upstream_id"] for name in patch.scenarios or []}
        return ids == {patch.record} and patch.record in old and same(old[patch.record], new[patch.record])

    return list(filter(means_the_same, adding))


def missing_defaults(plan: BuildPlan, built: BuildRecord, fixtures: DataRoot) -> Iterator[str]:
    """Yields each place in a patched file where its `materialize` step would add a value."""
    patched = {f"{plan.domain}/{patch.file}" for patch in built.record.patches}
    context = Context(plan.domain, plan.recipe.language, plan.registry.model)
    for receipt, output in built.record.outputs():
        last_steps = [step for step in receipt.steps[-2:] if step.name == materialize.name]  # Before the patches.
        if last_steps and output.path in patched:
            value = fixtures.load_db(output.path) if output.is_sharded else fixtures.load(output.path)
            [whole], _ = materialize.run(File.of(output.path, value, output.path), context, **last_steps[0].options)
            found = changes(value, whole.value, into_lists=True)
            yield from (f"{output.path} {pointer(place)}" for place, ours, _ in found if ours is ABSENT)
