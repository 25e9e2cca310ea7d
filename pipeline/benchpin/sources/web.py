"""HTTP through the hub's own client, which trusts the system's certificates, with our deadlines and errors."""

import re
import time

import httpx2
import socksio
from huggingface_hub import get_session
from huggingface_hub.errors import OfflineModeIsEnabled

from benchpin.errors import debug
from benchpin.readers.limits import check_size
from benchpin.sources.network import (
    NoConnection,
    SourceError,
    TimedOut,
    Unreachable,
    cut_off,
    http_error,
    progress_bar,
    proxy_error,
    proxy_refusal,
    silence_timeout,
    too_slow,
    total_timeout,
    unreadable_certificates,
    untrusted_certificate,
)


def get(url: str, token: str | None = None, timeout: float | None = None) -> tuple[bytes, str | None]:
    """Returns the body and the next page's URL. On a redirect to another host, the client drops the token."""
    timeout = timeout or silence_timeout()
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    try:
        with _client(url).stream("GET", url, headers=headers, timeout=timeout) as response:
            debug("GET", url, response.status_code)
            if response.status_code != 200:
                raise http_error(url, response.status_code, response.headers)
            return _body(response, url), response.links.get("next", {}).get("url")
    except httpx2.TimeoutException:
        raise TimedOut(url, timeout) from None
    except httpx2.TooManyRedirects:
        raise Unreachable("the server redirects in a loop", file=url, retry_after=None) from None
    except OfflineModeIsEnabled:
        cause = "HF_HUB_OFFLINE forbids asking the server"
        raise Unreachable(cause, file=url, fix="unset it, or set BENCHPIN_MIRROR", retry_after=None) from None
    except (httpx2.InvalidURL, httpx2.UnsupportedProtocol):
        raise SourceError("not a usable URL", file=url, fix="check the source's url, and HF_ENDPOINT") from None
    except httpx2.ProxyError as error:
        raise _proxy_failure(url, str(error)) from None
    except httpx2.ConnectError as error:
        raise _connection_failure(url, str(error)) from None
    except (httpx2.HTTPError, socksio.ProtocolError) as error:
        raise cut_off(url, type(error).__name__) from None


def _client(url: str) -> httpx2.Client:
    try:
        return get_session()
    except OSError:
        raise unreadable_certificates(url, "SSL_CERT_FILE") from None
    except (ValueError, httpx2.InvalidURL):  # It reads every proxy of the environment, even one that it would not use.
        raise proxy_refusal(url, "it must be a URL with http://, https://, socks5:// or socks5h://") from None


def _connection_failure(url: str, said: str) -> SourceError:
    """The client has one type for all of these."""
    if "certificate" in said.lower():
        return untrusted_certificate(url)
    return cut_off(url, "in the TLS handshake") if re.search("SSL|TLS|EOF|reset", said) else NoConnection(url)


def _proxy_failure(url: str, said: str) -> SourceError:
    """An HTTP proxy gives a status, and a SOCKS proxy only words."""
    status = re.match(r"[45]\d\d", said)
    if status:
        return proxy_error(url, int(status[0]), {})
    return NoConnection(url) if "could not connect" in said else proxy_refusal(url, said)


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
                raise too_slow(url)
    return bytes(body)
