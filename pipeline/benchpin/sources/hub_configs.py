"""Asks `datasets` which files a hub configuration has.

`datasets` never reads the data: `load_dataset` turns dates into datetimes and changes floats.
"""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from zipfile import ZipFile

from benchpin.disk import write_folder
from benchpin.errors import BenchpinError, some
from benchpin.readers.cards import CARD, front_matter
from benchpin.readers.paths import path_fault
from benchpin.readers.values import strings
from benchpin.runtime.places import select

SETTINGS = (CARD, ".huggingface.yaml")
"""The files that define a data set's configurations. A key of the second replaces the first one's."""
_FOLLOWED_KEYS = {"config_name", "data_files", "data_dir", "default", "description", "version"}


def configs_in(settings: Mapping[str, bytes], *, strict: bool = False) -> list[dict[str, Any]]:
    card, standalone = (settings.get(name, b"") for name in SETTINGS)
    front = front_matter(card, strict=strict) | front_matter(b"---\n%s\n---" % standalone, strict=strict)
    return [entry for _, entry in select(front, "configs.*") if isinstance(entry, dict)]


def unfollowed_key(settings: Mapping[str, bytes], config: str) -> BenchpinError | None:
    """Returns an error if `datasets` would read the files otherwise than we do, as with `filters` or `sep`."""
    fix = "name the files with --path, or `from` in a recipe, and do what the card says with options or a step"
    try:
        entries = [entry for entry in configs_in(settings, strict=True) if str(entry.get("config_name")) == config]
    except BenchpinError as error:
        return BenchpinError(f"its settings cannot be read: {error.cause}", file=CARD, fix=fix)
    if keys := sorted({key for entry in entries for key in entry} - _FOLLOWED_KEYS):
        cause = (
            f"it sets {some(keys)}, which benchpin does not follow, so the rows may be others than `datasets` gives"
        )
        return BenchpinError(cause, file=CARD, place=f"config {config}", fix=fix)
    return None


def resolve_config(paths: Iterable[str], settings: Mapping[str, bytes], config: str) -> dict[str, list[str]]:
    """Returns the files of each split. It looks at a skeleton of the repository, where all but `settings` is empty."""
    for entry in configs_in(settings):
        for _, given in strings([entry.get("data_files"), entry.get("data_dir")]):
            if re.search(r"://|::|^[/~]|^\w:|(^|/)\.\.(/|$)|\\", given):  # `datasets` would go and look.
                cause = f"it names {given}, which is outside the data set, so no commit pins it"
                raise BenchpinError(cause, file=CARD, fix="name the files with --path, or `from` in a recipe")
    # Not in the user's cache: `datasets` reads paths as globs, and pyarrow fails on some accented ones.
    with TemporaryDirectory(prefix="benchpin-") as scratch:
        skeleton = Path(scratch).resolve() / "skeleton"
        write_folder(skeleton, {path: b"" for path in paths if _is_data(path)} | dict(settings))
        for path in skeleton.rglob("*.zip"):  # `datasets` looks inside these to choose a reader.
            if path.is_file():
                with ZipFile(path, "w") as archive:
                    archive.writestr("rows.jsonl", b"")
        splits = _files_by_split(skeleton, config)
    return {
        str(split): list(dict.fromkeys(location.partition(f"{skeleton.as_posix()}/")[2] for location in locations))
        for split, locations in splits.items()
    }


def _is_data(path: str) -> bool:
    return not path_fault(path) and not path.endswith((".py", "dataset_infos.json"))


def _files_by_split(skeleton: Path, config: str) -> dict[str, list[str]]:
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    import datasets

    datasets.config.HF_UPDATE_DOWNLOAD_COUNTS = False
    datasets.disable_progress_bars()
    datasets.logging.set_verbosity_error()
    try:
        builder = datasets.load_dataset_builder(str(skeleton), config, cache_dir=str(skeleton.with_name("cache")))
        return dict(builder.config.data_files)
    except ValueError as error:
        cause = str(error).partition("\n")[0]
        raise BenchpinError(cause, place=f"config {config}", fix="correct `config` or `split`") from None
    except Exception as error:  # `datasets` fails on a bad card with many types.
        cause = f"datasets cannot read the configuration {config!r}: {' '.join(str(error).split())[:200]}"
        raise BenchpinError(cause, fix=f"check the data set's {CARD}, or name its files with `from`") from None
