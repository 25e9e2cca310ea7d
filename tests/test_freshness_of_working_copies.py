"""How much of a workspace's `data/fixtures` `diff` takes for up to date."""

import shutil

import pytest
from support.diffs import cases, put
from support.released import FORMAT_1, FORMAT_2, released_workspace
from support.tiny import (
    OTHER_BENCHPIN,
    RECIPE,
    appending,
    build,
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

NO_RECORD = deleting(RECORD)
OTHER_OUTSIDE_CODE = appending("../library/tiny_phrases.py")

# With a blank line added to a fixture, the folder is compared in full only while its manifest is believed.
BLANK_LINE = appending("data/fixtures/d/t.json", "\n")
BELIEVED = ""
DROPPED = "does not say which version of the runtime"
MANIFESTS = {
    "as built": (plain, nothing(), BELIEVED),
    "as built, with code": (with_code, nothing(), BELIEVED),
    "fetched without its build's record": (plain, NO_RECORD, BELIEVED),
    "after an extension that it does not use": (plain, writing("extensions/other.py", ""), BELIEVED),
    "deleted": (plain, deleting(MANIFEST), DROPPED),
    "another benchpin's": (plain, OTHER_BUILDER, DROPPED),
    "of other code": (with_code, in_the_manifest("domains.d.code.0.sha256", "0" * 64), DROPPED),
    "of other files": (plain, in_the_manifest("files", {}), DROPPED),
    "of another version": (plain, setting("version", "9.0.0"), DROPPED),
}
VERDICTS = {
    "with no manifest": (deleting(MANIFEST), ("none", True, [])),
    "with another benchpin's manifest": (OTHER_BUILDER, ("none", True, [])),
    "built again after its recipe": (in_turn(NEW_RECIPE, running("build")), ("major", False, [])),
    "with a domain that is not built": (setting("domains.e", RECIPE), ("none", None, ["e"])),
    "with an edited task, and no manifest": (
        in_turn(deleting(MANIFEST), replacing("data/fixtures/d/t.json", "Why?", "How?")),
        ("major", False, []),
    ),
}
REFUSED = {
    "its pin": (plain, setting("sources.up.commit", "1" * 40), "out of date"),
    "its recipe": (plain, NEW_RECIPE, "out of date"),
    "the size limit": (plain, setting("max_file_bytes", 70_000), "out of date"),
    "its extension": (with_code, appending("extensions/mine.py"), "out of date"),
    "its lock, which is gone": (plain, NO_LOCK, "benchpin upgrade"),
    "a file in extensions/ that no release names": (with_code, appending("extensions/README.md"), "out of date"),
    "outside code": (with_code, OTHER_OUTSIDE_CODE, "builder.lock"),
    "the pin of benchpin": (plain, pinning("benchpin", OTHER_BENCHPIN), "builder.lock"),
    "its build's record": (plain, writing(RECORD, "{}"), "out of date"),
    "the URL of its source": (plain, setting("sources.up.url", "../elsewhere"), "out of date"),
    "its recipe, with no record": (plain, in_turn(NO_RECORD, NEW_RECIPE), "has not been built"),
    "its pin, with no record": (plain, in_turn(NO_RECORD, setting("sources.up.commit", "1" * 40)), "not been built"),
    "the size limit, with no record": (plain, in_turn(NO_RECORD, setting("max_file_bytes", 70_000)), "not been built"),
    "its builder, with no record": (plain, in_turn(NO_RECORD, OTHER_BUILDER), "has not been built"),
    "its manifest, with no record": (plain, in_turn(NO_RECORD, deleting(MANIFEST)), "has not been built"),
    "the pin of benchpin, with no record": (plain, in_turn(NO_RECORD, pinning("benchpin", OTHER_BENCHPIN)), "pins"),
}


@pytest.mark.parametrize(("make", "change", "words"), **cases(REFUSED))
def test_a_build_is_not_compared_after_a_change_to(tmp_path, monkeypatch, make, change, words):
    ws = copy_of(make, tmp_path, monkeypatch)
    change(ws)
    assert_error(ws("diff", "../old", "data/fixtures", code=2), words)


@pytest.mark.parametrize(("make", "change", "caveat"), **cases(MANIFESTS))
def test_whether_the_manifest_is_believed(tmp_path, monkeypatch, make, change, caveat):
    ws = copy_of(make, tmp_path, monkeypatch)
    in_turn(BLANK_LINE, change)(ws)
    told = ws("diff", "../old", "data/fixtures", "--json").json
    assert (told["bump"], told["scores_compare"]) == ("none", None if caveat else True)
    assert caveat in "".join(told["caveats"])


@pytest.mark.parametrize(("change", "expected"), **cases(VERDICTS))
def test_the_builds_are_compared_where_the_manifest_is_stale(tmp_path, monkeypatch, change, expected):
    ws = copy_of(plain, tmp_path, monkeypatch)
    change(ws)
    told = ws("diff", "../old", "data/fixtures", "--json").json
    assert (told["bump"], told["scores_compare"], told["not_compared"]) == expected


def test_a_reworded_acceptance_is_a_patch_before_the_manifest_is_written_again(own, tmp_path):
    ws = own({"t.json": [{"id": "a", "q": ""}]}, file="t.json", input="q")
    ws.set("accepted.d", [{"rule": "empty-input", "reason": "One reason."}])
    build(ws)
    ws.retype("One reason.", "Another reason.")
    assert ws("diff", "../old", "data/fixtures", "--json").json["package"] == ["the known issues changed"]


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
def test_an_earlier_benchpins_build_is_not_taken_for_fresh(released, tmp_path):
    old = released_workspace(released, tmp_path / "ws")
    assert_error(old("diff", old.tarball, old.fixtures, code=2), "benchpin upgrade")
