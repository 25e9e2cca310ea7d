"""Whatever is edited in a fixture comes back from the wheel."""

import json
import random
import shutil
import sys

import pytest
from benchpin.formats.manifest import Patch
from benchpin.formats.names import GENERATED
from benchpin.patches.applying import patched
from benchpin.readers.values import walk
from benchpin.runtime.places import same
from benchpin.steps import File
from benchpin.upkeep.patching.file_patches import JsonDifferences, text_patches
from hypothesis import given, settings
from hypothesis import strategies as st
from support.patching import REASON, fresh_copy
from support.workspace import changed, run, snapshot

BLANK = Patch(reason=REASON, file="a.json")
ODD_TEXT = ["", " é界\u2028", '"\\/~0\n', "\ud800", " ${x} <b>"]
FROM_THE_WHEEL = """
import json, sys, eval_fixtures as fixtures
def content(name):
    is_json = name.endswith((".json", ".jsonl"))
    return fixtures.load_data(name) if is_json else (fixtures.get_eval_data_root() / name).read_bytes().decode()
print(json.dumps({name: content(name) for name in sys.argv[1:]}))
"""


def edit_a_value(document, chance):
    """Changes, removes or adds one value at any depth."""
    place, leaf = chance.choice(list(walk(document)))
    *parents, key = place
    for step in parents:
        document = document[step]
    kind = chance.random()
    if kind < 0.15:
        del document[key]
    elif kind < 0.3 and isinstance(document, list):
        document.insert(key, leaf)
    elif kind < 0.3:
        document["new/~key"] = {"a": [chance.choice(ODD_TEXT)]}
    elif isinstance(leaf, str):
        document[key] = f"{leaf}x{chance.choice(ODD_TEXT)}"
    else:
        document[key] = {bool: not leaf, int: 7 + len(place), float: 0.125}.get(type(leaf), "x")


def edit_a_line(data, chance):
    lines = data.decode().splitlines(keepends=True)
    at = chance.randrange(len(lines))
    lines[at : at + 1] = chance.choice([[], ["# é\n", lines[at]], [lines[at].replace("\n", " more\n")]])
    return ("".join(lines) or "\n").encode()


def content_of(name, data):
    if name.endswith(".jsonl"):
        return [json.loads(line) for line in data.splitlines()]
    return json.loads(data) if name.endswith(".json") else data.decode()


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 6))])
def test_an_edit_of_every_fixture_comes_back_from_the_wheel(ws, tmp_path, seed):
    """An edit may break a schema. That must be refused with nothing written, and then another is tried."""
    chance = random.Random(seed)
    ws.set("max_file_bytes", 100_000)
    wanted = {}
    for domain in ws.params["domains"]:
        copy = fresh_copy(ws, domain)
        for name, data in snapshot(copy).items():
            for _ in range(0 if name in GENERATED else 30):
                is_json = name.endswith((".json", ".jsonl"))
                edited = changed(name, data, lambda value: edit_a_value(value, chance)) if is_json else None
                (copy / name).write_bytes(edited or edit_a_line(data, chance))
                before = snapshot(ws.root / "patches")
                outcome = ws("patch", domain, copy, "--reason", REASON, "--json", code=None)
                if outcome.code == 0 and outcome.json["patches"]:
                    wanted[f"{domain}/{name}"] = content_of(name, (copy / name).read_bytes())
                    break
                assert outcome.code in (0, 2) and snapshot(ws.root / "patches") == before, outcome.err
                assert "do not give this file together" not in outcome.err
                (copy / name).write_bytes(data)
    fixtures = [name for name in ws.manifest["files"] if name.partition("/")[0] in ws.params["domains"]]
    assert wanted.keys() == {name for name in fixtures if not name.endswith(GENERATED)}

    ws("build")
    errors = [each for each in ws("audit", "--json", code=None).json["findings"] if each["severity"] == "error"]
    for domain in ws.params["domains"]:
        rules = sorted({each["rule"] for each in errors if each["domain"] == domain})
        ws.set(f"accepted.{domain}", [{"rule": rule, "reason": "The test broke it."} for rule in rules])
    ws.make()
    ws("verify", "--strict", ws.wheel)
    shutil.unpack_archive(ws.wheel, tmp_path / "site", "zip")
    got = run(sys.executable, "-Sc", FROM_THE_WHEEL, *wanted, cwd=tmp_path / "site").json
    assert [name for name in wanted if not same(got[name], wanted[name])] == []


def applied_once_and_again(name, text, patches):
    by_name = {str(number): patch for number, patch in enumerate(patches)}
    data, names, _ = patched(File(name, text.encode(), name), by_name)
    assert names == list(by_name) and patched(File(name, data, name), by_name) == (data, [], [])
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
