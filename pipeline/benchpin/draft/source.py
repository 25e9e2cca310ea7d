"""Drafts a benchmark's entry under `sources`: its pin and its licence."""

from pathlib import Path
from typing import Any

from benchpin.errors import BenchpinError
from benchpin.formats.names import usual_license_file
from benchpin.params import Source
from benchpin.readers.licences import identify, spdx_id
from benchpin.readers.models import explained
from benchpin.runtime.places import select
from benchpin.sources.card import CARD, front_matter
from benchpin.sources.snapshot import Snapshot
from benchpin.workspace.pins import resolve_ref


def pinned_source(root: Path, name: str, url: str, ref: str) -> dict[str, Any]:
    """Returns the source at the commit of `ref`. It records no `ref`, since a pull fails once a branch moves on."""
    is_hub = url.startswith("http") and "/datasets/" in url and "github.com/" not in url
    given = {"type": "hub", "url": url} if is_hub else {"url": url}
    with explained(Source, "URL", "name a git repository, a hub data set or a folder", lambda _: ""):
        source = Source.model_validate(given | {"commit": "0" * 40})
    _, commit = resolve_ref(root, name, source, ref)
    return given | {"url": source.url, "commit": commit}


def licence_keys(snapshot: Snapshot, stated: str | None) -> dict[str, str]:
    """Returns the source's `license` and `license_file`, where they are known and needed."""
    usual = usual_license_file(snapshot.entries)
    others = (name for name in snapshot.entries("*") if name.lower().startswith(("license", "licence", "copying")))
    path = usual or next(others, None)
    found = identify(snapshot.read([path])[path].data.decode(errors="replace")) if path else None
    found = found or _licence_on_card(snapshot)
    if stated and not spdx_id(stated):
        fix = "write one such as MIT, or LicenseRef-NAME"
        raise BenchpinError(f"{stated} is no SPDX id", file="--license", fix=fix)
    if not (path or found or stated):
        fix = "state it with --license SPDX-ID, such as MIT or LicenseRef-Proprietary"
        raise BenchpinError("no licence was found", file=snapshot.source.url, fix=fix)
    keys = {"license": stated or found, "license_file": None if usual else path}
    return {key: value for key, value in keys.items() if value}


def _licence_on_card(snapshot: Snapshot) -> str | None:
    if snapshot.source.type != "hub" or not snapshot.entries(CARD):
        return None
    card = front_matter(snapshot.read([CARD])[CARD].data)
    licences = select(card, "license.*") or select(card, "license")
    return spdx_id(" AND ".join(str(value) for _, value in licences))
