"""Whatever is edited in a fixture comes back from the wheel."""

import difflib
import json
import shutil
import sys

import pytest
from benchpin.formats.manifest import Patch
from benchpin.formats.names import GENERATED
from benchpin.patches.applying import patched
from benchpin.patches.context import text_patches
from benchpin.runtime.places import same
from benchpin.steps import File
from benchpin.upkeep.patching.file_patches import JsonDifferences
from hypothesis import given, settings
from hypothesis import strategies as st
from support.patching import REASON, make_despite_the_audit, patch_every_fixture
from support.workspace import run

BLANK = Patch(reason=REASON, file="a.json")
FROM_THE_WHEEL = """
import json, sys, eval_fixtures as fixtures
def content(name):
    is_json = name.endswith((".json", ".jsonl"))
    return fixtures.load_data(name) if is_json else (fixtures.get_eval_data_root() / name).read_bytes().decode()
print(json.dumps({name: content(name) for name in sys.argv[1:]}))
"""


def content_of(name, data):
    if name.endswith(".jsonl"):
        return [json.loads(line) for line in data.splitlines()]
    return json.loads(data) if name.endswith(".json") else data.decode()


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 6))])
def test_an_edit_of_every_fixture_comes_back_from_the_wheel(ws, tmp_path, seed):
    edited = patch_every_fixture(ws, seed)
    wanted = {name: content_of(name, data) for name, data in edited.items()}
    fixtures = [name for name in ws.manifest["files"] if name.partition("/")[0] in ws.params["domains"]]
    assert wanted.keys() >= {name for name in fixtures if not name.endswith(GENERATED) and "/prompts/" not in name}
    make_despite_the_audit(ws)
    ws("verify", "--strict", ws.wheel)
    shutil.unpack_archive(ws.wheel, tmp_path / "site", "zip")
    got = run(sys.executable, "-Sc", FROM_THE_WHEEL, *wanted, cwd=tmp_path / "site").json
    assert [name for name in wanted if not same(got[name], wanted[name])] == []


def applied_once_and_again(name, text, patches):
    by_name = {str(number): patch for number, patch in enumerate(patches)}
    data, names, *_ = patched(File(name, text.encode(), name), by_name)
    assert names == list(by_name) and patched(File(name, data, name), by_name) == (data, [], [], {})
    return data.decode()


LEAVES = st.sampled_from([None, True, 1, 2.5, "a b", "a c", ""])
KEYS = st.sampled_from(["id", "x_id", "0", "-", "", "a/~"])
VALUES = st.recursive(LEAVES, lambda inner: st.lists(inner, max_size=4) | st.dictionaries(KEYS, inner), max_leaves=10)
LINES = st.lists(st.sampled_from(["a", "b", "", "-c", "@@"]), max_size=8)


@settings(max_examples=500)
@given(old=VALUES, new=VALUES)
def test_the_patches_between_any_two_values_give_the_second_and_then_count_as_taken(old, new):
    if patches := JsonDifferences(BLANK, "", set(), None, {}).patches(old, new):
        old = json.loads(applied_once_and_again("a.json", json.dumps(old), patches))
    assert same(old, new)


@settings(max_examples=500)
@given(old=LINES, new=LINES)
def test_so_does_the_patch_between_any_two_texts(old, new):
    text = "".join(f"{line}\n" for line in ["Title", *old])
    if patches := text_patches(BLANK, ["Title", *old], ["Title", *new]):
        text = applied_once_and_again("a.md", text, patches)
    assert text.splitlines() == ["Title", *new]


@given(old=LINES, new=LINES)
def test_the_patch_of_a_text_is_a_unified_diff(old, new):
    for patch in text_patches(BLANK, old, new):
        assert patch.diff in [list(difflib.unified_diff(old, new, n=n, lineterm=""))[2:] for n in range(17)]
