"""Runs each family's rules over a folder of fixtures. A rule that could not run has not passed."""

import base64
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import PurePosixPath
from typing import Any

from benchpin.audit.findings import UNKNOWN_DOMAIN, Audit, Coverage, Finding
from benchpin.build.data_root import DataRoot
from benchpin.build.records import BuildRecord
from benchpin.build.registry import Registry
from benchpin.errors import BenchpinError
from benchpin.families import FAMILIES, Domain, Family
from benchpin.families.rules import Fault, Rule, Severity
from benchpin.formats.documents import shipped_licences
from benchpin.formats.manifest import DomainRecord, SourceRecord
from benchpin.patches.applying import value_before
from benchpin.readers import READERS, suffix_of
from benchpin.readers.json_format import DuplicateKey
from benchpin.readers.licences import doubt_about, identify, licence_faults
from benchpin.readers.text import as_readable, same_under_any_python
from benchpin.readers.values import pointer
from benchpin.runtime.places import value_at
from benchpin.runtime.store import INDEX


def audit_build(data: DataRoot, built: Mapping[str, BuildRecord], registry: Registry) -> Audit:
    """Audits domains that are built, and not yet assembled into a release."""
    audit = Audit()
    domains = data.domains()
    for name, domain in sorted(built.items()):
        sources = {source: evidence.source for source, evidence in domain.evidence.items()}
        texts = {source: base64.b64decode(evidence.license or "") for source, evidence in domain.evidence.items()}
        # Popped, so that what the rules keep of one domain is freed before the next is read.
        _DomainAudit(domains.pop(name), registry, audit).run(domain.record, sources, texts)
    return audit


def audit_stored(data: DataRoot, domains: Iterable[Domain], registry: Registry) -> Audit:
    """Audits some domains of a release, or of a folder of fixtures that has no manifest."""
    audit = Audit()
    manifest = data.typed_manifest
    for domain in domains:
        record = manifest.domains.get(domain.name) if manifest else None
        sources = manifest.sources_of(record) if manifest and record else {}
        texts = {source: data.read_or_empty(manifest.stored_license(source)) for source in sources if manifest}
        _DomainAudit(domain, registry, audit).run(record, sources, texts)
    return audit


class _DomainAudit:
    """Adds one domain's findings to an audit."""

    def __init__(self, domain: Domain, registry: Registry, audit: Audit) -> None:
        self._domain = domain
        self._registry = registry
        self._findings = audit.findings
        self._coverage = audit.rules.setdefault(domain.name, Coverage())
        self._reported_files: set[str] = set()

    def run(
        self, record: DomainRecord | None, sources: Mapping[str, SourceRecord], licences: Mapping[str, bytes]
    ) -> None:
        domain = self._domain
        domain.watched = record.watched if record else None
        patches = record.patches if record else []
        for name in domain.files.keys() & {patch.file for patch in patches}:
            own = [patch for patch in patches if patch.file == name]
            domain.unpatched[name] = partial(value_before, domain.files[name], own)
        self._check_licences(sources, licences)
        if record:
            self._check_licences_beside_the_data(record, sources, licences)
        if INDEX in domain.files and not self._is_readable(INDEX):
            return
        family = self._registry.family_of(domain)
        options = value_at(domain.value(INDEX), "options") if INDEX in domain.files else None
        for name in domain.files:
            if family is None or family.reads(options if isinstance(options, dict) else {}, name):
                self._is_readable(name)
        if family is None:
            self._add(UNKNOWN_DOMAIN, "error", Fault("no installed family knows this folder, so no rule ran", ""))
        elif not family.rules:
            self._add("no-rules", "warning", Fault(f"the family {family.name} has no rules, so none ran", ""))
        else:
            self._run_rules(family)
            self._add_marks(family, options if isinstance(options, dict) else {})

    def _add_marks(self, family: Family, options: dict[str, Any]) -> None:
        findings = [each for each in self._findings if each.domain == self._domain.name and each.scenario]
        with suppress(BenchpinError):  # A rule has reported such data.
            if findings and (positions := family.positions(self._domain, options)):
                for finding in findings:
                    finding.mark = positions.mark(finding.scenario or "")

    def _check_licences(self, sources: Mapping[str, SourceRecord], texts: Mapping[str, bytes]) -> None:
        for name, source in sources.items():
            if source.license:
                text = texts.get(name) or texts.get(source.license_from or "", b"")
                for rule, message, value in licence_faults(source.license, as_readable(text)):
                    self._add(rule, "error", Fault(f"source {name}: {message}", "", value=value))

    def _check_licences_beside_the_data(
        self, record: DomainRecord, sources: Mapping[str, SourceRecord], texts: Mapping[str, bytes]
    ) -> None:
        for shipped in shipped_licences(self._domain.name, record):
            source = sources[shipped.source]
            file = shipped.path.partition("/")[2]
            stated = source.license or identify(as_readable(texts[shipped.source]))
            # A text further up is that of the code around the data.
            own_folders = PurePosixPath(source.license_file or "").parent.parents
            is_further_up = PurePosixPath(shipped.upstream_path).parent in own_folders
            if is_further_up or not stated or file not in self._domain.files:
                continue
            if doubt := doubt_about(stated, as_readable(self._domain.file(file).data)):
                fault = Fault(f"{shipped.upstream_path}: {doubt}", file, value=stated)
                self._add("data-licence-differs", "warning", fault)

    def _is_readable(self, name: str) -> bool:
        """Parses a file, and reports it if that fails."""
        try:
            if suffix_of(name) in READERS:
                self._domain.value(name)
        except BenchpinError as error:
            self._reported_files.add(error.file)
            rule = "duplicate-key" if isinstance(error, DuplicateKey) else "unreadable-file"
            self._add(rule, "error", Fault(_place_and_cause(error), name), error.pointer)
            return False
        return True

    def _run_rules(self, family: Family) -> None:
        earlier = len(self._findings)
        for rule in family.rules:
            self._run_rule(family, rule)
        # With a value, such a finding names only a table that a known domain lacks.
        if any(finding.rule == UNKNOWN_DOMAIN and not finding.value for finding in self._findings[earlier:]):
            tried = {*self._coverage.ran, *self._coverage.could_not_run}
            self._coverage.did_not_run = sorted({rule.name for rule in family.rules} - tried)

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
            if isinstance(error, BenchpinError):
                self._report_bad_data(rule, error)
            elif shape_error := self._domain.once("shape", lambda: self._shape_error(family)):
                self._report_bad_data(rule, shape_error)
            else:
                self._report_crash(family, rule, error)

    def _shape_error(self, family: Family) -> BenchpinError | None:
        try:
            family.check_shape(self._domain)
        except BenchpinError as error:
            return error
        return None

    def _report_bad_data(self, rule: Rule, error: BenchpinError) -> None:
        if error.file in self._reported_files:
            return
        self._reported_files.add(error.file)
        file = error.file.partition("/")[2]
        if self._domain.has_db(file):
            message = f"some rules could not run, since {_place_and_cause(error)}"
            self._add("unexpected-shape", "error", Fault(message, file, value=rule.name))
        else:
            self._add("unreadable-file", "error", Fault(error.cause, file))

    def _report_crash(self, family: Family, rule: Rule, error: Exception) -> None:
        message = f"the rule {rule.name} failed: {' '.join(repr(error).split())[:200]}"
        if FAMILIES.get(family.name) is family:
            message += "; the data is sound, so this is a bug in benchpin"
            self._add("rule-crashed", "error", Fault(message, "", value=rule.name))
        else:
            self._add("unexpected-shape", "error", Fault(message, "", value=rule.name))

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


def _place_and_cause(error: BenchpinError) -> str:
    return f"{error.place}: {error.cause}" if error.place else error.cause
