"""What the engine writes down as it works."""

import hashlib
from typing import Annotated, Any, Literal, Self

from pydantic import Field

from benchpin.params import Recipe, Source
from benchpin.params.values import Name
from benchpin.validation.models import Model

Sha256 = Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]


class Digest(Model):
    sha256: Sha256
    size: int

    @classmethod
    def of(cls, data: bytes) -> "Digest":
        return Digest(sha256=hashlib.sha256(data).hexdigest(), size=len(data))


class Input(Digest):
    """An upstream file."""

    path: str
    oid: str = Field(pattern=r"^[0-9a-f]{40}$", description="Its git blob id; for a file in LFS, its pointer's.")

    @classmethod
    def pulled(cls, path: str, oid: str, data: bytes) -> Self:
        return cls(path=path, oid=oid, **Digest.of(data).model_dump())


class SourceRecord(Source):
    """A source as it was pulled."""

    proof: Literal["git", "listing"]
    license_text: Input | None

    @classmethod
    def of(cls, source: Source, proof: Literal["git", "listing"], license_text: Input | None) -> Self:
        return cls.model_validate(source.model_dump() | {"proof": proof, "license_text": license_text})

    def is_pull_of(self, source: Source) -> bool:
        pin, own = source.model_dump(), self.model_dump()
        return all(own[key] == value or (key == "proof" and value is None) for key, value in pin.items())

    @property
    def license_name(self) -> str:
        return self.license or "LicenseRef-see-notices"

    def url_of(self, path: str = "") -> str:
        """Where a person can see the commit, or a file in it."""
        from urllib.parse import quote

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
        """Parts are slices of the bytes, so a file in parts is still upstream's own."""
        return len(self.inputs) == 1 and all(step.name == "split" for step in self.steps_of(output))

    def inputs_for(self, output: Output) -> list[Input]:
        """All the inputs, with one that shares the output's name first."""
        leaf = output.path.rpartition("/")[2]
        return sorted(self.inputs, key=lambda item: item.path.rpartition("/")[2] != leaf)


class DomainRecord(Model):
    recipe: Recipe
    tasks: int
    scenarios: int
    schemas: dict[str, dict[str, Any]] = Field(description="The recipe's own JSON Schemas, by their paths.")
    receipts: list[Receipt]

    def outputs(self) -> list[tuple[Receipt, Output]]:
        return [(receipt, output) for receipt in self.receipts for output in receipt.outputs]


class Evidence(Model):
    """What a release carries from one source besides its data. Bytes are in Base64."""

    source: SourceRecord
    objects: dict[str, str]
    license: str | None


class Selection(Model):
    """The upstream paths that one rule matched."""

    origin: str
    paths: list[str]
    extras: dict[str, list[str]]


class Pulled(Model):
    """What a pull leaves beside the files."""

    format_version: Literal[1]
    evidence: dict[str, Evidence]
    inputs: dict[str, dict[str, Input]]
    selections: list[Selection]

    def stored_name(self, source: str, path: str) -> str:
        """A file lies at its upstream path, unless an earlier source of the domain has that path too."""
        first = next(name for name, inputs in self.inputs.items() if path in inputs)
        return path if first == source else f".{source}/{path}"


class Built(Model):
    """The receipts of one domain's build."""

    format_version: Literal[1]
    max_file_bytes: int
    record: DomainRecord
    evidence: dict[str, Evidence]
    files: dict[str, Digest]
