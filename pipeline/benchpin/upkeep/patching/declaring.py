"""Declares the edits in a copy of a domain's fixtures. Nothing is written until the domain builds with them."""

import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path, PurePosixPath

from benchpin.build.code_files import files_on_disk
from benchpin.build.data_root import DataRoot
from benchpin.build.domain import build_domain, build_of, mark_of_patch, run_mappings
from benchpin.build.mapping import files_in
from benchpin.build.plan import BuildPlan
from benchpin.build.records import BuildRecord
from benchpin.disk import under
from benchpin.disk.transaction import apply_changes
from benchpin.errors import BadData, BenchpinError, some
from benchpin.families.index import Build
from benchpin.formats.manifest import AppliedPatch, Patch
from benchpin.formats.names import GENERATED
from benchpin.params.model import require_reason
from benchpin.patches.applying import task_places
from benchpin.readers.json_format import read_json
from benchpin.readers.marks import Unrecorded
from benchpin.readers.paths import target_fault
from benchpin.readers.values import pointer
from benchpin.runtime import FixtureError
from benchpin.runtime.listing import Listing
from benchpin.runtime.places import ABSENT, changes, same, value_at
from benchpin.runtime.store import INDEX, MANIFEST, tables_in, whole_name
from benchpin.steps import Context, File
from benchpin.steps.convert import materialize
from benchpin.upkeep.patching.file_patches import FilePatches
from benchpin.workspace import Workspace
from benchpin.workspace.freshness import pulled_reader, read_pull, stored_build
from benchpin.workspace.patch_files import PATCHES, rendered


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
        manifest = DataRoot({MANIFEST: beside.read_bytes()}).typed_manifest if beside.is_file() else None
        if manifest and domain in manifest.domains:
            return build_of(domain, manifest.files, manifest.domains[domain].patches)
        raise self.refusal(f"no {INDEX} says which build it is a copy of")

    def refusal(self, what: str = "it is a copy of another build or domain") -> BenchpinError:
        fix = f"run `dvc repro`, copy data/fixtures/{self._plan.domain} again, and make your edits there"
        return BenchpinError(f"{what}, so a patch from it may undo what has changed since", file=self._folder, fix=fix)

    def check_generated_files(self, build: DataRoot) -> None:
        for name in GENERATED:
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
            path = f"{self._plan.domain}/{name}"
            return self._read(name) == build.read(path) or same(self.file(name).value, build.shared(path))
        return False

    def _check_names(self) -> None:
        known = {*GENERATED, *self._upstream}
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


_LONGEST_NAME = 80


@dataclass
class Declared:
    written: list[AppliedPatch] = field(default_factory=list)
    joined: list[str] = field(default_factory=list)
    """The earlier patches that are now part of a written one."""
    notes: list[str] = field(default_factory=list)


def declare_edits(workspace: Workspace, domain: str, folder: Path, reason: str) -> Declared:
    require_reason(reason, "--reason")
    builds = _Builds(workspace, domain)
    plan = builds.plan
    upstream = builds.upstream_files()
    copy = EditedCopy(folder, plan, upstream)
    today, current = builds.today()
    index = current.shared(f"{domain}/{INDEX}")
    is_up_to_date = _check_origin(copy, builds, today, current)
    places = task_places(current.domains()[domain], index)

    declared = Declared()
    patches = dict(plan.patches)
    new = set()
    for name, file in upstream.items():
        earlier = {patch.name: patch.declared() for patch in today.record.patches if patch.file == name}
        task_lists = {place[:-1] for place in places.get(name, {}) if place}
        with copy.blaming_its_files():
            outcome = FilePatches(file, earlier, task_lists, index).with_edits_of(copy.file(name), reason.strip())
        if outcome.lacks_a_patch and not is_up_to_date:
            raise copy.refusal()
        declared.notes += outcome.notes
        for path in outcome.joined:
            declared.joined.append(path)
            del patches[path]
        for patch in outcome.new:
            path = _free_name(domain, patch, patches)
            patches[path] = patch
            new.add(path)
    if not (new or declared.joined):
        return declared

    built, edited = builds.with_patches(patches, lack_marks=True)
    declared.written = [patch for patch in built.record.patches if patch.name in new]
    in_tasks = [patch for patch in declared.written if patch.file in places]
    if idle := only_writing_out_defaults(in_tasks, plan, current, edited):
        tasks = some(patch.record for patch in idle)
        declared.notes.append(f"no patch for the tasks whose only edits write out what is the default anyway: {tasks}")
        idle_names = {patch.name for patch in idle}
        declared.written = [patch for patch in declared.written if patch.name not in idle_names]
    with plan.in_working_directory():
        if missing := list(missing_defaults(plan, built, edited)):
            declared.notes.append(f"a harness may need every default written out, and these are not: {some(missing)}")
    files: dict[str, bytes | None] = dict.fromkeys(declared.joined)
    files |= {patch.name: rendered(patch.declared(), plan.found.holds.get(patch.name)) for patch in declared.written}
    apply_changes(workspace.root, [files])
    return declared


class _Builds:
    """Builds a domain in memory from what DVC has pulled, which is what the maintainer's copy was made from."""

    def __init__(self, workspace: Workspace, domain: str) -> None:
        self._workspace = workspace
        self.plan = workspace.pinned_plan(domain)
        self._pulled = read_pull(workspace, self.plan)
        self._read = pulled_reader(workspace, domain, self._pulled)

    def upstream_files(self) -> dict[str, File]:
        return {file.name: file for file in files_in(run_mappings(self.plan, self._pulled, self._read))}

    def today(self) -> tuple[BuildRecord, DataRoot]:
        stored = stored_build(self._workspace, self.plan)
        return (stored[0], DataRoot(stored[1])) if stored else self.with_patches(self.plan.patches)

    def with_patches(self, patches: Mapping[str, Patch], *, lack_marks: bool = False) -> tuple[BuildRecord, DataRoot]:
        """Afterwards, `plan.found` has the marks that these patches need."""
        self.plan.found.holds.clear()
        plan = replace(self.plan, patches=dict(sorted(patches.items())), tolerated=(Unrecorded,) if lack_marks else ())
        built, files = build_domain(plan, self._pulled, self._read)
        return built, DataRoot(files)

    def is_in_the_workspace(self, origin: Build) -> bool:
        """Tells whether `data/fixtures` holds that build, as it does until `dvc repro` applies a new patch."""
        with suppress(BenchpinError, OSError):
            path = self._workspace.build_record(self.plan.domain)
            return _identity(self.plan.domain, BuildRecord.from_json(path.read_bytes(), str(path), "")) == origin
        return False


def _check_origin(copy: EditedCopy, builds: _Builds, today: BuildRecord, current: DataRoot) -> bool:
    """Returns whether the copy is of the present build. It may also be the one that the later patches came from."""
    domain = builds.plan.domain
    origin = copy.origin()
    is_todays = origin == _identity(domain, today)
    if not is_todays:
        names = [patch.name for patch in today.record.patches if mark_of_patch(patch) in origin.patches]
        try:
            earlier, current = builds.with_patches({name: builds.plan.patches[name] for name in names})
        except BenchpinError:  # It may take its patches to build.
            raise copy.refusal() from None
        if origin != _identity(domain, earlier):
            raise copy.refusal()
    copy.check_generated_files(current)
    return is_todays or builds.is_in_the_workspace(origin)


def _identity(domain: str, built: BuildRecord) -> Build:
    return build_of(domain, built.files, built.record.patches)


def _free_name(domain: str, patch: Patch, taken: Collection[str]) -> str:
    """Names a patch for its file and record, in characters that every system takes."""
    words = [str(PurePosixPath(patch.file).with_suffix("")), patch.at, patch.record or ""]
    stem = "-".join(re.findall(r"[a-z0-9_.]+", " ".join(words).lower()))[:_LONGEST_NAME].strip("._")
    if target_fault(f"{stem}.json") or not stem:
        stem = f"patch-{stem}"
    names = (f"{PATCHES}/{domain}/{stem}{f'-{number}' if number > 1 else ''}.json" for number in count(1))
    return next(name for name in names if name not in taken)


def only_writing_out_defaults(
    patches: list[AppliedPatch], plan: BuildPlan, before: DataRoot, after: DataRoot
) -> list[AppliedPatch]:
    """A benchmark's own tools write these out in every task, and `diff` takes that for no change."""

    def only_adds_fields(patch: AppliedPatch) -> bool:  # A whole task that is added may have moved from elsewhere.
        return all(each["op"] == "test" or (each["op"] == "add" and each["path"]) for each in patch.operations)

    adding = list(filter(only_adds_fields, patches))
    if not adding:
        return []
    old = plan.family.records(before.domains()[plan.domain])
    new = plan.family.records(after.domains()[plan.domain])
    entries = Listing.of(after, plan.domain).entries

    def means_the_same(patch: AppliedPatch) -> bool:
        ids = {entries[name]["upstream_id"] for name in patch.scenarios or []}
        return ids == {patch.record} and patch.record in old and same(old[patch.record], new[patch.record])

    return list(filter(means_the_same, adding))


def missing_defaults(plan: BuildPlan, built: BuildRecord, fixtures: DataRoot) -> Iterator[str]:
    """Yields each place in a patched file where its `materialize` step would add a value."""
    patched = {f"{plan.domain}/{patch.file}" for patch in built.record.patches}
    context = Context(plan.domain, plan.recipe.language, plan.registry.model)
    for receipt, output in built.record.outputs():
        last_steps = [step for step in receipt.steps[-2:] if step.name == materialize.name]  # Before the patches.
        if last_steps and output.path in patched:
            value = fixtures.load_db(output.path) if output.is_sharded else fixtures.load(output.path)
            [whole], _ = materialize.run(File.of(output.path, value, output.path), context, **last_steps[0].options)
            found = changes(value, whole.value, into_lists=True)
            yield from (f"{output.path} {pointer(place)}" for place, ours, _ in found if ours is ABSENT)
