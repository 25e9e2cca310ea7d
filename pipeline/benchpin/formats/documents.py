"""Renders the README and the notices. `verify` renders those of a release again, and compares every byte."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from benchpin.errors import some
from benchpin.formats.manifest import AppliedPatch, DomainRecord, Manifest
from benchpin.formats.names import LICENSES_FOLDER, NOTICES
from benchpin.readers.text import as_readable
from benchpin.runtime.places import select

_PROOFS = {"git": "git objects", "listing": "the hub's listing only"}


class ShippedLicence(NamedTuple):
    source: str
    upstream_path: str
    path: str


def readme(manifest: Manifest, claims: str) -> bytes:
    tree = f" and the git tree id {manifest.builder_tree}. The release's archive of sources holds that code"
    domains = manifest.domains.items()
    warnings = Counter((warning.domain, warning.rule) for warning in manifest.warnings)
    code = [[name, each.name, each.package, each.sha256] for name, domain in domains for each in domain.code]
    counts = [[name, str(domain.tasks), str(domain.scenarios)] for name, domain in domains]
    blocks = [
        f"# {manifest.name} {manifest.version}{', unreleased build' if manifest.is_unreleased_export else ''}",
        *([origin_line(manifest)] if manifest.export else []),
        f"Built by {escaped(manifest.builder)}. Do not edit these files: `benchpin verify PATH` checks them.\n"
        f"No file is over {manifest.max_file_bytes:,} bytes. The licence texts are in {NOTICES}.",
        *data_sections(manifest),
        *_section("Warnings", ["Domain", "Rule", "Findings"], [[*kind, count] for kind, count in warnings.items()]),
        *_section("Left out", ["Domain", "What", "Reason"], list(_left_out(manifest))),
        *_section("Plugins and extensions", ["Domain", "Name", "Package", "SHA-256"], code),
        "## Builder",
        f"{escaped(manifest.builder)}, whose code has the SHA-256 {manifest.builder_sha256}"
        f"{tree if manifest.builder_tree else ''}.",
        "## Domains",
        table(["Domain", "Tasks", "Scenarios"], counts),
        *(f"### {name}\n\n{_files(domain)}" for name, domain in domains),
        f"Rendered from a manifest whose claims have the digest {claims}.",
    ]
    return "\n\n".join(blocks).encode() + b"\n"


def origin_line(export: Manifest) -> str:
    """Says what an export was taken from."""
    digest = export.exported_from.manifest_sha256 if export.exported_from else None
    return export_line(f"{export.name} {export.version}", digest, is_released=not export.is_unreleased_export)


def export_line(release: str, digest: str | None, *, is_released: bool) -> str:
    what = (
        f"the release {release}"
        if is_released
        else f"an unreleased build, which may differ from any release {release}"
    )
    return (
        f"This is an export of {what} (manifest SHA-256 {digest})."
        if digest
        else f"This is an export of a part of {what}."
    )


def data_sections(manifest: Manifest) -> list[str]:
    """Says whose data this is, how it differs from theirs, and which of its faults are known."""
    pins = [
        [name, _link(pin.url), escaped(pin.ref or "none"), pin.commit, pin.license_name, _PROOFS[pin.proof]]
        for name, pin in manifest.sources.items()
    ]
    sources = ["## Sources", table(["Source", "URL", "Tag or branch", "Commit", "Licence", "Proof"], pins)]
    rows = [
        [escaped(cell) for cell in (each.domain, each.scenario or each.file, each.rule, each.message, each.reason)]
        for each in manifest.known_issues
    ]
    issues = table(["Domain", "Scenario or file", "Rule", "Finding", "Reason"], rows) if rows else "None."
    accepted = "These faults were found and accepted."
    if not manifest.alterations():
        never_repaired = "Upstream's data is never repaired, so that scores stay comparable."
        return [*sources, "## Known issues", f"{never_repaired} {accepted}", issues]
    patches = [
        [name, patch.name, patch.file, patch.record or "", reach_of(patch), patch.reason]
        for name, domain in manifest.domains.items()
        for patch in domain.patches
    ]
    return [
        "**This is not upstream's data as it stands, so its scores may not compare with upstream's.**",
        "\n".join(f"- {escaped(line)}" for line in manifest.alterations()),
        *sources,
        *_section("Patches", ["Domain", "Patch", "File", "Record", "Touches", "Reason"], patches),
        "## Known issues",
        accepted,
        issues,
    ]


def reach_of(patch: AppliedPatch) -> str:
    """Names the scenarios that a patch touches."""
    if patch.scenarios is None:
        return "every scenario of its domain"
    return some(patch.scenarios, 3) or "no scenario"


def notices(manifest: Manifest, read: Callable[[str], bytes]) -> bytes:
    """Quotes each source's licence, and the texts that lie beside a domain's data."""
    others = {
        (shipped.source, shipped.upstream_path): shipped.path
        for name, domain in manifest.domains.items()
        for shipped in shipped_licences(name, domain)
    }
    blocks = ["# Third-party notices", "The data is the work of the projects below, and stays under their licences."]
    for name, source in manifest.sources.items():
        blocks += [f"## {name}", f"From {_link(source.url_of())}. Licence: {source.license_name}."]
        if source.license_text:
            blocks.append(fenced(as_readable(read(manifest.stored_license(name)))))
        elif source.license_from:
            blocks.append(f"Its text is that of {source.license_from}.")
        else:
            no_file = "" if others else "Upstream has no licence file. "
            blocks.append(f"{no_file}The licence is as the maintainer of this release states it.")
    for (name, upstream_path), path in others.items():
        blocks += [f"## {name}: {escaped(upstream_path)}", "This text lies beside the data, or above it."]
        blocks.append(fenced(read(path).decode("utf-8-sig", "replace")))
    return "\n\n".join(blocks).encode() + b"\n"


def shipped_licences(name: str, domain: DomainRecord) -> Iterator[ShippedLicence]:
    for receipt, output in domain.outputs():
        if receipt.source and output.path.startswith(f"{name}/{LICENSES_FOLDER}") and receipt.is_verbatim(output):
            yield ShippedLicence(receipt.source, receipt.inputs[0].path, output.path)


def _section(title: str, header: list[str], rows: list[list[Any]]) -> list[str]:
    return [f"## {title}", table(header, [[escaped(cell) for cell in row] for row in rows])] if rows else []


def _left_out(manifest: Manifest) -> Iterator[list[Any]]:
    for name, domain in manifest.domains.items():
        for _, entry in select(domain.recipe, "leave_out.*"):
            if isinstance(entry, dict):
                what = ", ".join(f"{key} {entry[key]}" for key in ("record", "file", "line") if entry.get(key))
                yield [name, what, entry.get("reason")]


def _link(url: str) -> str:
    return f"<{url}>" if url.startswith("http") and not set(url) & set("<>| ") else escaped(url)


def _files(domain: DomainRecord) -> str:
    rows = [
        [
            _as_code(stored),
            receipt.source or "",
            some((_as_code(item.path) for item in receipt.inputs_for(output)), 2),
            escaped(", ".join(map(str, receipt.steps_of(output))) or "copy"),
        ]
        for receipt, output in domain.outputs()
        for stored in output.stored_as
    ]
    return table(["File", "Source", "Upstream path", "Steps"], rows)


def _as_code(path: str) -> str:
    return f"`{path}`" if is_visible(path) and not set(path) & set("`|<") else escaped(path)


# Unicode 14's controls, format characters, separators but for the space, surrogates, and private use.
_INVISIBLE = re.compile(
    r"[\x00-\x1f\x7f-\xa0\xad\u0600-\u0605\u061c\u06dd\u070f\u0890\u0891\u08e2\u1680\u180e\u2000-\u200f\u2028-\u202f"
    r"\u205f-\u206f\u3000\ud800-\uf8ff\ufdd0-\ufdef\ufeff\ufff0-\ufffb\ufffe\uffff\U000110bd\U000110cd"
    r"\U00013430-\U0001343f\U0001bca0-\U0001bca3\U0001d173-\U0001d17a\U000e0000-\U000e00ff\U000e01f0-\U0010ffff]"
)


def is_visible(text: str) -> bool:
    """`str.isprintable` would go by the Python's Unicode version."""
    return _INVISIBLE.search(text) is None


def escaped(value: object) -> str:
    """Returns upstream's text as inert Markdown on one line: no tags, links, mentions or table breaks."""
    text = re.sub(r"[\x00-\x1f\x7f\x85\u2028\u2029]+", " ", str(value))
    text = re.sub(r"[\\`*\[\]|~$#!]|(?<![A-Za-z0-9])_|_(?![A-Za-z0-9])", r"\\\g<0>", text)
    text = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return re.sub(r"@|:(?=//)|(?<=www)\.", r"\g<0>&#8203;", text).encode(errors="backslashreplace").decode()


def table(header: list[str], rows: list[list[str]]) -> str:
    return "\n".join("| " + " | ".join(cells) + " |" for cells in [header, ["---"] * len(header), *rows])


def fenced(text: str) -> str:
    fence = "`" * max(3, *(len(run) + 1 for run in re.findall(r"`*", text)))
    return f"{fence}text\n{text.rstrip()}\n{fence}"
