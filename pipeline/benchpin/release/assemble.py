"""Joins the receipts of built domains into the files that describe a release."""

import base64
import hashlib
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from benchpin.build.cap import over_cap
from benchpin.build.code_files import BUILDER, builder_digest, builder_files
from benchpin.build.records import BuildRecord, digests_of
from benchpin.formats import FORMATS, v1, v2, v3
from benchpin.formats.names import is_runtime_module, license_file, proof_file
from benchpin.params import Params
from benchpin.readers.json_format import write_json
from benchpin.readers.text import read_text
from benchpin.runtime import prompts
from benchpin.runtime.scenario import POLICY_SEPARATOR


class Issues(NamedTuple):
    """What the audit adds to a manifest."""

    known: list[v2.Issue]
    warnings: list[v2.Issue]
    accepted: dict[str, list[dict[str, Any]]]


def assemble(
    params: Params,
    built: Mapping[str, BuildRecord],
    issues: Issues,
    code: Mapping[str, bytes],
    export: str | None = None,
) -> tuple[v3.Manifest, dict[str, bytes]]:
    """The manifest, and every file of the data root that is not a domain's."""
    cap = params.max_file_bytes
    evidence = [(name, item) for each in built.values() for name, item in each.evidence.items()]
    whole = {license_file(name): base64.b64decode(item.license) for name, item in evidence if item.license is not None}
    for name, item in evidence:
        if item.source.license_text:  # The notices quote it, so it must be text.
            read_text(whole[license_file(name)], f"{name}:{item.source.license_text.path}")
    # Two pulls of one hub may have met different servers. The weaker proof then stands for both.
    sources = {name: item.source for name, item in sorted(evidence, key=lambda pair: (pair[0], pair[1].source.proof))}
    for name in (name for name, source in sources.items() if source.proof == "git"):
        objects = sorted(pair for owner, item in evidence if owner == name for pair in item.objects.items())
        whole[proof_file(name)] = v1.Proof(format_version=1, objects=dict(objects)).to_json()
    files = {part: data for name in whole for part, data in v1.in_parts(name, whole[name], cap).items()}
    manifest = v3.Manifest(
        format_version=3,
        name=params.name,
        version=params.version,
        builder=BUILDER,
        builder_sha256=builder_digest(),
        builder_tree=v3.git_tree_id(builder_files()),
        export=export,
        max_file_bytes=cap,
        prompt_layout=_prompt_layout(),
        sources=sources,
        domains={name: each.record for name, each in built.items()},
        accepted=issues.accepted,
        known_issues=issues.known,
        warnings=issues.warnings,
        shards=v1.shards_of(each.record for each in built.values()),
        executables=sorted(name for each in built.values() for name in each.executables),
        files=digests_of(built) | {name: v1.Digest.of(data) for name, data in files.items()},
        code={name: v1.Digest.of(code[name]) for name in sorted(code)},
        runtime={name: v3.meaning_of(code[name]) for name in sorted(code) if is_runtime_module(name)},
    )
    files |= add_documents(manifest, lambda name: whole.get(name, b""))
    for name, data in (*files.items(), *code.items()):
        if len(data) > cap:
            raise over_cap(name, len(data), cap)
    return manifest, files


def add_documents(manifest: v1.Manifest, read: Callable[[str], bytes]) -> dict[str, bytes]:
    """Renders the README and the notices, and lists them in the manifest. Gives their files and the manifest's."""
    files: dict[str, bytes] = {}
    for name, text in FORMATS[manifest.format_version].documents(manifest, read).items():
        files |= v1.fitted(name, text, manifest.max_file_bytes)
    digests = manifest.files | {name: v1.Digest.of(data) for name, data in files.items()}
    manifest.files = dict(sorted(digests.items()))
    return files | v1.manifest_files(manifest)


def _prompt_layout() -> str:
    example = prompts.render_prompt(
        prompts.Persona("a", "b", "c", "d", "e", "f"),
        prompts.Task("g", "h"),
        prompts.Actions(["i"], [prompts.VOICE_ALPHANUMERIC_RULE]),
        prompts.Resources(information=["j"], info_sections={"k": "l"}),
    )
    return hashlib.sha256(write_json([example, POLICY_SEPARATOR])).hexdigest()
