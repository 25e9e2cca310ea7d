"""The pull requests of the repository that branches are pushed to, through GitHub's `gh`."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from benchpin.workspace.tools import gh, git

REMOTE = "origin"
_MOST_PULLS = 10_000  # By default gh lists 30, and forks may have that many from a branch of the same name.
_ADDRESSES = (
    r"https?://(?:[^/@]*@)?(?P<host>[^/]+)/(?P<path>.+)",
    r"ssh://(?:[^/@]*@)?(?:ssh\.)?(?P<host>[^/:]+)(?::\d+)?/(?P<path>.+)",
    r"(?:[^/@]*@)?(?P<host>[^/:]{2,}):(?!//)/?(?P<path>.+)",
)


class PullRequest(NamedTuple):
    number: str
    is_open: bool
    is_draft: bool
    body: str
    base: str


class PullRequests:
    def __init__(self, root: Path, base: str) -> None:
        """`base` is the branch that they are to be merged into."""
        self._root = root
        self._base = base

    def of_branch(self, branch: str) -> list[PullRequest]:
        """Returns the open and closed ones from a branch of this repository, the newest first."""
        fields = "number,state,isDraft,body,isCrossRepository,baseRefName"
        options = ["--head", branch, "--state", "all", "--limit", str(_MOST_PULLS), "--json", fields]
        listed = json.loads(self._gh("pr", "list", *options) or "[]")
        return [
            PullRequest(
                str(pull["number"]),
                pull["state"] == "OPEN",
                pull["isDraft"],
                pull["body"],
                pull.get("baseRefName", self._base),
            )
            for pull in sorted(listed, key=lambda pull: pull["number"], reverse=True)
            if not pull.get("isCrossRepository")  # Anyone's fork may have a branch of this name.
        ]

    def create(self, branch: str, title: str, body: str, *, is_draft: bool) -> None:
        options = ["--head", branch, "--base", self._base, *(["--draft"] if is_draft else [])]
        with _in_a_file(body) as file:
            self._gh("pr", "create", *options, "--title", title, "--body-file", str(file))

    def update(self, pull: PullRequest, title: str, body: str, *, is_draft: bool) -> None:
        if pull.is_draft != is_draft:
            self._gh("pr", "ready", pull.number, *(["--undo"] if is_draft else []))
        self._edit(pull, body, "--raw-field", f"title={title}")

    def close(self, pull: PullRequest, body: str, comment: str) -> None:
        self._edit(pull, body)
        self._gh("pr", "close", pull.number, "--comment", comment)

    def _edit(self, pull: PullRequest, body: str, *fields: str) -> None:
        """`gh pr edit` asks for the reviewers' teams, which a job's token may not read."""
        host, path = self._repository or ("", "{owner}/{repo}")
        with _in_a_file(body) as file:
            options = [*fields, "--field", f"body=@{file}", *(["--hostname", host] if host else [])]
            self._gh("api", "--method", "PATCH", f"repos/{path}/pulls/{pull.number}", *options)

    def _gh(self, *arguments: str) -> str:
        """Unless it is told the repository, gh prefers a remote named `upstream`."""
        env = {"GH_REPO": "/".join(filter(None, self._repository))} if self._repository else {}
        return gh(self._root, *arguments, env=env)

    @cached_property
    def _repository(self) -> tuple[str, str] | None:
        """Returns the host and `OWNER/NAME`. Either side of git's `insteadOf` may be the one that names them."""
        commands = (["config", f"remote.{REMOTE}.url"], ["remote", "get-url", REMOTE])
        return next(filter(None, (repository_at(git(self._root, *command).strip()) for command in commands)), None)


def repository_at(url: str) -> tuple[str, str] | None:
    """The host is empty for an alias of ssh's, such as `work` or `github.com-work`. gh then takes its default."""
    found = next(filter(None, (re.fullmatch(address, url) for address in _ADDRESSES)), None)
    path = found["path"].rstrip("/").removesuffix(".git") if found else ""
    if not found or path.count("/") != 1:
        return None
    return found["host"] if re.search(r"\.\w+(:\d+)?$", found["host"]) else "", path


@contextmanager
def _in_a_file(text: str) -> Iterator[Path]:
    with TemporaryDirectory(prefix="benchpin-") as folder:
        file = Path(folder) / "body.md"
        file.write_bytes(text.encode())
        yield file
