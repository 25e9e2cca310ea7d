"""Finds the release that a name stands for: a path, a released version, or a git revision of the workspace."""

import io
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from benchpin.build.code_files import EXTENSIONS
from benchpin.build.data_root import DataRoot
from benchpin.build.plan import make_plan
from benchpin.build.records import BuildRecord, digests_of
from benchpin.build.registry import Registry
from benchpin.disk import under
from benchpin.errors import BenchpinError, Mismatch, notify, some
from benchpin.formats.manifest import Digest, digests
from benchpin.formats.names import Names
from benchpin.params import PARAMS_FILE, Params, parse_params
from benchpin.readers.json_format import read_json
from benchpin.release.archives.reading import read_archive
from benchpin.release.assemble import Candidate
from benchpin.release.model import Release, open_release
from benchpin.runtime.places import select
from benchpin.runtime.store import MANIFEST
from benchpin.sources.git_objects import LINK, SUBMODULE
from benchpin.verify.contents import check_contents
from benchpin.workspace import Workspace, builder_lock
from benchpin.workspace.freshness import is_fresh, read_builds, staged_release
from benchpin.workspace.patch_files import PATCHES, read_patches
from benchpin.workspace.tools import git, git_blob
from benchpin.workspace.versions import tags
from benchpin.workspace.versions.dvc_storage import DVC_LOCK, dvc_id, outputs_at, outputs_in
from benchpin.workspace.versions.withdrawals import Withdrawal, version_in, warn_if_withdrawn

NO_SOUND_COPY = "DVC has no sound copy of"


def find_release(name: str, root: Path) -> Release:
    path = Path(name)
    if not path.exists():
        return _named_revision(name, root)
    release = open_release(path, lenient=True)
    if not release.domains:
        fix = "name a data root, such as data/fixtures once a domain is built"
        raise BenchpinError("it holds no folders of fixtures", file=name, fix=fix)
    if release.optional_manifest:
        warn_if_withdrawn(release.manifest, [release.digest], path)
    home = path.resolve().parent.parent
    if path.resolve() == home / "data/fixtures" and (home / PARAMS_FILE).is_file():
        return fresh_part(Workspace(home), release)
    return release


def has_uncommitted_inputs(root: Path) -> bool:
    return bool(git(root, "status", "--porcelain", "--", PARAMS_FILE, PATCHES, EXTENSIONS, ok_codes=(0, 128)))


def _named_revision(name: str, root: Path) -> Release:
    version = version_in(name)
    if not (version and (root / PARAMS_FILE).is_file()):
        return _Revision(root, name).release()
    workspace = Workspace(root)
    artifact = name.rpartition("@")[0].rpartition("=")[2] or workspace.params.name
    tag = tags.released(root, artifact).get(version)
    if withdrawal := Withdrawal.of(version, tag):
        withdrawal.warn()
    if tag and tag.digest and artifact in tags.artifacts_of(workspace.params.name):
        return replace(tagged_release(workspace, tag, version), label=name)
    return replace(_Revision(root, tag.name if tag else name).release(), label=name)


def tagged_release(workspace: Workspace, tag: tags.Tag, version: str) -> Release:
    """Returns the tarball that DVC holds for a tag or, where that is missing or damaged, a rebuild from the tag."""
    if stored := _sound_tarball(workspace, tag, version):
        return replace(stored, label=version)
    notify(f"{tag.name}: DVC has no sound copy of it; building it from the tag")
    release = _Revision(workspace.root, tag.name).release(may_be_stored=False)
    if release.digest == tag.digest or release.content_digest == tag.content:  # That is proof, whoever built it.
        return replace(release, label=version, caveats=[])
    caveat = f"{NO_SOUND_COPY} {version}, and a rebuild from its tag does not give the digest that was tagged"
    return replace(release, label=version, caveats=[caveat])


def _sound_tarball(workspace: Workspace, tag: tags.Tag, version: str) -> Release | None:
    name = Names(workspace.params.name, version).tarball
    with outputs_at(workspace.root, tag.name) as read:
        data = read(f"data/dist/{name}")
    if data is None:
        return None
    try:
        release = open_release(read_archive(io.BytesIO(data), name), tag.name)
        is_sound = not check_contents(release).problems and release.digest == tag.digest
    except BenchpinError:
        return None
    return release if is_sound else None


def committed_release(root: Path, revision: str, label: str) -> Release:
    return replace(_Revision(root, revision).release(), label=label)


def params_at(root: Path, revision: str) -> Params | None:
    try:
        return parse_params(git_blob(root, f"{revision}:./{PARAMS_FILE}"))
    except BenchpinError:
        return None


class _Revision:
    """A git revision of a workspace."""

    def __init__(self, root: Path, name: str) -> None:
        self._root = root
        self._name = name
        self._commit = _commit_of(name, root)
        params = git_blob(root, f"{self._commit}:./{PARAMS_FILE}")
        self._params = parse_params(params, f"{name}:{PARAMS_FILE}")
        lock = self._read_or_empty(builder_lock.BUILDER_LOCK)
        self._pins = builder_lock.parse_pins(lock) if lock else {}

    def release(self, *, may_be_stored: bool = True) -> Release:
        """Returns what DVC holds, if that fits the revision's pins, recipes and code; and else a rebuild."""
        with TemporaryDirectory(prefix="benchpin-") as folder:
            has_links = self._check_out(EXTENSIONS, Path(folder))
            self._check_out(PATCHES, Path(folder))
            if builder := builder_lock.pinned_folder(self._pins):
                self._check_out(builder, Path(folder))
            if may_be_stored:
                stored = self._stored_release()
                if stored and is_fresh(stored.manifest, self._params, Path(folder), self._pins):
                    return stored
                notify(f"{self._name}: DVC has no build of it; building it from that revision's pins and extensions")
            return self._rebuild(Path(folder), has_links=has_links)

    def _stored_release(self) -> Release | None:
        with outputs_at(self._root, self._commit) as read:
            head = read(f"data/fixtures/{MANIFEST}")
            if not head:
                return None
            files = {MANIFEST: head}
            for _, part in select(read_json(head, f"{self._name}:{MANIFEST}"), "parts.*"):
                data = read(f"data/fixtures/{part}")
                if data is None:
                    return None
                files[part] = data
            for name, digest in Release(self._name, DataRoot(files)).manifest.files.items():
                data = read(f"data/fixtures/{name}")
                if data is None:
                    return None
                if Digest.of(data) != digest:  # DVC delivers a corrupt object without a word.
                    raise Mismatch("DVC's copy is corrupt", file=name, fix="remove it from DVC's cache or remote")
                files[name] = data
        return open_release(files, self._name)

    def _rebuild(self, folder: Path, *, has_links: bool) -> Release:
        registry = Registry(self._root, extensions_in=folder)
        domains = sorted(self._params.domains)
        plans = (make_plan(self._params, domain, registry, read_patches(folder, domain)) for domain in domains)
        candidate = Candidate.at_pins(self._params, plans, registry)
        release = candidate.release(self._name)
        if other := builder_lock.unpinned_code(release.manifest, self._pins, folder):
            cause = f"pins other code than built it again here ({some(other)})"
            release.caveats.append(f"{self._name} {cause}; `dvc fetch` it")
        locked = self._locked_build_records()
        for domain, build in candidate.built.items():
            if domain in locked:
                may_differ = locked[domain] != dvc_id(build.to_json())
            else:
                plugins = [code.name for code in build.record.code if code.package != EXTENSIONS]
                may_differ = not self._pins.keys() >= set(plugins) or (has_links and bool(build.record.code))
            if may_differ:
                cause = "was built again here, and may not be what it built"
                release.caveats.append(f"{self._name} {cause}; `dvc fetch` it")
        return release

    def _check_out(self, part: str, folder: Path) -> bool:
        """Returns whether there is a link in that part. Its target is not in the revision, so today's stands in."""
        has_links = False
        for entry in filter(None, git(self._root, "ls-tree", "-rz", self._commit, "--", part).split("\0")):
            mode, kind, oid, name = entry.split(None, 3)
            content = git_blob(self._root, oid) if kind == "blob" else b""
            path = under(folder, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            if mode in (LINK, SUBMODULE):
                has_links = True
                in_work_tree = under(self._root, name).absolute()
                path.symlink_to(in_work_tree.parent / content.decode() if content else in_work_tree)
            else:
                path.write_bytes(content)
        return has_links

    def _locked_build_records(self) -> dict[str, str]:
        """Returns DVC's id of each domain's build record, as the revision's `dvc.lock` has it."""
        outputs = outputs_in(self._read_or_empty(DVC_LOCK))
        return {Path(out["path"]).stem: out["md5"] for out in outputs if out["path"].startswith("data/receipts/")}

    def _read_or_empty(self, file: str) -> bytes:
        return git_blob(self._root, f"{self._commit}:./{file}", ok_codes=(0, 128))


def _commit_of(revision: str, root: Path) -> str:
    commit = _object_id(root, f"{revision}^{{commit}}")
    if not commit:
        raise BenchpinError("no such file, folder, release or git revision", file=revision, fix="check the spelling")
    return commit


def _object_id(root: Path, name: str) -> str:
    return git(root, "rev-parse", "--verify", "--quiet", "--end-of-options", name, ok_codes=(0, 1, 128)).strip()


def fresh_part(workspace: Workspace, on_disk: Release) -> Release:
    """Returns the folder as it is if its manifest is fresh, and else its fresh domains alone."""
    built: dict[str, BuildRecord] = {}
    errors: dict[str, BenchpinError] = {}
    for domain in workspace.domains:
        try:
            built |= read_builds(workspace, [domain])
        except BenchpinError as error:
            errors[domain] = error
    if not built:  # The folder may have been fetched without the build records.
        manifest = on_disk.optional_manifest
        has_records = any(workspace.build_record(domain).exists() for domain in workspace.domains)
        pins = workspace.builder_lock.read()
        if has_records or not (manifest and is_fresh(manifest, workspace.params, workspace.root, pins)):
            raise next(iter(errors.values()))
        return on_disk

    if not errors and _is_documented(workspace, built, on_disk):
        return on_disk
    fixtures = {name: data for domain in built for name, data in on_disk.files_of(domain).items()}
    release = Release(on_disk.label, DataRoot(fixtures, on_disk.label))
    if digests_of(built) == digests(fixtures):  # Edited files get no manifest.
        release = Candidate(workspace.params, built, fixtures, workspace.registry).release(on_disk.label)
    return replace(release, stale=errors.keys() & on_disk.domains, unbuilt=errors.keys() - on_disk.domains)


def _is_documented(workspace: Workspace, built: dict[str, BuildRecord], on_disk: Release) -> bool:
    fixtures = {name: on_disk.data.files.get(name, b"") for name in digests_of(built)}  # The diff shows a lost one.
    with suppress(BenchpinError):
        release = staged_release(workspace, Candidate(workspace.params, built, fixtures, workspace.registry))
        return release.data.files[MANIFEST] == on_disk.data.files.get(MANIFEST)
    return False
