"""Defines what format 3 adds to the manifest."""

from collections.abc import Mapping
from typing import Any

from pydantic import Field

from benchpin.formats import v1, v2
from benchpin.formats.v1.manifest import GitId, Name, Sha256
from benchpin.formats.v1.model import Model

BUILDER_NAME = r"^benchpin [0-9][0-9A-Za-z.+]{0,40}$"
PATCH_STEP = "apply-patches"


class Patch(Model):
    """A declared change to upstream's data, as a file under `patches/` holds it."""

    reason: str
    file: str = Field(description="Its name in the domain, before any sharding.")
    record: str | None = Field(default=None, description="The id of the record that the paths start from.")
    at: str = Field(default="", description="The JSON pointer of the list or object that holds the record.")
    id_field: str | None = Field(default="id", description="What holds the id in a list; with null, the position.")
    position: int | None = Field(default=None, ge=0, description="Where a new record goes in its list.")
    operations: list[dict[str, Any]] = Field(default=[], description="A JSON Patch that tests what it changes.")
    diff: list[str] = Field(default=[], description="For text: the lines of a unified diff.")


class AppliedPatch(Patch):
    name: str = Field(description="Its file in the workspace.")
    scenarios: list[str] | None = Field(description="The names of those that it touches; null for all.")

    def declared(self) -> Patch:
        return Patch(**self.model_dump(include=set(Patch.model_fields)))

    def touches(self, scenario: str) -> bool:
        return self.scenarios is None or scenario in self.scenarios


class DomainRecord(v2.DomainRecord):
    patches: list[AppliedPatch] = []
    own_steps: list[str] = Field(default=[], description="The steps that ran code other than benchpin's.")


class ExportedRelease(Model):
    manifest_sha256: Sha256 = Field(description="As the release's git tag gives it.")
    is_released: bool = Field(description="False for a build that had no tag when it was exported.")


class Manifest(v2.Manifest):
    format_version: int = Field(ge=3, le=3)
    builder: str = Field(pattern=BUILDER_NAME)
    domains: Mapping[Name, DomainRecord]
    builder_tree: GitId | None = Field(description="Git's id for the builder's code; none if format 2 was exported.")
    runtime: dict[str, str] = Field(description="The digest of each module of the runtime, less comments and layout.")
    exported_from: ExportedRelease | None = Field(default=None, description="For an export of a whole build.")

    @property
    def is_unreleased_export(self) -> bool:
        return bool(self.export) and not (self.exported_from and self.exported_from.is_released)

    def alterations(self) -> list[str]:
        """Says, for each domain, what may make its data other than upstream's."""
        lines = []
        for name, domain in self.domains.items():
            if count := len(domain.patches):
                lines.append(f"{name} has {count} {'patch' if count == 1 else 'patches'}")
            if domain.own_steps:
                steps = ", ".join(domain.own_steps)
                lines.append(f"{name} went through the publisher's own code, which may have changed it: {steps}")
        return lines


def patches_of(domain: v1.DomainRecord) -> list[AppliedPatch]:
    """Takes the record of any format. An earlier one has none."""
    return domain.patches if isinstance(domain, DomainRecord) else []
