"""Receipts -> the manifest, README, notices and proofs in data/fixtures/, and data/metrics.json"""

from typing import Any

from benchpin.disk import remove, write_file, write_folder
from benchpin.engine.assemble import assemble
from benchpin.formats.json_format import write_json
from benchpin.provenance.manifest import NOTICES, PROVENANCE, README, Manifest
from benchpin.provenance.receipts import Digest
from benchpin.provenance.tree import Tree
from benchpin.runtime.store import MANIFEST
from benchpin.scaffolds.package import package_code
from benchpin.stages.audit import passed_audit
from benchpin.stages.scaffold import scaffolded
from benchpin.workspace import Workspace


def document(workspace: Workspace) -> Manifest:
    manifest, files = _assemble(workspace)
    folder = f"{PROVENANCE}/"
    remove(workspace.fixtures / MANIFEST)
    proofs = {name.removeprefix(folder): data for name, data in files.items() if name.startswith(folder)}
    write_folder(workspace.fixtures / PROVENANCE, proofs)
    write_file(workspace.metrics, write_json(_metrics(manifest)))
    for name in (README, NOTICES, MANIFEST):
        write_file(workspace.fixtures / name, files[name])
    return manifest


def documented(workspace: Workspace) -> tuple[Manifest, Tree]:
    """The whole data root, provided that it is what today's params and receipts give."""
    manifest, files = _assemble(workspace)
    if workspace.output(workspace.fixtures / MANIFEST) != files[MANIFEST]:
        raise workspace.stale(workspace.fixtures / MANIFEST)
    digests = manifest.files | {name: Digest.of(data) for name, data in files.items()}
    return manifest, Tree(workspace.read_checked(workspace.fixtures, digests), workspace.fixtures)


def _assemble(workspace: Workspace) -> tuple[Manifest, dict[str, bytes]]:
    built, issues = workspace.built(), passed_audit(workspace).known_issues
    return assemble(workspace.params, built, issues, package_code(scaffolded(workspace)))


def _metrics(manifest: Manifest) -> dict[str, Any]:
    def figures(prefix: str) -> dict[str, int]:
        domains = [domain for name, domain in manifest.domains.items() if f"{name}/".startswith(prefix)]
        sizes = [digest.size for name, digest in manifest.files.items() if name.startswith(prefix)]
        return {
            "tasks": sum(domain.tasks for domain in domains),
            "scenarios": sum(domain.scenarios for domain in domains),
            "files": len(sizes),
            "bytes": sum(sizes),
            "largest_file_bytes": max(sizes),
        }

    totals = {"domains": len(manifest.domains), **figures(""), "known_issues": len(manifest.known_issues)}
    return totals | {"by_domain": {name: figures(f"{name}/") for name in manifest.domains}}
