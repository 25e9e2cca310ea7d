"""Cuts the JSON of a diff into parts, so that the page holds as much of each list as it has room for."""

from collections import Counter
from collections.abc import Callable
from typing import Any

from benchpin.report.room import Part

_LISTS_OF_A_DOMAIN = {
    "added": "added tasks",
    "removed": "removed tasks",
    "reworded": "reworded tasks",
    "changed": "changed tasks",
    "fields": "tasks' old and new values",
    "affected": "affected names",
    "shared": "changed files",
}


class Changes:
    """A diff as the page shows it. It edits the JSON that it is given."""

    def __init__(self, diff: dict[str, Any]) -> None:
        self._diff = diff
        self.parts: list[Part] = []
        self._put_back: list[Callable[[], None]] = []
        self.changed_ids = {name: {*own["added"], *own["changed"]} for name, own in diff["domains"].items()}
        counts: Counter[str] = Counter()
        for own in diff["domains"].values():
            counts.update({kind: len(own[kind]) for kind in ("added", "removed", "reworded", "changed")})
            counts["shared file"] += len(own["shared"])
            counts["moved"] += len(own.pop("moved"))
            del own["new_names"]  # The page does not show these.
            for change in own["shared"]:
                self._cut(change, "fields", "changed values of shared files")
            for key, noun in _LISTS_OF_A_DOMAIN.items():
                self._cut(own, key, noun)
        diff["counts"] = {kind: number for kind, number in counts.items() if number}
        for key in ("new", "fixed"):
            diff["counts"][f"{key} findings"] = len(diff["findings"][key])
            self._cut(diff["findings"], key, f"{key} findings")

    def as_kept(self) -> dict[str, Any]:
        for put_back in self._put_back:
            put_back()
        return self._diff

    def _cut(self, holder: dict[str, Any], key: str, noun: str) -> None:
        """Takes a list or a mapping out of its holder, until it is known how much of it fits."""
        whole = holder[key]
        part = Part.of(noun, whole.items() if isinstance(whole, dict) else whole)
        holder[key] = []
        self.parts.append(part)
        self._put_back.append(lambda: holder.update({key: type(whole)(part.kept)}))
