"""Fetches the upstream files of one domain, with the evidence of where they came from."""

import base64
import json
import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from benchpin.build.plan import BuildPlan, PlannedMapping, in_recipe
from benchpin.build.records import Evidence, PullRecord, Selection, in_base64
from benchpin.errors import BadData, BenchpinError, notify, some
from benchpin.formats.manifest import Input, SourceRecord
from benchpin.formats.names import LICENSE_FILES, usual_license_file
from benchpin.params import PARAMS_FILE, Params
from benchpin.patches.change import BadPatch, Conflict
from benchpin.readers.paths import is_glob, matching
from benchpin.sources.archive import NotArchived
from benchpin.sources.git_objects import EXECUTABLE, NOT_FILES, TreeEntry
from benchpin.sources.hub_configs import SETTINGS, unfollowed_key
from benchpin.sources.licence_files import licence_files, mapping_of_licence
from benchpin.sources.snapshot import Snapshot, open_snapshot, published_url


def pull_domain(
    plan: BuildPlan, archive: Path | None = None, *, check_refs: bool = True, check_leave_out: bool = True
) -> tuple[PullRecord, dict[str, bytes]]:
    """Returns the record, and the files by the names they are stored under. `archive` stands in for every source."""
    pulled = PullRecord(
        format_version=2, fingerprint=plan.pull_fingerprint, evidence={}, inputs={}, selections=[], watched={}
    )
    selections: dict[int, Selection] = {}
    files: dict[str, bytes] = {}
    left_out: set[str] = set()
    for name, source in plan.params.sources_of(plan.domain).items():
        with (
            offering_other_route(plan.params, plan.domain, name),
            open_snapshot(name, source, plan.registry.workspace, archive) as snapshot,
        ):
            if check_refs:
                snapshot.origin.check_ref()
            if error := missing_file_error(plan, snapshot):
                raise error
            paths: set[str] = set()
            with in_recipe(plan.domain, "files"):
                for position, planned in enumerate(plan.mappings):
                    if planned.source == name:
                        selections[position] = _select(plan, snapshot, planned, left_out)
                        paths.update(selections[position].paths, *selections[position].extras.values())
            blobs = snapshot.read(sorted(paths))
            if name == plan.recipe.source:
                _add_watched(plan, snapshot, pulled, paths)
            watched = pulled.watched if name == plan.recipe.source else {}
            pulled.evidence[name] = _evidence(snapshot, paths, watched)
            if paths and not (watched and pulled.has_all_watched):
                pulled.evidence[name].contents = snapshot.contents()
            if snapshot.has_only_what_was_taken:
                check_leave_out = False
            if plan.is_current and not snapshot.is_archived:
                _check_licences_ship(plan, snapshot, paths)
        pulled.inputs[name] = {path: Input.pulled(path, *blob) for path, blob in blobs.items()}
        files |= {pulled.stored_name(name, path): blob.data for path, blob in blobs.items()}
    unused = [entry.file for entry in plan.recipe.leave_out if entry.file and entry.file not in left_out]
    if unused and check_leave_out:
        with in_recipe(plan.domain, "leave_out"):
            raise BenchpinError(f"{unused[0]} is no upstream file of this domain", fix="correct it, or remove it")
    pulled.selections = [selections[position] for position in sorted(selections)]
    return pulled, files


def missing_file_error(plan: BuildPlan, snapshot: Snapshot) -> BenchpinError | None:
    """Lets the family say why a file is missing, where it knows that upstream changed its layout."""
    for planned in plan.mappings:
        path = planned.mapping.path
        if planned.source != snapshot.name or not path or is_glob(path) or snapshot.entries(path):
            continue
        if advice := plan.family.advice(plan.domain, path, lambda other: bool(snapshot.entries(other))):
            cause, fix = advice
            return BenchpinError(cause, file=f"{snapshot.name}:{path}", fix=fix)
    return None


def _select(plan: BuildPlan, snapshot: Snapshot, planned: PlannedMapping, left_out: set[str]) -> Selection:
    """Returns the paths that a mapping takes. Each `leave_out` pattern that matches one is added to `left_out`."""

    def paths(pattern: str, *, dotfiles: bool = False) -> list[str]:
        return list(snapshot.entries(pattern, dotfiles=dotfiles)) if is_glob(pattern) else [pattern]

    mapping = planned.mapping
    origin = f"{snapshot.name}:{planned.label}"
    if mapping.path and mapping.optional and not snapshot.entries(mapping.path):
        return Selection(paths=[], extras={})
    if mapping.path:
        main = paths(mapping.path, dotfiles=plan.format.has_sources and planned.is_copy)
        hidden = set(paths(mapping.path, dotfiles=True)) - set(main)
    else:
        if error := unfollowed_key(snapshot.settings(), mapping.config or ""):
            error.file = f"{snapshot.name}:{error.file}"
            plan.refuse(error)
        main = snapshot.config_paths(mapping.config or "", mapping.split)
        hidden = set()
    for entry in plan.recipe.leave_out:
        if not entry.file:
            continue
        if matched := set(matching(entry.file, [*main, *hidden], dotfiles=True)):
            left_out.add(entry.file)
            hidden -= matched
            if not entry.line:
                main = [path for path in main if path not in matched]
    if hidden:
        notify(f"note: {origin} has steps, so it skips the hidden {some(sorted(hidden), 3)}")
    if not (main or mapping.optional):
        cause = f"nothing matches at commit {snapshot.source.commit[:12]}"
        raise BenchpinError(cause, file=origin, fix="correct the recipe's `from`, or move the pin")
    if ignores := matching("**/.dvcignore", main, dotfiles=True):
        cause = "DVC allows no file of this name inside what it tracks"
        raise BadData(cause, file=f"{snapshot.name}:{ignores[0]}", fix="leave it out with `leave_out`")
    extras = {name: paths(pattern) for name, pattern in sorted(mapping.extras.items())}
    executables = [path for path in main if snapshot.proof == "git" and snapshot.file(path).mode == EXECUTABLE]
    return Selection(paths=main, extras=extras, executables=executables)


def _add_watched(plan: BuildPlan, snapshot: Snapshot, pulled: PullRecord, taken: set[str]) -> None:
    """Records the blob id of each file of upstream's scoring code."""
    for pattern in [] if snapshot.has_only_what_was_taken else plan.recipe.watch or []:
        modes = {entry.mode for entry in snapshot.entries(pattern).values()}
        if not modes or not modes.isdisjoint(NOT_FILES):
            cause = f"{pattern} names a folder, a link or a submodule" if modes else f"nothing matches {pattern}"
            with in_recipe(plan.domain, "watch"):
                raise BenchpinError(cause, fix="name the files of upstream's scoring code, as in `src/**`")
    entries: dict[str, TreeEntry] = {}
    for pattern in plan.watch:
        if snapshot.is_folder and is_glob(pattern):  # Its matches would be published, so `contents` stands for them.
            pulled.has_all_watched = False
            continue
        try:
            entries |= snapshot.entries(pattern)
        except NotArchived:  # An earlier benchpin, which watched less, wrote this archive.
            pulled.has_all_watched = False
    paths = plan.scoring_code(entries, taken)
    pulled.watched = {path: entries[path].oid for path in paths if entries[path].mode not in NOT_FILES}


def license_path(snapshot: Snapshot) -> str | None:
    """Returns the file that holds a source's own licence text, if it has one."""
    source = snapshot.source
    if source.license_file or source.license_from:
        return source.license_file
    return usual_license_file(snapshot.entries)


def licences_left_behind(snapshot: Snapshot, paths: Collection[str]) -> list[str]:
    """Returns the licence files that bear on these files, and are neither among them nor the source's own."""
    found = licence_files(snapshot, paths, in_any_form=True) if paths else []
    return [path for path in found if path not in paths and path != license_path(snapshot)]


def _check_licences_ship(plan: BuildPlan, snapshot: Snapshot, paths: set[str]) -> None:
    """A recipe ships only what it names, and upstream may have added a licence since it was written."""
    if left := licences_left_behind(snapshot, paths):
        source = {} if snapshot.name == plan.recipe.source else {"source": snapshot.name}
        mappings = " and ".join(json.dumps(mapping_of_licence(path) | source) for path in left)
        raise BenchpinError(
            "this licence may bear on the data, and the recipe does not ship it",
            file=f"{snapshot.name}:{some(left)}",
            fix=f"read it; then, with this commit pinned, add {mappings} to domains.{plan.domain}.files",
        )


def _evidence(snapshot: Snapshot, paths: set[str], watched: Collection[str]) -> Evidence:
    source = snapshot.source
    path = license_path(snapshot)
    if not (path or source.license or source.license_from):
        raise BenchpinError(
            f"the source has no licence: upstream has none of {', '.join(LICENSE_FILES)}",
            file=PARAMS_FILE,
            place=f"sources.{snapshot.name}",
            fix="state it with `license: SPDX-ID`, or name its text with `license_file: PATH`",
        )
    blob = snapshot.read([path])[path] if path else None
    text = Input.pulled(path, *blob) if path and blob else None
    recorded = {"url": published_url(source.url), "proof": snapshot.proof, "license_text": text}
    objects = snapshot.evidence()
    taken = None
    if snapshot.is_folder:
        card = [name for name in SETTINGS if source.type == "hub" and snapshot.entries(name)]
        taken = {each: snapshot.file(each) for each in sorted({*paths, *watched, *card, *filter(None, [path])})}
        objects = {oid: data for oid, data in objects.items() if oid not in snapshot.trees.used}
    return Evidence(
        source=SourceRecord.model_validate(source.model_dump() | recorded),
        objects=in_base64(objects),
        listing=snapshot.listing() if snapshot.proof == "listing" else None,
        license=base64.b64encode(blob.data).decode() if blob else None,
        taken=taken,
        configs=snapshot.configs,
    )


def route_offer(params: Params, domain: str, failed_source: str | None = None) -> str | None:
    """Returns words and a command that do without the failed source. With None, any routed source may be at fault."""
    recipe = params.domains[domain]
    always_read = {recipe.source_of(mapping) for mapping in recipe.files if not mapping.route}
    choices = {(mapping.route, recipe.source_of(mapping)) for mapping in recipe.files if mapping.route}
    for route, other in sorted(choices):
        chosen = params.routes[route]
        if other != chosen and chosen not in always_read and failed_source in (None, chosen):
            return (
                f"or, if only {chosen} is at fault, do without it: "
                f"this sets {route}: {other} in {PARAMS_FILE}, and finishes the release\n"
                f"  {_command(route, other)}"
            )
    return None


@contextmanager
def offering_other_route(params: Params, domain: str, source: str | None = None) -> Iterator[None]:
    """Ends any error's fix with that offer. Without `source`, the error's file may name the one at fault."""
    try:
        yield
    except (BadPatch, Conflict):
        raise
    except BenchpinError as error:
        named = error.file.partition(":")[0]
        if offer := route_offer(params, domain, source or (named if named in params.sources else None)):
            error.fix += f"\n{offer}"
        raise


def _command(route: str, source: str) -> str:
    # Whoever runs `scripts/repro` has no benchpin on the PATH, so that script says how it was called.
    if script := os.environ.get("BENCHPIN_REPRO_SCRIPT"):
        return f"{script} --route {route} {source}"
    return f"benchpin route {route} {source} && dvc repro"
