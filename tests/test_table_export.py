import json

import pytest
from benchpin.readers.cards import front_matter
from benchpin.runtime import get_scenario, list_scenarios
from benchpin.workspace.create import write_repository
from support.tables import load_unchanged
from support.workspace import assert_error, snapshot

AWKWARD = [
    {"id": "2026-01-05", "question": "2026-01-05T10:00:00", "answer": "2026-01-05", "n": 2**63},
    {"id": "007", "question": "null", "answer": {"fee": 0.1 + 0.2}, "n": 1.0},
]
DATES = [{"id": "2026-01-05", "question": "2026-01-05", "answer": "2026-01-06"}]
CHAT = [{"id": 1, "messages": [{"role": "user", "content": "Hello."}], "answer": 5}]


def test_datasets_and_inspect_load_every_value_unchanged(ws, tmp_path, monkeypatch):
    tables = {"awkward": AWKWARD, "dates": DATES, "chat": CHAT}
    write_repository(
        tmp_path / "up", {"v1": {f"{name}.json": json.dumps(rows).encode() for name, rows in tables.items()}}
    )
    for name in tables:
        ws("add", "../up", "--name", name, "--path", f"{name}.json", "--license", "MIT", "--answer-is", "whole")
    ws.make()
    ws("export", "table", tmp_path / "out")
    rows = load_unchanged(tmp_path / "out")
    monkeypatch.setenv("EVAL_DATA_ROOT", str(ws.fixtures))
    assert {name: repr(json.loads(row["metadata"]["record"])) for name, row in rows.items()} == {
        name: repr(get_scenario(name).record) for name in list_scenarios()
    }
    assert (rows["chat__1"]["input"], rows["dates__2026_01_05"]["target"]) == (CHAT[0]["messages"], "2026-01-06")
    card = (tmp_path / "out/README.md").read_text()
    assert "license:\n- mit" in card and ws.params["sources"]["tau2"]["commit"] in card


def test_it_replaces_its_own_export_and_no_other_folder(ws, tmp_path):
    ws("export", "table", tmp_path / "out")
    ws.keep_only("tau2_retail")
    ws.make()
    ws("export", "table", tmp_path / "out")
    assert {name.partition("/")[0] for name in snapshot(tmp_path / "out") if "/" in name} == {"tau2_retail"}
    assert_error(ws("export", "table", "extensions", code=2), "no earlier export")


@pytest.mark.parametrize(
    ("stated", "on_the_hub"),
    [
        ("MIT", "mit"),
        ("ODC-By-1.0", "odc-by"),
        ("ODbL-1.0", "odbl"),
        ("GPL-3.0-or-later", "gpl-3.0"),
        ("LGPL-2.1-only", "lgpl-2.1"),
        ("CC-BY-SA-2.0", "other"),
        ("MIT OR Apache-2.0", "other"),
        ("LicenseRef-Mine", "other"),
    ],
)
def test_the_card_names_a_licence_by_an_id_that_the_hub_takes(own, tmp_path, stated, on_the_hub):
    ws = own({"t.json": AWKWARD}, file="t.json", input="question", expected="answer")
    ws.set("sources.up.license", stated)
    ws.make()
    ws("export", "table", tmp_path / "out")
    card = front_matter((tmp_path / "out/README.md").read_bytes())
    assert card["license"] == [on_the_hub] and ("license_name" in card) == (on_the_hub == "other")
    if on_the_hub == "other":
        assert card["license_name"] == stated.lower().replace(" ", "-")
        assert stated in (tmp_path / "out" / card["license_link"]).read_text()
