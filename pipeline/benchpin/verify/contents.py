"""Checks a release with nothing but its own bytes, by the rules of its own format."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from benchpin.errors import BenchpinError, Mismatch
from benchpin.formats import FORMATS, v2, wheel_members
from benchpin.formats.names import license_file, package_of, proof_file, usual_license_file
from benchpin.formats.v1 import (
    Digest,
    DomainRecord,
    Input,
    Manifest,
    Output,
    Proof,
    Receipt,
    SourceRecord,
    fitted,
    manifest_files,
    shards_of,
)
from benchpin.readers import read_value
from benchpin.readers.json_format import read_json
from benchpin.readers.models import parsed, require_shape
from benchpin.readers.schemas import check_schema, validate
from benchpin.release.model import Release
from benchpin.runtime.errors import FixtureError
from benchpin.runtime.integrity import AGAINST_MANIFEST, differences
from benchpin.runtime.store import MANIFEST, is_junk_file, whole_name
from benchpin.sources.git_objects import EXECUTABLE, is_object
from benchpin.verify.file_names import folder_problems
from benchpin.verify.proofs import Prover
from benchpin.verify.recipes import RecipeCheck, RecordedRecipe
from benchpin.verify.verdict import Problem, Verdict


def verify(release: Release, check_schemas: bool = True) -> Verdict:
    """A build checks the schemas, so bytes that have just come out of one need not be checked again."""
    return _Verifier(release, manifest_of(release), check_schemas).run()


def manifest_of(release: Release) -> Manifest:
    try:
        return release.manifest()
    except BenchpinError as error:
        raise Mismatch(error.cause, file=error.file, place=error.place, fix=error.fix) from None


def own_files(release: Release) -> dict[str, bytes]:
    """The data root less litter and, in an export, less the harness's own files, unless they would change a DB."""
    manifest = release.manifest()
    dbs = {name.removesuffix(".json") for name in (*manifest.shards, *manifest.files)}
    # An export is a folder. An archive that calls itself one could hold anything.
    is_export = isinstance(manifest, v2.Manifest) and manifest.export and not release.is_archive

    def is_foreign(name: str) -> bool:
        is_ours = name == MANIFEST or name.startswith(f"provenance/{MANIFEST}")
        joins_a_db = name.endswith(".json") and not dbs.isdisjoint({name[:-5], name.rpartition("/")[0]})
        return is_junk_file(name) or bool(is_export and not is_ours and not joins_a_db)

    return {name: data for name, data in release.tree.files.items() if name in manifest.files or not is_foreign(name)}


class _Verifier:
    def __init__(self, release: Release, manifest: Manifest, check_schemas: bool) -> None:
        self._release = release
        self._tree = release.tree
        self._manifest = manifest
        self._format = FORMATS[manifest.format_version]
        self._checks_schemas = check_schemas
        self._verdict = Verdict(manifest, release.digest)
        self._provers: dict[str, Prover] = {}
        self._executables = set(manifest.executables if isinstance(manifest, v2.Manifest) else [])

    def run(self) -> Verdict:
        manifest = self._manifest
        verdict = self._verdict
        self._check_listing()
        for name, source in manifest.sources.items():
            self._check_source(name, source)
        for name, domain in manifest.domains.items():
            for receipt in domain.receipts:
                self._check_receipt(domain, receipt)
            self._check_recipe(name, domain)
        generated = {*self._check_documents(), *map(proof_file, manifest.sources)}
        for name in manifest.files:
            if name not in verdict.kinds and generated.isdisjoint({name, whole_name(name)}):
                verdict.problems.append((name, "has no receipt, so nothing says where it came from"))
            verdict.kinds.setdefault(name, "neither")
        if self._release.package:
            verdict.kinds |= {f"{self._release.package}/{name}": "neither" for name in manifest.code}
        verdict.unproven = {name for name in verdict.members if verdict.kinds.get(name) != "verbatim"}
        return verdict

    @contextmanager
    def _checking(self, *files: str) -> Iterator[None]:
        """Notes a failure against these files, and goes on."""
        try:
            yield
        except BenchpinError as error:
            message = error.summary.removeprefix(f"{files[0]}: ") if files else ""
            self._verdict.problems += [(file, message) for file in files]
        except FixtureError:
            flagged = {name for name, _ in self._verdict.problems}
            self._verdict.problems += [(file, "is missing, or not whole") for file in files if file not in flagged]

    def _check_listing(self) -> None:
        manifest = self._manifest
        release = self._release
        data = own_files(self._release)
        self._verdict.not_checked = [
            name for name in release.tree.files if name not in data and not is_junk_file(name)
        ]
        with self._checking(MANIFEST):
            own = {name: Digest.of(content) for name, content in manifest_files(manifest).items()}
            self._compare(manifest.files | own, data, "")
            if manifest.shards != shards_of(manifest.domains.values()):
                raise Mismatch("its `shards` are not those of its receipts")
        metadata = {}
        if release.package:
            self._compare(manifest.code, release.code, f"{release.package}/")
            if release.package != package_of(manifest.name):
                self._verdict.problems.append((release.package, f"is not the package of {manifest.name}"))
            code = {name: content for name, content in release.code.items() if not is_junk_file(name)}
            members = wheel_members(manifest, data, code).items()
            metadata = {
                name: Digest.of(content) for name, content in members if ".dist-info" in name.partition("/")[0]
            }
        self._compare(metadata, release.outside, "", capped=False)
        self._verdict.problems += folder_problems(release)
        if release.modes is not None:
            self._verdict.problems += self._member_problems(release.modes)

    def _member_problems(self, modes: Mapping[str, int]) -> Iterator[Problem]:
        for member, mode in modes.items():
            name = member.removeprefix(self._release.root)
            expected = 0o755 if name in self._executables else 0o644
            if name in self._verdict.members and mode != expected:
                yield name, f"has another mode than the manifest says: {mode:o}, and not {expected:o}"
            # Once it is unpacked, Python would run its bytecode or its `._x.pth`, and macOS applies a `._x` to `x`.
            elif name not in self._verdict.members and is_junk_file(name):
                yield member, AGAINST_MANIFEST["extra"]

    def _compare(
        self, listed: Mapping[str, Digest], found: Mapping[str, bytes], prefix: str, capped: bool = True
    ) -> None:
        digests = {name: Digest.of(data) for name, data in found.items()}
        cap = self._manifest.max_file_bytes
        problems = {name: AGAINST_MANIFEST[difference] for name, difference in differences(listed, digests)}
        for name in listed.keys() & found.keys():
            if capped and len(found[name]) > cap:
                problems.setdefault(name, f"has {len(found[name]):,} bytes, over the cap of {cap:,}")
        self._verdict.problems += [(prefix + name, message) for name, message in sorted(problems.items())]
        self._verdict.members |= {prefix + name for name in listed}

    def _check_source(self, name: str, source: SourceRecord) -> None:
        with self._checking(proof_file(name)):
            if source.proof == "git":
                file = proof_file(name)
                proof = parsed(Proof, read_json(self._tree.read(file), file), file, "")
                self._provers[name] = Prover(proof, source.commit)
                self._verdict.proven.add(name)
            elif source.type == "git":
                raise Mismatch("is left out, and a git source always has a proof")
        with self._checking(license_file(name)):
            if source.license_text:
                self._verdict.kinds[license_file(name)] = "neither"
                self._prove(name, [source.license_text])
                self._check_verbatim(license_file(name), source.license_text)
                if name in self._provers:
                    self._verdict.kinds[license_file(name)] = "verbatim"
            if prover := self._provers.get(name):
                usual = None if source.license_from else usual_license_file(prover.find)
                path = source.license_file or usual
                if path != (source.license_text and source.license_text.path):
                    raise Mismatch(f"must be upstream's {path}" if path else "is no licence file of upstream's")

    def _prove(self, source: str, inputs: list[Input]) -> bool | None:
        """Gives whether the first input is executable, where the trees tell."""
        if source not in self._manifest.sources or not inputs:
            raise Mismatch("its receipt names no known source and input")
        if self._manifest.sources[source].proof != "git":
            return None
        if source not in self._provers:
            raise Mismatch(f"is unproven, as {proof_file(source)} is missing or broken")
        entries = [self._provers[source].check(item.path, item.oid) for item in inputs]
        return entries[0].mode == EXECUTABLE

    def _check_verbatim(self, path: str, item: Input) -> None:
        data = self._tree.read(path)
        if not is_object("blob", item.oid, data) or Digest.of(data) != Digest(sha256=item.sha256, size=item.size):
            raise Mismatch(f"is not upstream's {item.path}, which the pinned commit holds as blob {item.oid}")

    def _check_receipt(self, domain: DomainRecord, receipt: Receipt) -> None:
        is_executable = None
        with self._checking(*(output.path for output in receipt.outputs)):
            if receipt.source is not None:
                is_executable = self._prove(receipt.source, receipt.inputs)
        for output in receipt.outputs:
            kind = "neither"
            with self._checking(output.path):
                if receipt.is_verbatim(output):
                    self._check_verbatim(output.path, receipt.inputs[0])
                    is_marked = output.stored_as[0] in self._executables
                    if self._manifest.format_version > 1 and is_executable not in (None, is_marked):
                        raise Mismatch("has another mode than upstream's")
                self._check_stored(domain, output)
                if is_executable is not None:
                    kind = "verbatim" if receipt.is_verbatim(output) else "derived"
            self._verdict.kinds |= dict.fromkeys(output.stored_as, kind)

    def _check_stored(self, domain: DomainRecord, output: Output) -> None:
        if unlisted := [name for name in output.stored_as if name not in self._manifest.files]:
            raise Mismatch(f"has a receipt, but the manifest does not list {unlisted[0]}")
        if not output.is_sharded and any(whole_name(name) != output.path for name in output.stored_as):
            raise Mismatch("its receipt names parts of another file")
        if output.stored and not output.is_sharded and output.path in self._tree.files:
            raise Mismatch("is stored both whole and in parts")
        if output.schema_name is None or not self._checks_schemas:
            return
        if output.schema_name in domain.schemas:
            check_schema(domain.schemas[output.schema_name], output.schema_name)
        schema = domain.schemas.get(output.schema_name) or self._format.schema(output.schema_name)
        path = output.path
        value = self._tree.load_db(path) if output.is_sharded else read_value(self._tree.read(path), path)
        validate(value, schema, path, output.schema_name)

    def _check_recipe(self, name: str, domain: DomainRecord) -> None:
        with self._checking(MANIFEST):
            require_shape(domain.recipe, RecordedRecipe, f"the recipe of {name}")
            self._verdict.problems += RecipeCheck(self._manifest, name, self._provers).problems()
            if (prover := self._provers.get(domain.recipe["source"])) and isinstance(domain, v2.DomainRecord):
                for path, oid in domain.watched.items():
                    prover.check(path, oid)

    def _check_documents(self) -> list[str]:
        rendered: dict[str, bytes] = {}
        with self._checking(MANIFEST):
            for name, text in self._format.documents(self._manifest, self._tree.read_or_empty).items():
                rendered |= fitted(name, text, self._manifest.max_file_bytes)
        for name, text in rendered.items():
            if self._tree.files.get(name) != text:
                self._verdict.problems.append((name, f"is not what {MANIFEST} renders"))
        return list(rendered)
