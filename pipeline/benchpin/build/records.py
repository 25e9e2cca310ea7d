"""Defines the records that the pull and the build write. The manifest is made from these."""

import base64
from collections.abc import Mapping
from typing import Literal

from benchpin.formats.manifest import Digest, DomainRecord, Input, SourceRecord
from benchpin.readers.models import Model
from benchpin.sources.folder import commit_of_taken
from benchpin.sources.git_objects import TreeEntry


class Evidence(Model):
    """Holds what a release carries from one source besides its data. Bytes are in Base64."""

    source: SourceRecord
    objects: dict[str, str]
    listing: dict[str, str] | None
    license: str | None
    contents: str | None = None
    configs: dict[str, dict[str, list[str]]]
    taken: dict[str, TreeEntry] | None
    """For a plain folder, the files that were used. They stand in for `objects`, which would name its other files."""
    folder: str | None = None
    """The folder's pin, once `source` has the commit of those files."""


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
    has_all_watched: bool = True

    def stored_inputs(self) -> dict[str, Input]:
        return {
            self.stored_name(name, path): item for name, items in self.inputs.items() for path, item in items.items()
        }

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


def evidence_of(built: Mapping[str, BuildRecord]) -> dict[str, Evidence]:
    """Joins what these domains have of each source."""
    by_source: dict[str, list[Evidence]] = {}
    for domain in built.values():
        for name, evidence in domain.evidence.items():
            by_source.setdefault(name, []).append(evidence)
    return {name: _joined(by_source[name]) for name in sorted(by_source)}


def in_base64(objects: Mapping[str, bytes]) -> dict[str, str]:
    return {oid: base64.b64encode(objects[oid]).decode() for oid in sorted(objects)}


def _joined(pulls: list[Evidence]) -> Evidence:
    # Two pulls of one hub may have met different servers. The weaker proof then stands for both.
    joined = next((pull for pull in pulls if pull.source.proof == "listing"), pulls[0]).model_copy()
    joined.objects = dict(sorted(pair for pull in pulls for pair in pull.objects.items()))
    joined.contents = next((pull.contents for pull in pulls if pull.contents), None)
    joined.configs = dict(sorted(dict(pair for pull in pulls for pair in pull.configs.items()).items()))
    if joined.taken is not None:
        joined.folder = joined.source.commit
        taken = {path: entry for pull in pulls for path, entry in (pull.taken or {}).items()}
        commit, objects = commit_of_taken(joined.folder, taken)
        joined.source = joined.source.model_copy(update={"commit": commit})
        joined.objects = in_base64(objects) | joined.objects
    return joined
