"""The shape of `params.yaml`."""

import json
import keyword
import re
import sys
from decimal import Decimal
from functools import cached_property
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from benchpin.errors import BenchpinError, InvalidValue, suggest
from benchpin.formats.documents import is_visible
from benchpin.formats.manifest import LOCAL, Vouch
from benchpin.formats.names import DEFAULT_NAME
from benchpin.readers.marks import identity_of
from benchpin.readers.models import Model
from benchpin.readers.paths import path_fault, target_fault
from benchpin.readers.values import as_json

DEFAULT_CAP = 5_000_000
PLACEHOLDER_REASON = "WHY IT MAY SHIP"
SHA256_REPOSITORY = "the repository names its objects by SHA-256, and benchpin proves only SHA-1 ids"
SHA256_FIX = "pin a SHA-1 copy of it, which `git fast-export --all | git fast-import` makes"
_UNITS = {"": 1, "b": 1, "kb": 10**3, "mb": 10**6, "gb": 10**9, "kib": 2**10, "mib": 2**20, "gib": 2**30}


def parse_size(value: Any) -> int:
    """Returns the bytes in a size such as `5_000_000`, `5 MB` or `1.5MiB`."""
    written = re.fullmatch(r"(?P<number>\d[\d_]*(,\d{3})*(\.\d+)?) *(?P<unit>[a-z]*)", str(value).strip().lower())
    if written and written["unit"] in _UNITS:
        size = Decimal(re.sub("[_,]", "", written["number"])) * _UNITS[written["unit"]]
        if size >= 1 and (written["unit"] or size == int(size)):
            return int(size)
    raise InvalidValue("not a size", "write whole bytes, or a number with kB, MB, KiB or MiB")


def _text(value: Any) -> Any:
    if isinstance(value, int | float):
        raise InvalidValue("YAML reads this as a number, which can change it", "put it in quotes")
    return value


def _id(value: Any) -> Any:
    return str(value) if type(value) is int else _text(value)


def _commit(value: str) -> str:
    if re.fullmatch(r"[0-9a-fA-F]{64}", value):
        raise InvalidValue(SHA256_REPOSITORY, SHA256_FIX)
    if not re.fullmatch(r"[0-9a-fA-F]{40}", value):
        raise InvalidValue("a commit is 40 hex digits, in quotes", "run `benchpin pin SOURCE REF` to write it")
    return value.lower()


def check_ref(value: str) -> str:
    """Checks that git would take the value as the name of a tag or branch."""
    if value.startswith("-"):
        raise InvalidValue("a ref cannot begin with '-'", "name a tag or a branch")
    if path_fault(value) or re.search(r"[ ~^:?*\[]|\.\.|@\{", value):
        raise InvalidValue("git does not allow this name for a ref", "name a tag or a branch")
    return value


def _url(value: str) -> str:
    if value.startswith("-") or re.search(r"(://|@)-", value):
        raise InvalidValue("a URL or host cannot begin with '-'", "write the repository's URL")
    if re.match(r"(?i)https?://([^/]*@|.*[?#])|\w+://[^/@]*:[^/@]*@", value):
        raise InvalidValue(
            "the URL holds credentials or a query, which dvc.lock and the manifest would publish",
            "remove them, and use a git credential helper or HF_TOKEN",
        )
    scheme = re.match(r"(\w+)(://|::)", value)
    if scheme and scheme[0] not in ("https://", "http://", "ssh://", "git://", "file://"):
        raise InvalidValue("unknown kind of URL", "use https, http, ssh, git, file, or a folder")
    if not value.strip("/") or not is_visible(value):
        raise InvalidValue("not a URL", "write the repository's URL")
    return value.rstrip("/")


def _name(value: str) -> str:
    if not re.fullmatch(r"[a-z][a-z0-9]*(_[a-z0-9]+)*", value) or len(value) > 64:
        raise InvalidValue("not a usable name", "use up to 64 lower-case letters, digits and single underscores")
    if keyword.iskeyword(value) or value in ("provenance", "null", "true", "false") or target_fault(value):
        raise InvalidValue("this name is reserved", "choose another")
    return value


def _upstream_path(value: str) -> str:
    if fault := path_fault(value):
        raise InvalidValue(f"the path {fault}", "write it from the top of the repository")
    return value


def _target(value: str) -> str:
    if not value:
        return value
    if fault := path_fault(value.removesuffix("/")):
        cause = f"the target is outside its domain, as it {fault}"
        raise InvalidValue(cause, "write it relative to the domain's folder")
    if fault := target_fault(value.removesuffix("/")):
        raise InvalidValue(f"the target {fault}", "choose another name")
    return value


def _version(value: str) -> str:
    if not re.fullmatch(r"(0|[1-9][0-9]*)(\.(0|[1-9][0-9]*)){2}", value):
        raise InvalidValue("not a version", 'write three numbers in quotes, such as "1.0.0"')
    return value


def _licence(value: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9(][A-Za-z0-9.+() -]*", value):
        raise InvalidValue("not a licence id", "write an SPDX id such as MIT, or LicenseRef-Proprietary")
    return value


def check_reason(value: str) -> str:
    if not value.strip() or value.strip(" .").upper() == PLACEHOLDER_REASON:
        raise InvalidValue("this is no reason, but a blank or the placeholder", "say why, since the release shows it")
    return value


def require_reason(value: str, option: str) -> None:
    try:
        check_reason(value)
    except InvalidValue as error:
        raise BenchpinError(error.cause, place=option, fix=error.fix) from None


def _hold(value: Any) -> Any:
    if not isinstance(value, str) or not value.strip():
        raise InvalidValue("it takes a reason", "say in words why the pin is kept back, or remove `hold`")
    return value


def _release_name(value: str) -> str:
    package = value.replace("-", "_")
    if not re.fullmatch(r"[a-z][a-z0-9]*(-[a-z0-9]+)*", value) or keyword.iskeyword(package):
        raise InvalidValue("not a usable name", "use lower-case letters, digits and single hyphens")
    if package in sys.stdlib_module_names or package == "benchpin":
        raise InvalidValue("the wheel would be imported under the name of another module", "choose another")
    return value


Text = Annotated[str, BeforeValidator(_text)]
Id = Annotated[str, BeforeValidator(_id)]
Size = Annotated[int, BeforeValidator(parse_size, json_schema_input_type=int | str)]
Commit = Annotated[Text, AfterValidator(_commit)]
Ref = Annotated[Text, AfterValidator(check_ref)]
Url = Annotated[str, AfterValidator(_url)]
Name = Annotated[str, AfterValidator(_name)]
UpstreamPath = Annotated[str, AfterValidator(_upstream_path)]
Target = Annotated[str, AfterValidator(_target)]
Version = Annotated[Text, AfterValidator(_version)]
Licence = Annotated[str, AfterValidator(_licence)]
Reason = Annotated[str, AfterValidator(check_reason)]
Hold = Annotated[str | None, BeforeValidator(_hold, json_schema_input_type=str)]
ReleaseName = Annotated[str, AfterValidator(_release_name)]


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
    reason: Reason


class Source(Model):
    """A repository at one commit."""

    type: Literal["git", "hub"] = "git"
    url: Url
    ref: Ref | None = None
    commit: Commit
    checkout: str | None = Field(None, exclude=True, description="A local clone to read. It never enters a release.")
    hold: Hold = Field(None, exclude=True, description="Why the pin is kept back. It never enters a release.")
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
    optional: bool = Field(default=False, description="Whether a commit may have no file at `from`.")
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
    holds: Text | None = Field(None, description="With `line`: the mark of what that line holds.")
    reason: Reason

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
    reason: Reason

    @cached_property
    def names(self) -> dict[str, set[str]]:
        """Returns what it names under each key that it gives."""
        given = {"scenario": map(identity_of, self.scenario), "file": self.file, "value": self.value}
        return {key: names for key, listed in given.items() if (names := set(listed))}


class Params(Model):
    format_version: Literal[1]
    name: ReleaseName = DEFAULT_NAME
    version: Version
    max_file_bytes: Size = DEFAULT_CAP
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
