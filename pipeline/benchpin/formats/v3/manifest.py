"""Defines what format 3 adds to the manifest."""

from collections.abc import Mapping
from typing import Any

from pydantic import Field

from benchpin.formats import v2
from benchpin.formats.v1.manifest import GitId, Name
from benchpin.formats.v1.model import Model

BUILDER_NAME = r"^benchpin [0-9][0-9A-Za-z.+]{0,40}$"


class Patch(Model):
    """A declared change to upstream's data."""

    file: str
    record: str | None = Field(description="The id of the record, if the change lies inside one.")
    reason: str
    operations: list[dict[str, Any]] = Field(description="A JSON Patch.")


class DomainRecord(v2.DomainRecord):
    patches: list[Patch] = []


class Manifest(v2.Manifest):
    format_version: int = Field(ge=3, le=3)
    builder: str = Field(pattern=BUILDER_NAME)
    domains: Mapping[Name, DomainRecord]
    builder_tree: GitId = Field(description="Git's id for the folder of the builder's code.")
    runtime: dict[str, str] = Field(description="The digest of each module of the runtime, less comments and layout.")
