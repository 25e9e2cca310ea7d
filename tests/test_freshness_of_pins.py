"""What `builder.lock` lets run, and when its pins move. test_builder_lock.py does so with other benchpins and DVC."""

import pytest
from support.diffs import cases
from support.tiny import (
    OTHER_BENCHPIN,
    OUTSIDE_PIN,
    RECIPE,
    appending,
    copy_of,
    deleting,
    in_turn,
    nothing,
    pinning,
    pinning_a_folder,
    pins,
    setting,
    with_code,
    writing,
)
from support.workspace import assert_error

LOCK = "builder.lock"
EDIT_OUTSIDE = appending("../library/tiny_phrases.py")
EDIT_THE_FOLDER = appending("code/errors.py")


@pytest.fixture
def ws(tmp_path, monkeypatch):
    return copy_of(with_code, tmp_path, monkeypatch)


OTHER_CODE = {
    "another benchpin": (pinning("benchpin", OTHER_BENCHPIN), "pins benchpin 9.9.9 with code 000000000000,"),
    "an edited module that an extension imports": (EDIT_OUTSIDE, "pins tiny_phrases with code"),
    "a folder with another benchpin": (in_turn(pinning_a_folder(), EDIT_THE_FOLDER), "pins the folder code,"),
}


@pytest.mark.parametrize(("change", "words"), **cases(OTHER_CODE))
def test_nothing_runs_with_other_code_until_upgrade_moves_the_pin(ws, change, words):
    change(ws)
    for stage in ("fingerprint", "build", "audit"):
        assert_error(ws(stage, code=2), LOCK, words, "benchpin upgrade")
    ws("upgrade")
    ws("build")


DAMAGED = {
    "a merge's conflict": "<<<<<<< HEAD\na: [\n",
    "nothing": "",
    "a later format": "format_version: 2\ncode: {benchpin: a}\n",
    "a list": "format_version: 1\ncode: [benchpin]\n",
    "no pin of benchpin": "format_version: 1\ncode: {other: a}\n",
    "a pin that is no text": "format_version: 1\ncode: {benchpin: 1}\n",
}


@pytest.mark.parametrize("text", **cases(DAMAGED))
def test_a_damaged_lock_lets_nothing_run_and_upgrade_writes_it_anew(ws, text):
    before = pins(ws)
    writing(LOCK, text)(ws)
    assert_error(ws("pull", code=2), LOCK, "to write it anew")
    ws("upgrade")
    assert pins(ws) == before


def test_a_build_pins_the_code_that_it_is_the_first_to_use(ws):
    before = pins(ws)
    assert sorted(before) == ["benchpin", "extensions/", OUTSIDE_PIN]
    pinning(OUTSIDE_PIN, None)(ws)
    ws("build")
    assert pins(ws) == before


def test_an_edit_in_extensions_moves_its_pin_with_no_command(ws):
    before = pins(ws)
    appending("extensions/mine.py")(ws)
    ws("build")
    assert [name for name, pin in pins(ws).items() if pin != before[name]] == ["extensions/"]


def test_a_build_that_moves_no_pin_leaves_the_file_that_dvc_depends_on_alone(ws):
    appending(LOCK)(ws)
    before = (ws.root / LOCK).read_bytes()
    ws("build")
    assert (ws.root / LOCK).read_bytes() == before


def test_a_workspace_with_no_lock_builds_only_after_an_upgrade(ws):
    deleting(LOCK)(ws)
    assert_error(ws("build", code=2), LOCK, "benchpin upgrade")
    ws("upgrade")
    ws("build")


def test_a_folder_stays_pinned_while_it_holds_the_code_that_runs(ws):
    pinning_a_folder()(ws)
    for command in ("build", "upgrade"):
        ws(command)
        assert pins(ws)["benchpin"] == "folder code"


UNKNOWN_STEP = setting("domains.e", RECIPE | {"files": [{"from": "t.json", "steps": ["shout"]}]})


@pytest.mark.parametrize(("change", "is_kept"), [(nothing(), False), (UNKNOWN_STEP, True)], ids=["unused", "missing"])
def test_upgrade_drops_a_pin_only_if_no_recipe_can_need_it(ws, change, is_kept):
    in_turn(pinning("step shout", f"shout 1.0 {'0' * 64}"), change)(ws)
    ws("upgrade")
    assert ("step shout" in pins(ws)) is is_kept


def test_a_missing_plugin_is_named_by_its_pin_if_it_has_one(ws):
    UNKNOWN_STEP(ws)
    assert LOCK not in ws("pull", "e", code=2).err
    pinning("step shout", f"shout 1.0 {'0' * 64}")(ws)
    assert_error(ws("pull", "e", code=2), "install shout 1.0", LOCK)
