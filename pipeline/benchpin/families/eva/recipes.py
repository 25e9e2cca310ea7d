"""Moves a recipe between EVA's two layouts: plain records up to 2.0.0, and multilingual ones from 2.1.0 on."""

from collections.abc import Callable
from typing import Any

from benchpin.families.eva import layout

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
        if path.endswith(layout.DATASET) and not mapping.get("steps") and not exists(path):
            prefix = path.removesuffix(layout.DATASET)
            if exists(prefix + _MULTILINGUAL):
                seeds = [each for each in recipe["files"] if is_read(each) and each.get("from") == _seeds(prefix)]
                files = _replaced(recipe["files"], mapping, [routing | _multilingual(prefix)])
                language = recipe.get("language") or "en"
                return {"files": [each for each in files if each not in seeds], "language": language}
        if mapping.get("steps") == [_STEP] and recipe.get("language") == "en" and not exists(path):
            prefix = path.removesuffix(_MULTILINGUAL)
            if exists(prefix + layout.DATASET):
                plain = [{"from": _seeds(prefix)}, {"from": prefix + layout.DATASET, "to": domain + layout.DATASET}]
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
