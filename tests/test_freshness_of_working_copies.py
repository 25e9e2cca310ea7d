"""How much of a workspace's `data/fixtures` `diff` takes for up to date."""

import shutil

import pytest
from support.diffs import cases, put
from support.released import FORMAT_1, FORMAT_2, released_workspace
from support.tiny import (
    OTHER_BENCHPIN,
    RECIPE,
    appending,
    copy_of,
    deleting,
    in_turn,
    nothing,
    pinning,
    plain,
    replacing,
    running,
    setting,
    with_code,
    writing,
)
from support.workspace import assert_error, edit_json

MANIFEST, RECORD = "data/fixtures/manifest.json", "data/receipts/d.json"
NEW_RECIPE = setting("domains.d.scenarios.max_duration", 60)
NO_LOCK = deleting("builder.lock")


def in_the_manifest(path, value):
    return lambda ws: edit_json(ws.root / MANIFEST, put(path, value))


OTHER_BUILDER = in_the_manifest("builder_sha256", "0" * 64)

# The manifest on disk is given a known issue that no build has. So a patch shows that the manifest was believed.
ISSUE = {"rule": "r", "domain": "d", "scenario": None, "file": "f", "message": "", "reason": "", "severity": "error"}
AS_IT_IS = ("patch", True, [])
AS_IT_IS_BUT_IN_DOUBT = ("patch", None, [])
FROM_ITS_BUILDS = ("none", True, [])

TAKEN = {
    "as built": (plain, nothing(), AS_IT_IS),
    "as built, with code": (with_code, nothing(), AS_IT_IS),
    "with no lock": (plain, NO_LOCK, AS_IT_IS),
    "fetched without its build's record": (plain, deleting(RECORD), AS_IT_IS),
    "after an extension that it does not use": (plain, writing("extensions/other.py", ""), AS_IT_IS),
    "by another benchpin, with no lock": (plain, in_turn(OTHER_BUILDER, NO_LOCK), AS_IT_IS_BUT_IN_DOUBT),
    "by other outside code, with no lock": (
        with_code,
        in_turn(appending("../library/tiny_phrases.py"), NO_LOCK),
        AS_IT_IS_BUT_IN_DOUBT,
    ),
    "with no manifest": (plain, deleting(MANIFEST), FROM_ITS_BUILDS),
    "with another benchpin's manifest": (plain, OTHER_BUILDER, FROM_ITS_BUILDS),
    "with a manifest of other code": (
        with_code,
        in_the_manifest("domains.d.code.0.sha256", "0" * 64),
        FROM_ITS_BUILDS,
    ),
    "with a manifest of other files": (plain, in_the_manifest("files", {}), FROM_ITS_BUILDS),
    "built again after its recipe": (plain, in_turn(NEW_RECIPE, running("build")), ("major", False, [])),
    "with a domain that is not built": (plain, setting("domains.e", RECIPE), ("none", None, ["e"])),
    "edited, with no manifest to say which code scores it": (
        plain,
        in_turn(deleting(MANIFEST), appending("data/fixtures/d/t.json", "\n")),
        ("none", None, []),
    ),
    "with an edited task, and no manifest": (
        plain,
        in_turn(deleting(MANIFEST), replacing("data/fixtures/d/t.json", "Why?", "How?")),
        ("major", False, []),
    ),
}
REFUSED = {
    "its pin": (plain, setting("sources.up.commit", "1" * 40), "out of date"),
    "its recipe": (plain, NEW_RECIPE, "out of date"),
    "the size limit": (plain, setting("max_file_bytes", 70_000), "out of date"),
    "its extension": (with_code, appending("extensions/mine.py"), "out of date"),
    "its extension, with no lock": (with_code, in_turn(appending("extensions/mine.py"), NO_LOCK), "out of date"),
    "a file in extensions/ that no release names": (with_code, appending("extensions/README.md"), "out of date"),
    "outside code": (with_code, appending("../library/tiny_phrases.py"), "builder.lock"),
    "the pin of benchpin": (plain, pinning("benchpin", OTHER_BENCHPIN), "builder.lock"),
    "its build's record": (plain, writing(RECORD, "{}"), "out of date"),
}


@pytest.mark.parametrize(("make", "change", "words"), **cases(REFUSED))
def test_a_build_is_not_compared_after_a_change_to(tmp_path, monkeypatch, make, change, words):
    ws = copy_of(make, tmp_path, monkeypatch)
    change(ws)
    assert_error(ws("diff", "../old", "data/fixtures", code=2), words)


@pytest.mark.parametrize(("make", "change", "expected"), **cases(TAKEN))
def test_how_the_folder_is_taken(tmp_path, monkeypatch, make, change, expected):
    ws = copy_of(make, tmp_path, monkeypatch)
    in_turn(in_the_manifest("known_issues", [ISSUE]), change)(ws)
    told = ws("diff", "../old", "data/fixtures", "--json").json
    assert (told["bump"], told["scores_compare"], told["not_compared"]) == expected


def test_a_stale_domain_is_told_from_an_unbuilt_one(tmp_path, monkeypatch):
    ws = copy_of(plain, tmp_path, monkeypatch)
    in_turn(setting("domains.e", RECIPE), running("pull", "build"), setting("domains.f", RECIPE), NEW_RECIPE)(ws)
    assert ws("diff", "../old", "data/fixtures", "--json").json["caveats"] == [
        "d was not compared: in data/fixtures, it is out of date",
        "f was not compared: in data/fixtures, it has not been built",
    ]


@pytest.mark.parametrize("folder", ["data/copy", "../elsewhere/data/fixtures"])
def test_any_other_folder_is_taken_as_it_is(tmp_path, monkeypatch, folder):
    ws = copy_of(plain, tmp_path, monkeypatch)
    shutil.copytree(ws.fixtures, ws.root / folder)
    NEW_RECIPE(ws)
    assert ws("diff", "../old", folder, "--json", "--exit-code").json["scores_compare"] is True


def test_a_folder_with_no_fixtures_is_refused(tmp_path, monkeypatch):
    ws = copy_of(plain, tmp_path, monkeypatch)
    assert_error(ws("diff", "../old", "../library", code=2), "no folders of fixtures")
    assert_error(ws("diff", "../old", ".", code=2), "data/fixtures")


@pytest.mark.parametrize("released", [FORMAT_1, FORMAT_2], ids=["0.1", "0.2"])
def test_an_earlier_benchpins_build_is_compared_and_not_taken_for_fresh(released, tmp_path):
    old = released_workspace(released, tmp_path / "ws")
    told = old("diff", old.tarball, old.fixtures, "--json").json
    assert (told["bump"], told["scores_compare"]) == ("none", None) and "other code" in told["caveats"][0]
