"""`manifest.json`: the identity of a release."""

import hashlib
from collections.abc import Iterable
from typing import Literal

from pydantic import Field

from benchpin.formats.json_format import write_json
from benchpin.params.values import Name, Version
from benchpin.provenance.receipts import Digest, DomainRecord, Sha256, SourceRecord
from benchpin.validation.models import Model

README = "README.md"
NOTICES = "THIRD_PARTY_NOTICES.md"
PROVENANCE = "provenance"


class KnownIssue(Model):
    rule: str
    domain: str
    scenario: str | None
    file: str
    message: str
    reason: str


class Manifest(Model):
    format_version: Literal[1]
    name: Literal["eval-fixtures"]
    version: Version
    builder: str
    max_file_bytes: int
    prompt_layout: Sha256 = Field(description="Changes when the runtime lays prompts out differently.")
    sources: dict[Name, SourceRecord]
    domains: dict[Name, DomainRecord]
    known_issues: list[KnownIssue]
    shards: dict[str, list[str]] = Field(description="The tables of each sharded DB, in upstream's order.")
    files: dict[str, Digest] = Field(description="Every file of the data root but the manifest.")
    code: dict[str, Digest] = Field(description="Every other file of the wheel's package.")

    def claims_digest(self) -> str:
        """Covers what no file can confirm. The README states it, so that an edit to the manifest shows."""
        claims = self.model_dump(exclude={"files", "code"}) | {"code": sorted(self.code)}
        return hashlib.sha256(write_json(claims)).hexdigest()


class ManifestInParts(Model):
    """Stands as `manifest.json` where the manifest itself is over the cap."""

    format_version: Literal[1]
    sha256: Sha256
    parts: list[str]


def shards_of(domains: Iterable[DomainRecord]) -> dict[str, list[str]]:
    return {
        output.path.removesuffix(".json"): [name.rpartition("/")[2].removesuffix(".json") for name in output.stored]
        for domain in domains
        for _, output in domain.outputs()
        if output.is_sharded
    }


def proof_file(source: str) -> str:
    return f"{PROVENANCE}/proofs/{source}.json"


def license_file(source: str) -> str:
    return f"{PROVENANCE}/licenses/{source}.txt"
