"""Audits fixtures together with the acceptances that apply: a workspace's, the shipped ones, or a release's own."""

from collections.abc import Mapping
from pathlib import Path

from benchpin.audit.findings import Audit, covers
from benchpin.audit.run import audit_build, audit_release
from benchpin.build.records import BuildRecord
from benchpin.build.registry import Registry
from benchpin.errors import BenchpinError
from benchpin.families.rules import BY_WORDING
from benchpin.formats import v1
from benchpin.params import PARAMS_FILE, Acceptance, Params, load_params
from benchpin.readers.marks import Unrecorded
from benchpin.readers.text import same_under_any_python
from benchpin.release.model import Release
from benchpin.release.opening import open_release
from benchpin.runtime.store import INDEX
from benchpin.workspace.shipped import shipped


def audit_with_params(
    params: Params,
    built: Mapping[str, BuildRecord],
    fixtures: Mapping[str, bytes],
    registry: Registry,
    *,
    is_current: bool = True,
) -> Audit:
    """Audits a build of these params. Those of an earlier benchpin may accept a position that has no mark."""
    audit = audit_build(fixtures, built, registry)
    if is_current:
        _check_marks(params, audit)
    audit.accept(params.accepted)
    audit.accept(_inherited_acceptances(built), report_stale=False)
    return audit


def _check_marks(params: Params, audit: Audit) -> None:
    for finding in (finding for finding in audit.findings if finding.mark):
        for acceptance in params.accepted.get(finding.domain, []):
            if finding.scenario in acceptance.names.get("scenario", ()) and covers(acceptance, finding):
                what = f"the scenario {finding.scenario}"
                remedy = f'write it as "{finding.subject["scenario"]}"'
                raise Unrecorded(what, finding.value, remedy, file=PARAMS_FILE, place=f"accepted.{finding.domain}")


def audit_folder_or_archive(path: Path, root: Path) -> Audit:
    release = open_release(path, lenient=True)
    registry = Registry(root)
    if not any(INDEX in domain.files or registry.family_of(domain) for domain in release.domains.values()):
        raise BenchpinError("it holds no domain's folder", file=path, fix="name a data root, such as data/fixtures")
    return audit_any_release(release, root)


def audit_any_release(release: Release, root: Path) -> Audit:
    """Audits anyone's release. Its known issues count as accepted, and so do the acceptances of a workspace here."""
    audit = audit_release(release, release.domains, Registry(root))
    if (root / PARAMS_FILE).is_file():
        accepted = load_params(root).accepted
        audit.accept({name: entries for name, entries in accepted.items() if name in release.domains})
    if release.optional_manifest:
        _accept_known_issues(audit, release.manifest)
    return audit


def _accept_known_issues(audit: Audit, manifest: v1.Manifest) -> None:
    def wording(message: str) -> str:
        if manifest.format_version == 1:  # 0.1 worded findings otherwise.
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


def _inherited_acceptances(built: Mapping[str, BuildRecord]) -> dict[str, list[Acceptance]]:
    """Returns what the shipped recipes accept of the very same data, for rules that are newer than a workspace."""
    catalogue = shipped()
    inherited: dict[str, list[Acceptance]] = {}
    for domain, build in built.items():
        blobs = {item.oid for receipt in build.record.receipts for item in receipt.inputs}
        for recipe, entry in catalogue["inherited"].items():
            if blobs.issuperset(entry["blobs"]):
                accepted = [given for given in catalogue["accepted"][recipe] if given["rule"] in entry["rules"]]
                inherited.setdefault(domain, []).extend(map(Acceptance.model_validate, accepted))
    return inherited
