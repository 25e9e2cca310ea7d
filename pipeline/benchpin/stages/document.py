"""Receipts -> the manifest, README, notices and proofs in data/fixtures/, and data/metrics.json"""

from typing import Any

from benchpin.disk import remove, write_file, write_folder
from benchpin.formats.names import MANIFEST, NOTICES, PROVENANCE, README
from benchpin.formats.v1 import Manifest
from benchpin.readers.json_format import write_json
from benchpin.workspace import Workspace
from benchpin.workspace.outputs import assemble_outputs, read_builds, read_fixtures


def document(workspace: Workspace) -> Manifest:
    built = read_builds(workspace, workspace.domains)
    release = assemble_outputs(workspace, built, read_fixtures(workspace, built))
    remove(workspace.fixtures / MANIFEST)  # It goes first and comes last, so that it never vouches for other files.
    proofs = {name.removeprefix(f"{PROVENANCE}/"): data for name, data in release.files_of(PROVENANCE).items()}
    write_folder(workspace.fixtures / PROVENANCE, proofs)
    write_file(workspace.metrics, write_json(_metrics(release.manifest)))
    for name in (README, NOTICES, MANIFEST):
        write_file(workspace.fixtures / name, release.data.files[name])
    return release.manifest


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
