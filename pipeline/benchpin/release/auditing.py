"""Audits anyone's release, with the acceptances that apply: its own, and those of a workspace here."""

from pathlib import Path

from benchpin.audit.findings import Audit
from benchpin.audit.run import audit_stored
from benchpin.build.registry import Registry
from benchpin.errors import BenchpinError
from benchpin.families.rules import BY_WORDING
from benchpin.formats.manifest import Manifest
from benchpin.params import PARAMS_FILE, load_params
from benchpin.readers.text import same_under_any_python
from benchpin.release.model import Release, open_release
from benchpin.runtime.store import INDEX


def audit_folder_or_archive(path: Path, root: Path) -> Audit:
    release = open_release(path, lenient=True)
    registry = Registry(root)
    if not any(INDEX in domain.files or registry.family_of(domain) for domain in release.domains.values()):
        raise BenchpinError("it holds no domain's folder", file=path, fix="name a data root, such as data/fixtures")
    return audit_any_release(release, root)


def audit_any_release(release: Release, root: Path) -> Audit:
    """Audits anyone's release. Its known issues count as accepted, and so do the acceptances of a workspace here."""
    audit = audit_stored(release.data, release.domains.values(), Registry(root))
    if (root / PARAMS_FILE).is_file():
        accepted = load_params(root).accepted
        audit.accept({name: entries for name, entries in accepted.items() if name in release.domains})
    if release.optional_manifest:
        _accept_known_issues(audit, release.manifest)
    return audit


def _accept_known_issues(audit: Audit, manifest: Manifest) -> None:
    def wording(message: str) -> str:
        if not manifest.format.has_our_wording:
            return ""
        return same_under_any_python(message).removesuffix(BY_WORDING)

    reasons = {
        (issue.rule, issue.domain, issue.scenario, issue.file, wording(issue.message)): issue.reason
        for issue in manifest.known_issues
    }
    for finding in audit.findings:
        reason = reasons.get((finding.rule, finding.domain, finding.scenario, finding.file, wording(finding.message)))
        if reason and not finding.accepted:
            finding.accept(reason)
