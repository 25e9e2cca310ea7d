"""The shape of `params.yaml`."""

import json
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from benchpin.errors import BenchpinError, suggest
from benchpin.params import values
from benchpin.params.values import Commit, Id, Licence, Name, Ref, Size, Target, UpstreamPath, Url, Version
from benchpin.validation.models import Model
from benchpin.values import as_json

PARAMS_FILE = "params.yaml"

# A section whose entries were all deleted is null in YAML.
_OrEmpty = BeforeValidator(lambda section: {} if section is None else section)
_OrNone = BeforeValidator(lambda entries: [] if entries is None else entries)
_OneOrMore = Annotated[
    list[Id],
    BeforeValidator(lambda ids: ids if isinstance(ids, list) else [ids], json_schema_input_type=str | list[str]),
]


class Source(Model):
    """A repository at one commit."""

    type: Literal["git", "hub"] = "git"
    url: Url
    ref: Ref | None = None
    commit: Commit
    checkout: str | None = Field(None, exclude=True, description="A local clone to read. It never enters a release.")
    license: Licence | None = None
    license_file: UpstreamPath | None = None
    license_from: Name | None = Field(None, description="The source whose licence text covers this one.")
    proof: Literal["git", "listing"] | None = Field(None, description="For a hub. By default, the best it offers.")

    @model_validator(mode="after")
    def _hub_url(self) -> Self:
        if self.type == "hub" and "/datasets/" not in self.url:
            raise ValueError("not the URL of a hub data set; write https://huggingface.co/datasets/OWNER/NAME")
        if self.type == "git" and self.proof == "listing":
            raise ValueError("a git source is always proven by git; remove `proof`")
        return self


class FileMapping(Model):
    """Upstream files, the steps that they go through, and where they land."""

    path: UpstreamPath | None = Field(None, alias="from", description="A path or a glob.")
    config: str | None = Field(None, description="Instead of `from`: the data files of a hub configuration.")
    split: str = "test"
    to: Target = Field("", description="A file, or a folder with a final slash. By default names are kept.")
    source: Name | None = None
    route: Name | None = Field(None, description="Use this rule only while `routes` gives its source.")
    extras: dict[str, UpstreamPath] = Field({}, alias="with", description="More files that the steps read.")
    steps: list[str | dict[str, dict[str, Any] | None]] = []
    schema_file: UpstreamPath | None = Field(None, alias="schema", description="A JSON Schema under extensions/.")

    @model_validator(mode="after")
    def _one_origin(self) -> Self:
        if (self.path is None) == (self.config is None):
            raise ValueError("a rule needs one origin; give either `from` or `config`")
        if any(isinstance(step, dict) and len(step) != 1 for step in self.steps):
            raise ValueError("a step is a name, or one name with its options; write `- NAME: {OPTION: VALUE}`")
        return self

    def calls(self) -> list[tuple[str, dict[str, Any]]]:
        """Each step's name and options."""
        steps = [{step: None} if isinstance(step, str) else step for step in self.steps]
        return [(name, options or {}) for step in steps for name, options in step.items()]


class Recipe(Model):
    """One domain."""

    family: str
    source: Name
    files: list[FileMapping] = Field(min_length=1)
    language: str | None = None
    scenarios: Annotated[dict[str, Any], _OrEmpty] = Field({}, description="The family's own options.")
    aliases: Annotated[dict[str, Id], _OrEmpty] = Field({}, description="More names for scenarios, with their ids.")
    hand_authored: Annotated[list[Id], _OrNone] = Field([], description="Ids that an export leaves out.")

    def source_of(self, rule: FileMapping) -> str:
        return rule.source or self.source


class Acceptance(Model):
    """A fault in upstream's data that may ship. Each key that is given must match the finding."""

    rule: str
    scenario: _OneOrMore = []
    file: _OneOrMore = Field([], description="Relative to the domain.")
    value: _OneOrMore = []
    reason: str = Field(pattern=r"\S")


class Params(Model):
    format_version: Literal[1]
    version: Version
    max_file_bytes: Size = values.DEFAULT_CAP
    sources: dict[Name, Source]
    routes: Annotated[dict[Name, Name], _OrEmpty] = {}
    domains: dict[Name, Recipe] = Field(min_length=1)
    accepted: Annotated[dict[Name, Annotated[list[Acceptance], _OrNone]], _OrEmpty] = {}

    def recipe(self, domain: str) -> Recipe:
        """A domain's recipe, with only the rules of the chosen routes."""
        if domain not in self.domains:
            raise BenchpinError(f"unknown domain {domain!r}", file=PARAMS_FILE, fix=suggest(domain, self.domains))
        recipe = self.domains[domain]
        rules = [rule for rule in recipe.files if not rule.route or self.routes[rule.route] == recipe.source_of(rule)]
        chosen = recipe.model_dump() | {"files": [rule.model_dump(exclude={"route"}) for rule in rules]}
        # Keys are sorted: DVC does not see a change in their order, so no output may hang on it.
        return Recipe.model_validate(json.loads(json.dumps(as_json(chosen, PARAMS_FILE), sort_keys=True)))

    def sources_of(self, domain: str) -> dict[str, Source]:
        """The sources that a domain reads, and those that hold their licences."""
        recipe = self.recipe(domain)
        names = {recipe.source_of(rule) for rule in recipe.files}
        names |= {self.sources[name].license_from or name for name in names}
        return {name: self.sources[name] for name in sorted(names)}
