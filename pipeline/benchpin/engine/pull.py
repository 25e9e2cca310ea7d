"""Fetches the upstream files of one domain, with the evidence of where they came from."""

import base64
from collections.abc import Iterator
from contextlib import contextmanager

from benchpin.engine.plan import BuildPlan, PlannedMapping, in_recipe
from benchpin.errors import BenchpinError
from benchpin.params import PARAMS_FILE
from benchpin.paths import is_glob
from benchpin.provenance.receipts import Evidence, Input, Pulled, Selection, SourceRecord
from benchpin.sources.snapshot import Snapshot, open_snapshot

_LICENSE_FILES = ("LICENSE", "LICENSE.md", "LICENSE.txt", "LICENCE", "COPYING")


def pull_domain(plan: BuildPlan) -> tuple[Pulled, dict[str, bytes]]:
    """The record, and the files by the names that they are stored under."""
    pulled = Pulled(format_version=1, evidence={}, inputs={}, selections=[])
    selections: dict[int, Selection] = {}
    files: dict[str, bytes] = {}
    for name, source in plan.params.sources_of(plan.domain).items():
        with _offering_other_routes(plan, name), open_snapshot(name, source, plan.toolbox.workspace) as snapshot:
            snapshot.check_ref()
            with in_recipe(plan.domain, "files"):
                own = {at: _select(snapshot, rule) for at, rule in enumerate(plan.rules) if rule.source == name}
            groups = (paths for selection in own.values() for paths in (selection.paths, *selection.extras.values()))
            blobs = snapshot.read(sorted({path for paths in groups for path in paths}))
            pulled.evidence[name] = _evidence(snapshot, list(blobs))
        selections |= own
        pulled.inputs[name] = {path: Input.pulled(path, *blob) for path, blob in blobs.items()}
        for path, blob in blobs.items():
            if not blob.data or blob.data.isspace():
                raise BenchpinError("the file is empty", file=f"{name}:{path}", fix="pin a commit where it is whole")
            files[pulled.stored_name(name, path)] = blob.data
    pulled.selections = [selections[position] for position in sorted(selections)]
    return pulled, files


def _select(snapshot: Snapshot, planned: PlannedMapping) -> Selection:
    def paths(pattern: str) -> list[str]:
        return list(snapshot.entries(pattern)) if is_glob(pattern) else [pattern]

    rule = planned.rule
    main = paths(rule.path) if rule.path else snapshot.config_paths(rule.config or "", rule.split)
    if not main:
        cause = f"nothing matches at commit {snapshot.source.commit[:12]}"
        raise BenchpinError(cause, file=planned.origin, fix="correct the recipe's `from`, or move the pin")
    extras = {name: paths(pattern) for name, pattern in sorted(rule.extras.items())}
    return Selection(origin=planned.origin, paths=main, extras=extras)


def _evidence(snapshot: Snapshot, paths: list[str]) -> Evidence:
    source = snapshot.source
    path = source.license_file
    if not path and not source.license_from:
        path = next((name for name in _LICENSE_FILES if snapshot.entries(name)), None)
    if not (path or source.license or source.license_from):
        raise BenchpinError(
            f"the source has no licence: upstream has none of {', '.join(_LICENSE_FILES)}",
            file=PARAMS_FILE,
            place=f"sources.{snapshot.name}",
            fix="state it with `license: SPDX-ID`, or name its text with `license_file: PATH`",
        )
    blob = snapshot.read([path])[path] if path else None
    text = Input.pulled(path, *blob) if path and blob else None
    objects = snapshot.proof_of([*paths, *filter(None, [path])])
    return Evidence(
        source=SourceRecord.of(source, snapshot.proof, text),
        objects={oid: base64.b64encode(data).decode() for oid, data in objects.items()},
        license=base64.b64encode(blob.data).decode() if blob else None,
    )


@contextmanager
def _offering_other_routes(plan: BuildPlan, source: str) -> Iterator[None]:
    try:
        yield
    except BenchpinError as error:
        recipe = plan.params.domains[plan.domain]
        routes = {rule.route for rule in recipe.files if rule.route and plan.params.routes[rule.route] == source}
        others = {(rule.route, recipe.source_of(rule)) for rule in recipe.files if rule.route in routes}
        for route, other in sorted(others):
            if other != source:
                error.fix += f"\nor read {other} instead: in {PARAMS_FILE}, set `{route}: {other}` under `routes`"
        raise
