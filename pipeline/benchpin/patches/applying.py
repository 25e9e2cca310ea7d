"""Applies patches to a domain's files, and finds the scenarios that each touches."""

from collections.abc import Iterator, Mapping, Sequence
from functools import reduce
from typing import Any, NamedTuple

from benchpin.errors import BenchpinError, InvalidValue, some
from benchpin.families import Domain
from benchpin.families.records import place_of
from benchpin.formats.manifest import Patch
from benchpin.params.model import check_reason
from benchpin.patches.change import SETTLE, BadPatch, Change, Conflict, State, hunks, value_changes
from benchpin.patches.positions import undone
from benchpin.patches.records import KeyedFile, Keys, by_id, id_fields_of, keys_of, record_place
from benchpin.readers import suffix_of
from benchpin.readers.layout import lines_of, with_lines, with_records, with_value
from benchpin.runtime.places import ABSENT, child
from benchpin.steps import File

JSON_SUFFIXES = (".json", ".jsonl")


class Patched(NamedTuple):
    data: bytes
    applied: list[str]
    """The names of the patches that changed it."""
    missed: list[str]
    """Those of them that would also remove a value which is not there."""
    conflicts: dict[str, Conflict]
    """The patches that were left out, since the file no longer has what they test."""


def changes_of(name: str, patch: Patch) -> Sequence[Change]:
    """Returns a patch's changes, and so checks all of it that needs no data."""
    try:
        check_reason(patch.reason)
    except InvalidValue as error:
        raise BadPatch(error.cause, file=name, place="/reason", fix=error.fix) from None
    if bool(patch.operations) == bool(patch.diff):
        raise BadPatch("it needs either `operations` or a `diff`", file=name)
    if patch.operations and suffix_of(patch.file) not in JSON_SUFFIXES:
        raise BadPatch(f"{patch.file} is not JSON or JSON Lines, so it takes a `diff`", file=name)
    return value_changes(name, patch) if patch.operations else hunks(name, patch)


def patched(file: File, patches: Mapping[str, Patch]) -> Patched:
    changes = {name: changes_of(name, patch) for name, patch in patches.items()}
    _check_same_kind(patches)
    text = text_of(file)
    is_text = any(patch.diff for patch in patches.values())

    def content() -> Any:
        return lines_of(text) if is_text else KeyedFile(file.value, id_fields_of(patches.values()), file.origin)

    upstream = content()
    if not is_text:
        _check_lists_are_read_alike(patches, upstream)
    contested = {name: each for name in changes for each in changes[name] if each.state(upstream) is State.OTHER}
    ours = content()
    applied: dict[str, Patch] = {}
    for name, patch in patches.items():
        for change in () if name in contested else changes[name]:
            if change.state(upstream) is State.OLD:
                if change.state(ours) is not State.OLD:
                    raise _overlap(name, patch, applied)
                change.apply(ours)
                applied[name] = patch

    if is_text:
        text = with_lines(text, ours)
    else:
        text = _in_layout(text, file, ours.unkeyed(applied.values()), next(iter(patches)))
    removals = ((name, each) for name in applied for each in changes[name] if getattr(each, "new", None) is ABSENT)
    missed = [name for name, each in removals if each.state(upstream) is State.NEW]
    conflicts = {name: _conflict(name, patches[name], change, upstream) for name, change in contested.items()}
    return Patched(text.encode(), list(applied), missed, conflicts)


def value_before(file: File, patches: Sequence[Patch]) -> Any:
    """Returns the value that a JSON file had before these patches. A removed record comes last in its list."""
    if all(patch.operations for patch in patches):
        return undone(file.value, patches)
    lines = lines_of(text_of(file))
    for hunk in (hunk.reversed() for patch in patches for hunk in hunks("", patch)):
        if hunk.state(lines) is State.OLD:
            hunk.apply(lines)
    return File(file.name, "\n".join(lines).encode(), file.origin).value


def text_of(file: File) -> str:
    try:
        return file.data.decode()
    except UnicodeDecodeError:
        fix = "change it with a step of your own in extensions/"
        raise BenchpinError("it is not text in UTF-8, so it cannot be patched", file=file.origin, fix=fix) from None


def _in_layout(text: str, file: File, value: Any, patch_name: str) -> str:
    if suffix_of(file.name) != ".jsonl":
        return with_value(text, value, file.origin)
    if not isinstance(value, list):
        raise BadPatch(f"the patches of {file.name} leave no list of records", file=patch_name)
    return with_records(text, file.value, value, file.origin)


def _check_same_kind(patches: Mapping[str, Patch]) -> None:
    """Checks that all read the file alike: as text or as JSON, and with one id field for each list."""
    id_fields = id_fields_of(patch for patch in patches.values() if patch.operations)
    for name, patch in patches.items():
        if patch.diff and any(other.operations for other in patches.values()):
            raise BadPatch(f"it has a `diff`, and another patch of {patch.file} has `operations`", file=name)
        if patch.operations and patch.record is not None and id_fields[keys_of(patch.at)] != patch.id_field:
            raise BadPatch("another patch of these records has another `id_field`", file=name)


def _check_lists_are_read_alike(patches: Mapping[str, Patch], upstream: KeyedFile) -> None:
    """Where one patch finds a record of a list by its id, another's position in that list would be taken for an id."""
    lists = set(upstream.lists)
    around_lists = {place[:length] for place in lists for length in range(len(place))}
    for name, patch in patches.items():
        own = None if patch.record is None else keys_of(patch.at)
        for operation in patch.operations:
            place = (*record_place(patch), *keys_of(operation["path"]))
            passed = {place[:length] for length in range(len(place) + 1)} & lists
            if passed - {own} or place in around_lists:
                cause = "it reaches into a list by position, or as a whole, and another patch goes by that list's ids"
                raise BadPatch(cause, file=name, fix="name its record with `record` and `at`, or delete one of them")


def _conflict(name: str, patch: Patch, change: Change, upstream: Any) -> Conflict:
    where, old, ours, upstreams = change.conflict(upstream)
    place = ", ".join(filter(None, [patch.file, "" if patch.record is None else f"record {patch.record}", where]))
    cause = (
        f"upstream has changed what this patch touches\n  old:      {old}\n  ours:     {ours}\n  upstream: {upstreams}"
    )
    return Conflict(cause, file=name, place=place, fix=SETTLE)


def _overlap(name: str, patch: Patch, applied: Mapping[str, Patch]) -> Conflict:
    rivals = [other for other, earlier in applied.items() if earlier.record in (patch.record, None)] or applied
    cause = f"it changes what {some(rivals)} has changed already"
    return Conflict(cause, file=name, fix="join them into one patch, or delete one")


_Entry = dict[str, Any]


def touched_scenarios(
    patch: Patch, domain: Domain, index: dict[str, Any], task_tables: Mapping[str, str]
) -> list[str] | None:
    """Returns their names, or None for all. `domain` has the patched files, and `index` is made from those."""
    entries = index["scenarios"]
    if patch.record is not None and task_tables.get(patch.file) == patch.at:
        return [entry["name"] for entry in entries if entry["upstream_id"] == patch.record]
    names = domain.once(f"readers of {patch.file}", lambda: _readers(patch.file, index))
    if patch.file in task_places(domain, index):
        names = list(dict.fromkeys([*names, *_with_the_record(patch, domain, index)]))
    elif not names:  # A harness may read any file, and a family makes prompts from some.
        return None
    return None if len(names) == len(entries) else names


def task_places(domain: Domain, index: dict[str, Any]) -> dict[str, dict[Keys, list[str]]]:
    """Returns, for each file of records, the names of the scenarios by the place of their record."""

    def gather() -> dict[str, dict[Keys, list[str]]]:
        places: dict[str, dict[Keys, list[str]]] = {}
        for name, (file, *place) in _record_parts(domain, index):
            places.setdefault(file, {}).setdefault(tuple(map(str, place)), []).append(name)
        return places

    return domain.once("task places", gather)


def _record_parts(domain: Domain, index: dict[str, Any]) -> Iterator[tuple[str, list[Any]]]:
    for entry, place in place_of(domain, index):
        yield from ((entry["name"], part) for part in entry.get("record", [place]))


def _readers(file: str, index: dict[str, Any]) -> list[str]:
    """Returns the scenarios that get the whole file: as a seed DB, as a policy, or as a file of their own."""

    def files(entry: _Entry) -> list[str]:
        seeds = [seed["file"] for seed in entry["seeds"].values()]
        return [*seeds, *index["policies"][entry["policy"]]["files"], *entry.get("files", {}).values()]

    return [entry["name"] for entry in index["scenarios"] if file in files(entry)]


def _with_the_record(patch: Patch, domain: Domain, index: dict[str, Any]) -> list[str]:
    """A change outside the records of tasks, as to a passage around them, touches every task of its file."""
    places = task_places(domain, index)[patch.file]
    at = keys_of(patch.at)
    lists = domain.once(f"task lists of {patch.file}", lambda: {place[:-1] for place in places if place})
    if patch.record is not None and at in lists:
        keys = domain.once(f"keys of {patch.file} at {patch.at}", lambda: _keys_by_id(patch, domain))
        if patch.record in keys:
            return places.get((*at, keys[patch.record]), [])
        if patch.operations[-1] == {"op": "remove", "path": ""}:
            return []
    return [name for names in places.values() for name in names]


def _keys_by_id(patch: Patch, domain: Domain) -> dict[str, str]:
    """Returns where each record is now among its fellows: its position in a list, or else its key."""
    records = reduce(child, keys_of(patch.at), domain.value(patch.file))
    if not isinstance(records, list):
        return {key: key for key in records}
    ids = by_id(records, patch.id_field, domain.file(patch.file).origin, patch.at)
    return {key: str(position) for position, key in enumerate(ids)}
