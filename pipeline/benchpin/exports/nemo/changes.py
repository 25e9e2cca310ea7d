"""Changes to a checkout of NeMo, made so that nothing which a person wrote is lost."""

import hashlib
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass

from benchpin.disk import apply_changes, under
from benchpin.errors import Mismatch, notify, some
from benchpin.exports.nemo.checkout import DOMAINS, EVALUATION, SCENARIOS, Checkout
from benchpin.exports.nemo.modules import INIT, INTERRUPTED, is_as_we_wrote_it, is_generated

_BACKUPS = ".benchpin-backups"


@dataclass(frozen=True)
class Changes:
    checkout: Checkout
    files: dict[str, bytes | None]
    """None removes one."""
    ours: Collection[str] = ()
    """The data files that are as our last export left them."""
    by_hand: Collection[str] = ()
    """Files of the checkout's own that have a name which we need."""
    may_touch_modules: bool = True

    def actions(self) -> dict[str, str]:
        def action(name: str) -> str:
            if self.files[name] is None:
                return "remove"
            return "add" if self.checkout.read(name) is None else "update"

        return {f"{EVALUATION}/{name}": action(name) for name in self.files}

    def check_nothing_is_lost(self) -> None:
        theirs = self._theirs(self.files)
        modules = [
            name for name in theirs if name.endswith(".py") and not is_generated(self.checkout.read(name) or b"")
        ]
        for names, what in (
            ([*modules, *self.by_hand], "files that no generator wrote"),
            (sorted(self.checkout.uncommitted(theirs) or []), "uncommitted work"),
        ):
            if names:
                cause = f"it would overwrite or delete {what}: {some((f'{EVALUATION}/{name}' for name in names), 50)}"
                raise Mismatch(
                    cause,
                    file=self.checkout.root,
                    fix="commit or move them, or export with --force; nothing was changed",
                )

    def apply(self) -> None:
        """While a domain is half written its package refuses to load, so that even a kill leaves no usable mix."""
        touched = [domain for domain in DOMAINS if any(f"/{domain}/" in name for name in self.files)]
        inits = [f"{SCENARIOS}/{domain}/{INIT}" for domain in touched if self.may_touch_modules]
        # One that a second run could not write again is never taken away.
        precious = self.checkout.uncommitted(self._theirs(inits))
        inits = [
            name
            for name in inits
            if name in self.files or name not in (self._theirs(inits) if precious is None else precious)
        ]
        last = {name: self.files.get(name) or self.checkout.read(name) for name in inits}
        body = {name: data for name, data in self.files.items() if name not in last}
        old = {name: self.checkout.read(name) or b"" for name in self._theirs(self.files)} if precious is None else {}
        apply_changes(self.checkout.folder, [dict.fromkeys(inits, INTERRUPTED), self._backups(old), body, last])
        if old:
            notify(f"this is no git repository, so the {len(old)} replaced files are kept in {EVALUATION}/{_BACKUPS}")
        for name in (name for name, data in body.items() if data is None):
            with suppress(OSError):  # Only a folder of shards that is now empty goes.
                under(self.checkout.folder, name).parent.rmdir()

    def _theirs(self, names: Collection[str]) -> list[str]:
        present = {name: self.checkout.read(name) for name in names if name not in self.ours}
        return [name for name, data in present.items() if data is not None and not is_as_we_wrote_it(data)]

    def _backups(self, old: dict[str, bytes]) -> dict[str, bytes]:
        return {f"{_BACKUPS}/{name}.{hashlib.sha256(data).hexdigest()[:8]}": data for name, data in old.items()}
