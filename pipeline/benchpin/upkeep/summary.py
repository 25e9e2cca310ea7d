"""Puts a bump into words: for a terminal, for a pull request, and for a program."""

import shlex
from collections.abc import Iterator
from typing import Any

from benchpin.audit.findings import Finding
from benchpin.audit.text import finding_line
from benchpin.diff.summary import (
    ROOM_OF_A_LIST,
    inert,
    on_one_line,
    short_list,
    summary_lines,
    summary_markdown,
    with_folded_sections,
)
from benchpin.errors import counted
from benchpin.formats.documents import fenced
from benchpin.params.model import PLACEHOLDER_REASON
from benchpin.upkeep.bump import Bump
from benchpin.upkeep.patching.conflict_text import conflict_as_json, conflict_lines
from benchpin.upkeep.patching.conflicts import PatchConflict

_THE_BUMP = "the bump prints them"
_HOW_TO_SETTLE = (
    "--ours keeps our value on top of upstream's, and --theirs drops the patch. Each takes patches, or a domain."
)


def _title(bump: Bump) -> str:
    return f"Move {bump.source} to {bump.pin}" if bump.source else "Summary of the change"


def as_lines(bump: Bump) -> list[str]:
    lines = [_title(bump), ""]
    if bump.conflicts:
        for conflict in bump.conflicts:
            details = (f"{'  ' * (line.depth + 1)}{line.text}" for line in conflict_lines(conflict))
            lines += [*map(on_one_line, [conflict.name, *details]), ""]
        return [*lines, _conflicting(bump), _HOW_TO_SETTLE, *_ways_to_settle(bump)]
    if bump.diff:
        lines += [*summary_lines(bump.diff), ""]
    lines += ["Workspace", *(f"  {on_one_line(note)}" for note in bump.notes), ""]
    if not bump.errors:
        return [*lines, "Next: commit, and run `benchpin release`"]
    lines += [_waiting(bump), *(f"  {on_one_line(finding_line(error))}" for error in bump.errors), ""]
    return [*lines, "To ship them as they are, give each a reason, and then run the same bump:", *_commands(bump)]


def as_markdown(bump: Bump) -> str:
    title = f"### {inert(_title(bump))}"
    if bump.conflicts:
        ways = fenced("\n".join(line for line in _ways_to_settle(bump) if len(line) < ROOM_OF_A_LIST))
        blocks = [title, f"#### {_conflicting(bump)}", short_list(map(_heading, bump.conflicts), _THE_BUMP)]
        blocks += [f"Check out this branch, and commit and push what the bump changes. {_HOW_TO_SETTLE}", ways]
        return with_folded_sections(blocks, {each.name: conflict_lines(each) for each in bump.conflicts}, _THE_BUMP)
    blocks = [title, short_list(bump.notes, _THE_BUMP)]
    if bump.errors:
        blocks += [
            f"#### {_waiting(bump)}",
            short_list(map(finding_line, bump.errors), _THE_BUMP),
            "To ship them as they are, give each a reason, run the same bump, and commit:",
            fenced("\n".join(_within_room(_commands(bump)))),
        ]
    return summary_markdown(bump.diff, blocks) if bump.diff else "\n\n".join(blocks)


def as_json(bump: Bump) -> dict[str, Any]:
    return {
        "source": bump.source,
        "ref": bump.pin.ref if bump.pin else None,
        "commit": bump.pin.commit if bump.pin else None,
        "version": bump.version or None,
        "finished": bump.is_finished,
        "notes": bump.notes,
        "conflicts": list(map(conflict_as_json, bump.conflicts)),
        "errors": [finding.model_dump() | {"accept": _accept_command(finding)} for finding in bump.errors],
        "diff": bump.diff.as_json() if bump.diff else None,
    }


def _heading(conflict: PatchConflict) -> str:
    return f"{conflict.name}: {conflict.patch.reason}"


def _conflicting(bump: Bump) -> str:
    return f"Not finished, and nothing was changed: there is a conflict in {counted(len(bump.conflicts), 'patch')}."


def _ways_to_settle(bump: Bump) -> Iterator[str]:
    """Each repeats the choices that were made already, since none of those has been written."""
    lost = {each.name: "theirs" for each in bump.conflicts if not each.can_be_kept}
    domains = [each.domain for each in bump.conflicts if each.can_be_kept and not each.must_be_named]

    def command(side: str) -> str:
        named = {each.name: side for each in bump.conflicts if each.must_be_named and side == "theirs"}
        sides = {**bump.sides, **dict.fromkeys(domains, side), **named, **lost}
        return _again(bump, *(word for name, its in sides.items() for word in (f"--{its}", name)))

    if domains:
        yield from ("# To keep all whose place is sure:", command("ours"))
    yield from ("# To drop them:", command("theirs"))


def _waiting(bump: Bump) -> str:
    return f"Not finished: the audit finds {counted(len(bump.errors), 'error')}"


def _commands(bump: Bump) -> list[str]:
    return [*dict.fromkeys(map(_accept_command, bump.errors)), _again(bump)]


def _again(bump: Bump, *options: str) -> str:
    move = [bump.source, bump.pin.name] if bump.source and bump.pin else []
    return _command_line("bump", *move, *options, *(["--compares", bump.compares] if bump.compares else []))


def _accept_command(finding: Finding) -> str:
    in_task = ["--scenario", finding.scenario] if finding.scenario and finding.scenario.isprintable() else []
    return f'{_command_line("accept", finding.domain, finding.rule, *in_task)} --reason "{PLACEHOLDER_REASON}"'


def _command_line(*arguments: str) -> str:
    """A shell reads the empty quotes as nothing, and with them GitHub sees no user's name."""
    return shlex.join(["benchpin", *arguments]).replace("@", "@''")


def _within_room(commands: list[str]) -> list[str]:
    *accepting, again = commands
    room = ROOM_OF_A_LIST
    for count, command in enumerate(accepting):
        room -= len(command) + 1
        if room < 0:
            return [*accepting[:count], f"# The bump prints {len(accepting) - count} more.", again]
    return commands
