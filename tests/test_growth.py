"""No work grows faster than its input, and none is done for what has not changed. Calls are counted, not timed."""

import cProfile
import json
import pstats
import shutil
import sys
from fractions import Fraction
from math import comb

import pytest
from benchpin.diff.changes import Change
from benchpin.diff.pairing import aligned
from benchpin.formats.manifest import Patch
from benchpin.patches.applying import patched
from benchpin.patches.context import text_patches
from benchpin.readers.alignment import Alignment
from benchpin.runtime.runs.command import score_files
from benchpin.steps import File
from hypothesis import given, settings
from hypothesis import strategies as st
from support.adding import Adding, as_bytes
from support.runs import trials
from support.upkeep import LICENSE, TASKS, Upstream, lines_of
from support.workspace import Workspace, run


def calls_of(work, *functions):
    """Counts the calls of every function, or of those with these names."""
    with cProfile.Profile() as profile:
        work()
    counts = pstats.Stats(profile).stats.items()
    return sum(calls for (_, _, name), (_, calls, *_) in counts if name in functions or not functions)


def name_of(number):
    return "".join(chr(ord("a") + int(digit)) for digit in str(number))


def spread(items, every=10):
    return [f"{item}!" if position % every == every // 2 else item for position, item in enumerate(items)]


def word_diff(words):
    return Change("text", " ".join(words), " ".join(spread(words))).words


def patched_lines(size):
    lines = [
        f"The rule {name_of(number)} holds for each caller of the kind {name_of(number)}s." for number in range(size)
    ]
    [patch] = text_patches(Patch(reason="Why.", file="a.md"), lines, spread(lines))
    assert patched(File("a.md", "\n".join(lines).encode(), "a.md"), {"p": patch}).data.decode().split("\n") == spread(
        lines
    )


def patched_records(size):
    data = "".join(json.dumps({"id": f"q{number}"}) + "\n" for number in range(size)).encode()
    note = [{"op": "add", "path": "/note", "value": "x"}]
    keys = [f"q{number}" for number in range(0, size, 5)]
    patches = {key: Patch(reason="Why.", file="t.jsonl", record=key, operations=note) for key in keys}
    assert patched(File("t.jsonl", data, "t.jsonl"), patches).data.count(b"note") == len(keys)


WORK = {
    "a word diff of one word": lambda size: word_diff(["again"] * size)(),
    "a word diff of one sentence": lambda size: word_diff(["Say", "it", "once", "more."] * (size // 4))(),
    "a word diff of distinct words": lambda size: word_diff(list(map(name_of, range(size))))(),
    "a diff of a list": lambda size: list(aligned(list(map(name_of, range(size))), spread(map(name_of, range(size))))),
    "evenly spread hunks": patched_lines,
    "evenly spread patches": patched_records,
}


@pytest.mark.parametrize("work", WORK.values(), ids=WORK)
def test_ten_times_the_input_takes_about_ten_times_the_calls(work):
    assert calls_of(lambda: work(5000)) < 16 * calls_of(lambda: work(500))


@settings(max_examples=200)
@given(*[st.tuples(st.lists(st.integers(0, 30), max_size=30), st.sampled_from([1, 3, 60]))] * 2)
def test_an_alignment_accounts_for_every_item_of_both_sides(one, other):
    old, new = (items * times for items, times in (one, other))
    before, after = [], []
    for tag, old_start, old_end, new_start, new_end in Alignment(old, new).get_opcodes():
        before += old[old_start:old_end]
        after += old[old_start:old_end] if tag == "equal" else new[new_start:new_end]
    assert (before, after) == (old, new)


@pytest.mark.parametrize(
    ("words", "most"),
    [(list(map(name_of, range(3000))), 3), (["again"] * 3000, 10), (["Say", "it", "again."] * 1000, 60)],
)
def test_a_word_diff_of_a_long_text_marks_little_besides_the_edits(words, most):
    edited = [*words[:700], "new", *words[700:2100], "other", *words[2101:]]
    runs = Change("text", " ".join(words), " ".join(edited)).words()
    added = "".join(text for kind, text in runs if kind == "+").split()
    assert {"new", "other"} <= set(added) and sum(len(text.split()) for kind, text in runs if kind != "=") <= most


def test_pass_k_of_thousands_of_trials_is_that_of_the_binomials(the_samples_data, tmp_path):
    (tmp_path / "runs.jsonl").write_text("\n".join(map(json.dumps, trials(0, "+++++++++-" * 300))))
    result = {}
    assert not calls_of(lambda: result.update(score_files([tmp_path / "runs.jsonl"])), "<built-in method math.comb>")
    pass_k = result["domains"]["tau2_airline"]["pass_k"]
    assert (len(pass_k), pass_k["1"], pass_k["2701"]) == (3000, 0.9, 0)
    for k in (2, 50, 1000):
        assert pass_k[str(k)] == pytest.approx(float(Fraction(comb(2700, k), comb(3000, k))), rel=1e-12, abs=0)


ROWS = [{"id": name_of(number), "question": f"Who is {name_of(number)}?", "answer": number} for number in range(50)]
CHANGED = [ROWS[0], {"id": "new", "question": "Who else?", "answer": 1}, *ROWS[1:-1], ROWS[-1] | {"answer": 0}]


@pytest.mark.parametrize("path", ["t.jsonl", "*.jsonl"])
def test_a_diff_renders_only_the_scenarios_that_changed(empty, add, path):
    add({"t.jsonl": ROWS}, "--path", path)
    told = {}
    assert calls_of(lambda: told.update(add.diff_to({"t.jsonl": CHANGED})), "handed_out") == 2
    assert (told["domains"]["d"]["added"], told["domains"]["d"]["affected"]) == (
        ["new"],
        {"d__ej": ["answer", "record"]},
    )


def test_a_scenario_that_reads_a_changed_neighbour_is_affected(own):
    def document(first):
        return {"t.json": {"tasks": [{"id": "a", "q": first}, {"id": "b", "q": "Why?"}]}}

    ws = own(document("Who?"), file="t.json", at="tasks", input=["../tasks.0.q", "q"], unused=[])
    ws.make()
    old = ws.tarball.rename(ws.root.with_name("old.tar.gz"))
    ws.move(document("When?"))
    ws.make()
    assert ws("diff", old, ws.tarball, "--json").json["domains"]["d"]["affected"].keys() == {"d__a", "d__b"}


def test_a_bump_builds_and_audits_each_side_once_and_leaves_the_other_domains_alone(released):
    other = Upstream(released.home / "other")
    other.commit({"t.jsonl": lines_of(TASKS), "score.py": "", "LICENSE": LICENSE}, "v1.0.0")
    released.add_quiz("other", other)
    released("bump")
    released.commit()
    released("release")
    released.up.answers("v1.1.0", b="4")
    with cProfile.Profile() as profile:
        released("bump", "quiz")
    calls = {name: count for (_, _, name), (_, count, *_) in pstats.Stats(profile).stats.items()}
    # The new side's audit covers both domains, and the old side's only the one that moved.
    assert (calls["build_domain"], calls["_run_rules"]) == (1, 3)
    assert "reproduces" in released("check").out


def test_a_bump_does_not_take_an_edited_build_for_the_workspaces(released):
    (released.fixtures / "quiz/t.jsonl").write_text('{"id": "a", "input": "Ask me.", "expected": "9"}\n')
    told = released("bump", "--json").json
    assert (told["version"], told["diff"]["bump"]) == ("1.0.0", "none")
    released("check")


ONE_SCENARIO = """
import sys, zipfile
zipfile.ZipFile(sys.argv[1]).extractall()
sys.path.insert(0, "")
opened = []
sys.addaudithook(lambda event, details: event == "open" and opened.append(str(details[0])))
import eval_fixtures.scenarios.tau2_retail as classes
eval_fixtures = sys.modules["eval_fixtures"]
eval_fixtures.get_scenario("tau2_retail__0").get_user_prompt()
assert not [name for name in opened if "group_" in name or "airline" in name.partition("/data/")[2]], opened
assert classes.group_0x.__name__.endswith(".group_0x") and not hasattr(classes, "group_9x")
"""


def test_a_scenario_reads_no_other_domain_and_imports_no_class(sample, tmp_path):
    run(sys.executable, "-Sc", ONE_SCENARIO, sample.wheel, cwd=tmp_path)


@pytest.mark.parametrize("upstreams", [{"question": "Q: {question}"}, {"answer": "Fixed. {answer}"}])
def test_conflicts_of_patches_that_go_by_position_take_about_as_many_calls_each(tmp_path, upstreams):
    def calls(size):
        ws = Workspace.create(tmp_path / str(size) / "ws", "--empty")
        add = Adding(ws, tmp_path / str(size) / "up")
        names = list(map(name_of, range(size)))
        rows = [{"question": f"Who is {name}, and what does he do all day?", "answer": f"{name}s"} for name in names]
        add({"t.jsonl": rows}, "--path", "t.jsonl")
        ws.make()
        ws.commit()
        copy = shutil.copytree(ws.fixtures / "d", tmp_path / str(size) / "copy")
        ours = [row | {"answer": f"Fixed. {row['answer']}"} if at % 4 == 0 else row for at, row in enumerate(rows)]
        (copy / "t.jsonl").write_bytes(as_bytes("t.jsonl", ours))
        ws("patch", "d", copy, "--reason", "Why.")
        ws.commit()
        moved = add.commit(
            {"t.jsonl": [row | {key: text.format(**row) for key, text in upstreams.items()} for row in rows]}
        )
        return calls_of(
            lambda: ws("bump", "d", moved, code=1 if "question" in upstreams else 0), "shared_part", "undone"
        )

    assert 0 < calls(200) < 6 * calls(50)
