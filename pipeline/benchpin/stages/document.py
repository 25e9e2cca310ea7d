"""Receipts -> the manifest, README, notices and proofs in data/fixtures/, and data/metrics.json"""

from typing import Any, NamedTuple

from benchpin.build.data_root import DataRoot
from benchpin.build.records import BuildRecord
from benchpin.disk import remove, write_file, write_folder
from benchpin.formats.names import NOTICES, PROVENANCE, README
from benchpin.formats.v1 import Digest
from benchpin.formats.v3 import Manifest
from benchpin.readers.json_format import write_json
from benchpin.release.assemble import assemble
from benchpin.release.scaffolds.package import package_code
from benchpin.runtime.store import MANIFEST
from benchpin.stages.audit import Passed, passed_audit
from benchpin.stages.scaffold import scaffolded
from benchpin.workspace import Workspace


class Documented(NamedTuple):
    manifest: Manifest
    tree: DataRoot
    code: dict[str, bytes]
    built: dict[str, BuildRecord]
    audit: Passed


def document(workspace: Workspace) -> Manifest:
    built = workspace.built()
    workspace.fixture_files(built)  # It fails if one was edited.
    manifest, files = assemble(
        workspace.params, built, passed_audit(workspace).issues, package_code(scaffolded(workspace))
    )
    folder = f"{PROVENANCE}/"
    remove(workspace.fixtures / MANIFEST)
    proofs = {name.removeprefix(folder): data for name, data in files.items() if name.startswith(folder)}
    write_folder(workspace.fixtures / PROVENANCE, proofs)
    write_file(workspace.metrics, write_json(_metrics(manifest)))
    for name in (README, NOTICES, MANIFEST):
        write_file(workspace.fixtures / name, files[name])
    return manifest


def documented(workspace: Workspace) -> Documented:
    """The whole data root, provided that it is what today's params and receipts give."""
    built = workspace.built()
    audit = passed_audit(workspace)
    code = package_code(scaffolded(workspace))
    manifest, files = assemble(workspace.params, built, audit.issues, code)
    if workspace.output(workspace.fixtures / MANIFEST) != files[MANIFEST]:
        raise workspace.stale(workspace.fixtures / MANIFEST)
    digests = manifest.files | {name: Digest.of(data) for name, data in files.items()}
    tree = DataRoot(workspace.read_checked(workspace.fixtures, digests), workspace.fixtures)
    return Documented(manifest, tree, code, built, audit)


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
