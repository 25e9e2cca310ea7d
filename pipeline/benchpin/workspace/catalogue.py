"""`benchpin add`: the recipes that ship with benchpin."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from benchpin.errors import BenchpinError, suggest
from benchpin.families import FAMILIES
from benchpin.params import Params, Source, load_params
from benchpin.sources.snapshot import open_snapshot
from benchpin.steps import File
from benchpin.workspace.shipped import shipped
from benchpin.workspace.yaml_edits import Edit, edit_params


def add(root: Path, name: str, languages: Sequence[str]) -> dict[str, bool]:
    """Gives each domain, and whether it is new."""
    params = load_params(root)
    catalogue = shipped()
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
    sources = {each.get("source", recipe["source"]) for each in recipe["files"]} - params.sources.keys()
    routes = {each["route"] for each in recipe["files"] if "route" in each} - params.routes.keys()
    sources |= {catalogue["sources"][source].get("license_from", source) for source in sources} - params.sources.keys()
    edits: list[Edit] = [
        *((("sources", source), catalogue["sources"][source]) for source in sorted(sources)),
        *((("routes", route), catalogue["routes"][route]) for route in routes),
        *((("domains", domain), recipes[domain]) for domain in new),
        *(
            (("accepted", domain), catalogue["accepted"].get(f"{name}/translated" if languages else name))
            for domain in new
            if not params.accepted.get(domain)
        ),
    ]
    edit_params(root, edits if new else [])
    return {domain: domain in new for domain in recipes}


def switch_in_place(root: Path, name: str, language: str) -> None:
    """Gives a domain the multilingual recipe. It keeps its name, its pin, its aliases and its acceptances."""
    params = load_params(root)
    catalogue = shipped()
    if name not in catalogue["translated"] or name not in params.domains:
        known = catalogue["translated"].keys() & params.domains.keys()
        raise BenchpinError(f"{name!r} is no domain here that has a multilingual recipe", fix=suggest(name, known))
    recipe = catalogue["translated"][name] | {"source": params.domains[name].source}
    [tag] = _known_tags([language], _languages(root, params, catalogue, recipe))
    edit_params(root, [(("domains", name, "files"), recipe["files"]), (("domains", name, "language"), tag)])


def _languages(root: Path, params: Params, catalogue: dict[str, Any], recipe: dict[str, Any]) -> list[str]:
    name = recipe["source"]
    path = recipe["files"][0]["from"]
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
