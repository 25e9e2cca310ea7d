"""A changed value or line is written in the layout of the text that it came from."""

import json

import pytest
from benchpin.errors import BenchpinError
from benchpin.readers.layout import lines_of, with_lines, with_records, with_value
from hypothesis import given
from hypothesis import strategies as st

KEYS = st.sampled_from(["a", "b", "é", "", "a/b"])
LEAVES = st.sampled_from([None, True, 1, 1.0, "é", "x\n", '"]'])
VALUES = st.recursive(LEAVES, lambda inner: st.lists(inner, max_size=4) | st.dictionaries(KEYS, inner), max_leaves=8)
STYLES = [{"indent": 2}, {"indent": 4}, {"indent": "\t"}, {}, {"separators": (",", ":")}]


@pytest.mark.parametrize("style", STYLES)
@given(old=VALUES, new=VALUES, line_end=st.sampled_from(["\n", "\r\n"]))
def test_a_file_of_one_style_is_what_its_writer_would_give(style, old, new, line_end):
    def document(value):
        return {"kept": [1, {"a": 2}], "changed": value}

    def written(value):
        return json.dumps(document(value), **style).replace("\n", line_end)

    assert with_value(written(old), document(new)) == written(new)


@given(old=st.lists(VALUES, max_size=5), new=st.lists(VALUES, max_size=5))
def test_json_lines_hold_the_new_records(old, new):
    text = "".join(f"{json.dumps(record)}\n" for record in old)
    assert repr([json.loads(line) for line in with_records(text, old, new).splitlines()]) == repr(new)


def test_json_keeps_its_mark_its_ends_and_its_plain_characters():
    text = '\ufeff {"a": 1, "d": "é"}\n\n'
    assert with_value(text, {"a": 1, "d": "ü\ud800"}) == text.replace('"é"', '"ü\\ud800"')


def test_every_number_keeps_its_spelling_and_a_text_like_one_is_left_alone():
    text = '{"s": "1.1 \\" 1.1", "a": [1.1, 1.10, 3.14159265358979323846264, 1e-400, -0.0, 1E3], "q": "Old"}'
    assert with_value(text, json.loads(text) | {"q": "New"}) == text.replace("Old", "New")
    assert with_records(text, [json.loads(text)], [json.loads(text) | {"q": "New"}]) == text.replace("Old", "New")


@pytest.mark.parametrize(
    ("numbers", "new", "expected"),
    [
        ("1e-400, 0.0", [0.0], None),
        ("1e-400", [0.0, 0.0], None),
        ("1e-400, 0.0", [], ""),
        ("1e-400, 1e-400", [0.0], "1e-400"),
        ("1.10", [1.1, 1.1], "1.10, 1.1"),
    ],
)
def test_a_change_that_could_give_a_number_the_value_of_another_is_refused(numbers, new, expected):
    text = f'{{"a": [{numbers}]}}'
    for write in (lambda: with_value(text, {"a": new}), lambda: with_records(text, [json.loads(text)], [{"a": new}])):
        if expected is None:
            with pytest.raises(BenchpinError, match="could swap it with 1e-400"):
                write()
        else:
            assert write() == f'{{"a": [{expected}]}}'


def test_a_line_of_json_lines_that_is_unchanged_keeps_its_spelling():
    text = '{"id":1,"x":1.50}\r\n{"id":2}\r\n{"id":3, "x":1e3}'
    old = [{"id": 1, "x": 1.5}, {"id": 2}, {"id": 3, "x": 1000.0}]
    new = [{"id": 1, "x": 1.5, "y": [1, 2]}, old[2], {"id": 4}]
    assert with_records(text, old, new) == '{"id":1,"x":1.50,"y":[1,2]}\r\n{"id":3, "x":1e3}\r\n{"id":4}'


@pytest.mark.parametrize(
    ("text", "lines", "expected"),
    [
        ("a\nb\n", ["a", "c", "b"], "a\nc\nb\n"),
        ("a\nb", ["a", "b", "c"], "a\nb\nc"),
        ("a\nb", ["a"], "a"),
        ("a\nb", ["a", "b", ""], "a\nb\n\n"),
        ("\ufeffa\r\nb\nc\r\n", ["x", "b", "y", "c"], "\ufeffx\r\nb\ny\r\nc\r\n"),
        ("a\u2028b\x0c\n", ["a\u2028b\x0c", "c"], "a\u2028b\x0c\nc\n"),
        ("", ["a"], "a"),
    ],
)
def test_a_text_keeps_its_line_ends(text, lines, expected):
    assert with_lines(text, lines) == expected and lines_of(expected) == lines
