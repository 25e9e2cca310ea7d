"""Writes that finish or leave nothing behind."""

import errno
import os
import shutil
import stat
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path, PurePath


def under(folder: Path, name: str) -> Path:
    """Returns the path of a slash-separated name, spelt in UTF-8 on disk whatever the locale."""
    return folder / os.fsdecode(name.encode())


def name_in(folder: PurePath, path: PurePath) -> str:
    """Does the reverse of `under`. The name has slashes on Windows too."""
    return os.fsencode(path.relative_to(folder).as_posix()).decode(errors="surrogateescape")


def write_file(path: Path, data: bytes) -> None:
    """Replaces a file atomically, and keeps its mode."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with _temporary_beside(path) as draft:
        draft.write_bytes(data)
        if path.is_file():
            shutil.copymode(path, draft)
        draft.replace(path)


def write_folder(path: Path, files: Mapping[str, bytes], executables: Iterable[str] = ()) -> None:
    """Replaces a folder with exactly these files."""
    with _temporary_beside(path) as draft:
        new = draft / "new"
        new.mkdir(parents=True)
        for name, data in files.items():
            target = under(new, name)
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(data)
        for name in executables:
            under(new, name).chmod(0o755)
        if path.exists():
            path.rename(draft / "old")
        new.rename(path)


def apply_changes(root: Path, stages: Sequence[Mapping[str, bytes | None]]) -> None:
    """Writes files, and deletes those given as None, stage after stage. On any failure all is put back.

    Everything is written aside first, so that a full disk is met before the first change.
    """
    changes = [(under(root, name), data) for stage in stages for name, data in stage.items()]
    with _temporary_beside(root / "benchpin") as draft, ExitStack() as undo:
        draft.mkdir()
        for number, (path, data) in enumerate(changes):
            if path.is_dir():
                raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR), str(path))
            if data is not None:
                (draft / f"new-{number}").write_bytes(data)
        for number, (path, data) in enumerate(changes):
            for folder in reversed([parent for parent in path.parents if not parent.exists()]):
                folder.mkdir()
                undo.callback(folder.rmdir)
            backup = draft / f"old-{number}"
            if os.path.lexists(path):
                shutil.copy2(path, backup, follow_symlinks=False)
            if data is None:
                path.unlink()
            else:
                (draft / f"new-{number}").replace(path)
            undo.callback(partial(backup.replace, path) if os.path.lexists(backup) else path.unlink)
        undo.pop_all()


def remove(path: Path) -> None:
    """Deletes a file, link or folder, if it exists."""
    if path.is_dir() and not path.is_symlink():
        if os.name == "nt":  # Windows deletes no read-only file, and git's objects are.
            for file in path.rglob("*"):
                if not file.is_symlink():
                    file.chmod(stat.S_IWRITE)
        shutil.rmtree(path)
    elif os.path.lexists(path):
        path.unlink()


@contextmanager
def _temporary_beside(path: Path) -> Iterator[Path]:
    """Yields a temporary path beside `path`. Its name is fixed, so the next run clears what a killed one left."""
    draft = path.with_name(f".{path.name[:60]}.draft")
    remove(draft)
    try:
        yield draft
    except OSError as error:
        if error.filename is None or draft.name in str(error.filename):
            error.filename = str(error.filename2 or path)
        raise
    finally:
        remove(draft)
