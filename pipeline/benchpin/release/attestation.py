"""Renders what describes the archives in standard formats: `SHA256SUMS`, an in-toto statement, and Croissant."""

import base64
import hashlib
import platform
import re
from collections.abc import Mapping
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any

from benchpin.build.records import BuildRecord, evidence_of
from benchpin.formats.manifest import Manifest, SourceRecord
from benchpin.formats.names import Names
from benchpin.readers.json_format import write_json
from benchpin.readers.licences import ids_in, spdx_id
from benchpin.runtime.store import INDEX, MANIFEST

_LIBRARIES = ("jsonschema", "msgspec", "pyarrow", "pydantic", "pyyaml", "tomli")


def library_versions() -> dict[str, str]:
    """Returns the versions of what reads and writes the data. The archives omit them, so that they reproduce."""
    return {"python": platform.python_version(), **{name: version(name) for name in _LIBRARIES}}


def render_statement(
    manifest: Manifest, manifest_digest: str, archives: Mapping[str, bytes], libraries: dict[str, str]
) -> bytes:
    """Returns the in-toto statement. It holds no time, so that it reproduces too."""
    recipes = {name: domain.recipe for name, domain in manifest.domains.items()}
    code = {used.package: used.sha256 for used in manifest.other_code}
    code[manifest.builder] = manifest.builder_sha256 or ""
    builder, _, builder_version = manifest.builder.partition(" ")
    definition = {
        "buildType": "urn:benchpin:build:v1",
        "externalParameters": {
            "version": manifest.version,
            "max_file_bytes": manifest.max_file_bytes,
            "domains": recipes,
            "patches": {patch.name: patch.declared().model_dump() for patch in manifest.patches},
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


_TERMS = (
    "citeAs column equivalentProperty extract field fileObject fileProperty fileSet format includes isLiveDataset "
    "jsonPath key md5 parentField path recordSet references regex repeated replace samplingRate separator source "
    "subField transform"
)
_CONTEXT = {
    "@language": "en",
    "@vocab": "https://schema.org/",
    "sc": "https://schema.org/",
    "cr": "http://mlcommons.org/croissant/",
    "rai": "http://mlcommons.org/croissant/RAI/",
    "dct": "http://purl.org/dc/terms/",
    "conformsTo": "dct:conformsTo",
    "data": {"@id": "cr:data", "@type": "@json"},
    "examples": {"@id": "cr:examples", "@type": "@json"},
    "dataType": {"@id": "cr:dataType", "@type": "@vocab"},
    **{term: f"cr:{term}" for term in _TERMS.split()},
}


def render_croissant(manifest: Manifest, built: Mapping[str, BuildRecord], tarball: bytes) -> bytes:
    names = Names(manifest.name, manifest.version)
    top = names.stem
    sources = list(manifest.sources.values())
    archive = {
        "@type": "cr:FileObject",
        "@id": "tarball",
        "name": names.tarball,
        "contentUrl": names.tarball,
        "contentSize": f"{len(tarball)} B",
        "encodingFormat": "application/x-tar",
        "sha256": hashlib.sha256(tarball).hexdigest(),
    }
    # An index in parts is no JSON file, so Croissant cannot read it.
    indexed = [domain for domain in manifest.domains if f"{domain}/{INDEX}" in manifest.files]
    contents = [_file_set(f"{domain}-files", f"{top}/{domain}/*") for domain in manifest.domains]
    contents += [_index(domain, top, manifest) for domain in indexed]
    description = f"Pinned test data for evaluating agents: {', '.join(manifest.domains)}."
    if alterations := manifest.alterations():
        description += f" It is not upstream's data as it stands: {'; '.join(alterations)}."
    return write_json(
        {
            "@context": _CONTEXT,
            "@type": "sc:Dataset",
            "conformsTo": "http://mlcommons.org/croissant/1.0",
            "name": manifest.name,
            "version": manifest.version,
            "description": description,
            "url": _url(sources[0]),
            "creator": [{"@type": "sc:Organization", "name": owner} for owner in sorted(set(map(_owner, sources)))],
            **_date_published(built),
            "license": sorted({url for source in sources for url in _licence_urls(source)}),
            "isBasedOn": [_url(source) for source in sources],
            "distribution": [archive, *contents],
            "recordSet": [_scenarios(domain) for domain in indexed if manifest.domains[domain].scenarios],
        }
    )


def _url(source: SourceRecord, path: str = "") -> str:
    is_on_the_web = source.url.startswith(("http://", "https://"))
    return source.url_of(path) if is_on_the_web else f"urn:git:{source.commit}"


def _owner(source: SourceRecord) -> str:
    """Returns the account that holds the repository."""
    *above, last = re.split(r"[/:]+", source.url)
    return above[-1] if above and above[-1].strip(".") else last


def _licence_urls(source: SourceRecord) -> list[str]:
    """Returns SPDX's page for each standard licence, or else the source's own text."""
    ids = ids_in(spdx_id(source.license_name) or "")
    pages = [f"https://spdx.org/licenses/{name}.html" for name in ids if not name.startswith("LicenseRef-")]
    return pages or [_url(source, source.license_text.path if source.license_text else "")]


def _date_published(built: Mapping[str, BuildRecord]) -> dict[str, str]:
    """Dates a release by its newest pinned commit, since the clock would not reproduce. A listing has no date."""
    times = []
    for evidence in evidence_of(built).values():
        commit = base64.b64decode(evidence.objects.get(evidence.source.commit, ""))
        if found := re.search(rb"(?m)^committer .* (\d{1,11}) \S+$", commit):
            times.append(int(found[1]))
    return {"datePublished": datetime.fromtimestamp(max(times), UTC).date().isoformat()} if times else {}


def _file_set(name: str, pattern: str) -> dict[str, Any]:
    return {
        "@type": "cr:FileSet",
        "@id": name,
        "name": name,
        "containedIn": {"@id": "tarball"},
        "encodingFormat": "application/json",
        "includes": pattern,
    }


def _index(domain: str, top: str, manifest: Manifest) -> dict[str, Any]:
    return {
        "@type": "cr:FileObject",
        "@id": f"{domain}-index",
        "name": f"{domain}-index",
        "containedIn": {"@id": "tarball"},
        "contentUrl": f"{top}/{domain}/{INDEX}",
        "encodingFormat": "application/json",
        "sha256": manifest.files[f"{domain}/{INDEX}"].sha256,
    }


def _scenarios(domain: str) -> dict[str, Any]:
    fields = [
        {
            "@type": "cr:Field",
            "@id": f"{domain}/{key}",
            "name": key,
            "dataType": "sc:Text",
            "source": {"fileObject": {"@id": f"{domain}-index"}, "extract": {"jsonPath": f"$.scenarios[*].{key}"}},
        }
        for key in ("name", "upstream_id", "description")
    ]
    return {"@type": "cr:RecordSet", "@id": domain, "name": domain, "field": fields}
