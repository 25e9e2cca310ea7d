"""`score` knows which release and which guidelines tau2's results were made with."""

import json
import shutil
import time
from datetime import datetime

import pytest
from benchpin.runtime.errors import BadRun
from benchpin.runtime.runs.command import score_files
from benchpin.runtime.runs.text import describe
from support import runs
from support.logs import tau2_ticks
from support.patching import declare, put
from support.workspace import TAU2, upstream_files

GUIDELINES = "data/tau2/user_simulator/simulation_guidelines{}.md"


@pytest.fixture
def out(ws, tmp_path, monkeypatch):
    monkeypatch.setenv("EVAL_DATA_ROOT", str(ws.fixtures))
    return tmp_path / "out"


def save(folder, name, results=None):
    """Saves a perfect agent's results as tau2 does, where each run has an id of its own."""
    results = results or runs.results()
    for simulation in results["simulations"]:
        simulation["id"] = f"{name}-{simulation['id']}"
    path = folder / "data/simulations" / name / "results.json"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(results))
    return path


def reasons(path):
    return [run["apart"] for run in score_files([path])["runs"]]


def release_again(ws):
    declare(ws, "tau2_airline", {"db/users.json": ('"regular"', '"gold"')})
    ws.set("version", "2.0.0")
    ws.make()


def test_results_count_for_the_release_that_they_were_run_on_and_no_other(sample, ws, out, monkeypatch):
    ws("export", "upstream", "tau2", out)
    first = save(out, "first")
    result = score_files([first.parent])
    assert result["runs"][0]["run_on"]["manifest_sha256"] == result["release"]["manifest_sha256"]
    assert "saved in an export of this release: 3 of 3 runs" in describe(result)

    release_again(ws)
    assert all("run on eval-fixtures 1.0.0" in reason for [reason] in reasons(first))
    ws("export", "upstream", "tau2", out)
    second = save(out, "second")
    resumed = json.loads(first.read_text())
    resumed["simulations"][2]["id"] = "made-after-the-second-export"
    first.write_text(json.dumps(resumed))
    first = first.parent.rename(first.parent.with_name("renamed"))
    ws("export", "upstream", "tau2", out)
    assert list(map(len, reasons(first))) == [1, 1, 0] and reasons(second) == [[]] * 3

    monkeypatch.setenv("EVAL_DATA_ROOT", str(sample.fixtures))
    assert list(map(len, reasons(first))) == [0, 0, 1]
    assert score_files([second])["domains"]["tau2_airline"]["tasks_run"] == 0


def test_results_from_before_the_export_or_from_an_edited_folder_are_set_apart(ws, out):
    earlier = save(out, "earlier")
    ws("export", "upstream", "tau2", out)
    assert "before any release was exported" in reasons(earlier)[0][0]
    (out / TAU2 / "airline/db.json").write_text("{}")
    edited = save(out, "edited")
    assert "does not have tau2_airline as this release exports it" in reasons(edited)[0][0]
    ws("export", "upstream", "tau2", out, "--force")
    assert reasons(edited)[0] and not reasons(save(out, "later"))[0]


def test_a_domain_that_was_not_exported_is_set_apart(ws, out):
    ws("export", "upstream", "tau2", out, "tau2_retail")
    assert "does not have tau2_airline" in reasons(save(out, "run"))[0][0]


def test_a_damaged_record_is_an_error(ws, out):
    ws("export", "upstream", "tau2", out)
    (out / "benchpin-export.json").write_text("{}")
    with pytest.raises(BadRun, match=r"benchpin-export\.json: it is not the record"):
        reasons(save(out, "run"))


def test_tau2s_verdict_on_a_patched_db_stands_only_where_it_is_known_to_have_had_it(ws, out, tmp_path):
    declare(ws, "tau2_telecom", {"user_db.json": put("device/battery_level", 9)})
    ws.make()
    ws("export", "upstream", "tau2", out)
    results = runs.results("tau2_telecom", "telecom")
    for task, simulation in zip(results["tasks"], results["simulations"], strict=True):
        met = [{"env_assertion": each, "met": True} for each in task["evaluation_criteria"]["env_assertions"]]
        simulation["reward_info"]["env_assertions"] = met
    path = save(out, "run", results)
    assert set(runs.verdicts(score_files([path]))) == {True}
    assert set(runs.verdicts(score_files([shutil.copytree(path.parent, tmp_path / "moved")]))) == {None}


@pytest.mark.parametrize(
    ("domain", "form", "file", "edit", "is_apart"),
    [
        ("airline", None, "", ("", ""), False),
        ("airline", None, "", (" ", " \r\n"), False),
        ("airline", None, "", ("STOP", "END"), True),
        ("airline", None, "_voice", ("", ""), True),
        ("airline", tau2_ticks, "_voice", ("", ""), False),
        ("airline", tau2_ticks, "", ("", ""), True),
        ("telecom", None, "", ("", ""), False),
    ],
)
def test_runs_under_other_guidelines_are_set_apart(out, domain, form, file, edit, is_apart):
    results = runs.results(f"tau2_{domain}", domain, form or runs.tau2_messages)
    text = upstream_files("tau2")[GUIDELINES.format(file)].decode().replace(*edit)
    results["info"]["user_info"] = {"global_simulation_guidelines": text}
    expected = ["the caller had other guidelines than this release's"] if is_apart else []
    assert reasons(save(out, "run", results))[0] == expected


def test_white_space_in_the_guidelines_makes_no_other_experiment(out):
    text = upstream_files("tau2")[GUIDELINES.format("")].decode()
    paths = []
    for name, recorded in (("one", text), ("other", text.replace("\n", "\n\n"))):
        results = runs.results()
        results["info"]["user_info"] = {"global_simulation_guidelines": recorded}
        paths.append(save(out, name, results))
    assert score_files(paths)["domains"]["tau2_airline"]["passed"] == 6


def test_a_run_that_began_before_the_files_were_last_written_is_not_credited_to_the_export(ws, out):
    def begun_now(name):
        time.sleep(0.05)  # A file's times are coarser than the clock.
        results = runs.results()
        for simulation in results["simulations"]:
            simulation["start_time"] = datetime.now().isoformat()
        time.sleep(0.05)
        return save(out if out.exists() else out.parent / "elsewhere", name, results)

    def is_credited(path):
        return score_files([path])["runs"][0]["run_on"] is not None

    foreign = begun_now("foreign")
    ws("export", "upstream", "tau2", out)
    copied = shutil.copytree(foreign.parent, out / "data/simulations/copied")
    assert not is_credited(copied) and is_credited(begun_now("own"))

    db = out / TAU2 / "airline/db.json"
    original = shutil.copy2(db, out.parent)
    db.write_text("{}")
    edited = begun_now("edited")
    shutil.copy2(original, db)
    later = begun_now("later")
    assert not is_credited(edited) and is_credited(later)
    (out / TAU2 / "retail/db.json").write_text("{}")
    ws("export", "upstream", "tau2", out, "--force")
    assert json.loads((out / "benchpin-export.json").read_text())["earlier_runs"]
    assert [is_credited(path) for path in (copied, edited, later)] == [False, False, True]
