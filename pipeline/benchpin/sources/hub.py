"""A data set on a live hub, or the copy of one in a mirror or checkout."""

import base64
import json
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import quote

from benchpin.disk import under, write_folder
from benchpin.errors import BenchpinError, debug, notify
from benchpin.readers.json_format import read_json
from benchpin.readers.paths import path_fault
from benchpin.readers.text import read_file
from benchpin.sources import datasets_route
from benchpin.sources.card import CARD
from benchpin.sources.network import Denied, SourceError, Unreachable, patience, refusal, retrying, stall
from benchpin.sources.process import run_watched

_MOST_PAGES = 1000


class LiveHub:
    def __init__(self, url: str, commit: str) -> None:
        endpoint, _, self._repo = url.rpartition("/datasets/")
        if endpoint == "https://huggingface.co":
            endpoint = os.environ.get("HF_ENDPOINT", "").rstrip("/") or endpoint
        self._endpoint = endpoint
        self._commit = commit
        self._api = f"{endpoint}/api/datasets/{self._repo}"
        self.url = f"{endpoint}/datasets/{self._repo}"
        self._token = _saved_token()

    def git_config(self) -> dict[str, str]:
        login = base64.b64encode(f"benchpin:{self._token}".encode()).decode()
        return {f"http.{self.url}.extraHeader": f"Authorization: Basic {login}"} if self._token else {}

    def resolve(self, ref: str, timeout: float | None = None) -> str:
        url = f"{self._api}/revision/{quote(ref, safe='')}"
        answer = read_json(self._get(url, timeout)[0], url)
        if not isinstance(answer, dict) or not isinstance(answer.get("sha"), str):
            raise _not_a_hub(url)
        return str(answer["sha"])

    def is_there(self) -> bool:
        try:
            return bool(self.resolve("main"))
        except Unreachable:
            raise
        except BenchpinError:
            return False

    def listing(self) -> dict[str, str]:
        return {path: entry["oid"] for path, entry in self._entries.items()}

    def download(self, path: str) -> bytes:
        return self._get(f"{self.url}/resolve/{self._commit}/{quote(path)}")[0]

    def read_config(self, config: str, split: str) -> dict[str, bytes]:
        sizes = {path: entry.get("size", 0) for path, entry in self._entries.items()}

        def attempt() -> dict[str, bytes]:
            with _scratch() as scratch:
                return self._ask_datasets({"config": config, "split": split, "sizes": sizes}, scratch)

        return retrying(attempt)

    @cached_property
    def _entries(self) -> dict[str, dict[str, Any]]:
        entries: dict[str, dict[str, Any]] = {}
        url = f"{self._api}/tree/{self._commit}?recursive=true"
        for _ in range(_MOST_PAGES):
            body, next_page = self._get(url)
            try:
                files = [entry for entry in read_json(body, url) if entry["type"] == "file"]
                entries |= {entry["path"]: entry for entry in files if len(bytes.fromhex(entry["oid"])) == 20}
            except (KeyError, TypeError, ValueError):
                raise _not_a_hub(url) from None
            if next_page is None:
                return entries
            # The page is asked of our own endpoint, whichever host the link names: it is sent the token.
            url = f"{self._endpoint}/api/{next_page.partition('/api/')[2]}"
        raise _not_a_hub(url)

    def _get(self, url: str, timeout: float | None = None) -> tuple[bytes, str | None]:
        from benchpin.sources.web import get

        try:
            return get(url, self._token, timeout) if timeout else retrying(lambda: get(url, self._token))
        except Denied as denied:
            if not self._token or denied.status != 401:
                raise
            denied.cause = "the hub refuses your token, which may have expired (HTTP 401)"
            denied.fix = "make a new one, and put it in HF_TOKEN or run `hf auth login`"
            try:
                answer = retrying(lambda: get(url))
            except SourceError:
                raise denied from None
            notify(f"{self.url}: {denied.cause}; going on without it, as the data set is public")
            self._token = None
            return answer

    def _ask_datasets(self, request: dict[str, Any], scratch: Path) -> dict[str, bytes]:
        env = {**os.environ, **datasets_route.QUIET, "HF_ENDPOINT": self._endpoint}
        env |= {f"HF_{name}_CACHE": str(scratch / name) for name in ("HUB", "DATASETS", "MODULES", "XET")}
        env |= dict.fromkeys(["HF_HUB_ETAG_TIMEOUT", "HF_HUB_DOWNLOAD_TIMEOUT"], str(int(patience()) + 1))
        if not self._token:
            env["HF_HUB_DISABLE_IMPLICIT_TOKEN"] = "1"
            env.pop("HF_TOKEN", None)
        request = {**request, "repo": self._repo, "commit": self._commit, "scratch": str(scratch)}
        command = [sys.executable, "-P", "-m", datasets_route.__name__]
        done = run_watched(command, env, scratch, self.url, stall(), json.dumps(request).encode())
        debug(done.stderr.decode(errors="replace"))
        if done.returncode:
            said = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            raise SourceError(f"datasets failed: {said}", file=self.url, fix="reinstall benchpin's requirements")
        answer = json.loads(done.stdout.splitlines()[-1])
        if "files" in answer:
            return {path: read_file(Path(file)) for path, file in answer["files"].items()}
        if "fix" in answer:
            raise SourceError(answer["error"], file=self.url, fix=answer["fix"])
        if answer["status"]:
            raise refusal(self.url, answer["status"], answer.get("headers", {}))
        raise Unreachable(answer["error"], file=self.url)


def _saved_token() -> str | None:
    from huggingface_hub import get_token

    is_disabled = os.environ.get("HF_HUB_DISABLE_IMPLICIT_TOKEN", "").upper() in ("1", "ON", "YES", "TRUE")
    return None if is_disabled else get_token()


def read_mirrored(location: Path | str, name: str) -> bytes:
    """A plain file beside a mirrored repository's objects."""
    if isinstance(location, str):
        from benchpin.sources.web import get

        return retrying(lambda: get(f"{location}/{name}"))[0]
    for folder in (location, location / ".git"):
        if (folder / name).is_file():
            return read_file(folder / name)
    fix = "run `git lfs fetch` in a checkout, or fill a mirror with `benchpin mirror DIR`"
    raise SourceError(f"{name} is missing", file=location, fix=fix)


def read_mirrored_config(paths: Iterable[str], config: str, split: str, read: Callable[[str], bytes]) -> list[str]:
    """Lets `datasets` resolve a configuration in a skeleton of the repository, so that only its files are fetched."""
    with _scratch() as scratch:
        skeleton = scratch / "skeleton"
        write_folder(skeleton, {path: read(path) if path == CARD else b"" for path in paths if _is_data(path)})

        def fetch(path: str) -> Path:
            under(skeleton, path).write_bytes(read(path))
            return under(skeleton, path)

        try:
            return list(datasets_route.read_config(str(skeleton), config, split, None, scratch, fetch))
        except BenchpinError:
            raise
        except Exception as error:  # What `datasets` makes of a bad card has many types.
            cause = f"datasets cannot read the configuration {config!r}: {' '.join(str(error).split())[:200]}"
            raise SourceError(cause, fix=f"check the data set's {CARD}, or name its files with `from`") from None


@contextmanager
def _scratch() -> Iterator[Path]:
    """Not in the user's cache: `datasets` reads paths as globs, and pyarrow fails on some accented ones."""
    with TemporaryDirectory(prefix="benchpin-") as folder:
        yield Path(folder).resolve()


def _is_data(path: str) -> bool:
    return not path_fault(path) and not path.endswith((".py", "dataset_infos.json"))


def _not_a_hub(url: str) -> BenchpinError:
    return SourceError("the answer is not a hub's", file=url, fix="check the source's url, and HF_ENDPOINT")
