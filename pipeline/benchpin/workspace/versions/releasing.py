"""`benchpin release` and `benchpin sign`: both check the published archives first."""

from pathlib import Path

from benchpin.build.code_files import EXTENSIONS
from benchpin.diff.compare import compare
from benchpin.disk import write_file
from benchpin.errors import BenchpinError, Mismatch, notify, some
from benchpin.params import PARAMS_FILE
from benchpin.readers.json_format import read_json
from benchpin.release.attestation import render_statement
from benchpin.release.model import Release
from benchpin.release.opening import open_release
from benchpin.runtime.places import value_at
from benchpin.runtime.store import MANIFEST
from benchpin.verify.contents import check_contents
from benchpin.verify.run import Options, verify
from benchpin.workspace import Workspace, graph
from benchpin.workspace.freshness import REPRO, read_output, require_fresh
from benchpin.workspace.outputs import read_release
from benchpin.workspace.tools import git
from benchpin.workspace.versions import dvc_storage, tags
from benchpin.workspace.versions.ignored_files import check_none_is_ignored
from benchpin.workspace.versions.revisions import released_tarball

_ONLY_CARRIED_FILES = f"let your steps read only files in {EXTENSIONS}/ that are not named like secrets"


def release(workspace: Workspace) -> list[str]:
    """Pushes the data and returns the tags. Every step may be repeated, so a second run finishes a failed one."""
    root = workspace.root
    name, version = workspace.names
    if dirty := git(root, "status", "--porcelain", "--untracked-files=all", "--", ".").splitlines():
        cause = f"the workspace has uncommitted changes: {some(line[len('?? ') :] for line in dirty)}"
        raise Mismatch(cause, fix="commit them, dvc.lock too")
    new = _published_tarball(workspace)
    check_none_is_ignored(root, new.current_manifest)
    earlier = tags.released(root, name)
    if version in earlier and earlier[version].digest != new.digest:
        cause = f"version {version} was already released with other bytes, as {earlier[version].name}"
        raise Mismatch(cause, file=PARAMS_FILE, fix="raise `version`, run `dvc repro`, and commit")
    objects = dvc_storage.locked_objects(root)
    dvc_storage.repair_cache(root, objects)
    if stages := dvc_storage.stages_missing_from_lock(root):
        raise Mismatch(f"the workspace is stale: {some(stages)}", fix=f"{REPRO}, and commit dvc.lock")
    _verify_archives(workspace, new)
    message = f"{name} {version}\n\nmanifest-sha256: {new.digest}"
    if earlier and version not in earlier:
        message += f"\n\n{_check_bump(workspace, new, earlier)}"
    # Before the tags, so that none ever points at data that is not there.
    dvc_storage.push_and_read_back(root, objects, [workspace.dist / archive for archive in workspace.names.archives])
    artifacts = [
        artifact for artifact in graph.artifacts(root) if artifact in (name, f"{name}-wheel", f"{name}-sources")
    ]
    return [_tag(root, artifact, version, message) for artifact in artifacts]


def sign(workspace: Workspace, key: Path) -> Path:
    """Signs the attestation, and returns the path of the envelope."""
    from benchpin.release import signatures

    _check_key_stays_out(workspace, key.resolve())
    tarball = _published_tarball(workspace)
    _verify_archives(workspace, tarball)
    archives = {name: read_output(workspace.dist / name) for name in workspace.names.archives}
    path = workspace.dist / workspace.names.statement
    statement = read_output(path)
    # It may have been published on another machine, with other libraries.
    libraries = value_at(read_json(statement, str(path)), "predicate.runDetails.builder.version")
    libraries = libraries if isinstance(libraries, dict) else {}
    expected = render_statement(tarball.current_manifest, tarball.digest, archives, libraries)
    require_fresh(workspace, path, statement, expected)
    envelope = workspace.dist / workspace.names.envelope
    write_file(envelope, signatures.sign(statement, key))
    return envelope


def _published_tarball(workspace: Workspace) -> Release:
    path = workspace.dist / workspace.names.tarball
    try:
        current = read_release(workspace)
        read_output(path)
        tarball = open_release(path)
        require_fresh(workspace, path, tarball.data.files.get(MANIFEST), current.data.files[MANIFEST])
    except BenchpinError as error:
        raise Mismatch(f"the workspace is stale: {error.summary}", fix=f"{error.fix}, and commit dvc.lock") from None
    return tarball


def _verify_archives(workspace: Workspace, tarball: Release) -> None:
    """Rebuilds the wheel from the sources. The tarball then needs only to match the same manifest."""
    names = workspace.names
    dist = workspace.dist
    for name in names.archives:
        read_output(dist / name)
    options = Options(sources=dist / names.sources, allow_code=True, workspace=workspace.root)
    verdicts = {
        names.wheel: verify(open_release(dist / names.wheel), dist / names.wheel, options),
        names.tarball: check_contents(tarball, check_schemas=False),
    }
    for name, verdict in verdicts.items():
        require_fresh(workspace, dist / name, verdict.digest, tarball.digest)
        if verdict.problems:
            file, message = verdict.problems[0]
            fix = f"run `dvc repro --force`; if it stays, and a step of yours makes that file, {_ONLY_CARRIED_FILES}"
            raise Mismatch(message, file=dist / name, place=file, fix=fix)
        if verdict.is_inconclusive:
            notify(f"warning: auditors cannot prove all of {name}: {verdict.limits[-1]}; {_ONLY_CARRIED_FILES}")


def _check_bump(workspace: Workspace, new: Release, earlier: dict[str, tags.Tag]) -> str:
    """Checks that the version was raised by as much as the diff says, and returns what that says of scores."""
    version = workspace.params.version
    last = max(earlier, key=_numbers)
    old = released_tarball(workspace, earlier[last].name, last)
    if old is None or old.digest != earlier[last].digest or check_contents(old).problems:
        cause = "the last release is missing or damaged, so the change since cannot be judged"
        raise BenchpinError(cause, file=earlier[last].name, fix="check the DVC remote, and run `dvc fetch --all-tags`")
    diff = compare(old, new, workspace.registry)
    major, minor, patch = _numbers(last)
    lowest = f"{major}.{minor}.{patch + 1}"
    if diff.bump == "major":
        lowest = f"{major + 1}.0.0"
    elif diff.bump == "minor":
        lowest = f"{major}.{minor + 1}.0"
    if _numbers(version) < _numbers(lowest):
        cause = f"version {version} understates the change since {last}, which is {diff.bump}"
        fix = f'set `version: "{lowest}"`; `benchpin diff v{last} data/fixtures` shows why'
        raise Mismatch(cause, file=PARAMS_FILE, fix=fix)
    if diff.scores_compare is None:
        notify(f"warning: {diff.verdict} `benchpin diff v{last} data/fixtures` says more.")
    return f"Since {last}: {diff.bump}. {diff.verdict}"


def _numbers(version: str) -> tuple[int, ...]:
    return tuple(map(int, version.split(".")))


def _tag(root: Path, artifact: str, version: str, message: str) -> str:
    if existing := tags.released(root, artifact).get(version):
        return existing.name
    name = tags.tag_name(root, artifact, version)
    git(root, "tag", "--annotate", name, "--message", message)
    return name


def _check_key_stays_out(workspace: Workspace, key: Path) -> None:
    root = workspace.root.resolve()
    if key.is_relative_to(root):
        in_dvc = any(key.is_relative_to(root / folder) for folder in (workspace.data.name, EXTENSIONS, "pipeline"))
        if in_dvc or not git(root, "check-ignore", str(key), ok_codes=(0, 1, 128)):
            raise BenchpinError("git or DVC could pick the key up from here", file=key, fix="keep it elsewhere")
