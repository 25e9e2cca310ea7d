"""Drafts a recipe for a benchmark, builds it in memory, and adds it to `params.yaml`."""

import shlex
from pathlib import Path
from typing import Any, NamedTuple

from benchpin.build.data_root import DataRoot
from benchpin.build.domain import pull_and_build
from benchpin.build.mapping import files_in, make_batches
from benchpin.build.plan import BuildPlan, make_plan
from benchpin.build.pull import pull_domain
from benchpin.build.records import BuildRecord
from benchpin.build.registry import Registry
from benchpin.draft.fields import AmbiguousField, FieldFlags, choose_fields, choose_for_folders
from benchpin.draft.files import ChosenFiles, choose_files, likely_data
from benchpin.draft.source import licence_keys, pinned_source
from benchpin.errors import BadData, BenchpinError, counted, notify, some
from benchpin.families import Domain
from benchpin.families.generic import ids_without_input
from benchpin.families.records import BadRecord
from benchpin.params import PARAMS_FILE, Source, load_params
from benchpin.params.loading import checked_params
from benchpin.readers.csv_format import DuplicateColumn
from benchpin.runtime.catalog import make_scenario
from benchpin.runtime.listing import Listing
from benchpin.runtime.places import dotted
from benchpin.sources.snapshot import Snapshot, open_snapshot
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
    """Holds the arguments of `benchpin add URL`."""

    url: str
    name: str
    ref: str
    paths: list[str]
    answers: list[str]
    columns: list[str]
    license: str | None
    field_flags: FieldFlags
    left_out: dict[str, str]
    """Maps a record's id, an upstream FILE or FILE:LINE to the reason."""


def draft(root: Path, request: Request) -> dict[str, Any]:
    """Adds the source and the recipe, unless it fails to build. Returns what was chosen, and an example."""
    try:
        return _draft(root, request)
    except BadData as error:  # There is no recipe yet to write `leave_out` in.
        what = shlex.quote(error.record) if isinstance(error, BadRecord) else "FILE[:LINE]"
        error.fix = f"correct it at its source, or pass `--leave-out {what} REASON`"
        raise


def _draft(root: Path, request: Request) -> dict[str, Any]:
    name = request.name
    params = load_params(root)
    source = pinned_source(root, name, request.url, request.ref)
    with open_snapshot(name, Source.model_validate(source), root) as snapshot:
        if not request.paths:
            raise BenchpinError(likely_data(snapshot), file=request.url, fix="name the data with --path GLOB")
        if name in params.domains or name in params.sources:
            cause = f"it has a source or domain {name} already"
            raise BenchpinError(cause, file=PARAMS_FILE, fix="choose another --name")
        source |= licence_keys(snapshot, request.license)
        chosen = choose_files(snapshot, request.paths, request.answers, request.columns)
        left_out = [_leave_out_entry(snapshot, what, reason) for what, reason in request.left_out.items()]
    recipe: dict[str, Any] = {"family": "generic", "source": name, "files": chosen.mappings}
    if left_out:
        recipe["leave_out"] = left_out

    def plan() -> BuildPlan:
        value = {"format_version": 1, "version": params.version, "max_file_bytes": params.max_file_bytes}
        value |= {"sources": {name: source}, "domains": {name: recipe}}
        return make_plan(checked_params(value, "the drafted recipe", dotted), name, Registry(root))

    try:
        scenarios = _scenarios(plan(), chosen, request.field_flags)
    except (AmbiguousField, DuplicateColumn) as error:
        if chosen.tables:
            error.fix += "\nor, if the first row is no header, name the columns with `--columns A,B,C`"
        raise
    if "folders" in scenarios and "file" not in scenarios:
        recipe["files"] = chosen.mappings[:1]  # No field is used, so the tasks' files need only be copied.
    if scenarios:
        recipe["scenarios"] = scenarios
    built, stored = pull_and_build(plan())
    comments: Comments = {
        ("sources", name, "commit"): f"{request.ref} when it was added. `benchpin pin {name} REF` moves it.",
        ("domains", name, "files"): _COMMENTS["files"],
        **{("domains", name, "scenarios", key): _COMMENTS[key] for key in scenarios},
    }
    edit_params(root, [(("sources", name), source), (("domains", name), recipe)], comments)
    return _summary(name, source, scenarios, built, Listing.of(DataRoot(stored), name))


def _summary(
    name: str, source: dict[str, Any], scenarios: dict[str, Any], built: BuildRecord, listing: Listing
) -> dict[str, Any]:
    if empty := ids_without_input(listing.index):
        fix = f"if that is a row of totals or the like, list it under `leave_out` in {PARAMS_FILE}"
        notify(f"warning: the input is empty in {counted(len(empty), 'record')} ({some(empty)}); {fix}")
    if listing.entries:
        first = make_scenario(listing.store, name, next(iter(listing.entries)))
        example = {"name": first.name, "input": first.input, "expected": first.expected}
        count = counted(built.record.scenarios, "scenario")
    else:
        example = None
        count = counted(len(built.files) - 1, "file")  # The index is not upstream's.
    return {
        "domains": [name],
        "added": [name],
        "commit": source["commit"],
        "license": source.get("license"),
        "fields": {key: scenarios.get(key) for key in ("id", "input", "expected", "tools")},
        "splits": list(scenarios.get("splits", {})),
        "count": count,
        "scenarios": built.record.scenarios,
        "example": example,
    }


def _leave_out_entry(snapshot: Snapshot, what: str, reason: str) -> dict[str, Any]:
    file, _, line = what.rpartition(":")
    if line.isdecimal() and file and snapshot.entries(file):
        return {"file": file, "line": int(line), "reason": reason}
    if "." in what and snapshot.entries(what, dotfiles=True):
        return {"file": what, "reason": reason}
    return {"record": what, "reason": reason}


def _scenarios(plan: BuildPlan, chosen: ChosenFiles, flags: FieldFlags) -> dict[str, Any]:
    """Returns the recipe's `scenarios`. It reads the files as the build will, to see what is in them."""
    pulled, upstream = pull_domain(plan)
    files = files_in(make_batches(plan, pulled, upstream.__getitem__))
    domain = Domain(plan.domain, {file.name: file for file in files})
    if chosen.folders:
        return choose_for_folders(domain, chosen, flags)
    return choose_fields(domain, chosen, flags) if chosen.records else {}
