"""All that follows the builds, in memory: the audit, the scenario modules and the manifest."""

from collections.abc import Mapping
from typing import NamedTuple

from benchpin.audit.findings import Accepted, Audit
from benchpin.audit.run import audit_built
from benchpin.build.data_root import DataRoot
from benchpin.build.records import BuildRecord
from benchpin.build.registry import Registry
from benchpin.formats import v3
from benchpin.formats.names import package_of
from benchpin.params import Params
from benchpin.release.assemble import assemble
from benchpin.release.scaffolds.package import package_code, scenario_modules


class Made(NamedTuple):
    manifest: v3.Manifest
    files: dict[str, bytes]
    """The whole data root."""
    code: dict[str, bytes]
    audit: Audit


def make_release(
    params: Params,
    built: Mapping[str, BuildRecord],
    files: Mapping[str, bytes],
    registry: Registry,
    export: str | None = None,
    accepted: Accepted | None = None,
) -> Made:
    """An export has no code, and none of the files that benchpin adds to a domain."""
    audit = audit_built(files, built, registry)
    audit.accept(params.accepted if accepted is None else accepted, report_stale=False)
    if export:
        built = {name: _upstream_only(each) for name, each in built.items()}
        code = {}
    else:
        code = package_code(scenario_modules(package_of(params.name), DataRoot(files), built))
    manifest, documents = assemble(params, built, audit.issues(), code, export)
    return Made(
        manifest, {name: files[name] for each in built.values() for name in each.files} | documents, code, audit
    )


def _upstream_only(built: BuildRecord) -> BuildRecord:
    record = built.record.model_copy(update={"receipts": [each for each in built.record.receipts if each.source]})
    kept = {name for _, output in record.outputs() for name in output.stored_as}
    files = {name: digest for name, digest in built.files.items() if name in kept}
    return built.model_copy(update={"record": record, "files": files})
