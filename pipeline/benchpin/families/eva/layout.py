"""Knows the layouts of EVA's files, and turns the hub's rows and multilingual records into the one that is shipped."""

import json
import re
from collections.abc import Callable
from typing import Any, NotRequired, TypedDict

from benchpin.errors import BadData, BenchpinError
from benchpin.families.domain import Domain
from benchpin.readers.json_format import read_json
from benchpin.readers.layout import carried
from benchpin.readers.models import require_shape
from benchpin.readers.paths import check_file_stems
from benchpin.runtime.places import as_text, copied, members, value_at
from benchpin.runtime.store import INDEX
from benchpin.steps import Context, File, Result, step

DATASET = "_dataset.jsonl"
AGENT = "_agent.yaml"
BEHAVIORS = "user_behaviors.yaml"
PROMPTS = "prompts"
SEED_COLUMN = "initial_scenario_database"


class _Goal(TypedDict):
    information_required: dict[str, Any]


class Truth(TypedDict):
    expected_scenario_db: dict[str, Any]


class _Record(TypedDict):
    id: Any
    user_goal: _Goal
    ground_truth: Truth


class _Seed(TypedDict):
    _current_date: str


class _Tool(TypedDict):
    name: str


class _Agent(TypedDict):
    tools: NotRequired[list[_Tool]]


def check_shape(domain: Domain) -> None:
    """Checks the parts that the rules read, which is less than a build needs."""
    shapes = {dataset_file(domain): list[_Record], agent_file(domain): _Agent}
    for name, shape in (shapes | dict.fromkeys(seed_files(domain), _Seed)).items():
        require_shape(domain.value(name), shape, domain.file(name).origin)


def dataset_file(domain: Domain) -> str:
    usual = domain.name + DATASET
    return usual if usual in domain.files else _ending_in(domain, DATASET)


def agent_file(domain: Domain) -> str:
    return _ending_in(domain, AGENT)


def seed_files(domain: Domain) -> list[str]:
    return [name for name in domain.files if name.endswith(".json") and "/" not in name and name != INDEX]


def expected_db(record: dict[str, Any]) -> dict[str, Any]:
    return dict(record["ground_truth"]["expected_scenario_db"])


def persona(domain: Domain, record: dict[str, Any]) -> str | None:
    """Returns the record's own persona, else upstream's default."""
    behaviors = domain.value(BEHAVIORS) if BEHAVIORS in domain.files else None
    text = value_at(record, "user_config.user_persona") or value_at(behaviors, "default")
    return None if text is None else as_text(text)


def _ending_in(domain: Domain, ending: str) -> str:
    names = (name for name in sorted(domain.files) if name.endswith(ending) and not name.startswith(f"{PROMPTS}/"))
    return next(names, domain.name + ending)


_Mapping = dict[str, Any]
_MULTILINGUAL = "_dataset.json"
_STEP = "eva-language"
_ROUTING = ("route", "source")


def recipe_changes(
    domain: str, recipe: dict[str, Any], is_read: Callable[[_Mapping], bool], exists: Callable[[str], bool]
) -> dict[str, Any]:
    """Returns nothing for records that go through steps of the user's own, which may not suit the other layout."""
    for mapping in filter(is_read, recipe["files"]):
        path = mapping.get("from") or ""
        routing = {key: mapping[key] for key in _ROUTING if key in mapping}
        if path.endswith(DATASET) and not mapping.get("steps") and not exists(path):
            prefix = path.removesuffix(DATASET)
            if exists(prefix + _MULTILINGUAL):
                seeds = [each for each in recipe["files"] if is_read(each) and each.get("from") == _seeds(prefix)]
                files = _replaced(recipe["files"], mapping, [routing | _multilingual(prefix)])
                language = recipe.get("language") or "en"
                return {"files": [each for each in files if each not in seeds], "language": language}
        if mapping.get("steps") == [_STEP] and recipe.get("language") == "en" and not exists(path):
            prefix = path.removesuffix(_MULTILINGUAL)
            if exists(prefix + DATASET):
                plain = [{"from": _seeds(prefix)}, {"from": prefix + DATASET, "to": domain + DATASET}]
                files = _replaced(recipe["files"], mapping, [routing | each for each in plain])
                return {"files": files, "language": None}
    return {}


def _seeds(prefix: str) -> str:
    return f"{prefix}_scenarios/*.json"


def _multilingual(prefix: str) -> _Mapping:
    extras = {"databases": _seeds(prefix), "aliases": f"{prefix}_aliases/*.json"}
    return {"from": prefix + _MULTILINGUAL, "with": extras, "steps": [_STEP]}


def _replaced(files: list[_Mapping], old: _Mapping, new: list[_Mapping]) -> list[_Mapping]:
    position = files.index(old)
    return [*files[:position], *new, *files[position + 1 :]]


_SEED_COLUMNS = (SEED_COLUMN, "initial_scenario_db")
_OBJECT_COLUMNS = (*_SEED_COLUMNS, "user_goal", "user_config", "scenario_context", "ground_truth")


@step("eva-rows", gathers=True)
def eva_rows(files: list[File], context: Context) -> Result:
    records = []
    seeds = []
    for file in files:
        for number, row in enumerate(rows_of(file), 1):
            where = f"{file.origin}, row {number}"
            record = {key: _cell(key, value, where) for key, value in row.items() if value is not None}
            record["id"] = str(record["id"])
            seed_cells = [record.pop(column) for column in _SEED_COLUMNS if column in record]
            if not seed_cells:
                raise BadData(f"the column {SEED_COLUMN!r} is missing", file=where)
            records.append(record)
            seeds.append(File.of(f"{record['id']}.json", seed_cells[0], where))
    check_file_stems((record["id"] for record in records), "id", files[0].origin)
    dataset = File.of(context.domain + DATASET, records, files[0].origin)
    return Result([dataset, *seeds], f"moved the seed DBs of {len(records)} rows into files of their own")


def patched_rows(given: list[File], made: list[File], wanted: list[File]) -> list[Any]:
    """Puts patched records and seed DBs back into the hub's rows, where a cell may hold JSON as text."""
    before, after = ({str(record["id"]): record for record in files[0].value} for files in (made, wanted))
    seeds = {old.name: (old.value, new.value) for old, new in zip(made[1:], wanted[1:], strict=True)}

    def cell(old: Any, new: Any) -> Any:
        return json.dumps(new) if isinstance(old, str) and isinstance(new, dict) else new

    def patched(row: dict[str, Any]) -> Any:
        key = str(row["id"])
        column = next(column for column in _SEED_COLUMNS if row.get(column) is not None)
        old, new = seeds[f"{key}.json"]
        return carried(copied(row), before[key] | {column: old}, after[key] | {column: new}, cell)

    return [[patched(row) for row in rows_of(file) if str(row["id"]) in after] for file in given]


def rows_of(file: File) -> list[dict[str, Any]]:
    """Returns the rows of a dataset, having checked that each has an id."""
    rows: list[Any] = file.value if isinstance(file.value, list) else [None]
    for number, row in enumerate(rows, 1):
        if not isinstance(row, dict) or type(row.get("id")) not in (str, int):
            raise BadData("not an object with an id", file=file.origin, place=f"row {number}")
    return rows


def _cell(column: str, value: Any, where: str) -> Any:
    is_json_text = column in _OBJECT_COLUMNS and isinstance(value, str) and value.lstrip().startswith("{")
    return read_json(value.encode(errors="backslashreplace"), f"{where}, {column}") if is_json_text else value


TOKEN = re.compile(r"<(?:LOC:[^<>]+|[A-Z]+(?:_[A-Z]+)+|PHONE)>")
_PER_LANGUAGE = ("starting_utterances", "culture_overrides", "romanized_culture_overrides")
_NAMES = {"FIRST_NAME": "first_name", "LAST_NAME": "last_name", "COMPANION_FIRST_NAME": "companion.first_name"}
_ENGLISH_NAMES = {
    "de": "German",
    "en": "English",
    "es": "Spanish",
    "fr": "French",
    "fr-CA": "Canadian French",
    "hi": "Hindi",
    "ko": "Korean",
}


class _Row(TypedDict):
    user_goal: dict[str, Any]
    ground_truth: Truth
    starting_utterances: dict[str, str]
    culture_overrides: dict[str, dict[str, Any]]


class _Alias(TypedDict):
    name: str
    base: NotRequired[list[str]]
    translations: NotRequired[dict[str, list[str]]]


def language_name(tag: str) -> str:
    return f"{_ENGLISH_NAMES[tag]} ({tag})" if tag in _ENGLISH_NAMES else f"the language with the BCP 47 tag {tag}"


def languages_of(dataset: File) -> list[str]:
    """Returns the languages that every record has."""
    offered = [{str(tag) for tag, _ in members(row.get("culture_overrides"))} for row in rows_of(dataset)]
    return sorted(set.intersection(*offered)) if offered else []


@step("eva-language")
def eva_language(file: File, context: Context) -> Result:
    language = context.language or ""
    rows = rows_of(file)
    if language not in languages_of(file):
        fix = f"set the domain's `language` to one of: {', '.join(languages_of(file))}"
        raise BenchpinError(f"not every record has the language {language!r}", file=file.origin, fix=fix)
    check_file_stems((str(row["id"]) for row in rows), "id", file.origin)
    templates = {template.name: template for template in context.extra("databases")}
    if unpaired := sorted(templates.keys() ^ {f"{row['id']}.json" for row in rows}):
        problem = "has no record" if unpaired[0] in templates else "is missing"
        raise BadData(f"the seed DB {unpaired[0]} {problem}", file=file.origin)
    for alias in context.extras.get("aliases", []):
        require_shape(alias.value, _Alias, alias.origin)
    records = []
    seeds = []
    for row in rows:
        where = f"{file.origin}, id {row['id']}"
        template = templates[f"{row['id']}.json"]
        require_shape(row, _Row, where)
        if language not in row["starting_utterances"]:
            raise BadData(f"it has no starting utterance in {language}", file=where)
        resolver = _Resolver(row, language, context, where)
        records.append(resolver.record(row))
        seeds.append(File.of(template.name, resolver.db(template.value), template.origin))
    dataset = File.of(context.domain + DATASET, records, file.origin)
    return Result([dataset, *seeds], f"resolved the names and places of {len(records)} records for {language}")


class _Resolver:
    """Replaces the tokens in one record and in its DBs."""

    def __init__(self, row: dict[str, Any], language: str, context: Context, where: str) -> None:
        self._language = language
        self._context = context
        self._where = where
        self._aliases = {alias.value["name"]: alias.value for alias in context.extras.get("aliases", [])}
        native = row["culture_overrides"][language]
        romanized = value_at(row.get("romanized_culture_overrides"), language)
        self._tokens = {"<PHONE>": native.get("phone")}
        for token, path in _NAMES.items():
            name = value_at(native, path)
            self._tokens[f"<{token}>"] = name
            self._tokens[f"<{token}_ROMANIZED>"] = str(value_at(romanized, path) or name or "").lower()

    def record(self, row: dict[str, Any]) -> dict[str, Any]:
        row = {**row, "id": str(row["id"])}
        row["user_goal"] = {**row["user_goal"], "starting_utterance": row["starting_utterances"][self._language]}
        record = self._filled({key: value for key, value in row.items() if key not in _PER_LANGUAGE})
        record["ground_truth"]["expected_scenario_db"] = self.db(expected_db(row))
        return dict(record)

    def db(self, template: Any) -> Any:
        db = self._filled(template)
        if self._aliases:
            self._add_aliases(db)
        return db

    def _filled(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self._filled(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self._filled(item) for item in value]
        return TOKEN.sub(self._meaning, value) if isinstance(value, str) and "<" in value else value

    def _meaning(self, match: re.Match[str]) -> str:
        token = match[0]
        if token.startswith("<LOC:"):
            self._context.extra("aliases")  # With none at all, every place would silently stay English.
            place = token.removeprefix("<LOC:").removesuffix(">")
            translations = [] if self._language == "en" else self._translations(self._aliases.get(place, {}))
            return translations[0] if translations else place
        if not self._tokens.get(token):
            raise BadData(f"the token {token} has no value in {self._language}", file=self._where)
        return str(self._tokens[token])

    def _translations(self, alias: dict[str, Any]) -> list[str]:
        return list((alias.get("translations") or {}).get(self._language) or [])

    def _add_aliases(self, value: Any) -> None:
        name = value.get("name") if isinstance(value, dict) else None
        if isinstance(name, str) and name in self._aliases:
            alias = self._aliases[name]
            value["name_aliases"] = list(dict.fromkeys([*alias.get("base", []), *self._translations(alias)]))
        for _, child in members(value):
            if isinstance(child, dict | list):
                self._add_aliases(child)
