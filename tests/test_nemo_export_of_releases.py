"""What an export is tied to, how it travels, and what it tells NeMo's maintainers."""

import hashlib
import re
import shutil
import zipfile

import pytest
from support.nemo import DATA, MODULES, as_nemo_generated
from support.patching import declare, edit
from support.released import FORMAT_1, FORMAT_2
from support.verifying import assert_fails, partly_proven, proven
from support.workspace import TAU2, Workspace, assert_error, benchpin, run, snapshot

GROUP = f"{MODULES}/eva_airline/group_1x.py"
INIT = f"{MODULES}/eva_airline/__init__.py"
POLICY = f"{DATA}/tau2_retail/policy.md"
NEW_GOAL = {"data/airline_dataset.jsonl": lambda rows: rows[1]["user_goal"].update(starting_utterance="Good day.")}


def digest_of(ws):
    return hashlib.sha256((ws.fixtures / "manifest.json").read_bytes()).hexdigest()


def title(nemo):
    return (nemo / DATA / "PROVENANCE.md").read_text().partition("\n")[0]


@pytest.fixture
def exported(ws, nemo):
    ws("export", "nemo", nemo)
    Workspace(nemo).commit()
    return nemo


@pytest.fixture
def tagged(ws):
    """As far as an export can tell, the sample is released: the tag has its digest, and can be built again."""
    ws.commit()
    ws.run("git", "tag", "--annotate", "--message", f"manifest-sha256: {digest_of(ws)}", "eval-fixtures@v1.0.0")
    return ws


class TestWhatItIsTiedTo:
    def test_the_build_of_a_release_answers_to_the_digest_in_its_tag(self, tagged, nemo):
        assert "an export of the release eval-fixtures 1.0.0" in tagged("export", "nemo", nemo).err
        assert title(nemo) == "# eval-fixtures 1.0.0"
        told = proven(nemo / DATA, "--expect", digest_of(tagged), "--sources", tagged.sources)
        assert (told.exported_from, told.unreleased) == (digest_of(tagged), False)
        assert_fails(nemo / DATA, {"manifest.json": "was expected"}, "--expect", "1" * 64)

    def test_other_pins_under_a_released_version_are_called_unreleased(self, tagged, nemo):
        released = digest_of(tagged)
        tagged.upstream("eva", NEW_GOAL)
        tagged("pull")
        tagged("build")
        assert "warning: This is an export of an unreleased build" in tagged("export", "nemo", nemo).err
        assert title(nemo) == "# eval-fixtures 1.0.0, unreleased build"
        assert "1.0.0, unreleased build" in benchpin("verify", nemo / DATA, code=1).out
        assert_fails(nemo / DATA, {"manifest.json": "was expected"}, "--expect", released)

    def test_a_part_of_a_build_is_unreleased_and_is_proven_by_itself(self, tagged, nemo):
        (tagged.root / "data/receipts/eva_itsm.json").unlink()
        assert tagged("export", "nemo", nemo, "--json").json["unreleased"]
        assert proven(nemo / DATA, "--sources", tagged.sources).exported_from is None

    @pytest.mark.parametrize("name", ["v1.0.0", "1.0.0", "eval-fixtures@v1.0.0"])
    def test_a_released_version_needs_no_build(self, tagged, nemo, name):
        tagged("export", "nemo", nemo)
        tagged.upstream("eva", NEW_GOAL)
        shutil.rmtree(tagged.root / "data")
        assert tagged("export", "nemo", nemo, "--release", name, "--check").out == "up to date\n"

    @pytest.mark.parametrize("form", ["tarball", "wheel"])
    def test_an_archive_with_no_tag_at_hand_is_a_release_only_by_its_digest(self, tagged, nemo, tmp_path, form):
        tagged("export", "nemo", nemo)
        archive = shutil.copy(getattr(tagged, form), tmp_path)
        export = ("export", "nemo", ".", "--release", archive, "--check")
        assert benchpin(*export, "--expect", digest_of(tagged), cwd=nemo).out == "up to date\n"
        assert benchpin(*export, "--json", cwd=nemo, code=1).json["unreleased"]
        assert_error(benchpin(*export, "--expect", "0" * 64, cwd=nemo, code=1), "was expected")
        assert_error(benchpin("explain", "tau2_retail__1", "--release", nemo / DATA, code=2), "lists no scenarios")

    def test_an_archive_that_a_workspace_has_not_released_is_called_so(self, ws, nemo):
        assert benchpin("export", "nemo", ".", "--release", ws.tarball, "--json", cwd=nemo).json["unreleased"]
        partly_proven(nemo / DATA, "--expect", digest_of(ws))

    def test_a_release_of_0_2_is_exported_and_tied_to_its_digest(self, nemo):
        tarball = FORMAT_2 / "eval-fixtures-1.0.0.tar.gz"
        benchpin("export", "nemo", ".", "--release", tarball, cwd=nemo)
        digest = benchpin("verify", tarball, "--json", code=1).json["manifest_sha256"]
        sources = FORMAT_2 / "eval-fixtures-1.0.0.sources.zip"
        told = partly_proven(nemo / DATA, "--expect", digest, "--sources", sources, code=2)
        assert told.unproven == {"PROVENANCE.md", "manifest.json", "provenance/release-manifest.json"}
        assert told.builder["commit"].startswith("2bbdccb")

    def test_what_is_no_sound_release_is_refused(self, tagged, exported, tmp_path):
        def refused(name, code=2):
            return tagged("export", "nemo", exported, "--release", name, code=code)

        before = snapshot(exported)
        assert_error(refused("v1.1.0"), "not a released version", "1.0.0")
        assert_error(refused("nowhere.tar.gz"), "no such file")
        assert_error(refused("."), "this is a workspace")
        assert_error(refused(exported / DATA), "an export itself")
        assert_error(refused(FORMAT_1 / "eval-fixtures-1.0.0.tar.gz"), "format 1")
        edit(tagged.fixtures, {"tau2_retail/policy.md": b"Edited."})
        assert_error(refused(tagged.fixtures, code=1), "tau2_retail/policy.md")
        tagged.run("git", "tag", "--annotate", "--message", f"manifest-sha256: {'1' * 64}", "eval-fixtures@v2.0.0")
        assert_error(refused("v2.0.0", code=1), "the digest that was tagged")
        assert snapshot(exported) == before

    def test_a_patched_release_is_proven_there_and_says_so(self, ws, nemo):
        declare(ws, "tau2_retail", {"policy.md": ("Refund", "Repay")})
        ws.make("tau2_retail")
        assert "tau2_retail has 1 patch" in ws("export", "nemo", nemo).err
        assert "1 patch" in proven(nemo / DATA, "--sources", ws.sources).summary
        assert "never repaired" not in (nemo / DATA / "PROVENANCE.md").read_text()


class TestTheTrip:
    def test_through_nemos_wheel(self, ws, exported, tmp_path):
        packed = shutil.copytree(exported / DATA, tmp_path / "packed")
        for path in packed.rglob("*"):
            if path.is_file() and path.suffix not in (".json", ".jsonl", ".md", ".yaml"):
                path.unlink()
        proven(packed, "--sources", ws.sources, "--expect", digest_of(ws))

    def test_a_file_that_the_wheel_would_lack_is_named(self, ws, nemo):
        ws.upstream("tau2", {"notes.txt": b"Notes."})
        ws.retype("retail/policy.md", "retail/policy.md\n      - from: notes.txt")
        ws.make()
        assert re.search("would lack tau2_retail/notes.txt.*package-data", ws("export", "nemo", nemo).err)

    def test_through_a_clone_with_other_line_ends(self, ws, exported, tmp_path):
        clone = tmp_path / "clone"
        run("git", "clone", "--quiet", "--config", "core.autocrlf=true", exported, clone)
        assert b"\r\n" in (clone / GROUP).read_bytes()
        assert proven(clone / DATA, "--sources", ws.sources).not_checked == ["README.md"]
        assert ws("export", "nemo", clone).out == "up to date\n"
        ws.upstream("eva", NEW_GOAL)
        ws.make()
        assert f"update {GROUP}" in ws("export", "nemo", clone).out

    def test_a_file_that_git_would_leave_behind_is_named(self, ws, nemo):
        (nemo / ".gitignore").write_text("*.jsonl\n")
        assert "git ignores data/eva_airline/eva_airline_dataset.jsonl;" in ws("export", "nemo", nemo).err

    def test_the_checkouts_own_attributes_stay(self, ws, nemo):
        (nemo / DATA / ".gitattributes").write_text("*.wav binary")
        Workspace(nemo).commit()
        ws("export", "nemo", nemo)
        assert (nemo / DATA / ".gitattributes").read_text().startswith("*.wav binary\n#")

    def test_where_only_line_ends_differ_verify_says_so_and_an_export_mends_it(self, ws, exported, tmp_path):
        (exported / DATA / ".gitattributes").unlink()
        Workspace(exported).commit()
        clone = tmp_path / "clone"
        run("git", "clone", "--quiet", "--config", "core.autocrlf=true", exported, clone)
        told = benchpin("verify", clone / DATA, "--sources", ws.sources, "--json", code=1).json
        assert {problem["message"] for problem in told["problems"]} == {
            "differs from the manifest only in its line ends"
        }
        assert "core.autocrlf" in told["summary"]
        ws("export", "nemo", clone)
        proven(clone / DATA, "--sources", ws.sources)

    def test_another_difference_is_not_blamed_on_line_ends(self, exported):
        edit(exported, {POLICY: b"Edited.\r\n"})
        assert "line ends" not in benchpin("verify", exported / DATA, code=1).out


class TestAFixInNemosTree:
    HELLO = ("Hello, I need help.", "Hi.")

    @pytest.mark.parametrize(
        ("name", "change"), [(GROUP, HELLO), (POLICY, ("Refund", "Repay")), (INIT, ("    group_2x", "    # group_2x"))]
    )
    def test_is_not_reverted_without_force(self, ws, exported, name, change):
        Workspace(edit(exported, {name: change})).commit()
        before = snapshot(exported)
        assert_error(ws("export", "nemo", exported, code=1), name, "edited by hand", "benchpin patch")
        assert "edited by hand" in ws("export", "nemo", exported, "--dry-run").err and snapshot(exported) == before
        ws("export", "nemo", exported, "--force")
        assert change[1] not in (exported / name).read_text()

    def test_in_a_module_that_would_go_is_not_lost_either(self, ws, exported):
        Workspace(edit(exported, {f"{MODULES}/eva_airline/group_2x.py": ('"""\n', '"""\n# A note.\n')})).commit()
        ws.upstream("eva", {"data/airline_dataset.jsonl": list.pop, "data/airline_scenarios/2.1.1.json": None})
        ws.make()
        assert_error(ws("export", "nemo", exported, code=1), "group_2x.py", "edited by hand")

    def test_is_no_obstacle_once_a_patch_carries_it(self, ws, exported):
        Workspace(edit(exported, {GROUP: self.HELLO, POLICY: ("method.\n", "card.")})).commit()
        ws("patch", "tau2_retail", exported / DATA / "tau2_retail", "--reason", "As NeMo has it.")
        dataset = {"eva_airline_dataset.jsonl": lambda rows: rows[1]["user_goal"].update(starting_utterance="Hi.")}
        declare(ws, "eva_airline", dataset)
        ws.make()
        ws("export", "nemo", exported)
        Workspace(exported).commit()
        assert "Hi." in (exported / GROUP).read_text() and (exported / POLICY).read_text().endswith("card.\n")
        ws.upstream("eva", {"data/airline_dataset.jsonl": lambda rows: rows[1]["user_config"].update(name="Other")})
        ws.make()
        assert f"update {GROUP}" in ws("export", "nemo", exported).out

    def test_a_group_that_a_person_imports_is_no_edit(self, ws, exported):
        edit(exported, {f"{MODULES}/eva_airline/group_9x.py": b"# Mine.\n", INIT: ("2x,\n", "2x,\n    group_9x,\n")})
        Workspace(exported).commit()
        ws.upstream("eva", {"data/airline_dataset.jsonl": list.pop, "data/airline_scenarios/2.1.1.json": None})
        ws.make()
        ws("export", "nemo", exported)
        assert re.findall(r"group_\w+", (exported / INIT).read_text()) == ["group_1x", "group_9x"]

    def test_in_a_module_of_nemos_own_generator_cannot_be_seen_so_it_is_not_replaced_unasked(self, ws, exported):
        theirs = as_nemo_generated((exported / GROUP).read_text()).replace(*self.HELLO)
        Workspace(edit(exported, {GROUP: theirs.encode()})).commit()
        assert_error(ws("export", "nemo", exported, code=1), "no export wrote", GROUP)

    def test_nor_can_one_in_data_that_no_manifest_lists(self, ws, exported):
        Workspace(edit(exported, {f"{DATA}/tau2_airline/db.json": b"{}"})).commit()
        assert_error(ws("export", "nemo", exported, code=1), "no export wrote", "tau2_airline/db.json")

    def test_outside_the_classes_stays_and_is_named(self, ws, exported):
        edit(exported, {GROUP: (exported / GROUP).read_bytes() + b'EvaAirline113.eva_id = "2.1.1"\n'})
        assert "left so: scenarios/data/eva_airline/group_1x.py" in ws("export", "nemo", exported, "--check").err


class TestAnExportOfSomeDomains:
    def test_does_not_hide_an_edit_of_another(self, ws, exported):
        Workspace(edit(exported, {POLICY: ("Refund", "Repay")})).commit()
        assert_error(ws("export", "nemo", exported, "eva_airline", code=1), "tau2_retail is patched or edited")

    def test_does_not_hide_a_patch_of_another(self, ws, sample, nemo):
        declare(ws, "tau2_retail", {"policy.md": ("Refund", "Repay")})
        ws.make("tau2_retail")
        ws("export", "nemo", nemo)
        assert_error(sample("export", "nemo", nemo, "eva_airline", code=1), "tau2_retail is patched or edited")

    def test_says_what_it_no_longer_covers_and_keeps_the_licence_of_that(self, ws, exported):
        ws.upstream("eva", NEW_GOAL)
        ws.make()
        told = ws("export", "nemo", exported, "tau2_retail").err
        assert "left out eva_airline, since it was not named; the manifest no longer covers" in told
        assert (exported / DATA / "provenance/licenses/eva.md").is_file()
        told = partly_proven(exported / DATA, "--sources", ws.sources, "--strict", code=1)
        assert "does not cover the files of eva_airline here" in told.summary


class TestWhatItSays:
    def test_the_domains_that_it_leaves_out(self, ws, nemo):
        told = ws("export", "nemo", nemo, "tau2_retail", "tau2_airline", "tau2_telecom", "--json")
        assert "left out eva_itsm, eva_medical_hr, since NeMo has no such domain" in told.err
        assert told.json["left_out"]["eva_airline"] == "it was not named"

    def test_that_upstreams_scoring_code_changed(self, ws, exported):
        code = "src/eva/utils/hash_utils.py"
        ws.upstream("eva", {code: b"changed = True\n"})
        ws.make()
        printed = ws("export", "nemo", exported, "--dry-run").out
        assert "It is not known whether old scores compare: upstream's scoring code changed" in printed
        assert ws("export", "nemo", exported, "--json").json["scores"]["upstream_code"]["eva_airline"]["files"] == [
            "configs/prompts/simulation.yaml",
            code,
        ]

    def test_that_it_cannot_compare_that_code_with_no_manifest(self, ws, exported):
        (exported / DATA / "manifest.json").unlink()
        assert "not known whether old scores" in ws("export", "nemo", exported, "--dry-run").out

    def test_the_lines_of_nemos_own_files_that_name_an_old_pin(self, ws, exported):
        tau2 = ws.params["sources"]["tau2"]
        Workspace(edit(exported, {f"{DATA}/README.md": f"# Data\n\nFrom {tau2['commit']}.\n".encode()})).commit()
        assert ws("export", "nemo", exported, "--json").json["old_pins"] == []
        ws.upstream("tau2", {f"{TAU2}/retail/policy.md": b"New.\n"})
        ws.make()
        told = ws("export", "nemo", exported, "--json")
        assert tau2["commit"][:7] in told.json["old_pins"]
        search = re.search("`(git grep .*)`", told.err)[1]
        assert f"{DATA}/README.md:3:" in Workspace(exported).run("sh", "-c", search).out


class TestTheCreditOfAModule:
    def move_the_pins(self, ws):
        old = [source["commit"] for name, source in ws.params["sources"].items() if name in ("eva", "tau2")]
        for source in ("eva", "tau2"):
            ws.upstream(source, {"README.md": b"New."})
        ws.make()
        return old

    def test_it_follows_the_pin_and_an_edit_stays_an_edit(self, ws, exported):
        (exported / INIT).write_text((exported / INIT).read_text() + "# Mine.\n")
        old = self.move_the_pins(ws)
        assert "edited by hand" in ws("export", "nemo", exported).err
        modules = b"".join(snapshot(exported / MODULES).values()).decode()
        assert not any(commit in modules for commit in old) and (exported / INIT).read_text().endswith("# Mine.\n")
        assert ws.params["sources"]["eva"]["commit"] in (exported / INIT).read_text()
        ws.upstream("eva", NEW_GOAL)
        ws.make()
        assert f"update {GROUP}" in ws("export", "nemo", exported).out

    def test_nemos_own_credit_of_a_tag_stays_while_that_is_the_pin(self, ws, exported):
        path = exported / MODULES / "tau2_retail/group_0x.py"
        credit = "# Adapted from https://sample.invalid/tau2/tree/v1\n"
        path.write_text(as_nemo_generated(path.read_text()).replace("NeMo's.\n", f"NeMo's.\n{credit}"))
        before = path.read_text()
        assert ws("export", "nemo", exported).out == "up to date\n"
        self.move_the_pins(ws)
        ws("export", "nemo", exported)
        assert path.read_text() == before.replace("tree/v1", f"tree/{ws.params['sources']['tau2']['commit']} (MIT)")


def test_a_patch_of_what_nemo_never_reads_moves_no_score_there(ws, exported):
    declare(ws, "tau2_retail", {"user_simulator/simulation_guidelines_voice.md": ("phone", "ring")})
    ws.make()
    assert ws("export", "nemo", exported, "--json").json["scores"]["scores_compare"] is True


class TestVerifyFindsTheExport:
    def wheel_of(self, nemo, name="nemo_voice_agent-0.1.0-py3-none-any.whl", more=()):
        with zipfile.ZipFile(nemo.parent / name, "w") as wheel:
            for member, data in (snapshot(nemo) | dict(more)).items():
                if member.endswith((".py", ".json", ".jsonl", ".md", ".yaml")):
                    wheel.writestr(zipfile.ZipInfo(member), data)
        return nemo.parent / name

    def test_in_a_checkout_or_a_wheel(self, ws, exported):
        for path in (exported, self.wheel_of(exported)):
            told = benchpin("verify", path, "--sources", ws.sources, "--strict", "--expect", digest_of(ws)).out
            assert "\nOK\n" in told and "none of NeMo's code" in told
        (exported / POLICY).write_text("Refund anything.")
        for path in (exported, self.wheel_of(exported)):
            assert "FAIL tau2_retail/policy.md" in benchpin("verify", path, "--expect", digest_of(ws), code=1).out

    def test_a_wheel_may_not_shadow_it_or_pass_for_the_release(self, ws, exported):
        shadowing = self.wheel_of(exported, more={f"nemo_voice_agent-0.1.0.data/purelib/{POLICY}": b"x"})
        assert_error(benchpin("verify", shadowing, "--expect", digest_of(ws), code=1), "over the export")
        renamed = self.wheel_of(exported, ws.wheel.name)
        assert "name of another release" in benchpin("verify", renamed, "--expect", digest_of(ws), code=1).out

    def test_or_says_that_there_is_none(self, nemo):
        for path in (nemo, self.wheel_of(nemo)):
            assert_error(benchpin("verify", path, code=1), "holds no export", "export nemo")
