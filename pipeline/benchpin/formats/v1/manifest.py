"""Defines `manifest.json`, the identity of a release, and the proofs that it names."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Any, Literal, Self
from urllib.parse import quote

from pydantic import Field

from benchpin.formats.v1.model import Model, write_json

Sha256 = Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]
GitId = Annotated[str, Field(pattern=r"^[0-9a-f]{40}$")]
Name = Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]*$")]


class Digest(Model):
    sha256: Sha256
    size: int

    @classmethod
    def of(cls, data: bytes) -> "Digest":
        return Digest(sha256=hashlib.sha256(data).hexdigest(), size=len(data))


class Input(Digest):
    """An upstream file."""

    path: str
    oid: GitId = Field(description="Its git blob id; for a file in LFS, its pointer's.")

    @classmethod
    def pulled(cls, path: str, oid: str, data: bytes) -> Self:
        return cls(path=path, oid=oid, **Digest.of(data).model_dump())


class SourceRecord(Model):
    """A source as it was pulled."""

    type: Literal["git", "hub"]
    url: str
    ref: str | None
    commit: GitId
    license: str | None
    license_file: str | None
    license_from: Name | None
    proof: Literal["git", "listing"]
    license_text: Input | None

    @property
    def license_name(self) -> str:
        return self.license or "LicenseRef-see-notices"

    def url_of(self, path: str = "") -> str:
        """Returns where a person can see the commit, or a file in it."""
        if not self.url.startswith(("https://", "http://")):
            return f"{self.url}@{self.commit}" + (f":{path}" if path else "")
        place = f"blob/{self.commit}/{quote(path)}" if path else f"tree/{self.commit}"
        return f"{self.url.removesuffix('.git')}/{place}"


class StepRecord(Model):
    name: str
    options: dict[str, Any] = {}
    note: str

    def __str__(self) -> str:
        return f"{self.name} ({self.note})"


class Output(Model):
    path: str
    schema_name: str | None = Field(alias="schema")
    fitting: StepRecord | None = Field(None, description="How it was brought under the cap, if it had to be.")
    stored: list[str] = Field([], description="The shards or parts that then hold it.")

    @property
    def stored_as(self) -> list[str]:
        return self.stored or [self.path]

    @property
    def is_sharded(self) -> bool:
        return self.fitting is not None and self.fitting.name == "shard"


class Receipt(Model):
    """Inputs, the steps that they went through, and what came out. The index has no source: it is made here."""

    source: Name | None
    inputs: list[Input]
    steps: list[StepRecord]
    outputs: list[Output]

    def steps_of(self, output: Output) -> list[StepRecord]:
        return [*self.steps, *filter(None, [output.fitting])]

    def is_verbatim(self, output: Output) -> bool:
        """Returns whether the file is upstream's own. One in parts still is, since parts are slices of the bytes."""
        return len(self.inputs) == 1 and all(step.name == "split" for step in self.steps_of(output))

    def inputs_for(self, output: Output) -> list[Input]:
        """Returns all the inputs, with one that shares the output's name first."""
        leaf = output.path.rpartition("/")[2]
        return sorted(self.inputs, key=lambda item: item.path.rpartition("/")[2] != leaf)


class DomainRecord(Model):
    recipe: dict[str, Any] = Field(description="As in params.yaml, with its defaults written out.")
    tasks: int
    scenarios: int
    schemas: dict[str, dict[str, Any]] = Field(description="The recipe's own JSON Schemas, by their paths.")
    receipts: list[Receipt]

    def outputs(self) -> list[tuple[Receipt, Output]]:
        return [(receipt, output) for receipt in self.receipts for output in receipt.outputs]


class KnownIssue(Model):
    rule: str
    domain: str
    scenario: str | None
    file: str
    message: str
    reason: str


class Manifest(Model):
    format_version: int = Field(ge=1, le=1)
    name: str = Field(pattern="^eval-fixtures$")
    version: str = Field(pattern=r"^[0-9]+\.[0-9]+\.[0-9]+$")
    builder: str
    max_file_bytes: int
    prompt_layout: Sha256 = Field(description="Changes when the runtime lays prompts out differently.")
    sources: dict[Name, SourceRecord]
    domains: Mapping[Name, DomainRecord]
    known_issues: Sequence[KnownIssue]
    shards: dict[str, list[str]] = Field(description="The tables of each sharded DB, in upstream's order.")
    files: dict[str, Digest] = Field(description="Every file of the data root but the manifest.")
    code: dict[str, Digest] = Field(description="Every other file of the wheel's package.")

    def claims_digest(self) -> str:
        """Digests what no file can confirm. The README states it, so that an edit to the manifest shows."""
        claims = self.model_dump(exclude={"files", "code"}) | {"code": sorted(self.code)}
        return hashlib.sha256(write_json(claims)).hexdigest()


class ManifestInParts(Model):
    """Stands as `manifest.json` where the manifest itself is over the cap."""

    format_version: int
    sha256: Sha256
    parts: list[str]


class Proof(Model):
    format_version: Literal[1]
    objects: dict[str, str]
    """Git objects in Base64, by id."""


def shards_of(domains: Iterable[DomainRecord]) -> dict[str, list[str]]:
    """Returns the tables of each sharded DB."""
    return {
        output.path.removesuffix(".json"): [name.rpartition("/")[2].removesuffix(".json") for name in output.stored]
        for domain in domains
        for _, output in domain.outputs()
        if output.is_sharded
    }
