"""The sources, recipes and acceptances that ship with benchpin, and how they are added to a workspace."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from benchpin.errors import BenchpinError, notify, suggest
from benchpin.families import FAMILIES
from benchpin.families.base import FAMILIES_FOLDER
from benchpin.params import PARAMS_FILE, Params, Recipe, Source, load_params
from benchpin.params.loading import Edit
from benchpin.readers.paths import matching
from benchpin.readers.yaml_format import read_yaml
from benchpin.sources.snapshot import open_snapshot
from benchpin.steps import File
from benchpin.workspace.graph import TEMPLATE
from benchpin.workspace.yaml_edits import edit_params, edited_params


def shipped() -> dict[str, Any]:
    """Returns the default `params.yaml`, joined with the recipes that each family offers to `benchpin add`."""
    paths = [TEMPLATE / PARAMS_FILE, *sorted(FAMILIES_FOLDER.glob("*/recipes.yaml"))]
    files = [read_yaml(path.read_bytes(), path.name) for path in paths]
    sections = ("sources", "routes", "domains", "translated", "accepted", "inherited")
    return {
        section: {key: value for file in files for key, value in file.get(section, {}).items()} for section in sections
    }


def lacking_mappings(recipe: Recipe) -> list[dict[str, Any]]:
    """Returns the optional mappings of the shipped recipe whose own files this one reads, unless it has them."""
    offered = [each["files"] for each in shipped()["domains"].values() if each["family"] == recipe.family]
    readers = Counter(path for files in offered for path in {mapping.get("from") for mapping in files})
    own = [mapping for mapping in recipe.files if recipe.source_of(mapping) == recipe.source]
    telling = {mapping.path for mapping in own if mapping.path and readers[mapping.path] == 1}
    alike = [mapping for files in offered if any(each.get("from") in telling for each in files) for mapping in files]

    def is_taken(mapping: dict[str, Any]) -> bool:
        if folder := mapping.get("to"):
            return any(each.to.startswith(folder) for each in recipe.files)
        return bool(matching(mapping["from"], [each.path or "" for each in own]))

    lacking = [mapping for mapping in alike if mapping.get("optional") and not is_taken(mapping)]
    return list({mapping["from"]: mapping for mapping in lacking}.values())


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
        recipes = {}
        for tag, source in _sources_of_languages(root, params, catalogue, name, languages).items():
            head = {"family": recipe["family"], "source": source, "language": tag}
            recipes[f"{name}_{_normalized(tag)}"] = head | recipe | head
    new = [domain for domain in recipes if domain not in params.domains]
    acceptances = catalogue["accepted"].get(f"{name}/translated" if languages else name)
    edits = [edit for domain in new for edit in _missing_sources_and_routes(params, catalogue, recipes[domain])]
    edits += [(("domains", domain), recipes[domain]) for domain in new]
    edits += [(("accepted", domain), acceptances) for domain in new if not params.accepted.get(domain)]
    edit_params(root, edits)
    for domain in new if languages else []:
        notify(_origin_note(params, catalogue, domain, recipes[domain]))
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
    edits: list[Edit] = [(("domains", name, "files"), recipe["files"]), (("domains", name, "language"), tag)]
    if edited_params(root, edits) == edited_params(root, []):
        raise BenchpinError(f"{name} has that recipe and language already, so nothing was changed", file=PARAMS_FILE)
    edit_params(root, edits)


def _missing_sources_and_routes(params: Params, catalogue: dict[str, Any], recipe: dict[str, Any]) -> list[Edit]:
    """Returns the edits that add the sources and routes that the recipe needs and the workspace lacks."""
    sources = {mapping.get("source", recipe["source"]) for mapping in recipe["files"]}
    for source in sources - params.sources.keys():
        sources.add(catalogue["sources"][source].get("license_from", source))
    routes = {mapping["route"] for mapping in recipe["files"] if "route" in mapping}
    missing = {"sources": sources - params.sources.keys(), "routes": routes - params.routes.keys()}
    return [((section, name), catalogue[section][name]) for section in missing for name in sorted(missing[section])]


def _sources_of_languages(
    root: Path, params: Params, catalogue: dict[str, Any], name: str, asked: Sequence[str]
) -> dict[str, str]:
    """Returns the source to take each language from: one of the workspace's own, where that has it."""
    recipe = catalogue["translated"][name]
    of_family = [domain for domain in params.domains if params.domains[domain].family == recipe["family"]]
    candidates = [params.domains[domain].source for domain in sorted(of_family, key=lambda domain: domain != name)]
    url = catalogue["sources"][recipe["source"]]["url"]
    candidates += [source for source in params.sources if params.sources[source].url == url]
    offers: dict[str, str] = {}
    for source in dict.fromkeys([*candidates, recipe["source"]]):
        for tag in _languages(root, params, catalogue, recipe | {"source": source}, may_lack=True):
            offers.setdefault(tag, source)
        if set(map(_normalized, asked)) <= set(map(_normalized, offers)):
            break
    return {tag: offers[tag] for tag in _known_tags(asked, sorted(offers))}


def _origin_note(params: Params, catalogue: dict[str, Any], domain: str, recipe: dict[str, Any]) -> str:
    source = recipe["source"]
    if source in params.sources:
        return f"{domain} reads the source {source}"
    commit = catalogue["sources"][source]["commit"]
    return f"{domain} reads a new source, {source} at {commit[:12]}, since no pin here has {recipe['language']}"


def _languages(
    root: Path, params: Params, catalogue: dict[str, Any], recipe: dict[str, Any], *, may_lack: bool = False
) -> list[str]:
    """Returns the language tags in the recipe's first upstream file."""
    name = recipe["source"]
    path = recipe["files"][0]["from"]
    source = params.sources.get(name) or Source.model_validate(catalogue["sources"][name])
    with open_snapshot(name, source, root) as snapshot:
        if may_lack and not snapshot.entries(path):
            return []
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
