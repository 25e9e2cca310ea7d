"""The steps of `benchpin verify`: the release by itself, its archive of sources, and a rebuild."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from benchpin.build.code_files import EXTENSIONS, code_files
from benchpin.build.registry import IMPORT_PREFIX, Registry
from benchpin.disk import write_folder
from benchpin.errors import BenchpinError
from benchpin.formats.manifest import Manifest
from benchpin.formats.names import Names
from benchpin.release.exporting import checked_origin
from benchpin.release.model import Release, has_its_extensions
from benchpin.runtime import FixtureError
from benchpin.runtime.store import MANIFEST, whole_name
from benchpin.sources.archive import NotArchived
from benchpin.verify.carried_builder import rebuild_with
from benchpin.verify.comparison import Comparison, compare_with_rebuild, known_only_from_listings
from benchpin.verify.contents import check_contents, manifest_to_verify
from benchpin.verify.members import LINE_ENDS, LINE_ENDS_ADVICE, path_problems
from benchpin.verify.rebuild import Rebuilt, as_exported, is_by_this_benchpin, names_other_code, rebuild_release
from benchpin.verify.sources_archive import SourcesCheck, check_sources
from benchpin.verify.verdict import Verdict


@dataclass(frozen=True)
class Options:
    sources: Path | None = None
    """The archive of sources. By default it is looked for beside the release."""
    from_upstream: bool = False
    """Whether to pull the inputs from upstream, where no archive is named."""
    allow_code: bool = False
    workspace: Path = Path()


def verify(release: Release, path: Path, options: Options) -> Verdict:
    """Proves as much of the release that was opened from `path` as the inputs and the code at hand allow."""
    manifest = manifest_to_verify(release)
    name = Names(manifest.name, manifest.version).sources
    beside = path.absolute().parent / name
    in_dist = path.absolute().parent / "dist" / name
    # An export, and a release of format 1, have no archive of sources of their own.
    has_own_archive = manifest.format.has_sources and not release.export
    if options.sources or options.from_upstream:
        verdict = _Rebuild(release, options.sources, options, is_its_own_archive=has_own_archive).run()
    elif beside.is_file():
        verdict = _Rebuild(release, beside, options, is_its_own_archive=has_own_archive).run()
    elif path.is_dir() and in_dist.is_file():  # It may be of an earlier build than the workspace's data/fixtures.
        verdict = _Rebuild(release, in_dist, options, is_its_own_archive=False).run()
    else:
        verdict = check_contents(release)
        verdict.limits.append(_how_to_get_inputs(manifest))
    verdict.problems += path_problems(path, release)
    _blame_line_ends(verdict)
    return verdict


def _blame_line_ends(verdict: Verdict) -> None:
    """Such a file fails every other check too, and those would hide the cause."""
    blamed = {file: message for file, message in verdict.problems if message == LINE_ENDS}
    if blamed:
        files = {*blamed, *map(whole_name, blamed)}
        verdict.problems = [
            *((file, message) for file, message in verdict.problems if file not in files),
            *blamed.items(),
        ]
        verdict.advice = LINE_ENDS_ADVICE


class _Rebuild:
    """Verifies a release by building it again, from an archive of sources or with none from upstream."""

    def __init__(self, release: Release, archive: Path | None, options: Options, *, is_its_own_archive: bool) -> None:
        self._release = release
        self._subject = release
        """What is built again. For an export that names its release, that is the release."""
        with suppress(BenchpinError, FixtureError):  # The check of the contents reports that.
            self._subject = checked_origin(release) or release
        self._archive = archive
        self._options = options
        self._is_its_own_archive = is_its_own_archive
        self._notes: list[str] = []
        """Why the carried builder did not run."""
        self._sources = check_sources(archive, self._subject) if archive else SourcesCheck()

    def run(self) -> Verdict:
        with self._extensions() as extensions_in:
            comparison = self._with_a_released_builder(extensions_in) or self._with_the_code_at_hand(extensions_in)
        verdict = check_contents(self._release, check_schemas=not comparison.is_same)
        self._add_comparison(verdict, comparison)
        if self._archive:
            self._add_sources(verdict, self._archive)
        return verdict

    def _with_a_released_builder(self, extensions_in: Path) -> Comparison | None:
        """Runs the carried builder unasked, if its code is a released benchpin's and it would import no other."""
        manifest = self._subject.manifest
        is_known = manifest.released_commit and self._sources.builder  # The latter has the manifest's digest.
        if is_known and (self._options.allow_code or not names_other_code(manifest)):
            return self._with_its_builder(extensions_in)
        return None

    def _with_the_code_at_hand(self, extensions_in: Path) -> Comparison:
        """Runs this benchpin and then, if that leaves a doubt and the user allows it, the carried builder."""
        manifest = self._subject.manifest
        ours = self._with_this_benchpin(extensions_in)
        if ours.is_same or is_by_this_benchpin(manifest) or self._notes:
            return ours
        if not (self._options.allow_code and self._sources.builder):
            ours.advice = _how_to_settle(manifest, is_carried=bool(self._sources.builder)) if ours.disagrees else ""
            return ours
        theirs = self._with_its_builder(extensions_in)
        if theirs is None:
            return ours
        theirs.only_by_its_builder = sorted(theirs.proven - ours.proven)
        return theirs

    @contextmanager
    def _extensions(self) -> Iterator[Path]:
        """Yields the folder that holds `extensions/`. The carried copy comes first: no unpinned file is beside it."""
        runs_its_code = self._options.allow_code and bool(self._subject.manifest.other_code)
        if runs_its_code and self._needs_the_workspace():
            yield self._options.workspace
            return
        with TemporaryDirectory(prefix="benchpin-") as folder:
            if runs_its_code:
                write_folder(Path(folder, EXTENSIONS), self._sources.extensions)
            yield Path(folder)

    def _needs_the_workspace(self) -> bool:
        """A module that an extension imports is not carried, and the extension may find it by its place on disk."""
        domains = self._subject.manifest.domains.values()
        if not all(has_its_extensions(domain, self._sources.extensions) for domain in domains):
            return True
        if not any(code.name.startswith(IMPORT_PREFIX) for code in self._subject.manifest.other_code):
            return False
        here = code_files(self._options.workspace / EXTENSIONS)
        return all(has_its_extensions(domain, here) for domain in domains)

    def _with_this_benchpin(self, extensions_in: Path) -> Comparison:
        archive = self._archive
        registry = Registry(self._options.workspace, allow_code=self._options.allow_code, extensions_in=extensions_in)
        try:
            rebuilt = rebuild_release(self._subject, archive, registry)
        except BenchpinError as error:
            if archive is None:
                raise
            if isinstance(error, NotArchived) and not self._is_its_own_archive:
                return Comparison(limits=[f"{archive.name} is of another build; pass --sources"])
            file = archive.name if error.file == str(archive) else MANIFEST
            if file == MANIFEST and not is_by_this_benchpin(self._subject.manifest):
                return Comparison(limits=[f"the code here cannot build it ({error.summary})"], disagrees=True)
            return Comparison(problems=[(file, error.summary)], disagrees=True)
        return self._compared(rebuilt, by_its_builder=is_by_this_benchpin(self._subject.manifest))

    def _with_its_builder(self, extensions_in: Path) -> Comparison | None:
        assert self._archive is not None  # The builder came out of it.
        try:
            rebuilt = rebuild_with(self._sources.builder, self._subject, self._archive, extensions_in)
        except BenchpinError as error:
            self._notes.append(f"{error.cause}; {error.fix}")
            return None
        return self._compared(rebuilt, by_its_builder=True)

    def _compared(self, rebuilt: Rebuilt, *, by_its_builder: bool) -> Comparison:
        if self._subject is not self._release:
            rebuilt = as_exported(rebuilt, self._release)
        return compare_with_rebuild(self._release, rebuilt, by_its_builder=by_its_builder)

    def _add_comparison(self, verdict: Verdict, comparison: Comparison) -> None:
        from_listings = set(known_only_from_listings(self._release))
        verdict.unproven -= comparison.proven - from_listings
        verdict.differing = comparison.differing
        verdict.problems += comparison.problems
        verdict.limits += [*comparison.code_mismatches, *comparison.limits]
        verdict.notes += self._notes
        verdict.advice = comparison.advice
        verdict.only_by_its_builder = comparison.only_by_its_builder
        verdict.is_inconclusive = bool(comparison.limits)
        if comparison.is_same:
            verdict.confirmed.append("a rebuild from the pins gives the same bytes")
        if verdict.unproven & from_listings:
            verdict.limits.append("a hub gave no git objects to prove them by")

    def _add_sources(self, verdict: Verdict, archive: Path) -> None:
        verdict.problems += [(archive.name, fault) for fault in self._sources.damage]
        if self._sources.mismatches and not self._is_its_own_archive:
            note = f"{archive.name} is not this release's own, so only the inputs that it gave are checked"
            verdict.notes.append(note)
        else:
            verdict.problems += [(archive.name, fault) for fault in self._sources.mismatches]
            verdict.sources_archive = archive


def _how_to_get_inputs(manifest: Manifest) -> str:
    if not manifest.format.has_sources:
        return "format 1 has no archive of sources; pass --rebuild"
    sources = Names(manifest.name, manifest.version).sources
    return f"the inputs are not at hand; put {sources} beside it, or pass --sources or --rebuild"


def _how_to_settle(manifest: Manifest, *, is_carried: bool) -> str:
    if is_carried:
        how = "pass --allow-code, which runs the builder that the release's own archive of sources carries"
    elif manifest.builder_tree:
        how = "name the release's own archive of sources with --sources, since that carries its builder"
    elif commit := manifest.released_commit:
        how = f"install {manifest.builder} from its commit {commit}, and verify with that too"
    else:
        how = f"ask the publisher for the commit of their {manifest.builder}, which is no released one"
    return f"Another builder may be the cause. To settle that, {how}."
