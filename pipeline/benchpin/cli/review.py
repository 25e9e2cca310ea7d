"""The commands that examine a release: `verify`, `explain` and `diff`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from benchpin.cli.output import PATH, expect_option, format_option, json_option, output_format, real_stdout, say, show


@click.command()
@click.argument("path", type=PATH)
@expect_option
@click.option("--key", type=PATH, help="Require a signature by this Ed25519 public key.")
@click.option("--signature", type=PATH, help="The DSSE envelope, if it is not beside PATH.")
@click.option("--sources", type=PATH, help="The archive of upstream inputs, if it is not beside PATH.")
@click.option("--rebuild", is_flag=True, help="Pull the inputs from upstream instead.")
@click.option("--allow-code", is_flag=True, help="Run the builder, extensions and plugins that the release names.")
@click.option("--strict", is_flag=True, help="Require proof from upstream, whatever --expect or --key covers.")
@json_option
def verify(
    path: Path,
    expect: str | None,
    key: Path | None,
    signature: Path | None,
    sources: Path | None,
    *,
    rebuild: bool,
    allow_code: bool,
    strict: bool,
) -> None:
    """Prove a tarball, a wheel or an unpacked release, offline; or the export in NeMo's checkout or wheel.

    With its archive of sources, every byte is built again and compared. It prints OK if every file is proven, and
    PARTIAL if some could not be judged. Those fail too, unless --expect or --key covers them.
    """
    from benchpin.errors import BenchpinError, Mismatch
    from benchpin.release.model import open_release
    from benchpin.verify.run import Options, verify
    from benchpin.verify.verdict import verdict_lines
    from benchpin.workspace.versions.withdrawals import warn_if_withdrawn

    if signature and not key:
        raise click.UsageError("--signature needs --key")
    if sources and not sources.is_file():
        raise BenchpinError("there is no such file", file=sources, fix="name the release's .sources.zip")
    try:
        release = open_release(path)
        verdict = verify(release, path, Options(sources=sources, from_upstream=rebuild, allow_code=allow_code))
    except Mismatch as error:
        if output_format() != "json":
            raise
        problems = [{"file": error.file, "message": error.summary}]
        failure = {"ok": False, "verdict": "FAILED", "problems": problems, "unproven": [error.file]}
        return show(failure, [], failed=True)
    if expect:
        found = " and is exported from ".join(verdict.digests)
        mismatch = [("manifest.json", f"has the SHA-256 {found}, and {expect} was expected")]
        whose = "the manifest" if expect == verdict.digest else "the release that it is exported from"
        verdict.confirm(f"{whose} has the expected digest", [] if expect in verdict.digests else mismatch)
    if key:
        from benchpin.release.signatures import signature_problems

        signed = verdict.origin or release
        verdict.confirm(f"signed by {key}", signature_problems(path, signed, verdict.sources_archive, key, signature))

    withdrawn = warn_if_withdrawn(release.manifest, verdict.digests, path)
    passes = verdict.passes(strict=strict)
    was_asked_to_rebuild = bool(sources or rebuild or allow_code)
    is_unanswered = was_asked_to_rebuild and verdict.is_inconclusive and not (passes or strict or verdict.problems)
    show(
        {"ok": passes, **verdict.as_json(), "withdrawn": withdrawn},
        verdict_lines(verdict),
        failed=not (passes or is_unanswered),
    )
    if is_unanswered:
        cause = "the rebuild that was asked for did not settle every file"
        raise BenchpinError(cause, file=path, fix=verdict.advice or verdict.limits[0])


@click.command("rebuild", hidden=True)
@click.argument("folder", type=PATH)
@click.argument("sources", type=PATH)
def rebuild_for_a_later_version(folder: Path, sources: Path) -> None:
    """Build again the release whose manifest is in FOLDER. A later benchpin's `verify` calls this."""
    from benchpin.verify.carried_builder import answer_rebuild

    answer_rebuild(folder, sources)


@click.command()
@click.argument("subject", metavar="FILE_OR_SCENARIO")
@click.option("--release", "path", type=PATH, default="data/fixtures", show_default=True, help="The release to ask.")
@json_option
def explain(subject: str, path: Path) -> None:
    """Show where a file or scenario came from, and what was done to it."""
    from benchpin.errors import BenchpinError
    from benchpin.release.explain import explain
    from benchpin.release.model import open_release
    from benchpin.workspace.versions.withdrawals import warn_if_withdrawn

    if not path.exists():
        raise BenchpinError("there is no release here", file=path, fix="run `dvc repro`, or name one with --release")
    release = open_release(path)
    result = explain(subject, release.manifest, release.data)
    warn_if_withdrawn(release.manifest, [release.digest], path)
    show(result, _explanation_lines(result))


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
        steps = [f"{step['name']}: {step['note']}" for step in chain["steps"]] or ["copy, verbatim"]
        yield from (f"  step     {step}" for step in steps)
        if chain["stored_as"] != [chain["file"]]:
            yield f"  stored   {some(chain['stored_as'])}"
    for patch in result["patches"]:
        record = "" if patch["record"] is None else f", record {patch['record']}"
        yield f"patched by {patch['name']} ({patch['file']}{record}): {patch['reason']}"
    yield from (f"known issue: {issue['message']}" for issue in result["known_issues"])


@click.command()
@click.argument("old")
@click.argument("new")
@json_option
@format_option("markdown", "Print a pull-request comment.")
@format_option("html", "Print the report page of NEW, with the changes on top.")
@click.option("--exit-code", is_flag=True, help="Exit 1 if anything changed, or is in doubt.")
def diff(old: str, new: str, *, exit_code: bool) -> None:
    """Compare two builds by meaning, and name the version bump.

    OLD and NEW are each a tarball, a wheel, a folder of fixtures, a git revision of this workspace, or one of its
    released versions, such as v1.0.0.
    """
    from benchpin.build.registry import Registry
    from benchpin.diff.compare import compare
    from benchpin.diff.page import as_page_data
    from benchpin.diff.summary import as_markdown
    from benchpin.diff.text import as_text
    from benchpin.release.auditing import audit_any_release
    from benchpin.report.render import render_report
    from benchpin.workspace.versions.revisions import find_release, has_uncommitted_inputs

    after = find_release(new, Path())
    before = find_release(old, Path())
    result = compare(before, after, Registry())
    if new == "HEAD" and has_uncommitted_inputs(Path()):
        say("note: HEAD lacks your uncommitted changes; to compare those, name data/fixtures", err=True)
    if output_format() == "html":
        changes = as_page_data(result, before, after)
        page = render_report(after, audit_any_release(after, Path()), Registry(), changes)
        with real_stdout():
            click.echo(page, nl=False)
    elif output_format() == "json":
        show(result.as_json(), [])
    else:
        say(as_markdown(result) if output_format() == "markdown" else as_text(result))
    if exit_code and result.demands != "none":
        raise SystemExit(1)
