"""Changes several files of a folder as one, whatever stops the command.

The new files and the old ones are first written into a draft, so a full disk is met before the first change. From
then on, both the change and its undoing are renames, which a journal lists. The next command finishes a journal.
"""

import errno
import hashlib
import json
import os
import shutil
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import mkdtemp
from typing import NamedTuple

from benchpin.disk import blaming, is_inside, remove, under
from benchpin.errors import BenchpinError, notify, some

Stages = Sequence[Mapping[str, bytes | None]]
"""The new content of files, or None to delete one. A later stage may change a file again."""
_JOURNAL = "journal.json"


class _Step(NamedTuple):
    name: str
    staged: str
    """The file of the draft that takes its place. The step is done once that is gone."""
    digest: str | None
    """None to delete the file."""
    replaces: list[str | None] | None
    """The digests that the file may have until then. With None it may have any."""


@contextmanager
def changing(root: Path) -> Iterator[None]:
    """Holds a folder for one command, and first finishes any change that a killed one left there."""
    with locked(root) as is_first_holder:
        for draft in root.glob(".benchpin-*.draft") if is_first_holder else ():
            if (draft / _JOURNAL).is_file():
                _check_is_as_it_was_left(root, draft)
                _follow_journal(root, draft)
                notify(f"finished what an interrupted command was writing in {root.absolute()}")
            remove(draft)
        yield


def apply_changes(root: Path, stages: Stages) -> None:
    with transaction(root, stages):
        pass


@contextmanager
def transaction(root: Path, stages: Stages, generated: Iterable[str] = ()) -> Iterator[None]:
    """Makes the changes, and then runs the block. A failure undoes them, unless a person has edited a file since.

    The block may itself rewrite the `generated` files, and those are put back too.
    """
    with changing(root):
        with blaming(root, "draft"):
            draft = Path(mkdtemp(".draft", ".benchpin-", root))
        try:
            with blaming(root, draft.name):
                steps = _prepare(root, draft, stages, generated)
            parents = {parent for step in steps for parent in under(root, step.name).parents}
            new_folders = sorted((parent for parent in parents if not parent.exists()), reverse=True)
            try:
                (draft / "forward.json").replace(draft / _JOURNAL)
                _follow_journal(root, draft)
                yield
            except BaseException:
                if not any(_is_edited(root, step) for step in steps):
                    (draft / "back.json").replace(draft / _JOURNAL)
                    _follow_journal(root, draft)
                    for folder in new_folders:
                        with suppress(OSError):
                            folder.rmdir()
                raise
        finally:
            if not (draft / _JOURNAL).exists():
                remove(draft)


def _prepare(root: Path, draft: Path, stages: Stages, generated: Iterable[str]) -> list[_Step]:
    """Fills the draft, and returns the steps forward."""
    (draft / ".gitignore").write_bytes(b"*\n")
    versions: dict[str, list[str | None]] = {}
    forward: list[_Step] = []
    back: list[_Step] = []

    def keep_old(name: str, replaces: list[str | None] | None) -> str | None:
        path = under(root, name)
        if path.is_dir():
            raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR), str(path))
        step = _Step(name, f"old-{len(back)}", _digest_at(path), replaces)
        if step.digest:
            shutil.copy2(path, draft / step.staged, follow_symlinks=False)
        else:
            (draft / step.staged).touch()
        back.append(step)
        return step.digest

    for name in generated:
        keep_old(name, None)
    for name, data in (change for stage in stages for change in stage.items()):
        if name not in versions:
            versions[name] = []
            versions[name].append(keep_old(name, versions[name]))
        step = _Step(name, f"new-{len(forward)}", None if data is None else _digest(data), versions[name])
        versions[name].append(step.digest)
        (draft / step.staged).write_bytes(data or b"")
        if under(root, name).is_file():
            shutil.copymode(under(root, name), draft / step.staged)
        forward.append(step)
    (draft / "forward.json").write_text(json.dumps(forward), encoding="ascii")
    (draft / "back.json").write_text(json.dumps(back[::-1]), encoding="ascii")
    return forward


def _journal_of(draft: Path) -> list[_Step]:
    return [_Step(*entry) for entry in json.loads((draft / _JOURNAL).read_bytes())]


def _follow_journal(root: Path, draft: Path) -> None:
    for step in _journal_of(draft):
        path = under(root, step.name)
        staged = draft / step.staged
        if os.path.lexists(staged) and _digest_at(path) != step.digest:
            with blaming(path, draft.name):
                if step.digest is None:
                    path.unlink()
                else:
                    path.parent.mkdir(parents=True, exist_ok=True)
                    staged.replace(path)
        staged.unlink(missing_ok=True)
    (draft / _JOURNAL).unlink()


def _check_is_as_it_was_left(root: Path, draft: Path) -> None:
    steps = {step.name: step for step in _journal_of(draft)}  # The last step of each file.
    edited = []
    for name, step in steps.items():
        is_done = not os.path.lexists(draft / step.staged)
        was_reverted = is_done and _digest_at(under(root, name)) != step.digest
        if was_reverted or _is_edited(root, step) or not is_inside(root, name):
            edited.append(name)
    if edited:
        raise BenchpinError(
            f"a command was interrupted while it changed {some(steps)}, and {some(edited)} was edited since",
            file=draft,
            fix="keep a copy of your edit, undo it, and run the command again, which finishes the change; "
            "or, to keep the files as they are now, half changed, delete this folder",
        )


def _is_edited(root: Path, step: _Step) -> bool:
    return step.replaces is not None and _digest_at(under(root, step.name)) not in step.replaces


def _digest_at(path: Path) -> str | None:
    return _digest(path.read_bytes()) if path.is_file() else None


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


_HELD = "BENCHPIN_HELD_FOLDERS"
"""Tells the stages that a command runs through DVC that they work under its lock."""


@contextmanager
def locked(folder: Path) -> Iterator[bool]:
    """Waits for the folder. Yields False if this command, or the one that started it, had it already."""
    key = hashlib.sha256(os.fsencode(folder.resolve())).hexdigest()[:16]
    held = os.environ.get(_HELD, "")
    if key in held:
        yield False
        return
    with _system_lock(folder, key):
        os.environ[_HELD] = f"{held} {key}"
        try:
            yield True
        finally:
            os.environ[_HELD] = held


@contextmanager
def _system_lock(folder: Path, key: str) -> Iterator[None]:
    waiting = f"waiting for another benchpin command that is changing {folder.absolute()}"
    if sys.platform == "win32":  # It cannot lock a folder.
        from filelock import FileLock, Timeout

        lock = FileLock(Path(tempfile.gettempdir(), f"benchpin-{key}.lock"))
        try:
            lock.acquire(blocking=False)
        except Timeout:
            notify(waiting)
            lock.acquire()
        try:
            yield
        finally:
            lock.release()
    else:  # Locking the folder itself leaves no file in anyone's repository, and needs no free space.
        import fcntl

        descriptor = os.open(folder, os.O_RDONLY)
        try:
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                notify(waiting)
                fcntl.flock(descriptor, fcntl.LOCK_EX)
            yield
        finally:
            os.close(descriptor)
