"""HTTP through the hub's own client, which trusts the system's certificates, with our deadlines and errors."""

import time

import httpx2
from huggingface_hub import get_session
from huggingface_hub.errors import OfflineModeIsEnabled

from benchpin.errors import debug
from benchpin.readers.limits import check_size
from benchpin.sources.network import (
    Unreachable,
    http_error,
    silence_timeout,
    timed_out,
    total_timeout,
    untrusted_certificate,
)
from benchpin.sources.progress import progress_bar


def get(url: str, token: str | None = None, timeout: float | None = None) -> tuple[bytes, str | None]:
    """Returns the body and the next page's URL. On a redirect to another host, the client drops the token."""
    timeout = timeout or silence_timeout()
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    try:
        with get_session().stream("GET", url, headers=headers, timeout=timeout) as response:
            debug("GET", url, response.status_code)
            if response.status_code != 200:
                raise http_error(url, response.status_code, response.headers)
            return _body(response, url), response.links.get("next", {}).get("url")
    except httpx2.TimeoutException:
        raise timed_out(url, timeout) from None
    except httpx2.TooManyRedirects:
        raise Unreachable("the server redirects in a loop", file=url, retry_after=None) from None
    except OfflineModeIsEnabled:
        raise Unreachable("HF_HUB_OFFLINE forbids asking the server", file=url, retry_after=None) from None
    except httpx2.ConnectError as error:
        if "certificate" in str(error).lower():  # The client has no type for this.
            raise untrusted_certificate(url) from None
        raise Unreachable("cannot connect: refused, or no such host", file=url) from None
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        raise Unreachable(f"the connection was cut off ({type(error).__name__})", file=url) from None


def _body(response: httpx2.Response, url: str) -> bytes:
    length = response.headers.get("Content-Length", "")
    total = int(length) if length.isdecimal() else 0
    check_size(total, url)
    body = bytearray()
    started = time.monotonic()
    with progress_bar(url.rpartition("/")[2], total or None) as show:
        for chunk in response.iter_bytes():
            body += chunk
            check_size(len(body), url)
            show(len(body))
            if time.monotonic() - started > total_timeout():
                raise timed_out(url, total_timeout())
    return bytes(body)
