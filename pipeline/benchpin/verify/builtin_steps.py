"""Rebuilds the files that only built-in steps make from upstream's, which takes no one else's code."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from benchpin.build import cap
from benchpin.build.domain import run_mappings
from benchpin.build.mapping import files_in
from benchpin.build.patching import apply_patches
from benchpin.build.plan import BuildPlan, PlannedMapping
from benchpin.build.pull import pull_domain
from benchpin.build.registry import BUILTIN_STEPS, Registry, foreign_steps, is_builtin_step
from benchpin.families import Family
from benchpin.formats import FORMATS, v1
from benchpin.params import Params
from benchpin.release.model import declared_patches


def made_by_builtin_steps(domains: Iterable[v1.DomainRecord]) -> set[str]:
    """Returns the stored files that, by their receipts, came from upstream through built-in steps alone."""
    files: set[str] = set()
    for domain in domains:
        for receipt, output in domain.outputs():
            if receipt.source and not foreign_steps(receipt):
                files.update(output.stored_as)
    return files


def run_builtin_steps(
    params: Params, manifest: v1.Manifest, domain: str, root: Path, archive: Path | None
) -> dict[str, bytes]:
    """Runs those mappings of a recipe that name only built-in steps, and returns the files as they are stored."""
    recipe = params.recipe(domain)
    family = _AsRecorded(manifest.domains[domain])
    mappings = []
    for mapping in recipe.files:
        calls = mapping.calls()
        if all(is_builtin_step(name, options) for name, options in calls):
            steps = [(BUILTIN_STEPS[name], options) for name, options in calls]
            for step, options in steps:
                step.check_options(options)
            mappings.append(PlannedMapping(mapping, recipe.source_of(mapping), steps))
    registry = Registry(root, allow_code=False)
    its_format = FORMATS[manifest.format_version]
    plan = BuildPlan(
        domain, params, recipe, family, mappings, schemas={}, code=[], registry=registry, format=its_format
    )
    pulled, upstream = pull_domain(plan, archive, check_refs=False, check_leave_out=False)
    batches = run_mappings(plan, pulled, upstream.__getitem__)
    made = {file.name for file in files_in(batches)}
    patches = {name: patch for name, patch in declared_patches(manifest.domains[domain]).items() if patch.file in made}
    apply_patches(replace(plan, patches=patches), batches)
    stored: dict[str, bytes] = {}
    for file in files_in(batches):
        path = f"{domain}/{file.name}"
        pieces, _ = cap.fit(path, file, params.max_file_bytes, is_db=path in family.sharded)
        stored |= pieces
    return stored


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
