"""Adds the recipes that ship with benchpin to a workspace."""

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
    """Adds a recipe, once for each language if any are given. Returns whether each of its domains is new."""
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
        recipes = {f"{name}_{_normalized(tag)}": {**head, "language": tag, **recipe} for tag in tags}
    new = [domain for domain in recipes if domain not in params.domains]
    acceptances = catalogue["accepted"].get(f"{name}/translated" if languages else name)
    edits = _missing_sources_and_routes(params, catalogue, recipe) if new else []
    edits += [(("domains", domain), recipes[domain]) for domain in new]
    edits += [(("accepted", domain), acceptances) for domain in new if not params.accepted.get(domain)]
    edit_params(root, edits)
    return {domain: domain in new for domain in recipes}


def switch_in_place(root: Path, name: str, language: str) -> None:
    """Switches a domain to the multilingual recipe. It keeps its name, its pin, its aliases and its acceptances."""
    params = load_params(root)
    catalogue = shipped()
    if name not in catalogue["translated"] or name not in params.domains:
        known = catalogue["translated"].keys() & params.domains.keys()
        raise BenchpinError(f"{name!r} is no domain here that has a multilingual recipe", fix=suggest(name, known))
    recipe = catalogue["translated"][name] | {"source": params.domains[name].source}
    [tag] = _known_tags([language], _languages(root, params, catalogue, recipe))
    edit_params(root, [(("domains", name, "files"), recipe["files"]), (("domains", name, "language"), tag)])


def _missing_sources_and_routes(params: Params, catalogue: dict[str, Any], recipe: dict[str, Any]) -> list[Edit]:
    """Returns the edits that add the sources and routes that the recipe needs and the workspace lacks."""
    sources = {mapping.get("source", recipe["source"]) for mapping in recipe["files"]}
    for source in sources - params.sources.keys():
        sources.add(catalogue["sources"][source].get("license_from", source))
    routes = {mapping["route"] for mapping in recipe["files"] if "route" in mapping}
    missing = {"sources": sources - params.sources.keys(), "routes": routes - params.routes.keys()}
    return [((section, name), catalogue[section][name]) for section in missing for name in sorted(missing[section])]


def _languages(root: Path, params: Params, catalogue: dict[str, Any], recipe: dict[str, Any]) -> list[str]:
    """Returns the language tags in the recipe's first upstream file."""
    name = recipe["source"]
    path = recipe["files"][0]["from"]
    source = params.sources.get(name) or Source.model_validate(catalogue["sources"][name])
    with open_snapshot(name, source, root) as snapshot:
        return FAMILIES[recipe["family"]].languages(File(path, snapshot.read([path])[path].data, f"{name}:{path}"))


def _known_tags(asked: Sequence[str], known: list[str]) -> list[str]:
    """Returns the languages that were asked for, spelt as the data spells them."""
    tags = {_normalized(tag): tag for tag in known}
    for language in asked:
        if _normalized(language) not in tags:
            raise BenchpinError(f"the data has no language {language!r}", fix=f"use one of: {', '.join(known)}")
    return [tags[_normalized(language)] for language in asked]


def _normalized(tag: str) -> str:
    return tag.strip().lower().replace("-", "_")
