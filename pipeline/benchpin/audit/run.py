"""Runs each family's rules over a folder of fixtures. A rule that could not run has not passed."""

import base64
from collections.abc import Iterator, Mapping

from benchpin.audit.findings import STALE, Audit, Coverage, Finding
from benchpin.build.data_root import DataRoot
from benchpin.build.records import BuildRecord
from benchpin.build.registry import Registry
from benchpin.errors import BenchpinError
from benchpin.families import FAMILIES, Domain, Family
from benchpin.families.rules import Fault, Rule, Severity
from benchpin.formats import v1, v2
from benchpin.formats.names import license_file
from benchpin.readers import READERS, suffix_of
from benchpin.readers.json_format import DuplicateKey
from benchpin.readers.licences import licence_faults
from benchpin.readers.text import same_under_any_python
from benchpin.readers.values import pointer
from benchpin.runtime.places import value_at
from benchpin.runtime.store import INDEX

GENERAL_RULES = (
    "duplicate-key",
    "unreadable-file",
    "unexpected-shape",
    "rule-crashed",
    "unknown-domain",
    "no-rules",
    "unknown-licence",
    "licence-contradicted",
    STALE,
)
_Licence = tuple[str, str, bytes]
"""A source's name, its stated id, and its text."""


def audit_built(files: Mapping[str, bytes], built: Mapping[str, BuildRecord], registry: Registry) -> Audit:
    """Of domains as their builds left them."""
    result = Audit()
    domains = DataRoot(files).domains()
    for name, each in built.items():
        sources = {name: item.source for name, item in each.evidence.items()}
        texts = {name: base64.b64decode(item.license or "") for name, item in each.evidence.items()}
        # Taken out, so that one domain's parsed files are gone before the next one's are read.
        _DomainAudit(domains.pop(name), registry, result).run(each.record, _licences(sources, texts))
    return result


def audit_tree(tree: DataRoot, domains: Mapping[str, Domain], registry: Registry) -> Audit:
    """Of some domains of any folder of fixtures, with what its manifest knows if it has one."""
    result = Audit()
    manifest = tree.typed_manifest
    for name, domain in domains.items():
        record = manifest.domains.get(name) if manifest else None
        used = {receipt.source for receipt in record.receipts} if record else set()
        sources = manifest.sources if manifest else {}
        used |= {each.license_from for key, each in sources.items() if key in used}
        sources = {key: each for key, each in sources.items() if key in used}
        texts = {key: tree.read_or_empty(license_file(key)) for key in sources}
        _DomainAudit(domain, registry, result).run(record, _licences(sources, texts))
    return result


def _licences(sources: Mapping[str, v1.SourceRecord], texts: Mapping[str, bytes]) -> list[_Licence]:
    return [
        (name, source.license, texts.get(name) or texts.get(source.license_from or "", b""))
        for name, source in sources.items()
        if source.license
    ]


class _DomainAudit:
    def __init__(self, domain: Domain, registry: Registry, result: Audit) -> None:
        self._domain = domain
        self._toolbox = registry
        self._findings = result.findings
        self._coverage = result.rules.setdefault(domain.name, Coverage())
        self._reported: set[str] = set()
        """Files that could not be read, and causes for which a rule could not run."""

    def run(self, record: v1.DomainRecord | None, licences: list[_Licence]) -> None:
        domain = self._domain
        domain.watched = record.watched if isinstance(record, v2.DomainRecord) else None
        for source, stated, text in licences:
            for rule, message in licence_faults(stated, text.decode(errors="replace")):
                self._add(rule, "error", Fault(f"source {source}: {message}", "", value=stated))
        if INDEX in domain.files and not self._is_readable(INDEX):
            return
        family = self._toolbox.family_of(domain)
        options = value_at(domain.value(INDEX), "options") if INDEX in domain.files else None
        for name in domain.files:
            if family is None or family.reads(options if isinstance(options, dict) else {}, name):
                self._is_readable(name)
        if family is None:
            self._add("unknown-domain", "error", Fault("no installed family knows this folder, so no rule ran", ""))
        elif not family.rules:
            self._add("no-rules", "warning", Fault(f"the family {family.name} has no rules, so none ran", ""))
        else:
            for each in family.rules:
                self._run_rule(family, each)

    def _is_readable(self, name: str) -> bool:
        try:
            _ = self._domain.files[name].value if suffix_of(name) in READERS else None
        except BenchpinError as error:
            self._reported.add(error.file)
            rule = "duplicate-key" if isinstance(error, DuplicateKey) else "unreadable-file"
            at = error.place[error.place.index("/") :] if "/" in error.place else ""
            self._add(rule, "error", Fault(": ".join(filter(None, [error.place, error.cause])), name), at)
            return False
        return True

    def _run_rule(self, family: Family, rule: Rule) -> None:
        try:
            if rule.applies is None or rule.applies(self._domain):
                for fault in rule.check(self._domain):
                    self._add(rule.name, rule.severity, fault)
                self._coverage.ran.append(rule.name)
        except MemoryError:
            raise
        except Exception as error:  # Whatever stops a rule, the audit must say so and go on.
            self._coverage.could_not_run.append(rule.name)
            for name, fault in self._why_not(family, rule, error):
                self._add(name, "error", fault)

    def _why_not(self, family: Family, rule: Rule, error: Exception) -> Iterator[tuple[str, Fault]]:
        cause = error if isinstance(error, BenchpinError) else self._domain.once("shape", lambda: self._misfit(family))
        if cause is None:
            is_ours = FAMILIES.get(family.name) is family
            blame = "; the data is sound, so this is a bug in benchpin" if is_ours else ""
            message = f"the rule {rule.name} failed: {' '.join(repr(error).split())[:200]}{blame}"
            yield "rule-crashed" if is_ours else "unexpected-shape", Fault(message, "", value=rule.name)
        elif cause.file not in self._reported:
            self._reported.add(cause.file)
            file = cause.file.partition("/")[2]
            if file in self._domain.files or self._domain.has_db(file):
                what = ": ".join(filter(None, [cause.place, cause.cause]))
                yield "unexpected-shape", Fault(f"some rules could not run, since {what}", file, value=rule.name)
            else:
                yield "unreadable-file", Fault(cause.cause, file)

    def _misfit(self, family: Family) -> BenchpinError | None:
        try:
            family.check_shape(self._domain)
        except BenchpinError as error:
            return error
        return None

    def _add(self, rule: str, severity: Severity, fault: Fault, at: str = "") -> None:
        finding = Finding(
            rule=rule,
            severity=severity,
            domain=self._domain.name,
            scenario=fault.scenario,
            file=f"{self._domain.name}/{fault.file}".rstrip("/"),
            pointer=at or pointer(fault.place),
            message=same_under_any_python(fault.message),
            value=fault.value,
        )
        self._findings.append(finding)
