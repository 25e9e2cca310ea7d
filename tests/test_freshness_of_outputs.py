"""A stage refuses an earlier stage's output if that is missing, edited or out of date, and only then."""

import pytest
from support.diffs import cases
from support.tiny import (
    RECIPE,
    appending,
    copy_of,
    deleting,
    in_turn,
    nothing,
    plain,
    replacing,
    running,
    setting,
    with_code,
    writing,
)
from support.workspace import assert_error

AUDIT, STAMP = "data/reports/audit.json", "data/scenarios/.stamp"
NEW_RECIPE = setting("domains.d.scenarios.max_duration", 60)

# The change, the stage that must refuse, and the output that it names.
OUT_OF_DATE = {
    "a pull, after its source's licence": (setting("sources.up.license", "ISC"), "build", ".pulled.json"),
    "a build, after its pin": (setting("sources.up.commit", "1" * 40), "audit", "receipts/d.json"),
    "a build, after its recipe": (NEW_RECIPE, "scaffold", "receipts/d.json"),
    "a build, after the size limit": (setting("max_file_bytes", 70_000), "document", "receipts/d.json"),
    "the audit, after a build": (in_turn(NEW_RECIPE, running("build", "scaffold")), "document", "audit.json"),
    "the audit, after an edit": (replacing(AUDIT, '"accepted": {', '"accepted": {"e": []'), "document", "audit.json"),
    "the audit, when it is no object": (writing(AUDIT, "[]"), "document", "audit.json"),
    "the modules, after a build": (in_turn(NEW_RECIPE, running("build", "audit")), "document", "scenarios"),
    "the modules, after the release's name": (setting("name", "other"), "document", "scenarios"),
    "the modules, after one is added": (writing("data/scenarios/extra.py", ""), "document", "scenarios"),
    "the manifest, after the version": (setting("version", "1.0.1"), "report", "manifest.json"),
}
MISSING = {
    "a pull": ("data/upstream/d/.pulled.json", "build"),
    "a build's record": ("data/receipts/d.json", "audit"),
    "a fixture": ("data/fixtures/d/t.json", "audit"),
    "the audit": (AUDIT, "document"),
    "the modules' stamp": (STAMP, "document"),
    "the manifest": ("data/fixtures/manifest.json", "publish"),
}
STILL_FRESH = {
    "a pull, after its recipe's scenarios": (NEW_RECIPE, "build"),
    "a build, after an extension that it does not use": (writing("extensions/other.py", ""), "audit"),
    "the audit and the modules, after the version": (setting("version", "1.0.1"), "document"),
    "all, after a comment in params.yaml": (appending("params.yaml"), "report"),
}


@pytest.fixture
def ws(tmp_path, monkeypatch):
    return copy_of(plain, tmp_path, monkeypatch)


@pytest.mark.parametrize(("change", "stage", "output"), **cases(OUT_OF_DATE))
def test_an_output_is_out_of_date(ws, change, stage, output):
    change(ws)
    assert_error(ws(stage, code=2), output, "out of date", "fix: run `dvc repro`")


@pytest.mark.parametrize(("name", "stage"), **cases(MISSING))
def test_an_output_is_missing(ws, name, stage):
    deleting(name)(ws)
    assert_error(ws(stage, code=2), name, "has not been built")


@pytest.mark.parametrize(("name", "stage"), [("d/t.json", "audit"), ("d/t.json", "report"), ("README.md", "report")])
def test_a_file_of_the_release_was_edited(ws, name, stage):
    appending(f"data/fixtures/{name}", "\n")(ws)
    assert_error(ws(stage, code=1), name, "changed after it was built")


@pytest.mark.parametrize(("change", "stage"), **cases(STILL_FRESH))
def test_an_output_is_still_fresh(ws, change, stage):
    change(ws)
    ws(stage)


@pytest.mark.parametrize("name", ["mine.py", "README.md"])
def test_a_build_that_runs_an_extension_is_out_of_date_after_any_file_there(tmp_path, monkeypatch, name):
    ws = copy_of(with_code, tmp_path, monkeypatch)
    appending(f"extensions/{name}")(ws)
    assert_error(ws("audit", code=2), "receipts/d.json", "out of date")


@pytest.mark.parametrize(
    "change",
    **cases(
        {
            "a link in extensions/": lambda ws: (ws.root / "extensions/linked").symlink_to("../../library"),
            "the graph of 0.1": replacing("dvc.yaml", "  fingerprint:", "  other:"),
        }
    ),
)
def test_where_dvc_may_not_see_the_cause_the_fix_is_to_upgrade(ws, change):
    in_turn(change, NEW_RECIPE)(ws)
    assert_error(ws("audit", code=2), "out of date", "benchpin upgrade")


FINGERPRINTS = {
    "nothing": (nothing(), []),
    "the version": (setting("version", "1.0.1"), []),
    "a recipe": (NEW_RECIPE, ["build/d"]),
    "a pin": (setting("sources.up.commit", "1" * 40), ["build/d", "pull/d"]),
    "a new domain": (setting("domains.e", RECIPE), ["audit", "build/e", "pull/e", "scaffold"]),
    "an acceptance": (setting("accepted.d", [{"rule": "duplicate-id", "reason": "It is a test."}]), ["audit"]),
    "the release's name": (in_turn(setting("name", "other"), running("upgrade")), ["scaffold"]),
}


@pytest.mark.parametrize(("change", "stages"), **cases(FINGERPRINTS))
def test_dvc_is_told_of_just_the_stages_that_a_change_touches(ws, change, stages):
    ws("upgrade")  # It lists the fields.
    before = ws("fingerprint", "--json").json["fingerprints"]
    change(ws)
    after = ws("fingerprint", "--json").json["fingerprints"]
    assert sorted(stage for stage in after if after[stage] != before.get(stage)) == stages
