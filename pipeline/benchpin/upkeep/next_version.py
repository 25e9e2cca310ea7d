"""Chooses the version that a bump sets, and says why."""

from collections.abc import Callable
from typing import NamedTuple

from benchpin.diff.compare import compare
from benchpin.diff.result import Diff
from benchpin.errors import BenchpinError, some
from benchpin.release.model import Release
from benchpin.sources.network import Unreachable
from benchpin.workspace import Workspace
from benchpin.workspace.versions import tags
from benchpin.workspace.versions.notes import passed_over
from benchpin.workspace.versions.numbering import Released, clear_of_withdrawals, last_standing, lowest_version, raised
from benchpin.workspace.versions.revisions import NO_SOUND_COPY, committed_release, params_at
from benchpin.workspace.versions.tags import numbers


class Choice(NamedTuple):
    version: str
    diff: Diff | None
    reason: str
    is_demanded: bool = True
    lacks_storage: bool = False
    """Whether one who has the last release from DVC may come to a lower version."""
    warning: str | None = None


def next_version(
    workspace: Workspace,
    source: str | None,
    release_as: Callable[[str], Release],
    base: str,
    *,
    may_lower: bool = False,
) -> Choice:
    """`workspace` is as it was before the bump, and `release_as` assembles the new data under a version."""
    committed = params_at(workspace.root, base)
    floor = workspace.params.version
    new = release_as(floor)
    if committed and source and source in committed.sources and source in new.manifest.sources:
        pinned = workspace.params.sources[source].commit
        if pinned not in (committed.sources[source].commit, new.manifest.pinned_commit(source)):
            floor = committed.version  # This bump replaces one that was never committed, and so its version too.
    released = tags.released(workspace.root, workspace.params.name)
    floor = clear_of_withdrawals(released, floor)
    if last := last_standing(released, floor):
        choice = _after_withdrawals(_since_release(workspace, release_as, released, last), released)
    elif any(tag.withdrawn for tag in released.values()):
        choice = Choice(floor, None, "no earlier release stands, so there is nothing to compare with")
    elif committed:
        choice = _since_commit(workspace, new, committed.version, base)
    else:
        choice = Choice(floor, None, "nothing is released or committed, so there is nothing to compare with")
    content = new.content_digest
    if alike := [version for version, tag in released.items() if tag.withdrawn and tag.content == content]:
        choice = choice._replace(warning=f"warning: this is the very data of the withdrawn {some(alike)}")
    if numbers(floor) > numbers(choice.version) and not may_lower:
        reason = f"params.yaml has that already; the change asks only for {choice.version}, which you may set there"
        return choice._replace(version=floor, reason=reason, is_demanded=False)
    return choice


def _since_release(
    workspace: Workspace, release_as: Callable[[str], Release], released: Released, last: str
) -> Choice:
    new = release_as(last)
    if new.digest == released[last].digest:
        return Choice(last, Diff(last, new.label, in_both=sorted(new.domains)), "the bytes are those of that release")
    version, diff = lowest_version(workspace, new, released, last)
    # A tag with no digest of its content is of a benchpin before 0.4, after which the version is major anyway.
    lacks_storage = bool(released[diff.old].content) and any(each.startswith(NO_SOUND_COPY) for each in diff.caveats)
    return Choice(version, diff, _reason(diff), lacks_storage=lacks_storage)


def _after_withdrawals(choice: Choice, released: Released) -> Choice:
    """The newest line goes on above what was withdrawn, so that those who installed that get this by an upgrade."""
    highest = max(released, key=numbers)
    if choice.diff and choice.diff.old == last_standing(released, highest) != highest:
        choice = choice._replace(version=max(choice.version, clear_of_withdrawals(released, highest), key=numbers))
    if withdrawn := passed_over(released, choice.version, choice.diff):
        reason = f"a major version, since scores are not to be compared with those of the withdrawn {some(withdrawn)}"
        return choice._replace(reason=reason)
    return choice


def _since_commit(workspace: Workspace, new: Release, version: str, base: str) -> Choice:
    try:
        diff = compare(committed_release(workspace.root, base, f"the unreleased {version}"), new, workspace.registry)
    except Unreachable:
        raise
    except BenchpinError as error:
        return Choice(version, None, f"nothing is released, and what is committed does not build ({error.summary})")
    if not diff.pins:
        return Choice(version, diff, "nothing is released, and no pin has moved since the last commit")
    return Choice(raised(version, diff.demands), diff, _reason(diff))


def _reason(diff: Diff) -> str:
    if diff.scores_compare is None:
        cause = "upstream's scoring code changed" if diff.upstream_code else diff.doubts[0]
        return f"a major version, since it is not known whether scores compare with those of {diff.old}: {cause}"
    if diff.bump == "none":
        return f"a patch version, since the bytes differ from those of {diff.old}, though not in meaning"
    return f"a {diff.bump} version, as the change since {diff.old} demands"
