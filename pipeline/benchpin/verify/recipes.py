"""Holds a domain's receipts against its recipe and the commit's trees: the right files, all of them, in place."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, NotRequired, TypedDict

from benchpin.build.mapping import first_name, target
from benchpin.formats import FORMATS
from benchpin.formats.v1 import Manifest, Receipt
from benchpin.readers.paths import is_glob, matching
from benchpin.runtime.store import INDEX
from benchpin.sources.card import CARD, files_in_card
from benchpin.verify.proofs import IncompleteProof, Prover
from benchpin.verify.verdict import Problem

ADDED_STEPS = ("copy", "utf-8", "leave-out")


_Mapping = TypedDict(
    "_Mapping",
    {
        "from": str | None,
        "config": str | None,
        "split": str,
        "to": str,
        "source": str | None,
        "with": dict[str, str],
        "format": NotRequired[str | None],
        "steps": list[str | dict[str, dict[str, Any] | None]],
    },
)


class _LeftOut(TypedDict):
    file: str | None
    line: int | None


class RecordedRecipe(TypedDict):
    """What is read here of a recipe in a manifest. Any other key may come and go."""

    source: str
    files: list[_Mapping]
    leave_out: NotRequired[list[_LeftOut]]


class RecipeCheck:
    def __init__(self, manifest: Manifest, domain: str, provers: Mapping[str, Prover]) -> None:
        self._domain = domain
        self._provers = provers
        self._format = FORMATS[manifest.format_version]
        self._recipe = manifest.domains[domain].recipe
        self._receipts = manifest.domains[domain].receipts
        self._unclaimed = {id(receipt): receipt for receipt in self._receipts if receipt.source is not None}

    def problems(self) -> Iterator[Problem]:
        for mapping in self._recipe["files"]:
            yield from self._check(mapping)
        for receipt in self._unclaimed.values():
            origin = receipt.inputs[0].path if receipt.inputs else "nowhere"
            yield from (
                (output.path, f"is made from {origin}, and the recipe says no such thing")
                for output in receipt.outputs
            )
        generated = [output.path for receipt in self._receipts if receipt.source is None for output in receipt.outputs]
        for path in generated:
            if path.removeprefix(f"{self._domain}/") not in self._format.generated:
                yield path, "its receipt names no source"
        if f"{self._domain}/{INDEX}" not in generated and generated:
            yield f"{self._domain}/{INDEX}", "has no receipt"

    def _check(self, mapping: dict[str, Any]) -> Iterator[Problem]:
        source = mapping["source"] or self._recipe["source"]
        calls = [{step: None} if isinstance(step, str) else step for step in mapping["steps"]]
        steps = [(name, options or {}) for call in calls for name, options in call.items() if name != "copy"]
        own = [
            receipt
            for receipt in self._unclaimed.values()
            if receipt.source == source and self._ran(receipt, steps) and self._lands_right(receipt, mapping)
        ]
        extras = [path for _, pattern in sorted(mapping["with"].items()) for path in self._paths(source, pattern, own)]
        by_inputs: dict[tuple[str, ...], list[Receipt]] = {}
        for receipt in own:
            by_inputs.setdefault(tuple(item.path for item in receipt.inputs), []).append(receipt)
        paths = self._main_paths(source, mapping, own, extras)
        if steps and (gathered := by_inputs.get((*paths, *extras))):
            del self._unclaimed[id(gathered[0])]
            return
        for path in paths:
            name = f"{self._domain}/{target(mapping['to'], first_name(path, mapping['from'], mapping.get('format')))}"
            # In format 1, a copy that was saved as UTF-8 lists the extras too.
            found = [*by_inputs.get((path, *extras), []), *([] if steps else by_inputs.get((path,), []))]
            found = [each for each in found if steps or [output.path for output in each.outputs] == [name]]
            if found and id(found[0]) in self._unclaimed:
                del self._unclaimed[id(found[0])]
            else:
                yield name, f"the recipe makes it from {source}:{path}, and no receipt does"

    def _ran(self, receipt: Receipt, steps: list[tuple[str, dict[str, Any]]]) -> bool:
        recorded = [(step.name, step.options) for step in receipt.steps if step.name not in ADDED_STEPS]
        if self._format in (FORMATS[1], FORMATS[2]):  # Their receipts may lack the second use of a step.
            return dict(recorded) == dict(steps)
        return recorded == steps

    def _lands_right(self, receipt: Receipt, mapping: dict[str, Any]) -> bool:
        inside = f"{self._domain}/{mapping['to']}"
        return all(
            each.path.startswith(inside) if inside.endswith("/") else each.path == inside for each in receipt.outputs
        )

    def _main_paths(self, source: str, mapping: dict[str, Any], own: list[Receipt], extras: list[str]) -> list[str]:
        if mapping["from"]:
            paths = self._paths(source, mapping["from"], own, self._format.takes_dotfiles(mapping))
        else:
            claimed = [item.path for receipt in own for item in receipt.inputs if item.path not in extras]
            paths = self._in_card(source, mapping) or claimed or [f"config {mapping['config']}"]
        left_out = [each["file"] for each in self._recipe.get("leave_out", []) if each["file"] and not each["line"]]
        skipped = {path for pattern in left_out for path in matching(pattern, paths, dotfiles=True)}
        return [path for path in paths if path not in skipped]

    def _paths(self, source: str, pattern: str, own: list[Receipt], dotfiles: bool = False) -> list[str]:
        """By the commit's trees. A listing has none, and a proof of format 1 may lack those with no match in them."""
        if not is_glob(pattern):
            return [pattern]
        if source in self._provers:
            try:
                return list(self._provers[source].entries(pattern, dotfiles))
            except IncompleteProof:
                if self._format is not FORMATS[1]:
                    raise
        return matching(pattern, {item.path for receipt in own for item in receipt.inputs}, dotfiles)

    def _in_card(self, source: str, mapping: dict[str, Any]) -> list[str] | None:
        with suppress(IncompleteProof):
            if (prover := self._provers.get(source)) and (card := prover.find(CARD)):
                return files_in_card(
                    prover.object("blob", card.oid), mapping["config"], mapping["split"], prover.walk("")
                )
        return None
