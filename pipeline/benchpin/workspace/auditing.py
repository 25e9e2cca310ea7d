"""Audits fixtures that are not this workspace's own build."""

from pathlib import Path

from benchpin.audit.findings import Audit
from benchpin.audit.run import audit_tree
from benchpin.build.data_root import DataRoot
from benchpin.build.registry import Registry
from benchpin.errors import BenchpinError
from benchpin.params import PARAMS_FILE, load_params
from benchpin.readers.text import same_under_any_python
from benchpin.release.model import Release
from benchpin.runtime.store import INDEX


def audit_root(path: Path, root: Path) -> Audit:
    tree = Release.open_for_review(path).tree
    if not any(INDEX in each.files or Registry(root).family_of(each) for each in tree.domains().values()):
        raise BenchpinError("it holds no domain's folder", file=path, fix="name a data root, such as data/fixtures")
    return audit_anywhere(tree, root)


def audit_anywhere(tree: DataRoot, root: Path) -> Audit:
    """What the release was published with counts as accepted, and in a workspace so do its acceptances."""
    domains = tree.domains()
    manifest = tree.typed_manifest
    audit = audit_tree(tree, domains, Registry(root))
    if (root / PARAMS_FILE).is_file():
        audit.accept({name: entries for name, entries in load_params(root).accepted.items() if name in domains})
    # An older benchpin may have worded a finding otherwise.
    has_our_words = manifest is not None and manifest.format_version > 1
    known = {
        (
            each.rule,
            each.domain,
            each.scenario,
            each.file,
            has_our_words and same_under_any_python(each.message),
        ): each.reason
        for each in (manifest.known_issues if manifest else [])
    }
    for each in audit.findings:
        reason = known.get((each.rule, each.domain, each.scenario, each.file, has_our_words and each.message))
        if reason and not each.accepted:
            each.accepted = True
            each.reason = reason
    return audit
