"""Implements `benchpin bump`. It decides all in memory, then writes `params.yaml` once, so a rerun can finish it."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from benchpin.audit.findings import Finding
from benchpin.build.domain import build_at_pins, run_mappings
from benchpin.build.patching import IdlePatch, apply_patches
from benchpin.build.plan import BuildPlan
from benchpin.build.pull import pull_domain
from benchpin.build.records import BuildRecord
from benchpin.diff.changes import Diff
from benchpin.errors import BenchpinError, notify, suggest
from benchpin.params import PARAMS_FILE, Params
from benchpin.params.values import require_reason
from benchpin.release.assemble import assemble
from benchpin.release.model import Release
from benchpin.sources.origin import RefMoved
from benchpin.upkeep.applying import apply_and_build
from benchpin.upkeep.newest import Pin, Upstream
from benchpin.upkeep.next_version import Choice, next_version
from benchpin.workspace import Workspace
from benchpin.workspace.acceptances import audit_with_params
from benchpin.workspace.pins import resolve_ref
from benchpin.workspace.recording import fields_before_a_move
from benchpin.workspace.stale_acceptances import without_stale
from benchpin.workspace.tools import is_committed
from benchpin.workspace.trial import params_as_written, with_edits
from benchpin.workspace.yaml_edits import Edit


@dataclass
class Bump:
    source: str
    pin: Pin
    version: str = ""
    diff: Diff | None = None
    notes: list[str] = field(default_factory=list)
    """What it did to the workspace, and why."""
    errors: list[Finding] = field(default_factory=list)
    """The findings that keep it from finishing."""


def bump(root: Path, name: str, ref: str | None = None, *, base: str = "HEAD", compares: str | None = None) -> Bump:
    """Moves a pin, and does all that follows up to the commit. Before any release, it compares with `base`."""
    if compares is not None:
        require_reason(compares, "--compares")
    workspace = Workspace(root)
    if name not in workspace.params.sources:
        raise BenchpinError(f"unknown source {name!r}", file=PARAMS_FILE, fix=suggest(name, workspace.params.sources))
    upstream = Upstream(name, workspace.params.sources[name], root)
    outcome = _started(upstream, root, ref)
    edits: list[Edit] = [
        (("sources", name, "commit"), outcome.pin.commit),
        (("sources", name, "ref"), outcome.pin.ref),
        *fields_before_a_move(workspace, name, outcome.pin.commit),
        *_recipe_edits(workspace, upstream, outcome),
        *_edits_for_moved_branches(workspace, outcome),
    ]
    earlier = upstream.source.compares
    if earlier and earlier.commit != outcome.pin.commit:
        edits.append((("sources", name, "compares"), None))

    trial = with_edits(root, edits)
    plans = [replace(trial.pinned_plan(domain), tolerated=(IdlePatch,)) for domain in trial.domains]
    built, fixtures = build_at_pins(plans)
    taken = [patch for plan in plans for patch in _taken_by_upstream(workspace, plan, built[plan.domain])]
    outcome.notes += [f"dropped {patch}, since upstream has what it would give" for patch in taken]
    audit = audit_with_params(trial.params, built, fixtures, trial.registry)
    outcome.errors = [finding for finding in audit.findings if finding.blocks]
    if not outcome.errors:  # Or one who goes back to the old pin would miss what is dropped here.
        for domain in trial.readers_of(name):
            for edit, lines in without_stale(params_as_written(root), audit, domain):
                edits.append(edit)
                outcome.notes += lines
        if (narrowed := with_edits(root, edits)).params != trial.params:
            trial = narrowed
            audit = audit_with_params(trial.params, built, fixtures, trial.registry)

    def choose_version(*, may_lower: bool = False) -> Choice:
        params = with_edits(root, edits).params

        def release_as(version: str) -> Release:
            versioned = params.model_copy(update={"version": version})
            return assemble(versioned, built, fixtures, audit.issues(), label=str(outcome.pin))

        return next_version(workspace, name, release_as, base, may_lower=may_lower)

    choice = choose_version()
    since = choice.diff.doubted_moves.get(name) if choice.diff else None
    if compares and since:
        vouch = {"since": since, "commit": outcome.pin.commit, "reason": compares.strip()}
        edits.append((("sources", name, "compares"), vouch))
        # An earlier run of this bump may have set the major version that the doubt demanded.
        choice = choose_version(may_lower=choice.is_demanded and choice.version == workspace.params.version)
    outcome.version, outcome.diff = choice.version, choice.diff
    outcome.notes += [f"the version is {choice.version}: {choice.reason}", *_notes_on_doubt(outcome, compares)]
    apply_and_build(root, [*edits, (("version",), outcome.version)], taken, is_finished=not outcome.errors)
    return outcome


def _taken_by_upstream(before: Workspace, plan: BuildPlan, built: BuildRecord) -> list[str]:
    """Returns the patches that change nothing at the new pin. Each must have changed something at the old one."""
    idle = sorted(plan.patches.keys() - {patch.name for patch in built.record.patches})
    if idle:
        old = replace(before.plan(plan.domain), patches={name: plan.patches[name] for name in idle})
        pulled, files = pull_domain(old, check_refs=False)
        apply_patches(old, run_mappings(old, pulled, files.__getitem__))  # It refuses one that is idle there too.
    if uncommitted := [name for name in idle if not is_committed(before.root, name)]:
        fix = "commit it, so that git keeps its reason; or delete it yourself"
        raise BenchpinError("upstream has taken this fix, so the bump would delete it", file=uncommitted[0], fix=fix)
    return idle


def _notes_on_doubt(outcome: Bump, compares: str | None) -> Iterator[str]:
    diff = outcome.diff
    if diff is None or outcome.source not in diff.doubted_moves:
        if compares:
            yield f"--compares is not recorded, since no move of {outcome.source} is in doubt"
    elif diff.scores_compare is None and outcome.source not in diff.vouched:
        yield "if you have read upstream's change, and it moves no score, add `--compares REASON`"


def _started(upstream: Upstream, root: Path, ref: str | None) -> Bump:
    outcome = Bump(upstream.name, upstream.pin)
    if ref is not None:
        tag, commit = resolve_ref(root, upstream.name, upstream.source, ref)
        outcome.pin = Pin(commit, tag)
    elif (newest := upstream.newest()).is_news:
        outcome.pin = newest.pin
    else:
        notify(f"{upstream.name}: upstream has nothing newer than {upstream.pin}, so the pin stays")
        outcome.notes += newest.notes
    if upstream.source.hold:
        outcome.notes.append(f"{upstream.name} was named, so its hold did not apply; it stays: {upstream.source.hold}")
    return outcome


def _recipe_edits(workspace: Workspace, upstream: Upstream, outcome: Bump) -> Iterator[Edit]:
    recipes = params_as_written(workspace.root)["domains"] or {}
    with upstream.at(outcome.pin.commit) as snapshot:
        for domain in workspace.readers_of(upstream.name):
            recipe = recipes[domain]
            is_read = partial(_reads, workspace.params, domain, upstream.name)
            family = workspace.plan(domain).family
            if changes := family.recipe_changes(domain, recipe, is_read, lambda path: bool(snapshot.entries(path))):
                outcome.notes.append(f"{domain}: the recipe now follows upstream's layout at {outcome.pin}")
                yield from ((("domains", domain, key), value) for key, value in changes.items())


def _reads(params: Params, domain: str, source: str, mapping: dict[str, Any]) -> bool:
    is_chosen = not mapping.get("route") or params.routes[mapping["route"]] == source
    return is_chosen and (mapping.get("source") or params.domains[domain].source) == source


def _edits_for_moved_branches(workspace: Workspace, outcome: Bump) -> Iterator[Edit]:
    """No pull takes a ref that has moved, so two sources that follow branches would each block the other's bump."""
    for name, source in workspace.params.sources.items():
        if name == outcome.source or not source.ref or not workspace.readers_of(name):
            continue
        # Any fault is for the pull to report.
        with suppress(BenchpinError), Upstream(name, source, workspace.root).at(source.commit) as snapshot:
            try:
                snapshot.origin.check_ref()
            except RefMoved:
                if source.ref not in snapshot.origin.tags():
                    outcome.notes.append(f"{name}: it keeps its commit and loses `ref`, since {source.ref} has moved")
                    yield ("sources", name, "ref"), None
