"""Checks a release with nothing but its own bytes."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from benchpin.engine.assemble import manifest_files
from benchpin.errors import BenchpinError, Mismatch
from benchpin.formats import read_value
from benchpin.provenance.documents import render_notices, render_readme
from benchpin.provenance.manifest import NOTICES, README, Manifest, license_file, proof_file, shards_of
from benchpin.provenance.proofs import Proof, Prover
from benchpin.provenance.receipts import Digest, DomainRecord, Input, Output, Receipt
from benchpin.release.contents import Release
from benchpin.release.packing import PACKAGE, wheel_members
from benchpin.runtime.integrity import differences
from benchpin.runtime.store import INDEX, MANIFEST, FixtureError, whole_name
from benchpin.sources.git_objects import is_object
from benchpin.validation.schemas import check_schema, shipped_schema, validate


@dataclass
class Verdict:
    manifest: Manifest
    digest: str
    problems: list[tuple[str, str]] = field(default_factory=list)
    kinds: dict[str, str] = field(default_factory=dict)
    """For each stored file: `verbatim`, `derived` or `neither`."""
    proven: set[str] = field(default_factory=set)
    """The sources whose commit objects are in the release."""
    confirmed: list[str] = field(default_factory=list)
    """Further checks that were asked for and held."""

    def add(self, claim: str, problems: Iterable[tuple[str, str]]) -> None:
        found = list(problems)
        self.problems += found
        self.confirmed += [] if found else [claim]

    def as_json(self) -> dict[str, Any]:
        counts = Counter(self.kinds.values())
        return {
            "ok": not self.problems,
            "version": self.manifest.version,
            "manifest_sha256": self.digest,
            "sources": [
                {"name": name, "url": pin.url, "commit": pin.commit, "proof": pin.proof, "proven": name in self.proven}
                for name, pin in self.manifest.sources.items()
            ],
            "files": {kind: counts[kind] for kind in ("verbatim", "derived", "neither")},
            "confirmed": self.confirmed,
            "problems": [{"file": file, "message": message} for file, message in dict.fromkeys(self.problems)],
        }


def verify(release: Release) -> Verdict:
    try:
        manifest = release.manifest()
    except BenchpinError as error:
        raise Mismatch(error.cause, file=error.file, place=error.place, fix=error.fix) from None
    return _Verifier(release, manifest).run()


class _Verifier:
    def __init__(self, release: Release, manifest: Manifest) -> None:
        self._release, self._tree, self._manifest = release, release.tree, manifest
        self._verdict = Verdict(manifest, release.digest)
        self._provers: dict[str, Prover] = {}

    def run(self) -> Verdict:
        self._check_listing()
        self._check_sources()
        for name, domain in self._manifest.domains.items():
            for receipt in domain.receipts:
                self._check_receipt(name, domain, receipt)
        self._check_documents()
        made_here = {README, NOTICES, *map(proof_file, self._manifest.sources)}
        for name in self._manifest.files:
            if name not in self._verdict.kinds and whole_name(name) not in made_here:
                self._verdict.problems.append((name, "has no receipt, so nothing says where it came from"))
            self._verdict.kinds.setdefault(name, "neither")
        self._verdict.kinds |= {f"{PACKAGE}/{name}": "neither" for name in self._release.code or {}}
        return self._verdict

    @contextmanager
    def _checking(self, *files: str) -> Iterator[None]:
        """Notes a failure against these files, and goes on."""
        try:
            yield
        except BenchpinError as error:
            message = error.summary.removeprefix(f"{files[0]}: ") if files else ""
            self._verdict.problems += [(file, message) for file in files]
        except (FileNotFoundError, FixtureError):
            self._verdict.problems += [(file, "is missing, or not whole") for file in files if not self._flagged(file)]

    def _flagged(self, file: str) -> bool:
        return any(name == file for name, _ in self._verdict.problems)

    def _check_listing(self) -> None:
        manifest, release = self._manifest, self._release
        with self._checking(MANIFEST):
            own = {name: Digest.of(data) for name, data in manifest_files(manifest).items()}
            self._compare(manifest.files | own, self._tree.files, "")
            if manifest.shards != shards_of(manifest.domains.values()):
                raise Mismatch("its `shards` are not those of its receipts")
        metadata = {}
        if release.code is not None:
            self._compare(manifest.code, release.code, f"{PACKAGE}/")
            members = wheel_members(manifest.version, self._tree.files, release.code)
            metadata = {name: Digest.of(data) for name, data in members.items() if not name.startswith(f"{PACKAGE}/")}
        self._compare(metadata, release.outside, "", capped=False)

    def _compare(
        self, listed: Mapping[str, Digest], found: Mapping[str, bytes], prefix: str, capped: bool = True
    ) -> None:
        problems = dict(differences({name: digest.sha256 for name, digest in listed.items()}, found, found.get))
        for name, data in found.items():
            if name not in problems and len(data) != listed[name].size:
                problems[name] = f"has {len(data):,} bytes, and the manifest says {listed[name].size:,}"
            elif capped and len(data) > self._manifest.max_file_bytes:
                problems.setdefault(
                    name, f"has {len(data):,} bytes, over the cap of {self._manifest.max_file_bytes:,}"
                )
        self._verdict.problems += [(prefix + name, message) for name, message in problems.items()]

    def _check_sources(self) -> None:
        for name, source in self._manifest.sources.items():
            if source.proof == "git":
                with self._checking(proof_file(name)):
                    proof = Proof.from_json(self._tree.read(proof_file(name)), proof_file(name), "")
                    self._provers[name] = Prover(proof, source.commit)
                    self._verdict.proven.add(name)
            if source.license_text:
                self._verdict.kinds[license_file(name)] = "neither"
                with self._checking(license_file(name)):
                    self._prove(name, [source.license_text])
                    self._check_verbatim(license_file(name), source.license_text)
                    self._verdict.kinds[license_file(name)] = "verbatim" if name in self._provers else "neither"

    def _prove(self, source: str, inputs: list[Input]) -> None:
        if source not in self._manifest.sources or not inputs:
            raise Mismatch("its receipt names no known source and input")
        if self._manifest.sources[source].proof == "git":
            if source not in self._provers:
                raise Mismatch(f"is unproven, as {proof_file(source)} is missing or broken")
            for item in inputs:
                self._provers[source].check(item.path, item.oid)

    def _check_verbatim(self, path: str, item: Input) -> None:
        data = self._tree.read(path)
        if not is_object("blob", item.oid, data) or Digest.of(data) != Digest(sha256=item.sha256, size=item.size):
            raise Mismatch(f"is not upstream's {item.path}, which the pinned commit holds as blob {item.oid}")

    def _check_receipt(self, name: str, domain: DomainRecord, receipt: Receipt) -> None:
        paths, is_proven = [output.path for output in receipt.outputs], False
        with self._checking(*paths):
            if receipt.source is not None or paths != [f"{name}/{INDEX}"]:
                self._prove(receipt.source or "", receipt.inputs)
                is_proven = receipt.source in self._provers
        for output in receipt.outputs:
            kind = "neither"
            with self._checking(output.path):
                if receipt.is_verbatim(output):
                    self._check_verbatim(output.path, receipt.inputs[0])
                self._check_schema(domain, output)
                kind = ("verbatim" if receipt.is_verbatim(output) else "derived") if is_proven else kind
            self._verdict.kinds |= dict.fromkeys(output.stored_as, kind)

    def _check_schema(self, domain: DomainRecord, output: Output) -> None:
        if unlisted := [name for name in output.stored_as if name not in self._manifest.files]:
            raise Mismatch(f"has a receipt, but the manifest does not list {unlisted[0]}")
        if output.schema_name is None:
            return
        if output.schema_name in domain.schemas:
            check_schema(domain.schemas[output.schema_name], output.schema_name)
        schema = domain.schemas.get(output.schema_name) or shipped_schema(output.schema_name)
        path = output.path
        value = self._tree.load_db(path) if output.is_sharded else read_value(self._tree.read(path), path)
        validate(value, schema, path, output.schema_name)

    def _check_documents(self) -> None:
        for name in (README, NOTICES):
            with self._checking(name):
                manifest = self._manifest
                text = render_readme(manifest) if name == README else render_notices(manifest, self._tree.read)
                if self._tree.read(name) != text:
                    raise Mismatch(f"is not what {MANIFEST} renders")
