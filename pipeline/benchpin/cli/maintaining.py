"""Commands for whoever keeps a workspace."""

from pathlib import Path
from typing import Any

import click

from benchpin.cli.output import PATH, json_option, names_in, say, show


@click.command()
@click.argument("folder", metavar="DIR", type=PATH)
@click.option("--sample", is_flag=True, help="Use miniature upstreams, written into the workspace. Needs no network.")
@json_option
def init(folder: Path, sample: bool, as_json: bool) -> None:
    """Make a workspace in which `dvc repro` works."""
    import shutil
    import sysconfig

    from benchpin.editing.create import create_workspace

    create_workspace(folder, sample)
    if shutil.which("benchpin") is None:
        say(f"note: DVC looks for benchpin on PATH, so add {sysconfig.get_path('scripts')} to it", err=True)
    show(as_json, {"workspace": folder, "sample": sample}, [f"Made {folder}. Run `dvc repro` there."])


@click.command()
@click.argument("source", shell_complete=names_in("sources"))
@click.argument("ref")
@json_option
def pin(source: str, ref: str, as_json: bool) -> None:
    """Move a source to a tag, branch or commit."""
    from benchpin.editing.pins import pin

    tag, commit = pin(Path(), source, ref)
    line = f"{source} is pinned at {commit}" + (f" ({tag})" if tag else "")
    show(as_json, {"source": source, "ref": tag, "commit": commit}, [line])


@click.command()
@click.argument("recipe", required=False)
@click.option("--language", "languages", multiple=True, help="A language of the recipe's data. May repeat.")
@json_option
def add(recipe: str | None, languages: tuple[str, ...], as_json: bool) -> None:
    """Add a shipped recipe to params.yaml, or list the recipes."""
    from benchpin.editing.catalogue import add, shipped

    if recipe is None and languages:
        raise click.UsageError("--language needs a RECIPE")
    if recipe is None:
        catalogue = shipped()
        listed = {name: name in catalogue["translated"] for name in sorted(catalogue["domains"])}
        result = {"recipes": [{"name": name, "languages": translated} for name, translated in listed.items()]}
        show(as_json, result, (name + "  [--language L]" * translated for name, translated in listed.items()))
        return
    domains = add(Path(), recipe, languages)
    lines = (f"added {name}" if is_new else f"{name} is there already" for name, is_new in domains.items())
    show(as_json, {"domains": list(domains), "added": [name for name in domains if domains[name]]}, lines)


@click.command()
@click.argument("folder", metavar="DIR", type=PATH)
@json_option
def mirror(folder: Path, as_json: bool) -> None:
    """Write the pinned objects as a mirror for BENCHPIN_MIRROR."""
    from benchpin.editing.pins import mirror
    from benchpin.workspace import Workspace

    places = mirror(Workspace(Path()), folder)
    lines = (f"{name}: {folder / place if place else 'a local folder; copy it'}" for name, place in places.items())
    show(as_json, {"mirror": folder, "sources": places}, lines)


@click.command()
@json_option
def release(as_json: bool) -> None:
    """Push the data to the DVC remote, and tag the release."""
    from benchpin.checking.releasing import release
    from benchpin.workspace import Workspace

    tags = release(Workspace(Path()))
    show(
        as_json, {"tags": tags}, [f"Pushed the data, and tagged {' and '.join(tags)}.", "Next: git push --follow-tags"]
    )


@click.command()
@click.option("--key", required=True, type=PATH, help="An Ed25519 private key in PEM.")
@json_option
def sign(key: Path, as_json: bool) -> None:
    """Sign the attestation. No byte of the release changes."""
    from benchpin.checking.releasing import sign
    from benchpin.workspace import Workspace

    envelope = sign(Workspace(Path()), key)
    show(as_json, {"signature": envelope}, [f"wrote {envelope}"])


@click.group()
def export() -> None:
    """Write fixtures and scaffolds into a harness's own tree."""


@export.command("nemo")
@click.argument("checkout", type=PATH)
@click.option("--dry-run", is_flag=True, help="List the changes, and make none.")
@click.option("--check", is_flag=True, help="The same, and exit 1 if there are any.")
@json_option
def _export_nemo(checkout: Path, dry_run: bool, check: bool, as_json: bool) -> None:
    """Export to a checkout of NeMo Labs Voice Agent."""
    from benchpin.exports.nemo.export import plan_export
    from benchpin.workspace import Workspace

    planned = plan_export(Workspace(Path()), checkout)
    actions, applies = planned.actions(), not (dry_run or check)
    if applies:
        planned.apply()
    outcome = f"{len(actions)} changes {'made' if applies else 'to make'}" if actions else "up to date"
    result = {"applied": applies, "changes": [{"action": action, "file": name} for name, action in actions.items()]}
    show(
        as_json, result, [*(f"{action} {name}" for name, action in actions.items()), outcome], check and bool(actions)
    )


def _size(ctx: click.Context, param: click.Parameter, value: Any) -> int:
    from benchpin.params.values import parse_size

    try:
        return parse_size(value)
    except ValueError as error:
        raise click.BadParameter(str(error)) from None


@click.command()
@click.argument("file", type=PATH)
@click.option("--keep-source", is_flag=True, help="Keep FILE. While it is there, loaders read it and not the shards.")
@click.option("--max-bytes", default="5MB", show_default=True, callback=_size, help="The cap for one table.")
@json_option
def shard(file: Path, keep_source: bool, max_bytes: int, as_json: bool) -> None:
    """Split one DB into a file for each table."""
    from benchpin.exports.nemo.sharding import shard_file

    sizes = shard_file(file, keep_source, max_bytes)
    show(as_json, {"shards": sizes}, (f"wrote {name} ({size:,} bytes)" for name, size in sizes.items()))
