"""Puts a bump into words: for a terminal, for a pull request, and for a program."""

import shlex
from typing import Any

from benchpin.audit.findings import Finding
from benchpin.audit.text import finding_line
from benchpin.diff.summary import ROOM_OF_A_LIST, inert, on_one_line, short_list, summary_lines, summary_markdown
from benchpin.errors import counted
from benchpin.formats.documents import fenced
from benchpin.params.model import PLACEHOLDER_REASON
from benchpin.upkeep.bump import Bump


def _title(bump: Bump) -> str:
    return f"Move {bump.source} to {bump.pin}"


def as_lines(bump: Bump) -> list[str]:
    lines = [_title(bump), ""]
    if bump.diff:
        lines += [*summary_lines(bump.diff), ""]
    lines += ["Workspace", *(f"  {on_one_line(note)}" for note in bump.notes), ""]
    if not bump.errors:
        return [*lines, "Next: commit, and run `benchpin release`"]
    lines += [_waiting(bump), *(f"  {on_one_line(finding_line(error))}" for error in bump.errors), ""]
    return [*lines, "To ship them as they are, give each a reason, and then run the same bump:", *_commands(bump)]


def as_markdown(bump: Bump) -> str:
    blocks = [f"### {inert(_title(bump))}", short_list(bump.notes)]
    if bump.errors:
        blocks += [
            f"#### {_waiting(bump)}",
            short_list(map(finding_line, bump.errors)),
            "To ship them as they are, give each a reason, run the same bump, and commit:",
            fenced("\n".join(_within_room(_commands(bump)))),
        ]
    return summary_markdown(bump.diff, blocks) if bump.diff else "\n\n".join(blocks)


def as_json(bump: Bump) -> dict[str, Any]:
    return {
        "source": bump.source,
        "ref": bump.pin.ref,
        "commit": bump.pin.commit,
        "version": bump.version,
        "finished": not bump.errors,
        "notes": bump.notes,
        "errors": [finding.model_dump() | {"accept": _accept_command(finding)} for finding in bump.errors],
        "diff": bump.diff.as_json() if bump.diff else None,
    }


def _waiting(bump: Bump) -> str:
    return f"Not finished: the audit finds {counted(len(bump.errors), 'error')}"


def _commands(bump: Bump) -> list[str]:
    again = _command_line("bump", bump.source, bump.pin.name)
    return [*dict.fromkeys(map(_accept_command, bump.errors)), again]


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
