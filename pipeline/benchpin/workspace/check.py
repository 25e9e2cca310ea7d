"""`benchpin check`: builds again in memory, without DVC or any built file, and compares with `fixtures.lock`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from benchpin.build.domain import pull_and_build
from benchpin.build.plan import BuildPlan
from benchpin.build.records import BuildRecord
from benchpin.disk import under
from benchpin.errors import BenchpinError, some
from benchpin.formats.names import GENERATED, package_of
from benchpin.release.assemble import Candidate
from benchpin.release.model import Release
from benchpin.runtime.store import differences
from benchpin.verify.comparison import first_difference
from benchpin.verify.verdict import Problem
from benchpin.workspace import Workspace
from benchpin.workspace.builder_lock import BUILDER_LOCK
from benchpin.workspace.fixtures_lock import LOCK, RELEASE, VERSION, Lock, file_entry, read_lock, section, write_lock
from benchpin.workspace.freshness import read_builds, read_release
from benchpin.workspace.patch_files import check_all_are_read
from benchpin.workspace.versions.dvc_storage import make_pulls_verify

_BLOCKED = "the audit finds errors that are not accepted; `benchpin audit` shows them"


@dataclass
class Outcome:
    problems: list[Problem] = field(default_factory=list)
    covers_the_release: bool = False
    not_compared: list[str] = field(default_factory=list)

    def skip_the_release(self, reason: str) -> None:
        self.not_compared.append(f"the release's manifest, documents and wheel, since {reason}")


class _Build:
    """Builds a workspace piece by piece, and returns each piece's lines for the lock."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._built: dict[str, BuildRecord] = {}
        self.files: dict[str, bytes] = {}
        """All that was built so far, by its keys in the lock."""

    def add_domain(self, plan: BuildPlan) -> Lock:
        return self.add_built(plan.domain, *pull_and_build(plan))

    def add_built(self, domain: str, built: BuildRecord, files: Mapping[str, bytes]) -> Lock:
        self._built[domain] = built
        pins = {f"{domain}/@{name}": evidence.source.commit for name, evidence in built.evidence.items()}
        return pins | self._add(files)

    def add_release(self, version: str) -> Lock:
        """Adds nothing if the audit would stop the release."""
        params = self._workspace.params.model_copy(update={"version": version})
        candidate = Candidate(params, self._built, self.files, self._workspace.registry)
        return {} if candidate.audit.blocks else self.add_assembled(candidate.release())

    def add_assembled(self, release: Release) -> Lock:
        manifest = release.manifest
        added = {name: data for name, data in release.data.files.items() if name not in self.files}
        added |= {f"{package_of(manifest.name)}/{name}": data for name, data in release.code.items()}
        return {VERSION: manifest.version} | self._add({f"{RELEASE}/{name}": data for name, data in added.items()})

    def _add(self, files: Mapping[str, bytes]) -> Lock:
        self.files |= files
        return {key: file_entry(data) for key, data in files.items()}


def record(workspace: Workspace, domains: Sequence[str]) -> Outcome:
    """Records these domains in the lock, and drops those that are no longer in `params.yaml`."""
    outcome = Outcome()
    build = _Build(workspace)
    others = sorted(workspace.params.domains.keys() - set(domains))
    before = read_lock(workspace.root, skip_damage=True)
    if any(section(before, domain) for domain in others):
        before = read_lock(workspace.root)  # Their lines stay, so they must be whole.
    lock: Lock = {}
    for domain in others:
        lock |= section(before, domain)
    for domain in domains:
        lock |= build.add_domain(workspace.plan_to_run(domain))
    if others:
        outcome.skip_the_release(f"{some(others)} was not built")
        if lock | section(before, RELEASE) == before:  # Only then is the recorded release still the one that is built.
            lock = before
    elif release := build.add_release(workspace.params.version):
        outcome.covers_the_release = True
        lock |= release
    else:
        outcome.skip_the_release(_BLOCKED)
    write_lock(workspace.root, lock)
    make_pulls_verify(workspace.root)
    return outcome


def record_the_outputs(workspace: Workspace) -> None:
    """Records the release that `dvc repro` has just built."""
    built = read_builds(workspace, workspace.domains)
    release = read_release(workspace, built)
    build = _Build(workspace)
    lock: Lock = {}
    for domain, each in built.items():
        lock |= build.add_built(domain, each, release.files_of(domain))
    write_lock(workspace.root, lock | build.add_assembled(release))
    make_pulls_verify(workspace.root)


def check(workspace: Workspace, domains: Sequence[str]) -> Outcome:
    """Compares these domains with the lock, and the release as a whole if they are all of its domains."""
    check_all_are_read(workspace.root, workspace.params.domains)
    outcome = Outcome()
    build = _Build(workspace)
    lock = read_lock(workspace.root)
    # A new number alone is no change of what is built, and needs no new record.
    version = lock.get(VERSION, workspace.params.version)
    unbuilt = set(workspace.params.domains)
    for domain in domains:
        recorded = section(lock, domain)
        if recorded and domain not in workspace.params.domains:
            outcome.problems.append((domain, f"is in {LOCK}, and no longer in params.yaml"))
            continue
        plan = workspace.plan(domain)
        outcome.problems += [problem for problem in _unpinned_code(workspace, plan) if problem not in outcome.problems]
        if not recorded:
            outcome.problems.append((domain, f"has no record in {LOCK}; run `benchpin check --record {domain}`"))
            continue
        outcome.problems += _differences(recorded, build.add_domain(plan), build.files, workspace.fixtures)
        unbuilt.discard(domain)
    if unbuilt:
        outcome.not_compared.append(f"the domains {some(sorted(unbuilt), 20)}")
        outcome.skip_the_release("they take every domain")
    elif not section(lock, RELEASE):
        outcome.skip_the_release(f"{LOCK} has no record of them; `benchpin check --record` adds one")
    elif release := build.add_release(version):
        recorded = section(lock, RELEASE) | {VERSION: version}
        outcome.problems += _differences(recorded, release, build.files, workspace.fixtures)
        outcome.covers_the_release = True
        if version != workspace.params.version:
            outcome.not_compared.append(f"the version, so the release was built as {version}, which {LOCK} records")
    else:
        outcome.problems.append((RELEASE, f"is no longer built, since {_BLOCKED}"))
    return outcome


def _unpinned_code(workspace: Workspace, plan: BuildPlan) -> Iterator[Problem]:
    try:
        workspace.builder_lock.check(plan.code)
    except BenchpinError as error:
        yield BUILDER_LOCK, f"{error.cause}; {error.fix}"


def _differences(recorded: Lock, built: Lock, files: Mapping[str, bytes], fixtures: Path) -> Iterator[Problem]:
    for key, difference in differences(recorded, built):
        if difference == "missing":
            message = "is recorded, and no longer built"
        elif difference == "extra":
            message = "is built, and not recorded"
        elif key in files:
            last_build = under(fixtures, key.removeprefix(f"{RELEASE}/"))
            old = last_build.read_bytes() if last_build.is_file() else b""
            message = f"differs; it had {recorded[key].split()[0]} bytes, and has {len(files[key])}"
            if file_entry(old) == recorded[key]:
                message = f"differs, first at {first_difference(old, files[key])}"
        else:
            message = f"is pinned at {built[key]}, and recorded at {recorded[key]}"
        folder, _, name = key.partition("/")
        if folder == RELEASE or name in GENERATED:
            message += " (benchpin writes this file, so an upgrade can change it)"
        yield key, message
