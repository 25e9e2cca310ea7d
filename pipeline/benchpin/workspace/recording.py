"""Writes down what upstream has at the present pins, where a recipe, a patch or an acceptance does not say so yet."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from benchpin.build.domain import pull_and_build, run_mappings
from benchpin.build.mapping import files_in
from benchpin.build.plan import BuildPlan
from benchpin.build.pull import pull_domain
from benchpin.build.records import BuildRecord
from benchpin.errors import BenchpinError, Mismatch, some
from benchpin.families.generic import Generic
from benchpin.formats.manifest import Patch
from benchpin.params import PARAMS_FILE
from benchpin.params.loading import Edit
from benchpin.patches.applying import patched, text_of
from benchpin.patches.change import Conflict, hunks
from benchpin.patches.context import Lookalikes, text_patches
from benchpin.patches.positions import DeclaredPatch, plain
from benchpin.readers.layout import lines_of
from benchpin.readers.marks import Unrecorded
from benchpin.workspace import Workspace
from benchpin.workspace.fixtures_lock import LOCK, read_lock
from benchpin.workspace.patch_files import rendered


def lacks_its_fields(workspace: Workspace, domain: str) -> bool:
    recipe = workspace.params.domains[domain]
    has_records = not recipe.scenarios.keys().isdisjoint(("file", "folders"))
    return recipe.family == Generic.name and has_records and recipe.scenarios.get("unused") is None


def fields_before_a_move(workspace: Workspace, source: str, commit: str) -> Iterator[Edit]:
    """Yields `unused` for each recipe that lacks it, so that a field which the new pin adds is seen to be new."""
    for domain in workspace.readers_of(source):
        if commit == workspace.params.sources[source].commit or not lacks_its_fields(workspace, domain):
            continue
        try:
            plan = workspace.plan(domain)
            pull_and_build(plan, check_refs=False)
        except Unrecorded:
            raise
        except BenchpinError:  # Nothing shows which fields are old, so each will need its role.
            yield ("domains", domain, "scenarios", "unused"), []
        else:
            yield from option_edits(plan)


def check_fields_after_a_move(workspace: Workspace, plan: BuildPlan, built: BuildRecord) -> None:
    """A pin may be moved in an editor. If the recipe lacks `unused` then, any field with no role may be new."""
    unlisted = plan.found.options.get("unused") if lacks_its_fields(workspace, plan.domain) else None
    if not unlisted:
        return
    try:
        lock = read_lock(workspace.root)
    except BenchpinError:  # After a merge it may be broken, and a build is the way to a new one.
        return
    pins = {f"{plan.domain}/@{name}": evidence.source.commit for name, evidence in built.evidence.items()}
    if any(lock.get(key, commit) != commit for key, commit in pins.items()):
        raise Mismatch(
            f"the pin has moved since {LOCK} was recorded, and a field with no role may be new: {some(unlisted, 30)}",
            file=PARAMS_FILE,
            place=f"domains.{plan.domain}.scenarios",
            fix="read what each holds; then give it a role, or list it under `unused`",
        )


def option_edits(plan: BuildPlan) -> Iterator[Edit]:
    """Takes a plan that has been built. What the recipe records already stays, since only a person may change it."""
    for key, value in plan.found.options.items():
        # Once a recipe lists its fields, a file in no split is new.
        if plan.recipe.scenarios.get("unused" if key == "unsplit" else key) is None:
            yield ("domains", plan.domain, "scenarios", key), value


def mark_edits(plan: BuildPlan) -> Iterator[Edit]:
    """Takes a plan that has been built, and gives each position in its recipe a mark."""
    keys = {"leave_out", "aliases", "hand_authored"}
    before = plan.recipe.model_dump(include=keys, exclude_none=True)
    after: dict[str, Any] = (plan.found.recipe or plan.recipe).model_dump(include=keys, exclude_none=True)
    return ((("domains", plan.domain, key), value) for key, value in after.items() if value != before[key])


def marked_patches(plan: BuildPlan) -> dict[str, bytes]:
    """Takes a plan that has been built, and returns the files of the patches that lacked their marks."""
    patches = {name: plan.patches[name] for name in plan.found.holds}
    lacking = [name for name, patch in patches.items() if not (isinstance(patch, DeclaredPatch) and patch.holds)]
    return {name: rendered(plain(patches[name]), plan.found.holds[name]) for name in lacking}


def patches_with_more_context(plan: BuildPlan) -> dict[str, bytes]:
    """Returns the files of the patches whose lines could be taken for others, where context changes no result."""
    texts = {name: patch for name, patch in plan.patches.items() if patch.diff}
    if not texts:
        return {}
    pulled, upstream = pull_domain(plan, check_refs=False)
    widened: dict[str, Patch] = {}
    for file in files_in(run_mappings(plan, pulled, upstream.__getitem__)):
        own = {name: patch for name, patch in texts.items() if patch.file == file.name}
        for name, patch in list(own.items()):
            old = lines_of(text_of(file))
            if any(map(Lookalikes(old).of, (hunk.old for hunk in hunks(name, patch)))):
                ours = lines_of(patched(file, {name: patch}).data.decode())
                [new] = text_patches(plain(patch), old, ours) or [patch]
                wider = {name: new}
                with suppress(Conflict):  # Another patch may change the very lines that it would gain.
                    if patched(file, own | wider).data == patched(file, own).data:
                        own |= wider
                        widened |= wider
    return {name: rendered(patch, None) for name, patch in widened.items()}
