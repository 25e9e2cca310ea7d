"""`benchpin patch`: from an edited copy to the files under patches/, and from those into the fixtures."""

import codecs
import json
import shutil

import jsonpatch
import pytest
from benchpin.readers.json_format import write_json_lines
from benchpin.runtime import get_scenario, load_data
from support.diffs import both
from support.patching import REASON, declare, edit, fresh_copy, patch_files, put
from support.released import FORMAT_1, FORMAT_2, released_workspace
from support.workspace import TAU2, assert_error, snapshot, upstream_files

RETAIL = "tau2_retail"
CALL = "user_scenario/instructions/reason_for_call"
ACTIONS = "evaluation_criteria/actions"
BALANCE = "users/sample_user_0001/payment_methods/gift_card_1/balance"
LOOKUP = {"action_id": "1_1", "name": "get_order_details", "arguments": {"order_id": "#W2"}}
LONG = "A refund goes to the method that paid for the order."
ROWS = [{"q": "One?", "a": 1}, {"q": "Two?", "a": 2}, {"q": "Three?", "a": 3}]


def built(ws, domain, name):
    ws("build", domain)
    return (ws.fixtures / domain / name).read_bytes()


def tasks(ws):
    return json.loads(built(ws, RETAIL, "tasks.json"))


@pytest.fixture
def rows(own):
    """A benchmark whose records have no ids."""
    ws = own({"t.jsonl": write_json_lines(ROWS)}, file="t.jsonl", input="q", expected="a")
    ws.make()
    return ws


def test_a_patch_is_one_records_old_and_new_values_as_a_json_patch(ws):
    before = tasks(ws)
    edits = {"tasks.json": both(put(f"0/{CALL}", "Größer."), put(f"1/{CALL}", "No.")), "db.json": put(BALANCE, 14.1)}
    assert "wrote patches/tau2_retail/tasks-0.json, which touches tau2_retail__0\n" in declare(ws, RETAIL, edits).out
    patches = patch_files(ws)
    assert list(patches) == [f"{RETAIL}/{name}.json" for name in ("db-users-sample_user_0001", "tasks-0", "tasks-1")]
    assert (ws.root / f"patches/{RETAIL}/tasks-0.json").read_text(encoding="utf-8").splitlines() == [
        "{",
        f'  "reason": "{REASON}",',
        '  "file": "tasks.json",',
        '  "record": "0",',
        '  "operations": [',
        f'    {{"op": "test", "path": "/{CALL}", "value": "You want the larger kettle for order #W1."}},',
        f'    {{"op": "replace", "path": "/{CALL}", "value": "Größer."}}',
        "  ]",
        "}",
    ]
    assert jsonpatch.apply_patch(before[1], patches[f"{RETAIL}/tasks-1.json"]["operations"]) == tasks(ws)[1]


def test_the_index_the_answer_key_and_the_audit_follow(ws):
    declare(ws, RETAIL, {"tasks.json": put(f"0/{CALL}", "Hurry."), "db.json": put(BALANCE, 1.0)})
    assert b"Hurry." in built(ws, RETAIL, "index.json")
    assert json.loads(built(ws, RETAIL, "answer_key.json"))["tasks"]["0"]["failed_actions"]
    assert "impossible-write" in ws("audit", code=1).out


@pytest.mark.parametrize(
    ("domain", "name", "old", "new"),
    [
        (RETAIL, "db.json", '"balance": 10.0', '"balance": 14.1'),
        (RETAIL, "policy.md", "original", "first"),
        ("tau2_airline", "db/users.json", '"regular"', '"gold"'),
        ("tau2_telecom", "user_db.json", '"sim_card_missing": false', '"sim_card_missing": true'),
        ("eva_airline", "eva_airline_dataset.jsonl", "Hello, I need help.", "Hi."),
        ("eva_airline", "1.1.3.json", '"Caller"', '"Kaller"'),
        ("eva_airline", "airline_agent.yaml", "You answer", "You take"),
        ("eva_itsm", "eva_itsm_dataset.jsonl", "Hello, I need help.", "Hi."),
    ],
)
def test_the_rest_of_the_file_keeps_its_bytes(ws, domain, name, old, new):
    declare(ws, domain, {name: (old, new)})
    assert built(ws, domain, name) == (ws.root.parent / "edited" / name).read_bytes()
    assert len(patch_files(ws)) == 1


def test_a_file_in_parts_is_patched_whole(own):
    records = [{"id": number, "q": "?" * 500} for number in range(200)]
    ws = own({"t.jsonl": write_json_lines(records)}, file="t.jsonl", input="q")
    ws.set("max_file_bytes", 60_000)
    ws.make()
    declare(ws, "d", {"t.jsonl.parts/0002-of-0002": ('{"id": 199, "q": "', '{"id": 199, "q": "Last')})
    ws.make()
    assert list(patch_files(ws)) == ["d/t-199.json"] and get_scenario("d__199").input.startswith("Last?")


def test_records_are_added_and_removed_by_their_ids(own):
    records = [{"id": key, "q": f"{key}?"} for key in "abc"]
    ws = own({"t.json": {"name": "T", "rows": records}}, file="t.json", at="rows", input="q")
    ws.make()
    wanted = {"name": "T", "rows": [{"id": "new", "q": "New?"}, records[0], {"id": "B", "q": "b?"}, records[2]]}
    declare(ws, "d", {"t.json": json.dumps(wanted).encode()})
    ws.make()
    assert load_data("d/t.json") == wanted
    assert {name: bool(get_scenario(f"d__{name}").patches) for name in ("new", "a")} == {"new": True, "a": False}
    assert sorted(patch["record"] for patch in patch_files(ws).values()) == ["B", "b", "new"]


def saved_on_windows(name, data):
    return codecs.BOM_UTF8 + data.replace(b"\n", b"\r\n")


def saved_as_utf16(name, data):
    return data.decode().encode("utf-16")


def without_the_last_line_end(name, data):
    return data.rstrip()


def through_another_json_writer(name, data):
    if not name.endswith(".json"):
        return data
    value = json.loads(data, parse_float=lambda text: int(float(text)) if text.endswith(".0") else float(text))
    return json.dumps(value, sort_keys=True).encode()


@pytest.mark.parametrize(
    "save", [saved_on_windows, saved_as_utf16, without_the_last_line_end, through_another_json_writer]
)
@pytest.mark.parametrize("domain", [RETAIL, "tau2_airline", "eva_airline"])
def test_how_the_copy_was_saved_makes_no_difference(ws, domain, save):
    edits = {"airline_agent.yaml": ("You answer", "You take")} if "eva" in domain else {"policy.md": ("policy", "law")}
    declare(ws, domain, edits)
    clean = patch_files(ws)
    shutil.rmtree(ws.root / "patches" / domain)
    copy = ws.root.parent / "edited"
    edit(copy, {name: save(name, data) for name, data in snapshot(copy).items()})
    edit(copy, dict.fromkeys([".DS_Store", "policy.md~", ".tasks.json.swp"], b"\0"))
    ws("patch", domain, copy, "--reason", REASON)
    assert patch_files(ws) == clean


def test_a_default_that_is_written_out_is_no_patch(ws):
    spelt_out = put(f"0/{ACTIONS}/0/requestor", "assistant")
    printed = declare(ws, RETAIL, {"tasks.json": both(put("0/ticket", None), put("1/ticket", "Open."))}).out
    assert "the default anyway: 0\n" in printed and list(patch_files(ws)) == [f"{RETAIL}/tasks-1.json"]
    assert "There is no new edit" in declare(ws, RETAIL, {"tasks.json": spelt_out}).out


REFUSED = {
    "the index": ({"index.json": ("larger kettle", "kettle")}, ["index.json", "edit tasks.json instead"]),
    "the answer key": ({"answer_key.json": put("tasks/0", {})}, ["answer_key.json", "edit tasks.json instead"]),
    "a lost file": ({"policy.md": None}, ["lacks policy.md", "leave_out"]),
    "a new file": ({"notes.md": b"Mine."}, ["no file notes.md", "recipe"]),
    "broken JSON": ({"tasks.json": ('"id": "1",', '"id": "1"')}, ["edited/tasks.json", "line ", "in the copy"]),
    "a repeated id": ({"tasks.json": put("1/id", "0")}, ["edited/tasks.json", "/1", "an earlier record"]),
    "another order": ({"tasks.json": list.reverse}, ["edited/tasks.json", "another order"]),
    "a break of the schema": ({"tasks.json": put(f"0/{ACTIONS}", 3)}, ["after patches/", "correct the edit"]),
    "another encoding": ({"policy.md": "Caf\xe9".encode("latin-1")}, ["edited/policy.md", "UTF-8"]),
}


@pytest.mark.parametrize(("edits", "words"), REFUSED.values(), ids=REFUSED)
def test_what_no_patch_can_carry_is_refused_and_nothing_is_written(ws, edits, words):
    assert_error(declare(ws, RETAIL, {"db.json": put(BALANCE, 14.1), **edits}, code=2), *words)
    assert patch_files(ws) == {}


def test_other_mistakes_in_the_command(ws):
    copy = fresh_copy(ws, RETAIL)
    assert_error(ws("patch", RETAIL, copy, "--reason", " ", code=2), "--reason")
    assert_error(ws("patch", "tau2_retial", copy, "--reason", REASON, code=2), "did you mean 'tau2_retail'")
    assert_error(ws("patch", RETAIL, "nowhere", "--reason", REASON, code=2), "no such folder")
    assert_error(ws("patch", RETAIL, ws.fixtures, "--reason", REASON, code=2), f"name {ws.fixtures / RETAIL}")
    assert_error(declare(ws, "tau2_airline", {"db/users.json": None}, code=2), "lacks db/users.json")
    assert "There is no new edit" in declare(ws, RETAIL, {}).out


def test_a_copy_from_before_a_new_pin_does_not_undo_upstreams_work(ws):
    copy = fresh_copy(ws, RETAIL)
    ws.upstream("tau2", {f"{TAU2}/retail/tasks.json": put(f"0/{CALL}", "Upstream's new words.")})
    assert_error(ws("patch", RETAIL, copy, "--reason", REASON, code=2), "dvc repro")
    ws.make()
    assert_error(ws("patch", RETAIL, copy, "--reason", REASON, code=2), "a copy of another build")


def test_a_default_that_the_build_wrote_out_is_missed(ws):
    printed = declare(ws, "tau2_telecom", {"user_db.json": lambda db: db["device"].pop("airplane_mode")}).out
    assert "these are not: tau2_telecom/user_db.json /device/airplane_mode\n" in printed


def test_bytes_that_are_no_text_are_refused(own):
    ws = own({"t.jsonl": write_json_lines(ROWS), "a.wav": b"\xff\0"}, file="t.jsonl", input="q")
    ws.make()
    assert_error(declare(ws, "d", {"a.wav": b"\xff\1"}, code=2), "a.wav", "not text")


class TestRecordsWithNoIds:
    def test_go_by_their_positions(self, rows):
        declare(rows, "d", {"t.jsonl": both(put("1/a", 22), lambda records: records.append({"q": "Four?", "a": 4}))})
        rows.make()
        assert [bool(get_scenario(f"d__{at}").patches) for at in range(4)] == [False, True, False, True]
        assert get_scenario("d__1").expected == 22

    def test_are_followed_when_another_has_moved_into_their_place(self, rows):
        declare(rows, "d", {"t.jsonl": put("1/a", 22)})
        rows.move({"t.jsonl": write_json_lines([ROWS[0], {"q": "One and one?", "a": 2}, *ROWS[1:]])})
        rows.make()
        assert [get_scenario(f"d__{at}").expected for at in (1, 2)] == [2, 22]

    @pytest.mark.parametrize("order", [[1, 2], [2, 0, 1, 2], [1, 0, 2], [0, 2, 2, 1]])
    def test_cannot_be_renumbered(self, rows, order):
        moved = write_json_lines(ROWS[at] for at in order)
        assert_error(declare(rows, "d", {"t.jsonl": moved}, code=2), "by position", "leave_out")


class TestASecondPatch:
    @pytest.fixture(params=["the same copy", "a copy of the new build", "a copy from before the first patch"])
    def second(self, request, ws):
        def declare_both(first, then, code=0):
            declare(ws, RETAIL, first, reason="First.")
            if request.param == "a copy of the new build":
                ws("build", RETAIL)
            copy = ws.root.parent / "edited" if request.param == "the same copy" else fresh_copy(ws, RETAIL)
            return ws("patch", RETAIL, edit(copy, then), "--reason", "Second.", code=code)

        return declare_both

    @pytest.mark.parametrize("path", [f"1/{CALL}", "0/description/purpose"])
    def test_adds_to_the_first_and_either_can_be_deleted(self, ws, second, path):
        original = tasks(ws)
        second({"tasks.json": put(f"0/{CALL}", "A.")}, {"tasks.json": put(path, "B.")})
        assert sorted(patch["reason"] for patch in patch_files(ws).values()) == ["First.", "Second."]
        put(path, "B.")(original)
        assert tasks(ws) != original and "A." in str(tasks(ws)) and "B." in str(tasks(ws))
        (ws.root / f"patches/{RETAIL}/tasks-0.json").unlink()
        assert tasks(ws) == original

    def test_of_the_same_value_is_joined_with_the_first(self, ws, second):
        printed = second({"db.json": put(BALANCE, 14.1)}, {"db.json": put(BALANCE, 20.0)}).out
        assert "joined" in printed and "/gift_card_1/balance: 14.1 gives way to 20.0" in printed
        [patch] = patch_files(ws).values()
        assert (patch["reason"], [each["value"] for each in patch["operations"]]) == ("First. Second.", [10.0, 20.0])

    def test_of_another_line_of_a_text_stands_by_itself(self, ws, second):
        second({"policy.md": ("Shop", "Store")}, {"policy.md": ("original", "first")})
        assert built(ws, RETAIL, "policy.md") == b"# Store policy\n\nRefund to the first method.\n"
        (ws.root / f"patches/{RETAIL}/policy.json").unlink()
        assert built(ws, RETAIL, "policy.md") == b"# Shop policy\n\nRefund to the first method.\n"

    def test_in_the_same_list_never_loses_the_first(self, ws, second):
        def add_a_lookup(tasks):
            tasks[1]["evaluation_criteria"]["actions"].append(LOOKUP)

        then = put(f"1/{ACTIONS}/0/arguments/reason", "ordered by mistake")
        outcome = second({"tasks.json": add_a_lookup}, {"tasks.json": then}, code=None)
        cancel, lookup = tasks(ws)[1]["evaluation_criteria"]["actions"]
        assert lookup == LOOKUP
        if outcome.code:
            assert_error(outcome, "lacks a change of patches/tau2_retail/tasks-1.json", "fresh copy")
        else:
            assert cancel["arguments"]["reason"] == "ordered by mistake"

    def test_of_other_words_in_the_same_line_never_loses_the_first(self, ws, second):
        outcome = second({"policy.md": ("Refund", "Repay")}, {"policy.md": ("original", "first")}, code=None)
        text = built(ws, RETAIL, "policy.md")
        assert b"Repay" in text
        if outcome.code:
            assert_error(outcome, "lacks a change", "fresh copy")
        else:
            assert b"first" in text

    def test_with_the_same_edit_writes_nothing(self, ws, second):
        assert "no new edit" in second({"db.json": put(BALANCE, 14.1)}, {"db.json": put(BALANCE, 14.1)}).out
        assert [patch["reason"] for patch in patch_files(ws).values()] == ["First."]


class TestAPatchThatAPersonEdits:
    @pytest.fixture
    def rewrite(self, ws):
        declare(ws, RETAIL, {"db.json": put(BALANCE, 14.1)})
        [path] = (ws.root / "patches" / RETAIL).iterdir()
        return lambda change: edit(path.parent, {path.name: change})

    @pytest.mark.parametrize("value", ["15.5", "10"])
    def test_gives_the_new_value(self, ws, rewrite, value):
        rewrite(("14.1", value))
        assert f'"balance": {value}\n'.encode() in built(ws, RETAIL, "db.json")

    BROKEN = {
        "no reason": (put("reason", ""), 2, ["/reason"]),
        "a misspelt key": (('"record"', '"recrod"'), 2, ["did you mean 'record'"]),
        "broken JSON": (("14.1", "14,1"), 2, ["line ", "not valid JSON"]),
        "no test": (lambda patch: patch["operations"].pop(0), 2, ["/operations/0", "does not test"]),
        "another operation": (put("operations/1/op", "move"), 2, ["/operations/1", "replace"]),
        "no pointer": (put("operations/1/path", "balance"), 2, ["/operations/1", "JSON pointer"]),
        "no pointer in `at`": (put("at", "users"), 2, ["/at", "JSON pointer"]),
        "no operations": (put("operations", []), 2, ["`operations` or a `diff`"]),
        "operations on a text": (put("file", "policy.md"), 2, ["takes a `diff`"]),
        "a file of benchpin's": (put("file", "index.json"), 1, ["no file 'index.json'"]),
        "an untested list": (put("operations", [{"op": "add", "path": "/orders/0", "value": 1}]), 2, ["whole list"]),
    }

    @pytest.mark.parametrize(("change", "code", "words"), BROKEN.values(), ids=BROKEN)
    def test_is_checked(self, ws, rewrite, change, code, words):
        rewrite(change)
        assert_error(ws("build", RETAIL, code=code), "patches/tau2_retail/db-users-sample_user_0001.json", *words)

    def test_may_not_change_what_another_does(self, ws, rewrite):
        [path] = (ws.root / "patches" / RETAIL).iterdir()
        path.with_name("other.json").write_text(path.read_text().replace("14.1", "15.0"))
        assert_error(ws("build", RETAIL, code=1), "other.json", path.name, "changed already")

    @pytest.mark.parametrize("path", ["/1/id", ""])
    def test_may_not_go_by_position_where_another_goes_by_id(self, ws, path):
        declare(ws, RETAIL, {"tasks.json": put(f"0/{CALL}", "A.")})
        operations = [{"op": "test", "path": path, "value": "1"}, {"op": "remove", "path": path or "/0"}]
        if not path:
            operations[0]["value"] = ["a list"]
        by_hand = {"reason": REASON, "file": "tasks.json", "operations": operations}
        (ws.root / f"patches/{RETAIL}/mine.json").write_text(json.dumps(by_hand))
        assert_error(ws("build", RETAIL, code=2), "mine.json", "by position")

    def test_may_be_a_diff_as_git_prints_it(self, ws):
        lines = ["--- a/policy.md", "+++ b/policy.md", "@@ -9 +9 @@", "-# Shop policy", "+# Rules", "\\ No newline"]
        by_hand = {"reason": REASON, "file": "policy.md", "diff": lines}
        (ws.root / "patches" / RETAIL).mkdir()
        (ws.root / f"patches/{RETAIL}/mine.json").write_text(json.dumps(by_hand))
        assert built(ws, RETAIL, "policy.md").startswith(b"# Rules\n")

    def test_stops_the_build_where_no_domain_takes_it(self, ws, rewrite):
        (ws.root / "patches" / RETAIL).rename(ws.root / "patches/retail")
        assert_error(ws("fingerprint", code=2), "would not be applied", "patches/retail/db-users")


class TestWhenUpstreamMoves:
    @pytest.fixture
    def move(self, ws):
        def to(changes, code=0):
            ws.upstream("tau2", {f"{TAU2}/retail/{name}": change for name, change in changes.items()})
            ws("pull", RETAIL)
            return ws("build", RETAIL, code=code)

        return to

    def test_a_patch_finds_its_record_and_leaves_upstreams_other_changes(self, ws, move):
        declare(ws, RETAIL, {"tasks.json": put(f"0/{CALL}", "Ours.")})
        assert move({"tasks.json": both(put("0/description/purpose", "Theirs."), list.reverse)}).err == ""
        assert tasks(ws)[-1]["id"] == "0" and "Ours." in str(tasks(ws)[-1]) and "Theirs." in str(tasks(ws)[-1])

    def test_a_change_to_the_same_value_stops_the_build_and_shows_all_three(self, ws, move):
        declare(ws, RETAIL, {"db.json": put(BALANCE, 14.1), "tasks.json": put(f"0/{CALL}", "Ours.")})
        assert move({"db.json": put(BALANCE, 12.5)}, code=1).err.splitlines()[:4] == [
            "error: patches/tau2_retail/db-users-sample_user_0001.json: db.json, record sample_user_0001, "
            "/payment_methods/gift_card_1/balance: upstream has changed what this patch touches",
            "  old:      10.0",
            "  ours:     14.1",
            "  upstream: 12.5",
        ]

    CONFLICTS = {
        "the record is gone": (put(f"1/{CALL}", "Ours."), lambda tasks: tasks.pop(1), "(absent"),
        "both add a key": (put("1/ticket", "Ours."), put("1/ticket", "Theirs."), "Theirs."),
        "true for 1": (put("1/ticket", 1), put("1/ticket", True), "true"),
        "another item is in its place": (
            put(f"1/{ACTIONS}/0/arguments/order_id", "#W1"),
            lambda tasks: tasks[1]["evaluation_criteria"]["actions"].insert(0, LOOKUP),
            "1_1",
        ),
        "a list that we shortened has grown": (
            put(f"1/{ACTIONS}", []),
            lambda tasks: tasks[1]["evaluation_criteria"]["actions"].append(LOOKUP),
            "get_order_details",
        ),
    }

    @pytest.mark.parametrize(("ours", "theirs", "shown"), CONFLICTS.values(), ids=CONFLICTS)
    def test_other_conflicts(self, ws, move, ours, theirs, shown):
        declare(ws, RETAIL, {"tasks.json": ours})
        assert shown in move({"tasks.json": theirs}, code=1).err.partition("  upstream: ")[2]

    def test_a_fix_that_upstream_has_taken_stops_the_build_until_it_is_deleted(self, ws, move):
        declare(ws, RETAIL, {"db.json": put(BALANCE, 14.1)})
        assert (
            "db-users-sample_user_0001.json: it changes nothing" in move({"db.json": put(BALANCE, 14.1)}, code=1).err
        )
        shutil.rmtree(ws.root / "patches" / RETAIL)
        ws.make()
        assert ws.manifest["domains"][RETAIL]["patches"] == [] and "never repaired" in readme(ws)
        ws("verify", "--strict", ws.tarball)

    def test_a_fix_that_upstream_has_taken_in_part_stays(self, ws, move):
        declare(ws, RETAIL, {"tasks.json": both(put(f"0/{CALL}", "Both."), put("0/ticket", "Ours."))})
        assert move({"tasks.json": put(f"0/{CALL}", "Both.")}).err == "" and tasks(ws)[0]["ticket"] == "Ours."

    TEXTS = {
        "another line changes": ("A\nB\nC\n", "A\nX\nC\n", "0\nA\nB\nC\nD\n", "0\nA\nX\nC\nD\n"),
        "the neighbour of a sentence changes": (f"A\n{LONG}\n", f"A\n{LONG}!\n", f"B\n{LONG}\n", f"B\n{LONG}!\n"),
        "a short line is now elsewhere": ("b:\n- x\nc:\n", "b:\n- X\nc:\n", "b:\n- y\nc:\n- x\n", "- y"),
        "ours is now elsewhere": ("b:\n- x\nc:\n", "b:\n- X\nc:\n", "b:\n- y\nc:\n- X\n", "- y"),
        "the line changes": ("A\nB\nC\n", "A\nX\nC\n", "A\nB!\nC\n", "B!"),
        "the line is there twice": ("A\nB\nC\n", "A\nX\nC\n", "A\nB\nC\nA\nB\nC\n", "twice"),
        "it has taken a new line": ("A\nB\n", "A\nB\nX\n", "A\nB\nX\n", None),
        "it has taken a removal": ("A\nB\nC\n", "A\nC\n", "0\nA\nC\n", None),
        "it changes the last line, which we removed": ("A\nB\n", "A\n", "A\nB!\n", "B!"),
        "it has other line ends": ("A\nB\n", "A\nX\nY\n", "A\r\nB\r\n", "A\r\nX\r\nY\r\n"),
    }

    @pytest.mark.parametrize(("old", "ours", "theirs", "result"), TEXTS.values(), ids=TEXTS)
    def test_a_text(self, ws, move, old, ours, theirs, result):
        move({"policy.md": old.encode()})
        declare(ws, RETAIL, {"policy.md": ours.encode()})
        is_conflict = result and not result.endswith("\n")
        told = move({"policy.md": theirs.encode()}, code=1 if is_conflict or not result else 0).err
        if is_conflict:
            assert result in told.partition("  upstream: ")[2]
        elif result:
            assert built(ws, RETAIL, "policy.md") == result.encode()
        else:
            assert "it changes nothing" in told

    def test_a_file_that_is_gone_stops_the_build(self, ws, move):
        declare(ws, "eva_airline", {"2.1.1.json": ('"Caller"', '"Kaller"')})
        assert "data/airline_scenarios/2.1.1.json" in upstream_files("eva")
        ws.upstream("eva", {"data/airline_dataset.jsonl": list.pop, "data/airline_scenarios/2.1.1.json": None})
        ws("pull", "eva_airline")
        assert_error(ws("build", "eva_airline", code=1), "no file '2.1.1.json'", "delete the patch")


def readme(ws):
    return (ws.fixtures / "README.md").read_text()


@pytest.mark.slow
def test_a_workspace_of_0_1_or_0_2_takes_patches_after_an_upgrade(tmp_path):
    for released in (FORMAT_2, FORMAT_1):
        old = released_workspace(released, tmp_path / released.name / "ws")
        assert_error(declare(old, RETAIL, {}, code=2), "benchpin upgrade")
        old("upgrade")
        old.repro()
        declare(old, RETAIL, {"policy.md": ("Refund", "Repay")})
        old.repro()
        assert "Repay" in (old.fixtures / RETAIL / "policy.md").read_text()


def test_a_task_that_moves_to_another_file_is_removed_from_one_and_added_to_the_other(own):
    rows = [{"id": name, "q": f"Who is {name}?"} for name in ("ann", "bob", "cy")]
    files = {"test.jsonl": write_json_lines(rows[:2]), "train.jsonl": write_json_lines(rows[2:])}
    ws = own(files, file="*.jsonl", input="q")
    ws.make()
    declare(ws, "d", {"test.jsonl": list.pop, "train.jsonl": lambda records: records.append(rows[1])})
    ws.make()
    assert (ws.fixtures / "d/test.jsonl").read_bytes() == write_json_lines(rows[:1])
    assert (ws.fixtures / "d/train.jsonl").read_bytes() == write_json_lines([rows[2], rows[1]])
