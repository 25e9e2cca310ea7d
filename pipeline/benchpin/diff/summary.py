"""Sums up a diff for those who must act on it: in a pull request, at the end of a bump, and in a release's tag."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple
from urllib.parse import quote

from benchpin.diff.result import Diff, DomainDiff
from benchpin.diff.text import Line, counts_of, details_of, finding_lines, listed_ids, patch_lines
from benchpin.formats.documents import escaped, table

ROOM_OF_A_LIST = 8_000
_COMMENT_LIMIT = 60_000  # GitHub takes 65,536 characters.
_THE_PAGE = "see `benchpin diff --html`"
_FRAME = 200
"""Room for a section's title and its last line."""


def as_markdown(diff: Diff) -> str:
    return summary_markdown(diff, [f"### Fixtures: **{diff.demands}**", f"{inert(diff.old)} → {inert(diff.new)}"])


def inert(text: str) -> str:
    """Returns upstream's text as Markdown that does nothing. It names no issue either, which a merge could close."""
    return re.sub(r"(?i)(\\#|\bgh-)(?=\d)", r"\1&#8203;", escaped(text))


def with_folded_sections(blocks: Sequence[str], sections: Mapping[str, list[Line]], rest: str = _THE_PAGE) -> str:
    """Joins the blocks, and shares the room that is left among the sections."""
    joined = list(blocks)
    filled = {title: lines for title, lines in sections.items() if lines}
    for position, (title, lines) in enumerate(filled.items()):
        room_left = _COMMENT_LIMIT - sum(map(len, joined))
        if room_left < _FRAME:
            joined.append(f"{len(filled) - position} more sections: {rest}")
            break
        items = _bullets(lines, room_left // (len(filled) - position) - _FRAME, rest)
        joined.append(f"<details><summary>{inert(title)}</summary>\n\n{items}\n\n</details>")
    return "\n\n".join(joined)


def short_list(texts: Iterable[str], rest: str = _THE_PAGE) -> str:
    return _bullets([Line(text) for text in texts], ROOM_OF_A_LIST, rest)


def _bullets(lines: Sequence[Line], room: int, rest: str) -> str:
    """Lists as many lines as there is room for, and counts the rest."""
    items: list[str] = []
    for line in lines:
        item = f"{'  ' * line.depth}- {inert(line.text)}"
        room -= len(item) + 1
        if room < 0:
            items.append(f"- {len(lines) - len(items)} more lines: {rest}")
            break
        items.append(item)
    return "\n".join(items)


_NOT_KNOWN = "it is not known whether scores compare"


class DomainRow(NamedTuple):
    name: str
    verdict: str
    counts: str
    scores_compare: bool | None
    """None where that is not known, or only one side has the domain."""


def summary_lines(diff: Diff) -> list[str]:
    """Returns the summary as plain text. No line of it holds a line break, or another control character."""
    sections = {
        "Domains": [f"{row.name}: {row.verdict}; {row.counts}" for row in domain_rows(diff)],
        "Upstream": [f"{text}, {url}" if url else text for text, url in _moves(diff)],
        **_lists(diff),
    }
    lines = [_headline(diff)]
    for title, entries in sections.items():
        if entries:
            lines += ["", title, *(f"  {entry}" for entry in entries)]
    return [on_one_line(line) for line in lines]


def summary_markdown(diff: Diff, first_blocks: Sequence[str]) -> str:
    """Returns the summary below these blocks, with each domain's changes in full as far as there is room."""
    rows = [[inert(row.name), inert(row.verdict), inert(row.counts)] for row in domain_rows(diff)]
    blocks = [*first_blocks, f"**{inert(_headline(diff))}**", table(["Domain", "Verdict", "Changes"], rows)]
    for text, url in _moves(diff):
        link = f" ([upstream's comparison]({quote(url, safe=':/%')}))" if url else ""
        blocks.append(inert(text) + link)
    for title, entries in _lists(diff).items():
        if entries:
            blocks += [f"#### {title}", short_list(entries)]
    return with_folded_sections(blocks, {name: list(details_of(domain)) for name, domain in diff.domains.items()})


def on_one_line(text: str) -> str:
    return "".join(letter if letter.isprintable() else ascii(letter).strip("'") for letter in text)


def judged_bump(diff: Diff) -> str:
    return "not judged" if diff.may_hide_changes else diff.demands


def _headline(diff: Diff) -> str:
    return f"Since {diff.old}: {judged_bump(diff)}. {diff.verdict}"


def domain_rows(diff: Diff) -> Iterator[DomainRow]:
    """Yields the name, the verdict and the counts of every domain, unchanged ones too."""
    for name in diff.not_compared:
        yield DomainRow(name, _NOT_KNOWN, "not compared", None)
    for name in sorted({*diff.in_both, *diff.domains}):
        domain = diff.domains.get(name, DomainDiff())
        part = diff.of_domain(name)
        if name not in diff.in_both:
            verdict = "it is gone" if domain.bump == "major" else "it is new"
        elif part.scores_compare is None:
            verdict = _NOT_KNOWN
        elif not part.scores_compare:
            verdict = "scores no longer compare"
        else:
            verdict = "scores compare"
        yield DomainRow(name, verdict, counts_of(domain), part.scores_compare if name in diff.in_both else None)


def _moves(diff: Diff) -> Iterator[tuple[str, str | None]]:
    for move in diff.moves:
        yield f"{move.source}: from {move.old} to {move.new}", move.url


def _lists(diff: Diff) -> dict[str, list[str]]:
    code = [
        f"{name}: upstream's scoring code changed: {', '.join(files)}"
        for name, (files, _) in diff.upstream_code.items()
    ]
    faults = list(finding_lines(diff))
    return {
        "Scoring": [*diff.package, *code, *diff.remarks],
        "Patches": list(patch_lines(diff)),
        "Tasks": [line for name, domain in diff.domains.items() for line in _task_lines(name, domain)],
        "Faults": faults if faults or diff.not_compared else ["none is new, and none is gone"],
    }


def _task_lines(name: str, domain: DomainDiff) -> Iterator[str]:
    ids = {
        "added": domain.added,
        "removed": domain.removed,
        "changed": list(domain.changed),
        "reworded": domain.reworded,
        "shared files": [shared.file for shared in domain.shared],
    }
    return (f"{name}, {kind}: {listed_ids(found, domain)}" for kind, found in ids.items() if found)
