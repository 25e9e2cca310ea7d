"""Resolves EVA's multilingual records, which hold tokens for names and places, into one language."""

import re
from typing import Any, NotRequired, TypedDict

from benchpin.errors import BadData, BenchpinError
from benchpin.families.eva import layout
from benchpin.families.eva.steps import rows_of
from benchpin.readers.models import require_shape
from benchpin.readers.paths import check_file_stems
from benchpin.runtime.places import members, value_at
from benchpin.steps import Context, File, Result, step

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
    ground_truth: layout.Truth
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
    dataset = File.of(context.domain + layout.DATASET, records, file.origin)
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
        record["ground_truth"]["expected_scenario_db"] = self.db(layout.expected_db(row))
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
