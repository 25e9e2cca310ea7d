"""Implements `benchpin propose`: one branch and one pull request for each source that is outdated."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal, NamedTuple

from benchpin.errors import BenchpinError, Mismatch, some
from benchpin.params import PARAMS_FILE
from benchpin.upkeep import summary
from benchpin.upkeep.bump import Bump, bump
from benchpin.upkeep.newest import Pin
from benchpin.upkeep.outdated import News
from benchpin.workspace.builder_lock import BUILDER_LOCK
from benchpin.workspace.fixtures_lock import LOCK
from benchpin.workspace.graph import GRAPH
from benchpin.workspace.patch_files import PATCHES
from benchpin.workspace.tools import gh, git
from benchpin.workspace.versions.dvc_storage import DVC_CONFIG, DVC_LOCK, locked_outputs
from benchpin.workspace.versions.tags import folder_in_refs

Action = Literal["opened", "updated", "unchanged", "declined"]

_REMOTE = "origin"
_EMAIL = "benchpin@invalid"
"""It tells our commits from a person's, which are never overwritten."""
_IDENTITY = {
    "GIT_AUTHOR_NAME": "benchpin",
    "GIT_AUTHOR_EMAIL": _EMAIL,
    "GIT_COMMITTER_NAME": "benchpin",
    "GIT_COMMITTER_EMAIL": _EMAIL,
}
_DECISIVE = (PARAMS_FILE, LOCK, BUILDER_LOCK, GRAPH, PATCHES)
"""`dvc.lock` is not among them, since it changes with the versions of the runner's libraries."""


def propose(root: Path, found: Mapping[str, News]) -> Iterator[tuple[str, Action | BenchpinError]]:
    """Yields what was done for each source that is due. One that fails does not stop the others."""
    due = {name: news.latest for name, news in found.items() if news.is_due and news.latest}
    base = git(root, "branch", "--show-current").strip()
    if not base:  # Also with nothing due, since a killed run may have moved the pin.
        cause = "no branch is checked out, as after a `propose` that was interrupted"
        fix = "run `git stash`, and `git switch` to the branch that the pull requests are for; then run this again"
        raise BenchpinError(cause, fix=fix)
    if due:
        _check_is_clean(root)
    for name, pin in due.items():
        try:
            action: Action | BenchpinError = _propose(root, base, name, pin)
        except BenchpinError as error:
            action = error
        yield name, action


def _check_is_clean(root: Path) -> None:
    if changed := git(root, "status", "--porcelain", "--untracked-files=normal").splitlines():
        cause = f"there are uncommitted changes: {some(line[3:] for line in changed)}"
        raise Mismatch(cause, fix="commit them, or have git ignore them: this command switches branches")


def _propose(root: Path, base: str, name: str, pin: Pin) -> Action:
    branch = "/".join(filter(None, ["benchpin", folder_in_refs(root), name]))
    pulls = of_branch(root, branch)
    pull = next((each for each in pulls if each.is_open), None)
    if pull is None and any(_mark(pin) in each.body for each in pulls):
        return "declined"
    tip = _fetch(root, branch)
    base_commit = git(root, "rev-parse", "HEAD").strip()
    is_in_use = tip and (pull or not pulls) and _has_commits_of_others(root, base_commit, tip)
    if is_in_use and git(root, "diff", "--name-only", f"{tip}...{base_commit}", "--", *_DECISIVE):
        cause = f"the branch {branch} has commits of yours, and {base} has changed the fixtures since"
        raise Mismatch(cause, fix=f"merge {base} into it; or delete it, and the next run starts anew")
    with _detached_at(root, tip if is_in_use else base_commit, base):
        outcome = bump(root, name, pin.name, base=base_commit)
        _commit(root, outcome)
        must_push = not tip or git(root, "diff", "--name-only", tip, "HEAD", "--", *_DECISIVE)
        if must_push:
            ref = f"refs/heads/{branch}"
            git(root, "push", "--quiet", f"--force-with-lease={ref}:{tip}", _REMOTE, f"HEAD:{ref}")
            tip = git(root, "rev-parse", "HEAD").strip()
    # The mark lets a later run see that the text is behind the branch, as after a failure of `gh`.
    mark = f"{_mark(outcome.pin)}, at {tip} -->"
    body = f"{summary.as_markdown(outcome)}\n\n{mark}\n"
    if pull is None:
        create(root, branch, base, _title(outcome), body, is_draft=bool(outcome.errors))
        return "opened"
    if mark in pull.body:
        return "unchanged"
    update(root, pull, _title(outcome), body, is_draft=bool(outcome.errors))
    return "updated"


def _mark(pin: Pin) -> str:
    return f"<!-- benchpin: upstream's {pin.commit}"


def _title(outcome: Bump) -> str:
    """GitHub reads mentions and issue numbers in a title or a commit's message, which have no way to escape them."""
    is_harmless = re.fullmatch(r"(?i)(?!.*gh-\d)[a-z0-9._/+-]{1,100}", str(outcome.pin))
    return f"Move {outcome.source} to {outcome.pin if is_harmless else outcome.pin.commit[:12]}"


def _fetch(root: Path, branch: str) -> str:
    """Returns the branch's commit on the remote, or nothing if it is not there."""
    if not git(root, "ls-remote", _REMOTE, f"refs/heads/{branch}"):
        return ""
    git(root, "fetch", "--quiet", "--no-tags", _REMOTE, f"refs/heads/{branch}")
    return git(root, "rev-parse", "FETCH_HEAD").strip()


def _has_commits_of_others(root: Path, base: str, tip: str) -> bool:
    return bool(set(git(root, "log", "--format=%ce", f"{base}..{tip}").splitlines()) - {_EMAIL})


@contextmanager
def _detached_at(root: Path, commit: str, branch: str) -> Iterator[None]:
    git(root, "switch", "--quiet", "--detach", commit)
    try:
        yield
    finally:
        git(root, "switch", "--quiet", branch)  # It keeps what a person has saved meanwhile, or else refuses.


def _commit(root: Path, outcome: Bump) -> None:
    """Commits only what a bump writes, since the commit is pushed."""
    written = [name for name in (PARAMS_FILE, LOCK, BUILDER_LOCK, DVC_LOCK, DVC_CONFIG) if (root / name).exists()]
    git(root, "add", "--", *written)
    outputs = [out["path"] for out in locked_outputs(root)]  # A stage of the maintainer's may keep one in git.
    changed = git(root, "ls-files", "-z", "--modified", "--", DVC_LOCK, *outputs)
    changed += git(root, "ls-files", "-z", "--deleted", "--", PATCHES)
    git(root, "update-index", "--remove", "-z", "--stdin", stdin=changed.encode())
    if git(root, "diff", "--cached", "--name-only"):
        git(root, "commit", "--quiet", "--message", _title(outcome), env=_IDENTITY)


class PullRequest(NamedTuple):
    number: str
    is_open: bool
    is_draft: bool
    body: str


def of_branch(root: Path, branch: str) -> list[PullRequest]:
    """Returns the open and closed pull requests from a branch of this repository, the newest first."""
    fields = "number,state,isDraft,body,isCrossRepository"
    listed = json.loads(gh(root, "pr", "list", "--head", branch, "--state", "all", "--json", fields) or "[]")
    return [
        PullRequest(str(pull["number"]), pull["state"] == "OPEN", pull["isDraft"], pull["body"])
        for pull in sorted(listed, key=lambda pull: pull["number"], reverse=True)
        if not pull.get("isCrossRepository")  # Anyone's fork may have a branch of this name.
    ]


def create(root: Path, branch: str, base: str, title: str, body: str, *, is_draft: bool) -> None:
    options = ["--head", branch, "--base", base, *(["--draft"] if is_draft else [])]
    _with_text(root, ["create", *options], title, body)


def update(root: Path, pull: PullRequest, title: str, body: str, *, is_draft: bool) -> None:
    if pull.is_draft != is_draft:
        gh(root, "pr", "ready", pull.number, *(["--undo"] if is_draft else []))
    _with_text(root, ["edit", pull.number], title, body)


def _with_text(root: Path, arguments: list[str], title: str, body: str) -> None:
    with TemporaryDirectory(prefix="benchpin-") as folder:
        file = Path(folder) / "body.md"
        file.write_bytes(body.encode())
        gh(root, "pr", *arguments, "--title", title, "--body-file", str(file))
