"""Commands for whoever reviews the data."""

from pathlib import Path

import click

from benchpin.cli.output import PATH, format_option, json_option, real_stdout, say, show


@click.command()
@click.argument("root", required=False, type=PATH)
@click.option("--all", "in_full", is_flag=True, help="List warnings and accepted findings one by one.")
@json_option
def audit(root: Path | None, in_full: bool, as_json: bool) -> None:
    """Find faults in the data: in this workspace's, or in any ROOT.

    Exits 1 on an error that is not accepted.
    """
    from benchpin.audit.text import audit_lines

    if root is None:
        from benchpin.stages.audit import audit
        from benchpin.workspace import Workspace

        found = audit(Workspace(Path()))
    else:
        from benchpin.workspace.auditing import audit_root

        found = audit_root(root, Path())
    show(as_json, found.model_dump(include={"findings", "rules"}), audit_lines(found, in_full), found.blocks)


@click.command()
@click.argument("old")
@click.argument("new")
@json_option
@format_option("--markdown", help="Print a pull-request comment.")
@format_option("--html", help="Print the report page of NEW, with the changes on top.")
@click.option("--exit-code", is_flag=True, help="Exit 1 if anything changed.")
def diff(old: str, new: str, as_json: bool, markdown: bool, html: bool, exit_code: bool) -> None:
    """Compare two builds by meaning, and name the version bump.

    OLD and NEW are each a tarball, a wheel, a folder of fixtures, a git revision of this workspace, or one of its
    released versions, such as v1.0.0.
    """
    from benchpin.build.registry import Registry
    from benchpin.diff.compare import compare
    from benchpin.diff.text import as_markdown, as_text
    from benchpin.report.render import render_report
    from benchpin.workspace.auditing import audit_anywhere
    from benchpin.workspace.versions.revisions import open_edition

    if as_json + markdown + html > 1:
        raise click.UsageError("choose one of --json, --markdown and --html")
    after = open_edition(new, Path())
    before = open_edition(old, Path())
    found = compare(before, after, Registry())
    if html:
        changes = found.as_json() | {"verdict": found.verdict}
        page = render_report(after.tree, audit_anywhere(after.tree, Path()), Registry(), changes)
        with real_stdout():
            click.echo(page, nl=False)
    elif as_json:
        show(True, found.as_json(), [])
    else:
        say(as_markdown(found) if markdown else as_text(found))
    # A domain that neither side has any files of cannot hide a change.
    may_have_changed = any(
        name in side.domains or name in side.stale for name in found.not_compared for side in (before, after)
    )
    if exit_code and (found.bump != "none" or may_have_changed):
        raise SystemExit(1)
