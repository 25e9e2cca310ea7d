"""The files that benchpin's own steps make from upstream's. They can be made again with no one else's code."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from benchpin.build import cap
from benchpin.build.domain import run_mappings
from benchpin.build.plan import BuildPlan, PlannedMapping
from benchpin.build.pull import pull_domain
from benchpin.build.registry import BUILTIN_STEPS, Registry
from benchpin.families import Family
from benchpin.formats import FORMATS, v1
from benchpin.params import Params
from benchpin.verify.recipes import ADDED_STEPS


def made_by_builtin_steps(domains: Iterable[v1.DomainRecord]) -> set[str]:
    """The stored files that are so made, by their receipts."""
    return {
        stored
        for domain in domains
        for receipt, output in domain.outputs()
        if receipt.source
        and all(step.name in ADDED_STEPS or _is_shipped(step.name, step.options) for step in receipt.steps)
        for stored in output.stored_as
    }


def run_builtin_steps(
    params: Params, manifest: v1.Manifest, domain: str, root: Path, archive: Path | None
) -> dict[str, bytes]:
    """Runs those mappings of a recipe that name only such steps. Gives the files as they are stored."""
    recipe = params.recipe(domain)
    family = _AsRecorded(manifest.domains[domain])
    mappings = []
    for mapping in recipe.files:
        calls = mapping.calls()
        if all(_is_shipped(name, options) for name, options in calls):
            steps = [(BUILTIN_STEPS[name], options) for name, options in calls]
            for step, options in steps:
                step.check_options(options)
            mappings.append(PlannedMapping(mapping, recipe.source_of(mapping), steps))
    registry = Registry(root, allow_code=False)
    plan = BuildPlan(domain, params, recipe, family, mappings, {}, [], registry, FORMATS[manifest.format_version])
    pulled, upstream = pull_domain(plan, archive, check_refs=False, check_leave_out=False)
    stored: dict[str, bytes] = {}
    for batch in run_mappings(plan, pulled, upstream.__getitem__):
        for file in batch.files:
            path = f"{domain}/{file.name}"
            stored |= cap.fit(path, file, params.max_file_bytes, path in family.sharded)[0]
    return stored


def _is_shipped(step: str, options: dict[str, Any]) -> bool:
    return step in BUILTIN_STEPS and ":" not in str(options.get("model"))


class _AsRecorded(Family):
    """Stands in for a domain's family, and makes the two choices that its receipts record. Neither alters a value."""

    def __init__(self, record: v1.DomainRecord) -> None:
        self.sharded = {output.path for _, output in record.outputs() if output.is_sharded}
        self._saved_as_utf8 = {
            output.path.partition("/")[2]
            for receipt, output in record.outputs()
            if any(step.name == "utf-8" for step in receipt.steps)
        }

    def reads(self, options: dict[str, Any], file: str) -> bool:
        return file in self._saved_as_utf8
