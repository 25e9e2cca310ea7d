"""Runs git, DVC and other programs in a workspace."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
from collections.abc import Mapping
from importlib import import_module
from pathlib import Path

from benchpin.errors import BenchpinError, debug
from benchpin.sources.git import git_environment


def git(
    root: Path,
    *arguments: str,
    ok_codes: tuple[int, ...] = (0,),
    stdin: bytes = b"",
    env: Mapping[str, str] | None = None,
) -> str:
    environment = {**git_environment(), **(env or {})}
    return _run(f"git {arguments[0]}", ["git", *arguments], root, environment, ok_codes, stdin).decode(
        errors="replace"
    )


def git_blob(root: Path, name: str, ok_codes: tuple[int, ...] = (0,)) -> bytes:
    return _run("git cat-file", ["git", "cat-file", "blob", name], root, git_environment(), ok_codes, stdin=b"")


def is_committed(root: Path, name: str) -> bool:
    """Returns whether the last commit has this file as it is now."""
    committed = git(root, "rev-parse", "--verify", "--quiet", f"HEAD:./{name}", ok_codes=(0, 1, 128))
    return committed == git(root, "hash-object", "--", name)


def dvc(root: Path, *arguments: str) -> str:
    import_module("dvc")  # Where it is missing, the error then says what to install.
    _remove_torn_rwlock(root / ".dvc/tmp/rwlock")
    # DVC looks for `benchpin` on the PATH, and must find this one.
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ.get("PATH", "")])
    env = {**os.environ, "DVC_NO_ANALYTICS": "1", "PATH": path}
    command = [sys.executable, "-P", "-m", "dvc", *arguments]
    return _run(f"dvc {arguments[0]}", command, root, env, ok_codes=(0,), stdin=b"").decode(errors="replace")


def gh(root: Path, *arguments: str, env: Mapping[str, str]) -> str:
    program = shutil.which("gh")
    if program is None:
        raise BenchpinError("GitHub's `gh` is not on PATH", fix="install it, and set GH_TOKEN")
    return _run("gh", [program, *arguments], root, {**git_environment(), **env}, ok_codes=(0,), stdin=b"").decode()


def benchpin(root: Path, *arguments: str, env: Mapping[str, str], ok_codes: tuple[int, ...] = (0,)) -> bytes:
    """Runs a command in a process of its own, which has imported no extension yet."""
    command = [sys.executable, "-P", "-m", "benchpin", *arguments]
    return _run(f"benchpin {arguments[0]}", command, root, {**os.environ, **env}, ok_codes, stdin=b"")


def _remove_torn_rwlock(path: Path) -> None:
    """DVC rewrites this file in place. After a kill at that moment, it fails until the file is gone."""
    try:
        json.loads(path.read_bytes())
    except (FileNotFoundError, ValueError):
        path.unlink(missing_ok=True)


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
