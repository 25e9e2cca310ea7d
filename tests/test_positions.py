"""Whatever names a record by its line or position follows that record when upstream moves, or the build stops."""

import json
import random
import re
import shutil

import pytest
from benchpin.runtime import get_scenario
from support.adding import Adding, as_bytes, scenarios
from support.patching import REASON, declare, edit, patch_files, put
from support.workspace import assert_error

WORDS = ["ice", "snow", "coal", "fire", "lead", "salt", "moss", "tar"]
# Few answers, so that a test of one value says little about its record.
ROWS = [{"question": f"Is {word} white?", "answer": ["no", "yes"][at > 0]} for at, word in enumerate(WORDS)]
COAL = ROWS[2]["question"]
CORRECTION = [{"op": "test", "path": "/answer", "value": "yes"}, {"op": "replace", "path": "/answer", "value": "no"}]


def flat(rows):
    return {"t.jsonl": rows}


def counted(rows):
    return {"t.jsonl": [{"idx": at} | row for at, row in enumerate(rows)]}


def nested(rows):
    return {"t.json": [{"questions": [{"id": "q"} | row]} for row in rows]}


def as_csv(rows):
    return {"t.csv": "question,answer\n" + "".join(f"{row['question']},{row['answer']}\n" for row in rows)}


def apart(rows, answers=None):
    labels = "".join(f"{row['answer']}\n" for row in answers or rows)
    return {"t.jsonl": [{"question": row["question"]} for row in rows], "a.txt": labels}


def adding(*flags):
    """A set-up that is one `add`."""
    return lambda add, files: add(files, "--path", next(iter(files)), *flags)


def patching(change, *flags):
    def set_up(add, files):
        adding(*flags)(add, files)
        add.workspace.make()
        declare(add.workspace, "d", {next(iter(files)): change})

    return set_up


def by_hand(patch):
    """A patch of benchpin 0.3, which `upgrade` gives its mark."""

    def set_up(add, files):
        adding()(add, files)
        (add.workspace.root / "patches/d").mkdir()
        (add.workspace.root / "patches/d/mine.json").write_text(
            json.dumps({"reason": REASON, "file": "t.jsonl"} | patch)
        )
        add.workspace("upgrade")

    return set_up


def aliasing(add, files):
    adding()(add, files)
    add.workspace.set("domains.d.aliases", {"coal": "2"})
    add.workspace("upgrade")


def accepting(add, files):
    adding()(add, files)
    add.workspace("accept", "d", "missing-answer", "--scenario", "2", "--reason", REASON)


def unanswered(rows):
    return flat([row | {"answer": None} if "o" in row["question"] else row for row in rows])


def pairs(rows):
    return sorted((row["question"], row["answer"]) for row in rows)


def without_coal(rows):
    return pairs(row for row in rows if row["question"] != COAL)


def with_black_coal(rows):
    return pairs(row | {"answer": "no"} if row["question"] == COAL else row for row in rows)


def with_one_more(rows):
    return pairs([*rows, {"question": "Is ink white?", "answer": "no"}])


def tasks():
    return sorted((task.input, task.expected) for task in scenarios())


def accepted():
    return [task.input for task in scenarios() if task.known_issues]


def just_coal(rows):
    return [row["question"] for row in rows if row["question"] == COAL]


WITH_A_PATH = [each | {"path": f"/2{each['path']}"} for each in CORRECTION]
REFERENCES = {
    "a line": (flat, adding("--leave-out", "t.jsonl:3", REASON), tasks, without_coal),
    "a line of CSV": (as_csv, adding("--leave-out", "t.csv:4", REASON), tasks, without_coal),
    "a position": (flat, adding("--leave-out", "2", REASON), tasks, without_coal),
    "an address": (flat, adding("--leave-out", "t.jsonl#2", REASON), tasks, without_coal),
    "an id that counts the rows": (counted, adding("--leave-out", "2", REASON), tasks, without_coal),
    "a patch": (flat, patching(put("2/answer", "no")), tasks, with_black_coal),
    "a patch of a counted row": (counted, patching(put("2/answer", "no")), tasks, with_black_coal),
    "a patch in a nested list": (
        nested,
        patching(put("2/questions/0/answer", "no"), "--id", "@position"),
        tasks,
        with_black_coal,
    ),
    "a patch that adds a record": (
        flat,
        patching(lambda rows: rows.append({"question": "Is ink white?", "answer": "no"})),
        tasks,
        with_one_more,
    ),
    "a patch by hand": (
        flat,
        by_hand({"record": "2", "id_field": None, "operations": CORRECTION}),
        tasks,
        with_black_coal,
    ),
    "a patch with no record": (flat, by_hand({"operations": WITH_A_PATH}), tasks, with_black_coal),
    "an alias": (flat, aliasing, lambda: [get_scenario("d__coal").input], just_coal),
    "an acceptance": (unanswered, accepting, accepted, just_coal),
    "answers": (apart, adding("--answers", "a.txt", "--id", "@position"), tasks, pairs),
}
ONLY_STOP = ("a patch with no record",)


def moved(rows, chance):
    rows = list(rows)
    for _ in range(chance.randint(1, 3)):
        kind = chance.choice(["insert", "remove", "reorder"])
        if kind == "insert":
            rows.insert(chance.randint(0, len(rows)), {"question": f"Is {chance.random()} white?", "answer": "yes"})
        elif kind == "remove":
            rows.pop(chance.choice([2, chance.randrange(len(rows))]))
        else:
            chance.shuffle(rows)
    return rows


def builds(ws):
    """Tells whether it builds. Any stop must be an error of ours."""
    ws("pull")
    outcome = ws("build", code=None)
    if outcome.code:
        assert outcome.code in (1, 2)
        assert_error(outcome)
        return False
    ws.make()
    return True


@pytest.mark.parametrize("kind", REFERENCES)
def test_after_any_move_the_build_gives_the_same_records_or_stops(empty, add, kind):
    layout, set_up, seen, wanted = REFERENCES[kind]
    set_up(add, layout(ROWS))
    assert builds(empty) and seen() == wanted(ROWS)
    chance = random.Random(kind)
    followed = 0
    for rows in [ROWS[::-1], *(moved(ROWS, chance) for _ in range(9))]:
        empty("pin", "d", add.commit(layout(rows)))
        if builds(empty):
            assert seen() == wanted(rows)
            followed += 1
        else:
            assert kind in (*ONLY_STOP, "answers") or not just_coal(rows)
    assert followed or kind in ONLY_STOP


@pytest.mark.parametrize("seed", range(6))
def test_answers_whose_file_moves_otherwise_than_the_questions_stop_the_build(empty, add, seed):
    rows = [row | {"answer": word} for row, word in zip(ROWS, WORDS, strict=True)]
    adding("--answers", "a.txt", "--id", "@position")(add, apart(rows))
    empty("pin", "d", add.commit(apart(rows, moved(rows, random.Random(seed)))))
    assert not builds(empty)


def test_so_do_answers_that_are_joined_by_ids_which_count_the_rows(empty, add):
    def files(asked, answered):
        questions = [{"id": at, "question": row["question"]} for at, row in enumerate(asked)]
        return {
            "t.jsonl": questions,
            "a.jsonl": [{"id": at, "answer": row["answer"]} for at, row in enumerate(answered)],
        }

    adding("--answers", "a.jsonl")(add, files(ROWS, ROWS))
    empty("pin", "d", add.commit(files(ROWS[::-1], ROWS)))
    assert not builds(empty)
    empty("pin", "d", add.commit(files(ROWS[1:], ROWS[1:])))
    empty("pull")
    empty.set("domains.d.scenarios.paired", re.search(r'paired: "(.*?)"', empty("build", code=1).err)[1])
    assert builds(empty) and tasks() == pairs(ROWS[1:])


def test_a_release_names_what_it_left_out_where_it_is_now_and_is_proven(empty, add):
    adding("--leave-out", "t.jsonl:3", REASON, "--leave-out", "3", "Too light.")(add, flat(ROWS))
    empty.make()
    declare(empty, "d", {"t.jsonl": ('"no"', '"yes"')})
    empty("pin", "d", add.commit(flat([{"question": "New?", "answer": "no"}, *ROWS])))
    empty.make()
    record = empty.manifest["domains"]["d"]
    assert [entry["line"] or entry["record"] for entry in record["recipe"]["leave_out"]] == [4, "4"]
    assert [(patch["record"], patch["scenarios"]) for patch in record["patches"]] == [("1", ["d__1"])]
    empty("verify", "--strict", empty.wheel)


@pytest.mark.parametrize("what", ["t.jsonl:9", "8"])
def test_leaving_out_a_duplicate_does_not_drop_the_original_once_upstream_has_mended_that(empty, add, what):
    adding("--leave-out", what, REASON)(add, flat([*ROWS, ROWS[2]]))
    assert builds(empty) and tasks() == pairs(ROWS)
    empty("pin", "d", add.commit(flat(ROWS)))
    assert not builds(empty)


def test_a_patch_of_one_of_many_equal_answers_stays_with_its_question(empty, add):
    adding("--answers", "a.txt", "--id", "@position")(add, apart(ROWS))
    empty.make()
    declare(empty, "d", {"answers/a.jsonl": put("2/label", "no")})
    assert builds(empty) and tasks() == with_black_coal(ROWS)
    empty("pin", "d", add.commit(apart(ROWS[::-1])))
    assert not builds(empty)


def test_a_patch_may_add_a_question_with_an_answer_that_others_have(empty, add):
    adding("--answers", "a.txt", "--id", "@position")(add, apart(ROWS))
    empty.make()
    more = {"t.jsonl": {"question": "Is ink white?"}, "answers/a.jsonl": {"label": "no"}}
    declare(empty, "d", {name: lambda rows, row=row: rows.append(row) for name, row in more.items()})
    assert builds(empty) and tasks() == with_one_more(ROWS)


class TestAnEntryByHand:
    @pytest.fixture
    def ws(self, own):
        return own({"t.jsonl": as_bytes("t.jsonl", ROWS)}, file="t.jsonl", input="question", expected="answer")

    def test_is_shown_its_record_and_its_mark(self, ws):
        ws.set("domains.d.leave_out", [{"record": "2", "reason": REASON}])
        ws("pull")
        refused = ws("build", code=2)
        assert_error(refused, COAL, "benchpin upgrade")
        ws.set("domains.d.leave_out", [{"record": re.search(r'as "(.*?)"', refused.err)[1], "reason": REASON}])
        assert builds(ws) and tasks() == without_coal(ROWS)

    def test_needs_one_where_upstreams_ids_only_count_the_rows(self, ws):
        ws.move({"t.jsonl": as_bytes("t.jsonl", counted(ROWS)["t.jsonl"])})
        ws.set("domains.d.scenarios.id", "idx")
        ws.set("domains.d.leave_out", [{"record": "2", "reason": REASON}])
        ws("pull")
        assert_error(ws("build", code=2), COAL, '"2@')

    def test_keeps_the_pin_from_moving_until_it_has_one(self, ws, tmp_path):
        ws.set("domains.d.leave_out", [{"file": "t.jsonl", "line": 3, "reason": REASON}])
        before = ws.params
        newer = Adding(ws, tmp_path / "up").commit(flat(ROWS[1:]))
        assert_error(ws("pin", "up", newer, code=2), COAL)
        assert ws.params == before

    def test_that_accepts_a_position_stops_the_audit(self, ws):
        ws.move({"t.jsonl": as_bytes("t.jsonl", unanswered(ROWS)["t.jsonl"])})
        ws.set("accepted.d", [{"rule": "missing-answer", "scenario": "2", "reason": REASON}])
        ws("pull")
        ws("build")
        assert_error(ws("audit", code=2), "accepted.d", '"2@')
        ws("upgrade")
        assert builds(ws) and accepted() == [COAL]

    def test_that_the_build_advises_has_its_mark(self, ws):
        ws.move({"t.jsonl": as_bytes("t.jsonl", [*ROWS, {"answer": "no"}])})
        ws("pull")
        name = re.search(r'record: "(.*?)"', ws("build", code=2).err)[1]
        ws.set("domains.d.leave_out", [{"record": name, "reason": REASON}])
        assert builds(ws) and tasks() == pairs(ROWS)


@pytest.mark.parametrize("kind", ["a position", "a line", "a patch", "a patch by hand", "a patch of a counted row"])
def test_no_advice_names_the_record_that_has_taken_the_place(empty, add, kind):
    layout, set_up, _, _ = REFERENCES[kind]
    set_up(add, layout(ROWS))
    empty("pin", "d", add.commit(layout(ROWS[:2] + ROWS[3:])))
    empty("pull")
    told = empty("build", code=1).err
    assert "no longer there" in told and "fire" not in told and not re.search("[0-9a-f]{16}", told)


def test_a_patch_by_hand_does_not_pass_to_another_item_of_its_record(empty, add):
    def files(steps):
        return {"t.jsonl": [{"id": "a", "question": "Why?", "answer": "So", "steps": steps}]}

    add(files(ROWS), "--path", "t.jsonl", "--unused", "steps")
    operations = [each | {"path": f"/steps/2{each['path']}"} for each in CORRECTION]
    patch = {"reason": REASON, "file": "t.jsonl", "record": "a", "operations": operations}
    (empty.root / "patches/d").mkdir()
    (empty.root / "patches/d/a.json").write_text(json.dumps(patch))
    assert not builds(empty)
    empty("upgrade")
    assert builds(empty) and pairs(get_scenario("d__a").record["steps"]) == with_black_coal(ROWS)
    empty("pin", "d", add.commit(files(ROWS[1:])))
    assert not builds(empty)


class TestAPatchThatChangesNothing:
    REMOVAL = {"t.jsonl": lambda rows: rows.pop(0)}

    @pytest.mark.parametrize(
        ("edits", "typo"),
        [
            (REMOVAL, ('"record": "a"', '"record": "A"')),
            ({"t.jsonl": lambda rows: rows[0].pop("expected")}, ("/expected", "/expectd")),
            ({"t.jsonl": lambda rows: rows[0].update(input="x") or rows[0].pop("expected")}, ("/expected", "/e")),
        ],
    )
    def test_is_an_error_and_no_bump_drops_it(self, quiz, edits, typo):
        quiz.make()
        declare(quiz, "quiz", edits)
        [path] = (quiz.root / "patches/quiz").iterdir()
        path.write_text(path.read_text().replace(*typo))
        quiz.commit()
        assert_error(quiz("build", code=1), path.name)
        quiz.up.answers("v1.1.0", c="6")
        assert path.name in quiz("bump", "quiz", code=1).out and path.exists()

    @pytest.mark.slow
    @pytest.mark.parametrize("kind", ["a patch", "a patch by hand", "a patch of a counted row"])
    def test_is_dropped_by_the_bump_in_which_upstream_takes_it_and_moves_it(self, empty, add, kind):
        layout, set_up, _, _ = REFERENCES[kind]
        set_up(add, layout(ROWS))
        empty.commit()
        theirs = [row | {"answer": "no"} if row["question"] == COAL else row for row in ROWS[::-1]]
        assert "dropped patches/d/" in empty("bump", "d", add.commit(layout(theirs))).out
        assert patch_files(empty) == {} and tasks() == with_black_coal(ROWS)


@pytest.mark.parametrize("text", [b'{"reason": "Why.",}', b'{"a": 1, "a": 2}', b'{"a": NaN}', b"\xff", b""])
def test_a_fault_in_a_patch_file_is_blamed_on_that_file(quiz, text):
    (quiz.root / "patches/quiz").mkdir()
    (quiz.root / "patches/quiz/a.json").write_bytes(text)
    told = quiz("pull", code=2).err
    assert (
        "patches/quiz/a.json" in told
        and "correct it; or delete it" in told
        and "pin" not in told.replace("benchpin", "")
    )


@pytest.mark.parametrize("command", ["build", "check"])
def test_a_patch_that_lies_where_none_is_read_is_an_error(quiz, command):
    quiz.make()
    quiz("check", "--record")
    (quiz.root / "patches/a.json").write_text("{}")
    assert_error(quiz(command, code=2), "patches/a.json", "would not be applied")


class TestACopyOfAnotherBuild:
    EDIT = {"t.jsonl": put("0/input", "Edited.")}

    def refused(self, ws, copy):
        before = patch_files(ws)
        assert_error(ws("patch", "quiz", edit(copy, self.EDIT), "--reason", REASON, code=2), "copy", "dvc repro")
        assert patch_files(ws) == before

    @pytest.fixture
    def copy(self, quiz, tmp_path):
        quiz.make()
        return lambda: shutil.copytree(quiz.fixtures / "quiz", tmp_path / "kept")

    def test_from_before_a_bump_is_refused_however_late_it_was_saved(self, quiz, copy):
        kept = copy()
        quiz.up.answers("v2.0.0", b="4")
        quiz("pin", "quiz", "v2.0.0")
        quiz.make()
        self.refused(quiz, kept)

    def test_from_before_a_patch_is_refused(self, quiz, copy):
        kept = copy()
        declare(quiz, "quiz", {"t.jsonl": put("1/expected", "Ours.")})
        quiz.make()
        self.refused(quiz, kept)

    def test_with_a_patch_that_is_gone_is_refused(self, quiz, copy):
        declare(quiz, "quiz", {"t.jsonl": put("1/expected", "Ours.")})
        quiz.make()
        kept = copy()
        shutil.rmtree(quiz.root / "patches/quiz")
        self.refused(quiz, kept)

    def test_that_does_not_say_what_it_is_of_is_refused(self, quiz, copy):
        self.refused(quiz, edit(copy(), {"index.json": None}))

    def test_is_none_where_a_pin_has_left_the_domain_alone(self, quiz, copy):
        kept = copy()
        quiz.up.commit({"README.md": "News."}, "v1.0.1")
        quiz("pin", "quiz", "v1.0.1")
        quiz.make()
        assert "wrote patches/quiz" in quiz("patch", "quiz", edit(kept, self.EDIT), "--reason", REASON).out

    def test_is_none_where_the_later_patches_came_from_it(self, quiz, copy):
        declare(quiz, "quiz", {"t.jsonl": put("1/expected", "Ours.")})
        quiz.make()
        quiz("patch", "quiz", edit(quiz.root.parent / "edited", self.EDIT), "--reason", REASON)
        assert len(patch_files(quiz)) == 2


class TestAPatchOfAnEvaSeed:
    CHANGES = {
        "a value": lambda db: db["sites"][0].update(name="South"),
        "a new key": lambda db: db["sites"][0].update(floor=2),
        "a lost key": lambda db: db["sites"][0].pop("name"),
        "a new item": lambda db: db["sites"].append({"name": "East"}),
        "a lost item": lambda db: db["sites"].pop(0),
    }

    @staticmethod
    def rules(ws):
        ws("build", "eva_airline")
        found = ws("audit", "--json", code=None).json["findings"]
        return [(each["scenario"], each["severity"]) for each in found if each["rule"] == "expected-db-left-behind"]

    @pytest.mark.parametrize("change", CHANGES.values(), ids=CHANGES)
    def test_is_an_error_until_the_expected_db_follows(self, ws, change):
        declare(ws, "eva_airline", {"1.1.3.json": change})
        assert self.rules(ws) == [("1.1.3", "error")]
        follow = {"eva_airline_dataset.jsonl": lambda rows: change(rows[1]["ground_truth"]["expected_scenario_db"])}
        declare(ws, "eva_airline", follow)
        assert self.rules(ws) == []

    def test_is_an_error_if_the_expected_db_gets_another_value(self, ws):
        other = put("1/ground_truth/expected_scenario_db/sites/0/name", "West")
        declare(ws, "eva_airline", {"1.1.3.json": ("North", "South"), "eva_airline_dataset.jsonl": other})
        assert self.rules(ws) == [("1.1.3", "error")]

    def test_as_a_diff_is_seen_too(self, ws):
        [line] = [
            line for line in (ws.fixtures / "eva_airline/1.1.3.json").read_text().splitlines() if "North" in line
        ]
        patch = {"reason": REASON, "file": "1.1.3.json", "diff": [f"-{line}", f"+{line.replace('North', 'South')}"]}
        (ws.root / "patches/eva_airline").mkdir()
        (ws.root / "patches/eva_airline/a.json").write_text(json.dumps(patch))
        assert self.rules(ws) == [("1.1.3", "error")]
