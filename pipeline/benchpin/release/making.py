"""All that follows the builds, in memory: the audit, the scenario modules and the manifest."""

from collections.abc import Mapping
from typing import NamedTuple

from benchpin.engine.assemble import assemble
from benchpin.engine.toolbox import Toolbox
from benchpin.params import Params
from benchpin.provenance.receipts import Built
from benchpin.provenance.tree import Tree
from benchpin.review.audit import audit_built
from benchpin.review.findings import Accepted, Audit
from benchpin.scaffolds.package import package_code, scenario_modules
from benchpin.spec import v3
from benchpin.spec.layout import package_of


class Made(NamedTuple):
    manifest: v3.Manifest
    files: dict[str, bytes]
    """The whole data root."""
    code: dict[str, bytes]
    audit: Audit


def make_release(
    params: Params,
    built: Mapping[str, Built],
    files: Mapping[str, bytes],
    toolbox: Toolbox,
    export: str | None = None,
    accepted: Accepted | None = None,
) -> Made:
    """An export has no code, and none of the files that benchpin adds to a domain."""
    audit = audit_built(files, built, toolbox)
    audit.accept(params.accepted if accepted is None else accepted, report_stale=False)
    if export:
        built, code = {name: _upstream_only(each) for name, each in built.items()}, {}
    else:
        code = package_code(scenario_modules(package_of(params.name), Tree(files), built))
    manifest, documents = assemble(params, built, audit.issues(), code, export)
    return Made(
        manifest, {name: files[name] for each in built.values() for name in each.files} | documents, code, audit
    )


def _upstream_only(built: Built) -> Built:
    record = built.record.model_copy(update={"receipts": [each for each in built.record.receipts if each.source]})
    kept = {name for _, output in record.outputs() for name in output.stored_as}
    files = {name: digest for name, digest in built.files.items() if name in kept}
    return built.model_copy(update={"record": record, "files": files})
