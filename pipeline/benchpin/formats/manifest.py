"""Defines `manifest.json`, the identity of a release. Recipes and acceptances stay plain JSON, to gain keys."""

import hashlib
from collections.abc import Iterable, Mapping
from typing import Annotated, Any, Literal, Self
from urllib.parse import quote

from pydantic import Field

from benchpin.formats.earlier import FORMATS, RELEASED_COMMITS, Format, Stored, in_current_format
from benchpin.formats.names import license_file
from benchpin.readers.models import Model, parsed
from benchpin.runtime.store import MANIFEST

LOCAL = "local"
"""The `url` of a source that lay on the builder's machine."""
PATCH_STEP = "apply-patches"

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


class Code(Model):
    """Code other than benchpin's own that a recipe ran."""

    name: str = Field(description="What the recipe calls it.")
    package: str = Field(description="The plugin's name and version, the module, or `extensions`.")
    sha256: Sha256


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


class DomainRecord(Model):
    recipe: dict[str, Any] = Field(description="As in params.yaml, with its defaults written out.")
    tasks: int
    scenarios: int
    schemas: dict[str, dict[str, Any]] = Field(description="The recipe's own JSON Schemas, by their paths.")
    receipts: list[Receipt]
    watched: dict[str, GitId] = Field(description="The blob id of each file of upstream's scoring code.")
    code: list[Code]
    patches: list[AppliedPatch]
    own_steps: list[str] = Field(description="The steps that ran code other than benchpin's.")
    extensions: list[str] | None = Field(description="The files of `extensions/` that its code used; null for all.")
    has_all_watched: bool = Field(description="False if `watched` may lack some of upstream's scoring code.")

    def outputs(self) -> list[tuple[Receipt, Output]]:
        return [(receipt, output) for receipt in self.receipts for output in receipt.outputs]

    @property
    def sources_read(self) -> list[str]:
        return sorted({receipt.source for receipt in self.receipts if receipt.source})

    @property
    def files_from_upstream(self) -> list[str]:
        return [name for receipt, output in self.outputs() if receipt.source for name in output.stored_as]

    @property
    def declared_patches(self) -> dict[str, Patch]:
        return {patch.name: patch.declared() for patch in self.patches}


class Issue(Model):
    rule: str
    domain: str
    scenario: str | None
    file: str
    message: str
    reason: str
    severity: Literal["error", "warning"]


class Vouch(Model):
    """The maintainer's word that upstream's change from an earlier pin to this one leaves scores alone."""

    since: GitId
    reason: str


class Pin(Model):
    folder: GitId | None = Field(default=None, description="A plain folder's pin. `commit` has only what was taken.")
    contents: Sha256 | None = Field(default=None, description="The sum of the digests of all files but documents.")
    vouch: Vouch | None = None


class Scoring(Model):
    """How the release's own library poses and scores a domain's tasks."""

    versions: dict[str, int] = Field(description="Of each part that has a say in a verdict.")
    prompts: Sha256 = Field(description="The digest of every prompt of every scenario, in each mode.")


class ExportedRelease(Model):
    manifest_sha256: Sha256 = Field(description="As the release's git tag gives it.")
    is_released: bool = Field(description="False for a build that had no tag when it was exported.")


class Manifest(Model):
    format_version: Literal[1, 2, 3, 4] = Field(description="As it is stored. An earlier one lacks some keys there.")
    name: str = Field(pattern=r"^[a-z][a-z0-9-]*$")
    version: str = Field(pattern=r"^[0-9]+\.[0-9]+\.[0-9]+$")
    builder: str = Field(pattern=r"^benchpin [0-9][0-9A-Za-z.+]{0,40}$")
    max_file_bytes: int
    sources: dict[Name, SourceRecord]
    domains: dict[Name, DomainRecord]
    known_issues: list[Issue]
    shards: dict[str, list[str]] = Field(description="The tables of each sharded DB, in upstream's order.")
    files: dict[str, Digest] = Field(description="Every file of the data root but the manifest.")
    code: dict[str, Digest] = Field(description="Every other file of the wheel's package.")
    builder_sha256: Sha256 | None = Field(description="The digest of the builder's own code.")
    export: str | None = Field(description="The harness whose folder this is. Its own files may lie beside ours.")
    accepted: dict[Name, list[dict[str, Any]]] = Field(description="The acceptances that held in the audit.")
    warnings: list[Issue]
    executables: list[str]
    builder_tree: GitId | None = Field(description="Git's id for the builder's code, if the sources carry that.")
    exported_from: ExportedRelease | None = Field(description="For an export of a whole build.")
    pins: dict[Name, Pin] = Field(description="What else is known of each source's pin.")
    scoring: dict[Name, Scoring]
    unsound: dict[Name, list[str]] = Field(description="The ids of the tasks whose score says nothing of an agent.")

    @property
    def format(self) -> Format:
        return FORMATS[self.format_version]

    @property
    def released_commit(self) -> str | None:
        """The commit of its builder, if that is a released benchpin."""
        return RELEASED_COMMITS.get((self.builder, self.builder_sha256))

    @property
    def is_unreleased_export(self) -> bool:
        is_released = self.exported_from and self.exported_from.is_released
        return bool(self.export) and self.format.ties_exports and not is_released

    @property
    def patches(self) -> list[AppliedPatch]:
        return [patch for domain in self.domains.values() for patch in domain.patches]

    @property
    def other_code(self) -> list[Code]:
        """The plugins and extensions that built it."""
        return [code for domain in self.domains.values() for code in domain.code]

    @property
    def published_extensions(self) -> list[str]:
        return sorted({name for domain in self.domains.values() for name in domain.extensions or []})

    @property
    def library(self) -> dict[str, Digest]:
        """The runtime's own files, without the generated scenario modules."""
        return {name: digest for name, digest in self.code.items() if not name.startswith("scenarios/")}

    def pin(self, source: str) -> Pin:
        return self.pins.get(source, Pin())

    def pinned_commit(self, source: str) -> str:
        """Returns a source's `commit` as `params.yaml` had it."""
        return self.pin(source).folder or self.sources[source].commit

    def sources_of(self, *domains: DomainRecord) -> dict[str, SourceRecord]:
        """Returns the sources that these domains read, and those whose licence texts they refer to."""
        used = {name for domain in domains for name in domain.sources_read}
        used |= {source.license_from or name for name, source in self.sources.items() if name in used}
        return {name: source for name, source in self.sources.items() if name in used}

    def stored_license(self, source: str) -> str:
        """An export's licence texts end in `.md`, since NeMo's wheel packs no `.txt`."""
        return license_file(source, ".md" if self.export and self.format.ties_exports else ".txt")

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


class Proof(Model):
    format_version: Literal[1]
    objects: dict[str, str]
    """Git objects in Base64, by id."""


class SourcesIndex(Model):
    """`sources.json`, in the archive of a release's upstream inputs."""

    format_version: Literal[2, 4]
    files: dict[GitId, str] = Field(description="The member that holds each blob.")
    objects: dict[GitId, str] = Field(description="Commits, trees and data set cards, in Base64.")
    listings: dict[GitId, dict[str, GitId]] = Field(description="By commit, for a hub that gave no git objects.")
    folders: dict[Name, GitId] = Field(default={}, description="The commit of what was taken from each plain folder.")
    contents: dict[GitId, Sha256] = Field(default={}, description="As in the manifest, by pin.")
    configs: dict[GitId, dict[str, dict[str, list[str]]]] = Field(
        default={}, description="By pin, the files that `datasets` finds in each split of a hub's configuration."
    )


def parse_manifest(stored: Stored) -> Manifest:
    """Takes the JSON of a manifest in any format."""
    return parsed(Manifest, in_current_format(stored), MANIFEST, "get the release again")


def digests(files: Mapping[str, bytes]) -> dict[str, Digest]:
    return {name: Digest.of(files[name]) for name in sorted(files)}


def shards_of(domains: Iterable[DomainRecord]) -> dict[str, list[str]]:
    """Returns the tables of each sharded DB."""
    return {
        output.path.removesuffix(".json"): [name.rpartition("/")[2].removesuffix(".json") for name in output.stored]
        for domain in domains
        for _, output in domain.outputs()
        if output.is_sharded
    }
