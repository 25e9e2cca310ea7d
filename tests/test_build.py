import json
import sys

import pytest
from benchpin.readers import limits
from benchpin.sources.git_objects import lfs_pointer
from support.forging import forged_manifest, receipt_of
from support.released import as_before_0_4
from support.workspace import STAGES, TAU2, Workspace, assert_error, run, snapshot, upstream_files

RETAIL, TELECOM = f"{TAU2}/retail", f"{TAU2}/telecom"


def load(workspace, name):
    return json.loads((workspace.fixtures / name).read_bytes())


def test_copies_are_verbatim_and_the_yaml_is_trimmed(sample):
    assert (sample.fixtures / "tau2_airline/policy.md").read_bytes() == upstream_files("tau2")[
        f"{TAU2}/airline/policy.md"
    ]
    raw = upstream_files("eva")["configs/agents/airline_agent.yaml"]
    assert (sample.fixtures / "eva_airline/airline_agent.yaml").read_bytes() == raw.replace(b".  \n", b".\n") != raw


def test_a_db_over_the_cap_is_sharded_and_no_file_is_over_it(sample):
    db = json.loads(upstream_files("tau2")[f"{TAU2}/airline/db.json"])
    assert {table: load(sample, f"tau2_airline/db/{table}.json") for table in db} == db
    assert not (sample.fixtures / "tau2_airline/db.json").exists()
    assert max(map(len, snapshot(sample.fixtures).values())) <= 100_000


def test_telecom_has_its_defaults_and_only_base_in_upstream_order(sample):
    db = load(sample, "tau2_telecom/db.json")
    assert list(db) == ["plans", "customers", "lines", "bills", "devices"]
    assert repr(db["plans"][0]["data_limit_gb"]) == "5.0"
    assert (db["lines"][0]["contract_end_date"], db["lines"][0]["device_id"]) == ("2027-03-01", None)
    assert db["customers"][0]["created_at"] == "2024-03-01T09:30:00"
    assert load(sample, "tau2_telecom/user_db.json")["surroundings"]["signal_strength"]["5G"] == "excellent"
    ids = [task["id"] for task in load(sample, "tau2_telecom/tasks.json")]
    assert ids == load(sample, "tau2_telecom/split_tasks.json")["base"][::-1]
    assert list(load(sample, "tau2_telecom/tasks_voice.json")["configs"]) == ids


def test_both_routes_give_equal_dbs_and_goals(ws, sample):
    ws.retype("eva_records: eva_bench", "eva_records: eva_2")
    ws.make()
    assert "eva_bench" in sample.manifest["sources"] and "eva_bench" not in ws.manifest["sources"]
    for domain in ("eva_itsm", "eva_medical_hr"):
        hub, git = (as_before_0_4(snapshot(each.fixtures / domain)) for each in (sample, ws))
        goals = [
            [json.loads(line)["user_goal"] for line in files.pop(f"{domain}_dataset.jsonl").splitlines()]
            for files in (hub, git)
        ]
        assert hub == git and goals[0] == goals[1]
    found = ws("diff", sample.tarball, ws.tarball, "--json").json
    assert (found["bump"], found["domains"], [pin["path"] for pin in found["pins"]]) == ("patch", {}, ["eva_bench"])


def test_hub_columns_may_be_json_text_renamed_extra_or_absent(ws, sample):
    def reshape(rows):
        for row in rows:
            row |= {"user_goal": json.dumps(row["user_goal"]), "extra": 1, "scenario_context": None}
            row["initial_scenario_db"] = json.dumps(row.pop("initial_scenario_database"))

    ws.upstream("eva_bench", {"data/itsm.jsonl": reshape})
    ws.make()
    ours, theirs = (as_before_0_4(snapshot(each.fixtures / "eva_itsm")) for each in (ws, sample))
    assert (ours["10.json"], ours["index.json"]) == (theirs["10.json"], theirs["index.json"])


def toml(old, new):
    return upstream_files("tau2")[f"{TELECOM}/db.toml"].replace(old, new)


def set_id(new):
    return lambda rows: rows[0].update(id=new)


FAULTS = {
    "missing file": ("tau2", f"{RETAIL}/policy.md", None, ["tau2:", "policy.md", "no such file"]),
    "empty file": ("tau2", f"{RETAIL}/policy.md", b"", ["policy.md", "empty"]),
    "lfs pointer": ("tau2", f"{RETAIL}/db.json", lfs_pointer(b"{}"), ["db.json", "LFS pointer"]),
    "bad utf-8": ("tau2", f"{RETAIL}/policy.md", b"one\n\xe9", ["policy.md: line 2", "UTF-8"]),
    "duplicate key": ("tau2", f"{RETAIL}/db.json", b'{"users": {"u": {}, "u": {}}}', ["/users/u", "duplicate key"]),
    "nan": ("tau2", f"{RETAIL}/db.json", b'{"users": {"u": NaN}}', ["/users/u", "NaN"]),
    "deep nesting": ("tau2", f"{RETAIL}/db.json", b"[" * 101 + b"]" * 101, ["db.json", "deeper than the limit"]),
    "yaml aliases": ("eva", "configs/agents/airline_agent.yaml", b"a: &a [*a]", ["airline_agent.yaml", "aliases"]),
    "toml nan": ("tau2", f"{TELECOM}/db.toml", toml(b"= 2.5", b"= nan"), ["db.toml", "/plans/0", "nan"]),
    "duplicate id": ("tau2", f"{RETAIL}/tasks.json", set_id("1"), ["tasks.json", "duplicate id '1'"]),
    "schema": ("tau2", f"{RETAIL}/tasks.json", lambda tasks: tasks[1].pop("user_scenario"), ["/1", "user_scenario"]),
    "split id without task": (
        "tau2",
        f"{TELECOM}/tasks.json",
        lambda tasks: tasks.pop(0),
        ["tasks.json", "sim_loose"],
    ),
    "split id without voice": (
        "tau2",
        f"{TELECOM}/tasks_voice.json",
        lambda voice: voice["configs"].popitem(),
        ["tasks_voice.json", "lacks ids of the split 'base'"],
    ),
    "duplicate dropped id": ("tau2", f"{TELECOM}/tasks.json", lambda tasks: tasks.append(tasks[1]), ["duplicate id"]),
    "duplicate voice key": (
        "tau2",
        f"{TELECOM}/tasks_voice.json",
        b'{"configs": {"a": 1, "a": 2}}',
        ["duplicate key"],
    ),
    "unknown field": ("tau2", f"{TELECOM}/db.toml", toml(b"email", b"emial"), ["/customers/0/emial", "'email'?"]),
    "date as text": ("tau2", f"{TELECOM}/db.toml", toml(b'"1990-04-01"', b"1990-04-01"), ["date_of_birth", "string"]),
    "table with slash": ("tau2", f"{TAU2}/airline/db.json", lambda db: db.update({"../x": {}}), ["'../x'", "table"]),
    "tables by case": ("tau2", f"{TAU2}/airline/db.json", lambda db: db.update(Users={}), ["differ only by case"]),
    "id that windows refuses": ("eva_bench", "data/itsm.jsonl", set_id("con"), ["itsm.jsonl", "Windows"]),
    "id with a drive": ("eva_bench", "data/itsm.jsonl", set_id("D:x"), ["itsm.jsonl", "Windows"]),
    "id with slash": ("eva_bench", "data/itsm.jsonl", set_id("a/b"), ["itsm.jsonl", "'a/b'"]),
    "id of dots": ("eva_bench", "data/itsm.jsonl", set_id(".."), ["itsm.jsonl", "'..'"]),
    "id of the index": ("eva_bench", "data/itsm.jsonl", set_id("index"), ["index.json"]),
    "ids by case": ("eva_bench", "data/medical.jsonl", set_id("a1"), ["medical.jsonl", "differ only by case"]),
    "record without seed": ("eva", "data/airline_scenarios/1.1.3.json", None, ["eva_airline/1.1.3.json", "missing"]),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_an_upstream_fault_stops_the_build_and_the_next_run_recovers(ws, sample, fault):
    source, path, change, words = FAULTS[fault]
    domain = next(name for name in ws.params["domains"] if name.split("_")[1] in path and name[:3] == source[:3])
    ws.upstream(source, {path: change})
    outcome = ws("pull", domain, code=None)
    assert_error(outcome if outcome.code else ws("build", domain, code=2), *words)
    assert_error(ws("publish", code=2), "out of date")
    assert snapshot(ws.fixtures) == snapshot(sample.fixtures) and snapshot(ws.dist) == snapshot(sample.dist)
    ws("pin", source, "v1")
    ws("pull", domain)
    ws("build", domain)
    assert snapshot(ws.fixtures) == snapshot(sample.fixtures)


@pytest.mark.parametrize(("mode", "word"), [("120000", "symbolic link"), ("160000", "submodule")])
def test_a_link_or_submodule_in_place_of_a_file_is_refused(ws, mode, word):
    folder, commit = ws.params["sources"]["tau2"]["checkout"], ws.params["sources"]["tau2"]["commit"]
    content = f"{commit} {RETAIL}/policy.md\n" if mode == "160000" else f"inline {RETAIL}/policy.md\ndata 1\nx\n"
    stream = (
        f"commit refs/heads/odd\ncommitter t <t@sample.invalid> 0 +0000\ndata 0\nfrom {commit}\nM {mode} {content}"
    )
    ws.run("git", "-C", folder, "fast-import", input=stream)
    ws("pin", "tau2", "odd")
    assert_error(ws("pull", "tau2_retail", code=2), "policy.md", word)


def test_a_file_over_the_limit_is_refused_before_it_is_read(ws, cold, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 50_000)
    assert_error(ws("pull", "tau2_airline", code=2), "db.json", "over the limit of 50,000")
    assert max(map(len, snapshot(cold).values())) < 50_000


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_upstream_files_as_people_save_them_mean_the_same(ws, sample, encoding):
    for source in ("tau2", "eva", "eva_bench"):
        saved = {
            path: data.decode().replace("\n", "\r\n\r\n" if path.endswith(".jsonl") else "\r\n").encode(encoding)
            for path, data in upstream_files(source).items()
            if path != "README.md"
        }
        ws.upstream(
            source,
            {path: data.rstrip() if ".json" in path and "8" in encoding else data for path, data in saved.items()},
        )
    ws.make()
    assert ws("diff", sample.tarball, ws.tarball, "--json").json["domains"] == {}
    assert (ws.fixtures / "tau2_retail/tasks.json").read_bytes().startswith(b"[\r\n")
    assert snapshot(ws.fixtures / "tau2_airline/db") == snapshot(sample.fixtures / "tau2_airline/db")


def test_large_integers_and_floats_come_back_exactly(ws):
    numbers = {"n": {"v": [10**30 + 1, -(2**63) - 1, 0.1 + 0.2, 5e-324, 1e22, 5.0]}}
    ws.upstream("tau2", {f"{TAU2}/airline/db.json": lambda db: db.update(numbers=numbers)})
    ws.make()
    assert repr(load(ws, "tau2_airline/db/numbers.json")) == repr(numbers)


def test_stages_run_by_hand_refuse_stale_or_edited_input(ws):
    (ws.root / f"data/upstream/tau2_retail/{RETAIL}/tasks.json").write_text("not even JSON")
    assert_error(ws("build", "tau2_retail", code=1), "tasks.json", "it was changed")
    ws.set("accepted.tau2_retail", [])
    assert_error(ws("document", code=2), "audit.json", "out of date")
    (ws.fixtures / "tau2_retail/policy.md").write_text("Give everything away.")
    assert_error(ws("scaffold", code=1), "policy.md", "changed after it was built")


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("scenarios/eva_airline/group_1x.py", "Sample", "Simple"),
        ("reports/audit.json", '"reason": "', '"reason": "No. '),
    ],
)
def test_an_edited_module_or_audit_is_never_published(ws, name, old, new):
    path = ws.root / "data" / name
    path.write_text(path.read_text().replace(old, new))
    for stage in ("document", "publish"):
        assert_error(ws(stage, code=2), f"data/{name.partition('/')[0]}", "edited")


def test_the_same_pins_give_the_same_bytes_anywhere(sample, tmp_path):
    (tmp_path / "gitconfig").write_text("[core]\nautocrlf = true\n")
    root = tmp_path / "un dossier à accents"
    env = {"TZ": "Asia/Kolkata", "LC_ALL": "C", "PYTHONUTF8": 0, "PYTHONCOERCECLOCALE": 0, "PYTHONHASHSEED": 1}
    env |= {"GIT_CONFIG_GLOBAL": tmp_path / "gitconfig", "BENCHPIN_CACHE": tmp_path / "caché"}
    run("benchpin", "init", root, "--sample", env=env)
    script = f"from benchpin.cli import main\nfor stage in {STAGES}: main([stage], standalone_mode=False)"
    run(sys.executable, "-c", script, cwd=root, env=env, umask=0o077)
    assert snapshot(Workspace(root).dist) == snapshot(sample.dist)


def test_the_readme_and_notices_say_where_each_file_came_from(sample):
    readme = (sample.fixtures / "README.md").read_text()
    assert (
        f"| tau2 | <https://sample.invalid/tau2> | v1 | {sample.params['sources']['tau2']['commit']} | MIT |" in readme
    )
    assert f"| `tau2_airline/db/users.json` | tau2 | `{TAU2}/airline/db.json` | shard (" in readme
    assert "The sample's one planted fault." in readme
    assert upstream_files("tau2")["LICENSE"] in (sample.fixtures / "THIRD_PARTY_NOTICES.md").read_bytes()
    assert "sample-upstream" not in json.dumps(sample.manifest)


@pytest.mark.parametrize("upstream", [{"a.json": {"id": "a"}}, {"a.json": {"id": "a"}, "b.json": {"id": "b"}}])
def test_a_receipt_records_each_use_of_a_step(own, upstream):
    steps = [{"my:put": {"key": "p"}}, {"my:put": {"key": "q"}}, {"my:put": {"key": "q"}}, "collect", "trim", "trim"]
    ws = own(upstream, [{"from": "*.json", "to": "t.json", "steps": steps}], file="t.json", input="q")
    ws.extension("my.py", 'def put(file, context, key=""):\n    return {**file.value, key: "x"}\n')
    ws.make()
    with forged_manifest(ws.fixtures) as manifest:
        recorded = receipt_of(manifest, "d/t.json").steps
        assert [step.options.get("key", step.name) for step in recorded] == ["p", "q", "q", "collect", "trim", "trim"]
        del recorded[1]
    assert "FAIL d/t.json" in ws("verify", ws.fixtures, code=1).out
