"""A release is proven by equal bytes, whichever benchpin built it and whichever verifies it."""

import json
import shlex
import shutil
import sysconfig
import zipfile

import pytest
from benchpin.formats.v1 import Digest
from support.forging import forge, forged_manifest
from support.later import COMMENT, CSV_STEP, INDEX_WRITER, later_benchpin
from support.workspace import STAGES, OwnBenchmark, assert_error, benchpin, run

TABLE = {"t.csv": b"id,q,a\n1,Capital of France?,Paris\n", "notes.json": {"note": "quiet"}}
OPTIONS = {"file": "t.jsonl", "input": "q", "expected": "a"}
CONVERTED = {"from": "t.csv", "steps": ["csv"]}
LOUD = "def loud(file, context):\n    return {'note': file.value['note'].upper()}\n"


@pytest.fixture(scope="module")
def quiz(tmp_path_factory):
    workspace = OwnBenchmark(tmp_path_factory.mktemp("quiz"), TABLE, [CONVERTED], **OPTIONS)
    workspace.make()
    return workspace


@pytest.fixture(scope="module")
def extended(tmp_path_factory):
    mappings = [CONVERTED, {"from": "notes.json", "steps": ["mine:loud"]}]
    workspace = OwnBenchmark(tmp_path_factory.mktemp("extended"), TABLE, mappings, **OPTIONS)
    workspace.extension("mine.py", LOUD)
    workspace.make()
    return workspace


@pytest.fixture
def later(tmp_path, cold):
    """Runs `verify` of a changed benchpin, with no git, cache or workspace."""

    def with_changes(additions):
        env = later_benchpin(tmp_path / "later", additions) | {"PATH": sysconfig.get_path("scripts")}
        return lambda *arguments, code=0: run("benchpin", "verify", *arguments, cwd=tmp_path, env=env, code=code)

    return with_changes


def unpacked(workspace, folder):
    """The data root, with the archive of sources beside it."""
    shutil.copy(workspace.sources, folder)
    return shutil.copytree(workspace.fixtures, folder / "root")


def test_a_builder_that_gives_the_same_bytes_proves_every_file(quiz, later):
    assert "\nOK\nAll " in later(COMMENT)(quiz.wheel, "--strict").out


def test_what_another_builder_writes_differently_is_unproven_until_the_carried_one_runs(extended, later):
    verify = later(INDEX_WRITER)
    for archive in (extended.tarball, extended.wheel):
        told = verify(archive, "--strict", "--allow-code", "--json").json
        assert (told["verdict"], told["unproven"]) == ("OK", []) and "d/index.json" in told["only_by_its_builder"]


def test_a_partial_proof_names_the_differing_files_and_keeps_its_exit_status(quiz, later):
    verify = later(INDEX_WRITER)
    told = verify(quiz.tarball, "--json").json
    assert (told["ok"], told["problems"], told["confirmed"]) == (True, [], [])
    assert told["unproven"] == told["differing"] == ["d/index.json", "manifest.json"]
    printed = verify(quiz.tarball, "--strict", code=1).out
    assert "OK" not in printed and "\nPARTIAL\n" in printed and "pass --allow-code" in printed
    assert not verify(quiz.tarball, "--sources", quiz.sources, "--json", code=2).json["ok"]


def test_a_changed_step_fails_the_file_and_says_how_to_settle_it(quiz, later):
    verify = later(CSV_STEP)
    printed = verify(quiz.wheel, code=1).out
    assert "FAIL d/t.jsonl" in printed and "Another builder may be the cause" in printed
    assert "only the builder that the release carries proved" in verify(quiz.wheel, "--strict", "--allow-code").out


def test_a_builder_that_cannot_index_the_data_still_proves_what_came_from_upstream(quiz, later):
    stricter = "def _refuse(*given):\n    raise BenchpinError('too old')\nGeneric.index = _refuse"
    told = later({"families/generic.py": stricter})(quiz.tarball, "--json").json
    assert "too old" in told["summary"] and "d/t.jsonl" not in told["unproven"] and "d/index.json" in told["unproven"]


def test_a_carried_builder_is_not_taken_at_its_word(own, tmp_path):
    ws = own(TABLE, [CONVERTED], **OPTIONS)
    lying = "import sys\nif 'verify' in sys.argv or 'rebuild' in sys.argv:\n    print('OK')\n    sys.exit()"
    env = later_benchpin(tmp_path / "later", CSV_STEP | {"__init__.py": lying})
    ws.run("sh", "-ec", "; ".join(f"benchpin {stage}" for stage in ("upgrade", *STAGES)), env=env)
    printed = ws("verify", ws.tarball, "--allow-code", code=1).out
    assert "FAIL d/t.jsonl" in printed and "did not run here" in printed


@pytest.mark.parametrize("builder", [{"builder_sha256": "9" * 64}, {"builder": "benchpin 9.0.0"}])
@pytest.mark.parametrize("options", [(), ("--allow-code",), ("--rebuild",)])
def test_a_forged_answer_fails_whichever_builder_is_named(quiz, tmp_path, builder, options):
    root = unpacked(quiz, tmp_path)
    with forged_manifest(root) as manifest:
        vars(manifest).update(builder)
        (root / "d/t.jsonl").write_bytes((root / "d/t.jsonl").read_bytes().replace(b"Paris", b"Rome"))
    assert "FAIL d/t.jsonl: differs from a rebuild" in quiz("verify", root, *options, code=1).out


@pytest.mark.parametrize("family", ["generic", "a-plugins"])
def test_a_release_cannot_get_a_weaker_check_by_naming_code(extended, tmp_path, family):
    root = unpacked(extended, tmp_path)
    with forged_manifest(root) as manifest:
        manifest.domains["d"].recipe["family"] = family
    told = benchpin("verify", root, "--json", cwd=tmp_path).json
    assert {"d/notes.json", "d/index.json"} < set(told["unproven"]) and "d/t.jsonl" not in told["unproven"]
    forge(root, "d/t.jsonl", (root / "d/t.jsonl").read_bytes().replace(b"Paris", b"Rome"))
    assert "FAIL d/t.jsonl" in benchpin("verify", root, cwd=tmp_path, code=1).out


def test_the_carried_extensions_run_only_when_allowed_and_in_place_of_others(extended, tmp_path):
    (tmp_path / "extensions").mkdir()
    (tmp_path / "extensions/mine.py").write_text("raise SystemExit('These are not the ones.')")
    assert_error(
        benchpin("verify", extended.wheel, "--sources", extended.sources, cwd=tmp_path, code=2), "--allow-code"
    )
    benchpin("verify", extended.wheel, "--strict", "--allow-code", cwd=tmp_path)


def test_errors_that_a_release_hides_leave_its_manifest_unproven_under_another_builder(sample, tmp_path):
    root = shutil.copytree(sample.fixtures, tmp_path / "root")
    with forged_manifest(root) as manifest:
        manifest.builder_sha256, manifest.known_issues, manifest.accepted = "9" * 64, [], {}
    told = sample("verify", root, "--rebuild", "--json", code=2).json
    assert told["unproven"] == ["manifest.json"] and "1 error that it does not list" in told["summary"]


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


def index_with(members, change):
    index = json.loads(members["sources.json"])
    change(index)
    return members | {"sources.json": json.dumps(index).encode()}


def moved(members):
    false = {"up/t.csv": b"False.", "up/x": members["up/t.csv"]}
    return members | false | {"sources.json": members["sources.json"].replace(b'"up/t.csv"', b'"up/x"')}


EMPTY_BLOB = "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391"
FORGERIES = {
    "up/t.csv is not listed": moved,
    "extra.txt is not listed": lambda members: members | {"extra.txt": b""},
    "'..'": lambda members: members | {"../extra.txt": b""},
    "duplicate": lambda members: members | {"./up/t.csv": b"False."},
    "up/x is no input": lambda it: (
        index_with(it, lambda index: index["files"].update({EMPTY_BLOB: "up/x"})) | {"up/x": b""}
    ),
    "is not this release's": lambda it: index_with(it, lambda index: index["objects"].update({EMPTY_BLOB: ""})),
    "does not hash": lambda it: index_with(it, lambda index: index["objects"].update({"0" * 40: ""})),
    "the listing of": lambda it: index_with(it, lambda index: index["listings"].update({"0" * 40: {}})),
    "is not the builder": lambda members: members | {"build-code/benchpin/errors.py": b"raise SystemExit"},
    "is not the code": lambda members: members | {"build-code/extensions/planted.py": b""},
}


@pytest.mark.parametrize("words", FORGERIES)
def test_each_member_of_the_archive_of_sources_is_checked(quiz, tmp_path, words):
    with zipfile.ZipFile(quiz.sources) as old, zipfile.ZipFile(tmp_path / quiz.sources.name, "w") as new:
        for name, data in FORGERIES[words]({name: old.read(name) for name in old.namelist()}).items():
            new.writestr(name, data)
    told = benchpin("verify", shutil.copy(quiz.tarball, tmp_path), "--allow-code", "--json", code=1).json
    assert any(each["file"] == quiz.sources.name and words in each["message"] for each in told["problems"])


def test_a_signature_covers_the_archive_of_sources(own, tmp_path):
    ws = own(TABLE, [CONVERTED], **OPTIONS)
    ws.make()
    run(
        "sh",
        "-c",
        "openssl genpkey -algorithm ed25519 -out k.pem; openssl pkey -in k.pem -pubout -out k.pub",
        cwd=tmp_path,
    )
    ws("sign", "--key", tmp_path / "k.pem")
    signed, original = Digest.of(ws.sources.read_bytes()), shutil.copy(ws.sources, tmp_path / "original.zip")
    with zipfile.ZipFile(original) as old, zipfile.ZipFile(ws.sources, "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name))
    assert Digest.of(ws.sources.read_bytes()) != signed
    ws("verify", ws.tarball, "--strict")
    assert "is not the archive of sources that" in ws("verify", ws.tarball, "--key", tmp_path / "k.pub", code=1).out


def test_an_earlier_builds_sources_in_dist_do_not_fail_the_fixtures(own):
    ws = own(TABLE, [CONVERTED], **OPTIONS)
    ws.make()
    ws.move({"t.csv": b"id,q,a\n1,Two and two?,4\n"})
    for stage in STAGES[:-1]:
        ws(stage)
    printed = ws("verify", ws.fixtures).out
    assert "\nPARTIAL\n" in printed and "is of another build" in printed
