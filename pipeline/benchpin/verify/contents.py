"""Checks a release with nothing but its own bytes, by the rules of its own format."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager

from benchpin.errors import BenchpinError, Mismatch
from benchpin.families.base import schema_named
from benchpin.formats.earlier import claims_digest
from benchpin.formats.manifest import (
    Digest,
    DomainRecord,
    Input,
    Manifest,
    Output,
    Proof,
    Receipt,
    SourceRecord,
    shards_of,
)
from benchpin.formats.names import EXPORT_README, PROVENANCE, README, RELEASE_MANIFEST, proof_file, usual_license_file
from benchpin.formats.packing import documents, is_own_document
from benchpin.readers import read_value
from benchpin.readers.json_format import read_json
from benchpin.readers.models import parsed, require_shape
from benchpin.readers.schemas import check_schema, validate
from benchpin.release.exporting import checked_origin
from benchpin.release.model import Release
from benchpin.runtime.errors import FixtureError
from benchpin.runtime.store import MANIFEST, whole_name
from benchpin.sources.git_objects import EXECUTABLE, TreeEntry, is_object
from benchpin.verify.members import check_members
from benchpin.verify.proofs import Prover, RecipeCheck, RecordedRecipe
from benchpin.verify.verdict import Kind, Verdict


def check_contents(release: Release, *, check_schemas: bool = True) -> Verdict:
    """Proves the files that are copies of upstream's, and checks that all else agrees with the manifest.

    A build checks the schemas, so bytes that have just come out of one can do without `check_schemas`.
    """
    return _ContentsCheck(release, check_schemas=check_schemas).run()


def manifest_to_verify(release: Release) -> Manifest:
    """Returns the manifest. Here a broken one is a finding, and no mistake of the user's."""
    try:
        return release.manifest
    except BenchpinError as error:
        raise Mismatch(error.cause, file=error.file, place=error.place, fix=error.fix) from None


class _ContentsCheck:
    def __init__(self, release: Release, *, check_schemas: bool) -> None:
        self._release = release
        self._data = release.data
        self._manifest = manifest_to_verify(release)
        self._checks_schemas = check_schemas
        self._verdict = Verdict(release.manifest, release.digest)
        self._provers: dict[str, Prover] = {}

    def run(self) -> Verdict:
        manifest = self._manifest
        verdict = self._verdict
        check_members(self._release, verdict)
        if manifest.shards != shards_of(manifest.domains.values()):
            verdict.problems.append((MANIFEST, "its `shards` are not those of its receipts"))
        for name, source in manifest.sources.items():
            with self._checking(proof_file(name)):
                self._load_proof(name, source)
            with self._checking(manifest.stored_license(name)):
                self._check_licence(name, source)
        for name, domain in manifest.domains.items():
            for receipt in domain.receipts:
                self._check_receipt(domain, receipt)
            with self._checking(MANIFEST):
                self._check_recipe(name, domain)

        need_no_receipt = {*self._check_documents(), *map(proof_file, manifest.sources)}
        if manifest.exported_from:
            need_no_receipt.add(RELEASE_MANIFEST)
            with self._checking(MANIFEST):
                verdict.origin = checked_origin(self._release)
        for name in manifest.files:
            if name not in verdict.kinds and need_no_receipt.isdisjoint({name, whole_name(name)}):
                verdict.problems.append((name, "has no receipt, so nothing says where it came from"))
            verdict.kinds.setdefault(name, "neither")
        if self._release.package:
            verdict.kinds |= {f"{self._release.package}/{name}": "neither" for name in manifest.code}
        verdict.unproven = {name for name in verdict.files if verdict.kinds.get(name) != "verbatim"}
        return verdict

    @contextmanager
    def _checking(self, *files: str) -> Iterator[None]:
        """Records a failure against these files, and goes on."""
        try:
            yield
        except BenchpinError as error:
            if error.file in files[:1]:
                error.file = ""  # The problem names it already.
            self._verdict.problems += [(file, error.summary) for file in files]
        except FixtureError:
            reported = dict(self._verdict.problems)
            self._verdict.problems += [(file, "is missing, or not whole") for file in files if file not in reported]

    def _load_proof(self, name: str, source: SourceRecord) -> None:
        if source.proof == "git":
            file = proof_file(name)
            proof = parsed(Proof, read_json(self._data.read(file), file), file, "")
            self._provers[name] = Prover(proof, source.commit)
            self._verdict.proven_sources.add(name)
        elif source.type == "git":
            raise Mismatch("is left out, and a git source always has a proof")

    def _check_licence(self, name: str, source: SourceRecord) -> None:
        if source.license_text:
            file = self._manifest.stored_license(name)
            self._verdict.kinds[file] = "neither"
            is_proven = bool(self._prove(name, [source.license_text]))
            self._check_verbatim(file, source.license_text)
            if is_proven:
                self._verdict.kinds[file] = "verbatim"
        if name in self._provers:
            usual = None if source.license_from else usual_license_file(self._provers[name].find)
            expected = source.license_file or usual
            recorded = source.license_text.path if source.license_text else None
            if recorded != expected:
                raise Mismatch(f"must be upstream's {expected}" if expected else "is no licence file of upstream's")

    def _prove(self, source: str, inputs: list[Input]) -> list[TreeEntry]:
        """Returns the inputs' entries in the pinned commit, or none if the source has only a hub's listing."""
        if source not in self._manifest.sources or not inputs:
            raise Mismatch("its receipt names no known source and input")
        if self._manifest.sources[source].proof != "git":
            return []
        if source not in self._provers:
            raise Mismatch(f"is unproven, as {proof_file(source)} is missing or broken")
        return [self._provers[source].check(item.path, item.oid) for item in inputs]

    def _check_verbatim(self, path: str, item: Input) -> None:
        data = self._data.read(path)
        has_its_digest = Digest.of(data) == Digest(sha256=item.sha256, size=item.size)
        if not (has_its_digest and is_object("blob", item.oid, data)):
            raise Mismatch(f"is not upstream's {item.path}, which the pinned commit holds as blob {item.oid}")

    def _check_receipt(self, domain: DomainRecord, receipt: Receipt) -> None:
        proven: list[TreeEntry] = []
        if receipt.source is not None:
            with self._checking(*(output.path for output in receipt.outputs)):
                proven = self._prove(receipt.source, receipt.inputs)
        for output in receipt.outputs:
            kind: Kind = "neither"
            with self._checking(output.path):
                if receipt.is_verbatim(output):
                    self._check_verbatim(output.path, receipt.inputs[0])
                    self._check_mode(output, proven)
                self._check_storage(output)
                self._check_schema(domain, output)
                if proven:
                    kind = "verbatim" if receipt.is_verbatim(output) else "derived"
            self._verdict.kinds |= dict.fromkeys(output.stored_as, kind)

    def _check_mode(self, output: Output, proven: list[TreeEntry]) -> None:
        is_executable = output.stored_as[0] in self._release.executables
        if self._manifest.format.has_sources and proven and is_executable != (proven[0].mode == EXECUTABLE):
            raise Mismatch("has another mode than upstream's")

    def _check_storage(self, output: Output) -> None:
        if unlisted := [name for name in output.stored_as if name not in self._manifest.files]:
            raise Mismatch(f"has a receipt, but the manifest does not list {unlisted[0]}")
        if output.is_sharded:
            return
        if any(whole_name(name) != output.path for name in output.stored_as):
            raise Mismatch("its receipt names parts of another file")
        if output.stored and output.path in self._data.files:
            raise Mismatch("is stored both whole and in parts")

    def _check_schema(self, domain: DomainRecord, output: Output) -> None:
        name = output.schema_name
        if name is None or not self._checks_schemas:
            return
        if name in domain.schemas:
            check_schema(domain.schemas[name], name)
        schema = domain.schemas.get(name) or schema_named(name)
        path = output.path
        value = self._data.load_db(path) if output.is_sharded else read_value(self._data.read(path), path)
        validate(value, schema, path, name)

    def _check_recipe(self, name: str, domain: DomainRecord) -> None:
        require_shape(domain.recipe, RecordedRecipe, f"the recipe of {name}")
        self._verdict.problems += RecipeCheck(self._manifest, name, self._provers).problems()
        prover = self._provers.get(domain.recipe["source"])
        if prover:
            for path, oid in domain.watched.items():
                prover.check(path, oid)

    def _check_documents(self) -> Collection[str]:
        """Returns their names. Those of an earlier wording only have to state this manifest's digest."""
        stored = self._release.stored_manifest
        rendered: dict[str, bytes] = {}
        with self._checking(MANIFEST):
            if not self._manifest.format.has_our_documents:
                readme = EXPORT_README if self._manifest.export else README
                text = self._data.read_or_empty(f"{PROVENANCE}/{readme}") or self._data.read(readme)
                if claims_digest(stored).encode() not in text:
                    self._verdict.problems.append((readme, f"is not what {MANIFEST} renders"))
                return list(filter(is_own_document, self._manifest.files))
            rendered = documents(self._manifest, stored, self._data.read_or_empty)
        for name, text in rendered.items():
            if self._data.files.get(name) != text:
                self._verdict.problems.append((name, f"is not what {MANIFEST} renders"))
        return rendered
