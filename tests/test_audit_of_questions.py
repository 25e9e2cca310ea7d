"""The audit of any benchmark of questions and answers."""

import time

import pytest
from benchpin.families import Domain
from benchpin.families.generic import Generic
from benchpin.families.generic.rules import RULES
from benchpin.runtime import list_scenarios
from benchpin.steps import File
from support.adding import scenarios
from support.question_faults import QUESTION_FAULTS, asks

STILL_SOUND = ("repeated-question", "question-in-train", "odd-answer-form", "answer-depends-on-field")


@pytest.mark.parametrize("case", QUESTION_FAULTS)
def test_each_fault_is_a_warning_and_nothing_else_is(empty, add, case):
    splits, expected = QUESTION_FAULTS[case]
    flags = ["--answer-is", "position"] if case == "no such choice" else []  # Its answers fit both ways of counting.
    flags += ["--input", "question", "--expected", "answer", "--no-shuffle"]
    told = add({f"{split}.jsonl": rows for split, rows in splits.items()}, "--path", "*.jsonl", *flags).err
    empty.make()
    found = empty("audit", "--json").json["findings"]
    assert [(each["rule"], each["scenario"]) for each in found] == expected
    assert all(rule in told for rule, key in expected if key)
    unsound = {each.upstream_id for each in scenarios() if each.name not in list_scenarios(sound=True)}
    assert unsound == {key for rule, key in expected if rule not in STILL_SOUND}


def test_an_earlier_recipe_with_half_a_question_is_told_what_it_lacks(own):
    rows = [asks(name, "Who came?", name, story=f"At last {name} came home.") for name in ("Ann", "Bob")]
    ws = own({"t.json": rows}, file="t.json", input="question", expected="answer")
    ws.make()
    assert all("they differ in story" in each.warnings[0].message for each in scenarios())
    assert list_scenarios(sound=True) == []


def test_the_time_grows_with_the_tasks_and_not_with_their_pairs():
    def seconds(count):
        rows = [asks(f"k{n}", f"Why {n % 2}?", n % (count // 2), note=f"n{n % 7}") for n in range(count)]
        domain = Domain("d", {"t.json": File.of("t.json", rows, "t.json")})
        index = Generic().index(domain, {"file": "t.json", "input": "question", "expected": "answer"}, None)
        domain.files["index.json"] = File("index.json", index.to_json(), "index.json")
        start = time.process_time()
        faults = [fault for rule in RULES if not rule.applies or rule.applies(domain) for fault in rule.check(domain)]
        assert len(faults) == count * 1.5
        return time.process_time() - start

    assert seconds(16_000) < 24 * seconds(2_000)


@pytest.mark.parametrize("case", ["a placeholder", "no choice has this text", "a setting that the harness supplies"])
def test_one_that_a_wrong_guess_would_cause_vetoes_the_guess(add, case):
    splits, _ = QUESTION_FAULTS[case]
    asked = add({f"{split}.jsonl": rows for split, rows in splits.items()}, "--path", "*.jsonl", code=2)
    assert "nothing was written" in asked.err and "--leave-out ID REASON" in asked.err
