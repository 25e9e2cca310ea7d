"""The shape of `params.yaml`."""

import json
from functools import cached_property
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from benchpin.errors import BenchpinError, InvalidValue, suggest
from benchpin.formats.names import DEFAULT_NAME
from benchpin.formats.v4 import LOCAL, Vouch
from benchpin.params import values
from benchpin.params.values import Commit, Id, Licence, Name, Ref, Size, Target, UpstreamPath, Url, Version
from benchpin.readers.marks import identity_of
from benchpin.readers.models import Model
from benchpin.readers.values import as_json

PARAMS_FILE = "params.yaml"

# A section whose entries were all deleted is null in YAML.
_NullAsDict = BeforeValidator(lambda section: {} if section is None else section)
_NullAsList = BeforeValidator(lambda entries: [] if entries is None else entries)
_OneOrMore = Annotated[
    list[Id],
    BeforeValidator(lambda ids: ids if isinstance(ids, list) else [ids], json_schema_input_type=str | list[str]),
]


class Compares(Model):
    """The maintainer has read upstream's change from `since` to `commit`, and vouches that scores compare."""

    since: Commit
    commit: Commit
    reason: values.Reason


class Source(Model):
    """A repository at one commit."""

    type: Literal["git", "hub"] = "git"
    url: Url
    ref: Ref | None = None
    commit: Commit
    checkout: str | None = Field(None, exclude=True, description="A local clone to read. It never enters a release.")
    hold: values.Hold = Field(None, exclude=True, description="Why the pin is kept back. It never enters a release.")
    compares: Compares | None = Field(None, exclude=True, description="`benchpin bump --compares` writes it.")
    license: Licence | None = None
    license_file: UpstreamPath | None = None
    license_from: Name | None = Field(None, description="The source whose licence text covers this one.")
    proof: Literal["git", "listing"] | None = Field(None, description="For a hub. By default, the best it offers.")

    @model_validator(mode="after")
    def _hub_url(self) -> Self:
        if self.type == "hub" and "/datasets/" not in self.url and self.url != LOCAL:
            raise InvalidValue("not the URL of a hub data set", "write https://huggingface.co/datasets/OWNER/NAME")
        if self.type == "git" and self.proof == "listing":
            raise InvalidValue("a git source is always proven by git", "remove `proof`")
        return self


class FileMapping(Model):
    """Upstream files, the steps that they go through, and where they land."""

    path: UpstreamPath | None = Field(None, alias="from", description="A path or a glob.")
    config: str | None = Field(None, description="Instead of `from`: the data files of a hub configuration.")
    split: str = "test"
    to: Target = Field("", description="A file, or a folder with a final slash. By default names are kept.")
    source: Name | None = None
    route: Name | None = Field(None, description="Use this mapping only while `routes` gives its source.")
    extras: dict[str, UpstreamPath] = Field({}, alias="with", description="More files that the steps read.")
    format: Literal["json", "jsonl", "yaml", "toml", "csv", "tsv"] | None = Field(
        None, description="What the files hold, where their names mislead. It becomes their suffix."
    )
    steps: list[str | dict[str, dict[str, Any] | None]] = []
    schema_file: UpstreamPath | None = Field(None, alias="schema", description="A JSON Schema under extensions/.")

    @model_validator(mode="after")
    def _one_origin(self) -> Self:
        if (self.path is None) == (self.config is None):
            raise InvalidValue("it needs one origin", "give either `from` or `config`")
        if any(isinstance(step, dict) and len(step) != 1 for step in self.steps):
            raise InvalidValue("a step is a name, or one name with its options", "write `- NAME: {OPTION: VALUE}`")
        return self

    def calls(self) -> list[tuple[str, dict[str, Any]]]:
        """Returns each step's name and options."""
        calls: list[tuple[str, dict[str, Any]]] = []
        for step in self.steps:
            if isinstance(step, str):
                calls.append((step, {}))
            else:
                calls += [(name, options or {}) for name, options in step.items()]
        return calls


class LeftOut(Model):
    """Upstream data that a release goes without."""

    record: Id | None = Field(None, description="An id, or FILE#POSITION. A position is followed by @MARK.")
    file: UpstreamPath | None = Field(None, description="An upstream path or glob.")
    line: int | None = Field(None, ge=1, description="With `file`: only this line of it.")
    holds: values.Text | None = Field(None, description="With `line`: the mark of what that line holds.")
    reason: values.Reason

    @model_validator(mode="after")
    def _one_subject(self) -> Self:
        if (
            (self.record is None) == (self.file is None)
            or (self.line and not self.file)
            or (self.holds and not self.line)
        ):
            raise InvalidValue("it must name one thing", "give `record`, or `file`, or `file` and `line`")
        return self


class Recipe(Model):
    """One domain."""

    family: str
    source: Name
    files: list[FileMapping] = Field(min_length=1)
    language: str | None = None
    scenarios: Annotated[dict[str, Any], _NullAsDict] = Field({}, description="The family's own options.")
    aliases: Annotated[dict[str, Id], _NullAsDict] = Field({}, description="More names for scenarios, with their ids.")
    hand_authored: Annotated[list[Id], _NullAsList] = Field([], description="Ids that an export leaves out.")
    leave_out: Annotated[list[LeftOut], _NullAsList] = []
    watch: list[UpstreamPath] | None = Field(None, description="Globs of upstream's scoring code.")

    def source_of(self, mapping: FileMapping) -> str:
        return mapping.source or self.source


class Acceptance(Model):
    """A fault in upstream's data that may ship. Each key that is given must match the finding."""

    rule: str
    scenario: _OneOrMore = []
    file: _OneOrMore = Field([], description="Relative to the domain.")
    value: _OneOrMore = []
    at_most: int | None = Field(
        None,
        ge=1,
        description="It then covers only findings whose every key it names, and only so many that are alike.",
    )
    reason: values.Reason

    @cached_property
    def names(self) -> dict[str, set[str]]:
        """Returns what it names under each key that it gives."""
        given = {"scenario": map(identity_of, self.scenario), "file": self.file, "value": self.value}
        return {key: names for key, listed in given.items() if (names := set(listed))}


class Params(Model):
    format_version: Literal[1]
    name: values.ReleaseName = DEFAULT_NAME
    version: Version
    max_file_bytes: Size = values.DEFAULT_CAP
    sources: Annotated[dict[Name, Source], _NullAsDict]
    routes: Annotated[dict[Name, Name], _NullAsDict] = {}
    domains: Annotated[dict[Name, Recipe], _NullAsDict]
    accepted: Annotated[dict[Name, Annotated[list[Acceptance], _NullAsList]], _NullAsDict] = {}

    def recipe(self, domain: str) -> Recipe:
        """Returns a domain's recipe, with only the file mappings of the chosen routes."""
        if domain not in self.domains:
            raise BenchpinError(f"unknown domain {domain!r}", file=PARAMS_FILE, fix=suggest(domain, self.domains))
        recipe = self.domains[domain]
        used = [file for file in recipe.files if not file.route or self.routes[file.route] == recipe.source_of(file)]
        chosen = recipe.model_dump() | {"files": [file.model_dump(exclude={"route"}) for file in used]}
        # Keys are sorted: DVC does not see a change in their order, so no output may depend on it.
        return Recipe.model_validate(json.loads(json.dumps(as_json(chosen, PARAMS_FILE), sort_keys=True)))

    def vouch_for(self, source: str) -> Vouch | None:
        """Returns a source's `compares`, which holds only for the commit that it was given for."""
        pin = self.sources[source]
        given = pin.compares
        return Vouch(since=given.since, reason=given.reason) if given and given.commit == pin.commit else None

    def sources_of(self, domain: str) -> dict[str, Source]:
        """Returns the sources that a domain reads, and those that hold their licences."""
        recipe = self.recipe(domain)
        names = {recipe.source_of(mapping) for mapping in recipe.files}
        names |= {self.sources[name].license_from or name for name in names}
        return {name: self.sources[name] for name in sorted(names)}
