"""Asks `datasets` which files a hub configuration has, where the card does not name them outright.

`datasets` never reads the data: `load_dataset` turns dates into datetimes and changes floats.
"""

import os
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZipFile

from benchpin.disk import write_folder
from benchpin.errors import BenchpinError
from benchpin.readers.cards import CARD
from benchpin.readers.paths import path_fault


def resolve_config(paths: Iterable[str], settings: dict[str, bytes], config: str) -> dict[str, list[str]]:
    """Returns the files of each split. It looks at a skeleton of the repository, where all but `settings` is empty."""
    # Not in the user's cache: `datasets` reads paths as globs, and pyarrow fails on some accented ones.
    with TemporaryDirectory(prefix="benchpin-") as scratch:
        skeleton = Path(scratch).resolve() / "skeleton"
        write_folder(skeleton, {path: b"" for path in paths if _is_data(path)} | settings)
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
