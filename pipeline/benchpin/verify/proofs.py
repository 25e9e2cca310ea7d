"""Holds a domain's receipts against its recipe and the commit's trees: the right files, all of them, in place.

Git is a Merkle tree, so a commit and the trees down to a file prove the file's blob id, with no network.
"""

import base64
import binascii
from collections.abc import Iterator, Mapping
from typing import Any, NotRequired, TypedDict

from benchpin.build.mapping import initial_name, target_path
from benchpin.build.registry import IMPLICIT_STEPS
from benchpin.errors import Mismatch
from benchpin.formats.manifest import PATCH_STEP, Manifest, Proof, Receipt
from benchpin.formats.names import GENERATED
from benchpin.readers.paths import is_glob, matching
from benchpin.readers.values import strings
from benchpin.runtime.places import select, value_at
from benchpin.runtime.store import INDEX
from benchpin.sources.git_objects import NOT_FILES, TreeEntry, Trees, object_id
from benchpin.sources.hub_configs import SETTINGS, configs_in, resolve_config
from benchpin.verify.verdict import Problem


class IncompleteProof(Mismatch):
    """The proof does not hold a git object that is needed."""


class Prover(Trees):
    """The trees of a commit, as far as a release's proof holds them."""

    def __init__(self, proof: Proof, commit: str) -> None:
        self._encoded = proof.objects
        super().__init__(commit, lambda kind, wanted: {oid: self.object(kind, oid) for oid in wanted})
        self.find("")  # This proves the commit and its top tree.

    def check(self, path: str, oid: str) -> TreeEntry:
        """Proves that the commit holds this blob at this path."""
        entry = self.find(path)
        if entry is None or entry.mode in NOT_FILES:
            raise Mismatch(f"the pinned commit has no file {path}")
        if entry.oid != oid:
            raise Mismatch(f"the pinned commit holds {path} as blob {entry.oid}, not {oid}")
        return entry

    def settings(self) -> dict[str, bytes]:
        """Returns the files in which a hub's data set says what its configurations are."""
        return {name: self.object("blob", entry.oid) for name in SETTINGS if (entry := self.find(name))}

    def object(self, kind: str, oid: str) -> bytes:
        try:
            data = base64.b64decode(self._encoded[oid].encode(errors="replace"), validate=True)
        except (KeyError, binascii.Error):
            raise IncompleteProof(f"the proof lacks the {kind} {oid}") from None
        if object_id(kind, data) != oid:
            raise Mismatch(f"the proof's {kind} {oid} does not hash to its id")
        return data


_Steps = list[tuple[str, dict[str, Any]]]
_Mapping = TypedDict(
    "_Mapping",
    {
        "from": str | None,
        "optional": NotRequired[bool],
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
    """The keys that are read here of a recipe in a manifest. Any other key may come and go."""

    source: str
    files: list[_Mapping]
    leave_out: NotRequired[list[_LeftOut]]


class RecipeCheck:
    """Lets each file mapping of a recipe claim its receipts. None may lack one, and none may be left over."""

    def __init__(self, manifest: Manifest, domain: str, provers: Mapping[str, Prover]) -> None:
        self._domain = domain
        self._provers = provers
        self._format = manifest.format
        self._recipe = manifest.domains[domain].recipe
        self._receipts = manifest.domains[domain].receipts
        self._patches = manifest.domains[domain].patches
        self._unclaimed = {id(receipt): receipt for receipt in self._receipts if receipt.source is not None}

    def problems(self) -> Iterator[Problem]:
        for mapping in self._recipe["files"]:
            yield from self._claim_receipts(mapping)
        for receipt in self._unclaimed.values():
            origin = receipt.inputs[0].path if receipt.inputs else "nowhere"
            for output in receipt.outputs:
                yield output.path, f"is made from {origin}, and the recipe says no such thing"
        generated = [output.path for receipt in self._receipts if receipt.source is None for output in receipt.outputs]
        for path in generated:
            if path.removeprefix(f"{self._domain}/") not in GENERATED:
                yield path, "its receipt names no source"
        if generated and f"{self._domain}/{INDEX}" not in generated:
            yield f"{self._domain}/{INDEX}", "has no receipt"
        yield from self._patch_problems()

    def _patch_problems(self) -> Iterator[Problem]:
        """The receipts and the list of patches must name the same files."""
        listed = {f"{self._domain}/{patch.file}" for patch in self._patches}
        in_receipts: set[str] = set()
        for receipt in self._receipts:
            if any(step.name == PATCH_STEP for step in receipt.steps):
                paths = [output.path for output in receipt.outputs]
                in_receipts.update(paths)
                if listed.isdisjoint(paths):
                    yield from ((path, "is patched, and the manifest lists no such patch") for path in paths)
        yield from ((path, "has a patch, and no receipt applies it") for path in sorted(listed - in_receipts))

    def _claim_receipts(self, mapping: dict[str, Any]) -> Iterator[Problem]:
        source = mapping["source"] or self._recipe["source"]
        steps = _steps_of(mapping)
        candidates = [
            receipt
            for receipt in self._unclaimed.values()
            if receipt.source == source and self._ran(receipt, steps) and self._has_target(receipt, mapping["to"])
        ]
        by_inputs: dict[tuple[str, ...], list[Receipt]] = {}
        for receipt in candidates:
            by_inputs.setdefault(tuple(item.path for item in receipt.inputs), []).append(receipt)
        claimed = [item.path for receipt in candidates for item in receipt.inputs]
        extras = []
        for _, pattern in sorted(mapping["with"].items()):
            extras += self._upstream_paths(source, pattern, claimed)
        paths = self._main_paths(source, mapping, claimed, extras)

        if steps and self._claim(by_inputs.get((*paths, *extras), [])):  # A step gathered all the files.
            return
        for path in paths:
            target = target_path(mapping["to"], initial_name(path, mapping["from"], mapping.get("format")))
            name = f"{self._domain}/{target}"
            receipts = by_inputs.get((path, *extras), [])
            if not steps:
                # A copy lists no extras, except in format 1 if it was saved as UTF-8.
                receipts = [*receipts, *by_inputs.get((path,), [])]
                receipts = [receipt for receipt in receipts if [output.path for output in receipt.outputs] == [name]]
            if not self._claim(receipts):
                yield name, f"the recipe makes it from {source}:{path}, and no receipt does"

    def _claim(self, receipts: list[Receipt]) -> bool:
        """Claims the first of these receipts, and returns whether there was one to claim."""
        return bool(receipts) and self._unclaimed.pop(id(receipts[0]), None) is not None

    def _ran(self, receipt: Receipt, steps: _Steps) -> bool:
        recorded = [(step.name, step.options) for step in receipt.steps if step.name not in IMPLICIT_STEPS]
        if not self._format.lists_each_step:
            return dict(recorded) == dict(steps)
        return recorded == steps

    def _has_target(self, receipt: Receipt, to: str) -> bool:
        path = f"{self._domain}/{to}"
        if path.endswith("/"):
            return all(output.path.startswith(path) for output in receipt.outputs)
        return all(output.path == path for output in receipt.outputs)

    def _main_paths(self, source: str, mapping: dict[str, Any], claimed: list[str], extras: list[str]) -> list[str]:
        if mapping["from"]:
            if mapping.get("optional") and not self._upstream_has(source, mapping["from"], claimed):
                return []
            dotfiles = self._format.has_sources and not _steps_of(mapping)
            return self._not_left_out(self._upstream_paths(source, mapping["from"], claimed, dotfiles=dotfiles))
        in_receipts = [path for path in claimed if path not in extras]
        paths = self._paths_in_card(source, mapping, in_receipts)
        return self._not_left_out(paths or in_receipts or [f"config {mapping['config']}"])

    def _upstream_has(self, source: str, pattern: str, claimed: list[str]) -> bool:
        prover = self._provers.get(source)
        return bool(prover.entries(pattern) if prover else matching(pattern, claimed))

    def _not_left_out(self, paths: list[str]) -> list[str]:
        patterns = [
            entry["file"] for entry in self._recipe.get("leave_out", []) if entry["file"] and not entry["line"]
        ]
        skipped = {path for pattern in patterns for path in matching(pattern, paths, dotfiles=True)}
        return [path for path in paths if path not in skipped]

    def _upstream_paths(self, source: str, pattern: str, claimed: list[str], *, dotfiles: bool = False) -> list[str]:
        """Matches a glob against the commit's trees or, where those are not at hand, against the receipts' paths."""
        if not is_glob(pattern):
            return [pattern]
        if source in self._provers:
            try:
                return list(self._provers[source].entries(pattern, dotfiles=dotfiles))
            except IncompleteProof:
                if self._format.has_sources:
                    raise
        return matching(pattern, set(claimed), dotfiles=dotfiles)

    def _paths_in_card(self, source: str, mapping: dict[str, Any], in_receipts: list[str]) -> list[str] | None:
        """Where the receipts have just the files that the card spells out, an auditor needs no `datasets`."""
        prover = self._provers.get(source)
        if prover is None:
            return None
        try:
            settings = prover.settings()
            paths = prover.walk("")
        except IncompleteProof:
            if self._format.is_current:
                raise
            return None
        named: list[str] = []
        for entry_in_card in configs_in(settings):
            if entry_in_card.get("config_name") == mapping["config"] and not entry_in_card.get("data_dir"):
                for _, files in select(entry_in_card, "data_files.*"):
                    if value_at(files, "split") == mapping["split"]:
                        named += (
                            path for _, glob in strings(files.get("path")) for path in matching(glob, paths) or [glob]
                        )
        if named and self._not_left_out(named) == [path for path in in_receipts if path in named]:
            return named
        return resolve_config(paths, settings, mapping["config"]).get(mapping["split"]) or [
            f"config {mapping['config']}"
        ]


def _steps_of(mapping: dict[str, Any]) -> _Steps:
    calls = [{step: None} if isinstance(step, str) else step for step in mapping["steps"]]
    return [(name, options or {}) for call in calls for name, options in call.items() if name != "copy"]
