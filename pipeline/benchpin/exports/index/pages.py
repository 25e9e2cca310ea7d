"""Renders the index's two pages: the one that pip reads, and the front page, which is the changelog."""

import base64
import hashlib
from collections.abc import Iterator, Sequence
from html import escape
from pathlib import Path
from string import Template

from benchpin.diff.summary import domain_rows
from benchpin.errors import counted
from benchpin.exports.index.versions import Version
from benchpin.formats.manifest import Manifest
from benchpin.workspace.versions.notes import caution, release_notes

_HERE = Path(__file__).parent
_STYLES = {True: "good", False: "bad", None: ""}


def project_page(project: str, versions: Sequence[Version]) -> bytes:
    """It links only to the wheels, since pip would take a tarball for a source package, and try to build it."""
    links = []
    for each in (version for version in versions if version.files):
        attributes = {
            "href": _with_hash(each),
            "data-requires-python": each.requires_python,
            "data-yanked": each.tag.withdrawn,
        }
        written = " ".join(f'{key}="{escape(value)}"' for key, value in attributes.items() if value)
        links.append(f"<a {written}>{each.names.wheel}</a><br>")
    return _filled("project.html", project=project, links="\n".join(links))


def front_page(project: str, versions: Sequence[Version]) -> bytes:
    script = (_HERE / "front.js").read_text(encoding="utf-8")
    newest = next((each for each in versions if not each.tag.withdrawn), None)
    return _filled(
        "front.html",
        project=project,
        newest=f"The newest release that stands is {newest.version}." if newest else "Every release is withdrawn.",
        versions="\n".join(line for each in versions for line in _section(project, each)),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _filled(template: str, **slots: str) -> bytes:
    page = Template((_HERE / template).read_text(encoding="utf-8")).substitute(slots)
    return page.encode(errors="backslashreplace")


def _section(project: str, each: Version) -> Iterator[str]:
    yield f'<section id="v{each.version}">'
    yield f"<h2>{each.version} <time>{each.tag.day}</time></h2>"
    if each.tag.withdrawn:
        yield f'<p class="withdrawn"><b>Withdrawn.</b> {escape(each.tag.withdrawn)}</p>'
        yield "<p>Do not use it, and do not rely on its verdicts.</p>"
    if each.manifest:
        notes = release_notes(each.manifest, each.diff, each.passed_over)
        yield f"<p>{escape(notes[0])}</p>"
        if each.passed_over:
            yield f"<p>{caution(each.passed_over)}</p>"
        yield from _verdicts(each, each.manifest)
        summary = escape("\n".join(notes))
        yield f"<details><summary>The whole summary</summary><pre>{summary}</pre></details>"
    yield "<dl>"
    if each.files and not each.tag.withdrawn:
        direct = f'<code data-path="{project}/{_with_hash(each)}">{project} @ </code>'
        yield f"<div hidden><dt>In a harness's dependencies</dt><dd>{direct}</dd></div>"
        pinned = f"{project}=={each.version} --hash=sha256:{each.wheel_sha256}"
        yield f"<div><dt>For <i>pip install --require-hashes</i> from here</dt><dd><code>{pinned}</code></dd></div>"
    digest = f"<code>{each.tag.digest}</code>" if each.tag.digest else "Its tag gives none."
    yield f"<div><dt>The digest, for <i>benchpin verify --expect</i></dt><dd>{digest}</dd></div>"
    links = " ".join(f'<a href="{project}/{name}">{name}</a>' for name in each.files) or "They are lost."
    yield f'<div><dt>Files</dt><dd class="files">{links}</dd></div>'
    yield "</dl></section>"


def _verdicts(each: Version, manifest: Manifest) -> Iterator[str]:
    verdict = f"Against {each.diff.old}" if each.diff else "Verdict"
    yield f"<table><tr><th>Domain</th><th>{verdict}</th><th>Changes</th></tr>"
    first = ((name, "it is new", counted(domain.tasks, "task"), None) for name, domain in manifest.domains.items())
    for name, verdict, counts, compares in domain_rows(each.diff) if each.diff else first:
        style = "" if each.tag.withdrawn else _STYLES[compares]
        yield f'<tr><td>{escape(name)}</td><td class="{style}">{verdict}</td><td>{escape(counts)}</td></tr>'
    yield "</table>"
    if alterations := manifest.alterations():
        yield f"<p>This is not upstream's data as it stands: {escape('; '.join(alterations))}.</p>"


def _with_hash(version: Version) -> str:
    return f"{version.names.wheel}#sha256={version.wheel_sha256}"
