"""How two JSON values are compared and searched. `score` and `diff` both rest on it."""

import pytest
from benchpin.runtime.places import ABSENT, changes, same, select, value_at

VALUE = {"a": [{"b": 1}, {"b": 2}, {"c": 3}], "x.y": 4, "text": "01"}


@pytest.mark.parametrize(
    ("old", "new"),
    [(1, 1.0), ({"a": 1, "b": 2}, {"b": 2.0, "a": 1}), ([1, [2]], [1.0, [2.0]]), (None, None)],
)
def test_key_order_and_the_spelling_of_a_number_make_no_difference(old, new):
    assert same(old, new) and list(changes(old, new)) == []


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (1, 2),
        (1, True),
        ("1", 1),
        ({"a": 1}, {"a": True}),
        ({"a": 1}, {"a": 1, "b": None}),
        ({"a": 1}, ["a"]),
        ([1], [True]),
        ([1], [1, 1]),
        ([1, 2], [2, 1]),
        (["a"], "a"),
    ],
)
def test_any_other_difference_counts_both_ways(one, other):
    assert not same(one, other) and not same(other, one)


def test_a_list_is_one_field_unless_its_items_are_asked_for():
    old, new = {"a": [1, 2], "gone": 0}, {"a": [1, 3]}
    assert list(changes(old, new)) == [(("a",), [1, 2], [1, 3]), (("gone",), 0, ABSENT)]
    assert next(changes(old, new, into_lists=True)) == (("a", 1), 2, 3)


@pytest.mark.parametrize(
    ("path", "found"),
    [("a.1.b", 2), ("x.y", 4), ("a.3", None), ("a.b", None), ("text.0", None), ("a.0.b.c", None), ("absent", None)],
)
def test_a_dotted_path_leads_to_a_value_or_to_none(path, found):
    assert value_at(VALUE, path) == found


def test_a_wildcard_selects_values_or_keys():
    assert select(VALUE, "a.*.b") == [(("a", 0, "b"), 1), (("a", 1, "b"), 2)]
    assert select(VALUE, "a.2.@") == [(("a", "2", "c"), "c")]
    assert select(VALUE, "text.*") == []
