"""Git is a Merkle tree: a commit and the trees down to a file prove the file's blob id, with no network."""

import base64
import binascii
from typing import Literal

from benchpin.errors import Mismatch
from benchpin.sources.git_objects import NOT_FILES, TreeEntry, find, object_id, parse_tree, root_tree
from benchpin.validation.models import Model


class Proof(Model):
    format_version: Literal[1]
    objects: dict[str, str]
    """Commit and tree objects in Base64, by id."""


class Prover:
    def __init__(self, proof: Proof, commit: str) -> None:
        self._objects = proof.objects
        self._trees: dict[str, dict[str, TreeEntry]] = {}
        self._root = root_tree(self._object("commit", commit))

    def check(self, path: str, oid: str) -> None:
        entry = find(path, self._root, self._tree)
        if entry is None or entry.mode in NOT_FILES:
            raise Mismatch(f"the pinned commit has no file {path}")
        if entry.oid != oid:
            raise Mismatch(f"the pinned commit holds {path} as blob {entry.oid}, not {oid}")

    def _tree(self, oid: str) -> dict[str, TreeEntry]:
        if oid not in self._trees:
            self._trees[oid] = parse_tree(self._object("tree", oid))
        return self._trees[oid]

    def _object(self, kind: str, oid: str) -> bytes:
        try:
            data = base64.b64decode(self._objects[oid].encode(errors="replace"), validate=True)
        except (KeyError, binascii.Error):
            raise Mismatch(f"the proof lacks the {kind} {oid}") from None
        if object_id(kind, data) != oid:
            raise Mismatch(f"the proof's {kind} {oid} does not hash to its id")
        return data
