"""The version that a change demands. It is judged against the last one below it that stands, so old lines live on."""

from collections.abc import Mapping

from benchpin.diff.compare import compare
from benchpin.diff.result import Bump, Diff
from benchpin.errors import BenchpinError, Mismatch, some
from benchpin.params import PARAMS_FILE
from benchpin.release.model import Release
from benchpin.sources.network import Unreachable
from benchpin.workspace import Workspace
from benchpin.workspace.versions import tags
from benchpin.workspace.versions.revisions import NO_SOUND_COPY, tagged_release
from benchpin.workspace.versions.tags import numbers

Released = Mapping[str, tags.Tag]


def last_standing(released: Released, limit: str) -> str | None:
    """Returns the highest release up to this version that is not withdrawn."""
    return next((each for each in reversed(tags.standing(released)) if numbers(each) <= numbers(limit)), None)


def withdrawn_since(released: Released, last: str | None) -> list[str]:
    withdrawn = sorted((version for version, tag in released.items() if tag.withdrawn), key=numbers)
    return [version for version in withdrawn if last is None or numbers(version) > numbers(last)]


def clear_of_withdrawals(released: Released, version: str) -> str:
    """Versions of one major promise that scores compare, and nothing is compared with a withdrawn release."""
    last = last_standing(released, version)
    if version != last and numbers(version)[0] in {numbers(each)[0] for each in withdrawn_since(released, last)}:
        return clear_of_withdrawals(released, raised(version, "major"))
    return version


def lowest_version(workspace: Workspace, new: Release, released: Released, last: str) -> tuple[str, Diff]:
    """Returns the lowest free version after `last` that does not understate the change, with the diff behind it."""
    diff = _change_since(workspace, new, released[last], last)
    version = clear_of_withdrawals(released, raised(last, diff.demands))
    below = last_standing(released, version)
    if below and below != last:  # That number is taken, or would claim to follow another release.
        return lowest_version(workspace, new, released, below)
    return version, diff


def checked_change(workspace: Workspace, new: Release) -> Diff | None:
    """Returns the change since the release before this version, provided that the version does not understate it."""
    version = workspace.params.version
    others = tags.released(workspace.root, workspace.params.name)
    others.pop(version, None)
    last = last_standing(others, version)
    if (clear := clear_of_withdrawals(others, version)) != version:
        withdrawn = some(withdrawn_since(others, last))
        cause = f"version {version} suggests that scores compare with those of the withdrawn {withdrawn}"
        raise Mismatch(cause, file=PARAMS_FILE, fix=f"run `benchpin bump`, which sets {clear} or above, and commit")
    if last is None:
        if standing := tags.standing(others):
            cause = f"version {version} is below every release"
            raise Mismatch(cause, file=PARAMS_FILE, fix=f"raise it above {standing[0]}")
        return None
    lowest, diff = lowest_version(workspace, new, others, last)
    if numbers(version) >= numbers(lowest):
        return diff
    if diff.may_hide_changes:
        fix = f'check the DVC remote, and run `dvc fetch --all-tags`; or set `version: "{lowest}"`'
        raise BenchpinError(f"the change cannot be judged: {diff.caveats[0]}", fix=fix)
    cause = f"version {version} understates the change since {last}"
    if diff.old == last:
        cause += (
            ", since it is not known whether scores compare"
            if diff.scores_compare is None
            else f", which is {diff.bump}"
        )
    fix = f'run `benchpin bump`, which sets `version: "{lowest}"` and says why; then commit'
    raise Mismatch(cause, file=PARAMS_FILE, fix=fix)


def _change_since(workspace: Workspace, new: Release, tag: tags.Tag, version: str) -> Diff:
    try:
        old = tagged_release(workspace, tag, version)
    except Unreachable:  # That passes, and is no reason for a major version.
        raise
    except BenchpinError as error:
        caveat = f"{NO_SOUND_COPY} {version}, and it cannot be built from its tag ({error.summary})"
        return Diff(version, new.label, caveats=[caveat], not_compared=sorted(new.domains), may_hide_changes=True)
    return compare(old, new, workspace.registry)


def raised(version: str, bump: Bump) -> str:
    """Other bytes take a new number even where nothing has changed in meaning."""
    major, minor, patch = numbers(version)
    by_bump = {"major": f"{major + 1}.0.0", "minor": f"{major}.{minor + 1}.0"}
    return by_bump.get(bump, f"{major}.{minor}.{patch + 1}")
