"""Defines the records that the pull and the build write. The manifest is made from these."""

from collections.abc import Mapping
from typing import Literal

from benchpin.formats.v1 import Digest, Input, SourceRecord
from benchpin.formats.v3 import DomainRecord
from benchpin.readers.models import Model


class Evidence(Model):
    """Holds what a release carries from one source besides its data. Bytes are in Base64."""

    source: SourceRecord
    objects: dict[str, str]
    listing: dict[str, str] | None
    license: str | None


class Selection(Model):
    """Lists the upstream paths that one file mapping matched."""

    paths: list[str]
    extras: dict[str, list[str]]
    executables: list[str] = []


class PullRecord(Model):
    """Says what a pull fetched, and from where. It is stored beside the files."""

    format_version: Literal[2]
    fingerprint: str
    evidence: dict[str, Evidence]
    inputs: dict[str, dict[str, Input]]
    selections: list[Selection]
    watched: dict[str, str]

    def stored_name(self, source: str, path: str) -> str:
        """Returns where a pulled file is stored: at its upstream path, unless an earlier source has that path too."""
        first = next(name for name, inputs in self.inputs.items() if path in inputs)
        return path if first == source else f".{source}/{path}"


class BuildRecord(Model):
    """Holds the receipts of one domain's build."""

    format_version: Literal[2]
    fingerprint: str
    record: DomainRecord
    evidence: dict[str, Evidence]
    files: dict[str, Digest]
    executables: list[str]


def digests_of(built: Mapping[str, BuildRecord]) -> dict[str, Digest]:
    """Returns the digest of every file that these domains store."""
    return {name: digest for domain in built.values() for name, digest in domain.files.items()}
