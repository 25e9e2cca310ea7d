"""Adds a family's shipped recipes for a fork, which has upstream's layout at another URL."""

from pathlib import Path
from posixpath import basename
from typing import Any

from benchpin.build.pull import licences_left_behind
from benchpin.draft.request import Fork
from benchpin.draft.source import choose_licences, pinned_source
from benchpin.errors import BenchpinError, counted, some
from benchpin.families import FAMILIES
from benchpin.params import PARAMS_FILE, Params, Source, load_params
from benchpin.params.loading import Edit
from benchpin.sources.licence_files import mapping_of_licence
from benchpin.sources.snapshot import Snapshot, open_snapshot
from benchpin.workspace.acceptances import build_in_memory, without_stale
from benchpin.workspace.catalogue import shipped
from benchpin.workspace.yaml_edits import edit_params, with_edits

_FAMILY, _LAYOUT = next((name, family.fork_layout) for name, family in FAMILIES.items() if family.fork_layout)
BY_HAND = f'to add one, write a recipe with `family: {_FAMILY}`, as the manual shows under "A fork of {_FAMILY}"'


def recipes_in(root: Path, fork: Fork) -> tuple[list[str], list[str]]:
    """Returns the shipped recipes whose folders a repository has, and its other folders of tasks."""
    _, source = _source_of(root, load_params(root), fork)
    with open_snapshot(fork.repository, Source.model_validate(source), root) as snapshot:
        folders = _folders_in(snapshot)
    known = {_folder_read_by(recipe): recipe for recipe in _shipped_recipes()}
    return [known[folder] for folder in sorted(folders & known.keys())], sorted(folders - known.keys())


def add_fork(root: Path, fork: Fork, recipes: list[str], domain_name: str | None = None) -> dict[str, Any]:
    """Adds the source, the recipes, and the shipped acceptances that still match, unless they fail to build."""
    params = load_params(root)
    source_name, source = _source_of(root, params, fork)
    domains = {domain_name or f"{fork.repository}_{recipe.partition('_')[2]}": recipe for recipe in recipes}
    for domain in domains.keys() & params.domains.keys():
        if params.domains[domain].source != source_name:
            raise BenchpinError(f"it has a domain {domain} already", file=PARAMS_FILE, fix="choose another --name")
    new = {domain: recipe for domain, recipe in domains.items() if domain not in params.domains}

    notes: list[str] = []
    edits: list[Edit] = []
    with open_snapshot(source_name, Source.model_validate(source), root) as snapshot:
        folders = _folders_in(snapshot)
        licences = choose_licences(
            snapshot, [f"{_LAYOUT.folder}/{_LAYOUT.tasks}"], fork.license or source.get("license")
        )
        if source_name not in params.sources:
            edits.append((("sources", source_name), source | licences.keys))
            notes += licences.notes
        for domain, recipe in new.items():
            if (folder := _folder_read_by(recipe)) not in folders:
                fix = (
                    f"choose one that it has: {', '.join(sorted(folders))}" if folders else f"give a fork of {_FAMILY}"
                )
                raise BenchpinError(f"it has no tasks in {_LAYOUT.folder}/{folder}", file=fork.url, fix=fix)
            files, lacking = _files_at(snapshot, _shipped_recipe(recipe)["files"])
            files += licences.mappings
            shipped_paths = [licences.keys.get("license_file", ""), *(mapping["from"] for mapping in files)]
            files += map(mapping_of_licence, licences_left_behind(snapshot, list(filter(None, shipped_paths))))
            edits.append((("domains", domain), {"family": _FAMILY, "source": source_name, "files": files}))
            notes += [f"{domain}: the fork has no {some(lacking)}, so every task is a scenario"] if lacking else []
    accepted, errors = _audited(root, edits, new)
    edit_params(root, [*edits, *accepted])
    if errors:
        notes.append(f"the audit finds {counted(errors, 'error')}; `dvc repro` lists them, with the lines to accept")
    return {"domains": list(domains), "added": list(new), "commit": source["commit"], "warnings": notes}


def _folders_in(snapshot: Snapshot) -> set[str]:
    return {_folder_of(path) for path in snapshot.entries(f"{_LAYOUT.folder}/*/{_LAYOUT.tasks}")}


def _folder_read_by(recipe: str) -> str:
    return _folder_of(_shipped_recipe(recipe)["files"][0]["from"])


def _folder_of(path: str) -> str:
    return path.removeprefix(f"{_LAYOUT.folder}/").partition("/")[0]


def _shipped_recipes() -> dict[str, dict[str, Any]]:
    return {name: recipe for name, recipe in shipped()["domains"].items() if recipe["family"] == _FAMILY}


def _shipped_recipe(name: str) -> dict[str, Any]:
    recipes = _shipped_recipes()
    if name not in recipes:
        raise BenchpinError(
            f"{name} is none of {_FAMILY}'s recipes", file="--url", fix=f"use one of: {', '.join(recipes)}"
        )
    return recipes[name]


def _source_of(root: Path, params: Params, fork: Fork) -> tuple[str, dict[str, Any]]:
    """Returns the source's name and entry. One that the workspace has by that name must be this same fork."""
    name = fork.repository
    source = pinned_source(root, name, fork.url, fork.ref or "HEAD")
    if name not in params.sources:
        return name, source
    own = params.sources[name]
    if own.url != source["url"] or (fork.ref and own.commit != source["commit"]):
        cause = f"it has a source {name} already, of another repository or commit"
        raise BenchpinError(cause, file=PARAMS_FILE, fix="choose another --name")
    return name, own.model_dump(exclude_none=True)


def _files_at(snapshot: Snapshot, mappings: list[dict[str, Any]]) -> tuple[list[dict[str, Any]], list[str]]:
    """Returns the mappings without the optional files that the fork lacks, and the names of those."""
    paths = [mapping["from"] for mapping in mappings]
    lacking = [path for path in paths if basename(path) in _LAYOUT.optional and not snapshot.entries(path)]
    kept = []
    for mapping in mappings:
        needs_what_is_lacking = any(path in lacking for path in mapping.get("with", {}).values())
        if mapping["from"] not in lacking:
            kept.append({"from": mapping["from"]} if needs_what_is_lacking else mapping)
    return kept, list(map(basename, lacking))


def _audited(root: Path, edits: list[Edit], domains: dict[str, str]) -> tuple[list[Edit], int]:
    """Builds the domains. Returns the edits that accept the faults which they share with upstream, and what blocks."""
    accepted = {domain: shipped()["accepted"].get(recipe, []) for domain, recipe in domains.items()}
    trial = with_edits(root, [*edits, *((("accepted", domain), each or None) for domain, each in accepted.items())])
    audit = build_in_memory(trial, domains).audit
    kept: dict[tuple[str, ...], Any] = {("accepted", domain): each for domain, each in accepted.items()}
    for domain in domains:
        kept |= dict(edit for edit, _ in without_stale({"accepted": accepted}, audit, domain))
    return [edit for edit in kept.items() if edit[1]], sum(finding.blocks for finding in audit.findings)
