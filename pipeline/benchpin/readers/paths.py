"""Relative paths that are safe to read or to ship, and globs over them."""

import re
import unicodedata
from collections.abc import Iterable

from benchpin.errors import BenchpinError

_UNSAFE = re.compile(r"[\x00-\x1f\x7f\\\ud800-\udfff]")
_WINDOWS_DEVICE = re.compile(r"(?i)(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[1-9¹²³]) *(\..*)?")


def path_fault(path: str) -> str | None:
    """Why a slash-separated path may not be used, if it may not."""
    parts = path.split("/")
    if path.startswith("/") or re.match(r"[A-Za-z]:(/|$)", path):
        return "is absolute"
    if any(part in ("", ".", "..") or part.lower() == ".git" for part in parts):
        return "has an empty, '.', '..' or '.git' part"
    if _UNSAFE.search(path):
        return "holds a backslash, a control character or bytes that are not UTF-8"
    if any(len(part.encode()) > 255 for part in parts):
        return "has a part of over 255 bytes"
    return None


def target_fault(path: str) -> str | None:
    """Why a file may not ship under this path. A release must unpack on Windows too."""
    if fault := path_fault(path):
        return fault
    if found := re.search(r'[<>:"|?*]', path):
        return f"holds {found[0]!r}, which Windows does not allow"
    for part in path.split("/"):
        if _WINDOWS_DEVICE.fullmatch(part) or part.endswith((".", " ")):
            return f"has the part {part!r}, which Windows cannot hold"
    return None


def check_file_stems(stems: Iterable[str], kind: str, file: object) -> None:
    """Ids and table names become `<stem>.json`, so each must be one safe name, distinct in any case."""
    stems = list(stems)
    for stem in stems:
        fault = "holds a '/'" if "/" in stem else "starts with a dot" if stem.startswith(".") else None
        if fault := fault or path_fault(stem) or target_fault(f"{stem}.json"):
            cause = f"the {kind} {stem!r} cannot name a file: it {fault}"
            raise BenchpinError(cause, file=file, fix=f"rename the {kind} at its source")
    if pair := clash(stems):
        cause = f"duplicate {kind} {pair[0]!r}"
        if pair[0] != pair[1]:
            cause = f"the {kind}s {pair[0]!r} and {pair[1]!r} differ only by case, so one file would replace the other"
        raise BenchpinError(cause, file=file, fix="rename one of them at its source")


def clash(paths: Iterable[str]) -> tuple[str, str] | None:
    """Two paths that cannot stand side by side on a file system that ignores case."""
    seen: dict[str, str] = {}
    for path in paths:
        key = unicodedata.normalize("NFC", path).casefold()
        if key in seen:
            return seen[key], path
        seen[key] = path
    for key, path in seen.items():
        while key := key.rpartition("/")[0]:
            if key in seen:
                return seen[key], path
    return None


def is_glob(pattern: str) -> bool:
    return "*" in pattern or "?" in pattern


def glob_base(pattern: str) -> str:
    """The folder, with its slash, above the first wildcard or else above the file."""
    fixed = re.split(r"[*?]", pattern)[0]
    return fixed[: fixed.rfind("/") + 1]


def matching(pattern: str, paths: Iterable[str], dotfiles: bool = False) -> list[str]:
    """`*` and `?` stay in one folder, and `**` crosses folders. They match a leading dot only with `dotfiles`."""
    regex = ""
    for part in re.sub(r"(^|/)\*\*$", r"\1**/*", pattern).split("/"):
        if part == "**":
            regex += r"(?:[^/]+/)*" if dotfiles else r"(?:[^/.][^/]*/)*"
        else:
            hidden = r"(?!\.)" if part.startswith(("*", "?")) and not dotfiles else ""
            regex += hidden + re.sub(r"(\\\*)+", "[^/]*", re.escape(part)).replace(r"\?", "[^/]") + "/"
    compiled = re.compile(regex.removesuffix("/"))
    return sorted(path for path in paths if compiled.fullmatch(path))
