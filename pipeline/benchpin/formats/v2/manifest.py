"""Defines what format 2 adds to the manifest. Recipes and acceptances stay plain JSON, so they may gain keys."""

import hashlib
from collections.abc import Mapping, Sequence
from typing import Any, Literal

from pydantic import Field

from benchpin.formats import v1
from benchpin.formats.v1.manifest import GitId, Name, Sha256
from benchpin.formats.v1.model import Model, write_json


class Code(Model):
    """Code other than benchpin's own that a recipe ran."""

    name: str = Field(description="What the recipe calls it.")
    package: str = Field(description="The plugin's name and version, the module, or `extensions`.")
    sha256: Sha256


class DomainRecord(v1.DomainRecord):
    watched: dict[str, GitId] = Field(description="The blob id of each file of upstream's scoring code.")
    code: list[Code]


class Issue(v1.KnownIssue):
    severity: Literal["error", "warning"]


class Manifest(v1.Manifest):
    format_version: int = Field(ge=2, le=2)
    name: str = Field(pattern=r"^[a-z][a-z0-9-]*$")
    domains: Mapping[Name, DomainRecord]
    known_issues: Sequence[Issue]
    builder_sha256: Sha256 = Field(description="The digest of the builder's own code.")
    export: str | None = Field(description="The harness whose folder this is. Its own files may lie beside ours.")
    accepted: dict[Name, list[dict[str, Any]]] = Field(description="The acceptances that held in the audit.")
    warnings: Sequence[Issue]
    executables: list[str]

    def claims_digest(self) -> str:
        return hashlib.sha256(write_json(self.model_dump(exclude={"files"}))).hexdigest()


class SourcesIndex(Model):
    """`sources.json`, in the archive of a release's upstream inputs."""

    format_version: Literal[2]
    files: dict[GitId, str] = Field(description="The member that holds each blob.")
    objects: dict[GitId, str] = Field(description="Commits, trees and data set cards, in Base64.")
    listings: dict[GitId, dict[str, GitId]] = Field(description="By commit, for a hub that gave no git objects.")


def takes_dotfiles(mapping: dict[str, Any]) -> bool:
    """Returns whether the mapping is a plain copy. A step expects files of one kind, which a `.gitkeep` is not."""
    return all(step in ("copy", {"copy": None}) for step in mapping.get("steps") or [])
