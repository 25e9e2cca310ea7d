"""Says within seconds if the first source of params.yaml cannot be reached. It runs before anything is installed."""

import os
import re
import subprocess
import sys
from pathlib import Path


def can_reach(url: str) -> bool:
    env = {**os.environ, "GIT_TERMINAL_PROMPT": "0"}
    quiet = subprocess.DEVNULL
    try:
        return not subprocess.call(["git", "ls-remote", url, "HEAD"], env=env, stdout=quiet, stderr=quiet, timeout=8)
    except (subprocess.TimeoutExpired, OSError):
        return False


params = Path("params.yaml").read_text(encoding="utf-8", errors="replace")
first = re.search(r"url: *[\"']?(https?://[^\s\"',}@]+)[\s\"',}]", params)
if first and "checkout:" not in params and not can_reach(first[1]):
    print(f"error: {first[1]}: git cannot reach it; the network seems to be missing", file=sys.stderr)
    print("fix: run `scripts/repro --sample`, which is offline, or set BENCHPIN_MIRROR to a mirror", file=sys.stderr)
    sys.exit(2)
