"""Commands for auditors and for CI."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from benchpin.cli.output import PATH, json_option, problem_lines, show
from benchpin.cli.stages import domains_argument


def _digest(ctx: click.Context, param: click.Parameter, value: str | None) -> str | None:
    digest = value and value.strip().lower().removeprefix("sha256:")
    if digest is not None and not re.fullmatch(r"[0-9a-f]{64}", digest):
        raise click.BadParameter("a SHA-256 is 64 hex digits")
    return digest


@click.command()
@click.argument("path", type=PATH)
@click.option("--expect", metavar="DIGEST", callback=_digest, help="The SHA-256 that manifest.json must have.")
@click.option("--key", type=PATH, help="Require a signature by this Ed25519 public key.")
@click.option("--signature", type=PATH, help="The DSSE envelope, if it is not beside PATH.")
@click.option("--sources", type=PATH, help="The archive of upstream inputs, if it is not beside PATH.")
@click.option("--rebuild", is_flag=True, help="Pull the inputs from upstream instead.")
@click.option("--allow-code", is_flag=True, help="Run the builder, extensions and plugins that the release names.")
@click.option("--strict", is_flag=True, help="Exit 1 unless every file is proven.")
@json_option
def verify(
    path: Path,
    expect: str | None,
    key: Path | None,
    signature: Path | None,
    sources: Path | None,
    rebuild: bool,
    allow_code: bool,
    strict: bool,
    as_json: bool,
) -> None:
    """Prove a tarball, a wheel or an unpacked release, offline.

    With its archive of sources, every byte is built again and compared. It prints OK if every file is proven, and
    PARTIAL if some could not be judged.
    """
    from benchpin.errors import BenchpinError, Mismatch
    from benchpin.release.model import Release
    from benchpin.verify.contents import manifest_of
    from benchpin.verify.file_names import path_problems
    from benchpin.verify.run import Inputs, inputs_beside, verify_fully

    if signature and not key:
        raise click.UsageError("--signature needs --key")
    if sources and not sources.is_file():
        raise BenchpinError("there is no such file", file=sources, fix="name the release's .sources.zip")
    try:
        release = Release.open(path)
        inputs: Inputs | None = Inputs(sources, allow_code=allow_code)
        if not (sources or rebuild):
            inputs = inputs_beside(path, manifest_of(release), allow_code=allow_code)
        verdict = verify_fully(release, inputs)
    except Mismatch as error:
        if not as_json:
            raise
        problems = [{"file": error.file, "message": error.summary}]
        show(True, {"ok": False, "verdict": "FAILED", "problems": problems, "unproven": [error.file]}, [], failed=True)
    verdict.problems += path_problems(path, release)
    if expect:
        mismatch = [("manifest.json", f"has the SHA-256 {verdict.digest}, and {expect} was expected")]
        verdict.add("the manifest has the expected digest", mismatch if expect != verdict.digest else [])
    if key:
        from benchpin.verify.signatures import signature_problems

        verdict.add(f"signed by {key}", signature_problems(path, verdict, key, signature))
    has_failed = verdict.word == "FAILED" or (strict and verdict.word != "OK")
    is_unanswered = verdict.is_unsettled and bool(sources or rebuild or allow_code)
    result = {"ok": not (has_failed or is_unanswered), **verdict.as_json()}
    show(as_json, result, _verdict_lines(verdict.manifest.name, result), has_failed)
    if is_unanswered:
        raise BenchpinError(
            "the rebuild that was asked for did not settle every file",
            file=path,
            fix=verdict.advice or verdict.limits[0],
        )


def _verdict_lines(name: str, result: dict[str, Any]) -> Iterator[str]:
    from benchpin.errors import some

    yield f"{name} {result['version']}, manifest sha256 {result['manifest_sha256']}"
    for source in result["sources"]:
        line = (
            f"{'proven' if source['proven'] else 'NOT proven'} {source['name']}: {source['commit']} of {source['url']}"
        )
        is_weaker = source["proof"] == "listing"
        yield f"{line} (weaker level: checked at the pull against the hub's listing only)" if is_weaker else line
    yield from _builder_lines(result["builder"])
    yield "files: {verbatim} copied from upstream, {derived} converted from it, {neither} others".format(
        **result["files"]
    )
    yield from result["confirmed"]
    yield from (f"note: {note}" for note in result["notes"])
    if files := result["only_by_its_builder"]:
        yield f"note: only the builder that the release carries proved {some(files, 3)}; find its commit, as above"
    if files := result["differing"]:
        yield f"differing from a rebuild, and so unproven: {some(files, 20)}"
    yield from problem_lines(result["problems"]) or [result["verdict"]]
    yield result["summary"]


def _builder_lines(builder: dict[str, str | None]) -> Iterator[str]:
    code = f" with code {builder['sha256'][:12]}" if builder["sha256"] else ""
    if builder["commit"]:
        yield f"names as its builder {builder['name']}{code}: commit {builder['commit']} of benchpin"
    elif builder["find_commit"]:
        yield f"names as its builder {builder['name']}{code}; in a clone of benchpin, this lists its commit first:"
        yield f"  {builder['find_commit']}"
    else:
        yield f"names as its builder {builder['name']}{code}, which is no released commit of benchpin"


@click.command("rebuild", hidden=True)
@click.argument("folder", type=PATH)
@click.argument("sources", type=PATH)
def rebuild_for_a_later_version(folder: Path, sources: Path) -> None:
    """Build again the release whose manifest is in FOLDER. A later benchpin's `verify --allow-code` calls this."""
    from benchpin.verify.carried_builder import answer_rebuild

    answer_rebuild(folder, sources)


@click.command()
@click.argument("subject", metavar="FILE_OR_SCENARIO")
@click.option("--release", "path", type=PATH, default="data/fixtures", show_default=True, help="The release to ask.")
@json_option
def explain(subject: str, path: Path, as_json: bool) -> None:
    """Show where a file or scenario came from, and what was done to it."""
    from benchpin.errors import BenchpinError
    from benchpin.release.explain import explain
    from benchpin.release.model import Release

    if not path.exists():
        raise BenchpinError("there is no release here", file=path, fix="run `dvc repro`, or name one with --release")
    release = Release.open(path)
    result = explain(subject, release.manifest(), release.tree)
    show(as_json, result, _explanation_lines(result))


def _explanation_lines(result: dict[str, Any]) -> Iterator[str]:
    from benchpin.errors import some

    if scenario := result["scenario"]:
        yield f"{result['subject']}: task {scenario['upstream_id']} of {scenario['domain']}"
    for chain in result["files"]:
        urls = chain["urls"]
        yield chain["file"]
        yield from (f"  from     {url}" for url in urls[:2])
        if len(urls) > 2:
            yield f"           and {len(urls) - 2} more"
        if urls:
            yield f"  licence  {chain['license']}"
        yield from [f"  step     {step['name']}: {step['note']}" for step in chain["steps"]] or [
            "  step     copy, verbatim"
        ]
        if chain["stored_as"] != [chain["file"]]:
            yield f"  stored   {some(chain['stored_as'])}"
    yield from (f"known issue: {issue['message']}" for issue in result["known_issues"])


@click.command()
@domains_argument
@click.option("--record", is_flag=True, help="Write what is built to fixtures.lock.")
@click.option("--recorded", is_flag=True, help="Take the domains that fixtures.lock has.")
@json_option
def check(domains: tuple[str, ...], record: bool, recorded: bool, as_json: bool) -> None:
    """Rebuild from scratch, and compare with fixtures.lock."""
    from benchpin.errors import notify
    from benchpin.workspace import Workspace
    from benchpin.workspace import check as reproducing
    from benchpin.workspace import fixtures_lock as lock

    workspace = Workspace(Path())
    in_lock = lock.recorded_domains(lock.read_lock(workspace.root))
    everything = sorted({*workspace.domains, *([] if record else in_lock)})
    chosen = list(domains) or (recorded and in_lock) or everything
    outcome = (reproducing.record if record else reproducing.check)(workspace, chosen)
    problems = [{"file": file, "message": message} for file, message in outcome.problems]
    word = "recorded" if record else "reproduces"
    lines = [f"{domain}: {word}" for domain in chosen]
    if outcome.covers_the_release:
        lines.append(f"{workspace.names.stem} {word} as a whole, with its manifest and the code of its wheel")
    if problems:
        lines = [
            *problem_lines(problems),
            "If the change is meant, run `benchpin check --record` and commit the lock.",
        ]
    for what in outcome.not_compared:
        notify(f"not {'recorded' if record else 'compared'}: {what}")
    result = {"ok": not problems, "domains": chosen, "problems": problems, "not_compared": outcome.not_compared}
    show(as_json, result, lines, bool(problems))
