"""`diff` counts what surrounds a record, and matches records by content where ids are positions."""

import pytest

TOPICS = ["owls", "tides", "granite", "violins", "yeast", "comets", "ferns", "glass"]
ROWS = [{"question": f"Tell me of {topic}", "answer": f"Much about {topic}"} for topic in TOPICS]


def story(passage="The cat is black.", instruction="Be brief.", version=1, edited="May"):
    qa = [{"id": key, "question": "What colour?", "answer": key} for key in "ab"]
    data = [{"passage": passage, "qa": qa[:1]}, {"passage": "The dog is brown.", "qa": qa[1:]}]
    return {"t.json": {"version": version, "edited": edited, "instruction": instruction, "data": data}}


@pytest.mark.parametrize(
    ("change", "changed"),
    [
        ({"passage": "The cat is white."}, {"a": ["../passage"]}),
        ({"passage": "The cat is white. " * 1000}, {"a": ["../passage"]}),
        ({"instruction": "Be long."}, {key: ["../../instruction"] for key in "ab"}),
    ],
    ids=["passage", "long passage", "instruction"],
)
def test_what_surrounds_a_record_is_part_of_it_even_if_the_input_lacks_it(add, change, changed):
    add(story(), "--path", "t.json", "--input", "question", "--unused", "passage")
    diff = add.diff_to(story(**change))
    assert (diff["bump"], diff["scores_compare"], diff["domains"]["d"]["changed"]) == ("major", False, changed)


def test_a_field_around_the_records_can_be_unscored(empty, add):
    add(story(), "--path", "t.json", "--input", "passage", "--input", "question")
    empty.set("domains.d.scenarios.unscored", ["../../edited"])
    assert add.diff_to(story(edited="June"))["bump"] == "patch"


@pytest.mark.parametrize(("flags", "bump"), [([], "patch"), (["--input", "version"], "major")])
def test_the_version_of_a_file_counts_only_if_the_model_gets_it(add, flags, bump):
    add(story(), "--path", "t.json", "--input", "passage", "--input", "question", *flags)
    assert add.diff_to(story(version=2))["bump"] == bump


def test_another_reading_of_the_answers_is_major(empty, add):
    files = {"t.json": [{"question": "Which?", "choices": ["a", "b", "c"], "answer": 1}]}
    add(files, "--path", "t.json", "--answer-is", "position")
    empty.make()
    old = empty.tarball.rename(empty.root.with_name("old.tar.gz"))
    empty.set("domains.d.scenarios.answer_is", "number")
    empty.make()
    assert empty("diff", old, empty.tarball, "--json").json["domains"]["d"]["affected"] == {"d__0": ["answer"]}


def test_an_answer_whose_exported_text_changes_is_major(add):
    add({"t.json": [{"question": "How many?", "answer": 1}]}, "--path", "t.json")
    assert add.diff_to({"t.json": [{"question": "How many?", "answer": 1.0}]})["scores_compare"] is False


NEW = {"question": "Count to nine", "answer": "9"}
EDITS = {
    "removed": (ROWS[:1] + ROWS[2:5] + ROWS[6:], [], ["1", "5"], {}, "major"),
    "inserted": ([NEW, *ROWS], ["0"], [], {}, "major"),
    "appended": ([*ROWS, NEW], ["8"], [], {}, "minor"),
    "shuffled": (ROWS[::-1], [], [], {}, "major"),
    "answered anew": ([*ROWS[1:7], ROWS[7] | {"answer": "No"}], [], ["0"], {"6": ["answer"]}, "major"),
    "reworded": ([ROWS[1] | {"question": "Tell me of the tides"}, *ROWS[2:]], [], ["0"], {"0": ["question"]}, "major"),
    "a new column": ([row | {"n": 1} for row in ROWS[5:]], [], list("01234"), {key: ["n"] for key in "012"}, "major"),
}


@pytest.mark.parametrize("counter", [None, "idx"])
@pytest.mark.parametrize("edit", EDITS)
def test_records_are_matched_by_content_where_ids_count_them(empty, add, edit, counter):
    def numbered(rows):
        return {"t.jsonl": [row | {counter: n} if counter else row for n, row in enumerate(rows)]}

    rows, *expected = EDITS[edit]
    add(numbered(ROWS), "--path", "t.jsonl")
    empty.set("domains.d.scenarios.unused", ["n"])
    diff = add.diff_to(numbered(rows))["domains"]["d"]
    assert [diff[key] for key in ("added", "removed", "changed", "bump")] == expected
    assert bool(diff["moved"]) == (edit != "appended")


def test_a_fault_that_has_only_moved_is_not_new(empty, add):
    rows = [*ROWS, {"question": "Why?", "answer": None}]
    add({"t.jsonl": rows}, "--path", "t.jsonl")
    assert add.diff_to({"t.jsonl": rows[1:]})["findings"] == {"new": [], "fixed": []}
    assert "d: 1 removed, 8 moved\n" in empty("diff", "../old.tar.gz", empty.tarball).out


@pytest.mark.parametrize(("before", "after"), [("x", "y"), (["x", "more"], ["y", "more"])])
def test_another_system_turn_is_major_though_the_record_and_both_prompts_are_the_same(own, tmp_path, before, after):
    chats = {name: [{"role": "system", "content": name}, {"role": "user", "content": "Why?"}] for name in ("x", "y")}
    ws = own({"t.json": [{"id": "a", "more": "Be brief.", **chats}]}, file="t.json", input=before)
    ws.make()
    old = ws.tarball.rename(tmp_path / "old.tar.gz")
    ws.set("domains.d.scenarios.input", after)
    ws.make()
    told = ws("diff", old, ws.tarball, "--json").json
    assert (told["scores_compare"], told["domains"]["d"]["affected"]) == (False, {"d__a": ["input"]})


def test_the_type_of_a_number_inside_a_record_counts(add):
    add({"t.json": [{"question": "Where?", "answer": {"start": [1]}}]}, "--path", "t.json")
    told = add.diff_to({"t.json": [{"question": "Where?", "answer": {"start": [1.0]}}]})
    [field] = told["domains"]["d"]["fields"]["0"]
    assert (told["bump"], repr(field["items"])) == ("major", repr([{"path": "answer.start.0", "old": 1, "new": 1.0}]))
