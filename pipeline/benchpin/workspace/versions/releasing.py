"""`benchpin release` and `benchpin sign`."""

import json
from pathlib import Path

from benchpin.build.code_files import EXTENSIONS
from benchpin.diff.changes import Bump
from benchpin.diff.compare import compare
from benchpin.disk import write_file
from benchpin.errors import BenchpinError, Mismatch, notify, some
from benchpin.formats.v2 import Manifest
from benchpin.params import PARAMS_FILE
from benchpin.readers.json_format import read_json
from benchpin.release.attestation import render_statement
from benchpin.release.model import Release
from benchpin.runtime.places import value_at
from benchpin.runtime.store import MANIFEST
from benchpin.stages.document import documented
from benchpin.verify.contents import verify
from benchpin.verify.run import Inputs, verify_fully
from benchpin.workspace import REPRO, Workspace, graph
from benchpin.workspace.tools import dvc, git
from benchpin.workspace.versions import dvc_storage as storage
from benchpin.workspace.versions import tags
from benchpin.workspace.versions.ignored_files import check_none_is_ignored
from benchpin.workspace.versions.revisions import edition_of, released

_ONLY_CARRIED_FILES = f"let your steps read only files in {EXTENSIONS}/ that are not named like secrets"


def release(workspace: Workspace) -> list[str]:
    """Gives the tags. Every step may be repeated, so a second run finishes what a failure left."""
    root = workspace.root
    (name, version) = workspace.names
    if dirty := git(root, "status", "--porcelain", "--untracked-files=all", "--", ".").splitlines():
        cause = f"the workspace has uncommitted changes: {some(line[3:] for line in dirty)}"
        raise Mismatch(cause, fix="commit them, dvc.lock too")
    manifest, new = _current_release(workspace)
    check_none_is_ignored(root, manifest)
    earlier = tags.released(root, name)
    if version in earlier and earlier[version].digest != new.digest:
        cause = f"version {version} was already released with other bytes, as {earlier[version].name}"
        raise Mismatch(cause, file=PARAMS_FILE, fix="raise `version`, run `dvc repro`, and commit")
    objects = storage.locked_objects(root)
    storage.mend_cache(root, objects)
    status = json.loads(dvc(root, "status", "--json") or "{}")
    if stale := [stage for stage, reasons in status.items() if reasons != ["always changed"]]:  # As in 0.2's graph.
        raise Mismatch(f"the workspace is stale: {some(stale)}", fix=f"{REPRO}, and commit dvc.lock")
    _verify_archives(workspace, new)
    message = f"{name} {version}\n\nmanifest-sha256: {new.digest}"
    if earlier and version not in earlier:
        message += f"\n\n{_check_bump(workspace, new, earlier)}"
    # Before the tags, so that none ever points at data that is not there.
    storage.push_and_read_back(root, objects, [workspace.dist / each for each in workspace.names.archives])
    made = []
    for artifact in (each for each in graph.artifacts(root) if each in (name, f"{name}-wheel", f"{name}-sources")):
        existing = tags.released(root, artifact).get(version)
        made.append(existing.name if existing else tags.tag_name(root, artifact, version))
        if existing is None:
            git(root, "tag", "--annotate", made[-1], "--message", message)
    return made


def sign(workspace: Workspace, key: Path) -> Path:
    from benchpin.verify import signatures as signing

    _check_key_stays_out(workspace, key.resolve())
    manifest, tarball = _current_release(workspace)
    _verify_archives(workspace, tarball)
    archives = {name: workspace.output(workspace.dist / name) for name in workspace.names.archives}
    path = workspace.dist / workspace.names.statement
    statement = workspace.output(path)
    # It may have been published on another machine, with other libraries.
    libraries = value_at(read_json(statement, str(path)), "predicate.runDetails.builder.version")
    if not isinstance(libraries, dict) or statement != render_statement(manifest, tarball.digest, archives, libraries):
        raise workspace.stale(path)
    envelope = workspace.dist / workspace.names.envelope
    write_file(envelope, signing.sign(statement, key))
    return envelope


def _current_release(workspace: Workspace) -> tuple[Manifest, Release]:
    path = workspace.dist / workspace.names.tarball
    try:
        current = documented(workspace)
        workspace.output(path)
        tarball = Release.open(path)
        if tarball.tree.files.get(MANIFEST) != current.tree.files[MANIFEST]:
            raise workspace.stale(path)
    except BenchpinError as error:
        raise Mismatch(f"the workspace is stale: {error.summary}", fix=f"{error.fix}, and commit dvc.lock") from None
    return current.manifest, tarball


def _verify_archives(workspace: Workspace, tarball: Release) -> None:
    """The wheel is rebuilt from the sources. The tarball then needs only to match the same manifest."""
    names = workspace.names
    dist = workspace.dist
    for name in names.archives:
        workspace.output(dist / name)
    wheel = Release.open(dist / names.wheel)
    verdicts = {
        names.wheel: verify_fully(wheel, Inputs(dist / names.sources, workspace.root, allow_code=True)),
        names.tarball: verify(tarball, check_schemas=False),
    }
    for name, verdict in verdicts.items():
        if verdict.digest != tarball.digest:
            raise workspace.stale(dist / name)
        if verdict.problems:
            file, message = verdict.problems[0]
            fix = f"run `dvc repro --force`; if it stays, and a step of yours makes that file, {_ONLY_CARRIED_FILES}"
            raise Mismatch(message, file=dist / name, place=file, fix=fix)
        if verdict.is_unsettled:
            notify(f"warning: auditors cannot prove all of {name}: {verdict.limits[-1]}; {_ONLY_CARRIED_FILES}")


def _numbers(version: str) -> tuple[int, ...]:
    return tuple(map(int, version.split(".")))


def _check_bump(workspace: Workspace, new: Release, earlier: dict[str, tags.Tag]) -> str:
    """Gives what the diff says of scores."""
    version = workspace.params.version
    last = max(earlier, key=_numbers)
    old = released(workspace, earlier[last].name, last)
    if old is None or old.digest != earlier[last].digest or verify(old).problems:
        cause = "the last release cannot be had whole, so the change since cannot be judged"
        raise BenchpinError(cause, file=earlier[last].name, fix="check the DVC remote, and run `dvc fetch --all-tags`")
    diff = compare(edition_of(old), edition_of(new), workspace.registry)
    major, minor, patch = _numbers(last)
    least: dict[Bump, tuple[int, ...]] = {"major": (major + 1, 0, 0), "minor": (major, minor + 1, 0)}
    lowest = least.get(diff.bump, (major, minor, patch + 1))
    if _numbers(version) < lowest:
        raise Mismatch(
            f"version {version} understates the change since {last}, which is {diff.bump}",
            file=PARAMS_FILE,
            fix=f'set `version: "{".".join(map(str, lowest))}"`; `benchpin diff v{last} data/fixtures` shows why',
        )
    if diff.scores_compare is None:
        notify(f"warning: {diff.verdict} `benchpin diff v{last} data/fixtures` says more.")
    return f"Since {last}: {diff.bump}. {diff.verdict}"


def _check_key_stays_out(workspace: Workspace, key: Path) -> None:
    root = workspace.root.resolve()
    if key.is_relative_to(root):
        in_dvc = any(key.is_relative_to(root / folder) for folder in (workspace.data.name, EXTENSIONS, "pipeline"))
        if in_dvc or not git(root, "check-ignore", str(key), ok_codes=(0, 1, 128)):
            raise BenchpinError("git or DVC could pick the key up from here", file=key, fix="keep it elsewhere")
