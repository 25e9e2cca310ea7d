"""Defines the commands that keep a workspace current: `outdated`, `bump`, `accept`, `patch` and `propose`."""

import sys
from pathlib import Path

import click

from benchpin.cli.output import (
    PATH,
    format_option,
    here,
    holding,
    json_option,
    names_in,
    output_format,
    say,
    show,
    workspace_command,
)

_PROPOSED = {
    "opened": "opened a pull request",
    "updated": "updated its pull request",
    "unchanged": "its pull request is up to date",
    "declined": "a pull request for this commit was closed, so no other is opened",
    "closed": "closed its pull request, which is no longer wanted",
    "unwanted": "its pull request is no longer wanted, and stays open, since it has commits of yours",
}


@click.command()
@click.option("--exit-code", is_flag=True, help="Exit 1 if a bump would change something.")
@json_option
def outdated(*, exit_code: bool) -> None:
    """Say what upstream has that is newer than the pins.

    It downloads no data, and writes nothing. It exits 2 if a source could not be checked.
    """
    from benchpin.upkeep.outdated import news_lines, outdated

    found = outdated(here())
    result = {"sources": {name: news.as_json() for name, news in found.items()}}
    show(result, news_lines(found), failed=exit_code and any(news.is_due for news in found.values()))
    if any(news.error for news in found.values()):
        sys.exit(2)


class _TakingLists(click.Command):
    """Lets several names follow one --ours or --theirs, as a shell's glob gives them."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        spread: list[str] = []
        has_source = bool(args) and not args[0].startswith("-")
        for word in args:
            is_a_name = not word.startswith("-") and (has_source or word.endswith(".json"))
            if is_a_name and spread[-2:-1] in (["--ours"], ["--theirs"]):
                spread.append(spread[-2])
            spread.append(word)
        return super().parse_args(ctx, spread)


@click.command(cls=_TakingLists)
@click.argument("source", required=False, shell_complete=names_in("sources"))
@click.argument("ref", required=False)
@click.option("--ours", multiple=True, metavar="PATCH...", help="Keep our value, in these patches or domains.")
@click.option(
    "--theirs", multiple=True, metavar="PATCH...", help="Drop these patches, or a domain's, where they conflict."
)
@click.option(
    "--compares", metavar="REASON", help="You have read upstream's change, and vouch that it moves no score."
)
@format_option("markdown", "Print the summary for a pull request.")
@json_option
def bump(
    source: str | None, ref: str | None, ours: tuple[str, ...], theirs: tuple[str, ...], compares: str | None
) -> None:
    """Move a pin, or finish any other change, up to the commit.

    REF is a tag, a branch or a commit: by default, the newest release that descends from the pin. With no SOURCE, it
    finishes a patch, an upgrade or an edit of params.yaml.

    It builds, audits, compares with the last release, sets the version and records the lock. It exits 1 while patches
    conflict with upstream, or errors wait to be accepted.
    """
    from benchpin.upkeep import summary
    from benchpin.upkeep.bump import bump

    with holding(Path()):
        outcome = bump(Path(), source, ref, compares=compares, choices={"ours": ours, "theirs": theirs})
    lines = [summary.as_markdown(outcome)] if output_format() == "markdown" else summary.as_lines(outcome)
    show(summary.as_json(outcome), lines, failed=not outcome.is_finished)


@workspace_command
@click.argument("domain", shell_complete=names_in("domains"))
@click.argument("rule")
@click.option("--scenario", "scenarios", multiple=True, metavar="ID", help="Only in this task. May repeat.")
@click.option("--reason", required=True, metavar="TEXT", help="Why the fault may ship. The release shows it.")
def accept(domain: str, rule: str, scenarios: tuple[str, ...], reason: str) -> None:
    """Let the faults that a rule finds ship as they are."""
    from benchpin.audit.text import finding_line
    from benchpin.workspace.acceptances import accept

    findings = accept(here(), domain, rule, scenarios, reason)
    lines = [f"accepted: {finding_line(finding)}" for finding in findings]
    show({"accepted": [finding.model_dump() for finding in findings]}, lines or ["That is accepted already."])


@workspace_command
@click.argument("domain", shell_complete=names_in("domains"))
@click.argument("folder", type=PATH)
@click.option("--reason", required=True, metavar="TEXT", help="Why upstream's data is changed. The release shows it.")
def patch(domain: str, folder: Path, reason: str) -> None:
    """Declare the edits in a copy of a domain's fixtures.

    FOLDER is an edited copy of data/fixtures/DOMAIN. Each changed record or text becomes a file in patches/DOMAIN/,
    which the next build applies. `benchpin bump` finishes the change.
    """
    from benchpin.formats.documents import reach_of
    from benchpin.upkeep.patching.declaring import declare_edits

    declared = declare_edits(here(), domain, folder, reason)
    lines = [f"note: {note}" for note in declared.notes]
    lines += [f"{name} changed the same place, so it is joined with the new edit" for name in declared.joined]
    lines += [f"wrote {each.name}, which touches {reach_of(each)}" for each in declared.written]
    if declared.written or declared.joined:
        lines.append("Next: `benchpin bump`")
    else:
        lines.append("There is no new edit. Layout, line ends, modes, the order of keys, and 1 for 1.0 are none.")
    result = {"patches": [each.model_dump() for each in declared.written], "joined": declared.joined}
    show(result | {"notes": declared.notes}, lines)


@workspace_command
def propose() -> None:
    """Keep one pull request open for each outdated source.

    It runs `outdated`, bumps each source on a branch of its own, pushes that to origin, and calls GitHub's `gh`.
    """
    from benchpin.upkeep.outdated import news_lines, outdated
    from benchpin.upkeep.propose import propose

    found = outdated(here())
    say("\n".join(news_lines(found)), err=True)
    actions: dict[str, str] = {name: "failed" for name, news in found.items() if news.error}
    for name, action in propose(Path(), found):
        if isinstance(action, Exception):
            say(f"error: {name}: {action}", err=True)
        actions[name] = "failed" if isinstance(action, Exception) else action
    lines = [f"{name}: {_PROPOSED.get(action, action)}" for name, action in actions.items()]
    show({"sources": actions}, lines or ["There is nothing to propose."])
    if "failed" in actions.values():
        sys.exit(2)
