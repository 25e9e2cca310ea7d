"""`benchpin add`: the recipes that ship with benchpin."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from benchpin.editing.create import TEMPLATE
from benchpin.editing.params_text import Edit, edit_params
from benchpin.errors import BenchpinError, suggest
from benchpin.families import FAMILIES
from benchpin.formats.yaml_format import read_yaml
from benchpin.params import PARAMS_FILE, Params, Source, load_params
from benchpin.sources.snapshot import open_snapshot
from benchpin.steps import File


def shipped() -> dict[str, Any]:
    default, more = (
        read_yaml(path.read_bytes(), path.name) for path in (TEMPLATE / PARAMS_FILE, TEMPLATE.parent / "recipes.yaml")
    )
    sections = ("sources", "routes", "domains", "translated", "accepted")
    return {section: default.get(section, {}) | more.get(section, {}) for section in sections}


def add(root: Path, name: str, languages: Sequence[str]) -> dict[str, bool]:
    """Gives each domain, and whether it is new."""
    params, catalogue = load_params(root), shipped()
    offered = catalogue["translated" if languages else "domains"]
    if name not in offered:
        cause = f"the recipe {name!r} has no languages" if name in catalogue["domains"] else f"unknown recipe {name!r}"
        raise BenchpinError(cause, fix=suggest(name, offered))
    recipe = offered[name]
    recipes = {name: recipe}
    if languages:
        tags = _known_tags(languages, _languages(root, params, catalogue, recipe))
        head = {key: recipe[key] for key in ("family", "source")}
        recipes = {f"{name}_{_spelling(tag)}": {**head, "language": tag, **recipe} for tag in tags}
    new = [domain for domain in recipes if domain not in params.domains]
    sources = {rule.get("source", recipe["source"]) for rule in recipe["files"]} - params.sources.keys()
    routes = {rule["route"] for rule in recipe["files"] if "route" in rule} - params.routes.keys()
    edits: list[Edit] = [
        *((("sources", source), catalogue["sources"][source]) for source in sorted(sources)),
        *((("routes", route), catalogue["routes"][route]) for route in routes),
        *((("domains", domain), recipes[domain]) for domain in new),
        *(
            (("accepted", domain), catalogue["accepted"].get(name))
            for domain in new
            if not params.accepted.get(domain)
        ),
    ]
    edit_params(root, edits if new else [])
    return {domain: domain in new for domain in recipes}


def _languages(root: Path, params: Params, catalogue: dict[str, Any], recipe: dict[str, Any]) -> list[str]:
    name, path = recipe["source"], recipe["files"][0]["from"]
    source = params.sources.get(name) or Source.model_validate(catalogue["sources"][name])
    with open_snapshot(name, source, root) as snapshot:
        return FAMILIES[recipe["family"]].languages(File(path, snapshot.read([path])[path].data, f"{name}:{path}"))


def _known_tags(asked: Sequence[str], known: list[str]) -> list[str]:
    tags = {_spelling(tag): tag for tag in known}
    for language in asked:
        if _spelling(language) not in tags:
            raise BenchpinError(f"the data has no language {language!r}", fix=f"use one of: {', '.join(known)}")
    return [tags[_spelling(language)] for language in asked]


def _spelling(tag: str) -> str:
    return tag.strip().lower().replace("-", "_")
