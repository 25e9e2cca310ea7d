import shutil

import pytest
from support.workspace import TAU2, assert_error, upstream_files

DB = f"{TAU2}/airline/db.json"


@pytest.fixture
def recorded(ws):
    ws("check", "--record")
    return ws


def test_a_domain_with_no_record_fails(ws):
    assert "benchpin check --record tau2_retail" in ws("check", "tau2_retail", code=1).out
    ws("check", "--recorded", code=1)
    ws("check", "tau2_retail", "--record")
    assert ws("check", "--recorded").out == "tau2_retail: reproduces\n"
    ws("check", code=1)


def test_the_lock_is_sorted_and_the_check_ignores_built_outputs(recorded):
    lines = [
        line for line in (recorded.root / "fixtures.lock").read_text().splitlines() if "/" in line and line[0] != "#"
    ]
    assert lines == sorted(lines) and len(lines) == 53
    (recorded.fixtures / "tau2_retail/policy.md").write_text("Edited.")
    shutil.rmtree(recorded.root / "data/upstream")
    assert recorded("check", "--json").json["ok"]


def test_a_difference_is_shown_by_file_and_first_place(recorded):
    before = (recorded.fixtures / "tau2_airline/db/users.json").read_text()
    line = before[: before.index("Flyer60")].count("\n") + 1
    recorded.upstream("tau2", {DB: upstream_files("tau2")[DB].replace(b"Flyer60", b"Flyer6O")})

    def found():
        problems = recorded("check", "tau2_airline", "--json", code=1).json["problems"]
        return {problem["file"]: problem["message"] for problem in problems}

    assert list(found()) == [f"tau2_airline/{name}" for name in ("@tau2", "db/reservations.json", "db/users.json")]
    assert f"first at line {line}, column" in found()["tau2_airline/db/users.json"]
    shutil.rmtree(recorded.root / "data")
    first, _, last = found()["tau2_airline/db/users.json"].partition("within lines ")[2].split()[:3]
    assert int(first) <= line <= int(last) < int(first) + before.count("\n") / 7


def test_a_removed_domain_and_a_damaged_lock(recorded):
    recorded.set("domains.tau2_retail", None)
    assert "no longer in params.yaml" in recorded("check", code=1).out
    recorded("check", "--record")
    lock = recorded.root / "fixtures.lock"
    lock.write_bytes(lock.read_text().replace("\n", "\r\n").encode("utf-16"))
    recorded("check")
    lock.write_text("format_version 1\n<<<<<<< HEAD\n")
    assert_error(recorded("check", code=2), "fixtures.lock: line 2")
