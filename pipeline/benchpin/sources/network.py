"""Watches transfers: their deadlines and progress, what each kind of failure means, and how long one is waited out."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from pathlib import Path
from typing import TypeVar

from benchpin.errors import BenchpinError, debug, notify, without_secrets

_USE_A_MIRROR = "set BENCHPIN_MIRROR to a mirror"
_TRY_THE_SAMPLE = "to try benchpin offline, run `scripts/repro --sample` or `benchpin init DIR --sample`"
_PROXY_VARIABLES = ("https_proxy", "http_proxy", "all_proxy")


class SourceError(BenchpinError):
    """A source could not supply what was asked of it."""


class UnknownRef(SourceError):
    """The repository answered, and has no such tag or branch."""


class Denied(SourceError):
    """A server answered with HTTP 401 or 403."""

    def __init__(self, url: str, status: int) -> None:
        fix = "give git a credential helper for this host, or set HF_TOKEN for huggingface.co or HF_ENDPOINT"
        super().__init__(f"access was denied (HTTP {status})", file=url, fix=fix)
        self.status = status


class Gated(Denied):
    """A hub serves this data set only to those who have accepted its terms."""

    def __init__(self, url: str, status: int) -> None:
        super().__init__(url, status)
        self.cause = f"the data set is gated (HTTP {status})"
        self.fix = "accept its terms on its page, and put a token of that account in HF_TOKEN or run `hf auth login`"


class Unreachable(SourceError):
    """A source gave no answer. It may later, after `retry_after` seconds; with None, waiting will not help."""

    def __init__(self, cause: str, *, file: str, fix: str = "", retry_after: float | None = 0) -> None:
        super().__init__(cause, file=file, fix=fix or f"try again later, or {_USE_A_MIRROR}")
        self.retry_after = retry_after


class NoConnection(Unreachable):
    """Nothing listens at the address, or its name is unknown. So it is too where there is no network at all."""

    def __init__(self, url: str) -> None:
        suspects = " and ".join(["the network", *proxy_variables()])
        fix = f"check {suspects}, or {_USE_A_MIRROR}; {_TRY_THE_SAMPLE}"
        super().__init__("cannot connect: refused, or no such host", file=url, fix=fix)


class TimedOut(Unreachable):
    def __init__(self, url: str, seconds: float) -> None:
        fix = f"try again later, raise BENCHPIN_TIMEOUT for a slow server, or {_USE_A_MIRROR}"
        super().__init__(f"timed out: no answer in {seconds:g} s", file=url, fix=fix)


def silence_timeout() -> float:
    """Returns the seconds of silence after which a server counts as hung."""
    seconds = _setting("BENCHPIN_TIMEOUT", 15)
    if not seconds:
        raise BenchpinError("not a positive number", file="BENCHPIN_TIMEOUT", fix="set it to seconds, such as 15")
    return seconds


def stall_timeout() -> float:
    """Returns the seconds for which a transfer may stand still, as it does while the server packs files."""
    return 2 * silence_timeout() + 3


def total_timeout() -> float:
    """Returns the seconds after which even a transfer that still moves is stopped."""
    return 120 * silence_timeout()


def patience() -> float:
    """Returns the seconds for which a passing fault is waited out."""
    return _setting("BENCHPIN_PATIENCE", 4 * silence_timeout())


def proxy_variables() -> list[str]:
    return sorted(name for name, value in os.environ.items() if value and name.lower() in _PROXY_VARIABLES)


def too_slow(url: str) -> Unreachable:
    cause = f"timed out: the transfer was not over after {total_timeout():g} s"
    return Unreachable(cause, file=url, fix=f"raise BENCHPIN_TIMEOUT, or {_USE_A_MIRROR}", retry_after=None)


def cut_off(url: str, detail: str) -> Unreachable:
    return Unreachable(f"the connection was cut off ({detail})", file=url)


def untrusted_certificate(url: str) -> SourceError:
    fix = "if a proxy or your company signs it, install that CA, or name its file in SSL_CERT_FILE and GIT_SSL_CAINFO"
    return SourceError("the server's certificate is not trusted", file=url, fix=fix)


def unreadable_certificates(url: str, setting: str) -> SourceError:
    fix = f"name a file of PEM certificates in {setting}, or unset it"
    return SourceError("the file of trusted certificates is missing, or cannot be read", file=url, fix=fix)


def proxy_error(url: str, status: int, headers: Mapping[str, str]) -> SourceError:
    """Returns the error for the status with which a proxy has declined to open a tunnel."""
    error = http_error(url, status, headers)
    return error if isinstance(error, Unreachable) else proxy_refusal(url, f"HTTP {status}")


def proxy_refusal(url: str, detail: str) -> SourceError:
    setting = " or ".join(proxy_variables()) or "your settings"
    fix = f"check the proxy in {setting}, with any USER:PASSWORD@ that it needs, or list the host in no_proxy"
    return SourceError(f"the proxy cannot be used ({detail})", file=url, fix=fix)


def http_error(url: str, status: int, headers: Mapping[str, str]) -> SourceError:
    """Returns the error for an HTTP status, with the wait that the server asks for."""
    by_name = {name.lower(): value.strip() for name, value in headers.items()}
    wait = _seconds(by_name.get("retry-after"))
    if by_name.get("x-error-code") == "GatedRepo":
        return Gated(url, status)
    if by_name.get("x-error-code") == "RevisionNotFound":
        return UnknownRef(f"there is no such tag, branch or commit (HTTP {status})", file=url, fix="check its name")
    if status == 429 or (status == 403 and wait):  # GitHub answers with either.
        return _rate_limit(url, status, wait or _seconds_to_reset(headers))
    if status in (401, 403):
        return Denied(url, status)
    if status == 407:
        return proxy_refusal(url, "HTTP 407: it wants a password")
    if status == 408 or status >= 500:
        return Unreachable(f"the server is unavailable (HTTP {status}){_request(wait)}", file=url, retry_after=wait)
    cause = "not found" if status in (404, 410) else "the request was refused"
    return SourceError(f"{cause} (HTTP {status})", file=url, fix="check the source's url and commit in params.yaml")


def _rate_limit(url: str, status: int, wait: float) -> Unreachable:
    cause = f"the server is limiting requests (HTTP {status}){_request(wait)}"
    fix = f"try again later (on a hub, HF_TOKEN raises the limit), or {_USE_A_MIRROR}"
    return Unreachable(cause, file=url, fix=fix, retry_after=wait)


def _request(wait: float) -> str:
    return f"; it asks to wait {wait:.0f} s" if wait else ""


def _seconds_to_reset(headers: Mapping[str, str]) -> float:
    from huggingface_hub.utils import parse_ratelimit_headers  # type: ignore[attr-defined]

    limit = parse_ratelimit_headers(headers)
    # The hub sends this header with every answer. With requests left, another limit was met.
    return limit.reset_in_seconds if limit and not limit.remaining else 0


def _seconds(retry_after: str | None) -> float:
    """Reads a Retry-After header, which holds either seconds or a date."""
    if not retry_after or retry_after.isdecimal():
        return float(retry_after or 0)
    try:
        return max(0.0, (parsedate_to_datetime(retry_after) - datetime.now(UTC)).total_seconds())
    except (ValueError, TypeError):
        return 0


def _setting(name: str, default: float) -> float:
    try:
        seconds = float(os.environ.get(name) or default)
    except ValueError:
        seconds = -1
    if not 0 <= seconds < 1e7:
        raise BenchpinError("not a positive number", file=name, fix=f"set it to seconds, such as {default:g}")
    return seconds


_LONGEST_WAIT = 310  # The hub counts requests in windows of five minutes.
_hosts_that_answered: set[str] = set()

T = TypeVar("T")


def retrying(url: str, attempt: Callable[[], T]) -> T:
    """Calls `attempt` until it succeeds, is refused, or has failed for `patience()` seconds."""
    host = "/".join(url.split("/")[:3])
    began = time.monotonic()
    first_wait = min(patience() / 60, 1)
    granted = 0.0  # The first wait that the server asks for may be longer than all our patience.
    failures = 0
    while True:
        started = time.monotonic()
        try:
            result = attempt()
            _hosts_that_answered.add(host)
            return result
        except (Unreachable, Denied) as error:
            failures += 1
            if not isinstance(error, NoConnection | Denied):
                _hosts_that_answered.add(host)
            if not (patience() and _may_pass(error, host, is_the_first=failures == 1)):
                raise
            asked = getattr(error, "retry_after", 0)
            deadline = began + patience() + granted
            if started >= deadline or (granted and asked > max(deadline - time.monotonic(), 0)):
                error.cause += f"; tried for {time.monotonic() - began:.0f} s (BENCHPIN_PATIENCE sets that)"
                raise
            granted = granted or asked
            backoff = min(first_wait * 2 ** min(failures - 1, 4), deadline - time.monotonic())
            wait = max(asked, backoff, first_wait)
            notify(f"{error.summary}; trying again in {wait:.3g} s")
            time.sleep(wait)


def _may_pass(error: Unreachable | Denied, host: str, *, is_the_first: bool) -> bool:
    if isinstance(error, Denied):  # A busy server may answer 403 once, and serve the next request.
        return is_the_first and error.status == 403 and not isinstance(error, Gated)
    if isinstance(error, NoConnection):  # A host that has answered is restarting, or the network has dropped.
        return is_the_first or host in _hosts_that_answered
    return error.retry_after is not None and error.retry_after <= _LONGEST_WAIT


@contextmanager
def progress_bar(label: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
    """Yields a function that takes the bytes so far. Only a terminal gets a bar."""
    if not label or not sys.stderr.isatty():
        yield lambda done: None
        return
    from rich.console import Console
    from rich.progress import BarColumn, DownloadColumn, Progress, TextColumn, TimeElapsedColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), DownloadColumn(), TimeElapsedColumn()
    with Progress(*columns, console=Console(stderr=True), transient=True) as progress:
        task = progress.add_task(without_secrets(label), total=total)
        yield lambda done: progress.update(task, completed=done)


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
