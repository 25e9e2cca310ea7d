"""`benchpin pin`, `benchpin route` and `benchpin mirror`."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from benchpin.build.pull import missing_file_error, pull_domain
from benchpin.errors import BenchpinError, InvalidValue, suggest
from benchpin.params import PARAMS_FILE, Source
from benchpin.params.loading import Edit, checked_params, read_params
from benchpin.params.model import check_ref
from benchpin.readers.models import explained
from benchpin.readers.yaml_format import read_yaml
from benchpin.runtime.places import dotted, value_at
from benchpin.sources.mirror import write_mirror
from benchpin.sources.snapshot import mirror_path, open_snapshot
from benchpin.workspace import Workspace
from benchpin.workspace.recording import fields_before_a_move
from benchpin.workspace.yaml_edits import edit_params


def pin(root: Path, name: str, ref: str) -> tuple[str | None, str]:
    """Moves a source's pin in `params.yaml`, and returns what `resolve_ref` found."""
    tag, commit = resolve_ref(root, name, _unpinned_source(root, name), ref)
    edits: list[Edit] = [(("sources", name, "commit"), commit), (("sources", name, "ref"), tag)]
    try:
        workspace = Workspace(root)
    except BenchpinError:  # It has no pin yet, or a broken one.
        pass
    else:
        edits += fields_before_a_move(workspace, name, commit)
    edit_params(root, edits)
    return tag, commit


def choose_route(root: Path, route: str, source: str) -> None:
    """Sets a route in `params.yaml`, provided that every domain with that route has files from the source."""
    params = read_yaml(read_params(root), PARAMS_FILE)
    routes = value_at(params, "routes")
    if not isinstance(routes, dict) or route not in routes:
        fix = suggest(route, routes if isinstance(routes, dict) else [])
        raise BenchpinError(f"unknown route {route!r}", file=PARAMS_FILE, fix=fix)
    checked_params(params | {"routes": routes | {route: source}}, PARAMS_FILE, dotted)
    edit_params(root, [(("routes", route), source)])


def advice_after_pin(root: Path, name: str) -> Iterator[str]:
    """Yields a note for each domain whose family knows that the next pull will fail."""
    with suppress(BenchpinError):  # Any other fault is for that pull to report.
        workspace = Workspace(root)
        with open_snapshot(name, workspace.params.sources[name], root) as snapshot:
            for domain in workspace.readers_of(name):
                if error := missing_file_error(workspace.plan(domain), snapshot):
                    yield f"note: {domain} does not build yet: {error.cause}\nnext: {error.fix}"


def resolve_ref(root: Path, name: str, source: Source, ref: str) -> tuple[str | None, str]:
    """Returns the tag or branch, if the ref is one, and its commit."""
    try:
        check_ref(ref)
    except InvalidValue as error:
        raise BenchpinError(error.cause, place=ref, fix=error.fix) from None
    with open_snapshot(name, source, root) as snapshot:
        commit = snapshot.origin.resolve(ref)
    with open_snapshot(name, source.model_copy(update={"commit": commit}), root) as snapshot:
        snapshot.entries("LICENSE")  # It fails unless the commit is really there.
    is_hex = re.fullmatch(r"[0-9a-fA-F]{40}", ref) or (len(ref) >= 7 and commit.startswith(ref.lower()))
    tag = None if is_hex or ref == "HEAD" else ref
    return tag, commit


def _unpinned_source(root: Path, name: str) -> Source:
    """Returns the source, whatever its pin is now: `pin` is how a missing or broken one is repaired."""
    sources = value_at(read_yaml(read_params(root), PARAMS_FILE), "sources")
    if not isinstance(sources, dict) or not isinstance(sources.get(name), dict):
        fix = suggest(name, sources if isinstance(sources, dict) else [])
        raise BenchpinError(f"unknown source {name!r}", file=PARAMS_FILE, fix=fix)
    with explained(Source, PARAMS_FILE, "see the manual's reference", lambda at: dotted(("sources", name, *at))):
        return Source.model_validate(sources[name] | {"commit": "0" * 40, "ref": None})


def mirror(workspace: Workspace, folder: Path) -> dict[str, str | None]:
    """Fills a mirror, and returns each source's place in it. A folder on this machine has none."""
    paths: dict[str, set[str]] = {}
    for domain in workspace.domains:
        pulled, _ = pull_domain(workspace.plan(domain))
        for name, evidence in pulled.evidence.items():
            paths.setdefault(name, set()).update(pulled.inputs[name])
            if licence := evidence.source.license_text:
                paths[name].add(licence.path)
    places = {name: mirror_path(workspace.params.sources[name].url) for name in sorted(paths)}
    for name, place in places.items():
        if place:
            with open_snapshot(name, workspace.params.sources[name], workspace.root) as snapshot:
                write_mirror(snapshot, sorted(paths[name]), folder / place)
    return places
