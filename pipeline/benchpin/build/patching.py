"""Applies a domain's patches to the files that its recipe has made, and records that in their receipts."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from benchpin.build.mapping import Batch, files_in
from benchpin.build.plan import BuildPlan
from benchpin.errors import BadData, BenchpinError, Mismatch, counted, some, suggest
from benchpin.families import Domain
from benchpin.formats.manifest import PATCH_STEP, AppliedPatch, Patch, StepRecord
from benchpin.formats.names import LICENSES_FOLDER
from benchpin.patches.applying import changes_of, patched, text_of, touched_scenarios
from benchpin.patches.change import SETTLE, Conflict
from benchpin.patches.context import LacksContext, lacks_context
from benchpin.patches.positions import Follower, plain
from benchpin.readers.layout import lines_of
from benchpin.readers.text import same_under_any_python
from benchpin.runtime.store import INDEX
from benchpin.steps import File


class IdlePatch(Conflict):
    """A patch changes nothing. Upstream may have taken the fix, or the patch may miss its record."""

    def __init__(self, name: str) -> None:
        super().__init__(
            "it changes nothing: what it would remove is not there, or what it would give is there already",
            file=name,
            fix="check its `record` and paths for a typo; if upstream has taken the fix, delete the patch",
        )


class Conflicts(Conflict):
    """Holds every patch of a domain that does not fit, and reports the first."""

    def __init__(self, each: dict[str, Mismatch]) -> None:
        first, *others = each.values()
        more = f"\nother patches that do not fit: {some((other.file for other in others), 20)}" if others else ""
        super().__init__(first.cause + more, file=first.file, place=first.place, fix=first.fix)
        self.each = each


def apply_patches(plan: BuildPlan, batches: list[Batch]) -> dict[str, Patch]:
    """Puts the patched files in place of upstream's. Returns the patches that changed any, as they were applied."""
    by_file: dict[str, dict[str, Patch]] = {}
    conflicts: dict[str, Mismatch] = {}
    known = {file.name for file in files_in(batches)}
    for name, patch in plan.patches.items():
        if patch.file not in known:
            fix = f"if upstream has dropped that file, delete the patch; else {suggest(patch.file, known)}"
            cause = f"{plan.domain} takes no file {patch.file!r} from upstream"
            conflicts[name] = Conflict(cause, file=name, fix=fix)
        elif plan.is_current and patch.file.startswith(LICENSES_FOLDER):
            raise BenchpinError("it would change a licence text", file=name, fix="leave licences as upstream has them")
        by_file.setdefault(patch.file, {})[name] = patch

    applied: dict[str, Patch] = {}
    for batch in batches:
        notes = []
        for position, file in enumerate(batch.files):
            patches = _followed(plan, file, by_file[file.name], conflicts) if file.name in by_file else {}
            if not patches:
                continue
            data, names, missed, contested = patched(file, patches)
            conflicts |= contested
            for name in missed if plan.is_current else ():
                fix = f"check its paths for a typo; if upstream has removed that value, {SETTLE}"
                conflicts[name] = Conflict("a value that it would remove is not there", file=name, fix=fix)
            if names:
                batch.files[position] = _with_data(file, data, names)
                notes.append(f"{counted(len(names), 'patch')} to {file.name}")
                applied |= {name: patches[name] for name in names}
        if notes:
            batch.steps.append(StepRecord(name=PATCH_STEP, note=same_under_any_python(some(notes, 3))))
    if plan.is_current:  # An earlier benchpin let these pass.
        idle = plan.patches.keys() - applied.keys() - conflicts.keys()
        conflicts |= {name: IdlePatch(name) for name in sorted(idle)}
    if conflicts:
        raise Conflicts(conflicts)
    return dict(sorted(applied.items()))


def _followed(
    plan: BuildPlan, file: File, patches: dict[str, Patch], conflicts: dict[str, Mismatch]
) -> dict[str, Patch]:
    """Returns the patches at the places of their records. One whose record is lost goes to `conflicts` instead."""
    for name, patch in patches.items():
        changes_of(name, patch)  # A faulty patch cannot be followed.
    if not all(patch.operations for patch in patches.values()):
        lines = lines_of(text_of(file))
        for name, patch in patches.items():
            if plan.is_current and lacks_context(name, patch, lines):
                conflicts[name] = LacksContext(name)
        return {name: plain(patch) for name, patch in patches.items()}
    followed = {}
    follower = Follower(file.value, ids_may_be_a_count=plan.family.ids_may_be_a_count)
    for name, (patch, holds, fault, conflict) in follower.all(patches).items():
        if conflict:
            conflicts[name] = conflict
            continue
        followed[name] = patch
        plan.found.holds |= {name: holds} if holds else {}
        if fault:
            plan.refuse(fault)
    return followed


@contextmanager
def blaming_patches(applied: dict[str, Patch], files: list[File]) -> Iterator[None]:
    """Advises, for a fault in a patched file, to look at our edit and not at upstream's."""
    patched_names = {patch.file for patch in applied.values()}
    try:
        yield
    except BadData as error:
        if error.file in (file.origin for file in files if file.name in patched_names):
            error.fix = f"correct the edit or the patch; if upstream's own file has the fault, {error.fix}"
        raise


def recorded_patches(
    plan: BuildPlan, applied: dict[str, Patch], domain: Domain, generated: list[Batch]
) -> list[AppliedPatch]:
    """Returns the applied patches as the manifest lists them."""
    if not applied:
        return []
    index: dict[str, Any] = next(file for file in files_in(generated) if file.name == INDEX).value
    recorded = []
    for name, patch in applied.items():
        scenarios = touched_scenarios(patch, domain, index, plan.family.task_tables)
        recorded.append(AppliedPatch(name=name, scenarios=scenarios, **patch.model_dump()))
    return recorded


def _with_data(file: File, data: bytes, patch_names: list[str]) -> File:
    """A later error in the file may be a patch's doing, so it names them."""
    changed = File(file.name, data, f"{file.origin}, after {some(patch_names, 3)}")
    changed.schema = file.schema
    changed.executable = file.executable
    return changed
