"""Where a source is really read from: its URL, a local checkout, or the mirror."""

import os
import re
from pathlib import Path
from urllib.parse import unquote, urlsplit

from benchpin.errors import BenchpinError
from benchpin.params import Source
from benchpin.readers.paths import path_fault


def mirror_path(url: str) -> str | None:
    """`<host>/<path>`, or None for a repository on this machine."""
    found = re.fullmatch(r"(?:https?|ssh|git)://(?:[^/@]*@)?([^/]+)/(.+)", url) or re.fullmatch(
        r"(?:[^/@]*@)?([^/:]{2,}):(?!//)/?(.+)", url
    )
    path = f"{found[1]}/{found[2].removesuffix('.git')}" if found else None
    if path and (fault := path_fault(path)):
        raise BenchpinError(f"the URL {fault}", file=url, fix="write the repository's plain URL")
    return path


def stand_in_for(source: Source, workspace: Path) -> Path | str | None:
    """The folder, archive of sources or mirror URL to read in place of the source's own server, if there is one."""
    path = mirror_path(source.url)
    mirror = os.environ.get("BENCHPIN_MIRROR", "")
    if mirror and _folder(mirror).is_file():
        return _folder(mirror).absolute()
    if source.checkout or path is None:
        return workspace / _folder(source.checkout or source.url)
    if mirror.startswith(("http://", "https://")):
        return f"{mirror.rstrip('/')}/{path}"
    if not mirror:
        return None
    folder = _folder(mirror).absolute()
    if not folder.is_dir():
        raise BenchpinError(
            f"{folder} is no folder, and no archive of sources", file="BENCHPIN_MIRROR", fix="correct it, or unset it"
        )
    with_suffix = folder / f"{path}.git"
    return with_suffix if with_suffix.is_dir() and not (folder / path).is_dir() else folder / path


def _folder(location: str) -> Path:
    return Path(unquote(urlsplit(location).path) if location.startswith("file://") else location).expanduser()
