"""Checks a release with nothing but its own bytes, by the rules of its own format."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from benchpin.errors import BenchpinError, Mismatch
from benchpin.formats import FORMATS, v1, v2, v3
from benchpin.formats.names import proof_file, usual_license_file
from benchpin.readers import read_value
from benchpin.readers.json_format import read_json
from benchpin.readers.models import parsed, require_shape
from benchpin.readers.schemas import check_schema, validate
from benchpin.release.assemble import render_documents
from benchpin.release.model import Release
from benchpin.runtime.errors import FixtureError
from benchpin.runtime.store import MANIFEST, whole_name
from benchpin.sources.git_objects import EXECUTABLE, TreeEntry, is_object
from benchpin.verify.exports import checked_origin
from benchpin.verify.members import check_members
from benchpin.verify.proofs import Prover
from benchpin.verify.recipes import RecipeCheck, RecordedRecipe
from benchpin.verify.verdict import Kind, Verdict


def check_contents(release: Release, *, check_schemas: bool = True) -> Verdict:
    """Proves the files that are copies of upstream's, and checks that all else agrees with the manifest.

    A build checks the schemas, so bytes that have just come out of one can do without `check_schemas`.
    """
    return _ContentsCheck(release, check_schemas=check_schemas).run()


def manifest_to_verify(release: Release) -> v1.Manifest:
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
        if manifest.shards != v1.shards_of(manifest.domains.values()):
            verdict.problems.append((MANIFEST, "its `shards` are not those of its receipts"))
        for name, source in manifest.sources.items():
            with self._checking(proof_file(name)):
                self._load_proof(name, source)
            with self._checking(v3.stored_license(manifest, name)):
                self._check_licence(name, source)
        for name, domain in manifest.domains.items():
            for receipt in domain.receipts:
                self._check_receipt(domain, receipt)
            with self._checking(MANIFEST):
                self._check_recipe(name, domain)

        need_no_receipt = {*self._check_documents(), *map(proof_file, manifest.sources)}
        if isinstance(manifest, v3.Manifest) and manifest.exported_from:
            need_no_receipt.add(v3.RELEASE_MANIFEST)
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

    def _load_proof(self, name: str, source: v1.SourceRecord) -> None:
        if source.proof == "git":
            file = proof_file(name)
            proof = parsed(v1.Proof, read_json(self._data.read(file), file), file, "")
            self._provers[name] = Prover(proof, source.commit)
            self._verdict.proven_sources.add(name)
        elif source.type == "git":
            raise Mismatch("is left out, and a git source always has a proof")

    def _check_licence(self, name: str, source: v1.SourceRecord) -> None:
        if source.license_text:
            file = v3.stored_license(self._manifest, name)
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

    def _prove(self, source: str, inputs: list[v1.Input]) -> list[TreeEntry]:
        """Returns the inputs' entries in the pinned commit, or none if the source has only a hub's listing."""
        if source not in self._manifest.sources or not inputs:
            raise Mismatch("its receipt names no known source and input")
        if self._manifest.sources[source].proof != "git":
            return []
        if source not in self._provers:
            raise Mismatch(f"is unproven, as {proof_file(source)} is missing or broken")
        return [self._provers[source].check(item.path, item.oid) for item in inputs]

    def _check_verbatim(self, path: str, item: v1.Input) -> None:
        data = self._data.read(path)
        has_its_digest = v1.Digest.of(data) == v1.Digest(sha256=item.sha256, size=item.size)
        if not (has_its_digest and is_object("blob", item.oid, data)):
            raise Mismatch(f"is not upstream's {item.path}, which the pinned commit holds as blob {item.oid}")

    def _check_receipt(self, domain: v1.DomainRecord, receipt: v1.Receipt) -> None:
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

    def _check_mode(self, output: v1.Output, proven: list[TreeEntry]) -> None:
        records_modes = self._manifest.format_version > 1
        is_executable = output.stored_as[0] in self._release.executables
        if records_modes and proven and is_executable != (proven[0].mode == EXECUTABLE):
            raise Mismatch("has another mode than upstream's")

    def _check_storage(self, output: v1.Output) -> None:
        if unlisted := [name for name in output.stored_as if name not in self._manifest.files]:
            raise Mismatch(f"has a receipt, but the manifest does not list {unlisted[0]}")
        if output.is_sharded:
            return
        if any(whole_name(name) != output.path for name in output.stored_as):
            raise Mismatch("its receipt names parts of another file")
        if output.stored and output.path in self._data.files:
            raise Mismatch("is stored both whole and in parts")

    def _check_schema(self, domain: v1.DomainRecord, output: v1.Output) -> None:
        name = output.schema_name
        if name is None or not self._checks_schemas:
            return
        if name in domain.schemas:
            check_schema(domain.schemas[name], name)
        schema = domain.schemas.get(name) or FORMATS[self._manifest.format_version].schema(name)
        path = output.path
        value = self._data.load_db(path) if output.is_sharded else read_value(self._data.read(path), path)
        validate(value, schema, path, name)

    def _check_recipe(self, name: str, domain: v1.DomainRecord) -> None:
        require_shape(domain.recipe, RecordedRecipe, f"the recipe of {name}")
        self._verdict.problems += RecipeCheck(self._manifest, name, self._provers).problems()
        prover = self._provers.get(domain.recipe["source"])
        if prover and isinstance(domain, v2.DomainRecord):
            for path, oid in domain.watched.items():
                prover.check(path, oid)

    def _check_documents(self) -> Mapping[str, bytes]:
        rendered: dict[str, bytes] = {}
        with self._checking(MANIFEST):
            rendered = render_documents(self._manifest, self._data.read_or_empty)
        for name, text in rendered.items():
            if self._data.files.get(name) != text:
                self._verdict.problems.append((name, f"is not what {MANIFEST} renders"))
        return rendered
