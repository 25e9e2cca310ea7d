"""The scripts under `scripts/prepare_*`, with the paths and flags that NeMo's maintainers know."""

from pathlib import Path

import click

from benchpin.cli.export import shard
from benchpin.cli.output import PATH, Command, here, holding, say
from benchpin.exports.nemo import scripts as work
from benchpin.exports.nemo.checkout import EVALUATION
from benchpin.stages.release import scaffold

_force_option = click.option("--force", is_flag=True, help="Overwrite edits, and files that benchpin did not write.")
shard_db = Command("shard_db", params=shard.params, callback=shard.callback, help=shard.help)


@click.command(cls=Command)
@click.option("--source", required=True, type=PATH, help="A checkout of tau2-bench. Its work tree is read.")
@click.option("--dest", type=PATH, help="The folder to write. By default, tau2_telecom in the data root.")
@_force_option
def prepare_telecom(source: Path, dest: Path | None, *, force: bool) -> None:
    """Import the telecom fixtures from a local checkout."""
    dest = dest or work.data_root() / "tau2_telecom"
    for warning in work.import_from_work_tree("tau2_telecom", source, dest, force=force):
        say(f"warning: {warning}", err=True)
    say(f"wrote {dest}")


def scaffold_generator(domain: str) -> Command:
    @click.command(domain, cls=Command, help=f"Rewrite the modules of {domain} from its fixtures.")
    @_force_option
    def run(*, force: bool) -> None:
        if work.is_in_nemo():
            with holding(Path(EVALUATION)):
                folder = work.rewrite_scaffolds(domain, force=force)
        else:
            with holding(Path()):
                workspace = here()
                scaffold(workspace)
            folder = workspace.scenarios / domain
        say(f"wrote {folder}")

    return run


@click.command(cls=Command)
@click.option("--major", type=int, help="Only the ids that begin with this number.")
@click.option("--dataset", type=PATH, help="The JSON Lines file. By default, the one in the data root.")
def generate_eva_airline(major: int | None, dataset: Path | None) -> None:
    """Print NeMo's classes for EVA's airline records, and their ids to standard error."""
    source, ids = work.eva_classes("eva_airline", dataset, major)
    click.echo(source.encode())
    say(f"{len(ids)} scenarios: {', '.join(ids)}", err=True)
