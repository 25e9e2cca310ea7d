"""Renders `SHA256SUMS`, and an in-toto statement with a SLSA v1 provenance predicate."""

import hashlib
import platform
from collections.abc import Mapping
from importlib.metadata import version
from typing import Any

from benchpin.formats.v3 import Manifest
from benchpin.readers.json_format import write_json
from benchpin.runtime.store import MANIFEST

_LIBRARIES = ("jsonschema", "msgspec", "pyarrow", "pydantic", "pyyaml", "tomli")


def library_versions() -> dict[str, str]:
    """Returns the versions of what reads and writes the data. The archives omit them, so that they reproduce."""
    return {"python": platform.python_version(), **{name: version(name) for name in _LIBRARIES}}


def render_statement(
    manifest: Manifest, manifest_digest: str, archives: Mapping[str, bytes], libraries: dict[str, str]
) -> bytes:
    """Returns the in-toto statement. It holds no time, so that it reproduces too."""
    recipes = {name: domain.recipe for name, domain in manifest.domains.items()}
    patches = (patch for domain in manifest.domains.values() for patch in domain.patches)
    code = {used.package: used.sha256 for domain in manifest.domains.values() for used in domain.code}
    code[manifest.builder] = manifest.builder_sha256
    builder, _, builder_version = manifest.builder.partition(" ")
    definition = {
        "buildType": "urn:benchpin:build:v1",
        "externalParameters": {
            "version": manifest.version,
            "max_file_bytes": manifest.max_file_bytes,
            "domains": recipes,
            "patches": {patch.name: patch.declared().model_dump() for patch in patches},
        },
        "resolvedDependencies": _dependencies(manifest),
    }
    run = {
        "builder": {
            "id": "urn:benchpin:builder",
            "version": {builder: builder_version, **libraries},
            "builderDependencies": [_resource(name, digest) for name, digest in code.items()],
        },
        "byproducts": [_resource(MANIFEST, manifest_digest)],
    }
    statement = {
        "_type": "https://in-toto.io/Statement/v1",
        "subject": [_resource(name, _sha256(data)) for name, data in archives.items()],
        "predicateType": "https://slsa.dev/provenance/v1",
        "predicate": {"buildDefinition": definition, "runDetails": run},
    }
    return write_json(statement)


def _dependencies(manifest: Manifest) -> list[dict[str, Any]]:
    """Lists each source's commit, and then each upstream file once."""
    dependencies: dict[str, dict[str, Any]] = {
        name: {"name": name, "uri": f"git+{source.url}@{source.commit}", "digest": {"gitCommit": source.commit}}
        for name, source in manifest.sources.items()
    }
    for domain in manifest.domains.values():
        for receipt in domain.receipts:
            for item in receipt.inputs:
                name = f"{receipt.source}:{item.path}"
                uri = manifest.sources[receipt.source or ""].url_of(item.path)
                dependencies[name] = {"name": name, "uri": uri, "digest": {"gitBlob": item.oid, "sha256": item.sha256}}
    return list(dependencies.values())


def _resource(name: str, sha256: str) -> dict[str, Any]:
    return {"name": name, "digest": {"sha256": sha256}}


def render_checksums(files: Mapping[str, bytes]) -> bytes:
    return "".join(f"{_sha256(files[name])}  {name}\n" for name in sorted(files)).encode()


def _sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
