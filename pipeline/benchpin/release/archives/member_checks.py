"""Checks each member of an archive or a folder before it is read."""

import stat
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from benchpin.errors import Mismatch
from benchpin.readers import limits
from benchpin.readers.paths import path_fault

_FIX = "do not use this copy; get the release again"
_ROOT = ("", ".")
_HARMLESS_FOLDER_BITS = stat.S_ISGID | 0o775
_DAMAGE = (
    *(tarfile.TarError, zipfile.BadZipFile, zlib.error),
    *(EOFError, OSError, ValueError, RuntimeError, OverflowError, IndexError),
)


class Member(NamedTuple):
    name: str
    mode: int
    data: bytes


class MemberChecks:
    """Checks every member's header before any member is read."""

    def __init__(self, archive: object, fix: str = _FIX, limit_factor: int = 1) -> None:
        self._archive = archive
        self._fix = fix
        self._limit_factor = limit_factor
        self._seen: set[str] = set()
        self._folders: set[str] = set()
        self._bytes = 0

    def admit(self, member: str, size: int, *, is_plain: bool) -> str:
        """Checks a member, and returns its name. `is_plain` is false for a link or a special file."""
        name = member.removeprefix("./").removesuffix("/")
        self._bytes += size
        fault = None if name in _ROOT else path_fault(name)
        if fault or member.startswith("/"):
            raise self.refusal(f"its path {fault or 'is absolute'}", member)
        if not is_plain:
            raise self.refusal("it is a link or a special file", member)
        if name in self._seen:
            raise self.refusal("it is a duplicate member", member)
        self._seen.add(name)
        for amount, limit, unit in [
            (size, limits.MEMBER_BYTES, "bytes in a file"),
            (self._bytes, limits.RELEASE_BYTES, "bytes in a release"),
            (len(self._seen), limits.MEMBERS, "members"),
        ]:
            if not 0 <= amount <= limit * self._limit_factor:
                raise self.refusal(f"it is over the limit of {limit * self._limit_factor:,} {unit}", member)
        return name

    def admit_folder(self, member: str, size: int, mode: int) -> None:
        """Checks a folder's entry. benchpin packs none, but other packers do."""
        self._folders.add(self.admit(member, size, is_plain=True))
        if size:
            raise self.refusal("it is a folder with content of its own", member)
        owner_has_access = mode & stat.S_IRWXU == stat.S_IRWXU
        if mode & ~_HARMLESS_FOLDER_BITS or not owner_has_access:
            raise self.refusal(f"it is a folder with the mode {mode:o}", member)

    def check_folders(self) -> None:
        """Refuses an empty folder, after the last header: it is in no manifest, and Python would import it."""
        holding_files = set(_ROOT)
        for name in self._seen - self._folders:
            while name := name.rpartition("/")[0]:
                holding_files.add(name)
        if empty := sorted(self._folders - holding_files):
            raise self.refusal("it is a folder that holds no file", empty[0])

    def refusal(self, cause: str, member: str = "") -> Mismatch:
        place = ascii(member[:200]) if member else ""
        return Mismatch(f"refused: {cause}", file=self._archive, place=place, fix=self._fix)

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Reports any error of the archive libraries as damage to the archive."""
        try:
            yield
        except _DAMAGE as error:
            raise Mismatch(f"the archive is damaged: {error}", file=self._archive, fix=self._fix) from None
