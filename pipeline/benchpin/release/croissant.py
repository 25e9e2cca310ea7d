"""Croissant 1.0 metadata: the tarball, each domain's files in it, and the scenarios as records."""

import hashlib
from typing import Any

from benchpin.formats.json_format import write_json
from benchpin.provenance.manifest import Manifest
from benchpin.release.packing import tarball_name
from benchpin.runtime.store import INDEX

CROISSANT = "croissant.json"
_TERMS = """
    citeAs column equivalentProperty extract field fileObject fileProperty fileSet format includes isLiveDataset
    jsonPath key md5 parentField path recordSet references regex repeated replace samplingRate separator source
    subField transform
"""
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


def render_croissant(manifest: Manifest, tarball: bytes) -> bytes:
    top = f"eval-fixtures-{manifest.version}"
    archive = {
        "@type": "cr:FileObject",
        "@id": "tarball",
        "name": tarball_name(manifest.version),
        "contentUrl": tarball_name(manifest.version),
        "contentSize": f"{len(tarball)} B",
        "encodingFormat": "application/x-tar",
        "sha256": hashlib.sha256(tarball).hexdigest(),
    }
    # An index in parts is no JSON file, so Croissant cannot read it.
    indexed = [domain for domain in manifest.domains if f"{domain}/{INDEX}" in manifest.files]
    contents = [_file_set(f"{domain}-files", f"{top}/{domain}/*") for domain in manifest.domains]
    contents += [_index(domain, top, manifest) for domain in indexed]
    return write_json(
        {
            "@context": _CONTEXT,
            "@type": "sc:Dataset",
            "conformsTo": "http://mlcommons.org/croissant/1.0",
            "name": manifest.name,
            "version": manifest.version,
            "description": f"Fixtures for voice-agent evaluation: {', '.join(manifest.domains)}.",
            "license": sorted({source.license_name for source in manifest.sources.values()}),
            "isBasedOn": [source.url_of() for source in manifest.sources.values()],
            "distribution": [archive, *contents],
            "recordSet": [_scenarios(domain) for domain in indexed],
        }
    )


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
