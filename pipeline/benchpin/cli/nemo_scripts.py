"""The scripts under `scripts/prepare_*`, with the paths and flags that NeMo's maintainers know."""

from pathlib import Path

import click

from benchpin.cli.export import shard
from benchpin.cli.output import PATH, Command, say
from benchpin.exports.nemo import scripts as work
from benchpin.stages.scaffold import scaffold
from benchpin.workspace import Workspace

shard_db = Command("shard_db", params=shard.params, callback=shard.callback, help=shard.help)


@click.command(cls=Command)
@click.option("--source", required=True, type=PATH, help="A checkout of tau2-bench. Its work tree is read.")
@click.option("--dest", type=PATH, help="The folder to write. By default, tau2_telecom in the data root.")
def prepare_telecom(source: Path, dest: Path | None) -> None:
    """Import the telecom fixtures from a local checkout."""
    dest = dest or work.data_root() / "tau2_telecom"
    for warning in work.import_from_work_tree("tau2_telecom", source, dest):
        say(f"warning: {warning}", err=True)
    say(f"wrote {dest}")


def scaffold_generator(domain: str) -> Command:
    def run() -> None:
        if work.is_in_nemo():
            folder = work.rewrite_scaffolds(domain)
        else:
            workspace = Workspace(Path())
            scaffold(workspace)
            folder = workspace.scenarios / domain
        say(f"wrote {folder}")

    return Command(domain, callback=run, help=f"Rewrite the modules of {domain} from its fixtures.")


@click.command(cls=Command)
@click.option("--major", type=int, help="Only the ids that begin with this number.")
@click.option("--dataset", type=PATH, help="The JSON Lines file. By default, the one in the data root.")
def generate_eva_airline(major: int | None, dataset: Path | None) -> None:
    """Print NeMo's classes for EVA's airline records, and their ids to standard error."""
    source, ids = work.eva_classes("eva_airline", dataset, major)
    click.echo(source.encode())
    say(f"{len(ids)} scenarios: {', '.join(ids)}", err=True)
