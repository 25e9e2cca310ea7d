"""`benchpin release` and `benchpin sign`: both check the published archives first."""

from contextlib import suppress
from pathlib import Path

from benchpin.build.code_files import EXTENSIONS
from benchpin.disk import under, write_file
from benchpin.errors import BenchpinError, Mismatch, notify, some
from benchpin.params import PARAMS_FILE
from benchpin.readers.json_format import read_json
from benchpin.release.attestation import render_statement
from benchpin.release.model import Release, open_release
from benchpin.runtime.places import value_at
from benchpin.runtime.store import MANIFEST
from benchpin.verify.comparison import known_only_from_listings
from benchpin.verify.contents import check_contents
from benchpin.verify.run import Options, verify
from benchpin.workspace import Workspace, graph
from benchpin.workspace.dist_folder import keep_only_this_version
from benchpin.workspace.freshness import REPRO, read_candidate, read_output, read_pull, read_release, require_fresh
from benchpin.workspace.tools import dvc, git
from benchpin.workspace.versions import dvc_storage, envelopes, tags
from benchpin.workspace.versions.fresh_clone import check_fresh_clone, check_none_is_ignored
from benchpin.workspace.versions.notes import passed_over, release_notes
from benchpin.workspace.versions.numbering import checked_change
from benchpin.workspace.versions.withdrawals import Withdrawal, withdrawal_of

_BUMP = "run `benchpin bump`, which sets the next version, and commit"
_ONLY_CARRIED_FILES = f"let your steps read only files in {EXTENSIONS}/, and open them in Python, so that they ship"


def release(workspace: Workspace) -> dict[str, bool]:
    """Pushes the data, and returns whether each tag is new. A second run finishes a failed one."""
    root = workspace.root
    name, version = workspace.names
    commit = _clean_commit(root)
    _check_it_is_not_withdrawn(workspace)
    new = _built_tarball(workspace)
    keep_only_this_version(workspace)
    check_none_is_ignored(root, new.manifest)
    artifacts = [each for each in graph.artifacts(root) if each in tags.artifacts_of(name)]
    tags.check_all_are_fetched(root, artifacts)
    existing = {artifact: tags.released(root, artifact).get(version) for artifact in artifacts}
    for tag in filter(None, existing.values()):
        if tag.digest != new.digest:
            cause = f"version {version} was already released with other bytes, as {tag.name}"
            raise Mismatch(cause, file=PARAMS_FILE, fix=_BUMP)
    objects = dvc_storage.locked_objects(root)
    dvc_storage.repair_cache(root, objects)
    if stages := dvc_storage.stages_missing_from_lock(root):
        raise Mismatch(f"the workspace is stale: {some(stages)}", fix=f"{REPRO}, and commit dvc.lock")
    dvc_storage.check_clones_can_pull(
        root, objects, [workspace.dist / archive for archive in workspace.names.archives]
    )
    _check_dvc_stores_all(workspace, new)
    _check_sources_are_proven(workspace, new)
    _verify_archives(workspace, new)
    check_fresh_clone(workspace, new, commit)
    message = ""
    if not all(existing.values()):
        message = _tag_message(workspace, new)
        _check_it_is_no_withdrawn_one_renumbered(workspace, new)
    # Before the tags, so that none ever points at data that is not there.
    dvc_storage.push_and_read_back(root, objects)
    with dvc_storage.storage(root) as storage:
        envelopes.push_all(workspace, storage)
    if _clean_commit(root) != commit:
        raise Mismatch("another commit was checked out while this ran, so nothing is tagged", fix="run it again")
    is_new = {}
    for artifact, earlier in existing.items():
        tag_name = earlier.name if earlier else tags.tag_name(root, artifact, version)
        if not earlier:
            tags.create(root, tag_name, commit, message)
        is_new[tag_name] = not earlier
    return is_new


def sign(workspace: Workspace, key: Path) -> Path:
    """Signs the attestation, and returns the path of the envelope."""
    from benchpin.release import signatures

    _check_key_stays_out(workspace, key.resolve())
    _check_it_is_not_withdrawn(workspace)
    tarball = _published_tarball(workspace)
    _verify_archives(workspace, tarball)
    archives = {name: read_output(workspace.dist / name) for name in workspace.names.archives}
    path = workspace.dist / workspace.names.statement
    statement = read_output(path)
    # It may have been published on another machine, with other libraries.
    libraries = value_at(read_json(statement, str(path)), "predicate.runDetails.builder.version")
    libraries = libraries if isinstance(libraries, dict) else {}
    expected = render_statement(tarball.manifest, tarball.digest, archives, libraries)
    require_fresh(path, statement, expected)
    envelope = workspace.dist / workspace.names.envelope
    write_file(envelope, signatures.sign(statement, key, envelope))
    return envelope


def _uncommitted(root: Path) -> list[str]:
    status = git(root, "status", "--porcelain", "--untracked-files=all", "--", ".")
    return [line[len("?? ") :] for line in status.splitlines()]


def _clean_commit(root: Path) -> str:
    if changed := _uncommitted(root):
        raise Mismatch(f"the workspace has uncommitted changes: {some(changed)}", fix="commit them, dvc.lock too")
    return git(root, "rev-parse", "HEAD").strip()


def _check_it_is_not_withdrawn(workspace: Workspace) -> None:
    if withdrawal := withdrawal_of(workspace):
        raise withdrawal.refusal(f"mend the fault; then {_BUMP}")


def _check_it_is_no_withdrawn_one_renumbered(workspace: Workspace, new: Release) -> None:
    """Equal content is not enough, since the fault may have been in the builder, or in what the sources carried."""
    for version, tag in tags.released(workspace.root, workspace.params.name).items():
        if (withdrawal := Withdrawal.of(version, tag)) and tag.content == new.content_digest:
            params = workspace.params.model_copy(update={"version": version})
            if read_candidate(workspace).release(params=params).digest == tag.digest:
                fix = f"mend the fault, and {_BUMP}; or, if there is none, delete its tags that end in `!`"
                raise Mismatch(f"only the number has changed since {withdrawal}", fix=fix)


def _built_tarball(workspace: Workspace) -> Release:
    """Builds what is missing, as after a merge. A file that was edited by hand is left for the maintainer."""
    try:
        return _fresh_tarball(workspace)
    except BenchpinError as error:
        if isinstance(error, Mismatch) or not _has_its_code(workspace):
            raise _stale(error) from None
    if dvc_storage.lock_is_of_other_inputs(workspace.root):
        cause = "the workspace is stale: this commit has a change that was never built"
        raise Mismatch(cause, file=dvc_storage.DVC_LOCK, fix="run `benchpin bump`, which finishes it, and commit")
    notify("running `dvc repro`, since this commit is not built here")
    dvc(workspace.root, "repro")
    if changed := _uncommitted(workspace.root):
        raise Mismatch(f"the build is done, and has changed {some(changed)}", fix="commit that, and run this again")
    return _published_tarball(Workspace(workspace.root))


def _has_its_code(workspace: Workspace) -> bool:
    with suppress(BenchpinError):
        return all(map(workspace.pinned_plan, workspace.domains))
    return False


def _stale(error: BenchpinError) -> Mismatch:
    return Mismatch(f"the workspace is stale: {error.summary}", fix=f"{error.fix}, and commit dvc.lock")


def _published_tarball(workspace: Workspace) -> Release:
    try:
        return _fresh_tarball(workspace)
    except BenchpinError as error:
        raise _stale(error) from None


def _fresh_tarball(workspace: Workspace) -> Release:
    path = workspace.dist / workspace.names.tarball
    current = read_release(workspace)
    for name in workspace.names.published:
        read_output(workspace.dist / name)
    tarball = open_release(path)
    require_fresh(path, tarball.data.files.get(MANIFEST), current.data.files[MANIFEST])
    return tarball


def _verify_archives(workspace: Workspace, tarball: Release) -> None:
    """Rebuilds the wheel from the sources. The tarball then needs only to match the same manifest."""
    names = workspace.names
    dist = workspace.dist
    options = Options(sources=dist / names.sources, allow_code=True, workspace=workspace.root)
    opened = open_release(dist / names.wheel)
    verdicts = {
        names.wheel: verify(opened, dist / names.wheel, options),
        names.tarball: check_contents(tarball, check_schemas=False),
    }
    for name, verdict in verdicts.items():
        require_fresh(dist / name, verdict.digest, tarball.digest)
        if verdict.problems:
            file, message = verdict.problems[0]
            fix = f"run `dvc repro --force`; if it stays, and a step of yours makes that file, {_ONLY_CARRIED_FILES}"
            raise Mismatch(message, file=dist / name, place=file, fix=fix)
    wheel = verdicts[names.wheel]
    if wheel.is_inconclusive or wheel.unproven.difference(known_only_from_listings(opened)):
        cause = f"nobody could prove {some(sorted(wheel.unproven), 3)}, since {'; '.join(wheel.limits)}"
        raise Mismatch(cause, file=dist / names.wheel, fix=_ONLY_CARRIED_FILES)


def _check_sources_are_proven(workspace: Workspace, new: Release) -> None:
    for name, source in new.manifest.sources.items():
        if source.proof == "listing" and workspace.params.sources[name].proof is None:
            raise Mismatch(
                "the hub gave no git objects when it was pulled, so nobody could ever prove its files",
                file=PARAMS_FILE,
                place=f"sources.{name}",
                fix="set `proof: git` there, and run `dvc repro`; or, if this hub never has any, `proof: listing`",
            )


def _check_dvc_stores_all(workspace: Workspace, new: Release) -> None:
    files = [under(workspace.fixtures, name) for name in new.data.files]
    for domain in workspace.domains:
        pulled = read_pull(workspace, workspace.plan(domain))
        files += [under(workspace.upstream / domain, name) for name in pulled.stored_inputs()]
    if skipped := dvc_storage.skipped_by_dvc(workspace.root, files):
        raise Mismatch(
            f"DVC does not store {some(skipped)}, so `dvc pull` would give an incomplete copy",
            fix="leave out upstream's .dvc/ or .hg/ folder with `leave_out`, or take the pattern out of .dvcignore",
        )


def _tag_message(workspace: Workspace, new: Release) -> str:
    name, version = workspace.names
    diff = checked_change(workspace, new)
    withdrawn = passed_over(tags.released(workspace.root, name), version, diff)
    digests = [f"{tags.MANIFEST}: {new.digest}", f"{tags.CONTENT}: {new.content_digest}"]
    return "\n".join([f"{name} {version}", "", *digests, "", *release_notes(new.manifest, diff, withdrawn), ""])


def _check_key_stays_out(workspace: Workspace, key: Path) -> None:
    root = workspace.root.resolve()
    if key.is_relative_to(root):
        in_dvc = any(key.is_relative_to(root / folder) for folder in (workspace.data.name, EXTENSIONS, "pipeline"))
        if in_dvc or not git(root, "check-ignore", str(key), ok_codes=(0, 1, 128)):
            raise BenchpinError("git or DVC could pick the key up from here", file=key, fix="keep it elsewhere")
