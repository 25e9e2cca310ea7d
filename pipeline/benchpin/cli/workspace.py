"""Defines the commands that create, upgrade, pin, route, mirror, release, withdraw and sign a workspace."""

from pathlib import Path

import click

from benchpin.cli.output import PATH, here, holding, json_option, names_in, say, show, workspace_command
from benchpin.cli.stages import domains_argument

_WORKFLOW_OFFER = (
    "The new weekly workflow opens a pull request when upstream moves. To take it, commit it in .github/workflows at "
    "the top of the repository, and allow Actions to open pull requests. If you do not want it, delete it."
)


@click.command()
@click.argument("folder", metavar="DIR", type=PATH)
@click.option("--sample", is_flag=True, help="Use miniature upstreams, written into the workspace. Needs no network.")
@click.option("--empty", is_flag=True, help="Start with no sources or domains.")
@click.option("--name", default="eval-fixtures", show_default=True, help="The name of the release and its wheel.")
@json_option
def init(folder: Path, *, sample: bool, empty: bool, name: str) -> None:
    """Make a workspace in which `dvc repro` works."""
    import shutil
    import sysconfig

    from benchpin.workspace.create import create_workspace

    if sample and empty:
        raise click.UsageError("choose one of --sample and --empty")
    with holding(folder):
        steps = create_workspace(folder, sample=sample, empty=empty, name=name)
    if shutil.which("benchpin") is None:
        say(f"note: DVC looks for benchpin on PATH, so add {sysconfig.get_path('scripts')} to it", err=True)
    commands = "`benchpin add URL`, then `dvc repro`" if empty else "`dvc repro`"
    lines = [f"Made {folder}. Run {commands} there."]
    lines += ["Before its GitHub workflows can pass:", *(f"  - {step}" for step in steps)]
    show({"workspace": folder, "sample": sample, "before_the_workflow": steps}, lines)


@workspace_command
def upgrade() -> None:
    """Pin the installed benchpin and plugins, bring dvc.yaml up to date, and show what changed."""
    from benchpin.workspace.create import BUMP_WORKFLOW
    from benchpin.workspace.upgrade import upgrade

    changes = upgrade(Path())
    diff = [line for lines in changes.values() for line in lines]
    last = f"Updated {', '.join(changes)}. Next: benchpin bump" if diff else "dvc.yaml is up to date."
    offer = [_WORKFLOW_OFFER] if BUMP_WORKFLOW in changes else []
    show({"changed": bool(diff), "diff": diff}, [*diff, *offer, last])


@workspace_command
@click.argument("source", shell_complete=names_in("sources"))
@click.argument("ref")
def pin(source: str, ref: str) -> None:
    """Move a source to a tag, branch or commit."""
    from benchpin.workspace.pins import advice_after_pin, pin

    tag, commit = pin(Path(), source, ref)
    line = f"{source} is pinned at {commit}" + (f" ({tag})" if tag else "")
    show({"source": source, "ref": tag, "commit": commit}, [line])
    for advice in advice_after_pin(Path(), source):
        say(advice, err=True)


@workspace_command
@click.argument("name", metavar="ROUTE", shell_complete=names_in("routes"))
@click.argument("source", shell_complete=names_in("sources"))
def route(name: str, source: str) -> None:
    """Take the files of a route from another source, such as EVA's records from git."""
    from benchpin.workspace.pins import choose_route

    choose_route(Path(), name, source)
    show({"route": name, "source": source}, [f"the files of {name} now come from {source}"])


@click.command()
@click.argument("folder", metavar="DIR", type=PATH)
@json_option
def mirror(folder: Path) -> None:
    """Write the pinned objects as a mirror for BENCHPIN_MIRROR."""
    from benchpin.workspace.pins import mirror

    workspace = here()
    folder.mkdir(parents=True, exist_ok=True)
    with holding(folder):
        places = mirror(workspace, folder)
    lines = (f"{name}: {folder / place if place else 'a local folder; copy it'}" for name, place in places.items())
    show({"mirror": folder, "sources": places}, lines)


@workspace_command
def release() -> None:
    """Push the data to the DVC remote, and tag the release.

    It first builds what is missing, as after a merge.
    """
    from benchpin.workspace.versions.releasing import release
    from benchpin.workspace.versions.tags import push_command

    tags = release(here())
    new = [tag for tag, is_new in tags.items() if is_new]
    old = [tag for tag in tags if tag not in new]
    lines = [
        f"Pushed the data, read it back, and tagged {', '.join(new)}." if new else "Pushed the data, and read it back."
    ]
    if old:
        lines.append(f"There already, for the same bytes: {', '.join(old)}.")
    show({"tags": list(tags), "new_tags": new}, [*lines, f"Next: {push_command(Path(), ['HEAD', *tags])}"])


@workspace_command
@click.argument("version")
@click.option("--reason", required=True, metavar="TEXT", help="Why it is not to be used. pip and the index show it.")
def withdraw(version: str, reason: str) -> None:
    """Mark a release as one not to use. Nothing is deleted."""
    from benchpin.workspace.versions.tags import push_command
    from benchpin.workspace.versions.withdrawals import later_in_its_line, withdraw

    withdrawal, tags = withdraw(here(), version, reason)
    new = [tag for tag, is_new in tags.items() if is_new]
    lines = [
        f"{'Withdrew' if new else 'Withdrawn already:'} {withdrawal.version}: {withdrawal.reason}",
        *(
            f"{later} still stands, and may have the same fault."
            for later in later_in_its_line(here(), withdrawal.version)
        ),
        "Share the tags, and then write any package index again with `benchpin export index`.",
        f"Next: {push_command(Path(), tags)}",
    ]
    show(withdrawal._asdict() | {"tags": list(tags), "new_tags": new}, lines)


@workspace_command
@click.option("--key", required=True, type=PATH, help="An Ed25519 private key in PEM.")
def sign(key: Path) -> None:
    """Sign the attestation. No byte of the release changes."""
    from benchpin.workspace.versions.releasing import sign

    envelope = sign(here(), key)
    show({"signature": envelope}, [f"wrote {envelope}", "Next: `benchpin release`, which stores it on the DVC remote"])


@click.command()
@domains_argument
@click.option("--record", is_flag=True, help="Write what is built to fixtures.lock.")
@click.option("--recorded", is_flag=True, help="Take the domains that fixtures.lock has.")
@json_option
def check(domains: tuple[str, ...], *, record: bool, recorded: bool) -> None:
    """Rebuild from scratch, and compare with fixtures.lock."""
    from benchpin.errors import notify
    from benchpin.verify.verdict import problem_lines
    from benchpin.workspace import check, fixtures_lock

    click.get_current_context().with_resource(holding(Path(), if_it_writes=record))
    workspace = here()
    in_lock = fixtures_lock.recorded_domains(fixtures_lock.read_lock(workspace.root, skip_damage=True))
    chosen = workspace.domains if record else sorted({*workspace.domains, *in_lock})
    if domains:
        chosen = list(domains)
    elif recorded and in_lock:
        chosen = in_lock
    outcome = check.record(workspace, chosen) if record else check.check(workspace, chosen)

    status = "recorded" if record else "reproduces"
    lines = [f"{domain}: {status}" for domain in chosen]
    if outcome.covers_the_release:
        lines.append(f"{workspace.names.stem} {status} as a whole, with its manifest and the code of its wheel")
    if outcome.problems:
        lines = problem_lines(outcome.problems)
        lines.append("If the change is meant, run `benchpin check --record` and commit the lock.")
    for what in outcome.not_compared:
        notify(f"not {'recorded' if record else 'compared'}: {what}")
    problems = [{"file": file, "message": message} for file, message in outcome.problems]
    result = {"ok": not problems, "domains": chosen, "problems": problems, "not_compared": outcome.not_compared}
    show(result, lines, failed=bool(problems))
