"""When `diff` takes DVC's build for a git revision, and when it trusts a build that it makes again."""

import hashlib
import shutil
from contextlib import chdir

import pytest
from benchpin import workspace
from benchpin.workspace.create import write_repository
from benchpin.workspace.versions.revisions import tagged_release
from benchpin.workspace.versions.tags import Tag
from support.diffs import cases
from support.patching import declare, put
from support.tiny import (
    OTHER_BENCHPIN,
    OUTSIDE_PIN,
    OWN_STEP,
    RECIPE,
    appending,
    build,
    copy_of,
    deleting,
    in_turn,
    nothing,
    pinning,
    pinning_a_folder,
    plain,
    setting,
    with_code,
    writing,
)
from support.workspace import OwnBenchmark, Workspace, assert_error, edit_json, run

NO_LOCK = deleting("builder.lock")
OTHER_MODULE = pinning(OUTSIDE_PIN, f"tiny_phrases {'0' * 64}")
OWN_CODE_ONLY = writing("extensions/mine.py", OWN_STEP)


def link_to_a_step(ws):
    (ws.root / "../library/step.py").write_text(OWN_STEP)
    (ws.root / "extensions/mine.py").unlink(missing_ok=True)
    (ws.root / "extensions/mine.py").symlink_to("../../library/step.py")


def submodule_with_a_step(ws):
    (ws.root / "extensions/mine.py").unlink()
    inner = Workspace(ws.root / "extensions/mine")
    run("git", "init", "--quiet", inner.root)
    (inner.root / "__init__.py").write_text(OWN_STEP)
    inner.commit()


def file_two_folders_down(ws):
    (ws.root / "extensions/words/en").mkdir(parents=True)
    (ws.root / "extensions/words/en/greetings.txt").write_text("Hello.")


def diff(ws, revision="HEAD"):
    outcome = ws("diff", "../old", revision, "--json")
    origin = "built again" if "DVC has no build" in outcome.err else "from DVC"
    return origin, outcome.json["bump"], outcome.json["scores_compare"]


NEVER_BUILT_BY_DVC = {
    "all its code is pinned, at any depth": (with_code, file_two_folders_down, True),
    "it pins another benchpin": (plain, pinning("benchpin", OTHER_BENCHPIN), None),
    "it pins another module": (with_code, OTHER_MODULE, None),
    "it does not pin a module that it runs": (with_code, pinning(OUTSIDE_PIN, None), None),
    "it has no lock, and runs only its own code": (with_code, in_turn(NO_LOCK, OWN_CODE_ONLY), True),
    "it has a link that no recipe runs": (plain, link_to_a_step, True),
    "its step is in a submodule": (with_code, submodule_with_a_step, None),
}


@pytest.mark.parametrize(("make", "change", "scores_compare"), **cases(NEVER_BUILT_BY_DVC))
def test_a_revision_that_is_built_again_compares_only_if_its_code_is_known(
    tmp_path, monkeypatch, make, change, scores_compare
):
    ws = copy_of(make, tmp_path, monkeypatch)
    change(ws)
    ws.commit()
    assert diff(ws) == ("built again", "none", scores_compare)


def test_a_revisions_link_leads_where_it_led_then_but_to_todays_files(tmp_path, monkeypatch):
    ws = copy_of(with_code, tmp_path, monkeypatch)
    link_to_a_step(ws)
    ws.commit()
    in_turn(deleting("extensions/mine.py"), writing("extensions/mine.py", OWN_STEP.replace("Hello", "Bye")))(ws)
    assert diff(ws) == ("built again", "none", None)


def test_a_revision_is_built_from_its_commit_though_upstream_has_moved_the_tag(tmp_path, monkeypatch, cold):
    ws = copy_of(plain, tmp_path, monkeypatch)
    ws.set("sources.up.ref", "next")
    ws.commit()
    run("git", "--git-dir", tmp_path / "up", "branch", "kept", "main")
    write_repository(tmp_path / "up", {"next": {"t.json": b"[]"}})
    assert diff(ws) == ("built again", "none", True)


NAMES = {
    "a released version": ("v1.0.0", "eval-fixtures@v1.0.0", nothing()),
    "another artifact's version": ("other@v2.0.0", "other@v2.0.0", nothing()),
    "a tag that only looks like a release": ("v1.0.0", "v1.0.0", nothing()),
    "such a tag, where params.yaml is gone": ("v1.0.0", "v1.0.0", deleting("params.yaml")),
}


@pytest.mark.parametrize(("name", "tag", "change"), **cases(NAMES))
def test_a_name_stands_for_its_own_commit(tmp_path, monkeypatch, name, tag, change):
    ws = copy_of(plain, tmp_path, monkeypatch)
    ws.commit()
    ws.run("git", "tag", tag)
    ws.set("domains.d.scenarios.max_duration", 60)
    ws.commit()
    ws.run("git", "tag", "eval-fixtures@v2.0.0")
    change(ws)
    assert diff(ws, name) == ("built again", "none", True)


def test_a_name_that_stands_for_nothing_is_refused(tmp_path, monkeypatch):
    assert_error(copy_of(plain, tmp_path, monkeypatch)("diff", "../old", "HEAD~9", code=2), "HEAD~9", "no such")


def commit_with_dvc(ws, stages=("build@d", "document")):
    """Has DVC store the outputs that are there, which is much quicker than `dvc repro`."""
    from dvc.repo import Repo

    with chdir(ws.root), Repo() as repository:
        for stage in stages:
            repository.commit(stage, force=True)
    ws.commit()


def stored(home):
    commit_with_dvc(with_code(home))


def in_dvcs_cache(ws, name):
    md5 = hashlib.md5((ws.fixtures / name).read_bytes(), usedforsecurity=False).hexdigest()
    return ws.root / ".dvc/cache/files/md5" / md5[:2] / md5[2:]


def as_0_2_would_write_it(ws):
    def to_format_2(manifest):
        manifest.update(format_version=2, builder="benchpin 0.2.0", builder_sha256="0" * 64)
        del manifest["builder_tree"], manifest["exported_from"], manifest["pins"]
        del manifest["scoring"], manifest["unsound"]
        for key in ("patches", "own_steps", "extensions", "has_all_watched"):
            del manifest["domains"]["d"][key]

    edit_json(ws.fixtures / "manifest.json", to_format_2)
    commit_with_dvc(ws)


FROM_DVC = ("from DVC", "none", True)
IN_DOUBT = ("built again", "none", None)
AFTER_DVCS_BUILD = {
    "nothing changes": (nothing(), FROM_DVC),
    "the lock goes": (NO_LOCK, FROM_DVC),
    "the lock pins a folder with the same benchpin": (pinning_a_folder(), FROM_DVC),
    "the lock pins a folder with another": (in_turn(pinning_a_folder(), appending("code/errors.py")), IN_DOUBT),
    "the lock pins another benchpin": (pinning("benchpin", OTHER_BENCHPIN), IN_DOUBT),
    "the lock pins another module": (OTHER_MODULE, IN_DOUBT),
    "the extension changes": (appending("extensions/mine.py"), IN_DOUBT),
    "the recipe changes": (setting("domains.d.scenarios.max_duration", 60), ("built again", "major", False)),
    "a domain comes, with the name of another output": (
        setting("domains.metrics", RECIPE),
        ("built again", "minor", True),
    ),
    "DVC loses a file, and dvc.lock vouches for the new build": (
        in_turn(NO_LOCK, lambda ws: in_dvcs_cache(ws, "d/t.json").unlink()),
        ("built again", "none", True),
    ),
    "the build is older than the lock": (as_0_2_would_write_it, ("built again", "none", True)),
}


@pytest.mark.parametrize(("change", "expected"), **cases(AFTER_DVCS_BUILD))
def test_dvcs_build_stands_for_a_revision_only_with_its_inputs_and_code(tmp_path, monkeypatch, change, expected):
    ws = copy_of(stored, tmp_path, monkeypatch)
    in_turn(change, writing("notes.txt", "So that there is something to commit."))(ws)
    ws.commit()
    assert diff(ws) == expected


def test_a_corrupt_object_is_not_taken_for_the_build(tmp_path, monkeypatch):
    ws = copy_of(stored, tmp_path, monkeypatch)
    path = in_dvcs_cache(ws, "d/t.json")
    path.unlink()
    path.write_text("[]")
    assert_error(ws("diff", "../old", "HEAD", code=1), "d/t.json", "corrupt")


def test_dvc_gives_a_manifest_that_is_in_parts(tmp_path):
    ws = OwnBenchmark(tmp_path, {f"{number}.txt": b"A." for number in range(60)}, [{"from": "*.txt"}])
    ws.set("max_file_bytes", 20_000)
    commit_with_dvc(build(ws))
    assert (ws.fixtures / "provenance/manifest.json.parts").is_dir()
    part = next((ws.fixtures / "provenance/manifest.json.parts").iterdir())
    md5 = hashlib.md5(part.read_bytes()).hexdigest()
    shutil.rmtree(ws.root / "data")
    assert diff(ws) == FROM_DVC
    (ws.root / ".dvc/cache/files/md5" / md5[:2] / md5[2:]).unlink()
    assert "DVC has no build of it" in ws("diff", "../old", "HEAD").err


def test_the_tarball_that_release_compares_with_is_dvcs_and_never_the_one_on_disk(tmp_path, monkeypatch, capsys):
    ws = copy_of(stored, tmp_path, monkeypatch)
    ws("publish")
    commit_with_dvc(ws, ["publish"])
    here = workspace.Workspace(ws.root)
    digest = hashlib.sha256((ws.fixtures / "manifest.json").read_bytes()).hexdigest()
    for revision, is_built_again in [("HEAD~1", True), ("HEAD", False)]:
        assert tagged_release(here, Tag(revision, digest), "1.0.0").data.manifest == ws.manifest
        assert ("building it from the tag" in capsys.readouterr().err) == is_built_again


def test_a_revision_with_a_patch_is_taken_from_dvc_until_the_patch_changes(released):
    declare(released, "quiz", {"t.jsonl": put("0/input", "Another question?")})
    released.set("version", "2.0.0")
    released.build_and_commit()
    assert "DVC has no build" not in released("diff", "v1.0.0", "HEAD").err
    [patch] = (released.root / "patches/quiz").iterdir()
    patch.write_text(patch.read_text().replace("Another", "A third"))
    released.commit()
    assert "DVC has no build" in released("diff", "v1.0.0", "HEAD").err
