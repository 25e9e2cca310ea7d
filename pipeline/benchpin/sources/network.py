"""Deadlines, retries, and what each kind of network failure means."""

import os
import time
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import TypeVar

from benchpin.errors import BenchpinError, notify

ATTEMPTS = 3
LONGEST_WAIT = 310  # The hub counts requests in windows of five minutes.
OFFLINE_FIX = (
    "check the network, or set BENCHPIN_MIRROR to a mirror; "
    "to try benchpin offline, run `scripts/repro --sample` or `benchpin init DIR --sample`"
)
T = TypeVar("T")


class SourceError(BenchpinError):
    """A source could not supply what was asked of it."""


class Denied(SourceError):
    """A server answered with HTTP 401 or 403."""

    def __init__(self, url: str, status: int) -> None:
        fix = "give git a credential helper for this host, or set HF_TOKEN for a hub, with the right to read it"
        super().__init__(f"access was denied (HTTP {status})", file=url, fix=fix)
        self.status = status


class Unreachable(SourceError):
    """A source gave no answer. It may later: `retry_after` seconds from now, or unknown."""

    def __init__(self, cause: str, *, file: str, retry_after: float | None = 0) -> None:
        super().__init__(cause, file=file, fix=OFFLINE_FIX)
        self.retry_after = retry_after


def silence_timeout() -> float:
    """Returns the seconds of silence after which a server counts as hung."""
    try:
        seconds = float(os.environ.get("BENCHPIN_TIMEOUT") or 15)
    except ValueError:
        seconds = 0
    if not 0 < seconds < 1e6:
        raise BenchpinError("not a positive number", file="BENCHPIN_TIMEOUT", fix="set it to seconds, such as 15")
    return seconds


def stall_timeout() -> float:
    """Returns the seconds for which a transfer may stand still, as it does while the server packs files."""
    return 2 * silence_timeout() + 3


def total_timeout() -> float:
    """Returns the seconds after which even a transfer that still moves is stopped."""
    return 120 * silence_timeout()


def timed_out(url: str, seconds: float) -> Unreachable:
    cause = f"timed out: no answer in {seconds:g} s (BENCHPIN_TIMEOUT sets this)"
    return Unreachable(cause, file=url, retry_after=None)


def untrusted_certificate(url: str) -> SourceError:
    fix = "if a proxy or your company signs it, install that CA, or name its file in SSL_CERT_FILE and GIT_SSL_CAINFO"
    return SourceError("the server's certificate is not trusted", file=url, fix=fix)


def http_error(url: str, status: int, headers: Mapping[str, str]) -> SourceError:
    """Returns the error for an HTTP status, with the wait that the server asks for."""
    if status in (401, 403):
        return Denied(url, status)
    if status not in (408, 429, 500, 502, 503, 504):
        fix = "check the source's url and commit in params.yaml"
        return SourceError(f"not found (HTTP {status})", file=url, fix=fix)
    wait = _seconds({name.lower(): value for name, value in headers.items()}.get("retry-after"))
    if status == 429 and not wait:
        from huggingface_hub.utils import parse_ratelimit_headers  # type: ignore[attr-defined]

        limit = parse_ratelimit_headers(headers)
        wait = limit.reset_in_seconds if limit else 0
    state = "limiting requests" if status == 429 else "unavailable"
    request = f"; it asks to wait {wait:.0f} s" if wait else ""
    error = Unreachable(f"the server is {state} (HTTP {status}){request}", file=url, retry_after=wait)
    if status == 429:
        error.fix = f"try again later (on a hub, HF_TOKEN raises the limit); or {OFFLINE_FIX}"
    return error


def retrying(attempt: Callable[[], T]) -> T:
    """Calls `attempt` until it succeeds, fails for good, or has been tried `ATTEMPTS` times."""
    for number in range(1, ATTEMPTS):
        try:
            return attempt()
        except (Unreachable, Denied) as error:
            if isinstance(error, Denied):
                # A busy server may answer 403 once, and serve the next request.
                retry_after: float | None = 0 if error.status == 403 and number == 1 else None
            else:
                retry_after = error.retry_after
            if retry_after is None or retry_after > LONGEST_WAIT:
                raise
            backoff = number * min(silence_timeout() / 30, 0.5)
            wait = max(retry_after, backoff)
            notify(f"{error.summary}; trying again in {wait:.1f} s")
            time.sleep(wait)
    return attempt()


def _seconds(retry_after: str | None) -> float:
    """Reads a Retry-After header, which holds either seconds or a date."""
    if not retry_after or retry_after.strip().isdecimal():
        return float(retry_after or 0)
    try:
        return max(0.0, (parsedate_to_datetime(retry_after) - datetime.now(UTC)).total_seconds())
    except (ValueError, TypeError):
        return 0
