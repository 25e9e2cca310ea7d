"""A diff for a terminal, or for a pull-request comment."""

import json
from collections.abc import Iterator

from benchpin.errors import some
from benchpin.formats.markdown import escaped, table
from benchpin.review.changes import Change, Diff, DomainDiff
from benchpin.values import ABSENT

VERDICTS = {
    "none": "Nothing changed.",
    "patch": "Old scores still compare.",
    "minor": "Old scores still compare; there are additions.",
    "major": "Old scores no longer compare.",
}
_COMMENT_LIMIT = 60_000  # GitHub takes 65,536 characters.
_FIELDS_SHOWN = 20


def as_text(diff: Diff) -> str:
    lines = [f"{diff.old} -> {diff.new}", *_overview(diff)]
    for name, domain in diff.domains.items():
        lines += ["", f"{name}: {_counts(domain)}", *("  " * (depth + 1) + text for depth, text in _details(domain))]
    lines += ["", *findings] if (findings := list(_findings(diff))) else []
    return "\n".join([*lines, "", f"bump: {diff.bump}. {VERDICTS[diff.bump]}"])


def as_markdown(diff: Diff) -> str:
    blocks = [f"### Fixtures: **{diff.bump}**", f"{escaped(diff.old)} → {escaped(diff.new)}. {VERDICTS[diff.bump]}"]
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
    return [*(f"pin {_describe(pin)}" for pin in diff.pins), *diff.package]


def _counts(domain: DomainDiff) -> str:
    kinds = {"added": domain.added, "removed": domain.removed, "changed": domain.changed, "reworded": domain.reworded}
    counts = [f"{len(found)} {kind}" for kind, found in kinds.items() if found]
    return ", ".join(counts + ([f"{len(domain.shared)} shared files"] if domain.shared else [])) or "files only"


def _details(domain: DomainDiff) -> Iterator[tuple[int, str]]:
    for kind, ids in (("added", domain.added), ("removed", domain.removed), ("reworded", domain.reworded)):
        if ids:
            yield 0, f"{kind}: {some(ids, 100)}"
    shared = {f"{item.file} ({item.status})": item.fields for item in domain.shared}
    for title, fields in (shared | {f"scenario {key}": fields for key, fields in domain.changed.items()}).items():
        yield 0, title
        lines = [_describe(detail) for change in fields for detail in change.details()]
        yield from ((1, line) for line in lines[:_FIELDS_SHOWN])
        if len(lines) > _FIELDS_SHOWN:
            yield 1, f"and {len(lines) - _FIELDS_SHOWN} more fields; --json and --html show them all"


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
    return "(absent)" if value is ABSENT else _middle_out(json.dumps(value, ensure_ascii=False, default=str), 240)


def _middle_out(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most // 2]} ... {text[-most // 2 :]}"
