"""A patched release is never taken for upstream's, and its patches last through DVC, git and a bump."""

import json
import shutil
import sys

import pytest
from benchpin.runtime import get_scenario, list_scenarios
from support.diffs import both
from support.forging import forge, forged_manifest, receipt_of
from support.patching import REASON, declare, patch_files, put
from support.upkeep import lines_of
from support.verifying import assert_fails, copy_of, copy_with_sources, partly_proven, proven
from support.workspace import Workspace, assert_error, run

RETAIL = "tau2_retail"
CALL = "user_scenario/instructions/reason_for_call"
MARKUP = "Short by <b>4.10</b> | see @owner\nand #12."
PATCH = "patches/tau2_retail/tasks-1.json"
FIX = """\
from benchpin.steps import File

def patch(file, context):
    return File(file.name, file.data.replace(b"Refund", b"Repay"), file.origin)
"""


@pytest.fixture(scope="module")
def patched(sample, tmp_path_factory):
    """The sample with one patched task. Tests only read it."""
    ws = Workspace(shutil.copytree(sample.root, tmp_path_factory.mktemp("patched") / "ws"))
    declare(ws, RETAIL, {"tasks.json": put(f"1/{CALL}", "Cancel #W2.")}, reason=MARKUP)
    ws.make()
    return ws


def scored(ws, tmp_path, *options):
    runs = tmp_path / "runs.jsonl"
    runs.write_text("".join(json.dumps({"scenario": f"{RETAIL}__{task}"}) + "\n" for task in "01"))
    return run(sys.executable, "-m", "benchpin.runtime", "score", runs, *options, env={"EVAL_DATA_ROOT": ws.fixtures})


def test_every_document_says_so(patched, sample, tmp_path):
    [patch] = patched.manifest["domains"][RETAIL]["patches"]
    assert (patch["name"], patch["reason"], patch["scenarios"]) == (PATCH, MARKUP, ["tau2_retail__1"])
    assert patch["operations"][1]["value"] == "Cancel #W2."
    patched("export", "table", tmp_path)
    for page in (patched.fixtures / "README.md", tmp_path / "README.md"):
        text = page.read_text()
        assert "This is not upstream's data" in text and "never repaired" not in text
        assert "Short by &lt;b&gt;4.10&lt;/b&gt; \\| see @&#8203;owner and \\#12. |\n" in text
    rows = [json.loads(line) for line in (tmp_path / RETAIL / "base.jsonl").read_text().splitlines()]
    assert [row["id"] for row in rows if json.loads(row["metadata"]["patches"])] == ["tau2_retail__1"]
    assert "tau2_retail has 1 patch" in (patched.dist / "croissant.json").read_text()
    assert PATCH in next(patched.dist.glob("*.intoto.json")).read_text()
    assert "never repaired" in (sample.fixtures / "README.md").read_text()


def test_explain_names_it_for_the_file_and_for_the_task(patched):
    for subject in ("tau2_retail/tasks.json", "tau2_retail/index.json", "tau2_retail__1"):
        assert f"patched by {PATCH} (tasks.json, record 1): Short by" in patched("explain", subject).out
    for subject in ("tau2_retail/db.json", "tau2_retail__0", "tau2_airline__1"):
        assert patched("explain", subject, "--json").json["patches"] == []


def test_the_report_shows_it_as_text(patched, sample, visit):
    page = visit(patched.root / "data/reports/index.html")
    assert "tau2_retail has 1 patch" in page.inner_text("#altered") and "<b>4.10</b>" in page.inner_text("#patches")
    page.locator("#patches").get_by_text("tau2_retail__1").click()
    page.locator("#scenario").get_by_text(PATCH).click()
    page.locator("#scenario").get_by_text(f'replace /{CALL} "Cancel #W2."').wait_for()
    plain = visit(sample.root / "data/reports/index.html")
    assert not plain.is_visible("#altered") and not plain.is_visible("#patches")


def test_a_score_says_so(patched, tmp_path, monkeypatch):
    monkeypatch.setenv("EVAL_DATA_ROOT", str(patched.fixtures))
    scenario = get_scenario("tau2_retail__1")
    assert [(each.reason, each.file, each.record) for each in scenario.patches] == [(MARKUP, "tasks.json", "1")]
    assert scenario.score().patches == scenario.patches and get_scenario("tau2_retail__0").score().patches == []
    assert "runs of a patched task, which may not compare with upstream's: 1 of 2" in scored(patched, tmp_path).out
    told = scored(patched, tmp_path, "--json").json
    assert (told["domains"][RETAIL]["patched"], [len(each["patches"]) for each in told["runs"]]) == (1, [0, 1])


TOUCHED = {
    "a shared DB": (RETAIL, {"db.json": ("Kettle", "Pot")}, ["0", "1", "2"]),
    "a task's voice": (RETAIL, {"tasks_voice.json": put("configs/1/seed", 1)}, ["1"]),
    "a task's own DB": ("eva_airline", {"1.1.3.json": put("session", {"seen": True})}, ["1_1_3"]),
    "a record": ("eva_itsm", {"eva_itsm_dataset.jsonl": put("2/user_config/name", "A")}, ["10"]),
    "the agent": ("eva_airline", {"airline_agent.yaml": ("You answer", "You take")}, ["1_1_2", "1_1_3", "2_1_1"]),
}


@pytest.mark.parametrize(("domain", "edits", "touched"), TOUCHED.values(), ids=TOUCHED)
def test_a_patch_touches_every_scenario_that_gets_what_it_changed(ws, monkeypatch, domain, edits, touched):
    declare(ws, domain, edits)
    ws.make(domain)
    monkeypatch.setenv("EVAL_DATA_ROOT", str(ws.fixtures))
    assert [name for name in list_scenarios() if get_scenario(name).patches] == [f"{domain}__{id}" for id in touched]


def test_a_patch_of_one_policy_touches_the_scenarios_under_it(ws):
    [patch] = declare(ws, "tau2_telecom", {"tech_support_workflow.md": b"New."}, "--json").json["patches"]
    assert patch["scenarios"] and all(name.startswith("tau2_telecom_workflow__") for name in patch["scenarios"])


def test_a_patch_of_what_lies_around_records_touches_those_of_its_file(own):
    def topic(*ids):
        return {"topics": [{"passage": "Text.", "questions": [{"id": key, "q": "?"} for key in ids]}]}

    ws = own({"a.json": topic("a", "b"), "c.json": topic("c")}, file="*.json", at="topics.*.questions", input="q")
    ws.make()
    edits = {"a.json": both(put("topics/0/passage", "Other."), put("topics/0/questions/1/q", "!"))}
    patches = declare(ws, "d", edits, "--json").json["patches"]
    assert {patch["record"]: patch["scenarios"] for patch in patches} == {"b": ["d__b"], None: ["d__a", "d__b"]}


def test_diff_names_just_that_task_and_the_reason(patched, sample):
    told = patched("diff", sample.tarball, patched.tarball, "--json").json
    assert (told["bump"], list(told["domains"])) == ("major", [RETAIL])
    assert (list(told["domains"][RETAIL]["changed"]), list(told["domains"][RETAIL]["affected"])) == (
        ["1"],
        ["tau2_retail__1"],
    )
    assert told["patches"] == [{"name": PATCH, "status": "added", "reason": MARKUP}]
    assert f"1 patch removed ({PATCH}): Short by" in patched("diff", patched.tarball, sample.tarball).out


class TestVerify:
    def test_proves_these_commits_and_these_patches_with_no_code(self, patched, tmp_path):
        told = proven(copy_with_sources(patched, tmp_path))
        assert told.summary.endswith("from the commits above, with the publisher's 1 patch.")
        assert f"patched by {PATCH}: Short by" in patched("verify", "--strict", patched.wheel).out

    def test_does_not_take_a_patched_file_for_upstreams(self, patched, tmp_path):
        assert "tau2_retail/tasks.json" in partly_proven(copy_of(patched, tmp_path)).unproven

    def test_fails_a_change_that_no_patch_declares(self, patched, tmp_path):
        root = copy_with_sources(patched, tmp_path)
        name = "tau2_retail/tasks.json"
        forge(root, name, (root / name).read_bytes().replace(b"A sample task.", b"Another."))
        assert name in {problem["file"] for problem in patched("verify", root, "--json", code=1).json["problems"]}

    def test_fails_a_patch_that_is_hidden_or_made_up(self, patched, tmp_path):
        root = copy_of(patched, tmp_path)
        with forged_manifest(root) as manifest:
            manifest.domains[RETAIL].patches[0].file = "policy.md"
        assert_fails(root, {"tau2_retail/tasks.json": "lists no such patch", "tau2_retail/policy.md": "no receipt"})
        with forged_manifest(root) as manifest:
            manifest.domains[RETAIL].patches.clear()
            receipt_of(manifest, "tau2_retail/tasks.json").steps.clear()
        assert_fails(root, {"tau2_retail/tasks.json": "is not upstream's"})

    def test_fails_a_patch_that_claims_to_touch_no_task(self, patched, tmp_path):
        root = copy_with_sources(patched, tmp_path)
        with forged_manifest(root) as manifest:
            manifest.domains[RETAIL].patches[0].scenarios = []
        assert_fails(root, dict.fromkeys(["manifest.json", "README.md"], "differs from a rebuild"))


def test_a_step_of_the_users_own_is_said_as_plainly(ws, tmp_path):
    (ws.root / "extensions/fix.py").write_text(FIX)
    ws.retype("retail/policy.md", 'retail/policy.md\n        steps: ["fix:patch"]')
    ws.make()
    readme = (ws.fixtures / "README.md").read_text()
    assert "never repaired" not in readme and "own code, which may have changed it: fix:patch" in readme
    assert "own fix:patch, which may have changed the data" in proven(ws.tarball, "--allow-code").summary
    assert "may not be upstream's: fix:patch" in scored(ws, tmp_path).out
    assert scored(ws, tmp_path, "--json").json["runs"][0]["own_steps"] == ["fix:patch"]

    declare(ws, RETAIL, {"db.json": ("Kettle", "Pot")})
    ws.make(RETAIL)
    assert "tau2_retail/db.json" not in partly_proven(ws.tarball).unproven


class TestInAWorkspace:
    @pytest.fixture
    def mended(self, released):
        declare(released, "quiz", {"t.jsonl": put("1/expected", "4")})
        released.build_and_commit("2.0.0")
        return released

    def test_dvc_sees_a_patch_come_and_go(self, released):
        unpatched = released.manifest
        declare(released, "quiz", {"t.jsonl": put("1/expected", "4")})
        released.run("dvc", "status", "--quiet", code=1)
        assert_error(released("document", code=2), "patches/", "dvc repro")
        released("check", code=1)
        released.set("version", "2.0.0")
        assert released.repro()[0] == "build@quiz"
        shutil.rmtree(released.root / "patches/quiz")
        released.set("version", "1.0.0")
        released.repro()
        assert released.manifest == unpatched

    def test_a_release_has_it_in_its_tag_and_can_be_built_again_from_there(self, mended):
        mended("release")
        assert f"1 patch added (patches/quiz/t-b.json): {REASON}" in mended.message_of("2.0.0")
        shutil.rmtree(mended.root / "patches/quiz")
        mended.lose_storage()
        assert mended("diff", "v1.0.0", "v2.0.0", "--json").json["domains"]["quiz"]["changed"] == {"b": ["expected"]}

    def test_a_revision_is_not_taken_for_a_build_that_lacks_its_patch(self, released):
        declare(released, "quiz", {"t.jsonl": put("1/expected", "4")})
        released.commit()
        assert released("diff", "HEAD~", "HEAD", "--json").json["bump"] == "major"

    def test_a_bump_keeps_it_stops_at_a_conflict_and_drops_it_once_upstream_has_it(self, mended):
        mended("release")
        mended.up.answers("v1.1.0", a="3")
        mended("bump", "quiz")
        assert (mended.fixtures / "quiz/t.jsonl").read_text() == lines_of({"a": "3", "b": "4"})
        mended.commit()

        mended.up.answers("v1.2.0", b="6")
        assert '    old:      "5"\n    ours:     "4"\n    upstream: "6"\n' in mended("bump", "quiz", code=1).out
        assert mended.git("status", "--porcelain") == ""

        mended.up.answers("v1.3.0", b="4")
        told = mended("bump", "quiz", "--json").json
        assert "dropped patches/quiz/t-b.json, since upstream has what it would give" in told["notes"]
        assert (patch_files(mended), told["diff"]["domains"], told["version"]) == ({}, {}, "3.0.0")
        mended.run("dvc", "status", "--quiet")

    def test_a_bump_that_fails_puts_it_back(self, mended):
        mended.up.answers("v1.1.0", b="4")
        graph = mended.root / "dvc.yaml"
        graph.write_text(graph.read_text().replace("cmd: benchpin report", "cmd: exit 1"))
        assert "was undone" in mended("bump", "quiz", code=2).err
        assert list(patch_files(mended)) == ["quiz/t-b.json"]
