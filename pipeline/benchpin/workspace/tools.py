"""Runs git and DVC in a workspace."""

import os
import subprocess
import sys
from pathlib import Path

from benchpin.errors import BenchpinError, debug
from benchpin.sources.git import git_environment


def git(root: Path, *arguments: str, ok_codes: tuple[int, ...] = (0,), stdin: bytes = b"") -> str:
    return git_bytes(root, *arguments, ok_codes=ok_codes, stdin=stdin).decode(errors="replace")


def git_bytes(root: Path, *arguments: str, ok_codes: tuple[int, ...] = (0,), stdin: bytes = b"") -> bytes:
    return _run(f"git {arguments[0]}", ["git", *arguments], root, git_environment(), ok_codes, stdin)


def dvc(root: Path, *arguments: str) -> str:
    env = {**os.environ, "DVC_NO_ANALYTICS": "1"}
    command = [sys.executable, "-P", "-m", "dvc", *arguments]
    return _run(f"dvc {arguments[0]}", command, root, env, ok_codes=(0,), stdin=b"").decode(errors="replace")


def _run(
    label: str, command: list[str], root: Path, env: dict[str, str], ok_codes: tuple[int, ...], stdin: bytes
) -> bytes:
    debug(*command)
    done = subprocess.run(command, cwd=root, env=env, input=stdin, capture_output=True, check=False)
    if done.returncode not in ok_codes:
        stderr_tail = " ".join(done.stderr.decode(errors="replace").split())[-400:]
        cause = f"`{label}` failed: {stderr_tail}"
        raise BenchpinError(cause, file=root.absolute(), fix="correct that, and run the command again")
    return done.stdout
