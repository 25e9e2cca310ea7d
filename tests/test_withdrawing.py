"""A withdrawn release stays, says why wherever it is named, and is compared with nothing."""

import shutil

import pytest
from support.patching import declare, put
from support.workspace import assert_error, run

pytestmark = pytest.mark.slow

REASON = "# It breaks b."


def release(ws, *bump):
    told = ws("bump", *bump, "--json").json
    ws.commit()
    ws("release")
    return told["version"], told["diff"] and (told["diff"]["old"], told["diff"]["scores_compare"])


@pytest.fixture(scope="module")
def two_releases(first_release, tmp_path_factory):
    ws = first_release.copy_to(tmp_path_factory.mktemp("two"))
    declare(ws, "quiz", {"t.jsonl": put("1/expected", "7")})
    assert release(ws) == ("2.0.0", ("1.0.0", False))
    return ws


@pytest.fixture
def ws(two_releases, tmp_path):
    return two_releases.copy_to(tmp_path)


def test_it_writes_gtos_tags_once_and_deletes_nothing(ws):
    before = ws.git("tag").split()
    assert_error(ws("withdraw", "2.0.1", "--reason", REASON, code=2), "2.0.0, 1.0.0")
    assert_error(ws("withdraw", "2.0.0", "--reason", " ", code=2), "--reason")
    run("git", "clone", "--quiet", "--bare", ws.root, ws.home / "origin.git")
    ws.git("remote", "add", "origin", ws.home / "origin.git")
    ws.run("sh", "-c", ws("withdraw", "2.0.0", "--reason", REASON).out.partition("Next: ")[2])
    new = [f"{tag}!" for tag in before if tag.endswith("2.0.0")]
    assert sorted(run("git", "tag", cwd=ws.home / "origin.git").out.split()) == sorted([*before, *new])
    assert ws.run("gto", "show", "eval-fixtures@latest", "--ref").out.strip() == "eval-fixtures@v1.0.0"
    again = ws("withdraw", "eval-fixtures@v2.0.0", "--reason", "Another.", "--json").json
    assert (again["reason"], again["new_tags"]) == (REASON, [])


@pytest.mark.parametrize("by", ["benchpin", "gto"])
def test_commands_say_why_and_export_it_only_if_asked(ws, by):
    if by == "gto":
        ws.run("gto", "deprecate", "eval-fixtures-wheel", "v2.0.0", "--simple", "false", "--message", "It breaks b.")
    else:
        ws("withdraw", "2.0.0", "--reason", REASON)
    for command in (["diff", "v1.0.0", "v2.0.0"], ["diff", "1.0.0", ws.wheel], ["explain", "quiz__b"]):
        assert "It breaks b." in ws(*command).err
    assert ws("verify", ws.wheel, "--json").json["withdrawn"].endswith("It breaks b.")
    assert_error(ws("release", code=1), "It breaks b.", "benchpin bump")
    upstream = ["upstream", "quiz", ws.home / "out"]
    downloaded = shutil.copytree(ws.dist, ws.home / "downloads") / ws.tarball.name
    for export in (upstream, [*upstream, "--release", "2.0.0"], [*upstream, "--release", downloaded]):
        assert_error(ws("export", *export, code=1), "It breaks b.", "--allow-withdrawn")
    assert_error(ws("export", "table", ws.home / "out", code=1), "It breaks b.")
    assert not (ws.home / "out").exists()
    assert "It breaks b." in ws("export", *upstream, "--allow-withdrawn").err
    assert "withdrawn" not in ws("export", *upstream, "--release", "1.0.0").err


@pytest.mark.parametrize("how", ["delete the patch", "revert the commit"])
def test_the_next_release_compares_with_the_last_that_stands(ws, how):
    ws("withdraw", "2.0.0", "--reason", REASON)
    if how == "revert the commit":
        ws.git("revert", "--no-edit", "HEAD")
    else:
        shutil.rmtree(ws.root / "patches/quiz")
    assert release(ws) == ("3.0.0", ("1.0.0", True))
    assert "Do not compare its scores with those of the withdrawn 2.0.0" in ws.message_of("3.0.0")
    ws.up.answers("v1.1.0", c="6")
    assert release(ws, "quiz") == ("3.1.0", ("3.0.0", True)) and "withdrawn" not in ws.message_of("3.1.0")


def test_no_version_shares_its_major_with_a_withdrawn_one_that_it_follows(released, tmp_path_factory):
    released.up.answers("v1.1.0", c="6")
    release(released, "quiz")
    other = released.copy_to(tmp_path_factory.mktemp("other"))
    assert "1.1.0 still stands, and may have the same fault" in other("withdraw", "1.0.0", "--reason", REASON).out
    released("withdraw", "1.1.0", "--reason", REASON)
    assert "the very data of the withdrawn 1.1.0" in released("bump").out
    released.commit()
    assert_error(released("release", code=1), "only the number has changed", REASON)
    released.up.answers("v1.2.0", c="7")
    released("pin", "quiz", "v1.2.0")
    for version in ("1.2.0", "1.0.1"):
        released.build_and_commit(version)
        assert_error(released("release", code=1), "withdrawn 1.1.0", "2.0.0")
    assert release(released) == ("2.0.0", ("1.0.0", True))


def test_with_every_release_withdrawn_nothing_is_said_to_compare(released):
    released("withdraw", "1.0.0", "--reason", REASON)
    released.up.answers("v1.1.0", c="6")
    assert release(released, "quiz") == ("2.0.0", None) and "No earlier release stands" in released.message_of("2.0.0")
