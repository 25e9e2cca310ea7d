"""Writes each table as JSON Lines, and as Parquet for `datasets`, which rewrites dates that it finds in JSON."""

import io
import json
import re
import string
from collections.abc import Iterator, Sequence
from itertools import permutations
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from benchpin.disk.own_files import write_own_files, written_in
from benchpin.errors import BenchpinError, counted, notify, some
from benchpin.families.generic.questions import is_predictable
from benchpin.families.generic.table import lists_accepted_answers
from benchpin.formats.documents import data_sections, notices
from benchpin.formats.names import NOTICES
from benchpin.readers.cards import CARD
from benchpin.readers.json_format import write_json_lines
from benchpin.readers.licences import hub_licence
from benchpin.release.model import Release
from benchpin.runtime import Scenario
from benchpin.runtime.catalog import lacking, make_scenario, splits_of
from benchpin.runtime.listing import Listing
from benchpin.runtime.places import as_text
from benchpin.runtime.prompts import first_turn
from benchpin.runtime.questions import is_marked, letter_of, shuffled

_MOST_LABELS = 200
_FINAL_ANSWER = re.compile(r"\n#### (.+)\Z")
_NO_ANSWER = "with no answer to grade by"
_BY_RULE = {
    "placeholder-answer": "whose answer seems to be withheld, until you accept `placeholder-answer`",
    "right-choice-twice": "whose right choice also stands as a wrong one",
}


class Graded(NamedTuple):
    scenario: Scenario
    targets: list[str]
    """Any one of them is right. A task that has none cannot be graded."""
    choices: Sequence[str] = ()
    why_not: str = _NO_ANSWER


def graded(scenarios: list[Scenario], index: dict[str, Any], digest: str) -> list[Graded]:
    tasks = list(_each_by_itself(scenarios, index, digest))
    by_text = [task for task in tasks if task.targets and not task.choices]
    if not (pair := _label_inside_another([target for task in by_text for target in task.targets[:1]])):
        return tasks
    why_not = f"with labels of which {pair[1]!r} would pass for {pair[0]!r}, until the recipe lists them as `classes`"
    return [task if task.choices or not task.targets else Graded(task.scenario, [], why_not=why_not) for task in tasks]


def _label_inside_another(answers: list[str]) -> tuple[str, str] | None:
    """The text scorers look for a target inside the reply, so they cannot tell `safe` from `unsafe`."""
    labels = sorted({_stripped(answer).casefold() for answer in answers})
    are_words = all(any(map(str.isalpha, label)) for label in labels)
    if not are_words or len(labels) > min(_MOST_LABELS, len(answers) / 2):
        return None
    return next(((short, long) for short, long in permutations(labels, 2) if short in long), None)


def _each_by_itself(scenarios: list[Scenario], index: dict[str, Any], digest: str) -> Iterator[Graded]:
    rights = [scenario.right_choices for scenario in scenarios]
    must_reorder = is_predictable(rights) and index["options"].get("shuffle") is not False
    for scenario, right in zip(scenarios, rights, strict=True):
        if reasons := [_BY_RULE[warning.rule] for warning in scenario.warnings if warning.rule in _BY_RULE]:
            yield Graded(scenario, [], why_not=reasons[0])
        elif not index.get("spoken", True) and _has_later_turns(scenario.input):
            yield Graded(scenario, [], why_not="of several turns, which one reply cannot answer")
        elif choices := scenario.choices:
            choices, positions = shuffled(choices, right) if must_reorder else (choices, right)
            yield Graded(scenario, [",".join(map(letter_of, positions))] if positions else [], choices)
        elif index.get("spoken", True) and "expected" not in index.get("roles", {}):
            # An empty target would pass any reply, and no reply has this one.
            yield Graded(scenario, [f"No text passes this call; grade it with Scenario.score ({digest[:16]})"])
        else:
            yield _by_its_answer(scenario, index)


def _has_later_turns(given: Any) -> bool:
    if not isinstance(given, list) or not all(isinstance(turn, list | str) for turn in given):
        return False
    return any(message["role"] == "user" for turn in given[1:] for message in first_turn(turn))


def _by_its_answer(scenario: Scenario, index: dict[str, Any]) -> Graded:
    answer = scenario.expected
    reading = index["options"].get("answer_is")
    is_any = reading == "any" or (not reading and lists_accepted_answers(index.get("roles", {}).get("expected", "")))
    found = _texts_in(answer) if is_any else answer
    answers = found if isinstance(found, list) and reading != "whole" else [found]
    if len(answers) > 1 and not is_any:
        return Graded(scenario, [], why_not="whose answer is a list, until `answer_is` is `any` or `whole`")
    if not reading and any(isinstance(each, list | dict) for each in answers):
        return Graded(scenario, [], why_not="whose answer is a structure, until `answer_is: whole` asks for its JSON")
    texts = [text for each in answers if each is not None for text in _spellings(each)]
    # `match` strips punctuation from both sides, and an empty target ends every reply.
    targets = list(dict.fromkeys(text for text in texts if _stripped(text)))
    is_punctuation = any(isinstance(each, str) and each.strip() for each in answers)
    return Graded(scenario, targets, why_not="whose answer is only punctuation" if is_punctuation else _NO_ANSWER)


def _spellings(answer: Any) -> Iterator[str]:
    """A right reply needs no point in a whole number, and of a worked answer, such as GSM8K's, only the result."""
    yield as_text(answer)
    if isinstance(answer, float) and answer.is_integer():
        yield str(int(answer))
    elif isinstance(answer, str) and (result := _FINAL_ANSWER.search(answer.rstrip())):
        yield result[1]


def _texts_in(answer: Any) -> Any:
    """SQuAD and its like give each accepted answer as `text`, beside its place in the passage."""

    def text_of(item: Any) -> Any:
        return item.get("text", item) if isinstance(item, dict) and not is_marked(item) else item

    return list(map(text_of, answer)) if isinstance(answer, list) else text_of(answer)


def _stripped(text: str) -> str:
    return text.strip().strip(string.whitespace + string.punctuation)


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
        notify(f"note: {listing.domain} lacks some tasks of these splits, which get no table: {some(partial)}")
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
    if release.manifest.domains[listing.domain].patches:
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
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(_in_utf8(rows), pyarrow.schema(columns)), stream)
    return stream.getvalue()


def _in_utf8(value: Any) -> Any:
    """Arrow cannot hold half of a surrogate pair, which JSON can."""
    if isinstance(value, str):
        return value if value.isascii() else value.encode(errors="replace").decode()
    if isinstance(value, dict):
        return {key: _in_utf8(member) for key, member in value.items()}
    return list(map(_in_utf8, value))


_LICENSE = "LICENSE"


def documents(release: Release, configs: list[dict[str, Any]]) -> dict[str, bytes]:
    manifest = release.manifest
    files = {NOTICES: notices(release.manifest, release.data.read)}
    stated = {name: source.license_name for name, source in manifest.sources.items()}
    front: dict[str, Any] = {
        "pretty_name": f"{manifest.name} {manifest.version}",
        "license": sorted(set(map(hub_licence, stated.values()))),
    }
    others = {
        manifest.sources[name].license or f"{name}-license" for name in stated if hub_licence(stated[name]) == "other"
    }
    if others:  # The hub links only to a file of this name.
        words = re.findall(r"[a-z0-9.]+", " and ".join(sorted(others)).lower())
        front |= {"license_name": "-".join(words), "license_link": _LICENSE}
        files[_LICENSE] = files[NOTICES]
    blocks = [
        f"---\n{yaml.safe_dump(front | {'configs': configs}, sort_keys=False)}---",
        f"# {manifest.name} {manifest.version}",
        f"Written by `benchpin export table` from the build whose manifest has the SHA-256 {release.digest}. "
        f"The licence texts are in {NOTICES}.",
        "Each row has `id`, `input`, `target` and `metadata`. A value that is not text upstream is stored as JSON "
        "text, and `metadata.record` holds upstream's whole record so. Where a task accepts several answers, `target` "
        "is a list. A multiple-choice task also has `choices`, and its `target` is the letter of the right one.",
        *data_sections(manifest),
    ]
    return files | {CARD: "\n\n".join(blocks).encode() + b"\n"}
