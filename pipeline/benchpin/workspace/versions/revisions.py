"""Opens one side of a diff: a release, a folder of fixtures, or a git revision of the workspace."""

import io
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from benchpin.build.code_files import EXTENSIONS
from benchpin.build.data_root import DataRoot
from benchpin.build.domain import pull_and_build
from benchpin.build.plan import make_plan
from benchpin.build.registry import Registry
from benchpin.diff.sides import Edition
from benchpin.disk import under
from benchpin.errors import BenchpinError, Mismatch, notify, some
from benchpin.formats import v1, v3
from benchpin.params import PARAMS_FILE, parse_params
from benchpin.readers.json_format import read_json
from benchpin.readers.yaml_format import read_yaml
from benchpin.release.archives.reading import read_archive
from benchpin.release.model import Release
from benchpin.release.names import Names
from benchpin.runtime.places import select
from benchpin.runtime.store import MANIFEST
from benchpin.workspace import Workspace
from benchpin.workspace.builder_lock import (
    BUILDER_LOCK,
    Pins,
    other_than_pinned,
    parse_pins,
    pinned_builder,
    pinned_folder,
)
from benchpin.workspace.own_build import completed, fresh_part, is_built_from
from benchpin.workspace.tools import git, git_bytes
from benchpin.workspace.versions import tags
from benchpin.workspace.versions.dvc_storage import dvc_id

_Read = Callable[[Path], bytes | None]


def open_edition(name: str, root: Path) -> Edition:
    path = Path(name)
    if not path.exists():
        return _revision(name, root)
    edition = edition_of(Release.open_for_review(path))
    if not edition.domains:
        raise BenchpinError(
            "it holds no folders of fixtures", file=name, fix="name a data root, such as data/fixtures"
        )
    home = path.resolve().parent.parent
    if path.resolve().parts[-2:] == ("data", "fixtures") and (home / PARAMS_FILE).is_file():
        return fresh_part(Workspace(home), edition)
    return edition


def edition_of(release: Release) -> Edition:
    return Edition(release.label, release.tree, release.code)


def released(workspace: Workspace, tag: str, version: str) -> Release | None:
    """The tarball that DVC holds for a tag, if it can be had."""
    name = Names(workspace.params.name, version).tarball
    with _dvc_outputs(workspace.root, tag) as read:
        data = read(Path("data/dist", name))
    return None if data is None else Release.of(read_archive(io.BytesIO(data), name), tag)


def _revision(revision: str, root: Path) -> Edition:
    """What DVC holds for the revision where that fits its pins, recipes and code; else a rebuild from those."""
    commit = _commit_of(revision, root)
    params = parse_params(git_bytes(root, "show", f"{commit}:./{PARAMS_FILE}"), f"{revision}:{PARAMS_FILE}")
    pins = _pins_at(root, commit)
    with TemporaryDirectory(prefix="benchpin-") as folder:
        has_outside_links = _check_out_extensions(root, commit, Path(folder))
        registry = Registry(root, extensions_in=Path(folder))
        with _dvc_outputs(root, commit) as read:
            tree = _stored(read, revision)
        manifest = tree and tree.typed_manifest
        is_its_build = manifest and is_built_from(manifest, params, registry)
        if tree and manifest and is_its_build and not _other_code(root, commit, pins, manifest):
            return Edition(revision, tree)
        notify(f"{revision}: DVC has no build of it; building it from that revision's pins and extensions")
        built = {}
        files: dict[str, bytes] = {}
        for domain in sorted(params.domains):
            built[domain], own = pull_and_build(make_plan(params, domain, registry), check_refs=False)
            files |= own
        edition = Edition(revision, DataRoot(completed(params, built, files, registry), revision))
    if edition.manifest and (other := _other_code(root, commit, pins, edition.manifest)):
        edition.doubts.append(f"{revision} pins other code than built it again here ({some(other)}); `dvc fetch` it")
    locked = _locked_receipts(root, commit)
    for domain, each in built.items():
        is_as_locked = locked.get(domain) == dvc_id(each.to_json())
        unpinned = [code for code in each.record.code if code.package != EXTENSIONS and code.name not in pins]
        has_unknown_code = unpinned or (has_outside_links and each.record.code)
        if not is_as_locked and (domain in locked or has_unknown_code):
            edition.doubts.append(f"{revision} was built again here, and may not be what it built; `dvc fetch` it")
    return edition


def _pins_at(root: Path, commit: str) -> Pins:
    data = git_bytes(root, "show", f"{commit}:./{BUILDER_LOCK}", ok_codes=(0, 128))
    return parse_pins(data) if data else {}


def _other_code(root: Path, commit: str, pins: Pins, manifest: v1.Manifest) -> list[str]:
    """The names of the code that made a build, and is not what the revision pins."""
    if not pins:
        return []
    if not isinstance(manifest, v3.Manifest):
        return ["benchpin"]
    if folder := pinned_folder(pins):
        tree = git(root, "rev-parse", "--verify", "--quiet", f"{commit}:./{folder}", ok_codes=(0, 1, 128)).strip()
        is_its_builder = manifest.builder_tree == tree
    else:
        is_its_builder = manifest.builder_sha256 == pinned_builder(pins)
    others = other_than_pinned(pins, (code for domain in manifest.domains.values() for code in domain.code))
    return others if is_its_builder else ["benchpin", *others]


def _commit_of(revision: str, root: Path) -> str:
    name = revision
    if (found := re.fullmatch(r"(?:(.+)@)?v(\d+\.\d+\.\d+)", revision)) and (root / PARAMS_FILE).is_file():
        tag = tags.released(root, found[1] or Workspace(root).params.name).get(found[2])
        name = tag.name if tag else revision
    lookup = ("rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}")
    commit = git(root, *lookup, ok_codes=(0, 1, 128)).strip()
    if not commit:
        raise BenchpinError("no such file, folder, release or git revision", file=revision, fix="check the spelling")
    return commit


def _check_out_extensions(root: Path, commit: str, folder: Path) -> bool:
    """Gives whether it holds a link. What a link leads to is not in the revision, so today's files stand in."""
    has_links = False
    for entry in filter(None, git(root, "ls-tree", "-rz", commit, "--", EXTENSIONS).split("\0")):
        mode, kind, oid, name = entry.split(None, 3)
        path = under(folder, name)
        content = git_bytes(root, "cat-file", "blob", oid) if kind == "blob" else b""
        path.parent.mkdir(parents=True, exist_ok=True)
        if mode in ("120000", "160000"):
            has_links = True
            here = under(root, name).absolute()
            path.symlink_to(here.parent / content.decode() if content else here)
        else:
            path.write_bytes(content)
    return has_links


def _stored(read: _Read, label: str) -> DataRoot | None:
    fixtures = Path("data/fixtures")
    files = {MANIFEST: read(fixtures / MANIFEST) or b""}
    if not files[MANIFEST]:
        return None
    for _, part in select(read_json(files[MANIFEST], f"{label}:{MANIFEST}"), "parts.*"):
        files[part] = read(fixtures / part) or b""
    manifest = DataRoot(files).typed_manifest
    for name, digest in manifest.files.items() if manifest else []:
        data = read(fixtures / name)
        if data is None:
            return None
        if v1.Digest.of(data) != digest:  # DVC delivers a corrupt object without a word.
            raise Mismatch("DVC's copy is corrupt", file=name, fix="remove it from DVC's cache or remote")
        files[name] = data
    return DataRoot(files, label)


def _locked_receipts(root: Path, commit: str) -> dict[str, str]:
    lock = read_yaml(git_bytes(root, "show", f"{commit}:./dvc.lock", ok_codes=(0, 128)), "dvc.lock")
    outs = (out for _, out in select(lock, "stages.*.outs.*") if out["path"].startswith("data/receipts/"))
    return {Path(out["path"]).stem: out["md5"] for out in outs}


@contextmanager
def _dvc_outputs(root: Path, revision: str) -> Iterator[_Read]:
    """Gives a reader of paths in the workspace."""
    from dvc.api import DVCFileSystem

    folder = tags.folder_in_repository(root)
    top = git(root, "rev-parse", "--show-toplevel").strip()
    outputs = DVCFileSystem(top, rev=revision, subrepos=bool(folder))

    def read(path: Path) -> bytes | None:
        try:
            return bytes(outputs.read_bytes(Path("/", folder, path).as_posix()))
        except Exception:  # Not in the lock, the cache or the remote. Each kind of remote has its own errors.
            return None

    try:
        yield read
    finally:
        outputs.close()
