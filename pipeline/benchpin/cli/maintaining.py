"""Defines the commands that create, upgrade, pin, mirror, release and sign a workspace."""

from pathlib import Path

import click

from benchpin.cli.output import PATH, json_option, names_in, say, show


@click.command()
@click.argument("folder", metavar="DIR", type=PATH)
@click.option("--sample", is_flag=True, help="Use miniature upstreams, written into the workspace. Needs no network.")
@click.option("--empty", is_flag=True, help="Start with no sources or domains.")
@click.option("--name", default="eval-fixtures", show_default=True, help="The name of the release and its wheel.")
@json_option
def init(folder: Path, *, sample: bool, empty: bool, name: str, as_json: bool) -> None:
    """Make a workspace in which `dvc repro` works."""
    import shutil
    import sysconfig

    from benchpin.workspace.create import create_workspace

    if sample and empty:
        raise click.UsageError("choose one of --sample and --empty")
    steps = create_workspace(folder, sample=sample, empty=empty, name=name)
    if shutil.which("benchpin") is None:
        say(f"note: DVC looks for benchpin on PATH, so add {sysconfig.get_path('scripts')} to it", err=True)
    commands = "`benchpin add URL`, then `dvc repro`" if empty else "`dvc repro`"
    lines = [f"Made {folder}. Run {commands} there."]
    lines += ["Before its GitHub workflow can pass:", *(f"  - {step}" for step in steps)]
    show(as_json, {"workspace": folder, "sample": sample, "before_the_workflow": steps}, lines)


@click.command()
@json_option
def upgrade(*, as_json: bool) -> None:
    """Pin the installed benchpin and plugins, bring dvc.yaml up to date, and show what changed."""
    from benchpin.workspace.upgrade import upgrade

    changes = upgrade(Path())
    diff = [line for lines in changes.values() for line in lines]
    last = f"Updated {' and '.join(changes)}. Next: dvc repro" if diff else "dvc.yaml is up to date."
    show(as_json, {"changed": bool(diff), "diff": diff}, [*diff, last])


@click.command()
@click.argument("source", shell_complete=names_in("sources"))
@click.argument("ref")
@json_option
def pin(source: str, ref: str, *, as_json: bool) -> None:
    """Move a source to a tag, branch or commit."""
    from benchpin.workspace.pins import advice_after_pin, pin

    tag, commit = pin(Path(), source, ref)
    line = f"{source} is pinned at {commit}" + (f" ({tag})" if tag else "")
    show(as_json, {"source": source, "ref": tag, "commit": commit}, [line])
    for advice in advice_after_pin(Path(), source):
        say(advice, err=True)


@click.command()
@click.argument("folder", metavar="DIR", type=PATH)
@json_option
def mirror(folder: Path, *, as_json: bool) -> None:
    """Write the pinned objects as a mirror for BENCHPIN_MIRROR."""
    from benchpin.workspace import Workspace
    from benchpin.workspace.pins import mirror

    places = mirror(Workspace(Path()), folder)
    lines = (f"{name}: {folder / place if place else 'a local folder; copy it'}" for name, place in places.items())
    show(as_json, {"mirror": folder, "sources": places}, lines)


@click.command()
@json_option
def release(*, as_json: bool) -> None:
    """Push the data to the DVC remote, and tag the release."""
    from benchpin.workspace import Workspace
    from benchpin.workspace.versions.releasing import release

    tags = release(Workspace(Path()))
    lines = [f"Pushed the data, read it back, and tagged {', '.join(tags)}.", "Next: git push --follow-tags"]
    show(as_json, {"tags": tags}, lines)


@click.command()
@click.option("--key", required=True, type=PATH, help="An Ed25519 private key in PEM.")
@json_option
def sign(key: Path, *, as_json: bool) -> None:
    """Sign the attestation. No byte of the release changes."""
    from benchpin.workspace import Workspace
    from benchpin.workspace.versions.releasing import sign

    envelope = sign(Workspace(Path()), key)
    show(as_json, {"signature": envelope}, [f"wrote {envelope}"])
