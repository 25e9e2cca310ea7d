"""Under Inspect AI's own scorers, an exported table passes a right reply and fails a wrong one."""

import pytest
from inspect_ai.scorer import includes, match
from support.inspect_eval import multiple_choice_accuracy, text_accuracy
from support.tables import load_unchanged
from support.workspace import assert_error

FRUIT = ["tin", "fig", "zinc"]


@pytest.fixture
def export(empty, add, tmp_path):
    """Returns the outcome, and the rows as `datasets` and Inspect AI both load them."""

    def of(files, *flags):
        add(files, "--path", "*.jsonl", *flags)
        empty.make()
        return empty("export", "table", tmp_path / "out", "--json"), load_unchanged(tmp_path / "out")

    return of


def rows_of(answers, field="answer"):
    return [{"question": f"Why {n}?", field: answer} for n, answer in enumerate(answers)]


@pytest.mark.parametrize("scorer", [match, includes])
def test_each_accepted_answer_passes_and_no_other_reply_does(export, tmp_path, monkeypatch, scorer):
    answers = [["007", "seven"], ["1.10"], ["plum", "", "?"], [], [None], ["..."], None]
    told, rows = export({"t.jsonl": rows_of(answers, "answers")})
    assert [row["target"] for row in rows.values()] == [["007", "seven"], ["1.10"], ["plum"]]
    assert told.json["left_out"] == {"d": 4} and "left out 3 tasks with no answer" in told.err
    assert "left out 1 task whose answer is only punctuation" in told.err

    def accuracy(replies):
        return text_accuracy(tmp_path / "out/d/test.jsonl", replies, scorer(), tmp_path, monkeypatch)

    for first in ("007", "seven"):
        assert accuracy({"Why 0?": f"It is {first}", "Why 1?": "1.10", "Why 2?": "A plum."}.get) == 1
    assert accuracy({"Why 0?": "7", "Why 1?": "1.1", "Why 2?": "What?"}.get) == 0
    assert accuracy(lambda _: "I refuse") == accuracy(lambda _: "") == 0


@pytest.mark.parametrize(
    "answer", [[{"text": "Ann", "at": 0}, {"text": "Miss A", "at": 9}], {"text": ["Ann", "Miss A"]}]
)
def test_answers_with_their_places_in_a_passage_give_their_texts(export, answer):
    _, rows = export({"t.jsonl": rows_of([answer], "answers")})
    assert rows["d__0"]["target"] == ["Ann", "Miss A"]


@pytest.mark.parametrize(
    ("flags", "targets"),
    [
        (["--answer-is", "any"], [["2", "1"], ["3"]]),
        (["--answer-is", "whole"], ["[2, 1]", "[3]"]),
        (["--expected", "answer"], ["3"]),
    ],
)
def test_a_list_is_graded_only_as_the_recipe_says(export, flags, targets):
    _, rows = export({"t.jsonl": rows_of([[2, 1], [3]])}, *flags)
    assert [row["target"] for row in rows.values()] == targets


def test_a_split_of_dates_changes_no_text_of_another(export):
    texts = ["007", "1.10", "true", "null", "2024-01-05"]
    _, rows = export({"dev.jsonl": rows_of(["2024-01-05", "2024-02-06"]), "test.jsonl": rows_of(texts)})
    assert [row["target"] for name, row in sorted(rows.items()) if "test" in name] == texts


def test_withheld_answers_are_left_out(export):
    files = {
        "dev.jsonl": rows_of(["So", "Thus"]),
        "test.jsonl": [{"question": f"How {n}?", "answer": -1} for n in "ab"],
    }
    told, rows = export(files, "--expected", "answer")
    assert sorted(rows) == ["d__dev_0", "d__dev_1"] and "2 tasks whose answer seems to be withheld" in told.err


def test_with_no_answer_at_all_nothing_is_written(empty, add, tmp_path):
    add({"t.jsonl": [{"question": "Why?"}]}, "--path", "t.jsonl")
    empty.make()
    assert_error(empty("export", "table", tmp_path / "out", code=2), "no task can be graded")
    assert not any((tmp_path / "out").glob("[!.]*"))


@pytest.mark.parametrize("scorer", [match, includes])
def test_no_text_passes_a_phone_call(ws, tmp_path, monkeypatch, scorer):
    ws("export", "table", tmp_path / "out")
    table = next((tmp_path / "out/eva_airline").glob("*.jsonl"))
    assert text_accuracy(table, lambda _: "I refuse", scorer(), tmp_path, monkeypatch) == 0


def test_the_right_choice_passes_and_another_fails(export, tmp_path, monkeypatch):
    choices = {"a": FRUIT, "b": ["fig", "", "tin"], "c": ["2026-01-05", "fig"], "d": FRUIT, "e": FRUIT, "f": []}
    answers = {"a": "B", "b": "A", "c": "B", "d": "F", "e": ["A", "C"], "f": "a plum"}
    records = [{"id": key, "question": key, "choices": choices[key], "answer": answers[key]} for key in choices]
    told, rows = export({"t.jsonl": records}, "--expected", "answer")
    assert "left out 1 task with no answer to grade by: d__d" in told.err
    assert told.json["tables"] == {"d/test.jsonl": 4, "d-open/test.jsonl": 1}
    assert [rows[f"d__{key}"]["target"] for key in "abcef"] == ["B", "A", "B", "A,C", "a plum"]
    picks = {"d__a": "fig", "d__b": "fig", "d__c": "2026-01-05"}
    assert multiple_choice_accuracy(tmp_path / "out/d/test.jsonl", picks, tmp_path, monkeypatch) == 2 / 3


def test_built_choices_are_not_passed_by_one_letter(export, tmp_path, monkeypatch):
    records = [{"question": f"Ten times {n}?", "correct": f"{n}0", "wrong": f"{n}1"} for n in range(10, 30)]
    _, rows = export({"t.jsonl": records}, "--choices", "correct", "--choices", "wrong")

    def accuracy(pick):
        picks = {name: pick(row) for name, row in rows.items()}
        return multiple_choice_accuracy(tmp_path / "out/d/test.jsonl", picks, tmp_path, monkeypatch)

    assert (accuracy(lambda row: min(row["choices"])), accuracy(lambda row: max(row["choices"]))) == (1, 0)
    assert 0.2 < accuracy(lambda row: row["choices"][0]) < 0.8


def test_nor_are_upstreams_own_if_the_right_one_is_always_first(own, tmp_path):
    records = [{"q": f"Ten times {n}?", "options": [f"{n}0", f"{n}1"], "a": f"{n}0"} for n in range(10, 30)]
    ws = own({"t.json": records}, file="t.json", input="q", choices="options", expected="a")
    ws.make()
    ws("export", "table", tmp_path / "out")
    rows = load_unchanged(tmp_path / "out").values()
    assert {row["target"] for row in rows} == {"A", "B"}
    assert all(row["choices"]["AB".index(row["target"])].endswith("0") for row in rows)


def test_the_opening_of_a_conversation_goes_without_its_replies(export):
    turns = [{"role": "user", "content": "Two and two?"}, {"role": "assistant", "content": "Four"}]
    _, rows = export({"t.jsonl": [{"messages": turns, "answer": "Four"}]}, "--input", "messages", "--turns", "first")
    assert rows["d__0"]["input"] == turns[:1]


def test_a_task_of_several_turns_is_left_out(export):
    turn = [{"role": "user", "content": "Hi."}]
    records = [{"question": [turn], "answer": "Hello"}, {"question": [turn, turn], "answer": "Hello again"}]
    told, rows = export({"t.jsonl": records}, "--input", "question")
    assert [row["input"] for row in rows.values()] == [turn] and "1 task of several turns" in told.err


def test_the_result_of_a_worked_answer_passes(export, tmp_path, monkeypatch):
    export({"t.jsonl": rows_of(["Nine and nine.\n#### 18"])})
    table = tmp_path / "out/d/test.jsonl"
    replies = ("It is 18", "It is 9")
    assert [text_accuracy(table, {"Why 0?": it}.get, match(), tmp_path, monkeypatch) for it in replies] == [1, 0]


@pytest.mark.parametrize(("flags", "targets"), [([], ["So"]), (["--answer-is", "whole"], ["So", '{"call": "add"}'])])
def test_a_structure_is_graded_only_if_its_json_is_asked_for(export, flags, targets):
    _, rows = export({"t.jsonl": rows_of(["So", {"call": "add"}])}, *flags)
    assert [row["target"] for row in rows.values()] == targets


def test_labels_of_which_one_would_pass_for_another_are_graded_only_as_choices(empty, add, tmp_path):
    add({"t.jsonl": rows_of(["safe", "unsafe"] * 3)}, "--path", "t.jsonl")
    empty.make()
    assert "'unsafe' would pass for 'safe'" in empty("export", "table", tmp_path / "out", code=2).err
    empty.set("domains.d.scenarios.classes", ["safe", "unsafe"])
    empty.make()
    empty("export", "table", tmp_path / "out")
    assert [row["target"] for row in load_unchanged(tmp_path / "out").values()] == ["A", "B"] * 3


def test_a_whole_number_passes_with_or_without_its_point(export):
    _, rows = export({"t.jsonl": rows_of([51.0, 0.5])})
    assert [row["target"] for row in rows.values()] == [["51.0", "51"], ["0.5"]]


def test_datasets_does_not_serve_an_earlier_export_from_its_cache(empty, add, tmp_path):
    add({"t.json": [{"question": "Old?", "answer": "a"}]}, "--path", "t.json")
    for question in ("Old?", "New?"):
        empty("pin", "d", add.commit({"t.json": [{"question": question, "answer": "a"}]}))
        empty.make()
        empty("export", "table", tmp_path / "out")
        assert load_unchanged(tmp_path / "out")["d__0"]["input"] == question


def test_choices_that_are_all_dates_load_unchanged(export):
    _, rows = export({"t.jsonl": [{"question": "When?", "choices": ["2026-01-05", "2026-01-06"], "answer": 0}]})
    assert rows["d__0"]["choices"] == ["2026-01-05", "2026-01-06"]
