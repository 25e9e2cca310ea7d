"""`benchpin check`: builds again in memory, past DVC and all built files, and compares with `fixtures.lock`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from benchpin.audit.making import make_release
from benchpin.build.domain import pull_and_build
from benchpin.build.plan import BuildPlan
from benchpin.build.records import BuildRecord
from benchpin.disk import under
from benchpin.errors import BenchpinError, some
from benchpin.formats import CURRENT
from benchpin.formats.names import package_of
from benchpin.runtime.integrity import differences
from benchpin.workspace import Workspace
from benchpin.workspace.builder_lock import BUILDER_LOCK
from benchpin.workspace.fixtures_lock import (
    LOCK,
    RELEASE,
    Lock,
    file_entry,
    place_of_difference,
    read_lock,
    section_of,
    write_lock,
)
from benchpin.workspace.shipped import all_acceptances

_BLOCKED = "the audit finds errors that are not accepted; `benchpin audit` shows them"


@dataclass
class Outcome:
    problems: list[tuple[str, str]] = field(default_factory=list)
    covers_the_release: bool = False
    not_compared: list[str] = field(default_factory=list)

    def pass_over_the_release(self, reason: str) -> None:
        self.not_compared.append(f"the release's manifest, documents and wheel, since {reason}")


class _Build:
    """The domains that were built so far."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._built: dict[str, BuildRecord] = {}
        self.files: dict[str, bytes] = {}
        """By their keys in the lock."""

    def add_domain(self, plan: BuildPlan) -> Lock:
        built, files = pull_and_build(plan)
        self._built[plan.domain] = built
        pins = {f"{plan.domain}/@{name}": evidence.source.commit for name, evidence in built.evidence.items()}
        return pins | self._add(files)

    def add_release(self) -> Lock | None:
        """None where the audit would stop it."""
        params = self._workspace.params
        built = dict(sorted(self._built.items()))
        made = make_release(
            params, built, self.files, self._workspace.registry, accepted=all_acceptances(params, built)
        )
        if made.audit.blocks:
            return None
        own = {name: data for name, data in made.files.items() if name not in self.files}
        own |= {f"{package_of(params.name)}/{name}": data for name, data in made.code.items()}
        return self._add({f"{RELEASE}/{name}": data for name, data in own.items()})

    def _add(self, files: Mapping[str, bytes]) -> Lock:
        self.files |= files
        return {key: file_entry(data) for key, data in files.items()}


def record(workspace: Workspace, domains: Sequence[str]) -> Outcome:
    """Domains that are no longer in `params.yaml` are dropped."""
    outcome = Outcome()
    build = _Build(workspace)
    before = read_lock(workspace.root)
    others = sorted(workspace.params.domains.keys() - set(domains))
    lock = {key: value for key, value in before.items() if section_of(key) in others}
    for domain in domains:
        lock |= build.add_domain(workspace.plan_to_run(domain))
    if others:
        release = _section(before, RELEASE)
        if lock | release != before:  # The release that was recorded is no longer the one that is built.
            release = {}
        outcome.pass_over_the_release(f"{some(others)} was not built")
    else:
        release = build.add_release() or {}
        outcome.covers_the_release = bool(release)
        if not release:
            outcome.pass_over_the_release(_BLOCKED)
    write_lock(workspace.root, lock | release)
    return outcome


def check(workspace: Workspace, domains: Sequence[str]) -> Outcome:
    outcome = Outcome()
    build = _Build(workspace)
    lock = read_lock(workspace.root)
    unbuilt = set(workspace.params.domains)
    for domain in domains:
        recorded = _section(lock, domain)
        if recorded and domain not in workspace.params.domains:
            outcome.problems.append((domain, f"is in {LOCK}, and no longer in params.yaml"))
            continue
        plan = workspace.plan(domain)
        outcome.problems += [each for each in _pin_problems(workspace, plan) if each not in outcome.problems]
        if not recorded:
            outcome.problems.append((domain, f"has no record in {LOCK}; run `benchpin check --record {domain}`"))
            continue
        entries = build.add_domain(plan)
        outcome.problems += _differences(recorded, entries, build.files, workspace.fixtures)
        unbuilt.discard(domain)
    if unbuilt:
        outcome.not_compared.append(f"the domains {some(sorted(unbuilt), 20)}")
        outcome.pass_over_the_release("they take every domain")
    elif not (recorded := _section(lock, RELEASE)):
        outcome.pass_over_the_release(f"{LOCK} has no record of them; `benchpin check --record` adds one")
    elif release := build.add_release():
        outcome.problems += _differences(recorded, release, build.files, workspace.fixtures)
        outcome.covers_the_release = True
    else:
        outcome.problems.append((RELEASE, f"is no longer built, since {_BLOCKED}"))
    return outcome


def _section(lock: Lock, section: str) -> Lock:
    return {key: value for key, value in lock.items() if section_of(key) == section}


def _pin_problems(workspace: Workspace, plan: BuildPlan) -> Iterator[tuple[str, str]]:
    try:
        workspace.builder_lock.check(plan.code)
    except BenchpinError as error:
        yield BUILDER_LOCK, f"{error.cause}; {error.fix}"


def _differences(
    recorded: Lock, entries: Lock, files: Mapping[str, bytes], fixtures: Path
) -> Iterator[tuple[str, str]]:
    for key, difference in differences(recorded, entries):
        if difference == "missing":
            message = "is recorded, and no longer built"
        elif difference == "extra":
            message = "is built, and not recorded"
        elif key in files:
            last_build = under(fixtures, key.removeprefix(f"{RELEASE}/"))
            message = f"differs, first {place_of_difference(recorded[key], files[key], last_build)}"
        else:
            message = f"is pinned at {entries[key]}, and recorded at {recorded[key]}"
        is_ours = key.partition("/")[2] in CURRENT.generated or section_of(key) == RELEASE
        yield key, f"{message} (benchpin writes this file, so an upgrade can change it)" if is_ours else message
