"""A stage knows all that went into it, and nothing is published that a harness or `verify` would refuse."""

import shutil

import pytest
from benchpin.readers import limits
from benchpin.runtime import get_scenario, resolve_shared_state
from support.workspace import assert_error

TASKS = {"t.json": [{"id": "a", "goal": "You want a refund."}]}
MODEL = "from pydantic import BaseModel\nclass Task(BaseModel):\n    id: str\n    goal: str\n    mood: str = 'calm'\n"
MATERIALIZED = [{"from": "t.json", "steps": [{"materialize": {"model": "moods:Task"}}]}]


@pytest.mark.parametrize("under_dvc", [False, pytest.param(True, marks=pytest.mark.slow)])
@pytest.mark.parametrize("is_linked", [False, True])
def test_an_edited_extension_is_built_again(own, tmp_path, is_linked, under_dvc):
    ws = own(TASKS, MATERIALIZED, file="t.json", goal="goal")
    home = tmp_path / "library" if is_linked else ws.root / "extensions/moods"
    home.mkdir()
    (home / "__init__.py").write_text(MODEL)
    if is_linked:
        (ws.root / "extensions/moods").symlink_to(home)
    build = ws.repro if under_dvc else ws.make
    build()
    (home / "__init__.py").write_text(MODEL.replace("calm", "glum"))
    for stage in ("audit", "scaffold", "document", "report", "publish"):
        assert_error(ws(stage, code=2), "out of date", "dvc repro")
    if is_linked:  # DVC does not follow the link.
        assert_error(ws("publish", code=2), "benchpin upgrade")
        ws("upgrade")
    build()
    assert get_scenario("d__a").record["mood"] == "glum"


def test_moving_a_pin_touches_only_the_domains_that_read_it(ws):
    before = ws("fingerprint", "--json").json["fingerprints"]
    ws.upstream("eva", {"unrelated": b""})
    moved = ws("fingerprint", "--json").json["fingerprints"].items() - before.items()
    assert sorted(dict(moved)) == ["build/eva_airline", "pull/eva_airline"]


def test_tables_as_files_and_a_suffix_in_capitals_work_in_a_harness(own):
    upstream = {"T.JSONL": b'{"id": "a", "goal": "Hello."}\n', "db/users.json": {"u": 1}, "db/orders.json": []}
    mappings = [{"from": "T.JSONL"}, {"from": "db/*.json", "to": "db/"}]
    own(upstream, mappings, file="T.JSONL", goal="goal", db="db.json").make()
    scenario, state = get_scenario("d__a"), {}
    scenario.setup_shared_state(state, "agent")
    assert (scenario.record["goal"], resolve_shared_state(state)["db"]) == (
        "Hello.",
        {"orders": [], "users": {"u": 1}},
    )


def test_a_scenario_that_a_harness_could_not_use_is_not_published(own, monkeypatch, tmp_path):
    (tmp_path / "site/bad-1.dist-info").mkdir(parents=True)
    (tmp_path / "site/bad-1.dist-info/METADATA").write_text("Metadata-Version: 2.1\nName: bad\nVersion: 1\n")
    (tmp_path / "site/bad-1.dist-info/entry_points.txt").write_text("[benchpin.families]\nbad = bad_family:Bad\n")
    (tmp_path / "site/bad_family.py").write_text("""
from benchpin.families import generic, index
class Bad(generic.Generic):
    name = "bad"
    def index(self, *arguments):
        made = super().index(*arguments)
        made.scenarios[0].seeds = {"agent": index.Seed(file="absent.json")}
        return made
""")
    monkeypatch.syspath_prepend(tmp_path / "site")
    ws = own(TASKS, file="t.json", goal="goal")
    ws.set("domains.d.family", "bad")
    for stage in ("pull", "build", "audit", "scaffold", "document"):
        ws(stage)
    assert ws.manifest["domains"]["d"]["code"][0]["package"] == "bad 1"
    assert_error(ws("publish", code=1), "could not use the scenario d__a", "absent.json")
    assert not ws.dist.exists()


@pytest.mark.parametrize(("limit", "value"), [("MEMBER_BYTES", 50_000), ("RELEASE_BYTES", 200_000), ("MEMBERS", 40)])
def test_what_verify_would_refuse_is_not_published(ws, monkeypatch, limit, value):
    shutil.rmtree(ws.dist)
    monkeypatch.setattr(limits, limit, value)
    assert_error(ws("publish", code=1), f"over the limit of {value:,}")
    assert not ws.dist.exists()


def test_no_other_bytes_stay_under_a_released_versions_name(own):
    ws = own(TASKS, file="t.json", goal="goal")
    ws.make()
    ws.commit()
    old_name, tag = ws.tarball, f"manifest-sha256: {'0' * 64}"
    ws.run("git", "tag", "--annotate", "eval-fixtures@v1.0.0", "--message", tag)
    assert_error(ws("publish", code=1), "already released with other bytes", "benchpin bump")
    assert not old_name.exists()
