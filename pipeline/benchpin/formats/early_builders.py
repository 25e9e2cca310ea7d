"""Identifies the released builders whose releases neither carry their code nor name its git tree."""

import json
from pathlib import Path
from typing import NamedTuple

from benchpin.formats import v1, v2, v3

_COMMIT_OF_0_1 = "238e14de833e676c310df2530fe080b676a8717f"
_COMMIT_OF_0_2 = "2bbdccb25c1607f52371364e96df4ed81397cdbb"
_DIGEST_OF_0_2 = "d81a591416fa6c7df41bbad44bc9a97c60aa3c595bf2dcd057cbad0b96756b1e"


class RuntimeFile(NamedTuple):
    digest: v1.Digest
    meaning: str | None
    """The module's `meaning_of`, as format 3 records it, or None for a file that is no module."""


def released_commit(manifest: v1.Manifest) -> str | None:
    """Returns the commit of benchpin's that built a release of format 1 or 2, if that was released."""
    if not isinstance(manifest, v2.Manifest):  # Format 1 gives only the version.
        return _COMMIT_OF_0_1 if manifest.builder == "benchpin 0.1.0" else None
    names_no_tree = not (isinstance(manifest, v3.Manifest) and manifest.builder_tree)  # As an export of format 2.
    claims_0_2 = names_no_tree and manifest.builder == "benchpin 0.2.0"
    return _COMMIT_OF_0_2 if claims_0_2 and manifest.builder_sha256 == _DIGEST_OF_0_2 else None


def released_runtime(manifest: v1.Manifest) -> dict[str, RuntimeFile]:
    """Returns the runtime that benchpin 0.2.0 put into every wheel, or nothing for any other builder's manifest."""
    if manifest.format_version != 2 or released_commit(manifest) != _COMMIT_OF_0_2:
        return {}
    listed = json.loads(Path(__file__).with_name("runtime-0.2.0.json").read_bytes())
    return {
        name: RuntimeFile(v1.Digest(sha256=file["sha256"], size=file["size"]), file["meaning"])
        for name, file in listed.items()
    }


def rules_of_0_2() -> dict[str, str]:
    """Returns the audit rules of 0.2.0's families, each with its severity."""
    return dict(json.loads(Path(__file__).with_name("rules-0.2.0.json").read_bytes()))
