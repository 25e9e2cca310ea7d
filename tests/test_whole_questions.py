"""`add` gives the model all of a question and none of its answer, or it asks."""

import json
from itertools import pairwise

import pytest
from support.adding import Adding, advised, assert_asks, scenarios
from support.workspace import assert_error

STORY = "Ann took the red boat across the lake."
ASK = "Who took the boat?"
QA = {"question": ASK, "answer": "Ann"}
WHOLE = f"passage:\n{STORY}\n\nquestion:\n{ASK}"


def says(role, content):
    return {"role": role, "content": content}


def inputs(*names):
    return [word for name in names for word in ("--input", name)]


def asked_about(add, content, *flags):
    """Returns the outcome of an `add` that writes nothing."""
    before = add.workspace.params
    outcome = add({"t.json": content}, "--path", "t.json", *flags, code=2)
    assert "nothing was written" in outcome.err and add.workspace.params == before
    return outcome


KNOWN = {
    "two fields": ([QA | {"passage": STORY}], WHOLE),
    "paragraphs": ({"v": 1, "data": [{"title": "T", "paragraphs": [{"passage": STORY, "qas": [QA]}]}]}, WHOLE),
    "a list of passages": ([{"passage": STORY, "questions": [QA]}], WHOLE),
    "passages by id": ({"p1": {"passage": STORY, "questions": {"q1": QA}}}, WHOLE),
    "several passages by id": ({key: {"passage": STORY, "qa": [QA]} for key in ("p1", "p2")}, WHOLE),
    "one passage": ({"passage": STORY, "items": [QA]}, WHOLE),
    "a file's instruction": (
        {"instruction": "Add.", "examples": [{"input": "1 1", "target": "2"}]},
        "instruction:\nAdd.\n\ninput:\n1 1",
    ),
    "a task with tests": ({"prompt": "Add.", "tests": [{"input": "1 1", "output": "2"}]}, "Add."),
    "an empty passage": ([QA | {"passage": None}, QA | {"passage": STORY}], f"question:\n{ASK}"),
    "a chat": ([{"context": STORY, "messages": [says("user", ASK)], "answer": "Ann"}], f"context:\n{STORY}\n\n{ASK}"),
    "a text and its label": ([{"text": STORY, "label": "boats"}], STORY),
    "what no model is given": ([QA | {"explanation": STORY, "level": 3, "source": "quiz-7", "canary": STORY}], ASK),
}


@pytest.mark.parametrize("shape", KNOWN)
def test_names_that_leave_one_reading_need_no_flag(add, shape):
    content, whole = KNOWN[shape]
    assert add.built(content)[0].messages == [says("user", whole)]


LABELLED_SENTENCES = [
    {"sentence": f"Boil kettle {n}.", "scenario": "kettle", "intent": ["boil", "stop"][n % 2]} for n in range(6)
]
CAPITALS = {"Peru": "Lima", "Mali": "Bamako", "Laos": "Vientiane"}
ASKED = {
    "labels with the names of a question": (
        LABELLED_SENTENCES,
        [*inputs("sentence"), "--expected", "intent"],
        "Boil kettle 0.",
    ),
    "text beside its code": (
        [{"text": "Add two.", "code": "a + b"}],
        [*inputs("text"), "--expected", "code"],
        "Add two.",
    ),
    "a passage of any name": ([QA | {"tale": STORY}], inputs("tale", "question"), WHOLE.replace("passage", "tale")),
    "a passage around the records": (
        [{"tale": STORY, "qa": [QA]}],
        inputs("tale", "question"),
        WHOLE.replace("passage", "tale"),
    ),
    "a short part": (
        [{"question": f"Translate number {n}.", "phrase": word, "answer": n} for n, word in enumerate(CAPITALS)],
        inputs("question", "phrase"),
        "question:\nTranslate number 0.\n\nphrase:\nPeru",
    ),
    "a part that is a number": (
        [{"question": "Twice that?", "n": n, "answer": 2 * n} for n in range(1, 4)],
        inputs("n", "question"),
        "n:\n1\n\nquestion:\nTwice that?",
    ),
    "a table": ([QA | {"grid": [["Ann", "boat"]]}], inputs("question"), ASK),
    "a passage and an instruction": (
        [QA | {"passage": STORY, "instruction": "Be brief."}],
        inputs("passage", "question"),
        WHOLE,
    ),
    "two questions": ([QA | {"query": "SELECT 1"}], inputs("question"), ASK),
    "text that quotes the answer": ([QA | {"text": f"{ASK} Ann"}], inputs("question"), ASK),
    "a solution in a note": ([QA | {"notes": {"solution": "It is Ann."}}], inputs("question"), ASK),
    "code and its input": (
        [{"code": "f = abs", "input": "-1", "output": "1"}],
        inputs("code", "input"),
        "code:\nf = abs\n\ninput:\n-1",
    ),
    "lines": ([{"question": ["One.", "Two."], "answer": "3"}], inputs("question"), "question:\nOne.\nTwo."),
    "parallel lists": ({"question": ["Why?", "How?"], "answer": ["So", "Thus"]}, None, None),
    "choices as text": (
        [QA | {"options": "a) Ann b) Bob"}],
        [*inputs("question", "options"), "--choices", "none"],
        f"question:\n{ASK}\n\noptions:\na) Ann b) Bob",
    ),
    "an answer of any name": ([{"question": ASK, "who": "Ann"}], ["--expected", "who"], ASK),
    "two answers": ([QA | {"solution": "It is Ann."}], [*inputs("question"), "--expected", "answer"], ASK),
    "a part with a name like an id": (
        [
            {"question": "Is it prime?", "number": n, "answer": answer}
            for n, answer in ((7, "yes"), (9, "no"), (9, "no"))
        ],
        inputs("number", "question"),
        "number:\n7\n\nquestion:\nIs it prime?",
    ),
    "answers elsewhere": (
        [{"question": ASK, "answer": None, "answer_given": "Ann"}],
        ["--expected", "answer_given"],
        ASK,
    ),
    "a list for an answer": ([QA | {"answer": ["Ann", "Miss A"]}], ["--answer-is", "any"], ASK),
    "choices under the name of answers": (
        [{"question": ASK, "answers": ["Bob", "Ann"], "pick": 1}],
        ["--choices", "answers", "--expected", "pick", "--answer-is", "position"],
        f"{ASK}\n\nA) Bob\nB) Ann",
    ),
    "a repeated id": ([QA | {"id": 1}, {"id": 1, "question": "Why?", "answer": "So"}], ["--id", "@position"], ASK),
}


@pytest.mark.parametrize("shape", ASKED)
def test_any_other_is_asked_about_once_and_no_field_is_advised_as_input(add, shape):
    content, flags, whole = ASKED[shape]
    words = asked_about(add, content).err.replace("`", " ").split()
    assert {after for word, after in pairwise(words) if word == "--input"} == {"FIELD"}
    if flags:
        assert add.built(content, *flags)[0].messages == [says("user", whole)]


def test_the_question_shows_each_field_with_a_value_and_its_count(add):
    rows = [line.split(None, 2) for line in asked_about(add, LABELLED_SENTENCES).err.splitlines()]
    assert ["sentence", "6", '"Boil kettle 0."'] in rows and ["intent", "2", '"boil"'] in rows


def test_equal_inputs_with_other_answers_veto_even_a_flag(add):
    rows = [{"question": "Its capital?", "land": land, "answer": city} for land, city in CAPITALS.items()]
    assert "share their input" in asked_about(add, rows, *inputs("question")).err
    assert len(add.built(rows, *inputs("question"), "--unused", "land")) == 3


def test_a_reply_that_is_to_be_judged_is_not_dropped_by_naming_only_the_answer(add):
    asked_about(add, [{"prompt": ASK, "response": "Bob", "label": "wrong"}], "--expected", "label")


def test_a_passage_is_not_dropped_by_naming_only_the_question(add):
    assert "passage has no role" in asked_about(add, [QA | {"passage": STORY}], *inputs("question")).err


def test_records_that_are_one_item_of_a_list_are_not_taken_without_the_others(add):
    assert_error(add({"t.json": [[STORY, [QA]]]}, "--path", "t.json", "--at", "*.1", code=2), "--at", "a step")


def test_the_other_items_of_a_list_count_as_unused(add):
    told = add(
        {"t.json": [[ASK, "Ann", STORY]]}, "--path", "t.json", *inputs("value.0"), "--expected", "value.1", "--json"
    )
    assert told.json["unused"] == ["value.*"]


def test_a_column_with_no_name_is_one_field(add):
    assert [task.input for task in add.built(",question,answer\n0,Why?,So\n1,How?,Thus\n", name="t.csv")] == [
        "Why?",
        "How?",
    ]


def test_of_two_lists_of_records_it_asks_which(add):
    content = {"train": [QA, QA], "test": [QA]}
    assert "`--at train` for 2 records, or `--at test` for 1 record" in asked_about(add, content).err
    assert len(add.built(content, "--at", "test", *inputs("question"))) == 1


class TestAFileOfAnswers:
    FILES = {"q.json": [{"id": "a", "question": ASK}], "a.json": [{"id": "a", "answer": "Ann", "context": STORY}]}
    FLAGS = ("--path", "q.json", "--answers", "a.json")

    def test_gives_no_input_by_a_guess(self, add):
        assert add(self.FILES, *self.FLAGS, "--json").json["example"]["input"] == ASK

    def test_nor_by_a_flag(self, add):
        assert_error(add(self.FILES, *self.FLAGS, *inputs("context"), code=2), "comes from a file of answers")

    def test_nor_in_a_recipe_by_hand(self, own):
        ws = own(self.FILES, file="q.json", answers="a.json", input=["context", "question"])
        ws("pull")
        assert_error(ws("build", code=2), "'context' comes from a file of answers")


def talk(speaker, text, user, assistant):
    return [
        {speaker: user, text: "Two canoes.", "state": "GOLD"},
        {speaker: assistant, text: "Which lake?", "calls": "GOLD"},
        {speaker: user, text: "The small one.", "state": "GOLD"},
    ]


PLAIN = [says("user", "Two canoes."), says("assistant", "Which lake?"), says("user", "The small one.")]
TALKS = {
    "speakers": talk("speaker", "utterance", "USER", "SYSTEM"),
    "roles with texts": talk("role", "text", "user", "assistant"),
    "annotated messages": talk("role", "content", "user", "assistant"),
    "from and value": talk("from", "value", "human", "gpt"),
    "pairs": [{"bot": "Which lake?", "user": "Two canoes.", "state": "GOLD"}, {"user": "The small one."}],
}


class TestAConversation:
    @pytest.mark.parametrize("form", TALKS)
    @pytest.mark.parametrize(("turns", "given"), [("first", PLAIN[:1]), ("all", PLAIN)])
    def test_is_one_task_and_gives_only_the_turns_that_were_asked_for(self, add, form, turns, given):
        record = {"name": "canoes", "talk": TALKS[form]}
        flags = [*inputs("talk"), "--expected", "none"]
        assert "--turns first" in asked_about(add, record).err
        assert "--turns first" in asked_about(add, record, *flags).err
        [task] = add.built(record, *flags, "--turns", turns)
        assert (task.messages, task.record) == (given, record)

    def test_that_ends_with_its_answer_is_not_given_unasked(self, add):
        assert "give the answer away" in asked_about(add, [{"messages": PLAIN[:2]}], *inputs("messages")).err

    def test_that_awaits_a_reply_is_given_whole_once_it_is_named(self, add):
        rows = [{"messages": PLAIN, "answer": "Booked."}]
        asked_about(add, rows)
        assert add.built(rows, *inputs("messages"))[0].messages == PLAIN

    def test_of_bare_texts_alternates_once_it_is_said_to_be_one(self, add):
        rows = [{"talk": [turn["content"] for turn in PLAIN]}]
        assert add.built(rows, *inputs("talk"), "--turns", "all")[0].messages == PLAIN

    def test_is_followed_by_a_field_that_is_named_after_it(self, add):
        [task] = add.built([QA | {"history": PLAIN[:2]}], *inputs("history", "question"), "--turns", "all")
        assert task.messages == [*PLAIN[:2], says("user", f"question:\n{ASK}")]

    def test_is_not_given_up_to_the_answer_even_when_asked(self, add):
        rows = [{"talk": PLAIN[:2], "answer": "Which lake?"}]
        assert "is the answer itself" in asked_about(add, rows, *inputs("talk"), "--turns", "all").err

    def test_in_a_form_that_is_not_known_is_refused(self, add):
        files = {"t.json": [{"talk": [{"a": "Hi.", "b": "Hello."}]}]}
        assert_error(add(files, "--path", "t.json", *inputs("talk"), "--turns", "first", code=2), "no input is a")

    def test_that_is_a_whole_file_is_not_cut_unasked(self, add):
        flags = advised(asked_about(add, TALKS["speakers"], *inputs("utterance")))
        [task] = add.built(TALKS["speakers"], *flags, *inputs("value"), "--turns", "all")
        assert task.messages == PLAIN

    def test_of_questions_and_answers_is_not_cut_unasked(self, add):
        assert "from 1 records" in asked_about(add, [{"story": STORY, "turns": [QA, QA]}]).err

    def test_in_a_recipe_by_hand_stops_the_build(self, own):
        ws = own({"t.json": [{"talk": TALKS["speakers"]}]}, file="t.json", input="talk")
        ws("pull")
        assert_error(ws("build", code=2), "holds a conversation", "`turns: first`")


FRUIT = ["tin", "fig", "zinc"]
LABELLED = [{"label": label, "text": text} for label, text in zip("123", FRUIT, strict=True)]
CHOICES = {
    "a position": ({"choices": FRUIT, "answer": 1}, "--answer-is position"),
    "a letter": ({"options": FRUIT, "answer": "B"}, ""),
    "a letter in brackets": ({"answer_options": FRUIT, "target": "(b)"}, ""),
    "its text": ({"candidates": FRUIT, "answer": "fig"}, ""),
    "two fields of answers": (
        {"options": FRUIT, "answer": "B", "answer_index": 1},
        "--expected answer --unused answer_index",
    ),
    "an empty field of answers": ({"options": FRUIT, "answer": None, "label": "B"}, ""),
    "columns": ({"A": "tin", "B": "fig", "C": "zinc", "D": "", "Answer": "B"}, ""),
    "numbered columns": ({"ans0": "tin", "ans1": "fig", "ans2": "zinc", "label": "1"}, "--answer-is position"),
    "a column's name": ({"option_a": "tin", "option_b": "fig", "option_c": "zinc", "correct": "option_b"}, ""),
    "by label": ({"options": {"A": "tin", "B": "fig", "C": "zinc"}, "answer_idx": "B"}, ""),
    "two lists": ({"choices": {"text": FRUIT, "label": ["1", "2", "3"]}, "answerKey": "2"}, "--answer-is label"),
    "inside the question": (
        {"question": {"stem": "Which?", "choices": LABELLED}, "answerKey": "2"},
        "--input question.stem --choices question.choices --answer-is label",
    ),
    "scores": ({"scores": {"tin": 0, "fig": 1, "zinc": 0}}, "--choices scores --expected scores"),
    "marks beside them": (
        {"mc1": {"choices": FRUIT, "labels": [0, 1, 0]}},
        "--choices mc1.choices --expected mc1.labels --answer-is marks",
    ),
    "a mark in each": (
        {"answers": [{"text": text, "label": int(text == "fig")} for text in FRUIT]},
        "--choices answers --expected answers",
    ),
    "a cell that Python printed": ({"choices": str(FRUIT), "answer": "1.0"}, "--answer-is position"),
}


@pytest.mark.parametrize("shape", CHOICES)
def test_each_shape_of_multiple_choice_gives_the_same_task(add, shape):
    fields, flags = CHOICES[shape]
    rows = [{"question": "Which?"} | fields]
    if flags:
        asked_about(add, rows)
    [task] = add.built(rows, *flags.split())
    assert (task.input, task.choices, task.right_choices) == ("Which?", FRUIT, [1])
    assert task.messages[0]["content"] == task.get_user_prompt() == "Which?\n\nA) tin\nB) fig\nC) zinc"


@pytest.mark.parametrize(
    "fields",
    [
        {"answer": "fig", "aliases": ["fig", "a fig"]},
        {"answer1": "fig", "answer2": "a fig"},
        {"label": 7, "a": 3, "b": 4},
        {"answer": "fig", "options": {"temperature": "low", "language": "en"}},
        {"answer": "fig", "distractor1": "tin", "distractor2": "zinc"},
    ],
    ids=json.dumps,
)
def test_what_only_looks_like_choices_is_not_taken_for_them(add, fields):
    asked_about(add, [{"question": "Which?"} | fields])


@pytest.mark.parametrize(
    "wrong", [{"distractor1": "tin", "distractor2": "zinc", "distractor3": ""}, {"incorrect_answers": ["tin", "zinc"]}]
)
def test_choices_that_are_built_from_a_right_answer_and_wrong_ones_do_not_show_which_it_is(add, wrong):
    rows = [{"question": f"Which {n}?", "Correct Answer": f"fig {n}", **wrong} for n in range(30)]
    tasks = add.built(rows, *(word for name in ("Correct Answer", *wrong) for word in ("--choices", name)))
    assert all(sorted(task.choices) == [task.expected, "tin", "zinc"] for task in tasks)
    assert all([task.choices[at] for at in task.right_choices] == [task.expected] for task in tasks)
    assert {task.right_choices[0] for task in tasks} == {0, 1, 2}


@pytest.mark.parametrize(("flag", "positions"), [("--shuffle", {0, 1}), ("--no-shuffle", {0})])
def test_a_right_choice_that_is_always_first_is_asked_about(add, flag, positions):
    rows = [{"question": f"Which {n}?", "choices": [f"fig {n}", "tin"], "answer": f"fig {n}"} for n in range(20)]
    assert flag in asked_about(add, rows).err
    tasks = add.built(rows, flag)
    assert {task.right_choices[0] for task in tasks} == positions
    assert all(task.choices[task.right_choices[0]] == task.expected for task in tasks)


def test_shuffled_choices_lose_the_letters_that_would_tell_their_order(add):
    rows = [{"question": f"Which {n}?", "options": [f"(A)fig {n}", "(B) tin"], "answer": "A"} for n in range(9)]
    tasks = add.built(rows, "--shuffle", "--expected", "answer")
    assert [sorted(task.choices) for task in tasks] == [[f"fig {n}", "tin"] for n in range(9)]
    assert all(task.choices[task.right_choices[0]] != "tin" for task in tasks)


def test_a_list_in_a_column_is_one_choice(add):
    assert add.built([{"question": "Which?", "A": [1, 2], "B": [3], "answer": "B"}])[0].choices == ["[1, 2]", "[3]"]


MEDIA = {
    "base64": (QA | {"image": "iVBORw0KGgo="}, "question", "image"),
    "samples": (QA | {"audio": {"array": [0.5], "sampling_rate": 8000}}, "question", "audio"),
    "a link under any name": (QA | {"figure": "https://images.invalid/0.png"}, "question", "figure"),
    "Markdown": (QA | {"question": "Who is ![](img/0.png)?"}, "question", "question"),
    "a part of a message": ({"messages": [says("user", [{"image": "0.png"}])]}, "messages", "messages"),
}


@pytest.mark.parametrize("case", MEDIA)
def test_a_question_goes_without_its_audio_or_image_only_when_asked(add, case):
    record, question, field = MEDIA[case]
    asked = asked_about(add, [record], *inputs(question))
    assert f"no file for the audio or images in {field}:" in asked.err
    assert len(add.built([record], *inputs(question), *advised(asked))) == 1


def test_answers_that_count_from_one_are_told_from_positions(empty, add):
    rows = [{"question": f"Which {n}?", "option1": "tin", "option2": "fig", "answer": str(n)} for n in (1, 2)]
    assert [task.right_choices for task in add.built(rows)] == [[0], [1]]
    assert empty.params["domains"]["d"]["scenarios"]["answer_is"] == "number"


def test_answers_that_may_count_from_either_are_asked_about(empty, add):
    rows = [{"question": "Which?", "choices": FRUIT, "answer": 2}]
    asked = asked_about(add, rows)
    told = add({"t.json": rows}, "--path", "t.json", "--answer-is", "position")
    again = empty("add", "../up", "--name", "e", "--path", "t.json", *advised(asked))
    assert 'which is "zinc"' in told.out and 'which is "fig"' in again.out


def test_flags_may_repeat_and_name_what_is_around_a_record(add):
    content = [{"x": "Here.", "qa": [{"question": "Why?", "p": "tin", "q": "fig", "answer": "fig"}]}]
    [task] = add.built(content, *inputs("question", "x"), "--choices", "q", "--choices", "p")
    assert (task.input, task.choices, task.right_choices) == ("question:\nWhy?\n\nx:\nHere.", ["fig", "tin"], [0])


def test_a_recipe_that_names_an_outer_field_as_its_own_is_corrected(own):
    ws = own({"t.json": {"passage": STORY, "qa": [QA]}}, file="t.json", at="qa", input=["passage", "question"])
    ws("pull")
    assert_error(ws("build", code=2), "did you mean '../passage'?")


@pytest.mark.parametrize(
    ("fields", "template"),
    [
        (lambda n: {"dialogue_id": f"7_{n}"}, "dialogue_id"),
        (lambda n: {"idx": n, "convoId": 9 - n}, "convoId"),
        (lambda n: {"question_id": 1, "_id": f"x{n}"}, "_id"),
        (lambda n: {"group_id": 1, "name": f"Task {n}"}, "{@position}"),
    ],
)
def test_the_id_is_any_unique_field_that_looks_like_one(add, fields, template):
    rows = [{"question": f"Why {n}?", "answer": n} | fields(n) for n in range(3)]
    assert add({"t.json": rows}, "--path", "t.json", "--json").json["fields"]["id"] == template


def test_a_file_that_gives_no_scenarios_is_named_and_alone_is_refused(empty, add):
    files = {"data/a.jsonl": [QA], "data/b.zip": b"PK", "data/c.json": [], "data/README.md": "Hello."}
    told = add(files, "--path", "data").err
    assert "no scenario comes from data/b.zip" in told and "from c.json" in told and "index.json" not in told
    assert_error(empty("add", "../up", "--name", "e", "--path", "data/b.zip", code=2), "no scenario", "extensions/")


def test_a_task_folder_may_have_several_texts(empty, add):
    add({"tasks/a/question.md": ASK, "tasks/a/passage.txt": STORY, "tasks/a/run.sh": "true"}, "--path", "tasks")
    empty.make()
    assert scenarios()[0].input == f"passage.txt:\n{STORY}\n\nquestion.md:\n{ASK}"


class TestSplits:
    @staticmethod
    def files(*names):
        return {f"data/{name}.jsonl": [{"question": f"Why {name}?", "answer": name}] for name in names}

    def test_usual_names_need_no_flag(self, add):
        told = add(self.files("devel", "my_test", "training/0"), "--path", "data", "--json").json
        assert sorted(told["splits"]) == ["devel", "test", "training"]

    @pytest.mark.parametrize("names", [("test", "extra"), ("trainset", "heldout"), ("test", "dev_test")])
    def test_any_other_file_is_asked_about(self, empty, add, names):
        assert_asks(add(self.files(*names), "--path", "data", code=2), f"data/{names[1]}.jsonl", "--split")
        add(self.files(*names), "--path", "data", "--split", "a", f"{names[0]}.*", "--split", "none", f"{names[1]}.*")
        empty.make()
        assert {task.expected: task.splits for task in scenarios()} == {names[0]: ["a"], names[1]: []}

    @pytest.mark.parametrize("place", ["a column", "the keys of the file"])
    def test_may_be_named_inside_a_file(self, add, place):
        rows = {split: [{"question": f"Why {split}?", "answer": split}] for split in ("val", "oos_test")}
        column = [row | {"split": split} for split, [row] in rows.items()]
        tasks = add.built(column) if place == "a column" else add.built(rows, "--at", "*")
        assert [task.splits for task in tasks] == [["val"], ["oos_test"]]

    @pytest.mark.parametrize(("old", "new"), [(("test", "dev"), "extra"), (("sums",), "train")])
    def test_a_file_that_upstream_adds_stops_the_build_until_it_has_one(self, empty, add, old, new):
        add(self.files(*old), "--path", "data/*.jsonl")
        empty("pin", "d", add.commit(self.files(*old, new)))
        empty("pull")
        assert_error(empty("build", code=1), f"{new}.jsonl is not known", "`splits`")


class TestAFieldThatUpstreamAdds:
    OLD = {"version": 2, "items": [QA | {"context": None, "key": "a1", "level": 3, "more": {"hint": "A name."}}]}
    NEW = {
        "context": {"version": 2, "items": [OLD["items"][0] | {"context": STORY}]},
        "../rules": OLD | {"rules": STORY},
        "more.clue": {"version": 2, "items": [OLD["items"][0] | {"more": {"hint": "A name.", "clue": "A."}}]},
    }

    @pytest.mark.parametrize("field", NEW)
    def test_stops_the_build_until_it_has_a_role(self, empty, add, field):
        told = add({"t.json": self.OLD}, "--path", "t.json", *inputs("more.hint", "question"), "--json")
        assert told.json["unused"] == empty.params["domains"]["d"]["scenarios"]["unused"] == ["../version", "level"]
        empty("pin", "d", add.commit({"t.json": self.NEW[field]}))
        empty("pull")
        assert_error(empty("build", code=1), f"no role: {field}\n", "`unused`")
        empty.set("domains.d.scenarios.unused", ["../version", "level", field])
        empty("build")

    def test_is_seen_in_a_recipe_by_hand_too(self, own):
        ws = own({"t.json": [QA | {"level": 3}]}, file="t.json", input="question", expected="answer")
        ws.make()
        ws.move({"t.json": json.dumps([QA | {"level": 3, "context": STORY}]).encode()})
        ws("pull")
        assert_error(ws("build", code=1), "no role: context\n")

    def test_or_its_old_pin_no_longer_builds(self, own):
        ws = own({"t.json": [QA]}, file="t.json", input="question", expected="answer")
        ws.set("sources.up.commit", "1" * 40)
        ws.move({"t.json": json.dumps([QA | {"context": STORY}]).encode()})
        ws("pull")
        assert_error(ws("build", code=1), "no role: context\n")

    def test_even_if_its_pin_is_moved_in_an_editor(self, own, tmp_path):
        ws = own({"t.json": [QA]}, file="t.json", input="question", expected="answer")
        ws("check", "--record")
        ws.set("sources.up.ref", None)
        ws.set("sources.up.commit", Adding(ws, tmp_path / "up").commit({"t.json": [QA | {"context": STORY}]}))
        ws("pull")
        assert_error(ws("build", code=1), "may be new: context\n", "`unused`")
