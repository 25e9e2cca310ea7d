"""`diff` meets an `index.json` from which someone has deleted a key."""

import shutil

import pytest
from support.workspace import assert_error, benchpin, edit_json


@pytest.mark.parametrize(
    "place",
    [
        ("scenarios",),
        ("scenarios", 0, "name"),
        ("scenarios", 0, "user", "task"),
        ("policies", "main"),
        ("policies", "main", "text"),
    ],
    ids=str,
)
def test_an_index_that_a_harness_could_not_use_is_bad_input(sample, tmp_path, place):
    def delete(value):
        for key in place[:-1]:
            value = value[key]
        del value[place[-1]]

    edited = shutil.copytree(sample.fixtures, tmp_path / "edited")
    edit_json(edited / "tau2_telecom/index.json", delete)
    assert_error(benchpin("diff", sample.fixtures, edited, code=2), "edited: tau2_telecom/index.json")
