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

        result = audit(Workspace(Path()))
    else:
        from benchpin.workspace.acceptances import audit_folder_or_archive

        result = audit_folder_or_archive(root, Path())
    lines = audit_lines(result, in_full=in_full)
    show(as_json, result.model_dump(include={"findings", "rules"}), lines, failed=result.blocks)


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
    from benchpin.workspace.acceptances import audit_any_release
    from benchpin.workspace.versions.revisions import find_release

    if [as_json, markdown, html].count(True) > 1:
        raise click.UsageError("choose one of --json, --markdown and --html")
    after = find_release(new, Path())
    result = compare(find_release(old, Path()), after, Registry())
    if html:
        changes = result.as_json() | {"verdict": result.verdict}
        page = render_report(after, audit_any_release(after, Path()), Registry(), changes)
        with real_stdout():
            click.echo(page, nl=False)
    elif as_json:
        show(as_json, result.as_json(), [])
    else:
        say(as_markdown(result) if markdown else as_text(result))
    if exit_code and (result.bump != "none" or result.may_hide_changes):
        raise SystemExit(1)
