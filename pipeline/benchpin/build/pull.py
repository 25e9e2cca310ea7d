"""Fetches the upstream files of one domain, with the evidence of where they came from."""

import base64
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from benchpin.build.plan import BuildPlan, PlannedMapping, in_recipe
from benchpin.build.records import Evidence, PullRecord, Selection
from benchpin.errors import BadData, BenchpinError, notify, some
from benchpin.formats.names import LICENSE_FILES, usual_license_file
from benchpin.formats.v1 import Input, SourceRecord
from benchpin.params import PARAMS_FILE
from benchpin.readers.paths import is_glob, matching
from benchpin.sources.git_objects import EXECUTABLE
from benchpin.sources.snapshot import Snapshot, open_snapshot


def pull_domain(
    plan: BuildPlan, archive: Path | None = None, check_refs: bool = True, check_leave_out: bool = True
) -> tuple[PullRecord, dict[str, bytes]]:
    """The record, and the files by the names that they are stored under. `archive` stands in for every source."""
    pulled = PullRecord(
        format_version=2, fingerprint=plan.pull_fingerprint, evidence={}, inputs={}, selections=[], watched={}
    )
    selections: dict[int, Selection] = {}
    files: dict[str, bytes] = {}
    left_out: set[str] = set()
    for name, source in plan.params.sources_of(plan.domain).items():
        with (
            _offering_other_routes(plan, name),
            open_snapshot(name, source, plan.registry.workspace, archive) as snapshot,
        ):
            if check_refs:
                snapshot.origin.check_ref()
            if error := layout_error(plan, snapshot):
                raise error
            with in_recipe(plan.domain, "files"):
                own = {at: each for at, each in enumerate(plan.mappings) if each.source == name}
                selections |= {at: _select(plan, snapshot, each, left_out) for at, each in own.items()}
            groups = (paths for at in own for paths in (selections[at].paths, *selections[at].extras.values()))
            blobs = snapshot.read(sorted({path for paths in groups for path in paths}))
            if name == plan.recipe.source:
                pulled.watched = _watched(plan, snapshot)
            pulled.evidence[name] = _evidence(snapshot)
        pulled.inputs[name] = {path: Input.pulled(path, *blob) for path, blob in blobs.items()}
        files |= {pulled.stored_name(name, path): blob.data for path, blob in blobs.items()}
    unused = [each.file for each in plan.recipe.leave_out if each.file and each.file not in left_out]
    if unused and check_leave_out:
        with in_recipe(plan.domain, "leave_out"):
            raise BenchpinError(f"{unused[0]} is no upstream file of this domain", fix="correct it, or remove it")
    pulled.selections = [selections[position] for position in sorted(selections)]
    return pulled, files


def layout_error(plan: BuildPlan, snapshot: Snapshot) -> BenchpinError | None:
    """Lets the family say why a file is missing, where it knows that upstream changed its layout."""
    for each in plan.mappings:
        path = each.mapping.path
        if each.source == snapshot.name and path and not is_glob(path) and not snapshot.entries(path):
            advice = plan.family.advice(plan.domain, path, lambda other: bool(snapshot.entries(other)))
            if advice:
                return BenchpinError(advice[0], file=f"{snapshot.name}:{path}", fix=advice[1])
    return None


def _select(plan: BuildPlan, snapshot: Snapshot, planned: PlannedMapping, left_out: set[str]) -> Selection:
    def paths(pattern: str, dotfiles: bool = False) -> list[str]:
        return list(snapshot.entries(pattern, dotfiles)) if is_glob(pattern) else [pattern]

    mapping = planned.mapping
    origin = f"{snapshot.name}:{planned.label}"
    if mapping.path:
        main = paths(mapping.path, plan.format.takes_dotfiles(mapping.model_dump()))
        hidden = set(paths(mapping.path, dotfiles=True)) - set(main)
    else:
        main = snapshot.config_paths(mapping.config or "", mapping.split)
        hidden = set()
    for each in plan.recipe.leave_out:
        if each.file and (named := set(matching(each.file, [*main, *hidden], dotfiles=True))):
            left_out.add(each.file)
            main = [path for path in main if each.line or path not in named]
            hidden = hidden - named
    if hidden:
        notify(f"note: {origin} has steps, so it passes over the hidden {some(sorted(hidden), 3)}")
    if not main:
        cause = f"nothing matches at commit {snapshot.source.commit[:12]}"
        raise BenchpinError(cause, file=origin, fix="correct the recipe's `from`, or move the pin")
    if ignores := matching("**/.dvcignore", main, dotfiles=True):
        cause = "DVC allows no file of this name inside what it tracks"
        raise BadData(cause, file=f"{snapshot.name}:{ignores[0]}", fix="leave it out with `leave_out`")
    extras = {name: paths(pattern) for name, pattern in sorted(mapping.extras.items())}
    executables = [path for path in main if snapshot.proof == "git" and snapshot.file(path).mode == EXECUTABLE]
    return Selection(paths=main, extras=extras, executables=executables)


def _watched(plan: BuildPlan, snapshot: Snapshot) -> dict[str, str]:
    for pattern in plan.recipe.watch or []:
        if not snapshot.entries(pattern):
            with in_recipe(plan.domain, "watch"):
                raise BenchpinError(f"nothing matches {pattern}", fix="name where upstream's scoring code is now")
    return dict(sorted((path, each.oid) for pattern in plan.watch for path, each in snapshot.entries(pattern).items()))


def _evidence(snapshot: Snapshot) -> Evidence:
    source = snapshot.source
    path = source.license_file
    if not path and not source.license_from:
        path = usual_license_file(snapshot.entries)
    if not (path or source.license or source.license_from):
        raise BenchpinError(
            f"the source has no licence: upstream has none of {', '.join(LICENSE_FILES)}",
            file=PARAMS_FILE,
            place=f"sources.{snapshot.name}",
            fix="state it with `license: SPDX-ID`, or name its text with `license_file: PATH`",
        )
    blob = snapshot.read([path])[path] if path else None
    text = Input.pulled(path, *blob) if path and blob else None
    return Evidence(
        source=SourceRecord.model_validate(source.model_dump() | {"proof": snapshot.proof, "license_text": text}),
        objects={oid: base64.b64encode(data).decode() for oid, data in snapshot.evidence().items()},
        listing=snapshot.listing() if snapshot.proof == "listing" else None,
        license=base64.b64encode(blob.data).decode() if blob else None,
    )


@contextmanager
def _offering_other_routes(plan: BuildPlan, source: str) -> Iterator[None]:
    try:
        yield
    except BenchpinError as error:
        recipe = plan.params.domains[plan.domain]
        routes = {each.route for each in recipe.files if each.route and plan.params.routes[each.route] == source}
        others = {(each.route, recipe.source_of(each)) for each in recipe.files if each.route in routes}
        for route, other in sorted(others):
            if other != source:
                error.fix += f"\nor read {other} instead: in {PARAMS_FILE}, set `{route}: {other}` under `routes`"
        raise
