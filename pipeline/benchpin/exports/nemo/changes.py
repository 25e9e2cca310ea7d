"""Reads what the last export left in a checkout of NeMo, and changes that so that no person's work is lost."""

import hashlib
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from benchpin.build.data_root import DataRoot
from benchpin.disk import under
from benchpin.disk.transaction import apply_changes
from benchpin.errors import BenchpinError, Mismatch, notify, some
from benchpin.exports import OR_FORCE
from benchpin.exports.nemo.checkout import DOMAINS, EVALUATION, SCENARIOS, Checkout
from benchpin.exports.nemo.modules import (
    INIT,
    INTERRUPTED,
    is_as_we_wrote_it,
    is_by_benchpin,
    is_generated,
)
from benchpin.families import Family
from benchpin.formats.earlier import is_earlier_readme
from benchpin.formats.manifest import Digest, DomainRecord, Manifest, digests
from benchpin.formats.names import README
from benchpin.formats.packing import manifest_files
from benchpin.patches.applying import JSON_SUFFIXES
from benchpin.readers import read_value, suffix_of
from benchpin.readers.layout import lines_of
from benchpin.readers.text import read_text
from benchpin.runtime import FixtureError
from benchpin.runtime.places import same
from benchpin.verify.members import differs_only_in_line_ends


class LastExport:
    def __init__(self, present: dict[str, bytes]) -> None:
        self.present = present
        """Every file in the data folder."""

    @cached_property
    def manifest(self) -> Manifest | None:
        with suppress(BenchpinError, FixtureError):
            return DataRoot(self.present).typed_manifest
        return None

    @cached_property
    def intact(self) -> set[str]:
        """The files that are still as an export wrote them, but for their line ends."""
        ours = {README} if is_earlier_readme(self.present.get(README, b"")) else set()
        if self.manifest is None:
            return ours
        own_files = digests(manifest_files(DataRoot(self.present).manifest or {}))
        for name, digest in (own_files | self.manifest.files).items():
            data = self.present.get(name)
            if data is not None and (Digest.of(data) == digest or differs_only_in_line_ends(data, digest)):
                ours.add(name)
        return ours

    @cached_property
    def edited(self) -> list[str]:
        """The files that a person has changed since."""
        return sorted((self.manifest.files.keys() & self.present.keys()) - self.intact) if self.manifest else []

    def edits_lost_by(self, changes: Mapping[str, bytes | None]) -> list[str]:
        return [name for name in self.edited if name in changes and not self._means_the_same(name, changes[name])]

    def dropped_by(self, new: Manifest) -> list[str]:
        """Returns the domains whose files stay, though the new manifest does not cover them."""
        return sorted(self.manifest.domains.keys() - new.domains.keys()) if self.manifest else []

    def is_altered(self, domain: str) -> bool:
        """Whether the manifest shows that a domain here is not upstream's."""
        is_edited = any(name.startswith(f"{domain}/") for name in self.edited)
        record = self.manifest.domains[domain] if self.manifest else None
        return is_edited or bool(record and (record.patches or record.own_steps))

    def has(self, domain: DomainRecord, digests: Mapping[str, Digest]) -> bool:
        names = domain.files_from_upstream
        return all(name in self.present and Digest.of(self.present[name]) == digests[name] for name in names)

    def data_of(self, name: str, family: Family) -> set[str]:
        """Returns a domain's DBs in either layout, and the files of the records that the checkout has now."""
        files = {path: data for path, data in self.present.items() if path.startswith(f"{name}/")}
        domain = DataRoot(files).domains().get(name)
        if domain is None:
            return set()
        owned = set(family.shared_dbs)
        for db in family.shared_dbs:
            owned.update(domain.under(db.removesuffix(".json"), ".json"))
        with suppress(BenchpinError):  # Where the old records cannot be read, none of their files is known.
            owned |= family.files_in_records(domain)
        return {f"{name}/{file}" for file in owned} & self.present.keys()

    def _means_the_same(self, name: str, new: bytes | None) -> bool:
        def content(data: bytes) -> object:
            return read_value(data, name) if suffix_of(name) in JSON_SUFFIXES else lines_of(read_text(data, name))

        with suppress(BenchpinError):
            return new is not None and same(content(self.present[name]), content(new))
        return False


_BACKUPS = ".benchpin-backups"
_CARRY_IT = (
    "make that fix in a copy of the workspace's data/fixtures/DOMAIN, and declare it with "
    "`benchpin patch DOMAIN FOLDER --reason TEXT`"
)


@dataclass(frozen=True)
class Changes:
    checkout: Checkout
    files: dict[str, bytes | None]
    """The new content of each file, or None to remove it."""
    ours: Collection[str] = ()
    """The data files that are as our last export left them, and the modules that lose nothing."""
    listed: Collection[str] = ()
    """The other data files that it wrote, whose edits are known."""
    by_hand: Collection[str] = ()
    """The checkout's own files that have a name which the export needs."""
    edited: Collection[str] = ()
    """The files that a person has edited since our last export, and that would lose that edit."""
    unmarked_domains: Collection[str] = ()
    """The domains whose patches or edits would stay, with no manifest to show them any more."""
    may_touch_modules: bool = True

    def actions(self) -> dict[str, str]:
        def action(name: str) -> str:
            if self.files[name] is None:
                return "remove"
            return "add" if self.checkout.read(name) is None else "update"

        return {f"{EVALUATION}/{name}": action(name) for name in self.files}

    def check_nothing_is_lost(self) -> None:
        theirs = self._theirs(self.files)
        modules = [name for name, data in theirs.items() if name.endswith(".py") and not is_generated(data)]
        self._refuse_to_overwrite([*modules, *self.by_hand], "files that no generator wrote")
        self._refuse_to_overwrite(sorted(self.checkout.uncommitted(theirs) or []), "uncommitted work")
        self._refuse_to_overwrite(list(self.edited), "what was edited by hand since the last export", _CARRY_IT)
        first_time = f"if one holds a fix by hand, {_CARRY_IT}; then remove them"
        self._refuse_to_overwrite(self._never_exported(), "files that no export wrote", first_time)
        if self.unmarked_domains:
            cause = f"the manifest would no longer show that {some(self.unmarked_domains)} is patched or edited"
            raise Mismatch(cause, file=self.checkout.root, fix=f"export that too{OR_FORCE}")

    def _never_exported(self) -> list[str]:
        """Returns the fixtures and modules that change, and of which no export has a digest to show an edit."""
        theirs = self._theirs([name for name in self.files if any(f"/{domain}/" in name for domain in DOMAINS)])
        return [name for name, data in theirs.items() if name not in self.listed and not is_by_benchpin(data)]

    def apply(self) -> None:
        """While a domain is half written its package refuses to load, so that even a kill leaves no usable mix."""
        touched = [domain for domain in DOMAINS if any(f"/{domain}/" in name for name in self.files)]
        inits = [f"{SCENARIOS}/{domain}/{INIT}" for domain in touched] if self.may_touch_modules else []
        uncommitted = self.checkout.uncommitted(self._theirs(inits))
        is_in_git = uncommitted is not None
        # An `__init__.py` that a second run could not restore is never taken away.
        irreplaceable = self._theirs(inits) if uncommitted is None else uncommitted
        inits = [name for name in inits if name in self.files or name not in irreplaceable]
        final_inits = {name: self.files.get(name) or self.checkout.read(name) for name in inits}
        body = {name: data for name, data in self.files.items() if name not in final_inits}
        old = {} if is_in_git else self._theirs(self.files)
        apply_changes(self.checkout.folder, [dict.fromkeys(inits, INTERRUPTED), self._backups(old), body, final_inits])
        if old:
            notify(f"this is no git repository, so the {len(old)} replaced files are kept in {EVALUATION}/{_BACKUPS}")
        for name in (name for name, data in body.items() if data is None):
            with suppress(OSError):  # Only a folder of shards that is now empty goes.
                under(self.checkout.folder, name).parent.rmdir()

    def _refuse_to_overwrite(self, names: list[str], what: str, fix: str = "commit or move them") -> None:
        if names:
            cause = f"it would overwrite or delete {what}: {some((f'{EVALUATION}/{name}' for name in names), 50)}"
            raise Mismatch(cause, file=self.checkout.root, fix=fix + OR_FORCE)

    def _theirs(self, names: Collection[str]) -> dict[str, bytes]:
        """Returns those of these files that are in the checkout, and are not as benchpin wrote them."""
        present = {name: self.checkout.read(name) for name in names if name not in self.ours}
        return {name: data for name, data in present.items() if data is not None and not is_as_we_wrote_it(data)}

    def _backups(self, old: dict[str, bytes]) -> dict[str, bytes]:
        return {f"{_BACKUPS}/{name}.{hashlib.sha256(data).hexdigest()[:8]}": data for name, data in old.items()}
