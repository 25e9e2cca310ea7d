"""A diff for a terminal, or for a pull-request comment."""

import json
from collections.abc import Iterable, Iterator

from benchpin.diff.changes import Change, Diff, DomainDiff
from benchpin.errors import counted, some
from benchpin.formats.v1.markdown import escaped, table
from benchpin.runtime.places import ABSENT
from benchpin.runtime.places import shown as as_shown

_COMMENT_LIMIT = 60_000  # GitHub takes 65,536 characters.
_FIELDS_SHOWN = 20
_GROUPED_FROM = 3


def as_text(diff: Diff) -> str:
    lines = [f"{diff.old} -> {diff.new}", *_overview(diff)]
    for name, domain in diff.domains.items():
        lines += ["", f"{name}: {_counts(domain)}", *("  " * (depth + 1) + text for depth, text in _details(domain))]
    if findings := list(_findings(diff)):
        lines += ["", *findings]
    return "\n".join([*lines, "", f"bump: {diff.bump}. {diff.verdict}"])


def as_markdown(diff: Diff) -> str:
    blocks = [f"### Fixtures: **{diff.bump}**", f"{escaped(diff.old)} → {escaped(diff.new)}. {diff.verdict}"]
    if diff.domains:
        rows = [[escaped(name), _counts(domain), domain.bump] for name, domain in diff.domains.items()]
        blocks.append(table(["Domain", "Changes", "Bump"], rows))
    sections = {
        "Pins and package": [(0, line) for line in _overview(diff)],
        "Audit": [(0, line) for line in _findings(diff)],
        **{name: list(_details(domain)) for name, domain in diff.domains.items()},
    }
    sections = {title: lines for title, lines in sections.items() if lines}
    for position, (title, lines) in enumerate(sections.items()):
        room = (_COMMENT_LIMIT - sum(map(len, blocks))) // (len(sections) - position) - 200
        shown: list[str] = []
        for depth, text in lines:
            item = f"{'  ' * depth}- {escaped(text)}"
            if (room := room - len(item) - 1) < 0:
                shown.append(f"- {len(lines) - len(shown)} more lines: see `benchpin diff --html`")
                break
            shown.append(item)
        blocks.append("\n".join([f"<details><summary>{escaped(title)}</summary>", "", *shown, "", "</details>"]))
    return "\n\n".join(blocks)


def _overview(diff: Diff) -> list[str]:
    code = (
        f"{name}: upstream's scoring code changed: {', '.join(files)}" + (f"; see {url}" if url else "")
        for name, (files, url) in diff.upstream_code.items()
    )
    return [
        *(f"pin {_describe(pin)}" for pin in diff.pins),
        *diff.package,
        *code,
        *dict.fromkeys(diff.doubts),
        *diff.notes,
    ]


def _counts(domain: DomainDiff) -> str:
    kinds = {"added": domain.added, "removed": domain.removed, "changed": domain.changed, "reworded": domain.reworded}
    counts = [f"{len(found)} {kind}" for kind, found in kinds.items() if found]
    shared = [counted(len(domain.shared), "shared file")] if domain.shared else []
    return ", ".join(counts + shared) or "no task changed"


def _details(domain: DomainDiff) -> Iterator[tuple[int, str]]:
    def named(ids: Iterable[str], most: int) -> str:
        return some((f"{key} (hand-authored)" if key in domain.hand_authored else key for key in ids), most)

    for kind, ids in (("added", domain.added), ("removed", domain.removed), ("reworded", domain.reworded)):
        if ids:
            yield 0, f"{kind}: {named(ids, 100)}"
    if domain.new_names:
        yield 0, f"new names: {some(domain.new_names, 20)}"
    by_part: dict[str, list[str]] = {}
    for name, parts in domain.affected.items():
        for part in parts:
            by_part.setdefault(part, []).append(name)
    yield from (
        (0, f"a change to the {part} of {counted(len(names), 'name')}: {some(names, 3)}")
        for part, names in by_part.items()
    )
    details = {
        key: [detail for change in fields for detail in change.details()] for key, fields in domain.changed.items()
    }
    groups = _repeats(details)
    for what, members in groups.items():
        ids = list(dict.fromkeys(key for key, _ in members))
        yield 0, f"{counted(len(members), 'field')} in {counted(len(ids), 'scenario')}: {what[0]}"
        yield 1, f"such as {_describe(members[0][1])}"
        yield 1, f"in {named(ids, 100)}"
    grouped = {id(change) for members in groups.values() for _, change in members}
    blocks = {
        f"{each.file} ({each.status})": [part for change in each.fields for part in change.details()]
        for each in domain.shared
    }
    for key, changes in details.items():
        if own := [change for change in changes if id(change) not in grouped]:
            blocks[f"scenario {named([key], 1)}"] = own
    for title, changes in blocks.items():
        yield 0, title
        yield from ((1, _describe(change)) for change in changes[:_FIELDS_SHOWN])
        if len(changes) > _FIELDS_SHOWN:
            yield 1, f"and {len(changes) - _FIELDS_SHOWN} more fields; --json and --html show them all"


def _repeats(details: dict[str, list[Change]]) -> dict[tuple[str, ...], list[tuple[str, Change]]]:
    """Changes of one kind in several scenarios, by what they have in common."""
    groups: dict[tuple[str, ...], list[tuple[str, Change]]] = {}
    for key, changes in details.items():
        for change in changes:
            groups.setdefault(_kind_of(change), []).append((key, change))
    return {what: members for what, members in groups.items() if len(dict(members)) >= _GROUPED_FROM}


def _kind_of(change: Change) -> tuple[str, ...]:
    """It begins with what a reviewer is told of it."""
    if change.is_only_case:
        return ("only the letter case changes",)
    field = change.path.rpartition(".")[2]
    if (change.old is ABSENT or change.new is ABSENT) and not field.isdecimal():
        return (f"{change.path} is {'added' if change.old is ABSENT else 'removed'}",)
    return f"the same change to {field}", repr(change.old), repr(change.new)


def _findings(diff: Diff) -> Iterator[str]:
    for status, findings in (("new", diff.new_findings), ("fixed", diff.fixed_findings)):
        warnings: dict[str, list[str]] = {}
        for each in findings:
            where = each.scenario or each.file
            if each.severity == "error":
                yield f"{status} error: {each.domain} {where}: {each.message} [{each.rule}]"
            else:
                warnings.setdefault(f"{each.domain} [{each.rule}]", []).append(where)
        yield from (f"{status} warnings: {kind}: {some(places, 10)}" for kind, places in warnings.items())


def _describe(change: Change) -> str:
    label = f"{change.path}: " if change.path else ""
    words = change.words()
    if words is None:
        return f"{label}{_short(change.old)} -> {_short(change.new)}"
    marks = {"-": "[-{}-]", "+": "{{+{}+}}"}
    runs = (marks[kind].format(text) if kind in marks else _middle_out(text, 80) for kind, text in words)
    return label + json.dumps("".join(runs), ensure_ascii=False)


def _short(value: object) -> str:
    return as_shown(value, 240)


def _middle_out(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most // 2]} ... {text[-most // 2 :]}"
