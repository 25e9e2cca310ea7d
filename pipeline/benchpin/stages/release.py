"""The stages that make a release of the built domains.

`audit` writes data/reports/audit.json, which exists only while it passes, and `scaffold` data/scenarios/. `document`
writes the manifest, README, notices and proofs in data/fixtures/, and `report` data/reports/index.html.
"""

from typing import Any

from benchpin.audit.findings import Audit
from benchpin.build.data_root import DataRoot
from benchpin.build.pull import route_offer
from benchpin.disk import remove, write_file, write_folder
from benchpin.formats.manifest import Manifest
from benchpin.formats.names import NOTICES, PROVENANCE, README
from benchpin.readers.json_format import write_json
from benchpin.release.scaffolds import WIDTH
from benchpin.report.render import render_report
from benchpin.runtime.catalog import names_of
from benchpin.runtime.store import MANIFEST
from benchpin.workspace import Workspace
from benchpin.workspace.freshness import (
    AuditRecord,
    output_fingerprint,
    read_audit,
    read_candidate,
    read_release,
    scaffold_files,
    staged_release,
)


def audit(workspace: Workspace) -> Audit:
    workspace.prune()
    result = read_candidate(workspace).audit
    if result.blocks:
        remove(workspace.audit_record)
        remove(workspace.report)
        return result
    issues = dict(result.issues())
    record = AuditRecord(format_version=2, fingerprint="", findings=result.findings, rules=result.rules, **issues)
    record.fingerprint = output_fingerprint(workspace, "audit", record.model_dump())
    write_file(workspace.audit_record, record.to_json())
    return result


def route_offers(workspace: Workspace, result: Audit) -> list[str]:
    """Returns the other routes of the domains with errors, whose files may be sound, if each of them has one."""
    domains = dict.fromkeys(finding.domain for finding in result.findings if finding.blocks)
    offers = [route_offer(workspace.params, domain) for domain in domains if domain in workspace.params.domains]
    return [] if None in offers else list(dict.fromkeys(filter(None, offers)))


def scaffold(workspace: Workspace) -> dict[str, bytes]:
    workspace.prune()
    candidate = read_candidate(workspace)
    names_of(DataRoot(candidate.fixtures, workspace.fixtures))  # It fails if two domains have a name in common.
    files = scaffold_files(workspace, candidate.scaffolds)
    write_folder(workspace.scenarios, files | {"ruff.toml": f"line-length = {WIDTH}\n".encode()})
    return candidate.scaffolds.modules


def document(workspace: Workspace) -> Manifest:
    release = staged_release(workspace, read_candidate(workspace))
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


def report(workspace: Workspace) -> None:
    page = render_report(read_release(workspace), read_audit(workspace).audit, workspace.registry)
    write_file(workspace.report, page)
