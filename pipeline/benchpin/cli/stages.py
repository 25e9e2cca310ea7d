"""The commands that `dvc.yaml` runs. Each also works by hand."""

import sys
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import TypeVar

import click

from benchpin.cli.output import PATH, here, holding, json_option, names_in, say, show, workspace_command
from benchpin.errors import BenchpinError, counted

T = TypeVar("T")
domains_argument = click.argument("domains", metavar="[DOMAIN]...", nargs=-1, shell_complete=names_in("domains"))


def _counts(by_plural: dict[str, int]) -> str:
    return ", ".join(counted(number, plural.removesuffix("s")) for plural, number in by_plural.items())


def _for_each(domains: Iterable[str], stage: Callable[[str], T]) -> Iterator[tuple[str, T]]:
    """Runs a stage for every domain, also after one has failed. Each error is shown, and the last one is raised."""
    errors: dict[str, BenchpinError] = {}
    for domain in domains:
        try:
            yield domain, stage(domain)
        except BenchpinError as error:
            errors[str(error)] = error
    if errors:
        *earlier, last = errors
        for message in earlier:
            say(f"error: {message}", err=True)
        raise errors[last]


@workspace_command
def fingerprint() -> None:
    """Write a digest of each stage's inputs, for DVC."""
    from benchpin.stages.domains import write_fingerprints

    digests = write_fingerprints(here())
    show({"fingerprints": digests}, [f"wrote {len(digests)} fingerprints"])


@workspace_command
@domains_argument
def pull(domains: tuple[str, ...]) -> None:
    """Fetch and check the upstream files of some domains, or all."""
    from benchpin.stages.domains import pull

    workspace = here()
    result = {}
    lines = []
    for domain, pulled in _for_each(domains or workspace.domains, partial(pull, workspace)):
        sizes = [item.size for inputs in pulled.inputs.values() for item in inputs.values()]
        commits = {name: evidence.source.commit for name, evidence in pulled.evidence.items()}
        result[domain] = {"files": len(sizes), "bytes": sum(sizes), "commits": commits}
        origins = ", ".join(f"{name}@{commit[:10]}" for name, commit in commits.items())
        lines.append(f"{domain}: pulled {len(sizes)} files, {sum(sizes):,} bytes, from {origins}")
    show({"domains": result}, lines)


@workspace_command
@domains_argument
def build(domains: tuple[str, ...]) -> None:
    """Turn pulled files into fixtures, for some domains or all."""
    from benchpin.stages.domains import build

    workspace = here()
    result = {}
    for domain, built in _for_each(domains or workspace.domains, partial(build, workspace)):
        result[domain] = {"tasks": built.record.tasks, "scenarios": built.record.scenarios, "files": len(built.files)}
    lines = (f"{name}: {_counts(row)}" for name, row in result.items())
    show({"domains": result}, lines)


@workspace_command
def scaffold() -> None:
    """Generate the scenario modules."""
    from benchpin.stages.release import scaffold

    workspace = here()
    modules = scaffold(workspace)
    show({"modules": list(modules)}, [f"wrote {len(modules)} modules to {workspace.scenarios}"])


@workspace_command
def document() -> None:
    """Write the manifest, proofs, README and notices."""
    from benchpin.stages.release import document

    domains = document(here()).domains.values()
    tasks = sum(domain.tasks for domain in domains)
    scenarios = sum(domain.scenarios for domain in domains)
    result = {"domains": len(domains), "tasks": tasks, "scenarios": scenarios}
    show(result, [f"documented {_counts(result)}"])


@workspace_command
def report() -> None:
    """Write the report page."""
    from benchpin.stages.release import report

    workspace = here()
    report(workspace)
    show({"report": workspace.report}, [f"wrote {workspace.report}"])


@workspace_command
def publish() -> None:
    """Pack the tarball, the wheel and the sources, with their attestation."""
    from benchpin.stages.publish import publish

    tarball, wheel, sources = publish(here())
    lines = (f"wrote {path} ({path.stat().st_size:,} bytes)" for path in (tarball, wheel, sources))
    show({"archives": [tarball, wheel], "sources": sources}, lines)


@click.command()
@click.argument("root", required=False, type=PATH)
@click.option("--all", "in_full", is_flag=True, help="List warnings and accepted findings one by one.")
@json_option
def audit(root: Path | None, *, in_full: bool) -> None:
    """Find faults in the data: in this workspace's, or in any ROOT.

    Exits 1 on an error that is not accepted.
    """
    from benchpin.audit.text import audit_lines

    offers = []
    if root is None:
        from benchpin.stages.release import audit, route_offers

        with holding(Path()):
            workspace = here()
            result = audit(workspace)
        offers = route_offers(workspace, result)
    else:
        from benchpin.release.auditing import audit_folder_or_archive

        result = audit_folder_or_archive(root, Path())
    show(result.model_dump(include={"findings", "rules"}), audit_lines(result, in_full=in_full))
    for offer in offers:  # Apart from the result, which ends with lines to paste.
        say(offer, err=True)
    if result.blocks:
        sys.exit(1)


STAGES = [fingerprint, pull, build, audit, scaffold, document, report, publish]
