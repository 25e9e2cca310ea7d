"""`accept` writes narrow acceptances, and leaves the rest of `params.yaml` as it was."""

import pytest
from support.upkeep import unanswered
from support.workspace import assert_error


@pytest.fixture
def faulty(quiz, monkeypatch):
    quiz.audit_answers(monkeypatch)
    quiz.up.commit({"t.jsonl": unanswered("a", "b")}, "v2.0.0")
    quiz("pin", "quiz", "v2.0.0")
    return quiz


@pytest.mark.parametrize("reason", ["2026-01-01", "It's: #1, ${x} and 'é'", "Two\nlines.", "- yes", "1_000"])
def test_it_covers_what_was_named_and_keeps_the_reason_as_text(faulty, reason):
    accepted = faulty("accept", "quiz", "no-answer", "--scenario", "a", "--reason", reason, "--json").json
    assert [finding["scenario"] for finding in accepted["accepted"]] == ["a"]
    assert faulty.params["accepted"] == {"quiz": [{"rule": "no-answer", "scenario": "a", "reason": reason}]}
    assert "already" in faulty("accept", "quiz", "no-answer", "--scenario", "a", "--reason", "Again.").out
    assert len(faulty.params["accepted"]["quiz"]) == 1


def test_without_a_scenario_it_covers_no_later_fault(faulty):
    faulty("accept", "quiz", "no-answer", "--reason", "Open.")
    faulty.make()
    faulty.up.commit({"t.jsonl": unanswered("a", "b", "c")}, "v3.0.0")
    faulty("pin", "quiz", "v3.0.0")
    faulty("pull")
    faulty("build")
    findings = faulty("audit", "--json", code=1).json["findings"]
    assert [finding["scenario"] for finding in findings if not finding["accepted"]] == ["c"]


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["quizz", "no-answer", "--reason", "Open."], "'quiz'?"),
        (["quiz", "no_answer", "--reason", "Open."], "'no-answer'?"),
        (["quiz", "no-answer", "--scenario", "c", "--reason", "Open."], "its findings are in a, b"),
        (["quiz", "no-answer", "--reason", "WHY IT MAY SHIP"], "placeholder"),
    ],
)
def test_a_mistake_writes_nothing(faulty, arguments, words):
    before = faulty.params
    assert_error(faulty("accept", *arguments, code=2), words)
    assert faulty.params == before


def test_the_file_may_end_in_a_block_of_text_with_no_line_break(faulty):
    faulty.set("accepted", None)
    with (faulty.root / "params.yaml").open("a") as params:
        params.write("accepted:\n  quiz:\n    - rule: no-answer\n      scenario: a\n      reason: |\n        Open.")
    faulty.set("version", "1.0.1")
    faulty("accept", "quiz", "no-answer", "--reason", "Too.")
    assert [entry["reason"].strip() for entry in faulty.params["accepted"]["quiz"]] == ["Open.", "Too."]


def test_a_merge_conflict_is_named(faulty):
    params = faulty.root / "params.yaml"
    params.write_text(f"# Ours.\n<<<<<<< HEAD\nname: a\n=======\nname: b\n>>>>>>> theirs\n{params.read_text()}")
    assert_error(faulty("accept", "quiz", "no-answer", "--reason", "Open.", code=2), "line 2", "merge conflict")
