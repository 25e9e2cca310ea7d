"""A data set on a live hub, or the copy of one in a mirror or checkout."""

import base64
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import quote

from benchpin.errors import BenchpinError, notify
from benchpin.readers.json_format import read_json
from benchpin.readers.text import read_file
from benchpin.sources.network import Denied, Gated, SourceError, Unreachable, retrying

_HUGGING_FACE = "https://huggingface.co"
_MOST_PAGES = 1000


class LiveHub:
    """Asks a hub's HTTP API about one data set at one commit."""

    def __init__(self, url: str, commit: str) -> None:
        endpoint, _, repo = url.rpartition("/datasets/")
        own_hub = os.environ.get("HF_ENDPOINT", "").rstrip("/") or _HUGGING_FACE
        if endpoint == _HUGGING_FACE:
            endpoint = own_hub
        self._endpoint = endpoint
        self._commit = commit
        self._api = f"{endpoint}/api/datasets/{repo}"
        self.url = f"{endpoint}/datasets/{repo}"
        self._token = _saved_token() if endpoint == own_hub else None

    def git_config(self) -> dict[str, str]:
        """Returns the settings that make git send the token to this data set's URL, and follow it nowhere else."""
        if not self._token:
            return {}
        login = base64.b64encode(f"benchpin:{self._token}".encode()).decode()
        # After a redirect, git would send the header to the new host with each later request.
        return {
            f"http.{self.url}.extraHeader": f"Authorization: Basic {login}",
            f"http.{self.url}.followRedirects": "false",
        }

    def resolve(self, ref: str, timeout: float | None = None) -> str:
        url = f"{self._api}/revision/{quote(ref, safe='')}"
        body, _ = self._get(url, timeout)
        answer = _parsed(body, url)
        if not isinstance(answer, dict) or not isinstance(answer.get("sha"), str):
            raise _not_a_hub(url)
        return str(answer["sha"])

    def tags(self) -> list[str]:
        url = f"{self._api}/refs"
        try:
            body, _ = self._get(url)
        except (Unreachable, Denied):
            raise
        except SourceError as error:  # A proxy for the hub may pass only what a download needs.
            notify(f"note: {self.url} does not list its tags: {error.cause}")
            return []
        try:
            return [str(tag["name"]) for tag in _parsed(body, url)["tags"]]
        except (KeyError, TypeError):
            raise _not_a_hub(url) from None

    def is_there(self) -> bool:
        """Tells whether the server answers as a hub does."""
        try:
            return bool(self.resolve("main"))
        except Unreachable:
            raise
        except BenchpinError:
            return False

    def listing(self) -> dict[str, str]:
        """Returns the git id of each file, by its path."""
        url = f"{self._api}/tree/{self._commit}?recursive=true"
        try:
            files = [entry for entry in self._entries(url) if entry["type"] == "file"]
            return {entry["path"]: entry["oid"] for entry in files if len(bytes.fromhex(entry["oid"])) == 20}
        except (KeyError, TypeError, ValueError):
            raise _not_a_hub(url) from None

    def history(self, commit: str) -> list[str]:
        """Returns a commit and its ancestors."""
        url = f"{self._api}/commits/{commit}"
        try:
            return [str(entry["id"]) for entry in self._entries(url)]
        except (KeyError, TypeError):
            raise _not_a_hub(url) from None

    def _entries(self, url: str) -> Iterator[Any]:
        for _ in range(_MOST_PAGES):
            body, next_page = self._get(url)
            yield from _parsed(body, url)
            if next_page is None:
                return
            # The page is asked of our own endpoint, whichever host the link names: it is sent the token.
            url = f"{self._endpoint}/api/{next_page.partition('/api/')[2]}"
        raise _not_a_hub(url)

    def download(self, path: str) -> bytes:
        body, _ = self._get(f"{self.url}/resolve/{self._commit}/{quote(path)}")
        return body

    def _get(self, url: str, timeout: float | None = None) -> tuple[bytes, str | None]:
        """Drops a token that the hub refuses, if the data set is public. With a timeout, it is tried just once."""
        from benchpin.sources.web import get

        try:
            return get(url, self._token, timeout) if timeout else retrying(url, lambda: get(url, self._token))
        except Gated as gated:
            gated.file = self.url  # Its page, where the terms are.
            if self._token:
                gated.cause += ", and your token does not open it"
            raise
        except Denied as denied:
            if not self._token or denied.status != 401:
                raise
            denied.cause = "the hub refuses your token, which may have expired (HTTP 401)"
            denied.fix = "make a new one, and put it in HF_TOKEN or run `hf auth login`"
            try:
                answer = retrying(url, lambda: get(url))
            except SourceError:
                raise denied from None
            notify(f"{self.url}: {denied.cause}; going on without it, as the data set is public")
            self._token = None
            return answer


def _saved_token() -> str | None:
    from huggingface_hub import get_token

    is_disabled = os.environ.get("HF_HUB_DISABLE_IMPLICIT_TOKEN", "").upper() in ("1", "ON", "YES", "TRUE")
    token = None if is_disabled else get_token()
    if token and not (token.isascii() and token.isprintable()):
        cause = "the hub's token holds a character that no token has, perhaps an invisible one"
        raise BenchpinError(cause, fix="copy it again, and put it in HF_TOKEN or run `hf auth login`")
    return token


def read_mirrored(location: Path | str, name: str) -> bytes:
    """Reads a plain file beside a mirrored repository's objects."""
    if isinstance(location, str):
        from benchpin.sources.web import get

        body, _ = retrying(location, lambda: get(f"{location}/{name}"))
        return body
    for folder in (location, location / ".git"):
        if (folder / name).is_file():
            return read_file(folder / name)
    fix = "run `git lfs fetch` in a checkout, or fill a mirror with `benchpin mirror DIR`"
    raise SourceError(f"{name} is missing", file=location, fix=fix)


def _parsed(answer: bytes, url: str) -> Any:
    try:
        return read_json(answer, url)
    except BenchpinError:
        raise _not_a_hub(url) from None


def _not_a_hub(url: str) -> BenchpinError:
    fix = "check the source's url and HF_ENDPOINT, and that the network does not want you to log in"
    return SourceError("the answer is not a hub's", file=url, fix=fix)
