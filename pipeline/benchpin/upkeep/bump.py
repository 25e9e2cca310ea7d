"""Implements `benchpin bump`. It decides all in memory, then writes `params.yaml` once, so a rerun can finish it."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from benchpin.audit.findings import Finding
from benchpin.diff.result import Diff
from benchpin.disk import remove
from benchpin.disk.transaction import transaction
from benchpin.errors import BenchpinError, notify, some, suggest
from benchpin.params import PARAMS_FILE, Params
from benchpin.params.loading import Edit
from benchpin.params.model import require_reason
from benchpin.readers.yaml_format import read_yaml
from benchpin.release.assemble import Candidate
from benchpin.release.model import Release
from benchpin.upkeep.history import Place
from benchpin.upkeep.newest import Pin, Upstream
from benchpin.upkeep.next_version import Choice, next_version
from benchpin.upkeep.patching.conflicts import Choices, PatchConflict, Side, chosen_sides, settle
from benchpin.workspace import Workspace, check
from benchpin.workspace.acceptances import without_stale
from benchpin.workspace.builder_lock import BUILDER_LOCK
from benchpin.workspace.dist_folder import keep_only_this_version
from benchpin.workspace.fixtures_lock import LOCK
from benchpin.workspace.freshness import candidate_of
from benchpin.workspace.graph import GRAPH
from benchpin.workspace.patch_files import rendered
from benchpin.workspace.pins import resolve_ref
from benchpin.workspace.recording import fields_before_a_move
from benchpin.workspace.tools import dvc
from benchpin.workspace.versions.dvc_storage import DVC_LOCK, stages_missing_from_lock
from benchpin.workspace.yaml_edits import edited_params, params_as_written, with_edits


@dataclass
class Bump:
    source: str | None = None
    pin: Pin | None = None
    version: str = ""
    diff: Diff | None = None
    notes: list[str] = field(default_factory=list)
    """What it did to the workspace, and why."""
    errors: list[Finding] = field(default_factory=list)
    """The findings that keep it from finishing."""
    conflicts: list[PatchConflict] = field(default_factory=list)
    """While there are any, nothing is changed."""
    sides: dict[str, Side] = field(default_factory=dict)
    compares: str | None = None

    @property
    def is_finished(self) -> bool:
        return not (self.errors or self.conflicts)


def bump(
    root: Path,
    name: str | None = None,
    ref: str | None = None,
    *,
    base: str = "HEAD",
    compares: str | None = None,
    choices: Choices | None = None,
    is_unattended: bool = False,
) -> Bump:
    """Moves the pin of any source that is named, and finishes up. Before any release, it compares with `base`."""
    if compares is not None:
        require_reason(compares, "--compares")
    workspace = Workspace(root)
    outcome = Bump(name, compares=compares)
    edits = _move(workspace, name, ref, outcome) if name else []
    trial = with_edits(root, edits)
    plans = list(map(trial.pinned_plan, trial.domains))
    outcome.sides = chosen_sides(root, plans, choices or {})
    settlement = settle(workspace, plans, outcome.sides)
    if settlement.open:
        outcome.conflicts = settlement.open
        return outcome

    outcome.notes += settlement.notes
    plans = list(map(settlement.applied_to, plans))
    candidate = candidate_of(trial, plans)
    outcome.errors = [finding for finding in candidate.audit.findings if finding.blocks]
    if not outcome.errors:  # Or one who goes back to the old pin would miss what is dropped here.
        for domain in trial.readers_of(name) if name else trial.domains:
            for edit, lines in without_stale(params_as_written(root), candidate.audit, domain):
                edits.append(edit)
                outcome.notes += lines
        if (narrowed := with_edits(root, edits)).params != trial.params:
            candidate = replace(candidate, params=narrowed.params)

    choice = _choose_version(workspace, candidate, edits, base, outcome)
    if choice.lacks_storage and is_unattended:
        cause = "the last release cannot be had from DVC or built again here, so the version would be a guess"
        raise BenchpinError(cause, fix="give this job the DVC remote's credentials, or run `benchpin bump` by hand")
    holds = {name: mark for plan in plans for name, mark in plan.found.holds.items()}
    patches = {name: rendered(patch, holds.get(name)) if patch else None for name, patch in settlement.changed.items()}
    apply_and_build(root, [*edits, (("version",), outcome.version)], patches, is_finished=outcome.is_finished)
    return outcome


def _move(workspace: Workspace, name: str, ref: str | None, outcome: Bump) -> list[Edit]:
    if name not in workspace.params.sources:
        raise BenchpinError(f"unknown source {name!r}", file=PARAMS_FILE, fix=suggest(name, workspace.params.sources))
    upstream = Upstream(name, workspace.params.sources[name], workspace.root)
    if ref is None:
        pin = _newest(upstream, outcome)
    else:
        tag, commit = resolve_ref(workspace.root, name, upstream.source, ref)
        pin = Pin(commit, tag)
    outcome.pin = pin
    if upstream.source.hold:
        outcome.notes.append(f"{name} was named, so its hold did not apply; it stays: {upstream.source.hold}")
    edits: list[Edit] = [
        (("sources", name, "commit"), pin.commit),
        (("sources", name, "ref"), pin.ref),
        *fields_before_a_move(workspace, name, pin.commit),
        *_recipe_edits(workspace, upstream, pin, outcome),
    ]
    earlier = upstream.source.compares
    if earlier and earlier.commit != pin.commit:
        edits.append((("sources", name, "compares"), None))
    return edits


def _newest(upstream: Upstream, outcome: Bump) -> Pin:
    newest = upstream.newest()
    if doubt := newest.doubt(upstream.name):
        raise doubt
    outcome.notes += newest.notes
    if newest.place is Place.AFTER:
        return newest.pin
    notify(f"{upstream.name}: upstream has nothing newer than {upstream.pin}, so the pin stays")
    return upstream.pin


def _choose_version(workspace: Workspace, candidate: Candidate, edits: list[Edit], base: str, outcome: Bump) -> Choice:
    """Adds the maintainer's vouch to the edits, if one is given and needed."""

    def choose(*, may_lower: bool = False) -> Choice:
        params = with_edits(workspace.root, edits).params

        def release_as(version: str) -> Release:
            return candidate.release(str(outcome.pin or "now"), params.model_copy(update={"version": version}))

        return next_version(workspace, outcome.source, release_as, base, may_lower=may_lower)

    choice = choose()
    moves = choice.diff.doubted_moves if choice.diff else {}
    doubted = [name for name in moves if outcome.source in (name, None)]
    if outcome.compares and len(doubted) > 1:
        fix = "vouch for one at a time: `benchpin bump SOURCE REF --compares REASON`"
        raise BenchpinError(f"the moves of {some(doubted)} are in doubt", place="--compares", fix=fix)
    if outcome.compares and doubted:
        [name] = doubted
        vouch = {"since": moves[name], "commit": candidate.params.sources[name].commit}
        edits.append((("sources", name, "compares"), vouch | {"reason": outcome.compares.strip()}))
        # An earlier run of this bump may have set the major version that the doubt demanded.
        choice = choose(may_lower=choice.is_demanded and choice.version == workspace.params.version)
    outcome.version, outcome.diff = choice.version, choice.diff
    outcome.notes.append(f"the version is {choice.version}: {choice.reason}")
    outcome.notes += filter(None, [choice.warning])
    if outcome.compares and not doubted:
        outcome.notes.append(f"--compares is not recorded, since no move of {outcome.source or 'a pin'} is in doubt")
    elif choice.diff and choice.diff.scores_compare is None and set(doubted) - choice.diff.vouched.keys():
        outcome.notes.append("if you have read upstream's change, and it moves no score, add `--compares REASON`")
    return choice


def _recipe_edits(workspace: Workspace, upstream: Upstream, pin: Pin, outcome: Bump) -> Iterator[Edit]:
    recipes = params_as_written(workspace.root)["domains"] or {}
    with upstream.at(pin.commit) as snapshot:
        for domain in workspace.readers_of(upstream.name):
            recipe = recipes[domain]
            is_read = partial(_reads, workspace.params, domain, upstream.name)
            family = workspace.plan(domain).family
            if changes := family.recipe_changes(domain, recipe, is_read, lambda path: bool(snapshot.entries(path))):
                outcome.notes.append(f"{domain}: the recipe now follows upstream's layout at {pin}")
                yield from ((("domains", domain, key), value) for key, value in changes.items())


def _reads(params: Params, domain: str, source: str, mapping: dict[str, Any]) -> bool:
    is_chosen = not mapping.get("route") or params.routes[mapping["route"]] == source
    return is_chosen and (mapping.get("source") or params.domains[domain].source) == source


def apply_and_build(root: Path, edits: list[Edit], patches: Mapping[str, bytes | None], *, is_finished: bool) -> None:
    before = (root / PARAMS_FILE).read_bytes()
    changes = {PARAMS_FILE: edited_params(root, edits).encode(), **patches}
    try:
        with transaction(root, [changes], generated=(DVC_LOCK, LOCK, BUILDER_LOCK)):
            _build(root, is_finished=is_finished)
    except BaseException:
        if (root / PARAMS_FILE).read_bytes() == before:
            _restore_outputs(root)
        else:
            notify(f"the bump failed, and stays, since {PARAMS_FILE} was edited meanwhile; run it again to finish")
        raise


def _build(root: Path, *, is_finished: bool) -> None:
    _remove_broken_dvc_lock(root)
    notify("running `dvc repro`")
    if not is_finished:
        dvc(root, "repro", "build")  # So that the findings can be looked up.
        remove(Workspace(root).report)
        return
    dvc(root, "repro")
    workspace = Workspace(root)
    keep_only_this_version(workspace)  # `publish` does not run where DVC has its outputs from an earlier run.
    check.record_the_outputs(workspace)


def _remove_broken_dvc_lock(root: Path) -> None:
    """A kill or a merge can leave one that DVC cannot read. Its stages then all run again."""
    try:
        is_whole = not (root / DVC_LOCK).exists() or "stages" in read_yaml((root / DVC_LOCK).read_bytes(), DVC_LOCK)
    except (BenchpinError, TypeError):
        is_whole = False
    if not is_whole:
        remove(root / DVC_LOCK)


def _restore_outputs(root: Path) -> None:
    with suppress(BenchpinError):
        dvc(root, "checkout", "--force", GRAPH)
        keep_only_this_version(Workspace(root))
    notify("the bump failed, and was undone")
    with suppress(BenchpinError):
        if stale := stages_missing_from_lock(root):
            notify(f"note: DVC's cache could not restore the outputs of {some(stale)}; `dvc repro` builds them again")
