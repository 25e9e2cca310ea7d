"""Writes each table as JSON Lines, and as Parquet for `datasets`, which rewrites dates that it finds in JSON."""

import io
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from benchpin.disk.own_files import write_own_files, written_in
from benchpin.errors import BenchpinError, counted, notify, some
from benchpin.exports.table.card import documents
from benchpin.exports.table.targets import Graded, graded
from benchpin.formats import v3
from benchpin.readers.json_format import write_json_lines
from benchpin.release.model import Release
from benchpin.runtime import Scenario
from benchpin.runtime.catalog import lacking, make_scenario, splits_of
from benchpin.runtime.listing import Listing
from benchpin.runtime.places import as_text

_METADATA = ("domain", "upstream_id", "record", "tool_schemas", "system_prompt", "user_prompt", "splits", "files")
_FILE_PATHS = "file_paths"
_ATTACHED = "attachments"


class _Shape(NamedTuple):
    """Says which columns a domain's tables have."""

    metadata: list[str]
    is_chat: bool
    has_choices: bool
    has_several_targets: bool


class Exported(NamedTuple):
    rows: dict[str, int]
    """By the path of each table."""
    left_out: dict[str, int]
    """By domain, the tasks that cannot be graded."""


def export_table(release: Release, folder: Path) -> Exported:
    if any(folder.glob("[!.]*")) and not written_in(folder):
        raise BenchpinError("it holds files that are no earlier export", file=folder, fix="name a new or empty folder")
    files: dict[str, bytes] = {}
    exported = Exported({}, {})
    configs = []
    for domain in (name for name, record in release.manifest.domains.items() if record.scenarios):
        listing = Listing.of(release.data, domain)
        scenarios = [make_scenario(release.data, domain, name) for name in listing.entries]
        tasks = _gradable(graded(scenarios, listing.index, release.digest))
        if len(tasks) < len(scenarios):
            exported.left_out[domain] = len(scenarios) - len(tasks)
        for config, members in _by_scorer(domain, tasks):
            shape = _shape_of(release, listing, members)
            data_files = []
            for split, in_split in _by_split(listing, members):
                rows = [_row(task, listing, shape) for task in in_split]
                stem = f"{config}/{split}"
                files |= {f"{stem}.jsonl": write_json_lines(rows), f"{stem}.parquet": _parquet(rows, shape)}
                exported.rows[f"{stem}.jsonl"] = len(rows)
                data_files.append({"split": split, "path": f"{stem}.parquet"})
            # `datasets` keys its cache on these entries, and not on the files, so they must differ between releases.
            configs.append(
                {"config_name": config, "description": f"release {release.digest}", "data_files": data_files}
            )
        if tasks and listing.index["options"].get("attachments"):
            attached = {file for entry in listing.entries.values() for file in entry.get("files", {}).values()}
            files |= {_exported_path(domain, file): release.data.read(listing.path(file)) for file in attached}
    if not configs:
        fix = "name the field of the answer as `expected` in the recipe; or read the scenarios from the wheel"
        raise BenchpinError("no task can be graded, so nothing was written", file=release.label, fix=fix)
    write_own_files(folder, files | documents(release, configs))
    return exported


def _gradable(tasks: list[Graded]) -> list[Graded]:
    names: dict[str, list[str]] = {}
    for task in tasks:
        if not task.targets:
            names.setdefault(task.why_not, []).append(task.scenario.name)
    for why, left_out in names.items():
        notify(f"note: left out {counted(len(left_out), 'task')} {why}: {some(left_out)}")
    return [task for task in tasks if task.targets]


def _by_scorer(domain: str, tasks: list[Graded]) -> list[tuple[str, list[Graded]]]:
    """Inspect's `choice` fails on a task with no choices, so beside multiple choice those get tables of their own."""
    groups = [[task for task in tasks if task.choices], [task for task in tasks if not task.choices]]
    return list(zip((domain, f"{domain}-open"), filter(None, groups), strict=False))


def _by_split(listing: Listing, tasks: list[Graded]) -> Iterator[tuple[str, list[Graded]]]:
    splits = splits_of(listing)
    partial = [split for split in splits if lacking(listing, split)]
    if partial:
        notify(f"note: {listing.domain} holds only part of {some(partial)}, so no table is written for that")
    tables = {split: ids for split, ids in splits.items() if ids and split not in partial}
    in_no_split = {task.scenario.upstream_id for task in tasks}.difference(*tables.values())
    tables["unassigned" if tables else "test"] = in_no_split
    for split, ids in tables.items():
        if members := [task for task in tasks if task.scenario.upstream_id in ids]:
            name = re.sub(r"\W", "_", split)
            yield f"{name}_" if name == "all" else name, members  # `datasets` keeps that name for itself.


def _given(scenario: Scenario) -> Any:
    """Of a list of turns, any after the first holds only replies."""
    given = scenario.input
    return given[0] if isinstance(given, list) and given and _is_chat(given[0]) else given


def _is_chat(given: Any) -> bool:
    """Whether it is a list of messages that both libraries take as they are."""

    def is_plain(message: Any) -> bool:
        is_whole = isinstance(message, dict) and message.keys() == {"role", "content"}
        return is_whole and message["role"] in ("system", "user", "assistant") and isinstance(message["content"], str)

    return isinstance(given, list) and bool(given) and all(map(is_plain, given))


def _shape_of(release: Release, listing: Listing, tasks: list[Graded]) -> _Shape:
    metadata = list(_METADATA)
    if v3.patches_of(release.manifest.domains[listing.domain]):
        metadata.append("patches")
    if listing.index["options"].get("attachments"):
        metadata.append(_FILE_PATHS)
    return _Shape(
        metadata,
        is_chat=all(_is_chat(_given(task.scenario)) for task in tasks),
        has_choices=any(task.choices for task in tasks),
        has_several_targets=any(len(task.targets) > 1 for task in tasks),
    )


def _exported_path(domain: str, file: str) -> str:
    return f"{domain}/{_ATTACHED}/{file}"


def _row(task: Graded, listing: Listing, shape: _Shape) -> dict[str, Any]:
    scenario, targets, choices, _ = task
    given = _given(scenario)
    prompt = scenario.get_user_prompt()
    files = listing.entries[scenario.name].get("files", {})
    metadata = {
        "domain": scenario.domain,
        "upstream_id": scenario.upstream_id,
        "record": scenario.record,
        "tool_schemas": scenario.tool_schemas,
        "system_prompt": scenario.get_agent_prompt(),
        "user_prompt": prompt,
        "splits": scenario.splits,
        "files": list(files),
        "patches": [vars(patch) for patch in scenario.patches],
        _FILE_PATHS: {name: _exported_path(scenario.domain, file) for name, file in files.items()},
    }
    if not shape.is_chat:
        # Inspect refuses an empty input, which a task that is only a folder has.
        if given is None:
            given = "" if choices else prompt
        given = as_text(given) or scenario.upstream_id
    row = {"id": scenario.name, "input": given, "target": targets if shape.has_several_targets else targets[0]}
    if shape.has_choices:
        row["choices"] = [text if text.strip() else json.dumps(text) for text in choices]  # Inspect refuses a blank.
    return row | {"metadata": {key: as_text(metadata[key]) for key in shape.metadata}}


def _parquet(rows: list[dict[str, Any]], shape: _Shape) -> bytes:
    import pyarrow.parquet

    def struct(*names: str) -> pyarrow.DataType:
        return pyarrow.struct(dict.fromkeys(names, text))

    text = pyarrow.string()
    columns = {
        "id": text,
        "input": pyarrow.list_(struct("role", "content")) if shape.is_chat else text,
        "target": pyarrow.list_(text) if shape.has_several_targets else text,
        **({"choices": pyarrow.list_(text)} if shape.has_choices else {}),
        "metadata": struct(*shape.metadata),
    }
    stream = io.BytesIO()
    # Arrow cannot hold half of a surrogate pair, which JSON can.
    in_utf8 = json.loads(json.dumps(rows, ensure_ascii=False).encode(errors="replace"))
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(in_utf8, pyarrow.schema(columns)), stream)
    return stream.getvalue()
