"""Finds every patch that does not fit the new pins, and settles each as the maintainer has chosen."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from typing import Literal, NamedTuple

from benchpin.build.domain import run_mappings
from benchpin.build.mapping import files_in
from benchpin.build.patching import Conflicts, IdlePatch, apply_patches
from benchpin.build.plan import BuildPlan, Found, make_plan
from benchpin.build.pull import pull_domain
from benchpin.errors import BenchpinError, Mismatch, some, suggest
from benchpin.formats.manifest import Patch
from benchpin.params import PARAMS_FILE, Params
from benchpin.patches.context import LacksContext
from benchpin.patches.renumbering import is_of_neighbours
from benchpin.readers.marks import Unrecorded
from benchpin.sources.network import Unreachable
from benchpin.steps import File
from benchpin.upkeep.patching.rebasing import MovedFile, Rebased
from benchpin.workspace import Workspace
from benchpin.workspace.freshness import pulled_reader, read_pull
from benchpin.workspace.patch_files import PATCHES
from benchpin.workspace.tools import git, is_committed
from benchpin.workspace.versions.revisions import params_at

Side = Literal["ours", "theirs"]
Choices = Mapping[Side, Sequence[str]]
"""The patches and domains that the maintainer has named for each side."""
_MOST_REVISIONS = 50
_HAS_A_TWIN = "only its place now tells its record from another, and --ours keeps it at that place"


class _Unmarked(Mismatch):
    """A patch needs a mark that it does not have."""


class PatchConflict(NamedTuple):
    name: str
    domain: str
    patch: Patch
    error: Mismatch
    """What the build says of it."""
    rebased: Rebased | None
    """None if its file is gone, or no earlier pin is at hand at which it fits."""

    @property
    def can_be_kept(self) -> bool:
        return self.rebased is not None and self.rebased.patches is not None

    @property
    def must_be_named(self) -> bool:
        """Whether it is for the maintainer to say that upstream's record is the same task."""
        return self.rebased is not None and self.rebased.is_a_guess

    @property
    def contested(self) -> list[str]:
        """The places that both have changed."""
        places = self.rebased.places if self.rebased else []
        return [where or "value" for where, values in places if values.is_contested]


@dataclass
class Settlement:
    changed: dict[str, Patch | None] = field(default_factory=dict)
    """The patches that are declared anew, and None for those that are dropped."""
    notes: list[str] = field(default_factory=list)
    open: list[PatchConflict] = field(default_factory=list)

    def applied_to(self, plan: BuildPlan) -> BuildPlan:
        """The build then finds the marks that the new patches need."""
        patches = {name: new for name, patch in plan.patches.items() if (new := self.changed.get(name, patch))}
        has_new = any(self.changed.get(name) for name in plan.patches)
        return replace(plan, patches=patches, tolerated=(Unrecorded,) if has_new else ())

    def add(self, conflict: PatchConflict, side: Side | None) -> None:
        name = conflict.name
        kept = conflict.rebased.patches if conflict.rebased else None
        if side == "theirs":
            self.drop(name, "as --theirs asks")
        elif side == "ours" and kept:
            self.changed[name] = kept[0]
            both = f", and so not upstream's new {some(conflict.contested)}" if conflict.contested else ""
            self.notes.append(f"kept {name}{both}")
        elif side == "ours" and kept is not None:
            self.drop(name, "since upstream has what it would give")
        else:
            self.open.append(conflict)

    def drop(self, name: str, why: str) -> None:
        self.changed[name] = None
        self.notes.append(f"dropped {name}, {why}")


def settle(before: Workspace, plans: Sequence[BuildPlan], sides: Mapping[str, Side]) -> Settlement:
    """Takes the workspace as it is, and the plans at the new pins. It writes nothing."""
    settlement = Settlement()
    unused = set(sides)
    for conflict in (each for plan in plans if plan.patches for each in _conflicts(before, plan)):
        name = conflict.name
        unused -= {name, conflict.domain}
        side = sides.get(name, sides.get(conflict.domain))
        if side == "ours" and conflict.must_be_named and name not in sides:
            side = None
        if not (isinstance(conflict.error, IdlePatch) and conflict.rebased):
            settlement.add(conflict, side)
        elif side == "theirs" or is_committed(before.root, name):
            settlement.drop(name, "since upstream has what it would give")
        else:
            fix = "commit it, so that git keeps its reason; or delete it yourself"
            raise BenchpinError("upstream has taken this fix, so the bump would delete it", file=name, fix=fix)
    if unused:
        settlement.notes.append(f"there is no conflict to settle in {some(sorted(unused))}")
    return settlement


def _conflicts(before: Workspace, plan: BuildPlan) -> Iterator[PatchConflict]:
    new_files, errors = _tried(before, plan)
    # Only a bump that moves the pin itself knows that each patch was written for the old one.
    is_moving = _inputs(before.params, plan.domain) != _inputs(plan.params, plan.domain)
    texts = [name for name, patch in plan.patches.items() if is_moving and patch.diff and name not in errors]
    if not (errors or texts):
        return
    doubted = {name: plan.patches[name] for name in (*errors, *texts)}
    old_files, misfits = _at_the_old_pins(before, replace(plan, patches=doubted))
    if is_moving:  # Then the old text shows which line is meant.
        misfits = {name: error for name, error in misfits.items() if not isinstance(error, LacksContext)}
    else:
        misfits |= {name: error for name, error in errors.items() if isinstance(error, LacksContext)}
    moved = {
        file: MovedFile(old_files[file], new_files[file], ids_may_be_a_count=plan.family.ids_may_be_a_count)
        for file in old_files.keys() & new_files.keys()
    }
    for name in texts:
        if plan.patches[name].file in moved and moved[plan.patches[name].file].has_jumped(name, plan.patches[name]):
            errors[name] = Mismatch("upstream has changed its lines, and other lines now read as they did", file=name)
    for name, error in sorted(errors.items()):
        patch = plan.patches[name]
        rebased = moved[patch.file].rebased(name, patch) if patch.file in moved and name not in misfits else None
        if rebased or not isinstance(error, _Unmarked | LacksContext):  # The build says how to add those.
            yield PatchConflict(name, plan.domain, patch, error, rebased)


def _tried(workspace: Workspace, plan: BuildPlan) -> tuple[dict[str, File], dict[str, Mismatch]]:
    """Returns upstream's files as the recipe makes them, and the error of each patch that does not fit them."""
    plan = replace(plan, is_current=True, tolerated=(Unrecorded,), found=Found())
    try:  # A plain folder keeps no history, so only DVC may still have its old files.
        pulled = read_pull(workspace, plan)
        batches = run_mappings(plan, pulled, pulled_reader(workspace, plan.domain, pulled))
    except BenchpinError:
        pulled, upstream = pull_domain(plan, check_refs=False)
        batches = run_mappings(plan, pulled, upstream.__getitem__)
    files = {file.name: file for file in files_in(batches)}
    errors: dict[str, Mismatch] = {}
    try:
        apply_patches(plan, batches)
    except Conflicts as conflicts:
        errors = conflicts.each
    marks = {name: mark for name, mark in plan.found.holds.items() if not is_of_neighbours(mark)}
    unmarked = (name for name in marks if getattr(plan.patches[name], "holds", None) != marks[name])
    return files, {name: _Unmarked(_HAS_A_TWIN, file=name) for name in unmarked} | errors


def _at_the_old_pins(workspace: Workspace, plan: BuildPlan) -> tuple[dict[str, File], dict[str, Mismatch]]:
    """Those are the workspace's own or, if a pin was moved by hand, the last others that were committed."""
    for params in _earlier_params(workspace):
        if plan.domain in params.domains and _inputs(params, plan.domain) != _inputs(plan.params, plan.domain):
            try:
                return _tried(workspace, make_plan(params, plan.domain, plan.registry, plan.patches))
            except Unreachable:
                raise
            except BenchpinError:
                break
    return {}, {}


def _inputs(params: Params, domain: str) -> object:
    return {name: source.commit for name, source in params.sources_of(domain).items()}, params.recipe(domain).files


def _earlier_params(workspace: Workspace) -> Iterator[Params]:
    yield workspace.params
    log = git(workspace.root, "log", f"-{_MOST_REVISIONS}", "--format=%H", "--", PARAMS_FILE, ok_codes=(0, 128))
    yield from filter(None, (params_at(workspace.root, commit) for commit in log.split()))


def chosen_sides(root: Path, plans: Sequence[BuildPlan], choices: Choices) -> dict[str, Side]:
    """Returns the side of each patch and domain that is named. An earlier run may have dropped a committed patch."""
    if not any(choices.values()):
        return {}
    committed = git(root, "ls-tree", "-rz", "--name-only", "HEAD", "--", PATCHES, ok_codes=(0, 128)).split("\0")
    patches = {*(name for plan in plans for name in plan.patches), *filter(None, committed)}
    sides: dict[str, Side] = {}
    for side, words in choices.items():
        for word in words:
            name = _named(word, root, patches, [plan.domain for plan in plans], f"--{side}")
            if sides.setdefault(name, side) != side:
                raise BenchpinError(f"{name} is given to both --ours and --theirs", fix="choose one")
    return sides


def _named(word: str, root: Path, patches: Collection[str], domains: Collection[str], option: str) -> str:
    """Takes a domain or its folder of patches; or a patch's path, or the end of that, with or without `.json`."""
    path = PurePosixPath(word.replace("\\", "/"))
    with suppress(ValueError):
        path = PurePosixPath(Path(word).relative_to(root.absolute()).as_posix())
    if (domain := str(path).removeprefix(f"{PATCHES}/")) in domains:
        return domain
    found = sorted(name for name in patches if f"/{name}".endswith((f"/{path}", f"/{path}.json")))
    if len(found) > 1:
        raise BenchpinError(f"{word} may be {some(found)}", place=option, fix="give the patch's whole path")
    if not found:
        fix = f"SOURCE and REF go before {option}; else {suggest(word, [*domains, *patches])}"
        raise BenchpinError(f"{word!r} is no patch, and no domain", place=option, fix=fix)
    return found[0]
