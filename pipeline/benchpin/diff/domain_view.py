"""One domain on one side of a diff, with all that the runtime hands a harness there."""

import hashlib
import json
from collections.abc import Collection, Iterable
from functools import cached_property
from typing import Any

from benchpin.build.data_root import DataRoot
from benchpin.build.domain import finish_index
from benchpin.build.registry import Registry
from benchpin.diff.changes import same_as_json
from benchpin.errors import BenchpinError
from benchpin.families import Domain, Family
from benchpin.families.base import schema_named
from benchpin.families.records import Surroundings, place_of
from benchpin.formats.manifest import Digest
from benchpin.formats.names import GENERATED
from benchpin.readers import READERS, TEXT_SUFFIXES, suffix_of
from benchpin.readers.schemas import validate
from benchpin.release.explain import files_of
from benchpin.release.model import Release
from benchpin.runtime import FixtureError
from benchpin.runtime.catalog import make_scenario
from benchpin.runtime.listing import Listing
from benchpin.runtime.places import as_text, int_if_whole, same, with_numbers, without
from benchpin.runtime.store import INDEX, whole_name

CALLER_PROMPT = "caller's prompt"
AGENT_PROMPT = "agent's prompt"
_LONGEST_SURROUNDING = 5000
# At the top of a file these describe the file. If a recipe gives one to the model, the scenarios show the change.
_ABOUT_THE_FILE = ("title", "version", "license", "licence", "citation", "canary")


class DomainView:
    """A domain of a release. It is empty if the release has no such domain."""

    def __init__(self, release: Release, name: str, registry: Registry) -> None:
        self.release = release
        self.domain = release.domains.get(name, Domain(name, {}))
        self.family = registry.family_of(self.domain) or Family()
        if self.is_edited:
            self._check_schemas()
        self._ignores_types = bool(self.domain.files) and self.family.ignores_types_of_numbers(self.domain)
        self.alike = same if self._ignores_types else same_as_json
        self.stored_listing = Listing.of(release.data, name) if INDEX in self.domain.files else None
        if self.is_edited and self.stored_listing:
            self._check_usable(self.stored_listing)
        try:
            self.records = self._with_surroundings(self.family.records(self.domain))
        except FixtureError as error:
            raise BenchpinError(str(error), file=release.label, fix="build the domain again") from None

    @cached_property
    def is_edited(self) -> bool:
        """Whether a file is not as a manifest lists it, so that the stored index may be stale."""
        manifest = self.release.optional_manifest
        files = self.release.files_of(self.domain.name)
        return manifest is None or any(manifest.files.get(name) != Digest.of(files[name]) for name in files)

    @cached_property
    def fresh_listing(self) -> Listing | None:
        """The index that today's benchpin makes from the files, or None if it needs one that is not there."""
        name = self.domain.name
        stored = self.stored_listing.index if self.stored_listing else {}
        domain = Domain(name, self.domain.files, set(stored.get("left_out", [])))
        try:
            index = self.family.index(domain, stored.get("options", {}), stored.get("language"))
        except BenchpinError:
            return None
        files = self.release.files_of(name) | {f"{name}/{INDEX}": finish_index(index, domain.left_out).to_json()}
        return Listing.of(DataRoot(files), name)

    @cached_property
    def listing(self) -> Listing | None:
        """The index that best describes the files."""
        if self.stored_listing and not self.is_edited:
            return self.stored_listing
        return self.fresh_listing or self.stored_listing

    @cached_property
    def ids(self) -> list[str]:
        """The ids of the records that are scenarios."""
        if self.listing is None:
            return list(self.records)
        listed = dict.fromkeys(entry["upstream_id"] for entry in self.listing.entries.values())
        return [key for key in listed if key in self.records]

    @cached_property
    def columns(self) -> set[str]:
        return {key for record in self.records.values() if isinstance(record, dict) for key in record}

    @cached_property
    def records_come_from(self) -> str | None:
        """The type of the source that gave the records, `git` or `hub`, if a manifest says."""
        manifest = self.release.optional_manifest
        where = self.family.where_records(self.domain)
        if not (manifest and where and self.domain.name in manifest.domains):
            return None
        for receipt, output in manifest.domains[self.domain.name].outputs():
            if output.path == f"{self.domain.name}/{where.file}" and receipt.source in manifest.sources:
                return manifest.sources[receipt.source].type
        return None

    @cached_property
    def shared_files(self) -> set[str]:
        """The files that belong to no one scenario. A sharded DB counts as one file."""
        dbs = [name for name in self.family.shared_dbs if self.domain.has_db(name)]
        shards = {file for db in dbs for file in self.domain.shards(db).values()}
        in_records = self.family.files_in_records(self.domain) if self.domain.files else set()
        return {*dbs, *self.domain.files} - {*GENERATED, *in_records, *shards}

    @cached_property
    def files_in_use(self) -> set[str]:
        """The files whose meaning shows in what some scenario hands out."""
        if self.listing is None:
            return set()
        index = self.listing.index
        named = {file for entry in index["scenarios"] for file in files_of(index, entry)}
        shards = {shard for file in named for shard in self.domain.shards(file).values()}
        return {*named, *shards, *index["library"]}

    def content(self, file: str) -> Any:
        """Returns a file or a sharded DB in a form in which any difference is one of meaning."""
        options = self.listing.index["options"] if self.listing else {}
        is_sharded = file not in self.domain.files
        if is_sharded or self.family.reads(options, file):
            if suffix_of(file) in READERS:
                return self.family.comparable(self.domain, file)
            if suffix_of(file) in TEXT_SUFFIXES:
                return self.domain.text(file)
        return self._bytes_and_mode(file)

    def task_files(self, key: str) -> dict[str, str]:
        """Returns the digest and mode of each file in a task's own folder."""
        entry = self.listing.entries[self.listing.names_by_id[key]] if self.listing else {}
        if "files" not in entry:
            return {}
        return {name: self._bytes_and_mode(file) for name, file in entry["files"].items() if file in self.domain.files}

    def handed_out(
        self, listing: Listing, name: str, unscored_fields: Iterable[str], unscored_columns: Collection[str]
    ) -> dict[str, Any]:
        """Returns every part of a scenario that can bear on a score, by what a reviewer would call it."""
        scenario = make_scenario(listing.store, listing.domain, name)
        index = listing.index
        entry = listing.entries[name]
        roles = index.get("roles", {})
        record = self.records[scenario.upstream_id]
        if unscored_columns:  # These are upstream's names, and so no paths.
            record = {key: value for key, value in record.items() if key not in unscored_columns}
        for path in unscored_fields:
            record = without(record, path)
        has_key = index.get("answer_key") in self.domain.files
        key = self.domain.value(index["answer_key"]) if has_key else {"tasks": {}}
        answer = [scenario.expected, scenario.right_choices] if roles else None
        caller = [scenario.user_persona, scenario.user_task, scenario.user_actions, scenario.user_resources]
        return {
            "task": scenario.upstream_id,
            "record": record,
            CALLER_PROMPT: [scenario._prompts("user"), *map(vars, caller)],
            AGENT_PROMPT: [scenario._prompts("agent"), scenario.policy],
            "seed DB": {side: [seed, self._digest(seed["file"])] for side, seed in entry["seeds"].items()},
            "tools": [index["tools"], scenario.tool_schemas if "tools" in roles else None],
            "input": [scenario.input, scenario.choices] if roles or "question" in index else None,
            "answer": [answer, key["tasks"].get(scenario.upstream_id)],
            "files": self.task_files(scenario.upstream_id) if "files" in entry else {},
            "documents": listing.store.once(("library", listing.domain), lambda: self._digest_all(index["library"])),
            "splits": sorted(scenario.splits),
            "voice": scenario.voice,
            "scoring": [type(scenario).__name__, key.get("tools"), scenario.success_signals, scenario.max_duration],
            "language": scenario.language,
        }

    def _with_surroundings(self, records: dict[str, Any]) -> dict[str, Any]:
        """Adds to each record the fields of the objects that it lies inside, such as its passage."""
        index = self.listing.index if self.listing else None
        if not (index and index["records"]["at"]):
            return records
        surroundings = Surroundings(self.domain, index["records"]["at"], ignored_at_the_top=_ABOUT_THE_FILE)
        stand_ins: dict[int, Any] = {}

        def stand_in(value: Any) -> Any:
            """A long value is compared once, and not for each record. The change to its file shows the details."""
            if id(value) not in stand_ins:
                is_long = len(as_text(value)) > _LONGEST_SURROUNDING
                stand_ins[id(value)] = f"sha256:{self._digest_of(value)}" if is_long else value
            return stand_ins[id(value)]

        whole = dict(records)
        for entry, (file, *place) in place_of(self.domain, index):
            key = entry["upstream_id"]
            if place and isinstance(records.get(key), dict):
                around = surroundings.of(file, place)
                whole[key] = {name: stand_in(value) for name, value in around.items()} | records[key]
        return whole

    @cached_property
    def _executables(self) -> set[str]:
        return set(map(whole_name, self.release.executables))

    def _bytes_and_mode(self, file: str) -> str:
        digest = f"sha256:{hashlib.sha256(self.domain.file(file).data).hexdigest()}"
        return f"{digest},executable" if f"{self.domain.name}/{file}" in self._executables else digest

    def _digest_all(self, files: list[str]) -> str:
        return self._digest_of({file: self._digest(file) for file in files})

    def _digest(self, file: str) -> str:
        if not self.domain.has_db(file):
            return "missing"
        return self.domain.once(f"digest of {file}", lambda: self._digest_of(self.content(file)))

    def _digest_of(self, value: Any) -> str:
        """Returns a digest that is equal for values which are `alike`."""
        value = with_numbers(value, int_if_whole) if self._ignores_types else value
        return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()

    def _check_schemas(self) -> None:
        """Checks edited files as a build would have."""
        for name, file in self.domain.files.items():
            schema = "index" if name == INDEX else self.family.schema_for(self.domain.name, name)
            if schema:
                validate(file.value, schema_named(schema), f"{self.release.label}: {file.origin}", schema)

    def _check_usable(self, listing: Listing) -> None:
        """Checks an edited index for what its schema cannot say, such as that each policy it names is there."""
        for name in listing.entries:
            try:
                scenario = make_scenario(listing.store, listing.domain, name)
                scenario._prompts("user")
                scenario._prompts("agent")
            except FixtureError:
                continue  # A missing file is a difference, and is reported as one.
            except (LookupError, TypeError, ValueError) as error:
                file = f"{self.release.label}: {listing.path(INDEX)}"
                cause = f"a harness could not use the scenario {name}: {error!r}"
                raise BenchpinError(cause, file=file, fix="build the domain again") from None
