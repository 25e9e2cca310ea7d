"""`benchpin release` and `benchpin sign`."""

import json
import re
from pathlib import Path

from benchpin.checking.revisions import released, side_of
from benchpin.disk import write_file
from benchpin.engine.toolbox import EXTENSIONS
from benchpin.errors import BenchpinError, Mismatch, some
from benchpin.params import PARAMS_FILE
from benchpin.release.attestation import render_statement, statement_name
from benchpin.release.contents import Release
from benchpin.release.packing import tarball_name, wheel_name
from benchpin.release.verify import verify
from benchpin.review.changes import Bump
from benchpin.review.diff import compare
from benchpin.workspace import Workspace
from benchpin.workspace.tools import dvc, git

ARTIFACTS = ("eval-fixtures", "eval-fixtures-wheel")
Version = tuple[int, ...]


def release(workspace: Workspace) -> list[str]:
    """Gives the tags. Every step may be repeated, so a second run finishes what a failure left."""
    root, version = workspace.root, workspace.params.version
    if dirty := git(root, "status", "--porcelain", "--untracked-files=all").splitlines():
        cause = f"the workspace has uncommitted changes: {some(line[3:] for line in dirty)}"
        raise Mismatch(cause, fix="commit them, dvc.lock too")
    if stale := json.loads(dvc(root, "status", "--json") or "{}"):
        raise Mismatch(f"the workspace is stale: {some(stale)}", fix="run `dvc repro`, and commit dvc.lock")
    new = _verified_archives(workspace)[0]
    earlier = _released_versions(root)
    tags = [f"{artifact}@v{version}" for artifact in ARTIFACTS]
    existing = git(root, "tag", "--list", *tags).split()
    for tag in existing:
        if _digest_in(root, tag) != new.digest:
            cause = f"version {version} was already released with other bytes, as {tag}"
            raise Mismatch(cause, file=PARAMS_FILE, fix="raise `version`, run `dvc repro`, and commit")
    if earlier and not existing:
        _check_bump(workspace, new, max(earlier))
    dvc(root, "push", "--run-cache")  # Before the tags, so that none ever points at data that is not there.
    for tag in (tag for tag in tags if tag not in existing):
        git(root, "tag", "--annotate", tag, "--message", f"eval-fixtures {version}\n\nmanifest-sha256: {new.digest}")
    return tags


def sign(workspace: Workspace, key: Path) -> Path:
    from benchpin.release import signing

    _check_key_stays_out(workspace, key.resolve())
    version = workspace.params.version
    tarball, _ = _verified_archives(workspace)
    archives = {name: workspace.output(workspace.dist / name) for name in (tarball_name(version), wheel_name(version))}
    statement = workspace.dist / statement_name(version)
    if workspace.output(statement) != render_statement(tarball.manifest(), tarball.digest, archives):
        raise workspace.stale(statement)
    envelope = workspace.dist / signing.envelope_name(version)
    write_file(envelope, signing.sign(statement.read_bytes(), key))
    return envelope


def _verified_archives(workspace: Workspace) -> list[Release]:
    archives = []
    for name in (tarball_name(workspace.params.version), wheel_name(workspace.params.version)):
        workspace.output(workspace.dist / name)
        archives.append(Release.open(workspace.dist / name))
        for file, message in verify(archives[-1]).problems:
            raise Mismatch(message, file=workspace.dist / name, place=file, fix="run `dvc repro --force`")
    return archives


def _released_versions(root: Path) -> list[Version]:
    tags = git(root, "tag", "--list", f"{ARTIFACTS[0]}@v*")
    return [tuple(map(int, found)) for found in re.findall(r"(?m)@v(\d+)\.(\d+)\.(\d+)$", tags)]


def _digest_in(root: Path, tag: str) -> str | None:
    message = git(root, "for-each-ref", "--format=%(objecttype) %(contents)", f"refs/tags/{tag}")
    found = re.search(r"manifest-sha256: ([0-9a-f]{64})", message) if message.startswith("tag ") else None
    return found[1] if found else None


def _check_bump(workspace: Workspace, new: Release, last: Version) -> None:
    version, last_text = workspace.params.version, ".".join(map(str, last))
    tag = f"{ARTIFACTS[0]}@v{last_text}"
    old = released(workspace, tag, last_text)
    if old is None or old.digest != _digest_in(workspace.root, tag) or verify(old).problems:
        cause = "the last release cannot be had whole, so the change since cannot be judged"
        raise BenchpinError(cause, file=tag, fix="check the DVC remote, and run `dvc fetch --all-tags`")
    needed = compare(side_of(old), side_of(new), workspace.toolbox).bump
    major, minor, patch = last
    least: dict[Bump, Version] = {"major": (major + 1, 0, 0), "minor": (major, minor + 1, 0)}
    lowest = least.get(needed, (major, minor, patch + 1))
    if tuple(map(int, version.split("."))) < lowest:
        raise Mismatch(
            f"version {version} understates the change since {last_text}, which is {needed}",
            file=PARAMS_FILE,
            fix=f'set `version: "{".".join(map(str, lowest))}"`; `benchpin diff {tag} data/fixtures` shows why',
        )


def _check_key_stays_out(workspace: Workspace, key: Path) -> None:
    root = workspace.root.resolve()
    if key.is_relative_to(root):
        in_dvc = any(key.is_relative_to(root / folder) for folder in (workspace.data.name, EXTENSIONS, "pipeline"))
        if in_dvc or not git(root, "check-ignore", str(key), fine=(0, 1, 128)):
            raise BenchpinError("git or DVC could pick the key up from here", file=key, fix="keep it elsewhere")
