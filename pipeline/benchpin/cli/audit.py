"""The command `audit`, which is also a stage."""

from pathlib import Path

import click

from benchpin.cli.output import PATH, json_option, show


@click.command()
@click.argument("root", required=False, type=PATH)
@click.option("--all", "in_full", is_flag=True, help="List warnings and accepted findings one by one.")
@json_option
def audit(root: Path | None, *, in_full: bool) -> None:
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
    show(result.model_dump(include={"findings", "rules"}), lines, failed=result.blocks)
