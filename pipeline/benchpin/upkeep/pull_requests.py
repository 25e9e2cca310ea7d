"""Talks to GitHub through `gh`. Text reaches it as an argument or a file, and never through a shell."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from benchpin.workspace.tools import gh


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
