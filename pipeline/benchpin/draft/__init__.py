"""`benchpin add URL`: pins any benchmark, reads its data, and drafts its recipe."""

import shlex
from pathlib import Path
from typing import Any, NamedTuple

from benchpin.build.data_root import DataRoot
from benchpin.build.domain import pull_and_build
from benchpin.build.mapping import run_mapping
from benchpin.build.plan import BuildPlan, make_plan
from benchpin.build.pull import pull_domain
from benchpin.build.registry import Registry
from benchpin.draft.fields import AmbiguousField, Wishes, choose_fields, choose_for_folders
from benchpin.draft.files import Layout, lay_out, likely_data
from benchpin.errors import BadData, BenchpinError, counted, notify, some
from benchpin.families import Domain
from benchpin.families.generic import ids_without_input
from benchpin.families.records import BadRecord
from benchpin.formats.names import usual_license_file
from benchpin.params import PARAMS_FILE, Source, load_params
from benchpin.params.loading import checked_params
from benchpin.readers.csv_format import DuplicateColumn
from benchpin.readers.licences import identify, spdx_id
from benchpin.readers.models import explained
from benchpin.runtime.catalog import make_scenario
from benchpin.runtime.listing import Listing
from benchpin.runtime.places import dotted, select
from benchpin.sources.card import CARD, front_matter
from benchpin.sources.snapshot import Snapshot, open_snapshot
from benchpin.workspace.pins import resolve_ref
from benchpin.workspace.yaml_edits import Comments, edit_params

_COMMENTS = {
    "files": "What is taken from upstream, and the steps that it goes through.",
    "file": "The built files that hold the records.",
    "at": "Where the records are in each file.",
    "id": "A field, or a template such as {@file}/{@position}.",
    "answers": "These files' records are joined to the others by id.",
    "folders": "Each of these folders is one task, and `scenario.files` gives its files.",
    "input": "What `scenario.input` gives.",
    "expected": "What `scenario.expected` gives.",
    "tools": "What `scenario.tool_schemas` gives.",
    "splits": "Each split, with the files that it is made of.",
}


class Request(NamedTuple):
    url: str
    name: str
    ref: str
    paths: list[str]
    answers: list[str]
    columns: list[str]
    license: str | None
    wishes: Wishes
    left_out: dict[str, str]
    """A record's id, an upstream FILE or FILE:LINE, with the reason."""


def draft(root: Path, request: Request) -> dict[str, Any]:
    """Nothing is written unless the recipe builds. Gives what was chosen, and an example."""
    try:
        return _draft(root, request)
    except BadData as error:  # There is no recipe yet to write `leave_out` in.
        what = shlex.quote(error.record) if isinstance(error, BadRecord) else "FILE[:LINE]"
        error.fix = f"correct it at its source, or pass `--leave-out {what} REASON`"
        raise


def _draft(root: Path, request: Request) -> dict[str, Any]:
    name = request.name
    params = load_params(root)
    source = _pinned(root, request)
    with open_snapshot(name, Source.model_validate(source), root) as snapshot:
        if not request.paths:
            raise BenchpinError(likely_data(snapshot), file=request.url, fix="name the data with --path GLOB")
        if name in params.domains or name in params.sources:
            raise BenchpinError(
                f"it has a source or domain {name} already", file=PARAMS_FILE, fix="choose another --name"
            )
        source |= _licence(snapshot, request.license)
        layout = lay_out(snapshot, request.paths, request.answers, request.columns)
        left_out = [_subject(snapshot, what) | {"reason": reason} for what, reason in request.left_out.items()]
    recipe: dict[str, Any] = {"family": "generic", "source": name, "files": layout.mappings}
    if left_out:
        recipe["leave_out"] = left_out

    def plan() -> BuildPlan:
        value = {"format_version": 1, "version": params.version, "max_file_bytes": params.max_file_bytes}
        value |= {"sources": {name: source}, "domains": {name: recipe}}
        return make_plan(checked_params(value, "the drafted recipe", dotted), name, Registry(root))

    try:
        scenarios = _scenarios(plan(), layout, request.wishes)
    except (AmbiguousField, DuplicateColumn) as error:
        if layout.tables:
            error.fix += "\nor, if the first row is no header, name the columns with `--columns A,B,C`"
        raise
    if scenarios:
        recipe["scenarios"] = scenarios
    built, stored = pull_and_build(plan())
    comments: Comments = {
        ("sources", name, "commit"): f"{request.ref} when it was added. `benchpin pin {name} REF` moves it.",
        ("domains", name, "files"): _COMMENTS["files"],
        **{("domains", name, "scenarios", key): _COMMENTS[key] for key in scenarios},
    }
    edit_params(root, [(("sources", name), source), (("domains", name), recipe)], comments)
    listing = Listing.of(DataRoot(stored), name)
    if empty := ids_without_input(listing.index):
        fix = f"if that is a row of totals or the like, list it under `leave_out` in {PARAMS_FILE}"
        notify(f"warning: the input is empty in {counted(len(empty), 'record')} ({some(empty)}); {fix}")
    first = make_scenario(listing.store, name, next(iter(listing.entries))) if listing.entries else None
    return {
        "domains": [name],
        "added": [name],
        "commit": source["commit"],
        "license": source.get("license"),
        "fields": {key: scenarios.get(key) for key in ("id", "input", "expected", "tools")},
        "splits": list(scenarios.get("splits", {})),
        "count": counted(built.record.scenarios, "scenario") if first else counted(len(built.files) - 1, "file"),
        "scenarios": built.record.scenarios,
        "example": first and {"name": first.name, "input": first.input, "expected": first.expected},
    }


def _subject(snapshot: Snapshot, what: str) -> dict[str, Any]:
    file, _, line = what.rpartition(":")
    if line.isdecimal() and file and snapshot.entries(file):
        return {"file": file, "line": int(line)}
    is_file = "." in what and snapshot.entries(what, dotfiles=True)
    return {"file" if is_file else "record": what}


def _pinned(root: Path, request: Request) -> dict[str, Any]:
    """With no `ref`, since a pull fails once a recorded branch moves on."""
    is_hub = "/datasets/" in request.url and request.url.startswith("http") and "github.com/" not in request.url
    given = {"type": "hub", "url": request.url} if is_hub else {"url": request.url}
    with explained(Source, "URL", "name a git repository, a hub data set or a folder", lambda _: ""):
        source = Source.model_validate(given | {"commit": "0" * 40})
    return given | {"url": source.url, "commit": resolve_ref(root, request.name, source, request.ref)[1]}


def _licence(snapshot: Snapshot, stated: str | None) -> dict[str, str]:
    usual = usual_license_file(snapshot.entries)
    others = [name for name in snapshot.entries("*") if name.lower().startswith(("license", "licence", "copying"))]
    path = usual or next(iter(others), None)
    found = identify(snapshot.read([path])[path].data.decode(errors="replace")) if path else None
    if not found and snapshot.entries(CARD):
        card = front_matter(snapshot.read([CARD])[CARD].data) if snapshot.source.type == "hub" else {}
        ids = [value for _, value in select(card, "license.*") or select(card, "license")]
        found = spdx_id(" AND ".join(map(str, ids)))
    if stated and not spdx_id(stated):
        raise BenchpinError(
            f"{stated} is no SPDX id", file="--license", fix="write one such as MIT, or LicenseRef-NAME"
        )
    if not (path or found or stated):
        fix = "state it with --license SPDX-ID, such as MIT or LicenseRef-Proprietary"
        raise BenchpinError("no licence was found", file=snapshot.source.url, fix=fix)
    keys = {"license": stated or found, "license_file": None if usual else path}
    return {key: value for key, value in keys.items() if value}


def _scenarios(plan: BuildPlan, layout: Layout, wishes: Wishes) -> dict[str, Any]:
    """Reads the files as the build will, to see what is in them."""
    pulled, files = pull_domain(plan)
    batches = [
        run_mapping(plan, at, pulled, lambda source, path: files[pulled.stored_name(source, path)])
        for at in range(len(plan.mappings))
    ]
    domain = Domain(plan.domain, {file.name: file for own in batches for batch in own for file in batch.files})
    if layout.folders:
        return choose_for_folders(domain, layout, wishes)
    return choose_fields(domain, layout, wishes) if layout.records else {}
