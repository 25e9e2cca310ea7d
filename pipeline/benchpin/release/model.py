"""Finds the data root, and the code if there is any, among the members of a release."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from benchpin.build.data_root import DataRoot
from benchpin.errors import BenchpinError, Mismatch
from benchpin.formats.v1 import Manifest
from benchpin.params import PARAMS_FILE
from benchpin.release.archives.reading import Members, read_fixtures, read_members
from benchpin.runtime.store import MANIFEST


@dataclass(frozen=True)
class Release:
    label: str
    tree: DataRoot
    package: str | None
    """None unless it is a wheel."""
    code: dict[str, bytes]
    outside: dict[str, bytes]
    """Members that are neither data nor code."""
    root: str
    """The folder of the data among the members, with its slash."""
    modes: dict[str, int] | None
    """By member. None for a folder, since DVC and pip do not keep modes."""

    @classmethod
    def open(cls, path: Path) -> "Release":
        return cls.of(read_members(path), str(path))

    @classmethod
    def open_for_review(cls, path: Path) -> "Release":
        if (path / PARAMS_FILE).exists():
            raise BenchpinError("this is a workspace", file=path, fix=f"name its data root, {path / 'data/fixtures'}")
        return cls.of(read_fixtures(path), str(path))

    @classmethod
    def of(cls, members: Mapping[str, bytes], label: str) -> "Release":
        roots = [name.removesuffix(MANIFEST) for name in members if name.rpartition("/")[2] == MANIFEST]
        in_wheel = [
            root for root in roots if root.split("/")[1:] == ["data", ""] and f"{root[:-5]}__init__.py" in members
        ]
        root = min((root for root in roots if root.count("/") <= 1 or root in in_wheel), key=len, default="")
        package = root.partition("/")[0] if root in in_wheel else None
        data = {}
        code = {}
        outside = {}
        for name, content in members.items():
            if name.startswith(root):
                data[name.removeprefix(root)] = content
            elif package and name.startswith(f"{package}/"):
                code[name.removeprefix(f"{package}/")] = content
            else:
                outside[name] = content
        modes = members.modes if isinstance(members, Members) else None
        return cls(label, DataRoot(data, label), package, code, outside, root, modes)

    def manifest(self) -> Manifest:
        if self.tree.typed_manifest is None:
            raise Mismatch(f"{MANIFEST} is missing", file=self.label, fix="name a release, or run `dvc repro`")
        return self.tree.typed_manifest

    @property
    def is_archive(self) -> bool:
        return self.modes is not None

    @property
    def digest(self) -> str:
        """The release's identity. Archives are not: two builds of zlib compress differently."""
        return hashlib.sha256(self.tree.files[MANIFEST]).hexdigest()
