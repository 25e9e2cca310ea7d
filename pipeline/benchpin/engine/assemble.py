"""Joins the receipts of built domains into the files that describe a release."""

import base64
import hashlib
from collections.abc import Mapping

from benchpin import __version__
from benchpin.engine.cap import in_parts, over_cap
from benchpin.formats.json_format import write_json
from benchpin.params import Params
from benchpin.provenance.documents import render_notices, render_readme
from benchpin.provenance.manifest import (
    NOTICES,
    PROVENANCE,
    README,
    KnownIssue,
    Manifest,
    ManifestInParts,
    license_file,
    proof_file,
    shards_of,
)
from benchpin.provenance.proofs import Proof
from benchpin.provenance.receipts import Built, Digest
from benchpin.runtime import prompts
from benchpin.runtime.scenario import POLICY_SEPARATOR
from benchpin.runtime.store import MANIFEST


def assemble(
    params: Params, built: Mapping[str, Built], known_issues: list[KnownIssue], code: Mapping[str, bytes]
) -> tuple[Manifest, dict[str, bytes]]:
    """The manifest, and every file of the data root that is not a domain's."""
    cap = params.max_file_bytes
    evidence = [(name, item) for each in built.values() for name, item in each.evidence.items()]
    files = {license_file(name): base64.b64decode(item.license) for name, item in evidence if item.license is not None}
    # Two pulls of one hub may have met different servers. The weaker proof then stands for both.
    sources = {name: item.source for name, item in sorted(evidence, key=lambda pair: (pair[0], pair[1].source.proof))}
    for name in (name for name, source in sources.items() if source.proof == "git"):
        objects = sorted(pair for owner, item in evidence if owner == name for pair in item.objects.items())
        files |= in_parts(proof_file(name), Proof(format_version=1, objects=dict(objects)).to_json(), cap)
    manifest = Manifest(
        format_version=1,
        name="eval-fixtures",
        version=params.version,
        builder=f"benchpin {__version__}",
        max_file_bytes=cap,
        prompt_layout=_prompt_layout(),
        sources=sources,
        domains={name: each.record for name, each in built.items()},
        known_issues=known_issues,
        shards=shards_of(each.record for each in built.values()),
        files={},
        code={name: Digest.of(code[name]) for name in sorted(code)},
    )
    files |= {README: render_readme(manifest), NOTICES: render_notices(manifest, files.__getitem__)}
    digests = {name: digest for each in built.values() for name, digest in each.files.items()}
    manifest.files = dict(sorted((digests | {name: Digest.of(data) for name, data in files.items()}).items()))
    files |= manifest_files(manifest)
    for name, data in (*files.items(), *code.items()):
        if len(data) > cap:
            raise over_cap(name, len(data), cap)
    return manifest, files


def manifest_files(manifest: Manifest) -> dict[str, bytes]:
    data = manifest.to_json()
    if len(data) <= manifest.max_file_bytes:
        return {MANIFEST: data}
    parts = in_parts(f"{PROVENANCE}/{MANIFEST}", data, manifest.max_file_bytes)
    head = ManifestInParts(format_version=1, sha256=hashlib.sha256(data).hexdigest(), parts=list(parts))
    return {MANIFEST: head.to_json(), **parts}


def _prompt_layout() -> str:
    example = prompts.render_prompt(
        prompts.Persona("a", "b", "c", "d", "e", "f"),
        prompts.Task("g", "h"),
        prompts.Actions(["i"], [prompts.VOICE_ALPHANUMERIC_RULE]),
        prompts.Resources(information=["j"], info_sections={"k": "l"}),
    )
    return hashlib.sha256(write_json([example, POLICY_SEPARATOR])).hexdigest()
