"""One side of a diff, and all that the runtime hands a harness there."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from benchpin.build.data_root import DataRoot
from benchpin.build.index import finish_index
from benchpin.build.registry import Registry
from benchpin.errors import BenchpinError
from benchpin.families import Domain, Family
from benchpin.formats import CURRENT, v1, v3
from benchpin.formats.early_builders import RuntimeFile, released_runtime
from benchpin.formats.names import is_runtime_module
from benchpin.readers import READERS, TEXT_SUFFIXES, suffix_of
from benchpin.readers.schemas import validate
from benchpin.readers.values import without
from benchpin.release.explain import files_of
from benchpin.runtime import FixtureError
from benchpin.runtime.catalog import make_scenario
from benchpin.runtime.listing import Listing
from benchpin.runtime.places import int_if_whole, with_numbers
from benchpin.runtime.store import INDEX


@dataclass
class Edition:
    label: str
    tree: DataRoot
    code: dict[str, bytes] = field(default_factory=dict)
    """A wheel's own. It is compared, and never run."""
    doubts: list[str] = field(default_factory=list)
    """Why it may not be what was really built."""
    unbuilt: dict[str, str] = field(default_factory=dict)
    """The domains of a workspace that are left out since they are not built and fresh, each with the reason."""
    stale: set[str] = field(default_factory=set)
    """Those of them of which an earlier build lies there."""

    @property
    def manifest(self) -> v1.Manifest | None:
        return self.tree.typed_manifest

    @cached_property
    def domains(self) -> dict[str, Domain]:
        return self.tree.domains()

    @cached_property
    def runtime(self) -> dict[str, RuntimeFile]:
        """Each file of the library that comes with the data. A wheel's own code outranks what its manifest says."""
        manifest = self.manifest
        listed = manifest.code if manifest else {}
        known = released_runtime(manifest) if manifest else {}
        meanings = manifest.runtime if isinstance(manifest, v3.Manifest) else {}
        files = {name: RuntimeFile(digest, meanings.get(name)) for name, digest in listed.items()}
        files |= {name: file for name, file in known.items() if listed.get(name) == file.digest}
        for name, data in self.code.items():
            digest = v1.Digest.of(data)
            if name in known and known[name].digest == digest:
                files[name] = known[name]
            elif is_runtime_module(name):
                files[name] = RuntimeFile(digest, v3.meaning_of(data))
        return {name: file for name, file in files.items() if not name.startswith("scenarios/")}

    @property
    def edited_modules(self) -> list[str]:
        """The scenario modules of a wheel that are not those which were generated from its indexes."""
        listed = self.manifest.code if self.manifest else {}
        modules = (name for name in self.code if name.startswith("scenarios/") and name.endswith(".py"))
        return [name for name in modules if listed.get(name) != v1.Digest.of(self.code[name])]

    def stored(self, domain: str) -> dict[str, bytes]:
        return {name: data for name, data in self.tree.files.items() if name.startswith(f"{domain}/")}

    def executables(self, domain: str) -> set[str]:
        return {name for name in getattr(self.manifest, "executables", []) if name.startswith(f"{domain}/")}


class View:
    """One domain of an edition."""

    def __init__(self, edition: Edition, name: str, registry: Registry) -> None:
        self.edition = edition
        self.domain = edition.domains.get(name, Domain(name, {}))
        self.family = registry.family_of(self.domain) or Family()
        self.stored = Listing.of(edition.tree, name) if INDEX in self.domain.files else None
        self._digests: dict[str, str] = {}
        if self.is_edited:
            self._check_shape()
        try:
            self.records = self.family.records(self.domain)
        except FixtureError as error:
            raise BenchpinError(str(error), file=edition.label, fix="build the domain again") from None

    @cached_property
    def is_edited(self) -> bool:
        """Then its index may be stale."""
        manifest = self.edition.manifest
        files = self.edition.stored(self.domain.name).items()
        return manifest is None or any(manifest.files.get(name) != v1.Digest.of(data) for name, data in files)

    @cached_property
    def fresh(self) -> Listing | None:
        """The index that today's benchpin makes of the files. None for a partial folder."""
        stored = self.stored.index if self.stored else {}
        name = self.domain.name
        domain = Domain(name, self.domain.files, set(stored.get("left_out", [])))
        try:
            index = self.family.index(domain, stored.get("options", {}), stored.get("language"))
        except BenchpinError:
            return None
        finish_index(index, domain.left_out)
        return Listing.of(DataRoot({**self.edition.stored(name), f"{name}/{INDEX}": index.to_json()}), name)

    @cached_property
    def listing(self) -> Listing | None:
        return (self.fresh if self.is_edited or not self.stored else None) or self.stored

    @cached_property
    def ids(self) -> list[str]:
        listed = self.listing.entries.values() if self.listing else None
        ids = self.records if listed is None else dict.fromkeys(entry["upstream_id"] for entry in listed)
        return [key for key in ids if key in self.records]

    @cached_property
    def shared(self) -> set[str]:
        """The files that are no one scenario's. A sharded DB is one."""
        dbs = [name for name in self.family.shared_dbs if self.domain.has_db(name)]
        shards = {file for db in dbs for file in self.domain.shards(db).values()}
        in_records = self.family.files_in_records(self.domain) if self.domain.files else set()
        return {*dbs, *self.domain.files} - {*CURRENT.generated, *in_records, *shards}

    @cached_property
    def reached(self) -> set[str]:
        """The files whose meaning shows in what a scenario hands out."""
        if self.listing is None:
            return set()
        index = self.listing.index
        named = {file for entry in index["scenarios"] for file in files_of(index, entry)}
        return {*named, *index["library"], *(shard for file in named for shard in self.domain.shards(file).values())}

    def content(self, file: str) -> Any:
        """In a form in which what differs differs in meaning."""
        options = self.listing.index["options"] if self.listing else {}
        if file not in self.domain.files or self.family.reads(options, file):
            if suffix_of(file) in READERS:
                return self.family.comparable(self.domain, file)
            if suffix_of(file) in TEXT_SUFFIXES:
                return self.domain.text(file)
        return self.as_copied(file)

    def as_copied(self, file: str) -> str:
        data = self.domain.file(file).data
        path = f"{self.domain.name}/{file}"
        is_executable = any(name == path or name.startswith(f"{path}.parts/") for name in self._executables)
        return f"sha256:{hashlib.sha256(data).hexdigest()}" + (",executable" if is_executable else "")

    def own_files(self, key: str) -> dict[str, str]:
        entry = self.listing.entries[self.listing.names_by_id[key]] if self.listing else {}
        return {
            name: self.as_copied(file) for name, file in entry.get("files", {}).items() if file in self.domain.files
        }

    def handed_out(self, listing: Listing, name: str, unscored: Iterable[str]) -> dict[str, Any]:
        """Every part that can bear on a score, by what a reviewer would call it."""
        scenario = make_scenario(listing.store, listing.domain, name)
        index = listing.index
        entry = listing.entries[name]
        record = self.records[scenario.upstream_id]
        for path in unscored:
            record = without(record, path)
        key = self.domain.value(index["answer_key"]) if index.get("answer_key") in self.domain.files else {"tasks": {}}
        parts = ("persona", "task", "actions", "resources")
        return {
            "task": scenario.upstream_id,
            "record": record,
            "caller's prompt": [
                scenario.get_user_prompt(),
                *(vars(getattr(scenario, f"user_{part}")) for part in parts),
            ],
            "agent's prompt": [scenario.get_agent_prompt(), scenario.policy],
            "seed DB": {side: [seed, self._digest(seed["file"])] for side, seed in entry["seeds"].items()},
            "tools": [index["tools"], scenario.tool_schemas if "tools" in index.get("roles", {}) else None],
            "input": [scenario.input] if index.get("roles") else None,
            "answer": [scenario.expected if index.get("roles") else None, key["tasks"].get(scenario.upstream_id)],
            "files": self.own_files(scenario.upstream_id) if "files" in entry else {},
            "documents": listing.store.once(("library", listing.domain), lambda: self._library(index["library"])),
            "splits": sorted(scenario.splits),
            "voice": scenario.voice,
            "scoring": [type(scenario).__name__, key.get("tools"), scenario.success_signals, scenario.max_duration],
            "language": scenario.language,
        }

    @cached_property
    def _executables(self) -> set[str]:
        return self.edition.executables(self.domain.name)

    def _library(self, files: list[str]) -> str:
        return _digest_of({file: self._digest(file) for file in files})

    def _digest(self, file: str) -> str:
        if file not in self._digests:
            is_there = self.domain.has_db(file)
            self._digests[file] = _digest_of(self.content(file)) if is_there else "missing"
        return self._digests[file]

    def _check_shape(self) -> None:
        """A build has done this for files that no one edited."""
        for name, file in self.domain.files.items():
            schema = "index" if name == INDEX else self.family.schema_for(self.domain.name, name)
            if schema:
                validate(file.value, CURRENT.schema(schema), f"{self.edition.label}: {file.origin}", schema)


def _digest_of(value: Any) -> str:
    whole = with_numbers(value, int_if_whole)
    return hashlib.sha256(json.dumps(whole, sort_keys=True, default=str).encode()).hexdigest()
