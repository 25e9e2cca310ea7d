"""The one way from built domains to a release: audit, scaffolds, proofs, documents and manifest."""

import base64
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property

from benchpin.audit.findings import Audit, Finding, Issues
from benchpin.audit.run import audit_build
from benchpin.build.cap import over_cap
from benchpin.build.code_files import BUILDER, builder_digest, builder_files
from benchpin.build.data_root import DataRoot
from benchpin.build.domain import pull_and_build
from benchpin.build.plan import BuildPlan
from benchpin.build.records import BuildRecord, Evidence, digests_of, evidence_of
from benchpin.build.registry import Registry
from benchpin.formats.manifest import Manifest, Pin, Proof, digests, shards_of
from benchpin.formats.names import license_file, package_of, proof_file
from benchpin.formats.packing import in_parts, with_documents
from benchpin.params import Params
from benchpin.readers.text import read_text
from benchpin.release.model import Release
from benchpin.release.scaffolds import Scaffolds, package_code, scaffolds_of
from benchpin.sources.folder import git_tree_id

Built = tuple[BuildRecord, dict[str, bytes]]
Builder = Callable[[BuildPlan], Built]


def build_at_the_pins(plan: BuildPlan) -> Built:
    """Pulls and builds in memory. A ref that has moved says nothing about the pin's data."""
    return pull_and_build(plan, check_refs=False)


@dataclass
class Candidate:
    """Built domains, on their way to a release. The stages set `issues` and `scaffolds` to what they have stored."""

    params: Params
    built: Mapping[str, BuildRecord]
    fixtures: Mapping[str, bytes]
    registry: Registry
    is_current: bool = True
    """False for what an earlier benchpin released or committed, which may accept a position that has no mark."""
    _findings: dict[str, list[Finding]] = field(default_factory=dict, init=False)

    @classmethod
    def at_pins(
        cls, params: Params, plans: Iterable[BuildPlan], registry: Registry, build: Builder = build_at_the_pins
    ) -> "Candidate":
        built = {}
        fixtures: dict[str, bytes] = {}
        plans = list(plans)
        for plan in plans:
            built[plan.domain], files = build(plan)
            fixtures |= files
        return cls(params, built, fixtures, registry, is_current=all(plan.is_current for plan in plans))

    @cached_property
    def data(self) -> DataRoot:
        listed = digests_of(dict(sorted(self.built.items())))
        return DataRoot({name: self.fixtures[name] for name in listed})

    @cached_property
    def audit(self) -> Audit:
        audit = audit_build(self.data, self.built, self.registry)
        for name in self.built:
            self._findings[name] = [each.model_copy() for each in audit.findings if each.domain == name]
        if self.is_current:
            audit.check_marks(self.params.accepted)
        audit.accept(self.params.accepted)
        return audit

    @cached_property
    def issues(self) -> Issues:
        return self.audit.issues()

    @cached_property
    def scaffolds(self) -> Scaffolds:
        return scaffolds_of(package_of(self.params.name), self.data, self.built)

    def release(self, label: str = "the new release", params: Params | None = None) -> Release:
        """Returns the release, in memory. `params` may give it another version, or other vouches."""
        params = params or self.params
        built = dict(sorted(self.built.items()))
        code = package_code(self.scaffolds.modules)
        cap = params.max_file_bytes
        evidence = evidence_of(built)
        provenance = _provenance(evidence)
        added: dict[str, bytes] = {}
        for name, data in provenance.items():
            added |= in_parts(name, data, cap)
        manifest = Manifest(
            format_version=4,
            name=params.name,
            version=params.version,
            builder=BUILDER,
            builder_sha256=builder_digest(),
            builder_tree=_builder_tree(),
            export=None,
            exported_from=None,
            max_file_bytes=cap,
            sources={name: each.source for name, each in evidence.items()},
            pins={
                name: Pin(folder=each.folder, contents=each.contents, vouch=params.vouch_for(name))
                for name, each in evidence.items()
            },
            domains={name: domain.record for name, domain in built.items()},
            scoring=self.scaffolds.scoring,
            shards=shards_of(domain.record for domain in built.values()),
            executables=sorted(name for domain in built.values() for name in domain.executables),
            files=digests_of(built) | digests(added),
            code=digests(code),
            **dict(self.issues),
        )
        added |= with_documents(manifest.model_dump(), DataRoot({**self.fixtures, **provenance}).read_or_empty)
        for name, data in (*added.items(), *code.items()):
            if len(data) > cap:
                raise over_cap(name, len(data), cap)
        return Release(label, self.data.with_files(added, label), code, findings=dict(self._findings))


@cache
def _builder_tree() -> str:
    return git_tree_id(builder_files())


def _provenance(by_source: Mapping[str, Evidence]) -> dict[str, bytes]:
    """Returns the files under `provenance/`: licence texts and git proofs."""
    files = {}
    for name, evidence in by_source.items():
        if text := evidence.source.license_text:
            files[license_file(name)] = base64.b64decode(evidence.license or "")
            read_text(files[license_file(name)], f"{name}:{text.path}")  # The notices quote it, so it must be text.
        if evidence.source.proof == "git":
            files[proof_file(name)] = Proof(format_version=1, objects=evidence.objects).to_json()
    return files
