import io
import json
import os
import re
import sys

import pyarrow.parquet
import pytest
from benchpin.runtime import get_scenario, list_scenarios, resolve_shared_state
from benchpin.workspace.create import write_repository
from support.workspace import Workspace, assert_error, benchpin, snapshot, upstream_files

DATASET = "data/itsm_dataset.json"


@pytest.fixture(autouse=True)
def root(tmp_path, monkeypatch):
    monkeypatch.setenv("EVAL_DATA_ROOT", str(tmp_path / "ws/data/fixtures"))
    monkeypatch.setattr(sys, "path", [*sys.path])
    yield
    sys.modules.pop("cafe_models", None)


def seeded(scenario):
    state = {}
    scenario.setup_shared_state(state, "agent")
    return resolve_shared_state(state)["db"]


def test_add_lists_keeps_comments_and_does_nothing_twice(ws, sample):
    assert {"name": "tau2_banking", "languages": False} in benchpin("add", "--json").json["recipes"]
    before = (ws.root / "params.yaml").read_text().splitlines()
    ws("add", "tau2_banking")
    assert ws("add", "eva_itsm", "--language", "FR-ca", "--language", "ko").out.split()[1::2] == [
        "eva_itsm_fr_ca",
        "eva_itsm_ko",
    ]
    after = (ws.root / "params.yaml").read_text()
    remaining = iter(after.splitlines())
    assert all(line in remaining for line in before)
    for again in (["tau2_banking"], ["eva_itsm", "--language", "fr_ca"], ["eva_itsm"]):
        assert_error(ws("add", *again, code=2), "nothing was added")
    assert (ws.root / "params.yaml").read_text() == after
    ws.make()
    assert {item for item in snapshot(sample.fixtures).items() if item[0][:3] in ("eva", "tau")} < snapshot(
        ws.fixtures
    ).items()


def test_a_language_comes_from_the_workspaces_own_pin_where_that_has_it(ws):
    ws("pin", "eva", "v3")
    ws.set("sources.eva_multilingual", None)
    sources = ws.params["sources"]
    assert "eva_itsm_ko reads the source eva\n" in ws("add", "eva_itsm", "--language", "ko").err
    assert ws.params["sources"] == sources and ws.params["domains"]["eva_itsm_ko"]["source"] == "eva"


def test_a_language_that_takes_another_pin_says_so(through_the_mirror, tmp_path):
    ws = Workspace.create(tmp_path / "ws", "--empty")
    ws("add", "eva_airline")
    assert "a new source, eva_multilingual at 997ae97" in ws("add", "eva_airline", "--language", "fr").err


def test_an_unknown_recipe_or_language_lists_what_there_is(ws):
    assert_error(ws("add", "tau2_bank", code=2), "'tau2_banking'?")
    assert_error(ws("add", "eva_itsm", "--language", "fr", code=2), "en, fr-CA, ko")
    assert_error(ws("add", "tau2_retail", "--language", "ko", code=2), "has no languages")


def test_a_pin_to_the_multilingual_layout_gives_the_one_command_that_follows_it(ws):
    advice = ws("pin", "eva", "v3").err
    assert_error(ws("pull", "eva_airline", code=2), "multilingual recipe", "--in-place")
    ws(*re.search("`benchpin (.*)`", advice)[1].split())
    ws.make("eva_airline")
    assert get_scenario("eva_airline__voluntary_date_change").language == "en"


def test_tokens_are_resolved_and_the_caller_is_told_the_language(ws):
    ws("add", "eva_itsm", "--language", "fr-CA", "--language", "ko")
    ws.make()
    french, korean = get_scenario("eva_itsm_fr_ca__1"), get_scenario("eva_itsm_ko__1")
    for words in ("Speak only Canadian French", "Bonjour, j'ai besoin", "go to bureau nord", "Témoin Exemple"):
        assert words in french.get_user_prompt()
    assert seeded(french)["sites"] == french.expected_scenario_db["sites"]
    assert seeded(french)["sites"] == [{"name": "North Office", "name_aliases": ["north", "bureau nord"]}]
    employee = seeded(korean)["employees"]["ZK1Q7"]
    assert (employee["last_name"], employee["email"]) == ("고객", "gyeonbon@sample.invalid")
    assert "go to North Office" in korean.get_user_prompt()
    assert not any(re.search(rb"<[A-Z]", data) for data in snapshot(ws.fixtures / "eva_itsm_ko").values())
    shown = ws.run(
        sys.executable,
        "-Xutf8=0",
        "-m",
        "benchpin.runtime",
        "show",
        korean.name,
        env={"LC_ALL": "C", "PYTHONCOERCECLOCALE": 0},
    )
    assert "안녕하세요" in shown.out


def test_a_language_that_upstream_adds_works_and_an_unknown_token_does_not(ws):
    def add_portuguese(records):
        for record in records:
            record["culture_overrides"]["pt-BR"] = {"first_name": "Amostra", "last_name": "Exemplo"}
            record["starting_utterances"]["pt-BR"] = "Olá."

    ws.upstream("eva_multilingual", {DATASET: add_portuguese})
    ws("add", "eva_itsm", "--language", "pt_br")
    ws.make()
    assert "tag pt-BR" in get_scenario("eva_itsm_pt_br__1").get_user_prompt()
    ws.upstream("eva_multilingual", {DATASET: lambda rows: add_portuguese(rows) or rows[0].update(note="<PET_NAME>")})
    ws("pull")
    assert_error(ws("build", code=2), "id 1", "<PET_NAME>")


def test_banking_has_documents_templates_and_each_tasks_own_records(ws):
    ws("add", "tau2_banking")
    ws.make()
    first, second = map(get_scenario, list_scenarios("tau2_banking"))
    assert first.get_document(*first.list_documents())["title"] == "Email"
    assert first.list_prompt_templates() == ["classic_rag", "components/header"]
    assert first.policy == "# Bank policy\n\nSearch the documents before you answer.\n"
    assert [list(seeded(each)["users"]["data"]) for each in (second, first)] == [["u1", "u2"], ["u1"]]
    with pytest.raises(KeyError, match="unknown document"):
        first.get_document("../db")


CAFE_BENCH = {
    "tasks/refund.yaml": b"id: refund\ngoal: You want your money back for a cold tea.\nfacts: {order: A17X}\n",
    "db.toml": b'[orders.A17X]\ndrink = "tea"\nplaced = 2026-01-05\n',
    "policy.md": b"Refund any drink that was served cold.\n",
}
CAFE_WORKSPACE = {
    "extensions/cafe_models.py": """\
from pydantic import BaseModel


class Task(BaseModel):
    id: str
    goal: str
    facts: dict[str, str]
    mood: str = "calm"
""",
    "extensions/cafe-db.json": '{"type": "object", "required": ["orders"]}\n',
    "params.yaml": """\
format_version: 1
version: "1.0.0"
max_file_bytes: 5MB
sources:
  cafe:
    url: ../cafe-bench
    license: CC0-1.0
routes: {}
domains:
  cafe:
    family: generic
    source: cafe
    files:
      - from: tasks/*.yaml
        to: tasks.json
        steps: [yaml, {materialize: {model: "cafe_models:Task"}}, collect]
      - from: db.toml
        steps: [toml]
        schema: extensions/cafe-db.json
      - from: policy.md
    scenarios:
      file: tasks.json
      goal: goal
      persona: mood
      information: [facts]
      policy: policy.md
      db: db.json
accepted: {}
""",
}


@pytest.fixture
def cafe(tmp_path):
    """A recipe by hand, with a model and a schema of the user's own."""
    write_repository(tmp_path / "cafe-bench", {"v1.0": CAFE_BENCH})
    workspace = Workspace.create(tmp_path / "ws")
    for name, text in CAFE_WORKSPACE.items():
        (workspace.root / name).write_bytes(text.encode())
    workspace("pin", "cafe", "v1.0")
    return workspace


@pytest.mark.slow
def test_a_recipe_by_hand_builds_and_follows_its_model(cafe):
    cafe.repro()
    assert "proven cafe:" in cafe.run("benchpin", "verify", "--strict", "--allow-code", cafe.tarball).out
    assert "filled in 1 default" in cafe("explain", "cafe__refund").out
    scenario = get_scenario("cafe__refund")
    assert "order: A17X (spoken as: A, one, seven, X)" in scenario.get_user_prompt()
    assert scenario.record["mood"] == "calm" and scenario.policy.startswith("Refund")
    assert seeded(scenario) == {"orders": {"A17X": {"drink": "tea", "placed": "2026-01-05"}}}
    models = cafe.root / "extensions/cafe_models.py"
    models.write_text(models.read_text().replace("calm", "cheerful"))
    assert cafe.repro()[0] == "build@cafe" and "cheerful" in get_scenario("cafe__refund").get_user_prompt()


def test_a_rebuild_imports_no_code_unless_it_is_allowed(cafe):
    cafe.make()
    with (cafe.root / "extensions/cafe_models.py").open("a") as models:
        models.write("\nopen('imported', 'w').close()\n")
    assert "cafe/tasks.json" in cafe.run("benchpin", "verify", cafe.wheel, "--json", code=1).json["unproven"]
    assert_error(cafe.run("benchpin", "verify", cafe.wheel, "--rebuild", code=2), "cafe_models:Task", "--allow-code")
    assert not (cafe.root / "imported").exists()
    other = cafe.run("benchpin", "verify", cafe.wheel, "--rebuild", "--allow-code", "--json", code=2).json
    assert "cafe/tasks.json" not in other["unproven"]
    assert "manifest.json" in other["unproven"] and "not the code that it names" in other["summary"]
    assert (cafe.root / "imported").exists()


def test_a_source_with_no_licence_is_an_error_until_one_is_stated(cafe):
    cafe.set("sources.cafe.license", None)
    assert_error(cafe("pull", code=2), "sources.cafe", "no licence", "license: SPDX-ID")


@pytest.mark.parametrize(
    ("name", "old", "new", "words"),
    [
        ("tasks/refund.yaml", b"goal:", b"surplus: 1\ngoal:", ["refund.yaml", "/surplus", "drops the key"]),
        ("db.toml", b"orders", b"odres", ["db.toml", "'orders' is a required property"]),
    ],
)
def test_the_users_own_model_and_schema_are_enforced(cafe, tmp_path, name, old, new, words):
    write_repository(tmp_path / "cafe-bench", {"v2": CAFE_BENCH | {name: CAFE_BENCH[name].replace(old, new)}})
    cafe("pin", "cafe", "v2")
    cafe("pull")
    assert_error(cafe("build", code=2), *words)


def test_a_misspelt_field_of_a_scenario_is_named(cafe):
    cafe.retype("persona: mood", "persona: mod")
    cafe("pull")
    assert_error(cafe("build", code=2), "domains.cafe.scenarios", "did you mean 'mood'?")


def test_a_hub_data_set_in_parquet(ws, server):
    buffer = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.table({"id": [2**53 + 1], "ask": ["Hello."], "fee": [0.3]}), buffer)
    card = upstream_files("eva_bench")["README.md"].replace(b".jsonl", b".parquet")
    tables = dict.fromkeys(["data/itsm.parquet", "data/medical.parquet"], buffer.getvalue())
    ws.upstream("eva_bench", {"README.md": card, **tables})
    rule = {"config": "itsm", "to": "rows.jsonl", "steps": ["parquet"]}
    ws.set(
        "domains.mine",
        {
            "family": "generic",
            "source": "eva_bench",
            "files": [rule],
            "scenarios": {"file": "rows.jsonl", "goal": "ask"},
        },
    )
    ws.keep_only("mine")
    ws.make()
    assert get_scenario("mine__9007199254740993").record == {"id": 2**53 + 1, "ask": "Hello.", "fee": 0.3}


def test_a_family_and_a_step_from_another_package(cafe, tmp_path):
    files = {
        "plug-1.dist-info/METADATA": "Metadata-Version: 2.1\nName: plug\nVersion: 1\n",
        "plug-1.dist-info/entry_points.txt": "[benchpin.families]\nplug=plug:Plug\n[benchpin.steps]\nshout=plug:shout",
        "plug.py": """
from benchpin.families.generic import Generic
from benchpin.families.rules import Fault, Rule
from benchpin.steps import File, Result, step

class Plug(Generic):
    name = "plug"
    rules = [Rule("too-loud", "warning", lambda domain: [Fault("It shouts.", "policy.md")])]

@step("shout")
def shout(file, context):
    return Result([File(file.name, file.data.upper(), file.origin)], "made it louder")
""",
    }
    for name, text in files.items():
        (tmp_path / "site" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "site" / name).write_text(text)
    sys.path.append(os.fspath(tmp_path / "site"))
    cafe.retype("family: generic", "family: plug")
    cafe.retype("- from: policy.md", "- {from: policy.md, steps: [shout]}")
    cafe.make()
    assert get_scenario("cafe__refund").policy.startswith("REFUND")
    assert "shout: made it louder" in cafe("explain", "cafe/policy.md").out
    assert json.loads((cafe.root / "data/reports/audit.json").read_bytes())["findings"][0]["rule"] == "too-loud"
    assert_error(cafe("verify", cafe.wheel, "--rebuild", code=2), "'plug'", "--allow-code")
    sys.path.remove(os.fspath(tmp_path / "site"))
    assert cafe("diff", cafe.tarball, cafe.wheel, "--json").json["bump"] == "none"
