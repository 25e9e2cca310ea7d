"""What any member of an archive or a folder must pass before it is read."""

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
_DAMAGE = (
    *(tarfile.TarError, zipfile.BadZipFile, zlib.error),
    *(EOFError, OSError, ValueError, RuntimeError, OverflowError, IndexError),
)


class Member(NamedTuple):
    name: str
    mode: int
    data: bytes


class MemberChecks:
    """Sees every member's header before any member is read."""

    def __init__(self, archive: object, fix: str = _FIX, times_the_limits: int = 1) -> None:
        self._archive = archive
        self._fix = fix
        self._times = times_the_limits
        self._seen: set[str] = set()
        self._folders: set[str] = set()
        self._bytes = 0

    def admit(self, member: str, size: int, is_plain: bool) -> str:
        name = member.removeprefix("./").removesuffix("/")
        self._bytes += size
        if fault := (name not in ("", ".") and path_fault(name)) or (member.startswith("/") and "is absolute"):
            raise self.refusal(f"its path {fault}", member)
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
            if not 0 <= amount <= limit * self._times:
                raise self.refusal(f"it is over the limit of {limit * self._times:,} {unit}", member)
        return name

    def admit_folder(self, member: str, size: int, mode: int) -> None:
        """benchpin packs no folders, but other packers do."""
        self._folders.add(self.admit(member, size, is_plain=True))
        if size:
            raise self.refusal("it is a folder with content of its own", member)
        if mode & ~0o2775 or mode & 0o700 != 0o700:
            raise self.refusal(f"it is a folder with the mode {mode:o}", member)

    def check_folders(self) -> None:
        """Call it after the last header. An empty folder is in no manifest, and Python would import it."""
        holding_files = {"", "."}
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
        try:
            yield
        except _DAMAGE as error:
            raise Mismatch(f"the archive is damaged: {error}", file=self._archive, fix=self._fix) from None
