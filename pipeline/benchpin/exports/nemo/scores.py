"""Works out what an export does to the scores that NeMo has recorded."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from benchpin.build.data_root import DataRoot
from benchpin.diff.compare import compare
from benchpin.diff.domain_view import AGENT_PROMPT, CALLER_PROMPT, DomainView
from benchpin.errors import BenchpinError, counted, some
from benchpin.exports.nemo.modules import ModuleChanges
from benchpin.release.model import Release
from benchpin.workspace import Workspace


@dataclass
class Effects:
    """Lists the scenarios that an export touches, by the names that NeMo runs them under."""

    prompts_changed: list[str] = field(default_factory=list)
    data_changed: list[str] = field(default_factory=list)
    hand_authored_with_new_data: list[str] = field(default_factory=list)
    added: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    not_compared: list[str] = field(default_factory=list)
    """The domains whose old data could not be read."""

    def lines(self) -> Iterator[str]:
        labels = {
            "prompts_changed": "get other prompts, so their old scores no longer compare",
            "data_changed": "get other data, so their old scores no longer compare",
            "hand_authored_with_new_data": "are hand-authored and get new data, so check their classes",
            "added": "are added",
            "removed": "are removed",
        }
        for key, label in labels.items():
            if names := getattr(self, key):
                yield f"{counted(len(names), 'scenario')} {label}: {some(names, 5 if key == 'added' else 100)}"
        if self.not_compared:
            yield f"the old data of {some(self.not_compared)} is missing or unreadable, so its scores may not compare"
        elif not any(vars(self).values()):
            yield "no scenario's prompts or data change"


def effects_of(
    workspace: Workspace,
    domains: list[str],
    old: Mapping[str, bytes],
    new: Mapping[str, bytes],
    modules: Mapping[str, ModuleChanges],
) -> Effects:
    effects = Effects()
    for domain in domains:
        if changes := modules.get(domain):
            effects.added += [name for name in changes.new if name not in changes.old]
            effects.removed += [name for name in changes.old if name not in changes.new]
            kept = [name for name in changes.new if name in changes.old]
            effects.prompts_changed += [name for name in kept if changes.old[name] != changes.new[name]]
        after = {name: data for name, data in new.items() if name.startswith(f"{domain}/")}
        before = {name: data for name, data in old.items() if name in after or name.startswith(f"{domain}/db")}
        if before == after:
            continue
        try:
            _add_data_changes(workspace, domain, DataRoot(before), DataRoot(after), effects)
        except BenchpinError:
            effects.not_compared.append(domain)
    effects.prompts_changed = list(dict.fromkeys(effects.prompts_changed))
    return effects


def _add_data_changes(workspace: Workspace, domain: str, before: DataRoot, after: DataRoot, effects: Effects) -> None:
    old = Release("old", before)
    new = Release("new", after)
    recipe = workspace.params.domains[domain]
    listing = DomainView(new, domain, workspace.registry).fresh_listing
    diff = compare(old, new, workspace.registry).domains.get(domain)
    if listing is None or diff is None:
        return
    if diff.bump == "major" and not (diff.affected or diff.removed):
        effects.not_compared.append(domain)
    names_in_nemo = {key: f"{domain}__{alias}" for alias, key in recipe.aliases.items()}
    # A class that spells out its caller changes that prompt only when its module does.
    prompts = {AGENT_PROMPT} if listing.index["scaffold"]["spell_out_user"] else {AGENT_PROMPT, CALLER_PROMPT}
    for name, entry in listing.entries.items():
        key = entry["upstream_id"]
        parts = set(diff.affected.get(name, []))
        if key in recipe.hand_authored and (parts or key in diff.changed):
            effects.hand_authored_with_new_data.append(f"{names_in_nemo.get(key, name)} ({key})")
        elif parts & prompts:
            effects.prompts_changed.append(name)
        elif parts:
            effects.data_changed.append(name)
