"""Writes into a folder of the user's. It replaces only what it wrote there itself, and nobody has edited since."""

import hashlib
import re
from collections.abc import Collection, Mapping
from pathlib import Path

from benchpin.disk import is_inside, under
from benchpin.disk.transaction import apply_changes, changing
from benchpin.errors import Mismatch, some

LEDGER = ".benchpin-written"
"""Has a line for each file that was written, with its digest."""


def write_own_files(
    folder: Path,
    files: Mapping[str, bytes | None],
    *,
    force: bool = False,
    replaceable: Mapping[str, bytes] = {},
    keep: Collection[str] = (),
) -> list[str]:
    """Writes these files, and deletes those that are None, and those of an earlier run that it is not to `keep`.

    A file with its `replaceable` content is no one's work. Returns the names of the files that changed.
    """
    folder.mkdir(parents=True, exist_ok=True)
    with changing(folder):
        written = written_in(folder)
        changes: dict[str, bytes | None] = {}
        theirs = []
        for name, data in sorted((dict.fromkeys(written.keys() - set(keep)) | dict(files)).items()):
            path = under(folder, name)
            old = path.read_bytes() if path.is_file() else None
            if old != data:
                changes[name] = data
                harmless = (_digest(each) for each in (data, replaceable.get(name)) if each is not None)
                if old is not None and _digest(old) not in (written.get(name), *harmless):
                    theirs.append(name)
        if theirs and not force:
            cause = f"it would replace or delete what benchpin did not write, or what was edited since: {some(theirs)}"
            raise Mismatch(cause, file=folder, fix="move those files away, or delete them; nothing was changed")
        # What a checkout had already stays the checkout's, so a later run does not delete it.
        ours = [name for name in files if name in changes or name in written or name not in replaceable]
        digests = {name: written[name] for name in keep if name in written and name not in files}
        digests |= {name: _digest(data) for name in ours if (data := files[name]) is not None}
        ledger = "".join(f"{digest}  {name}\n" for name, digest in sorted(digests.items()))
        apply_changes(folder, [changes, {LEDGER: ledger.encode()}])
        return sorted(changes)


def written_in(folder: Path) -> dict[str, str]:
    """Returns the digest of each file that the last run wrote."""
    text = (folder / LEDGER).read_text(encoding="utf-8-sig") if (folder / LEDGER).is_file() else ""
    lines = re.findall(r"(?m)^([0-9a-f]{64})  (.+)$", text)
    return {name: digest for digest, name in lines if is_inside(folder, name)}


def _digest(data: bytes) -> str:
    return hashlib.sha256(data.replace(b"\r\n", b"\n")).hexdigest()  # A checkout may have changed the line ends.
