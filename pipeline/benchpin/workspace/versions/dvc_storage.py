"""DVC's cache and remote, held against the work tree. DVC itself pushes and delivers damaged objects unseen."""

import hashlib
import json
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from benchpin.disk import remove, write_file
from benchpin.errors import BenchpinError, Mismatch, notify
from benchpin.readers.yaml_format import read_yaml
from benchpin.runtime.places import select
from benchpin.workspace.tools import dvc

Objects = Mapping[str, Callable[[], bytes]]
"""By DVC's id, a reader of the right bytes."""


def locked_objects(root: Path) -> Objects:
    """The objects of `dvc.lock` whose bytes the work tree has."""
    lock = read_yaml((root / "dvc.lock").read_bytes(), "dvc.lock") if (root / "dvc.lock").is_file() else None
    objects: dict[str, Callable[[], bytes]] = {}
    with _repository(root) as repository:
        for _, out in select(lock, "stages.*.outs.*"):
            path = root.resolve() / out["path"]
            oid = str(out.get("md5"))
            if path.is_file() and dvc_id(path.read_bytes()) == oid:
                objects[oid] = path.read_bytes
            elif path.is_dir():
                tracked = map(Path, repository.dvcignore.find(repository.fs, str(path)))
                objects |= _folder_objects(oid, {file.relative_to(path).as_posix(): file for file in tracked})
    return objects


def _folder_objects(oid: str, files: dict[str, Path]) -> Objects:
    """The files and DVC's listing of them, provided that they are the folder with this id."""
    ids = {name: dvc_id(file.read_bytes()) for name, file in sorted(files.items())}
    listing = json.dumps([{"md5": md5, "relpath": name} for name, md5 in ids.items()]).encode()
    if f"{dvc_id(listing)}.dir" != oid:
        return {}
    return {md5: files[name].read_bytes for name, md5 in ids.items()} | {oid: partial(bytes, listing)}


def mend_cache(root: Path, objects: Objects) -> None:
    with _repository(root) as repository:
        for oid, read in objects.items():
            path = Path(repository.cache.local.oid_to_path(oid))
            if path.is_file() and not _is_sound(oid, path.read_bytes()):
                notify(f"replacing the damaged object {oid} in DVC's cache")
                remove(path)
                write_file(path, read())
                path.chmod(0o444)


def push_and_read_back(root: Path, objects: Objects, archives: list[Path]) -> None:
    """Afterwards the remote gives, for every object, the very bytes of the work tree."""
    for archive in archives:
        if dvc_id(archive.read_bytes()) not in objects:
            notify(f"note: dvc.yaml does not publish {archive.name}; `benchpin upgrade` adds it")
    dvc(root, "push", "--run-cache")
    with _repository(root) as repository, ThreadPoolExecutor(8) as pool:
        remote = repository.cloud.get_remote_odb()

        def is_delivered(oid: str) -> bool:
            try:
                return bool(remote.fs.cat_file(remote.oid_to_path(oid)) == objects[oid]())
            except FileNotFoundError:
                return False

        for oid in [
            oid for oid, is_right in zip(objects, pool.map(is_delivered, objects), strict=True) if not is_right
        ]:
            notify(f"replacing the damaged or missing object {oid} on the remote")
            path = remote.oid_to_path(oid)
            if remote.fs.exists(path):
                remote.fs.remove(path)
            remote.fs.put_file(repository.cache.local.oid_to_path(oid), path)
            if not is_delivered(oid):
                raise Mismatch("the remote does not give back what was pushed", file=path, fix="check the remote")


def dvc_id(data: bytes) -> str:
    return hashlib.md5(data, usedforsecurity=False).hexdigest()


def _is_sound(oid: str, data: bytes) -> bool:
    return dvc_id(data) == oid.removesuffix(".dir")


@contextmanager
def _repository(root: Path) -> Iterator[Any]:
    from dvc.exceptions import DvcException
    from dvc.repo import Repo

    try:
        with Repo(str(root.absolute())) as repository:
            yield repository
    except DvcException as error:
        raise BenchpinError(f"DVC failed: {error}", file=root.absolute(), fix="mend that, and try again") from None
