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
@click.option("--rebuild", is_flag=True, help="Also pull the pins, run the recorded recipes and compare.")
@click.option("--allow-code", is_flag=True, help="Let --rebuild import the models and plugins that the release names.")
@json_option
def verify(
    path: Path,
    expect: str | None,
    key: Path | None,
    signature: Path | None,
    rebuild: bool,
    allow_code: bool,
    as_json: bool,
) -> None:
    """Prove a tarball, a wheel or an unpacked release, offline."""
    from benchpin.errors import Mismatch
    from benchpin.release.contents import Release
    from benchpin.release.verify import verify

    if signature and not key:
        raise click.UsageError("--signature needs --key")
    try:
        release = Release.open(path)
        verdict = verify(release)
    except Mismatch as error:
        if not as_json:
            raise
        show(True, {"ok": False, "problems": [{"file": error.file, "message": error.summary}]}, [], failed=True)
    if expect:
        mismatch = [("manifest.json", f"has the SHA-256 {verdict.digest}, and {expect} was expected")]
        verdict.add("the manifest has the expected digest", mismatch if expect != verdict.digest else [])
    if key:
        from benchpin.release.signing import signature_problems

        verdict.add(f"signed by {key}", signature_problems(path, verdict, key, signature))
    if rebuild:
        from benchpin.checking.rebuild import rebuild_problems

        verdict.add("a rebuild from the pins gives the same bytes", rebuild_problems(release, Path(), allow_code))
    result = verdict.as_json()
    show(as_json, result, _verdict_lines(result), not result["ok"])


def _verdict_lines(result: dict[str, Any]) -> Iterator[str]:
    yield f"eval-fixtures {result['version']}, manifest sha256 {result['manifest_sha256']}"
    for source in result["sources"]:
        status = "proven" if source["proven"] else "NOT proven"
        caveat = " (weaker level: checked at pull against the hub's listing only)" * (source["proof"] == "listing")
        yield f"{status} {source['name']}: {source['commit']} of {source['url']}{caveat}"
    yield "files: {verbatim} proven verbatim, {derived} derived from proven inputs, {neither} neither".format(
        **result["files"]
    )
    yield from result["confirmed"]
    yield from problem_lines(result["problems"]) or ["OK"]


@click.command()
@click.argument("subject", metavar="FILE_OR_SCENARIO")
@click.option("--release", "path", type=PATH, default="data/fixtures", show_default=True, help="The release to ask.")
@json_option
def explain(subject: str, path: Path, as_json: bool) -> None:
    """Show where a file or scenario came from, and what was done to it."""
    from benchpin.errors import BenchpinError, some
    from benchpin.provenance.explain import explain
    from benchpin.release.contents import Release

    if not path.exists():
        raise BenchpinError("there is no release here", file=path, fix="run `dvc repro`, or name one with --release")
    release = Release.open(path)
    result = explain(subject, release.manifest(), release.tree)
    lines = (
        ["{}: task {upstream_id} of {domain}".format(result["subject"], **found)]
        if (found := result["scenario"])
        else []
    )
    for chain in result["files"]:
        urls = chain["urls"]
        lines.append(chain["file"])
        lines += [f"  from     {url}" for url in urls[:2]] + [f"           and {len(urls) - 2} more"] * (len(urls) > 2)
        lines += [f"  licence  {chain['license']}"] * bool(urls)
        lines += [f"  step     {step['name']}: {step['note']}" for step in chain["steps"]] or [
            "  step     copy, verbatim"
        ]
        lines += [f"  stored   {some(chain['stored_as'])}"] * (chain["stored_as"] != [chain["file"]])
    show(as_json, result, lines + [f"known issue: {issue['message']}" for issue in result["known_issues"]])


@click.command()
@domains_argument
@click.option("--record", is_flag=True, help="Write what is built to fixtures.lock.")
@click.option("--recorded", is_flag=True, help="Take the domains that fixtures.lock has.")
@json_option
def check(domains: tuple[str, ...], record: bool, recorded: bool, as_json: bool) -> None:
    """Rebuild from scratch, and compare with fixtures.lock."""
    from benchpin.checking import lock
    from benchpin.workspace import Workspace

    workspace = Workspace(Path())
    in_lock = lock.recorded_domains(lock.read_lock(workspace.root))
    everything = sorted({*workspace.domains, *([] if record else in_lock)})
    chosen = list(domains) or (recorded and in_lock) or everything
    if record:
        lock.record(workspace, chosen)
    problems = [] if record else [{"file": file, "message": text} for file, text in lock.check(workspace, chosen)]
    lines = [f"{domain}: {'recorded' if record else 'reproduces'}" for domain in chosen]
    if problems:
        lines = [
            *problem_lines(problems),
            "If the change is meant, run `benchpin check --record` and commit the lock.",
        ]
    show(as_json, {"ok": not problems, "domains": chosen, "problems": problems}, lines, bool(problems))
