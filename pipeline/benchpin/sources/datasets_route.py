"""The one exact route through `datasets`.

A plain `load_dataset` turns dates into datetimes and changes floats, so `datasets` only resolves a configuration to
its files and reads them as text. For a live hub this module runs as a child process: `datasets` reads its settings
on import, and has no deadline of its own.
"""

import io
import json
import os
import re
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from benchpin.errors import BenchpinError, Mismatch, debug
from benchpin.readers.limits import check_size

QUIET = {
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "HF_HUB_DISABLE_PROGRESS_BARS": "1",
    "HF_HUB_DISABLE_UPDATE_CHECK": "1",
    "HF_UPDATE_DOWNLOAD_COUNTS": "0",
}


class _Limited(BaseException):
    """Passes through the libraries' own silent waiting. The parent waits instead, and says so."""


def _datasets() -> Any:
    os.environ.update(QUIET)
    import datasets

    datasets.config.HF_UPDATE_DOWNLOAD_COUNTS = False
    datasets.disable_progress_bars()
    datasets.logging.set_verbosity_error()
    return datasets


def read_config(
    dataset: str, config: str, split: str, commit: str | None, scratch: Path, fetch: Callable[[str], Path]
) -> dict[str, Path]:
    """The files of one split, by their paths in the repository. `fetch` brings one to this machine."""
    datasets = _datasets()
    try:
        # With a used cache, a failing hub would yield the newest cached revision and only a warning.
        builder = datasets.load_dataset_builder(dataset, config, revision=commit, cache_dir=str(scratch / "builder"))
        locations = builder.config.data_files[split]
    except (ValueError, KeyError) as error:
        cause = f"it has no split {split!r}" if isinstance(error, KeyError) else str(error).splitlines()[0]
        raise BenchpinError(cause, place=f"config {config}", fix="correct `config` or `split`") from None
    if commit is not None and builder.hash != commit:
        raise Mismatch(f"datasets resolved {builder.hash}, not the pin {commit}", fix="try again when the hub is well")
    prefix = f"@{commit}/" if commit else f"{dataset}/"
    files = {}
    for location in locations:
        path = location.partition(prefix)[2] or unquote(location).partition(f"/{commit}/")[2]
        files[path] = fetch(path)
        if path.endswith(".jsonl") and (lines := _lines(files[path])):
            read = datasets.load_dataset("text", data_files=location, split="train", cache_dir=str(scratch / "text"))
            if read["text"][:] != lines:
                raise Mismatch("datasets read other lines than the file holds", file=path, fix="try again")
    return files


def _lines(path: Path) -> list[str]:
    try:
        return [line.removesuffix("\n") for line in io.StringIO(path.read_bytes().decode(), newline=None)]
    except UnicodeDecodeError:
        return []  # `datasets` reads only UTF-8. The build reads UTF-16, and names the line of a bad byte.


def _from_live_hub(request: dict[str, Any]) -> dict[str, Any]:
    _datasets()
    from huggingface_hub import get_session, hf_hub_download

    def watch(response: Any) -> None:
        debug(response.request.method, str(response.url).partition("?")[0], response.status_code)
        if response.status_code == 429:
            raise _Limited(dict(response.headers))

    get_session().event_hooks["response"].append(watch)
    scratch = Path(request["scratch"])
    (scratch / "started").write_text("The parent's clock runs from here.")

    def fetch(path: str) -> Path:
        check_size(request["sizes"].get(path, 0), path)
        return Path(hf_hub_download(request["repo"], path, repo_type="dataset", revision=request["commit"]))

    try:
        files = read_config(request["repo"], request["config"], request["split"], request["commit"], scratch, fetch)
    except _Limited as limited:
        return {"error": "", "status": 429, "headers": limited.args[0]}
    except BenchpinError as error:
        return {"error": error.summary, "fix": error.fix}
    except Exception as error:  # The libraries wrap a network failure in many types.
        said = " ".join(str(error).split())
        status = re.search(r"\b(40[134]|429|50[0-4])\b (?:Client|Server|[A-Z][a-z])", said)
        return {"error": f"{type(error).__name__}: {said[:200]}", "status": int(status[1]) if status else None}
    return {"files": {path: str(file) for path, file in files.items()}}


if __name__ == "__main__":
    print(json.dumps(_from_live_hub(json.load(sys.stdin))))
