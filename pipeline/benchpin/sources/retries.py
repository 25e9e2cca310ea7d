"""Waits out a passing fault of a server, and fails at once on a lasting one."""

import hashlib
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from benchpin.errors import notify
from benchpin.sources.cache import cache_home
from benchpin.sources.network import Denied, Gated, NoConnection, TimedOut, Unreachable, patience

_LONGEST_WAIT = 310  # The hub counts requests in windows of five minutes.
_MEMORY = 60  # Seconds, enough to reach the next stage that pulls.
T = TypeVar("T")


def retrying(url: str, attempt: Callable[[], T]) -> T:
    """Calls `attempt` until it succeeds, is refused, or has failed for `patience()` seconds."""
    answered = _Mark("answered", "/".join(url.split("/")[:3]))
    given_up = _Mark(f"given up after {patience()}", url)  # Whoever raises the patience wants another wait.
    outage = None
    while True:
        started = time.monotonic()
        try:
            result = attempt()
        except (Unreachable, Denied) as error:
            outage = outage or _Outage(error, answered, given_up)
            if not outage.wait_after(error, started):
                raise
        else:
            answered.set()
            given_up.clear()
            return result


class _Mark:
    """Remembers what has just happened to a host or a URL. Each stage is a process of its own, so this is a file."""

    def __init__(self, event: str, subject: str) -> None:
        self._path = cache_home() / "marks" / hashlib.sha256(f"{event} {subject}".encode()).hexdigest()[:32]

    def set(self) -> None:
        with suppress(OSError):  # In a shared cache, the file may be another user's.
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._path.touch()

    def clear(self) -> None:
        with suppress(OSError):
            self._path.unlink()

    def is_recent(self) -> bool:
        with suppress(OSError):
            return time.time() - self._path.stat().st_mtime < min(patience(), _MEMORY)
        return False


class _Outage:
    """Decides how long to wait after each failure of one request."""

    def __init__(self, first_error: Unreachable | Denied, answered: _Mark, given_up: _Mark) -> None:
        self._began = time.monotonic() - (first_error.seconds if isinstance(first_error, TimedOut) else 0)
        self._deadline = self._began + patience()
        self._failures = 0
        self._was_asked_to_wait = False
        self._given_up = given_up
        # If a host that has just answered is gone, it is restarting, or the network has dropped for a moment.
        self._is_passing = answered.is_recent()

    def wait_after(self, error: Unreachable | Denied, started: float) -> bool:
        """Waits until the next try, and says why. Returns False if there is to be none."""
        self._failures += 1
        if isinstance(error, Denied):  # A busy server may answer 403 once, and serve the next request.
            return error.status == 403 and not isinstance(error, Gated) and self._try_once_more(error)
        if error.retry_after is None or error.retry_after > _LONGEST_WAIT:
            return False
        self._is_passing = self._is_passing or not isinstance(error, NoConnection)
        if not self._is_passing:
            return self._try_once_more(error)
        if self._given_up.is_recent() and not error.retry_after:  # Or each domain would wait in turn.
            error.cause += "; it has just been waited for in vain, so it was tried only once"
            return False
        left = self._deadline - time.monotonic()
        asks_too_much = self._was_asked_to_wait and error.retry_after > max(left, 0)
        if started >= self._deadline or asks_too_much or not patience():
            error.cause += f"; tried for {time.monotonic() - self._began:.0f} s (BENCHPIN_PATIENCE sets that)"
            self._given_up.set()
            return False
        if error.retry_after and not self._was_asked_to_wait:  # This wait may be longer than all our patience.
            self._was_asked_to_wait = True
            self._deadline += error.retry_after
            left += error.retry_after
        backoff = min(_first_wait() * 2 ** min(self._failures - 1, 4), left)
        wait = max(error.retry_after, backoff, _first_wait())
        notify(f"{error.summary}; trying again in {_shown(wait)}, and for up to {_shown(max(wait, left))}")
        time.sleep(wait)
        return True

    def _try_once_more(self, error: Unreachable | Denied) -> bool:
        if self._failures > 1 or not patience():
            return False
        notify(f"{error.summary}; trying again in {_shown(_first_wait())}, once")
        time.sleep(_first_wait())
        return True


def _first_wait() -> float:
    return min(patience() / 60, 1)


def _shown(seconds: float) -> str:
    return f"{seconds:.0f} s" if seconds >= 1 else f"{seconds:.1g} s"
