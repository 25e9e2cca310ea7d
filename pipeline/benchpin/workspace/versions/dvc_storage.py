"""Checks DVC's lock, cache and remote against the work tree. DVC pushes and delivers damaged objects unnoticed."""

import hashlib
import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from itertools import filterfalse
from pathlib import Path
from typing import Any

from benchpin.disk import remove, write_file
from benchpin.errors import BenchpinError, Mismatch, notify
from benchpin.readers.yaml_format import read_yaml
from benchpin.runtime.places import select
from benchpin.workspace.tools import dvc, git
from benchpin.workspace.versions.tags import folder_in_repository

DVC_LOCK = "dvc.lock"

Objects = Mapping[str, Callable[[], bytes]]
"""A reader of the right bytes, for each of DVC's ids."""


def stages_missing_from_lock(root: Path) -> list[str]:
    """Returns the stages whose last run `dvc.lock` does not record. They include any of the maintainer's own."""
    status = json.loads(dvc(root, "status", "--json") or "{}")
    return [stage for stage, reasons in status.items() if reasons != ["always changed"]]  # As one is in 0.2's graph.


def locked_objects(root: Path) -> Objects:
    """Returns the objects of `dvc.lock` whose bytes the work tree has."""
    objects: dict[str, Callable[[], bytes]] = {}
    with _repository(root) as repository:
        for out in _locked_outputs(root):
            path = root.resolve() / out["path"]
            oid = str(out.get("md5"))
            if path.is_file() and dvc_id(path.read_bytes()) == oid:
                objects[oid] = path.read_bytes
            elif path.is_dir():
                tracked = map(Path, repository.dvcignore.find(repository.fs, str(path)))
                objects |= _folder_objects(oid, {file.relative_to(path).as_posix(): file for file in tracked})
    return objects


def skipped_by_dvc(root: Path, files: Iterable[Path]) -> list[Path]:
    """Returns those that lie in an output, and that DVC does not store: by `.dvcignore`, or by its own rules."""
    folders = [path for out in _locked_outputs(root) if (path := root.resolve() / out["path"]).is_dir()]
    with _repository(root) as repository:
        stored = {Path(file) for folder in folders for file in repository.dvcignore.find(repository.fs, str(folder))}
    paths = {file: root.resolve() / file.relative_to(root) for file in files}
    return [file for file, path in paths.items() if path not in stored and any(map(path.is_relative_to, folders))]


def outputs_in(lock: bytes) -> list[dict[str, Any]]:
    return [out for _, out in select(read_yaml(lock, DVC_LOCK), "stages.*.outs.*")]


def _locked_outputs(root: Path) -> list[dict[str, Any]]:
    return outputs_in((root / DVC_LOCK).read_bytes()) if (root / DVC_LOCK).is_file() else []


def _folder_objects(oid: str, files: dict[str, Path]) -> Objects:
    """Returns the files and DVC's listing of them, provided that they are the folder with this id."""
    ids = {name: dvc_id(file.read_bytes()) for name, file in sorted(files.items())}
    listing = json.dumps([{"md5": md5, "relpath": name} for name, md5 in ids.items()]).encode()
    if f"{dvc_id(listing)}.dir" != oid:
        return {}
    return {md5: files[name].read_bytes for name, md5 in ids.items()} | {oid: partial(bytes, listing)}


def repair_cache(root: Path, objects: Objects) -> None:
    with _repository(root) as repository:
        for oid, read in objects.items():
            path = Path(repository.cache.local.oid_to_path(oid))
            if path.is_file() and dvc_id(path.read_bytes()) != oid.removesuffix(".dir"):
                notify(f"replacing the damaged object {oid} in DVC's cache")
                remove(path)
                write_file(path, read())
                path.chmod(0o444)


def push_and_read_back(root: Path, objects: Objects, archives: list[Path]) -> None:
    """Pushes, and makes sure that the remote gives, for every object, the very bytes of the work tree."""
    for archive in archives:
        if dvc_id(archive.read_bytes()) not in objects:
            notify(f"note: dvc.yaml does not publish {archive.name}; `benchpin upgrade` adds it")
    try:
        dvc(root, "push", "--run-cache")
    except BenchpinError as error:
        if "is corrupted" not in error.cause:  # A folder's listing is the one object that a push reads.
            raise
        _repair_remote(root, objects)
        dvc(root, "push", "--run-cache")
    _repair_remote(root, objects)
    _warn_if_clones_use_another_remote(root)


def _warn_if_clones_use_another_remote(root: Path) -> None:
    def default_url(config: Mapping[str, Any]) -> object:
        name = config["core"].get("remote", "")
        return config["remote"].get(name.lower(), {}).get("url")

    with _repository(root) as repository:
        if (url := default_url(repository.config)) != default_url(repository.config.read("repo")):
            notify(f"warning: the data went to {url}, but a clone pulls from the default remote in .dvc/config")


def _repair_remote(root: Path, objects: Objects) -> None:
    with _repository(root) as repository, ThreadPoolExecutor(8) as pool:
        remote = repository.cloud.get_remote_odb()

        def is_delivered(oid: str) -> bool:
            try:
                return bool(remote.fs.cat_file(remote.oid_to_path(oid)) == objects[oid]())
            except FileNotFoundError:
                return False

        delivered = dict(zip(objects, pool.map(is_delivered, objects), strict=True))
        for oid in filterfalse(delivered.get, objects):
            notify(f"replacing the damaged or missing object {oid} on the remote")
            path = remote.oid_to_path(oid)
            if remote.fs.exists(path):
                remote.fs.remove(path)
            remote.fs.put_file(repository.cache.local.oid_to_path(oid), path)
            if not is_delivered(oid):
                raise Mismatch("the remote does not give back what was pushed", file=path, fix="check the remote")


def dvc_id(data: bytes) -> str:
    return hashlib.md5(data, usedforsecurity=False).hexdigest()


@contextmanager
def outputs_at(root: Path, revision: str) -> Iterator[Callable[[str], bytes | None]]:
    """Yields a reader of the files that DVC holds for a git revision. It returns None for one that it cannot get."""
    from dvc.api import DVCFileSystem

    folder = folder_in_repository(root)
    top = git(root, "rev-parse", "--show-toplevel").strip()
    outputs = DVCFileSystem(top, rev=revision, subrepos=bool(folder))

    def read(path: str) -> bytes | None:
        try:
            return bytes(outputs.read_bytes(Path("/", folder, path).as_posix()))
        except Exception:  # Not in the lock, the cache or the remote. Each kind of remote has its own errors.
            return None

    try:
        yield read
    finally:
        outputs.close()


@contextmanager
def _repository(root: Path) -> Iterator[Any]:
    from dvc.exceptions import DvcException
    from dvc.repo import Repo

    try:
        with Repo(str(root.absolute())) as repository:
            yield repository
    except DvcException as error:
        raise BenchpinError(f"DVC failed: {error}", file=root.absolute(), fix="correct that, and try again") from None
