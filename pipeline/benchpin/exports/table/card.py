"""Writes the data set card of an export, and the licence texts that it refers to."""

import re
from typing import Any

import yaml

from benchpin.formats.names import NOTICES
from benchpin.formats.v3.documents import data_sections
from benchpin.formats.v3.notices import notices
from benchpin.readers.cards import CARD
from benchpin.readers.hub_licences import hub_licence
from benchpin.release.model import Release

_LICENSE = "LICENSE"


def documents(release: Release, configs: list[dict[str, Any]]) -> dict[str, bytes]:
    manifest = release.current_manifest
    files = {NOTICES: notices(release.manifest, release.data.read)}
    stated = {name: source.license_name for name, source in manifest.sources.items()}
    front: dict[str, Any] = {
        "pretty_name": f"{manifest.name} {manifest.version}",
        "license": sorted(set(map(hub_licence, stated.values()))),
    }
    others = {
        manifest.sources[name].license or f"{name}-license" for name in stated if hub_licence(stated[name]) == "other"
    }
    if others:  # The hub links only to a file of this name.
        words = re.findall(r"[a-z0-9.]+", " and ".join(sorted(others)).lower())
        front |= {"license_name": "-".join(words), "license_link": _LICENSE}
        files[_LICENSE] = files[NOTICES]
    blocks = [
        f"---\n{yaml.safe_dump(front | {'configs': configs}, sort_keys=False)}---",
        f"# {manifest.name} {manifest.version}",
        f"Written by `benchpin export table` from the build whose manifest has the SHA-256 {release.digest}. "
        f"The licence texts are in {NOTICES}.",
        "Each row has `id`, `input`, `target` and `metadata`. A value that is not text upstream is stored as JSON "
        "text, and `metadata.record` holds upstream's whole record so. Where a task accepts several answers, `target` "
        "is a list. A multiple-choice task also has `choices`, and its `target` is the letter of the right one.",
        *data_sections(manifest),
    ]
    return files | {CARD: "\n\n".join(blocks).encode() + b"\n"}
