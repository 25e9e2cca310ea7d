"""Deadlines, retries, and what each kind of network failure means."""

import os
import sys
import time
from collections.abc import Callable
from datetime import UTC, datetime
from typing import TypeVar

from benchpin.errors import BenchpinError

ATTEMPTS = 3
OFFLINE_FIX = (
    "check the network, or set BENCHPIN_MIRROR to a mirror; "
    "to try benchpin offline, run `scripts/repro --sample` or `benchpin init DIR --sample`"
)
T = TypeVar("T")


class SourceError(BenchpinError):
    """A source said no."""


class Unreachable(SourceError):
    """A source gave no answer. It may later: `retry_after` seconds from now, or unknown."""

    def __init__(self, cause: str, *, file: str, retry_after: float | None = 0) -> None:
        super().__init__(cause, file=file, fix=OFFLINE_FIX)
        self.retry_after = retry_after


def patience() -> float:
    """Seconds of silence after which a server counts as hung."""
    try:
        seconds = float(os.environ.get("BENCHPIN_TIMEOUT") or 15)
    except ValueError:
        seconds = 0
    if not 0 < seconds < 1e6:
        raise BenchpinError("not a positive number", file="BENCHPIN_TIMEOUT", fix="set it to seconds, such as 15")
    return seconds


def stall() -> float:
    """Seconds for which a transfer may stand still: the server packs files, or `datasets` asks small questions."""
    return 2 * patience() + 3


def deadline() -> float:
    """Seconds after which even a transfer that still moves is stopped."""
    return 120 * patience()


def hung(url: str, seconds: float) -> Unreachable:
    cause = f"timed out: no answer in {seconds:g} s (BENCHPIN_TIMEOUT sets this)"
    return Unreachable(cause, file=url, retry_after=None)


def refusal(url: str, status: int, retry_after: str | None = None) -> SourceError:
    if status in (401, 403):
        fix = "give git a credential helper for this host, or set HF_TOKEN for a hub, with the right to read it"
        return SourceError(f"access was denied (HTTP {status})", file=url, fix=fix)
    if status in (408, 429, 500, 502, 503, 504):
        wait = _seconds(retry_after)
        cause = f"the server is {'limiting requests' if status == 429 else 'unavailable'} (HTTP {status})"
        return Unreachable(cause + (f"; it asks to wait {wait:.0f} s" if wait else ""), file=url, retry_after=wait)
    return SourceError(f"not found (HTTP {status})", file=url, fix="check the source's url and commit in params.yaml")


def retrying(attempt: Callable[[], T]) -> T:
    for number in range(1, ATTEMPTS):
        try:
            return attempt()
        except Unreachable as error:
            if error.retry_after is None or error.retry_after > 4 * patience():
                raise
            print(f"{error.summary}; trying again", file=sys.stderr)
            time.sleep(max(error.retry_after, number * min(patience(), 15) / 30))
    return attempt()


def _seconds(retry_after: str | None) -> float:
    from email.utils import parsedate_to_datetime

    if not retry_after or retry_after.strip().isdecimal():
        return float(retry_after or 0)
    try:
        return max(0.0, (parsedate_to_datetime(retry_after) - datetime.now(UTC)).total_seconds())
    except (ValueError, TypeError):
        return 0
