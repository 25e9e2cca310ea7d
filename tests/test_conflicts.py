"""One bump shows every conflict of a patch with upstream, and the next settles them."""

import json
import re
import shutil

import pytest
from benchpin.upkeep.patching.merging import ThreeWays, merged_lines
from support.adding import scenarios
from support.manual import blocks
from support.patching import REASON, declare, patch_files, put
from support.upkeep import lines_of
from support.workspace import assert_error, edit_json

LOOK = {"name": "look_up_order", "arguments": {"order": "A1"}}
CANCEL = {"name": "cancel", "arguments": {"order": "A1", "why": "It is no longer needed", "refund": "card"}}
MAIL = {"name": "send_mail", "arguments": {"to": "Ann"}}


def cancel(**arguments):
    return CANCEL | {"arguments": CANCEL["arguments"] | arguments}


MERGES = {
    "the same field": ({"a": 1, "b": 1}, {"a": 2, "b": 1}, {"a": 3, "b": 4, "c": 5}, {"a": 2, "b": 4, "c": 5}),
    "we remove it": ({"a": 1, "b": 1}, {"b": 1}, {"a": 3, "b": 1}, {"b": 1}),
    "they remove it": ({"a": 1, "b": 1}, {"a": 2, "b": 1}, {}, {"a": 2}),
    "the item has moved": ([CANCEL], [cancel(order="B2")], [LOOK, CANCEL], [LOOK, cancel(order="B2")]),
    "it has moved and changed": (
        [CANCEL, LOOK],
        [cancel(order="B2"), LOOK],
        [LOOK, MAIL, cancel(refund="cash")],
        [LOOK, MAIL, cancel(order="B2", refund="cash")],
    ),
    "another is in its place": ([CANCEL], [cancel(order="B2")], [MAIL], [cancel(order="B2")]),
    "two are as like it": ([CANCEL], [cancel(why="")], [cancel(order="B"), cancel(order="C")], [cancel(why="")]),
    "we shorten the list": ([LOOK, CANCEL], [LOOK], [LOOK, CANCEL, MAIL], [LOOK]),
    "a word in a list": (["a", "b"], ["a", "x"], ["c", "a", "y"], ["c", "a", "x"]),
}


@pytest.mark.parametrize(("old", "ours", "theirs", "merged"), MERGES.values(), ids=MERGES)
def test_ours_wins_only_where_we_changed_something(old, ours, theirs, merged):
    assert ThreeWays(old, ours, theirs).merged() == merged


@pytest.mark.parametrize(
    ("old", "ours", "theirs", "merged"),
    [
        ("A B C", "A X C", "a B c", "a X c"),
        ("A B C", "A X C", "0 A b C", "0 A X C"),
        ("A B C", "A X Y C", "A b C D", "A X Y C D"),
        ("A B C", "A C", "A b C", "A C"),
        ("A B", "A X B", "a B", "a X B"),
        ("A B", "A X B", "a X B", "a X B"),
        ("A B C", "A X C", "A C", None),
        ("A it_is_so_yes B it_is_so_no", "A X B it_is_so_no", "A it_is_so_no B it_is_so_yes", "A X B it_is_so_yes"),
        ("A it_is_so_yes B", "A X B", "A it_is_so_no it_is_so_yes B", "A it_is_so_no X B"),
    ],
)
def test_a_text_is_merged_line_by_line(old, ours, theirs, merged):
    def lines(text):
        return text and [word.replace("_", " ") for word in text.split()]

    assert merged_lines(lines(old), lines(ours), lines(theirs)) == lines(merged)


@pytest.mark.slow
class TestInAWorkspace:
    @pytest.fixture
    def ws(self, quiz):
        """Two domains, each with patches of a, b and the policy. Upstream then changes b, and drops a."""
        quiz.up.commit({"policy.md": "Be kind.\nRefund within 5 days.\n"}, "v1.1.0")
        quiz("pin", "quiz", "v1.1.0")
        quiz.set("domains.quiz.files", [{"from": "t.jsonl"}, {"from": "policy.md"}])
        quiz.set("domains.other", quiz.params["domains"]["quiz"])
        quiz.make()
        for domain in ("quiz", "other"):
            declare(quiz, domain, {"t.jsonl": put("0/expected", "1"), "policy.md": ("5 days", "7 days")})
            declare(quiz, domain, {"t.jsonl": put("1/expected", "4")}, reason="Two and two.")
        quiz.commit()
        changed = {"t.jsonl": lines_of({"c": "0", "b": "6"}), "policy.md": "Be brief.\nRefund within 9 days.\n"}
        quiz.up.commit(changed, "v2.0.0")
        return quiz

    def test_all_are_shown_and_nothing_changes_until_each_has_a_choice(self, ws):
        printed = ws("bump", "quiz", code=1).out
        assert len(re.findall(r"(?m)^patches/", printed)) == 6 and printed.count("reason: Two and two.") == 2
        assert "Refund within[- 5-]{+ 7+} days" in printed and "[- 5-]{+ 9+}" in printed
        left = ws("bump", "quiz", "--ours", "quiz", "--theirs", "other", "--json", code=1).json["conflicts"]
        assert [(each["patch"], each["can_be_kept"]) for each in left] == [("patches/quiz/t-a.json", False)]
        assert ws.git("status", "--porcelain") == ""

        printed = ws("bump", "quiz", "--theirs", "other/t-b", "patches/other/policy.json", code=1).out
        keep, _ = re.findall(r"(?m)^benchpin bump.*", printed)
        assert "t-b.json, and so not upstream's new expected" in ws.run("sh", "-c", keep).out
        ws.run("sh", "-c", keep)  # As after a kill.
        assert sorted(patch_files(ws)) == ["quiz/policy.json", "quiz/t-b.json"]
        assert patch_files(ws)["quiz/t-b.json"]["reason"] == "Two and two."
        assert (ws.fixtures / "quiz/t.jsonl").read_text() == lines_of({"c": "0", "b": "4"})
        assert (ws.fixtures / "quiz/policy.md").read_text() == "Be brief.\nRefund within 7 days.\n"
        assert (ws.fixtures / "other/t.jsonl").read_text() == lines_of({"c": "0", "b": "6"})
        ws("check")

    def test_a_pin_that_was_moved_by_hand_and_committed_is_finished_with_no_source(self, ws):
        ws("pin", "quiz", "v2.0.0")
        ws.commit()
        ws("pull")
        assert "benchpin bump" in ws("build", "quiz", code=1).err
        ws("bump", "--theirs", "other", "--theirs", "patches/quiz/t-a.json", "--ours", "patches/quiz/")
        assert (ws.fixtures / "quiz/t.jsonl").read_text() == lines_of({"c": "0", "b": "4"})

    def test_a_name_must_mean_one_thing(self, ws):
        assert_error(ws("bump", "quiz", "--ours", "t-b", code=2), "patches/other/t-b.json, patches/quiz/t-b.json")
        assert_error(ws("bump", "quiz", "--ours", "quizz", code=2), "'quiz'?")
        assert_error(ws("bump", "quiz", "--ours", "quiz", "--theirs", "patches/quiz", code=2), "both")

    def test_the_manuals_example_is_what_it_prints_also_for_a_plain_folder(self, quiz):
        def ask(question):
            (quiz.up.folder / "t.jsonl").write_text(lines_of({"a": "2", "b": "5"}).replace("Ask b.", question))

        shutil.rmtree(quiz.up.folder / ".git")
        ask("Name the capital of the Netherlands.")
        quiz("bump", "quiz", "HEAD")
        declare(
            quiz,
            "quiz",
            {"t.jsonl": ("the capital", "the constitutional capital")},
            reason="The question was ambiguous.",
        )
        ask("Name the capital of Holland.")
        assert blocks("docs/reference/patches.md", "text")[0] in quiz("bump", "quiz", code=1).out
        quiz("bump", "quiz", "--ours", "quiz")
        assert "constitutional capital of the Netherlands" in (quiz.fixtures / "quiz/t.jsonl").read_text()


ROWS = [{"question": f"Is {word} white?", "answer": "yes"} for word in ("snow", "coal", "salt", "milk")]
SUCCESSORS = {
    "its answer changes, and it moves": ([ROWS[3], ROWS[1] | {"answer": "It is not, being black"}, ROWS[0]], True),
    "another question takes its place": ([ROWS[0], {"question": "Is ice cold?", "answer": "yes"}, *ROWS[2:]], False),
    "one of its template does": ([ROWS[0], {"question": "Is rice white?", "answer": "yes"}, *ROWS[2:]], False),
    "it is gone": ([ROWS[0], *ROWS[2:]], False),
    "it is there twice": ([ROWS[0], *ROWS[2:], ROWS[1], ROWS[1]], False),
}


@pytest.mark.slow
@pytest.mark.parametrize("has_a_count", [False, True])
@pytest.mark.parametrize(("rows", "can_be_kept"), SUCCESSORS.values(), ids=SUCCESSORS)
def test_ours_goes_only_to_the_plain_successor_of_a_record_with_no_id(empty, add, rows, can_be_kept, has_a_count):
    def files(rows):
        return {"t.jsonl": [({"idx": at} if has_a_count else {}) | row for at, row in enumerate(rows)]}

    add(files(ROWS), "--path", "t.jsonl")
    empty.make()
    declare(empty, "d", {"t.jsonl": put("1/answer", "no")})
    told = empty("bump", "d", add.commit(files(rows)), "--ours", "d", "--json", code=None).json
    assert told["finished"] == can_be_kept
    if can_be_kept:
        assert [each.input for each in scenarios() if each.expected == "no"] == ["Is coal white?"]


@pytest.mark.slow
def test_ours_never_puts_back_a_whole_list_of_tasks(empty, add):
    add({"t.json": ROWS}, "--path", "t.json")
    operations = [
        {"op": "test", "path": "/1", "value": ROWS[1]},
        {"op": "replace", "path": "/1/answer", "value": "no"},
    ]
    (empty.root / "patches/d").mkdir()
    by_hand = {"reason": REASON, "file": "t.json", "operations": operations}
    (empty.root / "patches/d/mine.json").write_text(json.dumps(by_hand))
    empty.make()
    told = empty("bump", "d", add.commit({"t.json": ROWS[2:]}), "--ours", "d", "--json", code=1).json
    assert not told["conflicts"][0]["can_be_kept"]


@pytest.mark.slow
def test_a_record_that_gains_a_twin_is_a_conflict_and_needs_no_edit(empty, add):
    add({"t.jsonl": ROWS}, "--path", "t.jsonl")
    empty.make()
    declare(empty, "d", {"t.jsonl": put("1/answer", "no")})
    commit = add.commit({"t.jsonl": [*ROWS, ROWS[1]]})
    assert "only its place" in empty("bump", "d", commit, code=1).out
    assert "kept patches/d/t-1.json" in empty("bump", "d", commit, "--ours", "d", code=None).out
    assert [each.expected for each in scenarios() if "coal" in each.input] == ["no", "yes"]


@pytest.mark.slow
def test_a_record_that_is_only_much_like_ours_takes_the_patch_only_by_name(empty, add):
    def files(term):
        asked = f"Tell me the number of reviews that our store has received so far with the term {term}"
        return {"t.jsonl": [*ROWS, {"question": asked, "answer": "2"}]}

    add(files("decent"), "--path", "t.jsonl")
    empty.make()
    declare(empty, "d", {"t.jsonl": put("4/answer", "7")})
    commit = add.commit(files("best"))
    printed = empty("bump", "d", commit, "--ours", "d", code=1).out
    assert "[- decent-]{+ best+}" in printed and "by name: --ours patches/d/t-4.json" in printed
    empty("bump", "d", commit, "--ours", "t-4")
    assert [each.expected for each in scenarios() if "best" in each.input] == ["7"]


def numbered(rows):
    return {"t.jsonl": [{"id": f"sample_{at}"} | row for at, row in enumerate(rows)]}


REWORDED = ROWS[1] | {"question": "Is charcoal white?"}
NEW = {"question": "Is chalk white?", "answer": "yes"}
RENUMBERINGS = {
    "one before it goes": (ROWS[1:], "Is coal white?"),
    "it is swapped": ([ROWS[0], ROWS[2], ROWS[1], ROWS[3]], "Is coal white?"),
    "all are reworded, and one goes": ([row | {"question": f"Say: {row['question']}"} for row in ROWS[1:]], None),
    "it goes": ([ROWS[0], *ROWS[2:]], None),
    "it is reworded, and one comes before it": ([NEW, ROWS[0], REWORDED, *ROWS[2:]], None),
}


@pytest.mark.parametrize(("rows", "patched"), RENUMBERINGS.values(), ids=RENUMBERINGS)
@pytest.mark.slow
def test_a_patch_does_not_pass_to_the_task_that_takes_its_number(empty, add, rows, patched):
    add(numbered(ROWS), "--path", "t.jsonl")
    empty.make()
    declare(empty, "d", {"t.jsonl": put("1/answer", "no")})
    empty.commit()
    empty("pin", "d", add.commit(numbered(rows)))
    empty("pull")
    assert "numbered its records anew" in empty("build", code=1).err
    empty("bump", "--ours", "d", code=0 if patched else 1)
    assert not patched or [each.input for each in scenarios() if each.expected == "no"] == [patched]


def test_a_numbered_task_that_upstream_rewords_keeps_its_patch(empty, add):
    add(numbered(ROWS), "--path", "t.jsonl")
    empty.make()
    declare(empty, "d", {"t.jsonl": put("1/answer", "no")})
    empty("pin", "d", add.commit(numbered([ROWS[0], REWORDED, *ROWS[2:], NEW])))
    empty.make()
    assert [each.input for each in scenarios() if each.expected == "no"] == [REWORDED["question"]]


@pytest.mark.slow
@pytest.mark.parametrize("has_context", [True, False])
def test_a_patch_of_a_rule_does_not_pass_to_one_that_comes_to_read_like_it(quiz, has_context, tmp_path_factory):
    def policy(silver, gold):
        rules = (
            f"For a {tier} member:\n- {bags} free checked bags for each economy passenger\n"
            for tier, bags in [("silver", silver), ("gold", gold)]
        )
        return "".join(rules)

    quiz("pin", "quiz", quiz.up.commit({"policy.md": policy(2, 3)}))
    quiz.set("domains.quiz.files", [{"from": "t.jsonl"}, {"from": "policy.md"}])
    quiz.make()
    declare(quiz, "quiz", {"policy.md": ("2 free", "5 free")})
    [patch] = patch_files(quiz).values()
    assert " For a silver member:" in patch["diff"]
    if not has_context:  # As benchpin 0.3 wrote it.
        patch["diff"] = [line for line in patch["diff"] if line[0] in "+-"]
        (quiz.root / "patches/quiz/policy.json").write_text(json.dumps(patch))
        upgraded = quiz.copy_to(tmp_path_factory.mktemp("upgraded"))
        assert_error(upgraded("build", code=1), "policy.json", "no lines of context", "benchpin upgrade")
        assert_error(upgraded("bump", code=1), "no lines of context")
        upgraded("upgrade")
        upgraded("build")
        assert " For a silver member:" in patch_files(upgraded)["quiz/policy.json"]["diff"]
    quiz.up.commit({"policy.md": policy(1, 2)}, "v2.0.0")
    assert "[- 2-]{+ 1+} free" in quiz("bump", "quiz", code=1).out
    quiz("bump", "quiz", "--ours", "quiz")
    assert (quiz.fixtures / "quiz/policy.md").read_text() == policy(5, 2)


@pytest.mark.slow
def test_diff_takes_a_release_whose_patch_has_a_mark_from_storage(empty, add, tmp_path, cold):
    add({"t.jsonl": [*ROWS, ROWS[1], NEW | {"answer": "mostly"}]}, "--path", "t.jsonl")
    empty.run("dvc", "remote", "add", "--default", "store", tmp_path / "store")
    empty.make()
    declare(empty, "d", {"t.jsonl": put("1/answer", "no")})
    assert "holds" in patch_files(empty)["d/t-1.json"]
    empty("bump")
    empty.commit()
    empty("release")
    assert empty("diff", "v1.0.0", empty.tarball, "--exit-code").err == ""


def test_marks_that_were_mistyped_stop_the_build(empty, add):
    add(numbered(ROWS), "--path", "t.jsonl")
    empty.make()
    declare(empty, "d", {"t.jsonl": put("1/answer", "no")})
    edit_json(empty.root / "patches/d/t-sample_1.json", lambda patch: patch.update(holds="not three marks"))
    assert_error(empty("build", code=1), "t-sample_1.json")


def test_a_record_with_only_short_values_does_not_pass_its_patch_on(empty, add):
    rows = [{"question": f"{left}+{4 - left}?", "answer": "5" if left else "4"} for left in range(4)]
    add(numbered(rows), "--path", "t.jsonl")
    empty.make()
    declare(empty, "d", {"t.jsonl": put("1/answer", "4")})
    empty("pin", "d", add.commit(numbered(rows[1:])))
    empty("pull")
    assert "numbered its records anew" in empty("build", code=1).err
