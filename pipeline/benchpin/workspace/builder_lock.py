"""`builder.lock`: the code that builds a workspace. DVC cannot see installed code, so it depends on this file."""

import json
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from benchpin.build.code_files import BUILDER, EXTENSIONS, builder_digest, code_files
from benchpin.disk import write_file
from benchpin.errors import BenchpinError
from benchpin.formats.digests import code_digest
from benchpin.formats.manifest import Code, Manifest
from benchpin.readers.text import read_file
from benchpin.readers.yaml_format import read_yaml
from benchpin.runtime.places import value_at

BUILDER_LOCK = "builder.lock"
MOVE_THE_PIN = "run `benchpin upgrade`, and then `benchpin bump`"

_BENCHPIN = "benchpin"
_EXTENSIONS = f"{EXTENSIONS}/"
_FOLDER = "folder "
_HEADER = """\
# The code that builds this workspace. `benchpin upgrade` moves its pins to the installed code.
# Commit this file, and write nothing in it: benchpin writes it anew.
format_version: 1
code:
"""

Pins = dict[str, str]
"""The package and digest of each piece of code, by its name. benchpin's pin may instead name a folder."""


def pins_of(code: Iterable[Code]) -> Pins:
    """Returns the pins of the running benchpin, and of this other code."""
    pins = {_BENCHPIN: f"{BUILDER} {builder_digest()}"}
    for piece in code:
        name = _EXTENSIONS if piece.package == EXTENSIONS else piece.name
        pins[name] = f"{piece.package} {piece.sha256}"
    return pins


def render_pins(pins: Pins) -> str:
    return _HEADER + "".join(f"  {json.dumps(name)}: {json.dumps(pins[name])}\n" for name in sorted(pins))


def parse_pins(data: bytes) -> Pins:
    try:
        lock = read_yaml(data, BUILDER_LOCK)
    except BenchpinError as error:
        error.fix = "run `benchpin upgrade` to write it anew"
        raise
    pins = value_at(lock, "code") if value_at(lock, "format_version") == 1 else None
    if not (isinstance(pins, dict) and _BENCHPIN in pins and all(isinstance(pin, str) for pin in pins.values())):
        fix = "restore it from git, install a newer benchpin, or run `benchpin upgrade` to write it anew"
        raise BenchpinError("it is not a list of pins in format 1", file=BUILDER_LOCK, fix=fix)
    return pins


def pinned_folder(pins: Pins) -> str | None:
    pin = pins.get(_BENCHPIN, "")
    return pin.removeprefix(_FOLDER) if pin.startswith(_FOLDER) else None


def unpinned_code(manifest: Manifest, pins: Pins, root: Path) -> list[str]:
    """Returns the names of the code that built a release, and is other than its pin in the workspace at `root`."""
    given = pins_of(manifest.other_code) | {_BENCHPIN: f"{manifest.builder} {manifest.builder_sha256}"}
    both = (given.keys() & pins.keys()) - {_EXTENSIONS}
    return sorted(name for name in both if not _is_same(pins[name], given[name], root))


class BuilderLock:
    def __init__(self, root: Path) -> None:
        self.path = root / BUILDER_LOCK

    def read(self) -> Pins:
        if not self.path.exists():
            raise BenchpinError(
                "it is missing, as in a workspace of benchpin 0.1 or 0.2", file=self.path, fix=MOVE_THE_PIN
            )
        return parse_pins(read_file(self.path))

    def pins_this_version(self) -> bool:
        with suppress(BenchpinError):
            return self.read()[_BENCHPIN].startswith((f"{BUILDER} ", _FOLDER))
        return False

    def check(self, code: Iterable[Code]) -> None:
        """Raises if benchpin, or any of this code that is pinned, is other than its pin."""
        pinned = self.read()
        for name, here in pins_of(code).items():
            # The extensions are the workspace's own, and an edit there needs no command.
            if name != _EXTENSIONS and name in pinned and not _is_same(pinned[name], here, self.path.parent):
                cause = f"it is out of date: it pins {_shown(pinned[name])}, and the code here is {_shown(here)}"
                raise BenchpinError(cause, file=self.path, fix=f"install the pinned code; or {MOVE_THE_PIN}")

    def how_to_get(self, name: str) -> str | None:
        pin = self.read().get(name) if self.path.exists() else None
        return f"install {_shown(pin)}, which {BUILDER_LOCK} pins" if pin else None

    def extend(self, code: Iterable[Code]) -> None:
        """Pins code that a recipe has come to use. It moves no pin but that of `extensions/`."""
        pinned = self.read()
        new = {name: pin for name, pin in pins_of(code).items() if name not in pinned or name == _EXTENSIONS}
        if pinned | new != pinned:
            write_file(self.path, render_pins(pinned | new).encode())

    def moved_to(self, code: Iterable[Code], *, keep_others: bool) -> Pins:
        """Returns the pins of the code that is here now. A folder stays pinned while it holds that code."""
        try:
            pinned = self.read()
        except BenchpinError:  # Such as after a merge.
            pinned = {}
        pins = pins_of(code)
        if _BENCHPIN in pinned and _is_same(pinned[_BENCHPIN], pins[_BENCHPIN], self.path.parent):
            pins[_BENCHPIN] = pinned[_BENCHPIN]
        return pinned | pins if keep_others else pins


def _is_same(pin: str, here: str, root: Path) -> bool:
    if pin.startswith(_FOLDER):
        return here.endswith(code_digest(code_files(root / pin.removeprefix(_FOLDER))))
    return pin == here


def _shown(pin: str) -> str:
    package, _, digest = pin.rpartition(" ")
    return f"the {pin}" if pin.startswith(_FOLDER) else f"{package} with code {digest[:12]}"
