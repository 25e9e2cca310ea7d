"""Finds the data root, and the code if there is any, among the members of a release."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

from benchpin.errors import BenchpinError, Mismatch
from benchpin.params import PARAMS_FILE
from benchpin.provenance.manifest import Manifest
from benchpin.provenance.tree import Tree
from benchpin.release.archives import read_fixtures, read_members
from benchpin.release.packing import PACKAGE
from benchpin.runtime.store import MANIFEST


@dataclass(frozen=True)
class Release:
    label: str
    tree: Tree
    code: dict[str, bytes] | None
    """None unless it is a wheel."""
    outside: dict[str, bytes]
    """Members that are neither data nor code."""

    @classmethod
    def open(cls, path: Path) -> "Release":
        return cls.of(read_members(path), str(path))

    @classmethod
    def open_for_review(cls, path: Path) -> "Release":
        if (path / PARAMS_FILE).exists():
            raise BenchpinError("this is a workspace", file=path, fix=f"name its data root, {path / 'data/fixtures'}")
        return cls.of(read_fixtures(path), str(path))

    @classmethod
    def of(cls, members: dict[str, bytes], label: str) -> "Release":
        roots = [name.removesuffix(MANIFEST) for name in members if name.rpartition("/")[2] == MANIFEST]
        in_wheel = f"{PACKAGE}/data/"
        root = min((root for root in roots if root.count("/") <= 1 or root == in_wheel), key=len, default="")
        rest = {name: data for name, data in members.items() if not name.startswith(root)}
        tree = Tree({name.removeprefix(root): data for name, data in members.items() if name not in rest}, label)
        if root != in_wheel:
            return cls(label, tree, None, rest)
        code = {
            name.removeprefix(f"{PACKAGE}/"): rest.pop(name) for name in list(rest) if name.startswith(f"{PACKAGE}/")
        }
        return cls(label, tree, code, rest)

    def manifest(self) -> Manifest:
        manifest = self.tree.typed_manifest()
        if manifest is None:
            raise Mismatch(f"{MANIFEST} is missing", file=self.label, fix="name a release, or run `dvc repro`")
        return manifest

    @property
    def digest(self) -> str:
        """The release's identity. Archives are not: two builds of zlib compress differently."""
        return hashlib.sha256(self.tree.files[MANIFEST]).hexdigest()
