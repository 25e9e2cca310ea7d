"""`benchpin verify`: the release by itself, then its archive of sources, then a rebuild."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from benchpin.build.code_files import EXTENSIONS
from benchpin.build.extensions import extensions_digest
from benchpin.build.registry import IMPORT, Registry
from benchpin.disk import write_folder
from benchpin.errors import BenchpinError
from benchpin.formats import v1, v2, v3
from benchpin.formats.early_builders import released_commit
from benchpin.release.model import Release
from benchpin.release.names import Names
from benchpin.runtime.store import MANIFEST
from benchpin.sources.archive import NotArchived
from benchpin.verify.carried_builder import rebuild_with
from benchpin.verify.comparison import Judgement, from_listings, judge
from benchpin.verify.contents import manifest_of, verify
from benchpin.verify.rebuild import is_ours, rebuild_release
from benchpin.verify.sources_archive import SourcesCheck, check_sources, recorded_extensions
from benchpin.verify.verdict import Verdict


@dataclass(frozen=True)
class Inputs:
    """Where a rebuild gets what it needs."""

    archive: Path | None
    """None to pull from upstream."""
    root: Path = Path()
    allow_code: bool = False
    is_from_dist: bool = False
    """An archive that was found in a workspace's `data/dist` may be of an earlier build than `data/fixtures`."""


def inputs_beside(path: Path, manifest: v1.Manifest, *, allow_code: bool) -> Inputs | None:
    name = Names(manifest.name, manifest.version).sources
    folder = path.absolute().parent
    if (folder / name).is_file():
        return Inputs(folder / name, allow_code=allow_code)
    if path.is_dir() and (folder / "dist" / name).is_file():
        return Inputs(folder / "dist" / name, allow_code=allow_code, is_from_dist=True)
    return None


def verify_fully(release: Release, inputs: Inputs | None) -> Verdict:
    manifest = manifest_of(release)
    if inputs is None:
        verdict = verify(release)
        verdict.limits.append(_how_to_get_inputs(manifest))
        return verdict
    sources = check_sources(inputs.archive, release) if inputs.archive else SourcesCheck()
    with _extensions(manifest, inputs, sources) as extensions_in:
        judgement = _with_this_benchpin(release, inputs, extensions_in)
        only_by_its_builder: list[str] = []
        advice = ""
        if not judgement.is_settled and not is_ours(manifest):
            if inputs.archive and inputs.allow_code and sources.builder:
                proven_here = judgement.proven
                judgement = _with_its_builder(release, inputs.archive, sources, extensions_in, judgement)
                only_by_its_builder = sorted(judgement.proven - proven_here)
            elif judgement.disagrees:
                advice = _how_to_settle(manifest)
    # A build checks the schemas, so bytes that have just come out of one need not be checked again.
    verdict = verify(release, check_schemas=not judgement.is_settled)
    verdict.only_by_its_builder = only_by_its_builder
    verdict.advice = advice
    _add_rebuild(verdict, judgement, set(from_listings(release)))
    if inputs.archive:
        _add_sources(
            verdict, inputs.archive, sources, may_be_of_another_build=_may_be_of_another_build(manifest, inputs)
        )
    return verdict


@contextmanager
def _extensions(manifest: v1.Manifest, inputs: Inputs, sources: SourcesCheck) -> Iterator[Path]:
    """The folder that holds `extensions/`. The carried copy comes first, as no unpinned file lies beside it."""
    is_carried = inputs.allow_code and sources.extensions
    if not is_carried or _needs_the_workspace(manifest, inputs.root):
        yield inputs.root
        return
    with TemporaryDirectory(prefix="benchpin-") as folder:
        write_folder(Path(folder, EXTENSIONS), sources.extensions)
        yield Path(folder)


def _needs_the_workspace(manifest: v1.Manifest, root: Path) -> bool:
    """A module that an extension imports is not carried, and the extension may find it by its own place on disk."""
    domains = manifest.domains.values() if isinstance(manifest, v2.Manifest) else []
    has_imports = any(code.name.startswith(IMPORT) for domain in domains for code in domain.code)
    return has_imports and extensions_digest(root / EXTENSIONS) == recorded_extensions(manifest)


def _with_this_benchpin(release: Release, inputs: Inputs, extensions_in: Path) -> Judgement:
    manifest = release.manifest()
    archive = inputs.archive
    registry = Registry(inputs.root, inputs.allow_code, extensions_in=extensions_in)
    try:
        rebuilt = rebuild_release(release, archive, registry)
    except BenchpinError as error:
        if archive is None:
            raise
        if isinstance(error, NotArchived) and _may_be_of_another_build(manifest, inputs):
            return Judgement(limits=[f"{archive.name} is of another build; pass --sources"])
        return Judgement(
            problems=[(archive.name if error.file == str(archive) else MANIFEST, error.summary)], disagrees=True
        )
    return judge(release, rebuilt, by_its_builder=is_ours(manifest))


def _with_its_builder(
    release: Release, archive: Path, sources: SourcesCheck, extensions_in: Path, so_far: Judgement
) -> Judgement:
    try:
        rebuilt = rebuild_with(sources.builder, release, archive, extensions_in)
    except BenchpinError as error:
        so_far.notes.append(f"{error.cause}; {error.fix}")
        return so_far
    return judge(release, rebuilt, by_its_builder=True)


def _may_be_of_another_build(manifest: v1.Manifest, inputs: Inputs) -> bool:
    """An export, and a release of format 1, have no archive of sources of their own."""
    return inputs.is_from_dist or not isinstance(manifest, v2.Manifest) or manifest.export is not None


def _add_rebuild(verdict: Verdict, judgement: Judgement, from_listings: set[str]) -> None:
    verdict.unproven -= judgement.proven - from_listings
    verdict.differing = judgement.differing
    verdict.problems += judgement.problems
    verdict.limits += [*judgement.caveats, *judgement.limits]
    verdict.notes += judgement.notes
    verdict.is_unsettled = bool(judgement.limits)
    if judgement.is_settled:
        verdict.confirmed.append("a rebuild from the pins gives the same bytes")
    if verdict.unproven & from_listings:
        verdict.limits.append("a hub gave no git objects to prove them by")


def _add_sources(verdict: Verdict, archive: Path, sources: SourcesCheck, *, may_be_of_another_build: bool) -> None:
    faults = sources.damage if may_be_of_another_build else [*sources.damage, *sources.mismatches]
    verdict.problems += [(archive.name, fault) for fault in faults]
    if sources.mismatches and may_be_of_another_build:
        verdict.notes.append(f"{archive.name} is not this release's own, so only the inputs that it gave are checked")
    else:
        verdict.sources_archive = archive


def _how_to_get_inputs(manifest: v1.Manifest) -> str:
    if not isinstance(manifest, v2.Manifest):
        return "format 1 has no archive of sources; pass --rebuild"
    sources = Names(manifest.name, manifest.version).sources
    return f"the inputs are not at hand; put {sources} beside it, or pass --sources or --rebuild"


def _how_to_settle(manifest: v1.Manifest) -> str:
    if isinstance(manifest, v3.Manifest):
        how = "pass --allow-code, which runs the builder that the release's own archive of sources carries"
    elif commit := released_commit(manifest):
        how = f"install {manifest.builder} from its commit {commit}, and verify with that too"
    else:
        how = f"ask the publisher for the commit of their {manifest.builder}, which is no released one"
    return f"Another builder may be the cause. To settle that, {how}."
