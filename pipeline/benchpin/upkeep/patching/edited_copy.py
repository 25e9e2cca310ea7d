"""Reads the copy of a domain's fixtures that a maintainer has edited, and refuses what no patch can carry."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from benchpin.build.code_files import files_on_disk
from benchpin.build.data_root import DataRoot
from benchpin.build.identity import build_of
from benchpin.build.plan import BuildPlan
from benchpin.disk import under
from benchpin.errors import BadData, BenchpinError, some
from benchpin.families.index import Build
from benchpin.formats import CURRENT, read_manifest
from benchpin.formats.v3 import patches_of
from benchpin.readers.json_format import read_json
from benchpin.runtime import FixtureError
from benchpin.runtime.places import same, value_at
from benchpin.runtime.store import INDEX, MANIFEST, tables_in, whole_name
from benchpin.steps import File


class EditedCopy:
    def __init__(self, folder: Path, plan: BuildPlan, upstream: Mapping[str, File]) -> None:
        """`upstream` has the domain's files as its recipe makes them, before any patch."""
        if not folder.is_dir():
            fix = f"copy data/fixtures/{plan.domain} there, and edit the copy"
            raise BenchpinError("there is no such folder", file=folder, fix=fix)
        self._folder = folder
        self._plan = plan
        self._upstream = upstream
        # That skips what editors leave behind, and upstream may have a file of such a name.
        stored = files_on_disk(folder)
        for name in upstream.keys() - stored.keys():
            if under(folder, name).is_file():
                stored[name] = under(folder, name).read_bytes()
        self._stored = DataRoot(stored, folder)
        self._names = set(map(whole_name, stored))
        self._check_names()

    def file(self, name: str) -> File:
        """Returns a file whole, also if the copy has it in shards or parts."""
        shards = self._shards(name)
        if not shards:
            return File(name, self._read(name), self._label(name))
        tables = {table: read_json(self._read(shard), self._label(shard)) for table, shard in shards.items()}
        return File.of(name, tables, self._label(name.removesuffix(".json")))

    @contextmanager
    def blaming_its_files(self) -> Iterator[None]:
        """A reader takes broken data for upstream's, and advises another pin."""
        try:
            yield
        except BadData as error:
            if Path(error.file).is_relative_to(self._folder):
                error.fix = "correct that in the copy"
            raise

    def origin(self) -> Build:
        """Returns the build that it is a copy of. In NeMo's tree, which has no index, the manifest says so."""
        domain = self._plan.domain
        beside = self._folder.absolute().parent / MANIFEST
        with self.blaming_its_files():
            if INDEX in self._names and (stated := value_at(self.file(INDEX).value, "build")):
                return Build.from_value(stated, self._label(INDEX), "copy it again")
        if beside.is_file() and domain in (manifest := read_manifest(beside.read_bytes())).domains:
            return build_of(domain, manifest.files, patches_of(manifest.domains[domain]))
        raise self.refusal(f"no {INDEX} says which build it is a copy of")

    def refusal(self, what: str = "it is a copy of another build") -> BenchpinError:
        fix = f"run `dvc repro`, copy data/fixtures/{self._plan.domain} again, and make your edits there"
        return BenchpinError(f"{what}, so a patch from it may undo what has changed since", file=self._folder, fix=fix)

    def check_generated_files(self, build: DataRoot) -> None:
        for name in CURRENT.generated:
            if name in self._names and not self._is_as_in(build, name):
                domain = self._plan.domain
                tasks = build.shared(f"{domain}/{INDEX}")["records"]["file"] or "the task's own files"
                raise BenchpinError(
                    "it is edited, or from another recipe; benchpin writes it itself, so it takes no patch",
                    file=self._label(name),
                    fix=f"copy data/fixtures/{domain} again, and edit {tasks} instead, "
                    "or the policy or DB that the value comes from",
                )

    def _is_as_in(self, build: DataRoot, name: str) -> bool:
        with suppress(BenchpinError, FixtureError):
            return same(self.file(name).value, build.load(f"{self._plan.domain}/{name}"))
        return False

    def _check_names(self) -> None:
        known = {*CURRENT.generated, *self._upstream}
        missing = []
        for name, file in self._upstream.items():
            if shards := self._shards(name):
                known.update(shards.values())
                missing += [
                    f"{name.removesuffix('.json')}/{table}.json" for table in file.value if table not in shards
                ]
            elif name not in self._names:
                missing.append(name)
        extra = sorted(self._names - known)
        nested = self._folder / self._plan.domain
        if (missing or extra) and nested.is_dir():
            raise BenchpinError("it holds the domain's folder", file=self._folder, fix=f"name {nested}")
        if missing:
            fix = "put back what is missing; to drop a file, use `leave_out` in the recipe"
            raise BenchpinError(f"it lacks {some(missing)}, and a patch removes no file", file=self._folder, fix=fix)
        if extra:
            cause = f"{self._plan.domain} has no file {some(extra)}, and a patch adds none"
            fix = "take it out of the copy; to ship a file of your own, add a source for it to the recipe"
            raise BenchpinError(cause, file=self._folder, fix=fix)

    def _shards(self, name: str) -> dict[str, str]:
        if name in self._names or name not in self._plan.family.shared_dbs:
            return {}
        folder = name.removesuffix(".json")
        return {table: f"{folder}/{table}.json" for table in tables_in(folder, self._names)}

    def _read(self, name: str) -> bytes:
        try:
            return self._stored.read(name)
        except FixtureError:
            raise BenchpinError("one of its parts is missing", file=self._label(name), fix="copy it again") from None

    def _label(self, name: str) -> str:
        return str(under(self._folder, name))
