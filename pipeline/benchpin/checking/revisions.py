"""Opens one side of a diff: a release, a folder of fixtures, or a git revision of the workspace."""

import io
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from benchpin.checking.rebuild import rebuild
from benchpin.errors import BenchpinError, Mismatch
from benchpin.params import PARAMS_FILE, parse_params
from benchpin.provenance.receipts import Built, Digest, SourceRecord
from benchpin.provenance.tree import Tree
from benchpin.release.archives import read_archive
from benchpin.release.contents import Release
from benchpin.release.packing import tarball_name
from benchpin.review.diff import Edition
from benchpin.workspace import Workspace
from benchpin.workspace.tools import git


def open_side(name: str, root: Path) -> Edition:
    if not Path(name).exists():
        return _revision(name, root)
    side = side_of(Release.open_for_review(Path(name)))
    if not side.domains:
        raise BenchpinError(
            "it holds no folders of fixtures", file=name, fix="name a data root, such as data/fixtures"
        )
    return side


def side_of(release: Release) -> Edition:
    manifest = release.tree.typed_manifest()
    return Edition(release.label, release.tree, manifest.sources if manifest else {}, manifest)


def released(workspace: Workspace, tag: str, version: str) -> Release | None:
    """The tarball that DVC holds for a tag, if it can be had."""
    with _dvc_outputs(workspace, tag) as read:
        data = read(workspace.dist / tarball_name(version))
    return None if data is None else Release.of(read_archive(io.BytesIO(data), tarball_name(version)), tag)


def _revision(revision: str, root: Path) -> Edition:
    """What DVC holds for the revision where that fits its pins and recipes; else a rebuild from those."""
    lookup = ("rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")
    commit = git(root, *lookup, fine=(0, 1, 128)).strip()
    if not commit:
        raise BenchpinError("no such file, folder or git revision", file=revision, fix="check the spelling")
    params = parse_params(git(root, "show", f"{commit}:./{PARAMS_FILE}").encode(), f"{revision}:{PARAMS_FILE}")
    workspace = Workspace(root, params)
    files: dict[str, bytes] = {}
    sources: dict[str, SourceRecord] = {}
    with _dvc_outputs(workspace, commit) as read:
        for domain in workspace.domains:
            built, own = _stored_build(workspace, domain, read) or _rebuilt(workspace, domain, revision)
            files |= own
            sources |= {name: evidence.source for name, evidence in built.evidence.items()}
    return Edition(revision, Tree(files, revision), sources, None)


def _stored_build(
    workspace: Workspace, domain: str, read: Callable[[Path], bytes | None]
) -> tuple[Built, dict[str, bytes]] | None:
    receipt = read(workspace.receipt(domain))
    built = receipt and Built.from_json(receipt, f"the receipts of {domain}", "run `dvc pull` again")
    if not built or not workspace.is_current(domain, built):
        return None
    files = {}
    for name, digest in built.files.items():
        data = read(workspace.fixtures / name)
        if data is None:
            return None
        if Digest.of(data) != digest:  # DVC delivers a corrupt object without a word.
            raise Mismatch("DVC's copy is corrupt", file=name, fix="remove it from DVC's cache or remote")
        files[name] = data
    return built, files


def _rebuilt(workspace: Workspace, domain: str, revision: str) -> tuple[Built, dict[str, bytes]]:
    print(f"{revision}: DVC has no build of {domain}; building it from that revision's pins", file=sys.stderr)
    for source in workspace.params.sources.values():
        source.ref = None  # An old pin's branch has moved on, and that is no fault of the old pin.
    return rebuild(workspace.plan(domain))


@contextmanager
def _dvc_outputs(workspace: Workspace, revision: str) -> Iterator[Callable[[Path], bytes | None]]:
    from dvc.api import DVCFileSystem

    outputs = DVCFileSystem(str(workspace.root.absolute()), rev=revision)

    def read(path: Path) -> bytes | None:
        try:
            return bytes(outputs.read_bytes("/" + path.relative_to(workspace.root).as_posix()))
        except Exception:  # Not in the lock, the cache or the remote. Each kind of remote has its own errors.
            return None

    try:
        yield read
    finally:
        outputs.close()
