"""`benchpin export nemo`: writes fixtures and scaffolds into a checkout of NeMo Labs Voice Agent."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from benchpin.disk import apply_changes, under
from benchpin.engine.assemble import assemble
from benchpin.errors import BenchpinError, Mismatch
from benchpin.families import Domain, Family
from benchpin.families.base import stored_index
from benchpin.provenance.documents import render_readme
from benchpin.provenance.manifest import NOTICES, README
from benchpin.provenance.receipts import Built
from benchpin.provenance.tree import Tree
from benchpin.review.audit import audit, known_issues
from benchpin.runtime.store import INDEX, whole_name
from benchpin.scaffolds.modules import nemo_package
from benchpin.scaffolds.package import attribution_of
from benchpin.workspace import Workspace

DOMAINS = ("eva_airline", "tau2_airline", "tau2_retail", "tau2_telecom")
EVALUATION = "nemo_voice_agent/evaluation"
DATA, SCENARIOS = "data", "scenarios/data"
_INTERRUPTED = b'raise ImportError("benchpin was stopped while it wrote this package; run the command again")\n'


@dataclass(frozen=True)
class Export:
    folder: Path
    changes: dict[str, bytes | None]

    @classmethod
    def of(cls, folder: Path, files: Mapping[str, bytes], replaced: set[str]) -> "Export":
        """`replaced` names the files of earlier exports, which go unless they are written again."""
        stale: dict[str, bytes | None] = dict.fromkeys(sorted(replaced - files.keys()))
        paths = {name: under(folder, name) for name in sorted(files)}
        new = {
            name: files[name] for name, path in paths.items() if not path.is_file() or path.read_bytes() != files[name]
        }
        return cls(folder, stale | new)

    def actions(self) -> dict[str, str]:
        return {
            f"{EVALUATION}/{name}": "remove"
            if data is None
            else "update"
            if under(self.folder, name).exists()
            else "add"
            for name, data in self.changes.items()
        }

    def apply(self) -> None:
        """While a domain is half written its package refuses to load, so that even a kill leaves no usable mix."""
        inits = [
            f"{SCENARIOS}/{domain}/__init__.py" for domain in DOMAINS if any(f"/{domain}/" in n for n in self.changes)
        ]
        last = {name: self.changes.get(name) or under(self.folder, name).read_bytes() for name in inits}
        body = {name: data for name, data in self.changes.items() if name not in last}
        apply_changes(self.folder, [dict.fromkeys(inits, _INTERRUPTED), body, last])
        for name in (name for name, data in body.items() if data is None):
            with suppress(OSError):  # Only a folder of shards that is now empty goes.
                under(self.folder, name).parent.rmdir()


def evaluation_folder(checkout: Path) -> Path:
    folder = checkout / EVALUATION
    for domain in DOMAINS:
        if not (folder / SCENARIOS / domain / "base.py").is_file():
            cause = f"this is not a checkout of NeMo: it has no {EVALUATION}/{SCENARIOS}/{domain}/base.py"
            raise BenchpinError(cause, file=checkout, fix="name the top folder of the checkout")
    return folder


def plan_export(workspace: Workspace, checkout: Path) -> Export:
    folder, built = evaluation_folder(checkout), workspace.built(DOMAINS)
    tree = Tree(workspace.fixture_files(built))
    domains = tree.domains()
    for name, domain in domains.items():
        _check_loadable(domain, built[name])
    findings = audit(domains, {name: workspace.params.accepted.get(name, []) for name in DOMAINS}, workspace.toolbox)
    if any(finding.blocks for finding in findings):
        raise Mismatch("the audit finds errors that are not accepted", fix="run `benchpin audit` to see them")
    manifest, documents = assemble(workspace.params, built, known_issues(findings), {})
    data = {name: content for name, content in tree.files.items() if whole_name(name).partition("/")[2] != INDEX}
    data |= {README: render_readme(manifest, exported=True), NOTICES: documents[NOTICES]}
    files = {f"{DATA}/{name}": content for name, content in data.items()}
    replaced = set()
    for name, domain in domains.items():
        skip = workspace.params.domains[name].hand_authored
        modules = nemo_package(name, stored_index(domain), attribution_of(domain, built[name]), skip)
        files |= {f"{SCENARIOS}/{name}/{module}": source for module, source in modules.items()}
        family = workspace.toolbox.family(workspace.params.domains[name].family)
        replaced |= group_files(folder, name) | _earlier_data(folder, name, family)
    return Export.of(folder, files, replaced)


def group_files(folder: Path, domain: str) -> set[str]:
    names = (path.name for path in (folder / SCENARIOS / domain).iterdir())
    return {f"{SCENARIOS}/{domain}/{name}" for name in names if re.fullmatch(r"group_\d+x\.py", name)}


def _earlier_data(folder: Path, name: str, family: Family) -> set[str]:
    """The DBs in either layout, and the files of the records that the checkout has now."""
    home = folder / DATA / name
    files = {f"{name}/{path.name}": path.read_bytes() for path in home.glob("*.json*") if path.is_file()}
    owned = {*family.shared_dbs}
    for db in family.shared_dbs:
        owned |= {path.relative_to(home).as_posix() for path in (home / db.removesuffix(".json")).glob("*.json")}
    with suppress(BenchpinError, KeyError):  # Where the old records cannot be read, none of their files is known.
        owned |= family.files_in_records(Tree(files).domains()[name])
    return {f"{DATA}/{name}/{file}" for file in owned if ".." not in file.split("/") and (home / file).is_file()}


def _check_loadable(domain: Domain, built: Built) -> None:
    for _, output in built.record.outputs():
        if output.fitting and output.fitting.name == "split" and output.path != f"{domain.name}/{INDEX}":
            raise BenchpinError(
                f"it is over the cap and in parts, which NeMo's loader cannot join, so {domain.name} is refused",
                file=output.path,
                fix="raise `max_file_bytes`, or have NeMo read the data through the eval_fixtures wheel",
            )
    for name, file in domain.files.items():
        if name.endswith(".yaml") and b"${" in file.data:
            cause = "it holds `${`, which NeMo's OmegaConf would replace"
            raise BenchpinError(cause, file=file.origin, fix="pin a commit without it")
