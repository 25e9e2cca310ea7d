"""Implements `benchpin bump`. It decides all in memory, then writes `params.yaml` once, so a rerun can finish it."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from benchpin.audit.findings import Finding
from benchpin.build.domain import run_mappings
from benchpin.build.patching import IdlePatch, apply_patches
from benchpin.build.plan import BuildPlan
from benchpin.build.pull import pull_domain
from benchpin.build.records import BuildRecord
from benchpin.diff.changes import Diff
from benchpin.diff.compare import compare
from benchpin.disk import remove
from benchpin.disk.transaction import transaction
from benchpin.errors import BenchpinError, notify, some, suggest
from benchpin.params import PARAMS_FILE, Params, parse_params
from benchpin.params.loading import Edit
from benchpin.params.model import require_reason
from benchpin.readers.yaml_format import read_yaml
from benchpin.release.assemble import Candidate
from benchpin.release.model import Release
from benchpin.sources.network import Unreachable
from benchpin.upkeep.history import Place
from benchpin.upkeep.newest import Pin, Upstream
from benchpin.workspace import Workspace, check
from benchpin.workspace.acceptances import without_stale
from benchpin.workspace.builder_lock import BUILDER_LOCK
from benchpin.workspace.fixtures_lock import LOCK
from benchpin.workspace.graph import GRAPH
from benchpin.workspace.pins import resolve_ref
from benchpin.workspace.recording import fields_before_a_move
from benchpin.workspace.tools import dvc, git_blob, is_committed
from benchpin.workspace.versions import tags
from benchpin.workspace.versions.dvc_storage import DVC_LOCK, stages_missing_from_lock
from benchpin.workspace.versions.numbering import highest_up_to, lowest_version, numbers, raised
from benchpin.workspace.versions.revisions import committed_release
from benchpin.workspace.yaml_edits import edited_params, params_as_written, with_edits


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
    ]
    earlier = upstream.source.compares
    if earlier and earlier.commit != outcome.pin.commit:
        edits.append((("sources", name, "compares"), None))

    trial = with_edits(root, edits)
    plans = [replace(trial.pinned_plan(domain), tolerated=(IdlePatch,)) for domain in trial.domains]
    candidate = Candidate.at_pins(trial.params, plans, trial.registry)
    taken = [patch for plan in plans for patch in _taken_by_upstream(workspace, plan, candidate.built[plan.domain])]
    outcome.notes += [f"dropped {patch}, since upstream has what it would give" for patch in taken]
    outcome.errors = [finding for finding in candidate.audit.findings if finding.blocks]
    if not outcome.errors:  # Or one who goes back to the old pin would miss what is dropped here.
        for domain in trial.readers_of(name):
            for edit, lines in without_stale(params_as_written(root), candidate.audit, domain):
                edits.append(edit)
                outcome.notes += lines
        if (narrowed := with_edits(root, edits)).params != trial.params:
            candidate = replace(candidate, params=narrowed.params)

    def choose_version(*, may_lower: bool = False) -> Choice:
        params = with_edits(root, edits).params

        def release_as(version: str) -> Release:
            return candidate.release(str(outcome.pin), params.model_copy(update={"version": version}))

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
    else:
        newest = upstream.newest()
        if doubt := newest.doubt(upstream.name):
            raise doubt
        outcome.notes += newest.notes
        if newest.place is Place.AFTER:
            outcome.pin = newest.pin
        else:
            notify(f"{upstream.name}: upstream has nothing newer than {upstream.pin}, so the pin stays")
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


def apply_and_build(root: Path, edits: list[Edit], patches_to_drop: list[str], *, is_finished: bool) -> None:
    before = (root / PARAMS_FILE).read_bytes()
    changes = {PARAMS_FILE: edited_params(root, edits).encode(), **dict.fromkeys(patches_to_drop)}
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
        return
    dvc(root, "repro")
    workspace = Workspace(root)
    check.record(workspace, workspace.domains)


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
    notify("the bump failed, and was undone")
    with suppress(BenchpinError):
        if stale := stages_missing_from_lock(root):
            notify(f"note: DVC's cache could not restore the outputs of {some(stale)}; `dvc repro` builds them again")


class Choice(NamedTuple):
    version: str
    diff: Diff | None
    reason: str
    is_demanded: bool = True


def next_version(
    workspace: Workspace, source: str, release_as: Callable[[str], Release], base: str, *, may_lower: bool = False
) -> Choice:
    """`workspace` is as it was before the bump, and `release_as` assembles the new data under a version."""
    committed = _params_at(workspace, base)
    floor = workspace.params.version
    new = release_as(floor)
    if committed and source in committed.sources and source in new.manifest.sources:
        pinned = workspace.params.sources[source].commit
        if pinned not in (committed.sources[source].commit, new.manifest.pinned_commit(source)):
            floor = committed.version  # This bump replaces one that was never committed, and so its version too.
    released = tags.released(workspace.root, workspace.params.name)
    if last := highest_up_to(released, floor):
        choice = _since_release(workspace, release_as, released, last)
    elif committed:
        choice = _since_commit(workspace, new, committed.version, base)
    else:
        choice = Choice(floor, None, "nothing is released or committed, so there is nothing to compare with")
    if numbers(floor) > numbers(choice.version) and not may_lower:
        reason = f"it was that already, and the change asks only for {choice.version}"
        return Choice(floor, choice.diff, reason, is_demanded=False)
    return choice


def _since_release(
    workspace: Workspace, release_as: Callable[[str], Release], released: dict[str, tags.Tag], last: str
) -> Choice:
    new = release_as(last)
    if new.digest == released[last].digest:
        return Choice(last, Diff(last, new.label, in_both=sorted(new.domains)), "the bytes are those of that release")
    version, diff = lowest_version(workspace, new, released, last)
    return Choice(version, diff, _reason(diff))


def _since_commit(workspace: Workspace, new: Release, version: str, base: str) -> Choice:
    try:
        diff = compare(committed_release(workspace.root, base, f"the unreleased {version}"), new, workspace.registry)
    except Unreachable:
        raise
    except BenchpinError as error:
        return Choice(version, None, f"nothing is released, and what is committed does not build ({error.summary})")
    if not diff.pins:
        return Choice(version, diff, "nothing is released, and no pin has moved since the last commit")
    return Choice(raised(version, diff.demands), diff, _reason(diff))


def _reason(diff: Diff) -> str:
    if diff.scores_compare is None:
        cause = "upstream's scoring code changed" if diff.upstream_code else diff.doubts[0]
        return f"a major version, since it is not known whether scores compare with those of {diff.old}: {cause}"
    if diff.bump == "none":
        return f"a patch version, since the bytes differ from those of {diff.old}, though not in meaning"
    return f"a {diff.bump} version, as the change since {diff.old} demands"


def _params_at(workspace: Workspace, revision: str) -> Params | None:
    try:
        return parse_params(git_blob(workspace.root, f"{revision}:./{PARAMS_FILE}"))
    except BenchpinError:
        return None
