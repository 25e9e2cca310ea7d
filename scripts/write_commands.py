#!/usr/bin/env python3
"""Writes the manual's page of commands from the command line's own help."""

import inspect
from collections.abc import Iterator
from pathlib import Path

import click
from benchpin.cli import main

PAGE = Path(__file__).parent.parent / "docs/reference/commands.md"
_OF_ALL = ("--debug", "--json")
_OPENING = """\
<!-- scripts/write_commands.py writes this page from the help texts in pipeline/benchpin/cli/. -->

# Commands

Exit status 0 means success, 1 a finding or a mismatch, 2 bad input, a failed download or too little memory, and 3 a
bug in benchpin. Results go to standard output, and progress goes to standard error.

Every command takes `--debug`, which shows each git and HTTP call, and all but `completion` take [`--json`](json.md).
`benchpin --version` prints the version, and the digest of the code as `builder.lock` gives it."""


def _paragraphs_on(command: click.Command, parent: click.Context) -> Iterator[str]:
    ctx = click.Context(command, parent, command.name)
    if isinstance(command, click.Group):
        for name in command.list_commands(ctx):
            yield from _paragraphs_on(command.commands[name], ctx)
        return
    arguments = [piece for piece in command.collect_usage_pieces(ctx) if piece != command.options_metavar]
    yield f"### `{' '.join([ctx.command_path.removeprefix('benchpin '), *arguments])}`"
    yield inspect.cleandoc(command.help or "")
    options = [each for each in command.params if isinstance(each, click.Option) and each.opts[0] not in _OF_ALL]
    if records := [record for each in options if (record := each.get_help_record(ctx))]:
        yield "\n".join(f"- `{usage}`: {' '.join(text.split())}" for usage, text in records)


def generated_page() -> str:
    root = click.Context(main, info_name="benchpin")
    paragraphs = [_OPENING]
    for title, commands in main.sections.items():
        paragraphs.append(f"## {title}")
        for command in commands:
            paragraphs += _paragraphs_on(command, root)
    return "\n\n".join(paragraphs) + "\n"


if __name__ == "__main__":
    PAGE.write_text(generated_page(), encoding="utf-8", newline="\n")
