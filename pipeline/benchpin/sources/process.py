"""Runs a program that downloads, and stops it when nothing arrives."""

import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from benchpin.errors import debug
from benchpin.sources.network import deadline, hung
from benchpin.sources.progress import progress_bar


def run_watched(
    command: list[str], env: dict[str, str], folder: Path, url: str, patience: float, stdin: bytes = b""
) -> subprocess.CompletedProcess[bytes]:
    """Growth of `folder` is the sign of life. The clock starts with the first byte in it."""
    debug(" ".join(command), url)
    pipe = subprocess.PIPE
    started = changed = time.monotonic()
    size = 0
    with (
        _file_holding(stdin) as request,
        subprocess.Popen(command, env=env, stdin=request, stdout=pipe, stderr=pipe, start_new_session=True) as process,
        progress_bar(url) as show,
    ):
        try:
            while True:
                with suppress(subprocess.TimeoutExpired):
                    output, errors = process.communicate(timeout=0.2)
                    return subprocess.CompletedProcess(command, process.returncode, output, errors)
                now = time.monotonic()
                before = size
                size = _size(folder)
                show(size)
                changed = now if size != before or not size else changed
                if now - changed > patience or now - started > deadline():
                    raise hung(url, patience if now - changed > patience else deadline())
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)  # Its helpers hold the pipes too.


@contextmanager
def _file_holding(data: bytes) -> Iterator[IO[bytes]]:
    """Not a pipe: after a timeout, `communicate` never sends the rest of its input."""
    with tempfile.TemporaryFile() as file:
        file.write(data)
        file.seek(0)
        yield file


def _size(folder: Path) -> int:
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(OSError):  # A temporary file may be gone by now.
                total += Path(parent, name).stat().st_size
    return total
