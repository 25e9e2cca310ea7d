"""Commands for whoever reviews the data."""

from collections import Counter
from pathlib import Path

import click

from benchpin.cli.output import PATH, json_option, say, show


@click.command()
@click.argument("root", required=False, type=PATH)
@click.option("--all", "in_full", is_flag=True, help="List warnings and accepted findings one by one.")
@json_option
def audit(root: Path | None, in_full: bool, as_json: bool) -> None:
    """Find faults in the data: in this workspace's, or in any ROOT.

    Exits 1 on an error that is not accepted.
    """
    from benchpin.errors import counted
    from benchpin.review.audit import lines_to_accept

    if root is None:
        from benchpin.stages.audit import audit
        from benchpin.workspace import Workspace

        findings = audit(Workspace(Path()))
    else:
        from benchpin.checking.auditing import audit_root

        findings = audit_root(root, Path())
    listed = [each for each in findings if in_full or each.blocks or each.rule == "stale-acceptance"]
    lines = [
        f"{each.status}: {' '.join(filter(None, [each.domain, each.scenario]))}: {each.message} [{each.rule}]\n"
        f"  at {each.file}{'#' * bool(each.pointer)}{each.pointer}"
        for each in listed
    ]
    counts = Counter(each.status for each in findings)
    errors, warnings = (counted(counts[severity], severity) for severity in ("error", "warning"))
    hint = "" if len(listed) == len(findings) else "; --all lists them"
    lines.append(f"{errors}, {counts['accepted']} accepted, {warnings}{hint}")
    if counts["error"]:
        lines.append(f"To ship them as they are, merge these lines into params.yaml:\n\n{lines_to_accept(findings)}")
    show(as_json, {"findings": [each.model_dump() for each in findings]}, lines, counts["error"] > 0)


@click.command()
@click.argument("old")
@click.argument("new")
@json_option
@click.option("--markdown", is_flag=True, help="Print a pull-request comment.")
@click.option("--html", is_flag=True, help="Print the report page of NEW, with the changes on top.")
@click.option("--exit-code", is_flag=True, help="Exit 1 if anything changed.")
def diff(old: str, new: str, as_json: bool, markdown: bool, html: bool, exit_code: bool) -> None:
    """Compare two builds by meaning, and name the version bump.

    OLD and NEW are each a tarball, a wheel, a folder of fixtures or a git revision of this workspace.
    """
    from benchpin.checking.auditing import audit_side
    from benchpin.checking.revisions import open_side
    from benchpin.engine.toolbox import Toolbox
    from benchpin.review.diff import compare
    from benchpin.review.diff_text import as_markdown, as_text
    from benchpin.review.report import render_report

    if as_json + markdown + html > 1:
        raise click.UsageError("choose one of --json, --markdown and --html")
    after = open_side(new, Path())
    found = compare(open_side(old, Path()), after, Toolbox())
    if html:
        findings = [each.model_dump() for each in audit_side(after, Path())]
        click.echo(render_report(after.tree, findings, Toolbox(), found), nl=False)
    elif as_json:
        show(True, found.as_json(), [])
    else:
        say(as_markdown(found) if markdown else as_text(found))
    if exit_code and found.bump != "none":
        raise SystemExit(1)
