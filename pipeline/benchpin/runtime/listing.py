"""Reads one domain's `index.json`, and caches the look-ups that keep a scenario quick to open in a large domain."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any

from .errors import FixtureError
from .places import ABSENT, child, dotted, value_at
from .questions import enclosing
from .store import INDEX, Store


@dataclass(frozen=True)
class KnownIssue:
    """Describes a fault in upstream's data that the release ships unrepaired.

    It has the audit's `rule`, a `message`, the `reason` for which it was accepted, if it was, and a `severity`:
    `error` or `warning`.
    """

    rule: str
    message: str
    reason: str
    severity: str = "error"


@dataclass(frozen=True)
class Patch:
    """Describes a change that the release's publisher made to upstream's data.

    It has the `reason`, the `file` of the domain, the id of the `record` if it lies in one, and the `name` under
    which the manifest gives its old and new values.
    """

    reason: str
    file: str
    record: str | None
    name: str


_UNLISTED = "no manifest lists this data, so it is not checked or audited, and may have been changed in any way"
_UNKNOWN = "unknown"


def joined_record(parts: list[list[Any]], load: Callable[[str], Any]) -> dict[str, Any]:
    """Merges `parts` into one record. Each part lists a file, and then the keys that lead to a record in it."""
    record: dict[str, Any] = {}
    for file, *place in parts:
        part = reduce(child, place, load(file))
        if part is ABSENT:
            raise FixtureError(f"{file} has no record at {dotted(place)}; restore the data from its release")
        record |= part if isinstance(part, dict) else {"value": part}
    return record


class Listing:
    """Looks up a domain's entries, records and issues. Results are cached, so copy them before handing them out."""

    def __init__(self, store: Store, domain: str) -> None:
        self.store = store
        self.domain = domain
        self.index = store.versioned(self.path(INDEX), store.shared(self.path(INDEX)))
        self.entries: dict[str, dict[str, Any]] = {entry["name"]: entry for entry in self.index["scenarios"]}

    @classmethod
    def of(cls, store: Store, domain: str) -> "Listing":
        return store.once(("listing", domain), lambda: cls(store, domain))

    def path(self, file: str) -> str:
        return f"{self.domain}/{file}"

    def record(self, entry: dict[str, Any]) -> dict[str, Any]:
        """Returns upstream's record, found by its id, or joined from the places that the entry names."""
        if "record" not in entry:
            if entry["upstream_id"] not in self._records:
                raise self.store.fault(self.path(self.index["records"]["file"]), f"lacks {entry['upstream_id']!r}")
            return self._records[entry["upstream_id"]]
        return joined_record(entry["record"], lambda file: self.store.shared(self.path(file)))

    def around(self, entry: dict[str, Any]) -> list[tuple[dict[str, Any], str]]:
        """Returns the objects that a record lies inside, the outermost first."""
        where = self.index["records"]
        if not where["at"] or entry.get("record") == []:
            return []
        file, *place = entry["record"][0] if "record" in entry else [where["file"], *where["at"].split(".")]
        return list(enclosing(self.store.shared(self.path(file)), where["at"], place))

    def issues(self, kind: str, upstream_id: str | None) -> list[KnownIssue]:
        """Returns a scenario's `known_issues` or `warnings`, as `kind` says. An id of None means the whole domain."""
        if kind == "warnings" and not self._in_manifest:
            return [KnownIssue("no-manifest", _UNLISTED, "", "warning")]
        return list(self._issues.get((kind, upstream_id), []))

    def patches(self, name: str) -> list[Patch]:
        """Returns the patches that touch a scenario: those of all scenarios, and then its own."""
        if not self._in_manifest:  # An empty list would say that the data is upstream's.
            return [Patch(_UNLISTED, _UNKNOWN, None, _UNKNOWN)]
        return [*self._patches.get(None, []), *self._patches.get(name, [])]

    @property
    def own_steps(self) -> list[str]:
        """Returns the steps of the publisher's own that the data went through."""
        return list(self._in_manifest.get("own_steps", [])) if self._in_manifest else [_UNKNOWN]

    @cached_property
    def prompts(self) -> dict[str, Any]:
        """Returns the `files`, `templates` and `values` that upstream's own prompts are made from."""
        return {"files": [], "templates": {}, "values": {}, **self.index.get("prompts", {})}

    @cached_property
    def names_by_id(self) -> dict[str, str]:
        """Maps each of upstream's ids to the name of its first scenario."""
        return {entry["upstream_id"]: name for name, entry in reversed(self.entries.items())}

    @cached_property
    def _records(self) -> dict[str, dict[str, Any]]:
        where = self.index["records"]
        records = value_at(self.store.shared(self.path(where["file"])), where["at"])
        return {str(value_at(record, where["id"])): record for record in records or []}

    @cached_property
    def _issues(self) -> dict[tuple[str, str | None], list[KnownIssue]]:
        found: dict[tuple[str, str | None], list[KnownIssue]] = {}
        for kind in ("known_issues", "warnings"):
            for issue in (self.store.manifest or {}).get(kind, []):
                if issue["domain"] == self.domain:
                    known = KnownIssue(
                        issue["rule"], issue["message"], issue["reason"], issue.get("severity", "error")
                    )
                    found.setdefault((kind, issue["scenario"]), []).append(known)
        return found

    @cached_property
    def _patches(self) -> dict[str | None, list[Patch]]:
        found: dict[str | None, list[Patch]] = {}
        for patch in self._in_manifest.get("patches", []):
            for name in [None] if patch["scenarios"] is None else patch["scenarios"]:
                found.setdefault(name, []).append(
                    Patch(patch["reason"], patch["file"], patch["record"], patch["name"])
                )
        return found

    @property
    def _in_manifest(self) -> dict[str, Any]:
        record: dict[str, Any] = (self.store.manifest or {}).get("domains", {}).get(self.domain, {})
        return record
