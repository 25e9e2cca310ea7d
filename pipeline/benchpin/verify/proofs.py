"""Git is a Merkle tree: a commit and the trees down to a file prove the file's blob id, with no network."""

import base64
import binascii

from benchpin.errors import Mismatch
from benchpin.formats.v1 import Proof
from benchpin.sources.git_objects import NOT_FILES, TreeEntry, Trees, object_id


class IncompleteProof(Mismatch):
    """The proof does not hold a git object that is needed."""


class Prover(Trees):
    """The trees of a commit, as far as a release's proof holds them."""

    def __init__(self, proof: Proof, commit: str) -> None:
        self._encoded = proof.objects
        super().__init__(commit, lambda kind, wanted: {oid: self.object(kind, oid) for oid in wanted})
        self.find("")  # This proves the commit and its top tree.

    def check(self, path: str, oid: str) -> TreeEntry:
        """Proves that the commit holds this blob at this path."""
        entry = self.find(path)
        if entry is None or entry.mode in NOT_FILES:
            raise Mismatch(f"the pinned commit has no file {path}")
        if entry.oid != oid:
            raise Mismatch(f"the pinned commit holds {path} as blob {entry.oid}, not {oid}")
        return entry

    def object(self, kind: str, oid: str) -> bytes:
        try:
            data = base64.b64decode(self._encoded[oid].encode(errors="replace"), validate=True)
        except (KeyError, binascii.Error):
            raise IncompleteProof(f"the proof lacks the {kind} {oid}") from None
        if object_id(kind, data) != oid:
            raise Mismatch(f"the proof's {kind} {oid} does not hash to its id")
        return data
