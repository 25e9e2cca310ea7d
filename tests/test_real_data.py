"""tau2 and EVA themselves, from BENCHPIN_MIRROR."""

import csv
import hashlib
import json
import re
import shutil
import sys
import sysconfig
import venv
from collections import Counter
from pathlib import Path

import pytest
from benchpin.readers.values import strings
from benchpin.runtime import get_dict_hash, get_scenario, list_scenarios, load_db_artifact
from support.forging import forge
from support.later import INDEX_WRITER, later_benchpin
from support.nemo import EVALUATION, make_nemo, registered
from support.released import as_before_0_4
from support.servers import Server
from support.workspace import STAGES, TAU2, Workspace, benchpin, mirror_has, real_workspace, run, snapshot

EXPECTED = Path(__file__).parent / "expected"
LANGUAGES = ("en", "fr", "fr-CA", "es", "de", "hi", "ko")
six_domains = pytest.mark.xdist_group("real")


pytestmark = pytest.mark.usefixtures("through_the_mirror")


def table(name):
    with (EXPECTED / name).open() as file:
        return list(csv.reader(file, delimiter="\t"))[1:]


def assert_nemos_bytes(root):
    expected = dict(line.split()[::-1] for line in (EXPECTED / "nemo-fixtures.sha256").read_text().splitlines())
    assert {name: hashlib.sha256((root / name).read_bytes()).hexdigest() for name in expected} == expected
    assert len(expected) == 72


def exercise_wheel(wheel, folder):
    """Alone in an empty environment, in the C locale: how many scenarios render and seed, and airline's flights."""
    venv.create(folder)
    run(sys.executable, "-m", "pip", "--python", folder / "bin/python", "install", "--no-index", "--no-compile", wheel)
    script = """
import eval_fixtures as e
count, paths = 0, set()
for scenario in map(e.get_scenario, e.list_scenarios()):
    agent, user = {}, {}
    scenario.setup_shared_state(agent, "agent")
    scenario.setup_shared_state(user, "user")
    paths |= {state["db_path"] for state in (agent, user) if "db_path" in state}
    goal, policy = scenario.user_task.goal, scenario.policy
    has_them = goal in scenario.get_user_prompt("nemo") and policy in scenario.get_agent_prompt("nemo")
    count += all([goal, policy, agent, has_them, scenario.get_user_prompt(), scenario.get_agent_prompt()])
assert all(e.resolve_shared_state({"db_path": path})["db"] for path in paths)
print(count, len(e.load_db_artifact("tau2_airline/db")["flights"]))
"""
    return run(
        folder / "bin/python", "-Xutf8=0", "-c", script, cwd=folder, env={"LC_ALL": "C", "PYTHONCOERCECLOCALE": 0}
    ).out


@six_domains
def test_repro_builds_nemos_bytes_and_then_has_nothing_to_do(real):
    metrics = json.loads((real.root / "data/metrics.json").read_bytes())
    assert [metrics[key] for key in ("domains", "tasks", "scenarios")] == [6, 491, 605]
    assert (len(real.stages), real.repro()) == (17, [])
    real.run("dvc", "status", "--quiet")
    assert_nemos_bytes(real.fixtures)
    assert max(map(len, snapshot(real.fixtures).values())) <= 5_000_000


@six_domains
def test_a_benchpin_with_another_index_writer_proves_the_release_offline(real, tmp_path, cold, monkeypatch):
    monkeypatch.delenv("BENCHPIN_MIRROR")
    env = later_benchpin(tmp_path, INDEX_WRITER) | {"PATH": sysconfig.get_path("scripts")}
    verify = ("benchpin", "verify", real.tarball, "--strict", "--json")
    unproven = run(*verify, cwd=tmp_path, env=env, code=1).json["unproven"]
    assert {Path(name).name for name in unproven} == {"index.json", "manifest.json"}
    assert run(*verify, "--allow-code", cwd=tmp_path, env=env).json["verdict"] == "OK"


@six_domains
def test_the_wheel_alone_renders_and_seeds_everything(real, tmp_path):
    assert exercise_wheel(real.wheel, tmp_path) == "605 300\n"


@six_domains
def test_the_hub_gives_evas_own_files_from_the_mirror_and_from_a_live_stand_in(real, mirror, tmp_path, monkeypatch):
    domains = ("eva_itsm", "eva_medical_hr")

    def seeds(workspace):
        files = snapshot(workspace.fixtures).items()
        return {name: data for name, data in files if name.startswith(domains) and re.search(r"\d\.json$", name)}

    from_git, from_hub = real_workspace(tmp_path / "git"), real_workspace(tmp_path / "hub")
    from_git.set("routes.eva_records", "eva_2")
    from_hub.set("sources.eva_2.checkout", f"{mirror}/github.com/ServiceNow/eva")
    from_git("pull", *domains)
    with Server(Path(mirror) / "huggingface.co") as hub:
        monkeypatch.delenv("BENCHPIN_MIRROR")
        monkeypatch.setenv("HF_ENDPOINT", hub.url)
        monkeypatch.setenv("BENCHPIN_CACHE", str(tmp_path / "cache"))
        from_hub("pull", *domains)
    for workspace in (from_git, from_hub):
        workspace("build", *domains)
    assert len(seeds(from_git)) == 163 and seeds(from_git) == seeds(from_hub) == seeds(real)
    for domain in domains:
        ours, theirs = (as_before_0_4(snapshot(each.fixtures / domain)) for each in (from_git, real))
        assert ours["index.json"] == theirs["index.json"]


@six_domains
def test_no_string_of_a_goal_is_missing_from_its_prompt_and_the_hashes_are_nemos(real, monkeypatch):
    monkeypatch.setenv("EVAL_DATA_ROOT", str(real.fixtures))
    walked = Counter()
    for scenario in map(get_scenario, list_scenarios()):
        told, prompt = (
            scenario.record.get("user_goal") or scenario.record["user_scenario"],
            scenario.get_user_prompt("nemo"),
        )
        assert [
            text for place, text in strings(told) if text not in prompt and place != ("instructions", "domain")
        ] == []
        walked[scenario.domain[:3]] += 1
    assert walked == {"eva": 213, "tau": 392}
    dbs = ["eva_airline/1.1.2", "tau2_airline/db", "tau2_retail/db", "tau2_telecom/db", "tau2_telecom/user_db"]
    hashes = [get_dict_hash(load_db_artifact(name))[:12] for name in dbs]
    assert hashes == ["1c8ca8c775d2", "4da8c3f8adaf", "743c9e1ec7e5", "4833e8dc608e", "5021b231bbb2"]


@six_domains
def test_an_export_gives_nemos_names_classes_modules_and_bytes(real, tmp_path):
    real("export", "nemo", make_nemo(tmp_path))
    generated = [row for row in table("nemo-scenarios.tsv") if not row[2].endswith(".base")]
    assert [row[:4] for row in registered(tmp_path)] == generated and len(generated) == 437
    assert_nemos_bytes(tmp_path / EVALUATION / "data")
    modules = [*tmp_path.rglob("group_*.py"), *(real.root / "data/scenarios").rglob("*.py")]
    run("ruff", "format", "--isolated", "--no-cache", "--line-length=119", "--check", *modules)


@six_domains
def test_verify_passes_the_release_and_names_each_tampered_file(real, tmp_path):
    for path in (real.tarball, real.wheel):
        bare = {"PATH": Path(sys.executable).parent, "BENCHPIN_MIRROR": "", "BENCHPIN_CACHE": tmp_path / "cache"}
        assert run("benchpin", "verify", path, "--json", cwd=tmp_path, env=bare).json["unproven"] == []
    assert not (tmp_path / "cache").exists()
    root = shutil.copytree(real.fixtures, tmp_path / "root")
    forge(root, "tau2_retail/policy.md", b"Forged, with its digests.")
    forge(root, "tau2_telecom/db.json", (root / "tau2_telecom/db.json").read_bytes().replace(b"15.0", b"16.0"))
    (root / "eva_itsm/1.json").write_bytes((root / "eva_itsm/1.json").read_bytes().replace(b"2026", b"2027", 1))
    (root / "eva_airline/1.1.2.json").unlink()
    (root / "added").write_bytes(b"")
    offline = {"tau2_retail/policy.md", "eva_itsm/1.json", "eva_airline/1.1.2.json", "added"}
    for options, named in (
        ([], offline),
        (["--rebuild"], {*offline, "tau2_telecom/db.json", "manifest.json", "README.md"}),
    ):
        assert {each["file"] for each in real("verify", root, "--json", *options, code=1).json["problems"]} == named


@six_domains
def test_a_build_elsewhere_from_the_written_mirror_alone_is_identical(real, tmp_path, monkeypatch):
    real("mirror", tmp_path / "mirror")
    monkeypatch.setenv("BENCHPIN_MIRROR", str(tmp_path / "mirror"))
    monkeypatch.setenv("BENCHPIN_CACHE", str(tmp_path / "cache"))
    other = Workspace.create(tmp_path / "other")
    shutil.copy(real.root / "params.yaml", other.root)
    other.make()
    assert snapshot(other.dist) == snapshot(real.dist)


@six_domains
def test_the_audit_finds_the_known_faults_and_no_other_error(real):
    findings = json.loads((real.root / "data/reports/audit.json").read_bytes())["findings"]
    assert {(each["domain"], each["scenario"], each["rule"]) for each in findings if each["severity"] == "error"} == {
        *(("tau2_retail", task, "action-unknown-id") for task in "234"),
        *(("tau2_retail", task, "impossible-write") for task in ("64", "105")),
        ("tau2_retail", "57", "no-criteria"),
        ("tau2_airline", "35", "assertion-unknown-id"),
        ("eva_itsm", "33", "caller-unknown-id"),
        ("eva_itsm", None, "array-without-items"),
        ("eva_itsm", None, "required-marked-optional"),
    }
    idle = Counter(each["domain"] for each in findings if each["rule"] == "idle-agent-passes")
    assert idle == {"tau2_airline": 23, "tau2_retail": 6, "eva_airline": 2, "eva_medical_hr": 1}
    silent = {"policy-changed", "tools-unconfirmed", "caller-contradicts-db", "caller-wrong-id", "communicated-amount"}
    assert silent.isdisjoint(each["rule"] for each in findings)
    assert len(real("audit").out.splitlines()) <= 48


@six_domains
def test_the_old_tasks_stop_the_release_and_differ_in_29_airline_tasks(real, tmp_path):
    old = Workspace.create(tmp_path / "old")
    if not mirror_has(old.params["sources"]["tau2"]["url"], "stand-in-old-tasks"):
        pytest.skip("the mirror has no branch stand-in-old-tasks")
    old("pin", "tau2", "stand-in-old-tasks")
    old.keep_only("tau2_airline", "tau2_retail")
    assert "audit" in old.repro(code=255) and not old.dist.exists()
    assert not (old.fixtures / "manifest.json").exists()
    findings = old("audit", "--json", code=1).json["findings"]
    assert {
        (each["rule"], each["scenario"]) for each in findings if each["severity"] == "error" and not each["accepted"]
    } == {
        *(("cancels-flown-trip", task) for task in ("9", "37")),
        *(("passenger-contradicts-profile", task) for task in ("23", "35")),
        *(("exchange-for-itself", task) for task in ("18", "91", "107")),
        *(("forbidden-refund", task) for task in ("12", "13")),
        ("order-returned-twice", "13"),
        ("item-id-as-product-id", "21"),
        ("forbidden-cancellation", "7"),
        *(("forbidden-compensation", task) for task in ("2", "27", "38")),
        ("route-changed", "29"),
        ("wrong-paid-bags", "33"),
    }
    assert {(each["rule"], each["scenario"]) for each in findings if "wording" in each["message"]} == {
        *(("cancellation-not-covered", task) for task in ("7", "39", "44")),
        ("asserted-amount", "14"),
        ("asserted-date", "9"),
    }
    airline = benchpin("diff", old.fixtures, real.tarball, "--json").json["domains"]["tau2_airline"]
    assert (
        " ".join(airline["changed"])
        == "2 5 7 9 12 13 14 15 16 18 19 21 23 25 27 29 30 32 33 34 35 36 37 38 39 42 43 44 45"
    )
    fields = Counter(
        field for paths in airline["changed"].values() for field in {path.split(".")[1] for path in paths}
    )
    assert fields == {"instructions": 22, "actions": 12, "nl_assertions": 12, "purpose": 10, "communicate_info": 1}
    assert airline["bump"] == "major"


def test_upgrade_writes_the_acceptances_of_rules_that_are_newer_than_a_workspace(tmp_path):
    ws = real_workspace(tmp_path / "ws")
    ws.keep_only("tau2_airline", "eva_itsm")
    ws.set("accepted", {domain: ws.params["accepted"][domain][:1] for domain in ws.params["domains"]})
    before = ws.params["accepted"]
    ws("upgrade")
    assert ws.params["accepted"] == before  # It is of this version, so the maintainer has taken them out.
    (ws.root / "builder.lock").unlink()
    ws("upgrade")
    ws.make()
    assert {"cancellation-not-covered", "array-without-items"} < {each["rule"] for each in ws.manifest["known_issues"]}


def test_bankings_diff_to_v1_0_1_names_upstreams_scoring_code(tmp_path):
    ws = Workspace.create(tmp_path / "ws", "--empty")
    ws("add", "tau2_banking")
    ws.commit()
    ws("pin", "tau2", "v1.0.1")
    ws.commit()
    text = ws("diff", "HEAD~1", "HEAD").out
    assert re.search(r"scoring code changed: .*banking_knowledge/tools\.py.*/compare/17e07b1\w+\.\.\.fc0055d", text)


def test_the_enum_fault_of_eva_0_1_3_is_found(tmp_path):
    ws = Workspace.create(tmp_path / "ws")
    ws.keep_only("eva_itsm")
    ws.set("routes.eva_records", "eva_2")
    ws("pin", "eva_2", "0.1.3")
    ws("pull")
    ws("build")
    assert "duration_days has the type integer" in ws("audit", code=1).out


@six_domains
def test_with_a_cap_of_one_megabyte_every_db_loads_equal_and_in_order(real, tmp_path, monkeypatch):
    small = real_workspace(tmp_path / "ws")
    small.set("max_file_bytes", 1_000_000)
    small.make()
    assert max(map(len, snapshot(small.fixtures).values())) <= 1_000_000
    names = [
        "tau2_airline/db",
        *(name for name in real.manifest["files"] if re.fullmatch(r"(eva|tau2).*(db|\d)\.json", name)),
    ]
    assert len(names) == 217
    for name in names:
        assert json.dumps(load_db_artifact(small.fixtures / name)) == json.dumps(
            load_db_artifact(real.fixtures / name)
        )
    upstream = json.loads((real.root / f"data/upstream/tau2_airline/{TAU2}/airline/db.json").read_bytes())
    assert json.dumps(load_db_artifact(small.fixtures / "tau2_airline/db")) == json.dumps(upstream)
    assert benchpin("diff", real.tarball, small.tarball, "--json").json["bump"] == "none"


@pytest.mark.xdist_group("all domains")
def test_all_28_domains(tmp_path, monkeypatch):
    ws = real_workspace(tmp_path / "ws")
    ws("add", "tau2_banking")
    for recipe in ("eva_airline", "eva_itsm", "eva_medical_hr"):
        ws("add", recipe, *(f"--language={language}" for language in LANGUAGES))
    for stage in STAGES:  # Publishing verifies.
        ws.run("benchpin", stage)
    assert len(ws.manifest["domains"]) == 28 and exercise_wheel(ws.wheel, tmp_path / "env") == "2193 300\n"
    assert_nemos_bytes(ws.fixtures)
    monkeypatch.setenv("EVAL_DATA_ROOT", str(ws.fixtures))
    rows = table("eva-languages.tsv")
    for prefix, language, key, *expected in rows:
        domain = f"eva_{prefix}_{language.lower().replace('-', '_')}"
        scenario = get_scenario(f"{domain}__{key.replace('.', '_')}")
        values = load_db_artifact(f"{domain}/{key}"), scenario.expected_scenario_db, scenario.record["user_goal"]
        assert [get_dict_hash(value)[:16] for value in values] == expected, scenario
    assert len(rows) == 639
    assert [
        path for path in ws.fixtures.glob("eva*/*.json*") if re.search(rb"<(LOC:|[A-Z_]{5,}>)", path.read_bytes())
    ] == []
    banking = get_scenario("tau2_banking__task_091")
    assert (len(banking.list_documents()), len(banking.list_prompt_templates())) == (698, 15)
    found = Counter(issue["rule"] for issue in ws.manifest["known_issues"] if issue["domain"] == "tau2_banking")
    assert (found["task-copies-disagree"], found["unknown-key"], "persoca" in banking.known_issues[0].message) == (
        12,
        5,
        True,
    )
    mended_later = {f"task_0{number}" for number in (53, 74, 77, 78, 79, 80, 81, 82, 84, 85, 86)}
    gold_rules = ("unlocked-never-called", "plain-tool-unlocked", "user-lacks-tool")
    faulty = {issue["scenario"] for issue in ws.manifest["known_issues"] if issue["rule"] in gold_rules}
    assert faulty == mended_later - {"task_074"}
    assert "stale-acceptance" not in (ws.root / "data/reports/audit.json").read_text()


def test_eva_follows_upstream_through_two_releases_and_a_clone_verifies_the_last(through_the_mirror, tmp_path):
    ws = Workspace.create(tmp_path / "ws", "--empty")
    ws("add", "eva_airline")
    ws.run("dvc", "remote", "add", "--default", "store", tmp_path / "store")
    summaries = []
    for move in ([], ["eva", "2.0.0"], ["eva"]):
        summaries.append(ws.run("benchpin", "bump", *move).out)
        ws.commit()
        ws.run("benchpin", "release")
    assert "eva_airline: scores no longer compare; 1 shared file, 55 affected names" in summaries[1]
    assert "eva_airline: scores no longer compare; 50 changed, 4 shared files" in summaries[2]
    assert "eva_airline: the recipe now follows upstream's layout at 2.1.0" in summaries[2]
    ws.run("git", "clone", ".", tmp_path / "clone")
    clone = Workspace(tmp_path / "clone")
    clone.run("dvc", "pull")
    assert clone("verify", "--strict", clone.dist / "eval-fixtures-3.0.0.tar.gz", "--json").json["verdict"] == "OK"
