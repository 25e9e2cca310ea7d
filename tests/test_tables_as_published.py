"""No row of a table is lost in silence."""

import gzip
import io

import pyarrow.parquet
import pytest
from benchpin.errors import BenchpinError
from benchpin.readers import limits
from benchpin.readers.csv_format import UnclearDelimiter, read_csv
from benchpin.runtime import get_scenario, list_scenarios
from support.workspace import assert_error


def column(text, name="question", delimiter=""):
    return [record[name] for record in read_csv(text.encode(), "t", delimiter).records]


@pytest.mark.parametrize(
    ("text", "questions"),
    [
        (",question\n0,Why?\n1,How?\n", ["Why?", "How?"]),
        (",question\nq_a,Why\nq_b,How,\n", ["Why", "How"]),
        ("My quiz,\n,question\n0,Why?\n1,How?\n", ["Why?", "How?"]),
        (",,Saved today\nid,question,answer\n0,Why?,So\n", ["Why?"]),
        ("Quiz\nquestion,answer\nWhy?,So\nHow?,Thus\n", ["Why?", "How?"]),
        ("My quiz\nid, question\n0, Why?\n1, How?\n", ["Why?", "How?"]),
        ("question\nWhy?\nHow?\nWell, when?\nHi, who?\n", ["Why?", "How?", "Well, when?", "Hi, who?"]),
        ('question\nWell, when?\n"So, how?"\nOne; two; three?\n', ["Well, when?", "So, how?", "One; two; three?"]),
        ("question\nWhy?\nWell, when?\n", ["Why?", "Well, when?"]),
    ],
)
def test_a_header_or_a_record_is_never_taken_for_a_title(text, questions):
    assert column(text) == questions


@pytest.mark.parametrize(
    "rows", ["Hello, world\nHi, there\n", "Add 1,000\nAdd 2,000\n", "1,000 and 1?\n2,000 and 2?\n"]
)
def test_what_may_be_a_title_or_one_column_takes_a_delimiter(rows):
    with pytest.raises(UnclearDelimiter, match="line 1 may be a title"):
        column(f"question\n{rows}")
    assert column(f"question\n{rows}", delimiter="none") == rows.splitlines()


def test_an_index_of_two_levels_is_no_title():
    with pytest.raises(BenchpinError, match="line 1: two columns"):
        column(",,question\n0,0,Why?\n0,1,How?\n")


@pytest.mark.parametrize(
    ("rows", "questions"),
    [
        ('"Open\t1\nWhy?\t2\nA 5 inch nail"\t3\n', ['"Open', "Why?", 'A 5 inch nail"']),
        ('"Two\nlines"\t1\n', ["Two\nlines"]),
        ('"if a:\tb\n\tpass"\t1\n', ["if a:\tb\n\tpass"]),
    ],
)
def test_a_quote_in_tsv_joins_no_rows(rows, questions):
    assert column(f"question\tanswer\n{rows}", delimiter="\t") == questions


def test_a_title_and_a_quote_that_joins_rows_are_named_by_line():
    table = read_csv(b'My quiz,\n\nquestion,answer\n"Open,1\nWhy?,2\nShut",3\n"Two\nlines",4\n', "t")
    assert (table.titles, table.joined) == ({1: "My quiz"}, [4])


CSV = "question,answer\nA?,a\nbroken\nB?,b\n"
LINES = b'{"question": "A?"}\n\n{broken\n{"question": "B?"}\n'


@pytest.mark.parametrize(
    ("name", "data", "steps"),
    [
        ("t.jsonl.gz", gzip.compress(LINES), ["gunzip"]),
        ("t.csv.GZ", gzip.compress(CSV.encode("utf-16")), ["gunzip", "csv"]),
        ("t.csv", CSV.encode("utf-16"), ["csv"]),
    ],
    ids=["gzip", "UTF-16 in gzip", "UTF-16"],
)
def test_a_line_is_left_out_of_the_text(own, name, data, steps):
    ws = own({name: data}, [{"from": name, "steps": steps}], file="t.jsonl", input="question")
    ws.set("domains.d.leave_out", [{"file": name, "line": 3, "reason": "It is cut short."}])
    ws("upgrade")
    ws.make()
    assert [get_scenario(name).input for name in list_scenarios()] == ["A?", "B?"]
    ws("verify", ws.tarball, "--strict")


def test_parquet_has_no_lines_to_leave_out(own):
    buffer = io.BytesIO()
    pyarrow.parquet.write_table(pyarrow.table({"question": ["A?\nB?\nC?"]}), buffer)
    mappings = [{"from": "t.parquet", "steps": ["parquet"]}]
    ws = own({"t.parquet": buffer.getvalue()}, mappings, file="t.jsonl", input="question")
    ws.set("domains.d.leave_out", [{"file": "t.parquet", "line": 1, "reason": "It is wrong."}])
    ws("pull")
    assert_error(ws("build", code=2), "not text", "`record`")


NAN = [
    {"question": "Is NaN a number?", "answer": "no", "weight": float("nan")},
    {"question": "B?", "answer": "b", "weight": float("inf")},
]


@pytest.mark.parametrize("name", ["t.parquet", "t.jsonl", "t.json"])
def test_a_nan_loses_no_task(empty, add, name):
    tasks = add.built(NAN, name=name)
    assert [task.record for task in tasks] == [NAN[0] | {"weight": None}, NAN[1] | {"weight": "Infinity"}]
    empty.make()
    empty("verify", empty.tarball, "--strict")


NUMBERS = "- {id: 007, question: Which?, answer: 04120, n: 12}\n- {id: 0x1F, question: How?, answer: 1.10, n: 1.5}\n"


def test_a_number_in_yaml_keeps_its_spelling(add):
    tasks = add.built(NUMBERS, name="t.yaml")
    assert [(each.upstream_id, each.expected, each.record["n"]) for each in tasks] == [
        ("007", "04120", 12),
        ("0x1F", "1.10", 1.5),
    ]


@pytest.mark.parametrize("step", ["yaml", "collect"])
def test_or_a_recipe_by_hand_says_that_it_is_a_number(own, step):
    ws = own(
        {"t.yaml": NUMBERS.encode()},
        [{"from": "t.yaml", "to": "t.json", "steps": [step]}],
        file="t.json",
        input="question",
    )
    ws("pull")
    assert_error(ws("build", code=2), "t.yaml: line 1", "007 would become 7", "as-written")
    ws.set("domains.d.files", [{"from": "t.yaml", "steps": [{"yaml": {"numbers": "as-numbers"}}]}])
    ws.make()
    assert get_scenario("d__7").record["answer"] == 4120


LONG = ["word " * 200] * 2000


@pytest.mark.parametrize(
    "column",
    [pyarrow.array(LONG), pyarrow.array(LONG).dictionary_encode(), pyarrow.nulls(2_000_000)],
    ids=["repeated", "a dictionary", "nulls"],
)
def test_parquet_is_held_to_the_limit_before_it_is_unpacked(add, monkeypatch, column):
    monkeypatch.setattr(limits, "FILE_BYTES", 1_000_000)
    refused = add({"t.parquet": pyarrow.table({"question": column})}, "--path", "t.parquet", code=2)
    assert_error(refused, "t.parquet", "expands past the limit of 1,000,000")
