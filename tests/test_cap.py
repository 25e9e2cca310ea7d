import json

import pytest
from benchpin.build.cap import shard
from benchpin.build.data_root import DataRoot
from benchpin.formats.packing import in_parts
from benchpin.runtime import FixtureError, get_scenario, list_scenarios, load_db_artifact
from benchpin.runtime.store import Store
from hypothesis import given
from hypothesis import strategies as st
from support.nemo import load_as_nemo_does, make_nemo
from support.strategies import json_values
from support.workspace import TAU2, assert_error, benchpin, snapshot, upstream_files

DB = f"{TAU2}/airline/db.json"


@given(st.dictionaries(st.from_regex(r"[a-z][a-z0-9_.]{0,8}", fullmatch=True), json_values, min_size=1))
def test_shards_load_as_the_db(db):
    loaded = DataRoot(shard("d/db.json", db, "f")).load_db("d/db")
    assert json.dumps(loaded) == json.dumps(dict(sorted(db.items(), key=lambda table: f"{table[0]}.json")))


@given(st.text(min_size=1).map(str.encode), st.integers(1, 20))
def test_parts_fit_the_cap_and_join_to_the_file(data, cap):
    parts = in_parts("d/f.json", data, cap)
    assert max(map(len, parts.values())) <= cap and DataRoot(parts).read("d/f.json") == data


@pytest.fixture
def split(ws, monkeypatch):
    """A release in which a table, a voice file, a data set and the manifest are each over the cap."""

    def more_rows(rows):
        rows += [{**rows[0], "id": f"n{number}"} for number in range(60)]

    def more_voices(voice):
        voice["configs"] |= {f"unused{number}": {"configs": {}} for number in range(1000)}

    ws.upstream("tau2", {f"{TAU2}/retail/tasks_voice.json": more_voices})
    ws.upstream("eva_bench", {"data/itsm.jsonl": more_rows})
    ws.set("max_file_bytes", 25_000)
    ws.set("domains.eva_medical_hr", None)
    ws.make()
    monkeypatch.setenv("EVAL_DATA_ROOT", str(ws.fixtures))
    return ws


def test_oversized_files_are_split_and_the_runtime_joins_them(split):
    files = snapshot(split.fixtures)
    in_parts = {name.partition(".parts/")[0] for name in files if ".parts/" in name}
    assert in_parts >= {"tau2_airline/db.json", "eva_itsm/eva_itsm_dataset.jsonl", "provenance/manifest.json"}
    assert max(map(len, files.values())) <= 25_000
    assert json.dumps(load_db_artifact("tau2_airline/db")) == json.dumps(json.loads(upstream_files("tau2")[DB]))
    assert len(list_scenarios("eva_itsm")) == 63
    assert get_scenario("eva_itsm__n59").expected_scenario_db["_current_date"] == "2026-03-10"
    assert all(split("verify", path, "--json").json["ok"] for path in (split.tarball, split.wheel, split.fixtures))


def test_a_loader_that_knows_only_nemos_layout_fails_on_parts(split, tmp_path):
    with pytest.raises(FileNotFoundError):
        load_as_nemo_does(split.fixtures, "tau2_airline/db")
    nemo = make_nemo(tmp_path / "nemo")
    before = snapshot(nemo)
    assert_error(split("export", "nemo", nemo, code=2), "tau2_airline/db.json", "in parts")
    assert snapshot(nemo) == before


def test_a_lost_part_shows_even_without_a_manifest(split):
    (split.fixtures / "manifest.json").unlink()
    max((split.fixtures / "tau2_airline/db.json.parts").iterdir()).unlink()
    with pytest.raises(FixtureError, match="missing or stray part"):
        load_db_artifact("tau2_airline/db")


def test_one_record_over_the_cap_is_named(ws):
    ws.upstream("tau2", {DB: lambda db: db["users"]["sample_user_0007"].update(notes=["x" * 100] * 1100)})
    ws("pull")
    assert_error(ws("build", "tau2_airline", code=2), "tau2_airline/db.json", "/users/sample_user_0007", "100,000")


def test_shard_clears_its_own_stale_shards_and_deletes_the_source(tmp_path):
    (tmp_path / "db").mkdir()
    for name, text in {"db.json": '{"b": {}, "old": []}', "db/a.json.dvc": "kept"}.items():
        (tmp_path / name).write_text(text)
    benchpin("shard", tmp_path / "db.json", "--keep-source")
    assert (tmp_path / "db.json").exists()
    (tmp_path / "db.json").write_text('{"b": {"x": 1.0}, "a": []}')
    benchpin("shard", tmp_path / "db.json")
    (tmp_path / "db/.benchpin-written").unlink()
    assert snapshot(tmp_path) == {"db/a.json": b"[]\n", "db/a.json.dvc": b"kept", "db/b.json": b'{\n  "x": 1.0\n}\n'}


@pytest.mark.parametrize(
    ("text", "word"),
    [
        (json.dumps({"small": {}, "big": ["x" * 2000]}), "'big'"),
        ("[1]", "not an object"),
        ("{}", "no tables"),
        ('{"../up": {}}', "'../up'"),
        ('{"": {}}', "cannot name a file"),
        ('{"a": {}, "A": {}}', "only by case"),
    ],
)
def test_shard_refuses_with_nothing_changed(tmp_path, text, word):
    (tmp_path / "db").mkdir()
    (tmp_path / "db/old.json").write_text("{}")
    (tmp_path / "db.json").write_text(text)
    before = snapshot(tmp_path)
    assert_error(benchpin("shard", tmp_path / "db.json", "--max-bytes", "1kB", code=2), "db.json", word)
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize(
    "data",
    [
        b'{"a": 1, "a": 2}',
        b"[-0, -0.0, 1e400, 0.1, 1E2]",
        b"1" * 40,
        b"\xef\xbb\xbf{}",
        b"NaN",
        b'"\\ud800"',
        b"[1,]",
        b'"\xff"',
    ],
)
def test_a_data_root_in_memory_reads_json_as_the_runtime_does(data, tmp_path):
    def outcome(store):
        try:
            return repr(store.load("f.json"))
        except FixtureError as error:
            return str(error)

    (tmp_path / "f.json").write_bytes(data)
    assert outcome(DataRoot({"f.json": data}, tmp_path)) == outcome(Store(tmp_path))


@pytest.mark.parametrize("parts", [7, None, [["a"]]])
def test_a_manifest_whose_list_of_parts_is_damaged_fails(ws, parts):
    (ws.fixtures / "manifest.json").write_text(json.dumps({"format_version": 4, "sha256": "", "parts": parts}))
    assert "missing or altered part" in ws("verify", ws.fixtures, code=1).err
