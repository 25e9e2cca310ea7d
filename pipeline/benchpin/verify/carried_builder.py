"""Rebuilds a release with the benchpin that its archive of sources carries. Both ends of that call are here.

The other end may be of any version since format 3, so neither may change what it takes or gives.
"""

import json
import os
import subprocess
import sys
from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from tempfile import TemporaryDirectory

from benchpin.build.registry import Registry
from benchpin.disk import write_file, write_folder
from benchpin.errors import BenchpinError, debug
from benchpin.readers.json_format import write_json
from benchpin.release.archives.reading import read_members
from benchpin.release.model import Release, open_release
from benchpin.runtime.store import MANIFEST
from benchpin.verify.rebuild import Rebuilt, rebuild_release

_NOTES = "notes.json"
_FOLDERS = ("files", "code")


def rebuild_with(builder: Mapping[str, bytes], release: Release, archive: Path, extensions_in: Path) -> Rebuilt:
    """Runs a builder on the manifest and the sources. It is shown none of the files that it has to produce."""
    with TemporaryDirectory(prefix="benchpin-") as scratch:
        home = Path(scratch)
        write_folder(home / "code/benchpin", builder)
        write_file(home / "call" / MANIFEST, write_json(release.stored_manifest))
        search_path = os.pathsep.join(filter(None, [str(home / "code"), os.environ.get("PYTHONPATH")]))
        command = [sys.executable, "-P", "-m", "benchpin", "rebuild", str(home / "call"), str(archive.absolute())]
        debug(*command)
        env = os.environ | {"PYTHONPATH": search_path}
        done = subprocess.run(
            command, cwd=extensions_in, env=env, stdin=subprocess.DEVNULL, capture_output=True, check=False
        )
        if done.returncode or not (home / "call" / _NOTES).is_file():
            said = " ".join(done.stderr.decode(errors="replace").split())[-300:]
            raise BenchpinError(
                f"the builder that {archive.name} carries did not run here ({said})",
                fix="install the versions of Python and of the libraries that the release's .intoto.json lists",
            )
        notes = json.loads((home / "call" / _NOTES).read_bytes())
        notes |= {name: read_members(home / "call" / name) for name in _FOLDERS}
    return Rebuilt(**{field.name: notes[field.name] for field in fields(Rebuilt) if field.name in notes})


def answer_rebuild(folder: Path, archive: Path) -> None:
    """Builds the release whose manifest is in a folder, and writes what came out beside that."""
    notes = vars(rebuild_release(open_release(folder), archive, Registry()))
    for name in _FOLDERS:
        write_folder(folder / name, notes.pop(name))
    write_file(folder / _NOTES, json.dumps(notes).encode())
