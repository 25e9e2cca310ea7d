"""Implements `benchpin propose`: one branch and one pull request for each source that is outdated."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from benchpin.errors import BenchpinError, Mismatch, some
from benchpin.params import PARAMS_FILE
from benchpin.upkeep import summary
from benchpin.upkeep.bump import bump
from benchpin.upkeep.github import REMOTE, PullRequests
from benchpin.upkeep.newest import Pin
from benchpin.upkeep.outdated import News
from benchpin.workspace.builder_lock import BUILDER_LOCK
from benchpin.workspace.fixtures_lock import LOCK
from benchpin.workspace.graph import GRAPH
from benchpin.workspace.patch_files import PATCHES
from benchpin.workspace.tools import git
from benchpin.workspace.versions.dvc_storage import DVC_CONFIG, DVC_LOCK, locked_outputs
from benchpin.workspace.versions.tags import folder_in_refs

Action = Literal["opened", "updated", "unchanged", "declined", "closed", "unwanted"]

_MARK = "<!-- benchpin:"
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
    """Yields what was done for each source that is due, or was. One that fails does not stop the others."""
    due = {name: news.newest for name, news in found.items() if news.is_due and news.newest}
    base = git(root, "branch", "--show-current").strip()
    if not base:  # Also with nothing due, since a killed run may have moved the pin.
        cause = "no branch is checked out, as after a `propose` that was interrupted"
        fix = "run `git stash`, and `git switch` to the branch that the pull requests are for; then run this again"
        raise BenchpinError(cause, fix=fix)
    if due:
        _check_is_clean(root)
    unchecked = {name for name, news in found.items() if news.error and not news.hold}
    for name in [*due, *sorted(_proposed_sources(root) - due.keys() - unchecked)]:
        action: Action | BenchpinError | None
        try:
            if name in due:
                action = due[name].doubt(name) or _propose(root, base, name, due[name].pin)
            else:
                action = _close(root, base, name, found.get(name))
        except BenchpinError as error:
            action = error
        if action:
            yield name, action


def _branch_of(root: Path, source: str) -> str:
    return "/".join(filter(None, ["benchpin", folder_in_refs(root), source]))


def _proposed_sources(root: Path) -> set[str]:
    """Returns those that have a branch of ours, also if `params.yaml` no longer has them."""
    if REMOTE not in git(root, "remote").split():
        return set()
    pattern = f"refs/heads/{_branch_of(root, '*')}"
    names = (
        line.partition(pattern.removesuffix("*"))[2] for line in git(root, "ls-remote", REMOTE, pattern).splitlines()
    )
    return {name for name in names if name and "/" not in name}


def _close(root: Path, base: str, name: str, news: News | None) -> Action | None:
    branch = _branch_of(root, name)
    github = PullRequests(root, base)
    ours = (each for each in github.of_branch(branch) if each.is_open and each.base == base and _MARK in each.body)
    pull = next(ours, None)
    if pull is None:
        return None
    if _has_commits_of_others(root, "HEAD", _fetch(root, branch)):
        return "unwanted"
    why = (
        "the source is gone" if news is None else "the source is held" if news.hold else "a bump would change nothing"
    )
    # Without the commit in its mark, it is not taken for one that the maintainer has declined.
    body = re.sub(f"{_MARK} upstream's .* -->", f"{_MARK} no longer wanted -->", pull.body)
    github.close(pull, body, f"This is no longer wanted: {why} now.")
    return "closed"


def _check_is_clean(root: Path) -> None:
    if changed := git(root, "status", "--porcelain", "--untracked-files=normal").splitlines():
        cause = f"there are uncommitted changes: {some(line[3:] for line in changed)}"
        raise Mismatch(cause, fix="commit them, or have git ignore them: this command switches branches")


def _propose(root: Path, base: str, name: str, pin: Pin) -> Action:
    branch = _branch_of(root, name)
    github = PullRequests(root, base)
    pulls = github.of_branch(branch)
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
        outcome = bump(root, name, pin.name, base=base_commit, is_unattended=True)
        _commit(root, _title(name, pin), base_commit)
        is_merged = tip and not git(root, "rev-list", "-1", f"{base_commit}..{tip}")
        must_push = not tip or is_merged or git(root, "diff", "--name-only", tip, "HEAD", "--", *_DECISIVE)
        if must_push:
            ref = f"refs/heads/{branch}"
            git(root, "push", "--quiet", f"--force-with-lease={ref}:{tip}", REMOTE, f"HEAD:{ref}")
            tip = git(root, "rev-parse", "HEAD").strip()
    # The mark lets a later run see that the text is behind the branch, as after a failure of `gh`.
    mark = f"{_mark(pin)}, at {tip} -->"
    body = f"{summary.as_markdown(outcome)}\n\n{mark}\n"
    if pull is None:
        github.create(branch, _title(name, pin), body, is_draft=not outcome.is_finished)
        return "opened"
    if mark in pull.body:
        return "unchanged"
    github.update(pull, _title(name, pin), body, is_draft=not outcome.is_finished)
    return "updated"


def _mark(pin: Pin) -> str:
    return f"{_MARK} upstream's {pin.commit}"


def _title(source: str, pin: Pin) -> str:
    """GitHub reads mentions and issue numbers in a title or a commit's message, which have no way to escape them."""
    is_harmless = re.fullmatch(r"(?i)(?!.*gh-\d)[a-z0-9._/+-]{1,100}", str(pin))
    return f"Move {source} to {pin if is_harmless else pin.commit[:12]}"


def _fetch(root: Path, branch: str) -> str:
    """Returns the branch's commit on the remote, or nothing if it is not there."""
    if not git(root, "ls-remote", REMOTE, f"refs/heads/{branch}"):
        return ""
    git(root, "fetch", "--quiet", "--no-tags", REMOTE, f"refs/heads/{branch}")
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


def _commit(root: Path, title: str, base: str) -> None:
    """Commits only what a bump writes, since the commit is pushed."""
    written = [name for name in (PARAMS_FILE, LOCK, BUILDER_LOCK, DVC_LOCK, DVC_CONFIG) if (root / name).exists()]
    git(root, "add", "--", *written)
    outputs = [out["path"] for out in locked_outputs(root)]  # A stage of the maintainer's may keep one in git.
    changed = git(root, "ls-files", "-z", "--modified", "--", DVC_LOCK, *outputs)
    changed += git(root, "ls-files", "-z", "--deleted", "--", PATCHES)
    git(root, "update-index", "--remove", "-z", "--stdin", stdin=changed.encode())
    # A bump that meets conflicts changes nothing, and a pull request needs a commit.
    if git(root, "diff", "--cached", "--name-only") or git(root, "rev-parse", "HEAD").strip() == base:
        git(root, "commit", "--quiet", "--allow-empty", "--message", title, env=_IDENTITY)
