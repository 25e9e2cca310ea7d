"""`benchpin add URL`, and what a generic recipe can say."""

import gzip
import json
import shutil
import sys
import tarfile

import pytest
from benchpin.readers import limits
from benchpin.readers.marks import mark_of
from benchpin.runtime import get_scenario, list_scenarios
from benchpin.workspace.create import write_repository
from support.adding import assert_asks
from support.workspace import Workspace, assert_error, run

MIT = {"LICENSE": b"MIT License\n"}
ROWS = [
    {"id": "00000479", "question": "Two, and; two?", "answer": "4"},
    {"id": "7", "question": "Né\nwhen?", "answer": ""},
]
LINES = "".join(json.dumps(row) + "\n" for row in ROWS).encode()
CSV = 'id,question,answer\n00000479,"Two, and; two?",4\n7,"Né\nwhen?",\n'
SPREADSHEET = (
    '\ufeffMy questions;;\r\n;;\r\nid;question;answer\r\n00000479;"Two, and; two?";4\r\n;;\r\n7;"Né\r\nwhen?";\r\n'
)
FORMS = {
    "t.jsonl": LINES,
    "lines.json": LINES,
    "t.jsonl.gz": gzip.compress(LINES),
    "wrapped.json": json.dumps({"version": 2, "items": ROWS}).encode(),
    "keyed.json": json.dumps(
        {row["id"]: {"question": row["question"], "answer": row["answer"]} for row in ROWS}
    ).encode(),
    "documents.yaml": b"---\n" + LINES.replace(b"}\n{", b"}\n---\n{"),
    "t.csv": CSV.encode(),
    "typed.csv": b'id, question, answer\n00000479, "Two, and; two?", 4\n7, "N\xc3\xa9\nwhen?", \n',
    "spreadsheet.csv": SPREADSHEET.encode(),
    "t.tsv": SPREADSHEET.replace(";", "\t").replace("and\t", "and;").encode("utf-16")[4:].join([b"\xff\xfe", b""]),
}


def content():
    return [(each.upstream_id, each.input, each.expected) for each in map(get_scenario, list_scenarios())]


@pytest.mark.parametrize("name", FORMS)
def test_each_form_of_the_same_records_gives_the_same_scenarios(empty, add, name):
    assert "2 scenarios" in add({f"data/{name}": FORMS[name]}, "--path", f"data/{name}").out
    empty.make()
    assert content() == [tuple(row.values()) for row in ROWS]
    assert empty("verify", empty.wheel, "--json").json["unproven"] == []


@pytest.mark.parametrize("at", ["topics.*.items", "topics.*.items.*"])
def test_records_are_taken_from_every_place_that_a_wildcard_leads_to(empty, add, tmp_path, at):
    def topics(*questions):
        return {"t.json": json.dumps({"topics": [{"items": [{"question": each}]} for each in questions]}).encode()}

    add(topics("a", "b", "c"), "--path", "t.json", "--at", at)
    empty.make()
    assert content() == [("0", "a", None), ("1", "b", None), ("2", "c", None)]
    old = shutil.copy(empty.tarball, tmp_path)
    write_repository(tmp_path / "up", {"v2": MIT | topics("a", "b", "other")})
    empty("pin", "d", "v2")
    empty.make()
    found = empty("diff", old, empty.tarball, "--json").json["domains"]["d"]
    assert (found["bump"], list(found["affected"]), found["shared"]) == ("major", ["d__2"], [])


@pytest.mark.parametrize("first_row", ["Two and two?,5,4", "Two and two?,4,4"])
def test_csv_with_no_header_keeps_its_first_row(empty, add, first_row):
    files, options = {"t.csv": f"{first_row}\nOne and one?,3,2\n".encode()}, ["--path", "t.csv"]
    assert "--columns" in add(files, *options, code=2).err
    assert_error(add(files, *options, "--columns", "question,answer", code=2), "line 1", "3 cells", "names 2")
    assert_error(add(files, *options, "--columns", "question,,question", code=2), "distinct names")
    add(files, *options, "--columns", "question, decoy, answer")
    empty.make()
    assert content() == [("0", "Two and two?", "4"), ("1", "One and one?", "2")]
    assert empty("verify", empty.tarball, "--json").json["unproven"] == []


@pytest.mark.parametrize(
    "asked",
    [[{"id": 7, "question": "a"}, {"id": 3, "question": "b"}], {"7": {"question": "a"}, "3": {"question": "b"}}],
)
@pytest.mark.parametrize("answers", [{"3": "no", "7": "yes"}, {"3": {"label": "no"}, "7": {"label": "yes"}}])
def test_answers_may_be_a_mapping_from_ids(empty, add, asked, answers):
    add(
        {"q.json": json.dumps(asked).encode(), "a.json": json.dumps(answers).encode()},
        "--path",
        "q.json",
        "--answers",
        "a.json",
    )
    empty.make()
    assert content() == [("7", "a", "yes"), ("3", "b", "no")]


def test_answers_with_no_ids_are_not_joined_by_their_position(add):
    files = {"q.json": b'[{"id": 1, "question": "a"}, {"id": 0, "question": "b"}]', "a.json": b'["yes", "no"]'}
    assert_asks(add(files, "--path", "q.json", "--answers", "a.json", code=2), "`--id @position`")


def test_in_plain_tsv_quotes_are_text(empty, add):
    add({"t.tsv": b'question\tanswer\n"Yes," he said\t"a"\n"Unclosed\t5"\n'}, "--path", "t.tsv")
    empty.make()
    assert content() == [("0", '"Yes," he said', '"a"'), ("1", '"Unclosed', '5"')]


def test_a_row_of_totals_is_named_by_add_and_by_the_audit(empty, add):
    files = {"t.csv": f"{CSV}Total, ,4\n".encode()}
    assert_asks(add(files, "--path", "t.csv", code=2), "empty-input, such as Total", "--leave-out")
    assert "empty-input, such as Total" in add(files, "--path", "t.csv", "--input", "question").err
    empty.make()
    assert [[issue.rule for issue in get_scenario(name).warnings] for name in list_scenarios()] == [
        [],
        ["missing-answer"],
        ["empty-input"],
    ]


def test_a_drafted_scenario_is_no_phone_call_and_its_score_is_undecided(empty, add):
    turns = [
        [{"role": "system", "content": "Be exact."}, {"role": "user", "content": "Add."}],
        [{"role": "user", "content": "Again."}],
    ]
    record, answer = {"id": "a", "question": turns, "function": [{"name": "add"}]}, {"id": "a", "calls": ["add()"]}
    files = {"test.json": json.dumps([record]).encode(), "gold/test.json": json.dumps([answer]).encode()}
    add(files, "--path", "test.json", "--answers", "gold/*.json", "--input", "question")
    empty.make()
    scenario = get_scenario("d__a")
    assert (scenario.input, scenario.messages, scenario.expected) == (turns, turns[0], ["add()"])
    assert (scenario.tool_schemas, scenario.splits) == ([{"name": "add"}], ["test"])
    assert (scenario.get_user_prompt(), scenario.get_agent_prompt(), scenario.score().passed) == ("Add.", "", None)


def test_an_open_choice_is_listed_and_nothing_is_written(empty, add):
    files, before = {"data/t.json": b'[{"prompt": "a", "question": "b", "turns": [{"text": "c"}]}]'}, empty.params
    assert "data/t.json" in add(files, code=2).err
    assert_asks(add(files, "--path", "data/t.json", code=2), "prompt", "question", "turns", "--input FIELD")
    assert_error(add(files, "--path", "data/t.json", "--input", "promt", code=2), "did you mean 'prompt'?")
    assert empty.params == before
    add(files, "--path", "data/t.json", "--input", "turns.0.text", "--expected", "none")
    empty.make()
    assert content() == [("0", "c", None)]


def test_a_hub_data_set_and_its_cards_licence(empty, sample, monkeypatch):
    monkeypatch.setenv("BENCHPIN_MIRROR", str(sample.root / "sample-upstream"))
    url = "https://sample.invalid/datasets/sample/eva-bench"
    flags = ["--input", "user_goal.starting_utterance", "--expected", "none"]
    added = empty("add", url, "--path", "data/itsm.jsonl", *flags, "--json").json
    assert (added["license"], added["scenarios"], empty.params["sources"]["eva_bench"]["type"]) == ("MIT", 3, "hub")


@pytest.mark.parametrize("is_git", [True, False])
def test_folders_as_tasks_keep_every_byte_and_mode(empty, tmp_path, is_git):
    files = {
        **{f"tasks/{key}/instruction.md": f"Solve {key}.".encode() for key in ("one", "two")},
        "tasks/one/.env": b"A=1",
        "tasks/one/empty.txt": b"",
        "tasks/one/broken.json": b"{",
        "tasks/one/latin.txt": b"caf\xe9\r\n",
        "tasks/two/tests/run.sh": b"#!/bin/sh\n",
        "tasks/two/audio.wav": bytes(range(256)) * 400,
    }
    upstream = Workspace(tmp_path / "up")
    for name, data in (files | MIT).items():
        (upstream.root / name).parent.mkdir(parents=True, exist_ok=True)
        (upstream.root / name).write_bytes(data)
    (upstream.root / "tasks/two/tests/run.sh").chmod(0o755)
    if is_git:
        upstream.run("git", "init", "--quiet")
        upstream.commit()
    empty.set("max_file_bytes", 60_000)
    empty("add", "../up", "--name", "d", "--path", "tasks")
    empty.make()
    with tarfile.open(empty.tarball) as archive:
        members = {each.name.partition("/d/")[2]: each for each in archive if "/d/tasks/" in each.name}
        shipped = {}
        for name, member in members.items():
            whole = name.partition(".parts/")[0]
            shipped[whole] = shipped.get(whole, b"") + archive.extractfile(member).read()
    assert shipped == files and len(members) == len(files) + 1
    assert [name for name, member in members.items() if member.mode == 0o755] == ["tasks/two/tests/run.sh"]
    assert get_scenario("d__two").input == "Solve two."
    assert get_scenario("d__two").files["audio.wav"] == files["tasks/two/audio.wav"]
    assert empty("verify", empty.tarball, "--json").json["unproven"] == []

    old = shutil.copy(empty.tarball, tmp_path)
    (upstream.root / "tasks/one/.env").write_text("A=2")
    if is_git:
        upstream.commit()
    empty("pin", "d", "HEAD")
    empty.make()
    found = empty("diff", old, empty.tarball, "--json").json
    assert (found["bump"], list(found["domains"]["d"]["changed"])) == ("major", ["one"])


def test_a_bad_record_line_or_file_can_be_left_out_with_a_reason(own):
    upstream = {"a.jsonl": LINES + b'{"id": "x"}\n{broken\n', "b.jsonl": b"{"}
    ws = own(upstream, [{"from": "*.jsonl"}], file="*.jsonl", input="question")
    left_out = []
    for words, entry in [
        ("line 4", {"file": "a.jsonl", "line": 4, "holds": mark_of("{broken")}),
        ("b.jsonl", {"file": "b.jsonl"}),
        ("id x", {"record": "x"}),
    ]:
        ws("pull")
        assert_error(ws("build", code=2), words)
        left_out.append(entry | {"reason": f"Bad at {words}."})
        ws.set("domains.d.leave_out", left_out)
    ws.make()
    assert list_scenarios() == ["d__00000479", "d__7"] and ws("verify", ws.wheel, "--json").json["unproven"] == []
    assert all(each["reason"] in (ws.fixtures / "README.md").read_text() for each in left_out)


def test_add_has_a_way_round_a_bad_line_and_a_bad_record(empty, add):
    files, options = {"t.jsonl": LINES + b'{"id": "x"}\n{broken\n'}, ["--path", "t.jsonl"]
    assert_error(add(files, *options, code=2), "t.jsonl: line 4", "--leave-out t.jsonl:4 REASON")
    options += ["--leave-out", "t.jsonl:4", "It is cut short."]
    assert_error(add(files, *options, code=2), "--leave-out x REASON")
    add(files, *options, "--leave-out", "x", "It asks nothing.")
    empty.make()
    assert len(content()) == 2


def test_the_flags_that_an_error_advises_work_as_they_are_typed(add):
    rows = {key: [{"id": "a", "question": "Why?"}, {"id": 'say "no"; $x'}] for key in ("more", "it's $x")}
    files, options = {"t.json": json.dumps(rows).encode()}, ["--path", "t.json", "--input", "question"]
    for _ in range(2):
        advice = add(files, *options, code=2).err.split("`")[-2]
        options += run("bash", "-c", f"printf '%s\\n' {advice}").out.replace("REASON", "It is empty.").splitlines()
    assert add(files, *options, "--json").json["example"]["input"] == "Why?"


def test_what_gzip_expands_to_counts_against_the_limit(add, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 10_000)
    assert_error(add({"t.jsonl.gz": gzip.compress(LINES * 1000)}, "--path", "t.jsonl.gz", code=2), "limit of 10,000")


def test_a_function_in_extensions_is_a_step_that_needs_allow_code(own):
    ws = own({"t.py": b"first\nsecond"}, [{"from": "t.py", "steps": ["my_steps:read"]}], file="t.json", input="input")
    ws.extension(
        "my_steps.py", "def read(file, context):\n    return [{'input': it} for it in file.data.decode().split()]\n"
    )
    ws.make()
    assert content() == [("0", "first", None), ("1", "second", None)]
    assert "d/t.json" in ws("verify", ws.wheel, "--json", code=1).json["unproven"]
    assert ws("verify", ws.wheel, "--allow-code", "--json").json["unproven"] == []


def test_a_wheel_with_its_own_name_installs_beside_the_default(sample, tmp_path):
    write_repository(tmp_path / "up", {"v1": MIT | {"t.jsonl": LINES}})
    named = Workspace.create(tmp_path / "named", "--empty", "--name", "my-evals")
    named("add", "../up", "--path", "t.jsonl")
    named.repro()
    wheel = named.dist / "my_evals-1.0.0-py3-none-any.whl"
    assert named("verify", wheel, "--json").json["unproven"] == []
    run(sys.executable, "-m", "pip", "install", "--no-index", "--target", tmp_path / "site", wheel, sample.wheel)
    script = "import my_evals.scenarios.up, eval_fixtures\n"
    script += "print(*(len(it.list_scenarios()) for it in (my_evals, eval_fixtures)))"
    assert run(sys.executable, "-Sc", script, cwd=tmp_path / "site").out == "2 19\n"


def test_add_starts_no_more_git_processes_for_many_files_than_for_few(empty, tmp_path):
    def processes(name, count):
        files = {
            f"rows/{number}.json": json.dumps(
                [ROWS[0] | {"id": number, "question": f"{number}?", "answer": number}]
            ).encode()
            for number in range(count)
        }
        write_repository(tmp_path / name, {"v1": MIT | files})
        return empty("add", f"../{name}", "--path", "rows/*.json", "--debug").err.count("debug: git ")

    assert processes("many", 60) == processes("few", 3) > 0
