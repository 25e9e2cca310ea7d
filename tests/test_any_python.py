"""No byte of a release depends on the Python that built it."""

import os
import sys

import pytest
from benchpin.formats.documents import is_visible
from benchpin.readers.text import same_under_any_python
from benchpin.release.scaffolds import quoted
from support.workspace import CHECKOUT, snapshot

# Of Unicode 6, 15, 16 and 17, and one that is still free. Each Python from 3.11 on knows another share of them.
NEW_CHARACTERS = "\U0001f600\U0001fa77\U0001fae9\U0001faea\U0001faff"


@pytest.mark.parametrize("char", NEW_CHARACTERS)
def test_a_character_is_written_alike_whether_this_python_knows_it_or_not(char):
    assert quoted(char) == f'"{char}"'
    escape = ascii(char)
    assert same_under_any_python(f"é 한 '{char}'") == same_under_any_python(f"é 한 {escape}") == f"é 한 {escape}"


def test_what_cannot_be_seen_is_still_escaped():
    assert quoted("a\u202e\u200b\xa0\ud800\ue000") == '"a\\u202e\\u200b\\xa0\\ud800\\ue000"'
    assert [code for code in range(0x110000) if chr(code).isprintable() and not is_visible(chr(code))] == []


def test_another_python_builds_the_same_release_and_proves_ours(own):
    other = os.environ.get("BENCHPIN_TEST_OTHER_PYTHON")
    if not other:
        pytest.skip("BENCHPIN_TEST_OTHER_PYTHON names no other Python with benchpin's dependencies")
    table = f"Title {NEW_CHARACTERS}\nid,goal\n{NEW_CHARACTERS},Say {NEW_CHARACTERS}.\n".encode()
    mappings = [{"from": "t.csv", "steps": ["csv"]}, {"from": "*.md"}]
    ws = own({"t.csv": table} | {f"{char}.md": b"A" for char in NEW_CHARACTERS}, mappings, file="t.jsonl", goal="goal")
    ws.make()
    ours, env = snapshot(ws.root / "data"), {"PYTHONPATH": CHECKOUT / "pipeline"}
    assert ws.run(other, "-c", "import sys; print(sys.version_info.minor)").out != f"{sys.version_info.minor}\n"
    assert ws.run(other, "-m", "benchpin", "verify", ws.wheel, "--json", env=env).json["unproven"] == []
    for stage in ("pull", "build", "audit", "scaffold", "document", "report"):
        ws.run(other, "-m", "benchpin", stage, env=env)
    assert snapshot(ws.root / "data") == ours
