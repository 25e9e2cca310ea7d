import hashlib
import shutil

import pytest
from support.later import later_benchpin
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
    lines = [line for line in lines if not line.startswith("@release/")]
    assert lines == sorted(lines) and len(lines) == 74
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

    assert list(found()) == [
        f"tau2_airline/{name}" for name in ("@tau2", "db/reservations.json", "db/users.json", "index.json")
    ]
    assert f"first at line {line}, column" in found()["tau2_airline/db/users.json"]
    shutil.rmtree(recorded.root / "data")
    assert f"it had {len(before)} bytes" in found()["tau2_airline/db/users.json"]


def test_a_removed_domain_and_a_damaged_lock(recorded):
    recorded.set("domains.tau2_retail", None)
    assert "no longer in params.yaml" in recorded("check", code=1).out
    recorded("check", "--record")
    lock = recorded.root / "fixtures.lock"
    lock.write_bytes(lock.read_text().replace("\n", "\r\n").encode("utf-16"))
    recorded("check")
    lock.write_text("format_version 1\n<<<<<<< HEAD\n")
    assert_error(recorded("check", code=2), "fixtures.lock: line 2")


def test_the_lock_holds_the_very_release_that_is_published(recorded):
    digest = hashlib.sha256((recorded.fixtures / "manifest.json").read_bytes()).hexdigest()
    assert (
        f"@release/manifest.json  {(recorded.fixtures / 'manifest.json').stat().st_size}  {digest}"
        in (recorded.root / "fixtures.lock").read_text()
    )
    outcome = recorded("check")
    assert "eval-fixtures-1.0.0 reproduces as a whole" in outcome.out and outcome.err == ""


def test_other_code_in_the_wheel_does_not_reproduce(recorded, tmp_path):
    env = later_benchpin(tmp_path / "later", {"runtime/__init__.py": "get_scenario = None"})
    recorded.run("benchpin", "upgrade", env=env)
    problems = recorded.run("benchpin", "check", "--json", env=env, code=1).json["problems"]
    names = ["README.md", "eval_fixtures/__init__.py", "manifest.json"]
    assert [each["file"] for each in problems] == [f"@release/{name}" for name in names]


@pytest.mark.parametrize(("key", "value"), [("accepted", {}), ("sources.eva.ref", None)])
def test_a_change_that_touches_no_fixture_does_not_reproduce_either(recorded, key, value):
    recorded.set(key, value)
    assert "FAIL @release" in recorded("check", code=1).out


def test_a_new_version_alone_needs_no_new_record_and_hides_no_other_change(recorded):
    recorded.set("version", "1.0.1")
    assert "not compared: the version, so the release was built as 1.0.0" in recorded("check").err
    recorded.set("sources.eva.ref", None)
    assert "FAIL @release" in recorded("check", code=1).out


def test_what_was_not_compared_is_said(recorded):
    outcome = recorded("check", "tau2_retail", "--json")
    assert "eva_airline" in outcome.json["not_compared"][0] and "not compared: the release's manifest" in outcome.err
    recorded("check", "--record", "tau2_retail")
    assert recorded("check", "--json").json["not_compared"] == []
    recorded.upstream("eva", {"unrelated": b""})
    recorded("check", "--record", "eva_airline")
    assert "has no record of them" in recorded("check").err
