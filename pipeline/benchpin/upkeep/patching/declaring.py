"""Declares the edits in a copy of a domain's fixtures. Nothing is written until the domain builds with them."""

import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path, PurePosixPath

from benchpin.build.data_root import DataRoot
from benchpin.build.domain import build_domain, run_mappings
from benchpin.build.identity import build_of, mark_of_patch
from benchpin.build.mapping import files_in
from benchpin.build.records import BuildRecord
from benchpin.disk.transaction import apply_changes
from benchpin.errors import BenchpinError, some
from benchpin.families.index import Build
from benchpin.formats.v3 import AppliedPatch, Patch
from benchpin.params.values import require_reason
from benchpin.patches.scenarios import task_places
from benchpin.readers.marks import Unrecorded
from benchpin.readers.paths import target_fault
from benchpin.runtime.store import INDEX
from benchpin.steps import File
from benchpin.upkeep.patching.defaults import missing_defaults, only_writing_out_defaults
from benchpin.upkeep.patching.edited_copy import EditedCopy
from benchpin.upkeep.patching.file_patches import FilePatches
from benchpin.workspace import Workspace, graph
from benchpin.workspace.outputs import read_pull, read_unedited
from benchpin.workspace.patch_files import PATCHES, rendered

_LONGEST_NAME = 80


@dataclass
class Declared:
    written: list[AppliedPatch] = field(default_factory=list)
    joined: list[str] = field(default_factory=list)
    """The earlier patches that are now part of a written one."""
    notes: list[str] = field(default_factory=list)


def declare_edits(workspace: Workspace, domain: str, folder: Path, reason: str) -> Declared:
    _check_can_declare(workspace, reason)
    builds = _Builds(workspace, domain)
    plan = builds.plan
    upstream = builds.upstream_files()
    copy = EditedCopy(folder, plan, upstream)
    today, current = builds.with_patches(plan.patches)
    index = current.load(f"{domain}/{INDEX}")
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


def _check_can_declare(workspace: Workspace, reason: str) -> None:
    require_reason(reason, "--reason")
    if not graph.sees_every_input(workspace.root):
        cause = f"it does not depend on {PATCHES}/, so `dvc repro` would not see a patch"
        raise BenchpinError(cause, file=graph.GRAPH, fix="run `benchpin upgrade`")


class _Builds:
    """Builds a domain in memory from what DVC has pulled, which is what the maintainer's copy was made from."""

    def __init__(self, workspace: Workspace, domain: str) -> None:
        self._workspace = workspace
        self.plan = workspace.pinned_plan(domain)
        self._pulled = read_pull(workspace, self.plan)
        self._inputs = {
            self._pulled.stored_name(source, path): item
            for source, items in self._pulled.inputs.items()
            for path, item in items.items()
        }

    def upstream_files(self) -> dict[str, File]:
        return {file.name: file for file in files_in(run_mappings(self.plan, self._pulled, self._read))}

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

    def _read(self, name: str) -> bytes:
        return read_unedited(self._workspace.upstream / self.plan.domain, name, self._inputs[name])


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
