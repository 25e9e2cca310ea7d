"""Defines the command line. Commands import their work only when they run, so that `--help` is quick."""

from itertools import chain
from typing import Any

import click

from benchpin import __version__
from benchpin.cli import add, export, review, stages, upkeep, workspace
from benchpin.cli.output import Group, with_debug


def _show_version(ctx: click.Context, param: click.Parameter, is_asked: Any) -> None:
    if is_asked and not ctx.resilient_parsing:
        from benchpin.build.code_files import builder_digest

        click.echo(f"benchpin, version {__version__} (code {builder_digest()})")
        ctx.exit()


@click.group(cls=Group, context_settings={"help_option_names": ["-h", "--help"]})
@click.option(
    "--version",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_show_version,
    help="Show the version and the digest of the code, and exit.",
)
def main() -> None:
    """Build pinned agent benchmarks into one versioned, verifiable fixture release.

    Start with `benchpin init DIR --sample`, then run `dvc repro` there.
    Exit status: 0 is success, 1 a finding or a mismatch, 2 bad input or usage, 3 a bug in benchpin.
    """


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
def completion(shell: str) -> None:
    """Print the script for shell completion.

    For bash: eval "$(benchpin completion bash)"
    """
    from click.shell_completion import get_completion_class

    if completer := get_completion_class(shell):
        click.echo(completer(main, {}, "benchpin", "_BENCHPIN_COMPLETE").source())


main.sections = {
    "Set up a workspace": [workspace.init, add.add, workspace.route, workspace.upgrade],
    "Keep it current": [upkeep.outdated, upkeep.bump, workspace.pin, upkeep.accept, upkeep.patch, upkeep.propose],
    "Check and release": [workspace.check, workspace.release, workspace.sign, workspace.withdraw],
    "Examine a release": [review.verify, review.explain, review.diff],
    "Work with other tools": [export.export, export.shard, workspace.mirror, completion],
    "Stages, which `dvc repro` runs in this order": stages.STAGES,
}
for command in (*chain.from_iterable(main.sections.values()), review.rebuild_for_a_later_version):
    main.add_command(command)
with_debug(main)
