"""Relative paths that are safe to read or to ship, and globs over them."""

import re
import unicodedata
from collections.abc import Iterable

from benchpin.errors import BenchpinError

_UNSAFE = re.compile(r"[\x00-\x1f\x7f\\\ud800-\udfff]")
_WINDOWS_DEVICE = re.compile(r"(?i)(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[1-9¹²³]) *(\..*)?")


def path_fault(path: str) -> str | None:
    """Returns why a slash-separated path may not be used, or None if it may."""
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
    """Returns why a file may not ship under this path, or None. A release must unpack on Windows too."""
    if fault := path_fault(path):
        return fault
    if found := re.search(r'[<>:"|?*]', path):
        return f"holds {found[0]!r}, which Windows does not allow"
    for part in path.split("/"):
        if _WINDOWS_DEVICE.fullmatch(part) or part.endswith((".", " ")):
            return f"has the part {part!r}, which Windows cannot hold"
    return None


def check_file_stems(stems: Iterable[str], kind: str, file: object) -> None:
    """Checks that ids or table names, which become `<stem>.json`, are safe names and distinct in any case."""
    stems = list(stems)
    for stem in stems:
        if fault := _stem_fault(stem):
            cause = f"the {kind} {stem!r} cannot name a file: it {fault}"
            raise BenchpinError(cause, file=file, fix=f"rename the {kind} at its source")
    if pair := clash(stems):
        first, second = pair
        cause = f"duplicate {kind} {first!r}"
        if first != second:
            cause = f"the {kind}s {first!r} and {second!r} differ only by case, so one file would replace the other"
        raise BenchpinError(cause, file=file, fix="rename one of them at its source")


def _stem_fault(stem: str) -> str | None:
    if "/" in stem:
        return "holds a '/'"
    if stem.startswith("."):
        return "starts with a dot"
    return path_fault(stem) or target_fault(f"{stem}.json")


def clash(paths: Iterable[str]) -> tuple[str, str] | None:
    """Returns two paths that cannot both exist on a file system that ignores case, if there are any."""
    seen: dict[str, str] = {}
    for path in paths:
        key = unicodedata.normalize("NFC", path).casefold()
        if key in seen:
            return seen[key], path
        seen[key] = path
    for key, path in seen.items():
        folder = key
        while folder := folder.rpartition("/")[0]:
            if folder in seen:
                return seen[folder], path
    return None


def is_glob(pattern: str) -> bool:
    return "*" in pattern or "?" in pattern


def glob_base(pattern: str) -> str:
    """Returns the folder, with its slash, above the first wildcard or else above the file."""
    fixed = re.split(r"[*?]", pattern)[0]
    return fixed[: fixed.rfind("/") + 1]


def matching(pattern: str, paths: Iterable[str], *, dotfiles: bool = False) -> list[str]:
    """Returns the matches, sorted. Only `**` crosses folders. Wildcards match a leading dot only with `dotfiles`."""
    regex = ""
    for part in re.sub(r"(^|/)\*\*$", r"\1**/*", pattern).split("/"):
        if part == "**":
            regex += r"(?:[^/]+/)*" if dotfiles else r"(?:[^/.][^/]*/)*"
        else:
            not_hidden = r"(?!\.)" if part.startswith(("*", "?")) and not dotfiles else ""
            name = re.sub(r"(\\\*)+", "[^/]*", re.escape(part)).replace(r"\?", "[^/]")
            regex += f"{not_hidden}{name}/"
    compiled = re.compile(regex.removesuffix("/"))
    return sorted(path for path in paths if compiled.fullmatch(path))
