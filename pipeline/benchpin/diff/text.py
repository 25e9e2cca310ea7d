"""Puts a diff into words, and prints it for a terminal."""

import json
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from benchpin.diff.changes import Change
from benchpin.diff.result import Diff, DomainDiff
from benchpin.errors import counted, some
from benchpin.runtime.places import ABSENT, shown

_FIELDS_SHOWN = 20
_GROUPED_FROM = 3


class Line(NamedTuple):
    text: str
    depth: int = 0


class _Kind(NamedTuple):
    """What changes in several scenarios may have in common."""

    title: str
    values: tuple[str, ...] = ()


def as_text(diff: Diff) -> str:
    lines = [f"{diff.old} -> {diff.new}", *overview(diff)]
    for name, domain in diff.domains.items():
        lines += ["", f"{name}: {counts_of(domain)}"]
        lines += ["  " * (line.depth + 1) + line.text for line in details_of(domain)]
    if findings := list(finding_lines(diff)):
        lines += ["", *findings]
    return "\n".join([*lines, "", f"bump: {diff.demands}. {diff.verdict}"])


def overview(diff: Diff) -> Iterator[str]:
    yield from (f"pin {_describe(pin)}" for pin in diff.pins)
    yield from patch_lines(diff)
    yield from diff.package
    for name, (files, url) in diff.upstream_code.items():
        link = f"; see {url}" if url else ""
        yield f"{name}: upstream's scoring code changed: {', '.join(files)}{link}"
    yield from diff.remarks


def patch_lines(diff: Diff) -> Iterator[str]:
    """Yields a line for each reason."""
    groups: dict[tuple[str, str], list[str]] = {}
    for patch in diff.patches:
        groups.setdefault((patch.status, patch.reason), []).append(patch.name)
    for (status, reason), names in groups.items():
        yield f"{counted(len(names), 'patch')} {status} ({some(names, 3)}): {' '.join(reason.split())}"


def counts_of(domain: DomainDiff) -> str:
    kinds = {"added": domain.added, "removed": domain.removed, "changed": domain.changed, "reworded": domain.reworded}
    counts = [f"{len(found)} {kind}" for kind, found in kinds.items() if found]
    if domain.moved:
        counts.append(f"{len(domain.moved)} moved")
    others = {"shared file": domain.shared, "affected name": domain.otherwise_affected, "new name": domain.new_names}
    counts += [counted(len(found), noun) for noun, found in others.items() if found]
    return ", ".join(counts) or "no task changed"


def details_of(domain: DomainDiff) -> Iterator[Line]:
    for kind, ids in (("added", domain.added), ("removed", domain.removed), ("reworded", domain.reworded)):
        if ids:
            yield Line(f"{kind}: {listed_ids(ids, domain)}")
    if domain.moved:
        moves = some((f"{was} is now {now}" for was, now in domain.moved.items()), 3)
        yield Line(f"ids are positions, so records are matched by content; a removed one has its old id: {moves}")
    if domain.new_names:
        yield Line(f"new names: {some(domain.new_names, 20)}")
    names_by_part: dict[str, list[str]] = {}
    for name, parts in domain.affected.items():
        for part in parts:
            names_by_part.setdefault(part, []).append(name)
    for part, names in names_by_part.items():
        yield Line(f"a change to the {part} of {counted(len(names), 'name')}: {some(names, 3)}")

    by_scenario = {key: _in_detail(fields) for key, fields in domain.changed.items()}
    repeated = _repeated_changes(by_scenario)
    for common, members in repeated.items():
        ids = list(dict(members))
        _, example = members[0]
        yield Line(f"{counted(len(members), 'field')} in {counted(len(ids), 'scenario')}: {common.title}")
        yield Line(f"such as {_describe(example)}", depth=1)
        yield Line(f"in {listed_ids(ids, domain)}", depth=1)
    for shared in domain.shared:
        yield from _block(f"{shared.file} ({shared.status})", _in_detail(shared.fields))
    for key, changes in by_scenario.items():
        if others := [change for change in changes if _kind_of(change) not in repeated]:
            yield from _block(f"scenario {listed_ids([key], domain)}", others)


def _block(title: str, changes: list[Change]) -> Iterator[Line]:
    yield Line(title)
    for change in changes[:_FIELDS_SHOWN]:
        yield Line(_describe(change), depth=1)
    if len(changes) > _FIELDS_SHOWN:
        yield Line(f"and {len(changes) - _FIELDS_SHOWN} more fields; --json and --html show them all", depth=1)


def listed_ids(ids: Iterable[str], domain: DomainDiff) -> str:
    return some((f"{key} (hand-authored)" if key in domain.hand_authored else key for key in ids), 100)


def _in_detail(fields: list[Change]) -> list[Change]:
    return [detail for change in fields for detail in change.details()]


def _repeated_changes(by_scenario: dict[str, list[Change]]) -> dict[_Kind, list[tuple[str, Change]]]:
    """Returns each kind of change that several scenarios have, with those scenarios' ids and changes."""
    groups: dict[_Kind, list[tuple[str, Change]]] = {}
    for key, changes in by_scenario.items():
        for change in changes:
            groups.setdefault(_kind_of(change), []).append((key, change))
    return {kind: members for kind, members in groups.items() if len(dict(members)) >= _GROUPED_FROM}


def _kind_of(change: Change) -> _Kind:
    if change.is_only_case:
        return _Kind("only the letter case changes")
    field = change.path.rpartition(".")[2]
    if (change.old is ABSENT or change.new is ABSENT) and not field.isdecimal():
        return _Kind(f"{change.path} is {'added' if change.old is ABSENT else 'removed'}")
    return _Kind(f"the same change to {field}", (repr(change.old), repr(change.new)))


def finding_lines(diff: Diff) -> Iterator[str]:
    for status, findings in (("new", diff.new_findings), ("fixed", diff.fixed_findings)):
        warnings: dict[str, list[str]] = {}
        for finding in findings:
            where = finding.scenario or finding.file
            if finding.severity == "error":
                yield f"{status} error: {finding.domain} {where}: {finding.message} [{finding.rule}]"
            else:
                warnings.setdefault(f"{finding.domain} [{finding.rule}]", []).append(where)
        yield from (
            f"{status} warnings: {kind}: {some(dict.fromkeys(places), 10)}" for kind, places in warnings.items()
        )


def _describe(change: Change) -> str:
    label = f"{change.label or change.path}: " if change.path else ""
    if words := word_diff(change):
        return label + json.dumps(words, ensure_ascii=False)
    return f"{label}{shown(change.old, 240)} -> {shown(change.new, 240)}"


def word_diff(change: Change) -> str:
    """Returns nothing unless both values are texts of several words."""
    return "".join(_marked(kind, text) for kind, text in change.words() or [])


def _marked(kind: str, text: str) -> str:
    """Marks a run of words as `git diff --word-diff` does. A long run that was kept loses its middle."""
    if kind == "-":
        return f"[-{text}-]"
    if kind == "+":
        return f"{{+{text}+}}"
    return text if len(text) <= 80 else f"{text[:40]} ... {text[-40:]}"
