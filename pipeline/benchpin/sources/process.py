"""Runs a program that downloads, and stops it when nothing arrives."""

import os
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path

from benchpin.sources.network import deadline, hung
from benchpin.sources.progress import progress_bar


def run_watched(
    command: list[str], env: dict[str, str], folder: Path, url: str, patience: float, stdin: bytes = b""
) -> subprocess.CompletedProcess[bytes]:
    """Growth of `folder` is the sign of life. The clock starts with the first byte in it."""
    pipe = subprocess.PIPE
    started = changed = time.monotonic()
    size = 0
    pending: bytes | None = stdin
    with (
        subprocess.Popen(command, env=env, stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True) as process,
        progress_bar(url) as show,
    ):
        try:
            while True:
                with suppress(subprocess.TimeoutExpired):
                    output, errors = process.communicate(pending, timeout=0.2)
                    return subprocess.CompletedProcess(command, process.returncode, output, errors)
                pending, now, before, size = None, time.monotonic(), size, _size(folder)
                show(size)
                changed = now if size != before or not size else changed
                if now - changed > patience or now - started > deadline():
                    raise hung(url, patience if now - changed > patience else deadline())
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)  # Its helpers hold the pipes too.


def _size(folder: Path) -> int:
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(OSError):  # A temporary file may be gone by now.
                total += Path(parent, name).stat().st_size
    return total
