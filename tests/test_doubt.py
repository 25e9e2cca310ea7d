"""What is not known never passes for "scores compare", or for upstream's own data."""

import shutil

import pytest
from benchpin.runtime import get_scenario
from support.upkeep import TASKS, lines_of
from support.workspace import assert_error, benchpin

RECORDS = [{"id": "a", "q": "One?"}]
UPSTREAM = {"t.json": RECORDS, "grade.py": b"1", "README.md": b"1", "src/rubric.md": b"1"}


def after_a_move(ws, tmp_path, move):
    ws.make()
    old = shutil.copy(ws.wheel, tmp_path)
    move()
    ws.make()
    return benchpin("diff", old, ws.wheel, "--json", "--exit-code", code=1).json


@pytest.mark.parametrize(
    ("changes", "scores_compare", "demands"),
    [
        (
            {"README.md": b"2", "docs/guide/a.md": b"", "src/CHANGELOG.md": b"", "LICENSE": b"MIT License"},
            True,
            "patch",
        ),
        ({"t.json": [*RECORDS, {"id": "b", "q": "Two?"}]}, True, "minor"),
        ({"grade.py": b"2"}, None, "major"),
        ({"src/rubric.md": b"2"}, None, "major"),
        ({"docs/grade.py": b""}, None, "major"),
        ({"src/readme.py": b""}, None, "major"),
        ({"src/security.txt": b""}, None, "major"),
        ({"t.json": [*RECORDS, {"id": "b", "q": "Two?"}], "config.yaml": b""}, None, "major"),
    ],
)
def test_with_nothing_watched_only_documents_and_the_data_may_change(own, tmp_path, changes, scores_compare, demands):
    ws = own(UPSTREAM, [{"from": "t.json"}], file="t.json", input="q")
    told = after_a_move(ws, tmp_path, lambda: ws.move(UPSTREAM | changes))
    assert (told["scores_compare"], told["demands"]) == (scores_compare, demands)


@pytest.mark.parametrize(("name", "code"), [("README.md", 0), ("grade.py", 1)])
def test_outdated_has_the_same_doubts(quiz, name, code):
    quiz.set("domains.quiz.watch", None)
    quiz.up.commit({name: "Other."}, "v1.0.1")
    assert (
        quiz("outdated", "--exit-code", "--json", code=code).json["sources"]["quiz"]["upstream_code"] == [name] * code
    )


def test_a_new_licence_text_is_named(own, tmp_path):
    ws = own(UPSTREAM | {"LICENSE": b"MIT License"}, [{"from": "t.json"}], file="t.json", input="q")
    told = after_a_move(ws, tmp_path, lambda: ws.move(UPSTREAM | {"LICENSE": b"All rights reserved."}))
    assert told["package"] == ["up: upstream's licence text changed, and the release states MIT"]


def test_what_is_taken_is_seen_by_its_own_source_and_so_is_a_licence_of_any_name(own, tmp_path):
    ws = own(UPSTREAM | {"TERMS.txt": b"MIT License"}, [{"from": "t.json"}], file="t.json", input="q")
    ws.set("sources.up.license_file", "TERMS.txt")
    ws.set("sources.second", ws.params["sources"]["up"])
    ws.set("domains.e", ws.params["domains"]["d"] | {"source": "second"})
    changes = {"TERMS.txt": b"MIT License, 2027", "t.json": [*RECORDS, {"id": "b", "q": "Two?"}]}
    told = after_a_move(ws, tmp_path, lambda: ws.move(UPSTREAM | changes))
    assert (told["scores_compare"], told["demands"]) == (True, "minor")


def test_a_watch_must_name_files(own):
    ws = own(UPSTREAM, [{"from": "t.json"}], file="t.json", input="q")
    ws.set("domains.d.watch", ["grade.py", "src"])
    assert_error(ws("pull", code=2), "src names a folder", "src/**")


DECIDING = {
    ("eva", "eva_airline", "src/eva/utils/hash_utils.py"): [
        "src/eva/__init__.py",
        "configs/prompts/simulation.yaml",
        "configs/agents/initial_messages.yaml",
        "src/eva/user_simulator/client.py",
        "src/eva/assistant/tools/tool_executor.py",
        "src/eva/metrics/experience/conciseness.py",
        "src/eva/orchestrator/worker.py",
        "src/eva/models/config.py",
        *(f"src/eva/utils/{name}.py" for name in ("culture", "pass_at_k")),
    ],
    ("tau2", "tau2_telecom", "src/tau2/evaluator/evaluator.py"): [
        "data/tau2/user_simulator/simulation_guidelines.md",
        *(f"src/tau2/{name}.py" for name in ("config", "data_model/tasks", "environment/toolkit", "environment/db")),
        *(f"src/tau2/{name}.py" for name in ("utils/utils", "utils/pydantic_utils", "metrics/agent_metrics")),
        *(
            f"src/tau2/{name}.py"
            for name in ("runner/build", "agent/llm_agent", "user/user_simulator", "orchestrator/modes")
        ),
    ],
}


@pytest.mark.parametrize(("where", "files"), DECIDING.items(), ids=["eva", "tau2"])
def test_the_families_watch_all_that_decides_a_score(ws, tmp_path, where, files):
    source, domain, grader = where
    ws.keep_only(domain)
    ws.set(
        f"domains.{domain}.files", [each for each in ws.params["domains"][domain]["files"] if "optional" not in each]
    )
    ws.set("accepted", {domain: [{"rule": "tools-changed", "reason": "The sample has no tools."}]})
    ws.upstream(source, {grader: b""})
    told = after_a_move(ws, tmp_path, lambda: ws.upstream(source, dict.fromkeys([grader, "src/ui.py", *files], b"")))
    assert told["scores_compare"] is None and told["upstream_code"][domain]["files"] == sorted(files)


def test_another_voice_for_evas_caller_is_major(ws, tmp_path):
    def with_voice(number):
        def change(rows):
            rows[0]["user_config"]["user_persona_id"] = number

        ws.upstream("eva", {"data/airline_dataset.jsonl": change})

    ws.keep_only("eva_airline")
    with_voice(1)
    assert after_a_move(ws, tmp_path, lambda: with_voice(2))["scores_compare"] is False


@pytest.mark.slow
class TestAMaintainersWord:
    REASON = "Only a log line: #1."

    def bump(self, ws, *options):
        told = ws("bump", "quiz", *options, "--json").json
        return told["version"], told["diff"]["scores_compare"]

    @pytest.mark.parametrize("is_committed", [False, True])
    def test_takes_back_the_major_version_and_reaches_the_tag(self, released, is_committed):
        released.up.commit({"score.py": "right = 1  # Logged.\n"}, "v1.0.1")
        assert self.bump(released) == ("2.0.0", None)
        if is_committed:
            released.commit()
        assert self.bump(released, "--compares", self.REASON) == ("1.0.1", True)
        assert self.bump(released) == ("1.0.1", True)
        released.commit()
        released("release")
        assert self.REASON in released.message_of("1.0.1")
        assert released("diff", "v1.0.0", released.wheel, "--json").json["vouched"] == {"quiz": self.REASON}
        assert self.bump(released, "--compares", "Once more.") == ("1.0.1", True)
        assert released.git("status", "--porcelain") == ""

    def test_holds_for_that_commit_alone(self, released):
        released.up.commit({"score.py": "right = 1  # Logged.\n"}, "v1.0.1")
        self.bump(released, "--compares", self.REASON)
        released.up.commit({"score.py": "right = 2\n"}, "v1.0.2")
        released("pin", "quiz", "v1.0.2")
        released.repro()
        assert released("diff", "v1.0.0", released.fixtures, "--json").json["scores_compare"] is None
        assert self.bump(released) == ("2.0.0", None) and "compares" not in released.params["sources"]["quiz"]

    def test_overrules_no_change_that_is_seen(self, released):
        released.up.commit({"score.py": "right = 2\n", "t.jsonl": lines_of(TASKS | {"b": "4"})}, "v1.0.1")
        assert self.bump(released, "--compares", self.REASON) == ("2.0.0", False)

    def test_needs_a_reason(self, released):
        assert_error(released("bump", "quiz", "--compares", " ", code=2), "--compares", "no reason")


def test_data_with_no_manifest_loads_and_claims_nothing(own, tmp_path, monkeypatch):
    ws = own({"t.json": RECORDS}, file="t.json", input="q")
    ws.make()
    assert (get_scenario("d__a").patches, get_scenario("d__a").own_steps) == ([], [])
    shutil.copytree(ws.fixtures / "d", tmp_path / "scratch/d")
    monkeypatch.setenv("EVAL_DATA_ROOT", str(tmp_path / "scratch"))
    scenario = get_scenario("d__a")
    assert scenario.input == "One?" and scenario.own_steps == ["unknown"]
    for said in (scenario.patches[0].reason, scenario.score().patches[0].reason, scenario.warnings[0].message):
        assert "no manifest" in said
