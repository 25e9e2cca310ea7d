"""Drafts what a source says of itself: its pin, its licence and the texts of that, and the files on a hub's card."""

from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from posixpath import dirname
from typing import Any, NamedTuple

from benchpin.build.mapping import initial_name
from benchpin.draft.files import ChosenFiles, built_name, ending_of, is_data, mapping_for
from benchpin.draft.request import OpenChoice, typed
from benchpin.draft.roles import one_or_more
from benchpin.errors import BenchpinError, some, suggest
from benchpin.formats.names import usual_license_file
from benchpin.params import Source
from benchpin.readers.cards import CARD, DEFAULT_CONFIG, front_matter
from benchpin.readers.licences import doubt_about, identify, spdx_id, spdx_of_hub_licence
from benchpin.readers.models import explained
from benchpin.readers.text import as_readable
from benchpin.runtime.places import select
from benchpin.sources.hub_configs import configs_in, unfollowed_key
from benchpin.sources.licence_files import REUSE_FOLDER, licence_files, mapping_of_licence
from benchpin.sources.snapshot import Snapshot
from benchpin.workspace.pins import resolve_ref


def pinned_source(root: Path, name: str, url: str, ref: str) -> dict[str, Any]:
    """Returns the source at the commit of `ref`."""
    is_hub = url.startswith("http") and "/datasets/" in url and "github.com/" not in url and not url.endswith(".git")
    given = {"type": "hub", "url": url} if is_hub else {"url": url}
    with explained(Source, "URL", "name a git repository, a hub data set or a folder", lambda _: ""):
        source = Source.model_validate(given | {"commit": "0" * 40})
    tag, commit = resolve_ref(root, name, source, ref)
    return given | {"url": source.url, **({"ref": tag} if tag else {}), "commit": commit}


class Licences(NamedTuple):
    keys: dict[str, str]
    """The source's `license` and `license_file`, where they are known and needed."""
    mappings: list[dict[str, Any]]
    """Those that ship the other texts."""
    notes: list[str]


def choose_licences(snapshot: Snapshot, paths: list[str], stated: str | None) -> Licences:
    """The licence of a file is the nearest: that beside it, or else that of the first folder above it that has one."""
    if stated and not spdx_id(stated):
        raise BenchpinError(
            f"{stated} is no SPDX id", file="--license", fix="write one such as MIT, or LicenseRef-NAME"
        )
    found = licence_files(snapshot, paths)
    texts = {path: as_readable(blob.data) for path, blob in snapshot.read(found).items()}
    nearest = _nearest(found, paths)
    ids = [identify(texts[path]) for path in nearest]
    on_card = _licence_on_card(snapshot)
    is_only_at_the_top = not any("/" in path for path in nearest)
    licence = stated or (spdx_id(" AND ".join(sorted(set(map(str, ids))))) if all(ids) else None)
    licence = licence or (on_card if is_only_at_the_top else None)
    if not (found or licence):
        fix = "state it with --license SPDX-ID, such as MIT or LicenseRef-Proprietary"
        raise BenchpinError("no licence was found", file=snapshot.source.url, fix=fix)

    usual = usual_license_file(snapshot.entries)
    by_nearness = sorted(found, key=lambda path: (path not in nearest, path != usual))
    doubts = {path: doubt_about(licence, texts[path]) if licence else None for path in found}
    own = next((path for path in by_nearness if not doubts[path]), usual)
    notes = [f"{path}: {doubts[path]}" for path in found if doubts[path] and (path in nearest or REUSE_FOLDER in path)]
    if "/" in (own or ""):
        notes.append(f"the data has a licence of its own, in {own}")
    if on_card and licence != on_card and not stated:
        notes.append(f"the card says {on_card}, but the licence is taken from {own}")
    keys = {"license": licence, "license_file": None if own == usual else own}
    mappings = [mapping_of_licence(path) for path in found if path != own]
    return Licences({key: value for key, value in keys.items() if value}, mappings, notes)


def _nearest(licences: list[str], paths: list[str]) -> list[str]:
    holders = {dirname(path) for path in licences}
    nearest = set()
    for folder in {dirname(path) for path in paths}:
        while folder and folder not in holders:
            folder = dirname(folder)
        nearest.add(folder)
    return [path for path in licences if dirname(path) in nearest]


def _licence_on_card(snapshot: Snapshot) -> str | None:
    card = front_matter(card_of(snapshot))
    licences = select(card, "license.*") or select(card, "license")
    return spdx_id(" AND ".join(spdx_of_hub_licence(str(value)) for _, value in licences))


def card_of(snapshot: Snapshot) -> bytes:
    is_there = snapshot.source.type == "hub" and snapshot.entries(CARD)
    return snapshot.read([CARD])[CARD].data if is_there else b""


def files_from_card(snapshot: Snapshot, given: Sequence[str]) -> ChosenFiles | None:
    """Takes every split of these configurations, or of the default one. Only a hub has any."""
    settings = snapshot.settings() if snapshot.source.type == "hub" else {}
    entries = configs_in(settings)
    known = [str(entry.get("config_name", DEFAULT_CONFIG)) for entry in entries]
    if not known and snapshot.source.type == "hub":
        known = [DEFAULT_CONFIG]
    if unknown := [name for name in given if name not in known]:
        raise BenchpinError(f"no card names {unknown[0]!r}", file="--config", fix=suggest(unknown[0], known))
    if not known:
        return None
    marked = [name for name, entry in zip(known, entries, strict=False) if entry.get("default")]
    configs = list(dict.fromkeys(given)) or marked[:1] or ([DEFAULT_CONFIG] if DEFAULT_CONFIG in known else known)
    if len(configs) > 1 and not given:
        cause = f"the card names several configurations: {some(known, 30)}"
        raise OpenChoice(cause, f"name each that you want, as with {typed('--config', known[:1])}")

    chosen = ChosenFiles()
    splits: dict[str, list[str]] = {}
    for config in configs:
        if error := unfollowed_key(settings, config):
            raise error
        for split, paths in snapshot.config_splits(config).items():
            # One mapping has one list of steps and one folder, and only a `config` takes what upstream adds to it.
            names = {PurePosixPath(path).name for path in paths}
            if len(set(map(ending_of, paths))) > 1 or len(names) < len(paths) or not is_data(paths[0]):
                cause = f"the split {split} has files that share a name, or are not of one kind that benchpin reads"
                raise OpenChoice(f"{cause}: {some(paths, 10)}", "name those that you want with --path GLOB")
            folder = f"{config}/{split}/" if len(configs) > 1 else f"{split}/"
            mapping, suffix = mapping_for(snapshot, paths)
            built = folder + built_name(
                initial_name(f"*{ending_of(paths[0])}", "*", mapping.get("format")), suffix or ""
            )
            chosen.add({"config": config, "split": split, **mapping, "to": folder}, paths, built)
            splits.setdefault(split, []).append(built)
    chosen.records = [name for names in splits.values() for name in names]
    chosen.splits = {split: one_or_more(names) for split, names in splits.items()}
    if others := [name for name in known if name not in configs]:
        chosen.notes.append(f"the card also names {some(others, 30)}; --config takes those")
    return chosen
