"""Commands that write a release for another tool."""

from pathlib import Path
from typing import Any

import click

from benchpin.cli.output import PATH, expect_option, here, holding, json_option, say, show

_release_option = click.option(
    "--release", metavar="PATH_OR_VERSION", help="Export this release, and not the workspace's build."
)
_force_option = click.option("--force", is_flag=True, help="Overwrite edits, and files that no export wrote.")
_withdrawn_option = click.option("--allow-withdrawn", is_flag=True, help="Export a release though it was withdrawn.")


@click.group()
def export() -> None:
    """Write the release for another tool."""


@export.command("nemo")
@click.argument("checkout", type=PATH)
@click.argument("domains", metavar="[DOMAIN]...", nargs=-1)
@_release_option
@expect_option
@click.option("--data-only", is_flag=True, help="Leave the scenario modules alone.")
@_withdrawn_option
@_force_option
@click.option("--dry-run", is_flag=True, help="List the changes, and make none.")
@click.option("--check", is_flag=True, help="List the changes, and exit 1 if there are any.")
@json_option
def _nemo(
    checkout: Path,
    domains: tuple[str, ...],
    release: str | None,
    expect: str | None,
    *,
    data_only: bool,
    allow_withdrawn: bool,
    force: bool,
    dry_run: bool,
    check: bool,
) -> None:
    """Export to a checkout of NeMo Labs Voice Agent."""
    from benchpin.diff.summary import summary_lines
    from benchpin.errors import Mismatch, notify
    from benchpin.exports.nemo.checkout import EVALUATION
    from benchpin.exports.nemo.export import notes, plan_export

    applies = not (dry_run or check)
    click.get_current_context().with_resource(holding(checkout / EVALUATION, if_it_writes=applies))
    planned = plan_export(
        Path(), checkout, domains, release, data_only=data_only, expect=expect, allow_withdrawn=allow_withdrawn
    )
    changes = planned.changes
    actions = changes.actions()
    try:
        if not force:
            changes.check_nothing_is_lost()
    except Mismatch as error:
        if applies:
            raise
        notify(f"warning: {error.cause}")
    say("\n".join(notes(planned)), err=True)
    if applies:
        changes.apply()
    listed = [{"action": action, "file": name} for name, action in actions.items()]
    lines = [*(f"{action} {name}" for name, action in actions.items()), *summary_lines(planned.diff)]
    lines.append(f"{len(actions)} changes {'made' if applies else 'to make'}")
    result = {"applied": applies, "changes": listed, "scores": planned.diff.as_json()}
    result |= {
        "release": planned.manifest.model_dump(include={"name", "version", "exported_from"}),
        "unreleased": planned.manifest.is_unreleased_export,
        "left_out": planned.left_out,
        "old_pins": planned.old_pins,
    }
    show(result, lines if actions else ["up to date"], failed=check and bool(actions))


@export.command("upstream")
@click.argument("source")
@click.argument("folder", metavar="DIR", type=PATH)
@click.argument("domains", metavar="[DOMAIN]...", nargs=-1)
@_release_option
@expect_option
@click.option("--sources", type=PATH, help="The archive of sources, if it is not beside the release.")
@_withdrawn_option
@_force_option
@json_option
def _upstream(
    source: str,
    folder: Path,
    domains: tuple[str, ...],
    release: str | None,
    expect: str | None,
    sources: Path | None,
    *,
    allow_withdrawn: bool,
    force: bool,
) -> None:
    """Write a source's files at upstream's own paths, with the patches.

    DIR may be a checkout of the benchmark. For tau2, set TAU2_DATA_DIR to DIR/data.
    """
    from benchpin.errors import counted
    from benchpin.exports.upstream.export import export_upstream
    from benchpin.exports.upstream.origin import from_release, from_workspace

    if sources and not release:
        raise click.UsageError("--sources needs --release")
    taken = (
        from_release(release, Path(), source, domains, sources) if release else from_workspace(Path(), source, domains)
    )
    origin = taken.origin.checked(expect, allow_withdrawn=allow_withdrawn)
    with holding(folder):
        result = export_upstream(taken._replace(origin=origin), folder, force=force)
    lines = [f"{action} {path}" for action in ("patched", "removed") for path in result[action]]
    if left := ", ".join(result["left_over"]):
        lines.append(f"left {left} as an earlier export wrote it, so its runs will not count for this release")
    lines.append(f"exported {counted(result['files'], 'file')} of {source} to {folder}, for {', '.join(taken.files)}")
    show(result, [*lines, result["about"]])


@export.command("table")
@click.argument("folder", metavar="DIR", type=PATH)
@_withdrawn_option
@json_option
def _table(folder: Path, *, allow_withdrawn: bool) -> None:
    """Export tables that `datasets` and Inspect AI load."""
    from benchpin.exports.origin import as_tagged
    from benchpin.exports.table import export_table
    from benchpin.workspace.freshness import read_release

    release = as_tagged(read_release(here()), Path()).checked(None, allow_withdrawn=allow_withdrawn).release
    with holding(folder):
        tables, left_out = export_table(release, folder)
    lines = (f"wrote {folder / name} ({rows:,} rows)" for name, rows in tables.items())
    show({"tables": tables, "left_out": left_out}, lines)


@export.command("index")
@click.argument("folder", metavar="DIR", type=PATH)
@json_option
def _index(folder: Path) -> None:
    """Write a static package index of every released version.

    Any web server can serve DIR, and pip takes its address as --index-url. Its front page is the changelog.
    """
    from benchpin.exports.index.export import export_index

    with holding(folder):
        versions = export_index(here(), folder)
    lines = [
        f"{each.version}: withdrawn: {each.tag.withdrawn}" if each.tag.withdrawn else each.version for each in versions
    ]
    result = {"index": folder, "versions": {each.version: each.as_json() for each in versions}}
    show(result, [*lines, f"Wrote the index. Serve {folder}, whose front page is index.html."])


def _size(ctx: click.Context, param: click.Parameter, value: Any) -> int:
    from benchpin.params.model import parse_size

    try:
        return parse_size(value)
    except ValueError as error:
        raise click.BadParameter(str(error)) from None


@click.command()
@click.argument("file", type=PATH)
@click.option("--keep-source", is_flag=True, help="Keep FILE, which loaders then read in place of the shards.")
@click.option("--max-bytes", default="5MB", show_default=True, callback=_size, help="The cap for one table.")
@json_option
def shard(file: Path, *, keep_source: bool, max_bytes: int) -> None:
    """Split one DB into a file for each table."""
    from benchpin.exports.nemo.scripts import shard_file

    with holding(file.parent / file.stem):
        sizes = shard_file(file, max_bytes, keep_source=keep_source)
    show({"shards": sizes}, (f"wrote {name} ({size:,} bytes)" for name, size in sizes.items()))
