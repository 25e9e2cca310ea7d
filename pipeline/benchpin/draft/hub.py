"""Chooses a hub data set's files from its card."""

from pathlib import PurePosixPath

from benchpin.build.mapping import initial_name
from benchpin.draft.files import ChosenFiles, add_mappings, built_name, ending_of, is_data, mapping_for
from benchpin.draft.request import OpenChoice, typed
from benchpin.errors import BenchpinError, some, suggest
from benchpin.readers.cards import CARD, DEFAULT_CONFIG, front_matter
from benchpin.runtime.places import select
from benchpin.sources.snapshot import Snapshot


def card_of(snapshot: Snapshot) -> bytes:
    is_there = snapshot.source.type == "hub" and snapshot.entries(CARD)
    return snapshot.read([CARD])[CARD].data if is_there else b""


def files_from_card(snapshot: Snapshot, given: list[str]) -> ChosenFiles | None:
    """Takes every split of these configurations, or of the default one. It returns None if the card names no data."""
    front = front_matter(card_of(snapshot))
    entries = [entry for _, entry in select(front, "configs.*") if isinstance(entry, dict)]
    known = [str(entry.get("config_name", DEFAULT_CONFIG)) for entry in entries]
    if not known and "dataset_info" in front:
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
        for split, paths in snapshot.config_splits(config).items():
            folder = f"{config}/{split}/" if len(configs) > 1 else f"{split}/"
            splits.setdefault(split, []).extend(_add_split(snapshot, chosen, config, split, paths, folder))
    chosen.records = [name for names in splits.values() for name in names]
    chosen.splits = {split: names[0] if len(names) == 1 else names for split, names in splits.items() if names}
    if others := [name for name in known if name not in configs]:
        chosen.notes.append(f"the card also names {some(others, 30)}; --config takes those")
    return chosen if chosen.records else None


def _add_split(
    snapshot: Snapshot, chosen: ChosenFiles, config: str, split: str, paths: list[str], folder: str
) -> list[str]:
    """Adds the mappings of one split, and returns the built names of its files of records."""
    are_alike = len(set(map(ending_of, paths))) == 1 and len({PurePosixPath(path).name for path in paths}) == len(
        paths
    )
    if not (are_alike and is_data(paths[0])):  # One mapping has one list of steps, and one folder.
        return add_mappings(snapshot, chosen, list(filter(is_data, paths)), folder)
    mapping, suffix = mapping_for(snapshot, paths)
    built = folder + built_name(initial_name(f"*{ending_of(paths[0])}", "*", mapping.get("format")), suffix or "")
    chosen.add({"config": config, "split": split, **mapping, "to": folder}, paths, built)
    return [built]
