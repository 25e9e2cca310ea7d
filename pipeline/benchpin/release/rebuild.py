"""Runs a release's recipes on proven inputs, and compares every byte that comes out with the release."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from benchpin import __version__
from benchpin.engine.build import build_domain
from benchpin.engine.code import builder_digest
from benchpin.engine.plan import BuildPlan, make_plan
from benchpin.engine.pull import pull_domain
from benchpin.engine.toolbox import CodeMissing, CodeNotAllowed, Toolbox
from benchpin.errors import BenchpinError, some
from benchpin.params import PARAMS_FILE, Params, Source, load_params
from benchpin.params.loading import checked_params
from benchpin.provenance.receipts import Built
from benchpin.release.comparing import first_difference
from benchpin.release.contents import Release
from benchpin.release.making import Made, make_release
from benchpin.release.names import Names
from benchpin.release.verdict import Problem, Verdict
from benchpin.release.verify import manifest_of, own_files, verify
from benchpin.runtime.integrity import differences
from benchpin.runtime.places import dotted
from benchpin.runtime.store import MANIFEST
from benchpin.sources.archive import NotArchived
from benchpin.spec import v1, v2
from benchpin.spec.layout import license_file

_CLAIM = "a rebuild from the pins gives the same bytes"


class Inputs(NamedTuple):
    """Where a rebuild gets what it needs."""

    archive: Path | None
    """None to pull from upstream."""
    root: Path = Path()
    allow_code: bool = False
    is_asked_for: bool = True
    may_be_anothers: bool = False
    """For an archive that was only found near a folder, and so may be of an earlier build."""


class _CannotJudge(Exception):
    pass


def rebuild(plan: BuildPlan, archive: Path | None = None, check_refs: bool = True) -> tuple[Built, dict[str, bytes]]:
    pulled, files = pull_domain(plan, archive, check_refs)
    return build_domain(plan, pulled, files.__getitem__)


def rebuild_all(plans: Iterable[BuildPlan], archive: Path | None = None) -> tuple[dict[str, Built], dict[str, bytes]]:
    """Of an earlier build. Its tags and branches may have moved since, and that says nothing about its commits."""
    built: dict[str, Built] = {}
    files: dict[str, bytes] = {}
    for plan in plans:
        built[plan.domain], own = rebuild(plan, archive, check_refs=False)
        files |= own
    return built, files


def sources_beside(path: Path, manifest: v1.Manifest) -> Path | None:
    name = Names(manifest.name, manifest.version).sources
    places = [path.absolute().parent / name, *([path.absolute().parent / "dist" / name] if path.is_dir() else [])]
    return next((place for place in places if place.is_file()), None)


def verify_fully(release: Release, inputs: Inputs | None) -> Verdict:
    """`verify`, and then a rebuild, as far as one can be had."""
    manifest = manifest_of(release)
    try:
        problems, doubted = _compared(release, manifest, inputs)
    except _CannotJudge as limit:
        verdict = verify(release)
        verdict.limit, verdict.unanswered = str(limit), bool(inputs and inputs.is_asked_for)
        return verdict
    verdict = verify(release, check_schemas=bool(problems))
    verdict.add(_CLAIM, problems)
    if not problems:
        verdict.unproven &= doubted.keys()
        verdict.limit = "since " + " and ".join(dict.fromkeys(doubted.values()))
    return verdict


def _compared(release: Release, manifest: v1.Manifest, inputs: Inputs | None) -> tuple[list[Problem], dict[str, str]]:
    """What differs from a rebuild, and the files that even a rebuild leaves in doubt, each with the reason."""
    if not isinstance(manifest, v2.Manifest) or manifest.builder_sha256 != builder_digest():
        raise _CannotJudge(_another_builder(manifest))
    if inputs is None:
        sources = Names(manifest.name, manifest.version).sources
        raise _CannotJudge(f"until you put {sources} beside it, or pass --sources or --rebuild")
    try:
        made, other_code = _made_again(manifest, inputs)
    except (CodeNotAllowed, CodeMissing) as error:
        if inputs.is_asked_for:
            raise
        raise _CannotJudge(f"since {error.cause}; {error.fix}") from None
    except BenchpinError as error:
        if inputs.archive is None:
            raise
        if inputs.may_be_anothers and isinstance(error, NotArchived):
            raise _CannotJudge(f"since {inputs.archive.name} is of another build; pass --sources") from None
        return [(inputs.archive.name if error.file == str(inputs.archive) else MANIFEST, error.summary)], {}
    problems = list(_differences(made.files, own_files(release), ""))
    if release.package:
        problems += _differences(made.code, release.code, f"{release.package}/")
    problems += [
        (MANIFEST, f"it ships an error that it does not list: {each.message}")
        for each in made.audit.findings
        if each.blocks
    ]
    if problems and other_code:
        raise _CannotJudge(f"since {some(other_code)} here is not the code that built it; install that, and try again")
    doubted = dict.fromkeys(_from_listings(manifest, release), "a hub gave no git objects to prove them by")
    return problems, doubted | (
        {MANIFEST: f"{some(other_code)} here is not the code that it names"} if other_code else {}
    )


def _another_builder(manifest: v1.Manifest) -> str:
    if not isinstance(manifest, v2.Manifest):
        return f"since another builder made it; install {manifest.builder}, and run `benchpin verify --rebuild`"
    ours = f"benchpin {__version__} with code {builder_digest()[:12]}"
    return f"since this is {ours}; to rebuild it, install {manifest.builder} with code {manifest.builder_sha256[:12]}"


def _made_again(manifest: v2.Manifest, inputs: Inputs) -> tuple[Made, list[str]]:
    params = _recorded_params(manifest, None if inputs.archive else inputs.root)
    schemas = {path: schema for domain in manifest.domains.values() for path, schema in domain.schemas.items()}
    toolbox = Toolbox(inputs.root, inputs.allow_code, schemas)
    plans = [make_plan(params, domain, toolbox) for domain in sorted(manifest.domains)]
    built, files = rebuild_all(plans, inputs.archive)
    other_code: dict[str, None] = {}
    for plan in plans:
        recorded = manifest.domains[plan.domain].code
        if [each.name for each in recorded] == [each.name for each in plan.code]:
            other_code |= dict.fromkeys(each.package for each in recorded if each not in plan.code)
            built[plan.domain].record.code = recorded
    return make_release(params, built, files, toolbox, manifest.export), list(other_code)


def _differences(rebuilt: Mapping[str, bytes], found: Mapping[str, bytes], prefix: str) -> Iterator[Problem]:
    for name, difference in differences(rebuilt, found):
        if difference == "altered":
            yield prefix + name, f"differs from a rebuild, first at {first_difference(rebuilt[name], found[name])}"
        elif difference == "extra":
            yield prefix + name, "does not come out of a rebuild"
        else:
            yield prefix + name, "comes out of a rebuild, and is not in the release"


def _from_listings(manifest: v2.Manifest, release: Release) -> Iterator[str]:
    weak = {name for name, source in manifest.sources.items() if source.proof != "git"}
    yield from (license_file(name) for name in weak)
    for name, domain in manifest.domains.items():
        if any(receipt.source in weak for receipt in domain.receipts):
            outputs = (output for receipt, output in domain.outputs() if receipt.source in (None, *weak))
            yield from (stored for output in outputs for stored in output.stored_as)
            yield from (f"{release.package}/{path}" for path in release.code if path.startswith(f"scenarios/{name}/"))


def _recorded_params(manifest: v2.Manifest, root: Path | None) -> Params:
    local: Mapping[str, Source] = load_params(root).sources if root and (root / PARAMS_FILE).is_file() else {}
    sources = {name: pin.model_dump(exclude={"license_text"}) for name, pin in manifest.sources.items()}
    for name, source in sources.items():
        source["checkout"] = local[name].checkout if name in local and local[name].url == source["url"] else None
    recorded = manifest.model_dump(include={"name", "version", "max_file_bytes", "accepted"})
    domains = {name: domain.recipe for name, domain in manifest.domains.items()}
    return checked_params(recorded | {"format_version": 1, "sources": sources, "domains": domains}, MANIFEST, dotted)
