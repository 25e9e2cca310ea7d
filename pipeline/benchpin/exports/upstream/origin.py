"""Finds the release to export, and the upstream files that it was built from."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from benchpin.errors import BenchpinError, suggest
from benchpin.exports.origin import Origin, built_here, named
from benchpin.formats.manifest import Input, Proof
from benchpin.formats.names import Names, proof_file
from benchpin.release.model import Release
from benchpin.sources.archive import read_inputs
from benchpin.verify.proofs import IncompleteProof, Prover
from benchpin.workspace import Workspace
from benchpin.workspace.freshness import pulled_reader, read_pull
from benchpin.workspace.versions import tags
from benchpin.workspace.versions.dvc_storage import outputs_at


class Taken(NamedTuple):
    """What some domains of a release took from one source."""

    origin: Origin
    source: str
    files: dict[str, dict[str, bytes]]
    """By domain and path, as upstream has them."""


def from_workspace(root: Path, source: str, domains: Sequence[str]) -> Taken:
    workspace = Workspace(root)
    recipes = {name: workspace.params.recipe(name) for name in workspace.domains}
    reads = {name: set(map(recipe.source_of, recipe.files)) for name, recipe in recipes.items()}
    chosen = _chosen(source, domains, reads)
    origin = built_here(workspace, chosen)
    files = {}
    for domain in chosen:
        pulled = read_pull(workspace, workspace.plan(domain))
        read = pulled_reader(workspace, domain, pulled)
        files[domain] = {path: read(pulled.stored_name(source, path)) for path in _inputs(origin, domain, source)}
    return Taken(origin, source, files)


def from_release(name: str, root: Path, source: str, domains: Sequence[str], archive: Path | None) -> Taken:
    origin = named(name, root)
    reads = {domain: record.sources_read for domain, record in origin.release.manifest.domains.items()}
    inputs = {domain: _inputs(origin, domain, source) for domain in _chosen(source, domains, reads)}
    with _archive_of_sources(name, origin.release, root, archive) as path:
        upstream = read_inputs(path, [item for own in inputs.values() for item in own.values()])
    return Taken(origin, source, {domain: {path: upstream[path] for path in own} for domain, own in inputs.items()})


def documents_of(release: Release, source: str) -> dict[str, bytes]:
    """Returns the source's licence text and, for a hub, the card that says which files a configuration has."""
    record = release.manifest.sources[source]
    files = {}
    if record.license_text:
        files[record.license_text.path] = release.data.read(release.manifest.stored_license(source))
    if record.type == "hub" and record.proof == "git":
        prover = Prover(Proof(**release.data.load(proof_file(source))), record.commit)
        with suppress(IncompleteProof):  # A recipe that names its files never read the card.
            files |= prover.settings()
    return files


def _chosen(source: str, named: Sequence[str], reads: Mapping[str, Collection[str]]) -> list[str]:
    readers = [domain for domain, sources in reads.items() if source in sources]
    if not readers:
        known = sorted({name for sources in reads.values() for name in sources})
        raise BenchpinError(f"no domain takes files from a source {source!r}", fix=suggest(source, known))
    if others := [domain for domain in named if domain not in readers]:
        raise BenchpinError(
            f"{others[0]!r} is no domain that takes files from {source}", fix=suggest(others[0], readers)
        )
    return sorted(set(named or readers))


def _inputs(origin: Origin, domain: str, source: str) -> dict[str, Input]:
    receipts = origin.release.manifest.domains[domain].receipts
    return {item.path: item for receipt in receipts if receipt.source == source for item in receipt.inputs}


@contextmanager
def _archive_of_sources(name: str, release: Release, root: Path, given: Path | None) -> Iterator[Path]:
    """Takes the one that was given; or that beside the release; or, for a version, the one that DVC holds."""
    manifest = release.manifest
    file = Names(manifest.name, manifest.version).sources
    with TemporaryDirectory(prefix="benchpin-") as folder:
        home = Path(name).absolute().parent
        places = [given] if given else [home / file, home / "dist" / file]
        if not (given or Path(name).exists()):
            places = [Path(folder, file)]
            with outputs_at(root, tags.released(root, manifest.name)[manifest.version].name) as read:
                if data := read(f"data/dist/{file}"):
                    places[0].write_bytes(data)
        if not (path := next(filter(Path.is_file, places), None)):
            fix = f"put {file} beside the release, or name it with --sources; for a version, check the DVC remote"
            raise BenchpinError("the release's archive of sources is not at hand", file=given or name, fix=fix)
        yield path
