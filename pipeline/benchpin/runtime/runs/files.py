"""Opens a user's file of runs."""

import gzip
import zlib
from pathlib import Path


class BadRun(ValueError):
    """The file of runs is empty, or has something that cannot be scored."""

    def __init__(self, where: Path | str, cause: object, fix: str) -> None:
        super().__init__(f"{where}: {cause}\nfix: {fix}")


def read_bytes(path: Path) -> bytes:
    try:
        data = path.read_bytes()
        return gzip.decompress(data) if path.suffix.lower() == ".gz" else data
    except (OSError, EOFError, zlib.error) as error:
        fix = "name a JSON Lines file of runs, one results file of tau2's, or the folder of its results.json"
        raise BadRun(path, getattr(error, "strerror", None) or error, fix) from None
