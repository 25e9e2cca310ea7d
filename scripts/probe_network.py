"""Says within seconds if there is no network at all. It runs before anything is installed.

A server that is slow, busy or refusing shows that there is one. `benchpin pull` waits for it, or says what is wrong.
"""

import os
import re
import subprocess
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

# Lines that begin with "remote:" are a server's own, and a gateway's may have these words too.
_NO_CONNECTION = (
    rb"(?m)^fatal: .*(Could not resolve|Failed to connect|Couldn't connect|Connection refused|unreachable).*$"
)


def why_no_connection(url: str) -> str | None:
    """Returns what git says, if it cannot connect."""
    env = {**os.environ, "GIT_TERMINAL_PROMPT": "0", "LC_ALL": "C"}
    # Not a pipe, which git's children would hold open after the timeout.
    with tempfile.TemporaryFile() as said:
        with suppress(subprocess.TimeoutExpired):
            subprocess.call(["git", "ls-remote", url, "HEAD"], env=env, stdout=said, stderr=said, timeout=5)
        said.seek(0)
        found = re.search(_NO_CONNECTION, said.read())
    return found[0].decode(errors="replace").rpartition("': ")[2] if found else None


def has_pulled_before() -> bool:
    """A full cache needs no network. These are its places on Linux and macOS."""
    usual = [Path(os.environ.get("XDG_CACHE_HOME") or "~/.cache", "benchpin"), Path("~/Library/Caches/benchpin")]
    caches = [Path(chosen)] if (chosen := os.environ.get("BENCHPIN_CACHE")) else usual
    return any(any(cache.expanduser().glob("*/*/objects")) for cache in caches)


def fail(cause: str, fix: str) -> None:
    print(f"error: {cause}\nfix: {fix}", file=sys.stderr)
    sys.exit(2)


params = Path("params.yaml").read_text(encoding="utf-8", errors="replace")
first = re.search(r"url: *[\"']?(https?://[^\s\"',}@]+)[\s\"',}]", params)
may_be_local = "checkout:" in params or has_pulled_before()
try:
    reason = why_no_connection(first[1]) if first and not may_be_local else None
except FileNotFoundError:
    fail("git is not on PATH", "install git 2.31 or later")
if first and reason:
    fail(
        f"{first[1]}: git cannot connect ({reason}); the network seems to be missing",
        "check it and any proxy, run `scripts/repro --sample`, which is offline, or set BENCHPIN_MIRROR to a mirror",
    )
