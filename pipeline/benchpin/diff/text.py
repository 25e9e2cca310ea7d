"""Prints a diff for a terminal, or as a pull-request comment."""

import json
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from benchpin.diff.changes import Change, Diff, DomainDiff
from benchpin.errors import counted, some
from benchpin.formats.v1.markdown import escaped, table
from benchpin.runtime.places import ABSENT, shown

_COMMENT_LIMIT = 60_000  # GitHub takes 65,536 characters.
_FIELDS_SHOWN = 20
_GROUPED_FROM = 3


class _Line(NamedTuple):
    text: str
    depth: int = 0


class _Kind(NamedTuple):
    """What changes in several scenarios may have in common."""

    title: str
    values: tuple[str, ...] = ()


def as_text(diff: Diff) -> str:
    lines = [f"{diff.old} -> {diff.new}", *_overview(diff)]
    for name, domain in diff.domains.items():
        lines += ["", f"{name}: {_counts(domain)}"]
        lines += ["  " * (line.depth + 1) + line.text for line in _details(domain)]
    if findings := list(_findings(diff)):
        lines += ["", *findings]
    return "\n".join([*lines, "", f"bump: {diff.bump}. {diff.verdict}"])


def as_markdown(diff: Diff) -> str:
    blocks = [f"### Fixtures: **{diff.bump}**", f"{escaped(diff.old)} → {escaped(diff.new)}. {diff.verdict}"]
    if diff.domains:
        rows = [[escaped(name), _counts(domain), domain.bump] for name, domain in diff.domains.items()]
        blocks.append(table(["Domain", "Changes", "Bump"], rows))
    sections = {
        "Pins and package": [_Line(text) for text in _overview(diff)],
        "Audit": [_Line(text) for text in _findings(diff)],
        **{name: list(_details(domain)) for name, domain in diff.domains.items()},
    }
    sections = {title: lines for title, lines in sections.items() if lines}
    for position, (title, lines) in enumerate(sections.items()):
        room_left = _COMMENT_LIMIT - sum(map(len, blocks))
        blocks.append(_folded_section(title, lines, room_left // (len(sections) - position)))
    return "\n\n".join(blocks)


def _folded_section(title: str, lines: list[_Line], room: int) -> str:
    room -= 200  # For the title and the last line.
    items: list[str] = []
    for line in lines:
        item = f"{'  ' * line.depth}- {escaped(line.text)}"
        room -= len(item) + 1
        if room < 0:
            items.append(f"- {len(lines) - len(items)} more lines: see `benchpin diff --html`")
            break
        items.append(item)
    return "\n".join([f"<details><summary>{escaped(title)}</summary>", "", *items, "", "</details>"])


def _overview(diff: Diff) -> Iterator[str]:
    yield from (f"pin {_describe(pin)}" for pin in diff.pins)
    yield from diff.package
    for name, (files, url) in diff.upstream_code.items():
        link = f"; see {url}" if url else ""
        yield f"{name}: upstream's scoring code changed: {', '.join(files)}{link}"
    yield from dict.fromkeys(diff.caveats)
    yield from diff.notes


def _counts(domain: DomainDiff) -> str:
    kinds = {"added": domain.added, "removed": domain.removed, "changed": domain.changed, "reworded": domain.reworded}
    counts = [f"{len(found)} {kind}" for kind, found in kinds.items() if found]
    if domain.shared:
        counts.append(counted(len(domain.shared), "shared file"))
    return ", ".join(counts) or "no task changed"


def _details(domain: DomainDiff) -> Iterator[_Line]:
    for kind, ids in (("added", domain.added), ("removed", domain.removed), ("reworded", domain.reworded)):
        if ids:
            yield _Line(f"{kind}: {_listed(ids, domain)}")
    if domain.new_names:
        yield _Line(f"new names: {some(domain.new_names, 20)}")
    names_by_part: dict[str, list[str]] = {}
    for name, parts in domain.affected.items():
        for part in parts:
            names_by_part.setdefault(part, []).append(name)
    for part, names in names_by_part.items():
        yield _Line(f"a change to the {part} of {counted(len(names), 'name')}: {some(names, 3)}")

    by_scenario = {key: _in_detail(fields) for key, fields in domain.changed.items()}
    repeated = _repeated_changes(by_scenario)
    for common, members in repeated.items():
        ids = list(dict(members))
        _, example = members[0]
        yield _Line(f"{counted(len(members), 'field')} in {counted(len(ids), 'scenario')}: {common.title}")
        yield _Line(f"such as {_describe(example)}", depth=1)
        yield _Line(f"in {_listed(ids, domain)}", depth=1)
    for shared in domain.shared:
        yield from _block(f"{shared.file} ({shared.status})", _in_detail(shared.fields))
    for key, changes in by_scenario.items():
        if others := [change for change in changes if _kind_of(change) not in repeated]:
            yield from _block(f"scenario {_listed([key], domain)}", others)


def _block(title: str, changes: list[Change]) -> Iterator[_Line]:
    yield _Line(title)
    for change in changes[:_FIELDS_SHOWN]:
        yield _Line(_describe(change), depth=1)
    if len(changes) > _FIELDS_SHOWN:
        yield _Line(f"and {len(changes) - _FIELDS_SHOWN} more fields; --json and --html show them all", depth=1)


def _listed(ids: Iterable[str], domain: DomainDiff) -> str:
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


def _findings(diff: Diff) -> Iterator[str]:
    for status, findings in (("new", diff.new_findings), ("fixed", diff.fixed_findings)):
        warnings: dict[str, list[str]] = {}
        for finding in findings:
            where = finding.scenario or finding.file
            if finding.severity == "error":
                yield f"{status} error: {finding.domain} {where}: {finding.message} [{finding.rule}]"
            else:
                warnings.setdefault(f"{finding.domain} [{finding.rule}]", []).append(where)
        yield from (f"{status} warnings: {kind}: {some(places, 10)}" for kind, places in warnings.items())


def _describe(change: Change) -> str:
    label = f"{change.path}: " if change.path else ""
    words = change.words()
    if words is None:
        return f"{label}{shown(change.old, 240)} -> {shown(change.new, 240)}"
    return label + json.dumps("".join(_marked(kind, text) for kind, text in words), ensure_ascii=False)


def _marked(kind: str, text: str) -> str:
    """Marks a run of words as `git diff --word-diff` does. A long run that was kept loses its middle."""
    if kind == "-":
        return f"[-{text}-]"
    if kind == "+":
        return f"{{+{text}+}}"
    return text if len(text) <= 80 else f"{text[:40]} ... {text[-40:]}"
