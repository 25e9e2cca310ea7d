"""Runs a program that downloads, and stops it when nothing arrives."""

import os
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from benchpin.errors import debug
from benchpin.sources.network import TimedOut, too_slow, total_timeout
from benchpin.sources.progress import progress_bar


def run_watched(
    command: list[str], env: dict[str, str], folder: Path, url: str, timeout: float, stdin: bytes
) -> subprocess.CompletedProcess[bytes]:
    """Runs a command, and kills it once `folder` has kept its size for `timeout` seconds."""
    debug(" ".join(command), url)
    pipe = subprocess.PIPE
    # Stdin is a file: with a pipe, `communicate` never sends the rest of its input after a timeout.
    with tempfile.TemporaryFile() as request:
        request.write(stdin)
        request.seek(0)
        # In a session of its own, ssh has no terminal to ask on. Windows has no sessions.
        process = subprocess.Popen(
            command, env=env, stdin=request, stdout=pipe, stderr=pipe, start_new_session=os.name == "posix"
        )
    started = changed = time.monotonic()
    size = 0
    with process, progress_bar(url) as show:
        try:
            while True:
                with suppress(subprocess.TimeoutExpired):
                    output, errors = process.communicate(timeout=0.2)
                    return subprocess.CompletedProcess(command, process.returncode, output, errors)
                now = time.monotonic()
                before = size
                size = _size(folder)
                show(size)
                if size != before:
                    changed = now
                if now - changed > timeout:
                    raise TimedOut(url, timeout)
                if now - started > total_timeout():
                    raise too_slow(url)
        finally:
            if process.poll() is None:
                _kill_with_children(process.pid)


def _kill_with_children(pid: int) -> None:
    """Git leaves the transfer to its child processes, which hold the connection and the pipes."""
    import psutil

    with suppress(psutil.NoSuchProcess):
        parent = psutil.Process(pid)
        for process in (parent, *parent.children(recursive=True)):
            with suppress(psutil.NoSuchProcess):
                process.kill()


def _size(folder: Path) -> int:
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(OSError):  # A temporary file may be gone by now.
                total += Path(parent, name).stat().st_size
    return total
