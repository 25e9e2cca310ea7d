"""Plain HTTP, with our deadlines and errors."""

import time

import requests
from urllib3.exceptions import HTTPError, ReadTimeoutError

from benchpin.limits import check_size
from benchpin.sources.network import Unreachable, deadline, hung, patience, refusal
from benchpin.sources.progress import progress_bar


def get(url: str, token: str | None = None, timeout: float | None = None) -> tuple[bytes, str | None]:
    """The body, and the next page's URL. On a redirect to another host, `requests` drops the token."""
    timeout = timeout or patience()
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    started = time.monotonic()
    try:
        with requests.get(url, headers=headers, timeout=timeout, stream=True) as response:
            if response.status_code != 200:
                raise refusal(url, response.status_code, response.headers.get("Retry-After"))
            length = response.headers.get("Content-Length", "")
            total = int(length) if length.isdecimal() else 0
            check_size(total, url)
            body = bytearray()
            with progress_bar(url.rpartition("/")[2], total or None) as show:
                while chunk := response.raw.read1(1 << 20, decode_content=True):
                    body += chunk
                    check_size(len(body), url)
                    show(len(body))
                    if time.monotonic() - started > deadline():
                        raise hung(url, deadline())
            return bytes(body), response.links.get("next", {}).get("url")
    except (requests.Timeout, ReadTimeoutError):
        raise hung(url, timeout) from None
    except requests.TooManyRedirects:
        raise Unreachable("the server redirects in a loop", file=url, retry_after=None) from None
    except (requests.RequestException, HTTPError) as error:
        refused = "NewConnectionError" in repr(error) or "NameResolutionError" in repr(error)
        cause = f"the connection was cut off ({type(error).__name__})"
        raise Unreachable("cannot connect: refused, or no such host" if refused else cause, file=url) from None
