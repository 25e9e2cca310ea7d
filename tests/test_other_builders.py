"""A release is proven by equal bytes, whichever benchpin built it and whichever verifies it."""

import shlex
import shutil
import sysconfig
import zipfile

import pytest
from support.forging import forged_manifest
from support.later import CSV_STEP, later_benchpin
from support.tiny_releases import CONVERTED, OPTIONS, QUESTIONS
from support.verifying import copy_with_sources
from support.workspace import STAGES, OwnBenchmark, benchpin, run

TABLE = {"t.csv": QUESTIONS}


@pytest.fixture(scope="module")
def quiz(tmp_path_factory):
    workspace = OwnBenchmark(tmp_path_factory.mktemp("quiz"), TABLE, [CONVERTED], **OPTIONS)
    workspace.make()
    return workspace


@pytest.fixture
def later(tmp_path, cold):
    """Runs `verify` of a changed benchpin, with no git, cache or workspace."""

    def with_changes(additions):
        env = later_benchpin(tmp_path / "later", additions) | {"PATH": sysconfig.get_path("scripts")}
        return lambda *arguments, code=0: run("benchpin", "verify", *arguments, cwd=tmp_path, env=env, code=code)

    return with_changes


def test_a_changed_step_leaves_the_file_unproven_and_says_how_to_settle_it(quiz, later):
    verify = later(CSV_STEP)
    printed = verify(quiz.wheel, code=1).out
    assert (
        "FAIL" not in printed
        and "so unproven: d/index.json, d/t.jsonl" in printed
        and "Another builder may be the cause" in printed
    )
    assert "only the builder that the release carries proved" in verify(quiz.wheel, "--strict", "--allow-code").out


def test_a_carried_builder_is_not_taken_at_its_word(own, tmp_path):
    ws = own(TABLE, [CONVERTED], **OPTIONS)
    lying = "import sys\nif 'verify' in sys.argv or 'rebuild' in sys.argv:\n    print('OK')\n    sys.exit()"
    env = later_benchpin(tmp_path / "later", CSV_STEP | {"__init__.py": lying})
    ws.run("sh", "-ec", "; ".join(f"benchpin {stage}" for stage in ("upgrade", *STAGES)), env=env)
    printed = ws("verify", ws.tarball, "--allow-code", code=2).out
    assert "so unproven: d/index.json, d/t.jsonl" in printed and "did not run here" in printed


@pytest.mark.parametrize("builder", [{"builder_sha256": "9" * 64}, {"builder": "benchpin 9.0.0"}])
@pytest.mark.parametrize("options", [(), ("--allow-code",), ("--rebuild",)])
def test_a_forged_answer_is_never_proven_whichever_builder_is_named(quiz, tmp_path, builder, options):
    root = copy_with_sources(quiz, tmp_path)
    with forged_manifest(root) as manifest:
        vars(manifest).update(builder)
        (root / "d/t.jsonl").write_bytes((root / "d/t.jsonl").read_bytes().replace(b"Paris", b"Rome"))
    told = quiz("verify", root, *options, "--json", code=None)
    assert told.code in (1, 2) and not told.json["ok"] and "d/t.jsonl" in told.json["unproven"]


def test_the_printed_command_finds_the_builders_commit(quiz, tmp_path):
    run("git", "init", "--quiet", tmp_path)
    with zipfile.ZipFile(quiz.sources) as archive:
        archive.extractall(tmp_path / "unpacked")
    shutil.move(tmp_path / "unpacked/build-code", tmp_path / "pipeline")
    [command] = [line for line in benchpin("verify", quiz.tarball).out.splitlines() if line.startswith("  git ")]
    found = []
    for message, content in (("Before", "#"), ("That one", None), ("After", "##")):
        extra = tmp_path / "pipeline/benchpin/extra.py"
        extra.write_text(content) if content else extra.unlink()
        run("sh", "-c", f"git add pipeline && git commit --quiet --message '{message}'", cwd=tmp_path)
        found.append(run(*shlex.split(command), cwd=tmp_path).out.partition("\n")[0].partition(" ")[2])
    assert found == ["", "That one", "That one"]


def test_an_earlier_builds_sources_in_dist_do_not_fail_the_fixtures(own):
    ws = own(TABLE, [CONVERTED], **OPTIONS)
    ws.make()
    ws.move({"t.csv": b"id,q,a\n1,Two and two?,4\n"})
    for stage in STAGES[:-1]:
        ws(stage)
    printed = ws("verify", ws.fixtures, code=1).out
    assert "\nPARTIAL\n" in printed and "is of another build" in printed
