"""An in-toto statement with a SLSA v1 provenance predicate, and `SHA256SUMS`."""

import hashlib
import platform
from collections.abc import Mapping
from importlib.metadata import version
from typing import Any

from benchpin.formats.v2 import Manifest
from benchpin.readers.json_format import write_json
from benchpin.runtime.store import MANIFEST

_LIBRARIES = ("jsonschema", "msgspec", "pyarrow", "pydantic", "pyyaml", "tomli")


def library_versions() -> dict[str, str]:
    """Of what reads and writes the data. They stay out of the archives, so that two machines' are the same."""
    return {"python": platform.python_version(), **{name: version(name) for name in _LIBRARIES}}


def render_statement(
    manifest: Manifest, manifest_digest: str, archives: Mapping[str, bytes], libraries: dict[str, str]
) -> bytes:
    """It holds no time, so that it reproduces too."""
    dependencies: dict[str, dict[str, Any]] = {
        name: {"name": name, "uri": f"git+{source.url}@{source.commit}", "digest": {"gitCommit": source.commit}}
        for name, source in manifest.sources.items()
    }
    for receipt in (receipt for domain in manifest.domains.values() for receipt in domain.receipts):
        for item in receipt.inputs:
            name = f"{receipt.source}:{item.path}"
            uri = manifest.sources[receipt.source or ""].url_of(item.path)
            dependencies[name] = {"name": name, "uri": uri, "digest": {"gitBlob": item.oid, "sha256": item.sha256}}
    recipes = {name: domain.recipe for name, domain in manifest.domains.items()}
    code = {each.package: each.sha256 for domain in manifest.domains.values() for each in domain.code}
    code[manifest.builder] = manifest.builder_sha256
    builder, _, builder_version = manifest.builder.partition(" ")
    return write_json(
        {
            "_type": "https://in-toto.io/Statement/v1",
            "subject": [{"name": name, "digest": {"sha256": _sha256(data)}} for name, data in archives.items()],
            "predicateType": "https://slsa.dev/provenance/v1",
            "predicate": {
                "buildDefinition": {
                    "buildType": "urn:benchpin:build:v1",
                    "externalParameters": {
                        "version": manifest.version,
                        "max_file_bytes": manifest.max_file_bytes,
                        "domains": recipes,
                    },
                    "resolvedDependencies": list(dependencies.values()),
                },
                "runDetails": {
                    "builder": {
                        "id": "urn:benchpin:builder",
                        "version": {builder: builder_version, **libraries},
                        "builderDependencies": [
                            {"name": name, "digest": {"sha256": digest}} for name, digest in code.items()
                        ],
                    },
                    "byproducts": [{"name": MANIFEST, "digest": {"sha256": manifest_digest}}],
                },
            },
        }
    )


def render_checksums(files: Mapping[str, bytes]) -> bytes:
    return "".join(f"{_sha256(files[name])}  {name}\n" for name in sorted(files)).encode()


def _sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()
