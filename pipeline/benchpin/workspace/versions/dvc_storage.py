"""Checks DVC's lock, cache and remote against the work tree. DVC pushes and delivers damaged objects unnoticed."""

import hashlib
import json
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from benchpin.disk import remove, write_file
from benchpin.errors import BenchpinError, Mismatch, notify
from benchpin.readers.yaml_format import read_yaml
from benchpin.runtime.places import select
from benchpin.workspace.graph import FINGERPRINT, GRAPH
from benchpin.workspace.tools import dvc, git
from benchpin.workspace.versions.tags import folder_in_repository

DVC_LOCK = "dvc.lock"

Objects = Mapping[str, Callable[[], bytes]]
"""A reader of the right bytes, for each of DVC's ids."""


def stages_missing_from_lock(root: Path) -> list[str]:
    """Returns the stages whose last run `dvc.lock` does not record. They include any of the maintainer's own."""
    return [stage for stage, reasons in _status(root).items() if reasons != ["always changed"]]


def lock_is_of_other_inputs(root: Path) -> bool:
    """Tells whether `params.yaml`, the patches or the code have changed since `dvc.lock` was written."""
    return any("changed deps" in reason for reason in _status(root, FINGERPRINT).get(FINGERPRINT, []))


def _status(root: Path, *stages: str) -> dict[str, list[Any]]:
    return dict(json.loads(dvc(root, "status", "--json", *stages) or "{}"))


def locked_objects(root: Path) -> Objects:
    """Returns the objects of `dvc.lock` whose bytes the work tree has."""
    objects: dict[str, Callable[[], bytes]] = {}
    with _repository(root) as repository:
        for out in locked_outputs(root):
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
    folders = [path for out in locked_outputs(root) if (path := root.resolve() / out["path"]).is_dir()]
    with _repository(root) as repository:
        stored = {Path(file) for folder in folders for file in repository.dvcignore.find(repository.fs, str(folder))}
    paths = {file: root.resolve() / file.relative_to(root) for file in files}
    return [file for file, path in paths.items() if path not in stored and any(map(path.is_relative_to, folders))]


def outputs_in(lock: bytes) -> list[dict[str, Any]]:
    return [out for _, out in select(read_yaml(lock, DVC_LOCK), "stages.*.outs.*")]


def locked_outputs(root: Path) -> list[dict[str, Any]]:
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


def check_clones_can_pull(root: Path, objects: Objects, archives: list[Path]) -> None:
    for archive in archives:
        if dvc_id(archive.read_bytes()) not in objects:
            raise Mismatch(f"it does not publish {archive.name}", file=GRAPH, fix="run `benchpin upgrade`")
    name, settings = _remote_of_clones(root)
    if not settings.get("url"):
        fix = "run `dvc remote add --default NAME URL`, without --local or --global, and commit that"
        raise BenchpinError("it names no default remote, so no clone could pull the data", file=DVC_CONFIG, fix=fix)
    if Path(os.path.normpath(settings["url"])).is_relative_to(
        git(root, "rev-parse", "--show-toplevel").removesuffix("\n")
    ):
        fix = f"run `dvc remote modify {name} url URL` with a place that others can reach, and commit that"
        raise Mismatch("its default remote lies inside this clone, so no other could pull", file=DVC_CONFIG, fix=fix)
    if not settings.get("verify"):
        fix = f"run `dvc remote modify {name} verify true`, and commit that"
        raise Mismatch("a clone's `dvc pull` would deliver a damaged object in silence", file=DVC_CONFIG, fix=fix)


def push_and_read_back(root: Path, objects: Objects) -> None:
    """Pushes, and makes sure that the remote gives, for every object, the very bytes of the work tree."""
    try:
        dvc(root, "push", "--run-cache")
    except BenchpinError as error:
        if "is corrupted" not in error.cause:  # A folder's listing is the one object that a push reads.
            raise
        _repair_remote(root, objects)
        dvc(root, "push", "--run-cache")
    _repair_remote(root, objects)
    _check_clones_get_it(root, objects)


def _remote_of_clones(root: Path) -> tuple[str, dict[str, Any]]:
    """Returns the name and the settings of the default remote, as git has them."""
    with _repository(root) as repository:
        committed = repository.config.validate(repository.config.read("repo"))
    name = committed["core"].get("remote", "").lower()
    return name, committed["remote"].get(name, {})


def _check_clones_get_it(root: Path, objects: Objects) -> None:
    """A maintainer may push through another address than clones read, such as a bucket's behind a web server."""
    _, settings = _remote_of_clones(root)
    with _repository(root) as repository:
        pushed_to = repository.config["remote"][repository.config["core"]["remote"].lower()]["url"]
        if pushed_to == settings["url"]:
            return
        repository.config["remote"]["as committed"] = settings
        if _not_delivered(repository.cloud.get_remote_odb("as committed"), objects):
            cause = f"the data went to {pushed_to}, and a clone pulls from {settings['url']}, which does not have it"
            raise Mismatch(cause, file=DVC_CONFIG, fix="name one storage there and in .dvc/config.local, and commit")


def _not_delivered(remote: Any, objects: Objects) -> list[str]:
    def is_delivered(oid: str) -> bool:
        try:
            return bool(remote.fs.cat_file(remote.oid_to_path(oid)) == objects[oid]())
        except FileNotFoundError:
            return False

    with ThreadPoolExecutor(8) as pool:
        return [oid for oid, is_there in zip(objects, pool.map(is_delivered, objects), strict=True) if not is_there]


def _repair_remote(root: Path, objects: Objects) -> None:
    with _repository(root) as repository:
        remote = repository.cloud.get_remote_odb()
        for oid in _not_delivered(remote, objects):
            notify(f"replacing the damaged or missing object {oid} on the remote")
            path = remote.oid_to_path(oid)
            if remote.fs.exists(path):
                remote.fs.remove(path)
            remote.fs.put_file(repository.cache.local.oid_to_path(oid), path)
            if _not_delivered(remote, {oid: objects[oid]}):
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


class Storage:
    """DVC's cache and default remote. The remote also holds files of ours, by name, beside DVC's objects."""

    def __init__(self, repository: Any) -> None:
        self._cache = repository.cache.local
        self._remote = repository.cloud.get_remote()

    def object(self, oid: str) -> bytes | None:
        """Returns None unless the cache or the remote has it undamaged."""
        cached = Path(self._cache.oid_to_path(oid))
        if cached.is_file() and dvc_id(data := cached.read_bytes()) == oid:
            return data
        fetched = self._get(self._remote.odb.oid_to_path(oid))
        return fetched if fetched is not None and dvc_id(fetched) == oid else None

    def has_pushed(self, oid: str) -> bool:
        return bool(self._remote.odb.exists(oid))

    def read(self, name: str) -> bytes | None:
        return self._get(self._path_of(name))

    def write(self, name: str, file: Path) -> None:
        path = self._path_of(name)
        self._remote.fs.makedirs(self._remote.fs.parent(path), exist_ok=True)
        self._remote.fs.put_file(str(file), path)
        if self.read(name) != file.read_bytes():
            raise Mismatch("the remote does not give back what was pushed", file=path, fix="check the remote")

    def _path_of(self, name: str) -> str:
        return str(self._remote.fs.join(self._remote.path, *name.split("/")))

    def _get(self, path: str) -> bytes | None:
        try:
            return bytes(self._remote.fs.cat_file(path))
        except FileNotFoundError:
            return None
        except Exception as error:  # Each kind of remote has its own.
            fix = "check the DVC remote, and its credentials"
            raise BenchpinError(f"it cannot be read: {error}", file=path, fix=fix) from None


@contextmanager
def storage(root: Path) -> Iterator[Storage]:
    with _repository(root) as repository:
        yield Storage(repository)


@contextmanager
def _repository(root: Path) -> Iterator[Any]:
    from dvc.exceptions import DvcException
    from dvc.repo import Repo

    try:
        with Repo(str(root.absolute())) as repository:
            yield repository
    except DvcException as error:
        raise BenchpinError(f"DVC failed: {error}", file=root.absolute(), fix="correct that, and try again") from None


DVC_CONFIG = ".dvc/config"
_REMOTE = re.compile(rb"""(?m)^(?P<header>\[['"]?remote .*?(?P<end>\r?\n))(?P<settings>(?:(?!\s*\[).*\n?)*)""")


def make_pulls_verify(root: Path) -> None:
    """Adds `verify = true` to each remote that does not set it, as text, so that the user's comments stay."""

    def with_the_setting(remote: re.Match[bytes]) -> bytes:
        if re.search(rb"(?m)^\s*verify\s*=", remote["settings"]):
            return remote[0]
        return remote["header"] + b"    verify = true" + remote["end"] + remote["settings"]

    path = root / DVC_CONFIG
    before = path.read_bytes() if path.is_file() else b""
    after = _REMOTE.sub(with_the_setting, before)
    if after != before:
        write_file(path, after)
        notify(f"set `verify = true` in {DVC_CONFIG}, so that `dvc pull` refuses a damaged object; commit it")
