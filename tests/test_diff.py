import json
import shutil

import pytest
from benchpin.diff.changes import Change
from benchpin.runtime.places import ABSENT
from support.workspace import TAU2, assert_error, benchpin, edit_json, upstream_files

TASKS, ROWS = "tau2_retail/tasks.json", "eva_itsm/eva_itsm_dataset.jsonl"


def diff(old, new, **options):
    return benchpin("diff", old, new, "--json", **options).json


def test_the_forms_of_one_release_do_not_differ(sample):
    for other in (sample.wheel, sample.fixtures):
        found = diff(sample.tarball, other)
        assert (found["bump"], found["domains"], found["pins"]) == ("none", {}, [])


def test_key_order_layout_sharding_and_written_defaults_are_no_change(ws, sample):
    def write_out_defaults(tasks):
        for task in tasks:
            task |= {"initial_state": None, "ticket": None}
            task["evaluation_criteria"].setdefault("communicate_info", [])
            for action in task["evaluation_criteria"]["actions"]:
                action |= {"requestor": "assistant", "info": None}

    edit_json(ws.fixtures / TASKS, write_out_defaults)
    edit_json(ws.fixtures / "tau2_telecom/user_db.json", lambda db: db.pop("surroundings"))
    for name in (TASKS, "eva_itsm/1.json", "tau2_retail/db.json"):
        (ws.fixtures / name).write_text(json.dumps(json.loads((ws.fixtures / name).read_bytes()), sort_keys=True))
    benchpin("shard", ws.fixtures / "tau2_retail/db.json")
    assert diff(sample.fixtures, ws.fixtures)["bump"] == "none"


def test_a_lone_db_against_its_shards(sample, tmp_path):
    for side in ("old", "new"):
        (tmp_path / side / "tau2_retail").mkdir(parents=True)
        shutil.copy(sample.fixtures / "tau2_retail/db.json", tmp_path / side / "tau2_retail")
    benchpin("shard", tmp_path / "new/tau2_retail/db.json")
    assert diff(tmp_path / "old", tmp_path / "new")["domains"] == {}


@pytest.mark.parametrize(
    ("name", "change", "changed", "bump"),
    [
        (TASKS, lambda it: it[0]["description"].update(purpose="Other."), {"0": ["description.purpose"]}, "patch"),
        (
            TASKS,
            lambda it: it[1]["evaluation_criteria"]["actions"].pop(),
            {"1": ["evaluation_criteria.actions"]},
            "major",
        ),
        (
            TASKS,
            lambda it: it[0]["evaluation_criteria"].pop("reward_basis"),
            {"0": ["evaluation_criteria.reward_basis"]},
            "major",
        ),
        (
            TASKS,
            lambda it: it[0]["user_scenario"]["instructions"].update(known_info="X"),
            {"0": ["user_scenario.instructions.known_info"]},
            "major",
        ),
        (ROWS, lambda it: it[0]["scenario_context"].update(note="n"), {"1": ["scenario_context.note"]}, "patch"),
        (
            ROWS,
            lambda it: it[0]["user_goal"]["decision_tree"]["negotiation_behavior"].reverse(),
            {"1": ["user_goal.decision_tree.negotiation_behavior"]},
            "major",
        ),
        ("eva_itsm/2.json", lambda it: it.update(sites=None), {"2": ["initial_scenario_database.sites"]}, "major"),
        ("tau2_retail/tasks_voice.json", lambda it: it.update(base_seed=8), {}, "patch"),
        (
            "tau2_retail/db.json",
            lambda it: it["products"]["7000000001"]["variants"]["1000000001"].update(available=1),
            {},
            "major",
        ),
        (
            "tau2_retail/index.json",
            lambda it: it["scenarios"][0]["user"]["task"].update(goal="Reworded."),
            {},
            "major",
        ),
        ("tau2_retail/index.json", lambda it: it["agent"]["task"].update(goal="Reworded."), {}, "major"),
        ("manifest.json", lambda it: it.update(prompt_layout="0" * 64), None, "major"),
    ],
)
def test_a_change_has_its_path_and_its_bump(ws, sample, name, change, changed, bump):
    edit_json(ws.fixtures / name, change)
    found = diff(sample.fixtures, ws.fixtures)
    assert (found["domains"].get(name.partition("/")[0], {}).get("changed"), found["bump"]) == (changed, bump)


def test_additions_are_minor_and_removals_major(ws, sample):
    ws.upstream("eva_bench", {"data/itsm.jsonl": lambda rows: rows.insert(0, rows[0] | {"id": "0"})})
    ws("add", "tau2_banking")
    ws.make()
    grown, shrunk = diff(sample.wheel, ws.wheel), diff(ws.wheel, sample.wheel)
    added = {"eva_itsm": ["0"], "tau2_banking": ["task_001", "task_002"]}
    assert (grown["bump"], {name: domain["added"] for name, domain in grown["domains"].items()}) == ("minor", added)
    assert (shrunk["bump"], {name: domain["removed"] for name, domain in shrunk["domains"].items()}) == (
        "major",
        added,
    )


def test_a_moved_pin_alone_is_a_patch(ws, sample):
    ws.upstream("tau2", {"unrelated": b"x"})
    ws.make()
    found = diff(sample.tarball, ws.tarball)
    assert (found["bump"], found["domains"], [pin["path"] for pin in found["pins"]]) == ("patch", {}, ["tau2"])
    benchpin("diff", sample.tarball, ws.tarball, "--exit-code", code=1)


def test_shared_changes_stand_once_with_a_word_diff_and_findings(ws, sample):
    policy = upstream_files("tau2")[f"{TAU2}/retail/policy.md"].replace(b"original", b"<b>@any</b>|")

    def add_toaster(db):
        db["products"]["7000000009"] = {"product_id": "7000000009", "variants": {}}
        db["orders"]["#W1"]["status"] = "pending"

    ws.upstream("tau2", {f"{TAU2}/retail/policy.md": policy, f"{TAU2}/retail/db.json": add_toaster})
    ws("pull")
    ws("build")
    (ws.fixtures / "manifest.json").unlink()
    found = diff(sample.fixtures, ws.fixtures)
    retail = found["domains"]["tau2_retail"]
    assert retail["changed"] == {} and [item["file"] for item in retail["shared"]] == ["db.json", "policy.md"]
    assert {"path": "orders.#W1.status", "old": "delivered", "new": "pending"} in retail["shared"][0]["fields"]
    assert [[each["rule"] for each in found["findings"][key]] for key in ("new", "fixed")] == [
        ["idle-agent-passes", "policy-changed", "impossible-write"],
        ["action-unknown-id", "policy-changed"],
    ]
    text = benchpin("diff", sample.fixtures, ws.fixtures).out
    assert "Refund to the[- original-]{+ <b>@any</b>|+} method." in text and text.endswith("no longer compare.\n")
    comment = benchpin("diff", sample.fixtures, ws.fixtures, "--markdown").out
    assert "**major**" in comment and "&lt;b&gt;" in comment and "<b>" not in comment and "@any" not in comment


def test_one_item_put_into_a_list_shows_as_one(ws, sample):
    edit_json(
        ws.fixtures / TASKS, lambda tasks: tasks[2]["evaluation_criteria"]["actions"].insert(0, {"name": "think"})
    )
    [field] = diff(sample.fixtures, ws.fixtures)["domains"]["tau2_retail"]["fields"]["2"]
    assert field["items"] == [
        {"path": "evaluation_criteria.actions.0", "new": {"name": "think", "requestor": "assistant"}}
    ]


def test_list_items_are_paired_by_likeness():
    gold = [
        {"name": "return", "order": "#W1", "to": "card"},
        {"name": "transfer", "summary": "wants a refund by card"},
    ]
    change = Change("actions", gold, [gold[1] | {"summary": "wants a refund"}])
    assert [(each.path, each.new) for each in change.details()] == [
        ("actions.0", ABSENT),
        ("actions.0.summary", "wants a refund"),
    ]


def test_repeats_are_grouped_and_hand_authored_scenarios_marked(ws, sample):
    def shout(records):
        for record in records:
            record["user_config"]["name"] = record["user_config"]["name"].upper()

    edit_json(ws.fixtures / "eva_airline/eva_airline_dataset.jsonl", shout)
    text = benchpin("diff", sample.fixtures, ws.fixtures).out
    assert "3 fields in 3 scenarios: only the letter case changes" in text and "1.1.2 (hand-authored)" in text


def test_markdown_fits_a_comment(ws, sample):
    (ws.fixtures / "tau2_retail/policy.md").write_text("A very long policy. " * 4000)
    comment = benchpin("diff", sample.fixtures, ws.fixtures, "--markdown").out
    assert len(comment) < 65_536 and "more lines" in comment


def test_a_revision_that_dvc_has_not_built_is_built_from_its_pins(ws):
    ws.keep_only("tau2_retail")
    ws.commit()
    ws.upstream("tau2", {f"{TAU2}/retail/tasks.json": lambda tasks: tasks[0].update(ticket="New.")})
    ws.commit()
    assert diff("HEAD~1", "HEAD", cwd=ws.root)["domains"]["tau2_retail"]["changed"] == {"0": ["ticket"]}
    assert_error(ws("diff", "HEAD~9", "HEAD", code=2), "HEAD~9", "no such")
    assert_error(ws("diff", ".", "HEAD", code=2), "data/fixtures")
