"""Scores files of runs, for `python -m eval_fixtures score`: JSON Lines, or the results that tau2 saves."""

import hashlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ..errors import BadRun
from ..store import MANIFEST, Store, open_store
from .experiments import Trial
from .figures import domain_figures
from .files import SPLIT_IT, read_bytes
from .lines import score_lines
from .results import RESULTS, Results

__all__ = ["BadRun", "score_files"]


def score_files(paths: Iterable[Path], domain: str | None = None) -> dict[str, Any]:
    """Returns each run's score, each domain's figures, and the release that they hold for.

    `domain` is the release's domain that tau2's results are scored against, if not the one that they name.
    """
    store = open_store()
    trials: list[Trial] = []
    for path in paths:
        try:
            trials += _score_file(path / RESULTS if path.is_dir() else path, store, domain)
        except MemoryError:
            raise BadRun(path, "it does not fit into memory", SPLIT_IT) from None
    domains = {}
    for name in dict.fromkeys(trial.run["domain"] for trial in trials):
        domains[name] = domain_figures(store, name, [trial for trial in trials if trial.run["domain"] == name])
    return {"release": _release(store), "domains": domains, "runs": [trial.run for trial in trials]}


def _score_file(file: Path, store: Store, domain: str | None) -> list[Trial]:
    data = read_bytes(file)
    results = Results.parse(file, data, store, domain)
    if results is None and domain is not None:
        raise BadRun(file, "--domain is for tau2's results", "leave it out, since each line names its scenario")
    trials = list(score_lines(file, data, store) if results is None else results.scored())
    if not trials:
        fix = "write one JSON object on each line" if results is None else "give results that have `simulations`"
        raise BadRun(file, "it holds no runs", fix)
    return trials


def _release(store: Store) -> dict[str, Any] | None:
    if store.manifest is None:
        return None
    package = Path(__file__).parent.parent
    listed = store.manifest.get("code", {})
    modules = [name for name in listed if name.endswith(".py") and not name.startswith("scenarios/")]
    # EVAL_DATA_ROOT may name another release's data, whose own library scores otherwise.
    has_its_code = all(_sha256(package / name) == listed[name]["sha256"] for name in modules)
    return {
        "name": store.manifest.get("name"),
        "version": store.manifest.get("version"),
        "manifest_sha256": _sha256(store.root / MANIFEST),
        "scored_by_its_code": bool(modules) and has_its_code,
    }


def _sha256(path: Path) -> str | None:
    return hashlib.sha256(path.read_bytes()).hexdigest() if path.is_file() else None
