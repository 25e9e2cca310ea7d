"""`export upstream`: upstream's own bytes, but for the patches."""

import gzip
import io
import json
import shutil

import pyarrow.parquet
import pytest
from support.exporting import differences_after_a_round_trip, exported_files, patch_anything
from support.patching import declare, make_despite_the_audit, put
from support.released import FORMAT_2, FORMAT_3
from support.workspace import TAU2, assert_error, benchpin, changed, snapshot, upstream_files

TELECOM = f"{TAU2}/telecom"
BANKING = f"{TAU2}/banking_knowledge"
SPARE, KEPT = "[no_signal]left_out_of_base[PERSONA:Easy]", "[no_signal]flight_mode_on[PERSONA:None]"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


def write(folder, files):
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)


def patched_export(ws, domain, edits, out, source="tau2", code=0):
    """Returns the files that differ from upstream's, or the outcome of a failure."""
    declare(ws, domain, edits)
    make_despite_the_audit(ws)
    outcome = ws("export", "upstream", source, out, code=code)
    if code:
        assert not out.exists()
        return outcome
    return {name: data for name, data in exported_files(out).items() if upstream_files(source).get(name) != data}


def test_with_no_patch_each_file_is_upstreams(sample, out):
    told = sample("export", "upstream", "tau2", out, "--json").json
    assert exported_files(out) == {name: data for name, data in upstream_files("tau2").items() if BANKING not in name}
    assert told["patched"] == [] and "an unreleased build" in told["about"]
    assert sample("export", "upstream", "tau2", out, "--json").json["changed"] == []


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 4))])
def test_a_workspace_built_from_the_export_has_the_same_tasks_and_dbs(ws, tmp_path, seed):
    ws("add", "tau2_banking")
    ws.make("tau2_banking")
    edited = patch_anything(ws, seed)
    assert edited.keys() >= {"tau2_airline/db/users.json", "tau2_telecom/db.json", "eva_itsm/10.json"}
    assert differences_after_a_round_trip(ws, tmp_path) == {}


class TestThroughEachStep:
    def test_shards(self, ws, out):
        name = f"{TAU2}/airline/db.json"
        wanted = upstream_files("tau2")[name].replace(b'"regular"', b'"gold"', 1)
        assert patched_export(ws, "tau2_airline", {"db/users.json": ('"regular"', '"gold"')}, out) == {name: wanted}

    def test_toml_keeps_its_layout_and_its_dates_and_leaves_a_null_to_the_default(self, ws, out):
        def edit(db):
            db["customers"][0].update(created_at="2024-04-02T09:30:00")
            db["customers"][0]["address"].update(city="Mast")
            db["lines"][0].update(contract_end_date=None, roaming_enabled=True)

        wanted = upstream_files("tau2")[f"{TELECOM}/db.toml"].replace(b"2024-03-01", b"2024-04-02")
        wanted = wanted.replace(b"Relay", b"Mast").replace(
            b"contract_end_date = 2027-03-01", b"roaming_enabled = true"
        )
        assert patched_export(ws, "tau2_telecom", {"db.json": edit}, out) == {f"{TELECOM}/db.toml": wanted}

    def test_a_null_that_is_not_the_default_is_refused_by_name(self, ws, out):
        edit = {"user_db.json": put("device/active_apn_settings/mmsc_url", None)}
        outcome = patched_export(ws, "tau2_telecom", edit, out, code=2)
        assert_error(outcome, "patches/tau2_telecom/user_db", "/mmsc_url", "TOML has no null")
        ws("export", "upstream", "tau2", out, "tau2_airline")
        assert not (out / TELECOM).exists()

    def test_a_kept_split_goes_back_among_the_other_tasks(self, ws, out):
        name = f"{TELECOM}/tasks.json"
        wanted = changed(name, upstream_files("tau2")[name], lambda tasks: tasks[2]["description"].update(purpose="x"))
        edit = {"tasks.json": lambda tasks: tasks[1]["description"].update(purpose="x")}
        assert patched_export(ws, "tau2_telecom", edit, out) == {name: wanted}

    def test_a_removed_task_must_leave_every_split(self, ws, out):
        def without_it(*splits):
            return lambda all_splits: [all_splits[name].remove(KEPT) for name in splits]

        edits = {"tasks.json": list.pop, "split_tasks.json": without_it("base", "train")}
        assert_error(patched_export(ws, "tau2_telecom", edits, out, code=2), "split_tasks.json, full", KEPT, "3 tasks")
        shutil.rmtree(ws.root / "patches/tau2_telecom")
        ws.make()
        files = patched_export(
            ws, "tau2_telecom", edits | {"split_tasks.json": without_it("base", "train", "full")}, out
        )
        assert [task["id"] for task in json.loads(files[f"{TELECOM}/tasks.json"])][1:] == [SPARE]

    def test_collected_records_go_back_into_a_file_each(self, ws, out):
        def replace_one(new_id):
            return {"tasks.json": lambda tasks: tasks.append(tasks.pop() | {"id": new_id})}

        ws("add", "tau2_banking")
        ws.make()
        write(out, upstream_files("tau2"))
        [(name, data)] = patched_export(ws, "tau2_banking", replace_one("task_003"), out).items()
        assert (name, json.loads(data)["id"]) == (f"{BANKING}/tasks/task_003.json", "task_003")
        assert sorted(snapshot(out / BANKING / "tasks")) == ["task_001.json", "task_003.json"]
        shutil.rmtree(ws.root / "patches/tau2_banking")
        ws.make()
        ws("export", "upstream", "tau2", out)
        assert exported_files(out) == upstream_files("tau2")
        assert_error(patched_export(ws, "tau2_banking", replace_one("x"), out.parent / "2", code=2), "pass over x")

    def test_trimmed_lines_keep_their_ends(self, ws, out):
        name = "configs/agents/airline_agent.yaml"
        files = patched_export(ws, "eva_airline", {"airline_agent.yaml": ("Then settle", "Settle")}, out, "eva")
        assert files == {name: upstream_files("eva")[name].replace(b"Then settle", b"Settle")}

    def test_a_resolved_language_is_refused_by_name(self, ws, out):
        ws("add", "eva_airline", "--language", "ko")
        ws.make()
        outcome = patched_export(ws, "eva_airline_ko", {"1.1.2.json": ("0.3", "0.5")}, out, "eva_multilingual", code=2)
        assert_error(outcome, "patches/eva_airline_ko/1.1.2", "eva-language")

    @pytest.mark.parametrize(
        ("name", "steps", "data"),
        [
            ("t.csv", ["csv"], b'\xef\xbb\xbfid;q;a\r\n1;"two\r\nlines";x\r\n\r\n2;why;old\r\n"3";who;y'),
            ("t.csv", ["csv"], "id,q,a\n1,é,old\n2,b,c\n".encode("utf-16")),
            ("t.jsonl", [], b'\xef\xbb\xbf{"id": 1,  "q": "a", "a": 1.10}\n{"id": 2, "q": "b", "a": "old"}\n'),
            ("t.csv", ["csv"], b",id,q,a,\r0,1,b,old,\r1,2,c,d,\r"),
            ("t.csv", ["csv"], b'"id","q","a"\n"1","b","old"\n"2","c","d"\n'),
            ("t.tsv", ["csv"], b'id\tq\ta\n1\tthe "top" one\told\n2\t"Verre" is?\td\n'),
            ("t.jsonl", ["nan-to-null"], b'{"id": 1, "q": "a", "a": "old", "n": NaN}\n'),
            ("t.yaml", ["yaml"], b"# Top\n- id: 1  # One\n  q: 'a'\n  a: old\n- id: 2\n  q: b\n  a: c\n"),
            ("t.json", ["collect"], b'[\n\t{\n\t\t"id": 1,\n\t\t"q": "a",\n\t\t"a": "old"\n\t}\n]'),
        ],
    )
    def test_any_benchmarks_file_differs_only_by_its_patch(self, own, out, name, steps, data):
        ws = self.patched(own, {name: data}, {"from": name, "steps": steps})
        ws("export", "upstream", "up", out)
        encoding = "utf-16-le" if data.startswith(b"\xff\xfe") else "utf-8"
        assert exported_files(out) == {name: data.replace("old".encode(encoding), "new".encode(encoding))}

    def test_gzip(self, own, out):
        data = b'{"id": 1, "q": "a", "a": "old"}\n'
        ws = self.patched(own, {"t.jsonl.gz": gzip.compress(data)}, {"from": "t.jsonl.gz", "steps": ["gunzip"]})
        ws("export", "upstream", "up", out)
        assert gzip.decompress((out / "t.jsonl.gz").read_bytes()) == data.replace(b"old", b"new")

    def test_parquet_keeps_its_schema_and_the_numbers_of_its_labels(self, own, out):
        features = {"info": {"features": {"a": {"_type": "ClassLabel", "names": ["old", "new"]}}}}
        table = pyarrow.table(
            {"id": [1, 2], "q": ["a", "b"], "a": [0, 0]}, metadata={"huggingface": json.dumps(features)}
        )
        stream = io.BytesIO()
        pyarrow.parquet.write_table(table, stream)
        mapping = {"from": "t.parquet", "steps": ["parquet", "name-labels"]}
        self.patched(own, {"t.parquet": stream.getvalue()}, mapping)("export", "upstream", "up", out)
        written = pyarrow.parquet.ParquetFile(out / "t.parquet").read()
        assert written.to_pydict() == table.to_pydict() | {"a": [1, 0]} and written.schema.equals(table.schema, True)

    def test_a_value_that_a_table_cannot_hold_is_refused(self, own, out):
        ws = self.patched(own, {"t.csv": b"id,q,a\n1,b,old\n"}, {"from": "t.csv", "steps": ["csv"]}, ('"old"', "7"))
        assert_error(ws("export", "upstream", "up", out, code=2), "patches/d/", '/0/a would be "7", and not 7')

    def patched(self, own, files, mapping, edit=('"old"', '"new"')):
        ws = own(files, [mapping], file="*.json*", id="id", input="q", expected="a")
        make_despite_the_audit(ws)
        [name] = (path.name for path in (ws.fixtures / "d").iterdir() if path.name != "index.json")
        declare(ws, "d", {name: edit})
        make_despite_the_audit(ws)
        return ws


class TestFilesThatDomainsShare:
    EDIT = {"user_simulator/simulation_guidelines.md": ("You write", "You type")}

    def test_they_must_agree(self, ws, out):
        outcome = patched_export(ws, "tau2_airline", self.EDIT, out, code=2)
        assert_error(outcome, "simulation_guidelines.md", "patches/tau2_airline/", "tau2_retail")
        declare(ws, "tau2_retail", self.EDIT)
        assert list(patched_export(ws, "tau2_telecom", self.EDIT, out)) == [f"data/tau2/{name}" for name in self.EDIT]

    def test_a_checkout_is_not_left_to_run_its_own_copy_of_what_is_patched_in_another_source(self, ws, out, tmp_path):
        declare(ws, "eva_itsm", {"eva_itsm_dataset.jsonl": ("Hello", "Hi")})
        ws.make()
        write(out, upstream_files("eva_2"))
        assert_error(ws("export", "upstream", "eva_2", out, code=2), "patches/eva_itsm/", "benchpin route")
        assert "this export lacks patches/eva_itsm/" in ws("export", "upstream", "eva_2", tmp_path / "bare").err
        ws("route", "eva_records", "eva_2")
        ws.make()
        assert "patched data/itsm_dataset.jsonl" in ws("export", "upstream", "eva_2", out).out


class TestNobodysWorkIsLost:
    def test_in_a_checkout_only_upstreams_own_bytes_and_ours_are_replaced(self, ws, out):
        policy = f"{TAU2}/retail/policy.md"
        write(out, upstream_files("tau2") | {policy: b"Mine.", "notes.md": b"Mine too."})
        declare(ws, "tau2_airline", {"policy.md": ("Never", "Do not")})
        ws.make()
        before = snapshot(out)
        assert_error(ws("export", "upstream", "tau2", out, code=1), policy, "nothing was changed")
        assert snapshot(out) == before
        write(out, {policy: upstream_files("tau2")[policy]})
        told = ws("export", "upstream", "tau2", out, "--json").json
        assert told["changed"] == ["benchpin-export.json", f"{TAU2}/airline/policy.md"]

    def test_an_export_of_one_domain_leaves_the_others(self, ws, out):
        files = patched_export(ws, "tau2_retail", {"policy.md": ("Refund", "Repay")}, out)
        before = snapshot(out)
        assert ws("export", "upstream", "tau2", out, "tau2_airline", "--json").json["changed"] == []
        shutil.rmtree(ws.root / "patches/tau2_retail")
        ws.make()
        told = ws("export", "upstream", "tau2", out, "tau2_airline", "--json").json
        assert (told["domains"], told["left_over"]) == (["tau2_airline"], ["tau2_retail", "tau2_telecom"])
        assert snapshot(out).keys() == before.keys() and files.items() <= snapshot(out).items()
        assert ws("export", "upstream", "tau2", out, "--json").json["changed"] == ["benchpin-export.json", *files]

    def test_a_checkout_with_other_scoring_code_and_a_workspace_are_refused(self, quiz, out):
        quiz.make()
        write(out, {"score.py": b"right = 2\n"})
        commit = quiz.params["sources"]["quiz"]["commit"]
        assert_error(quiz("export", "upstream", "quiz", out, code=1), "score.py", commit)
        write(out, {"score.py": b"right = 1\r\n"})
        quiz("export", "upstream", "quiz", out)
        for folder in (".", "data/fixtures"):
            assert_error(quiz("export", "upstream", "quiz", folder, code=2), "workspace")

    def test_patched_guidelines_do_not_make_a_checkout_another_commit(self, ws, out):
        code = {f"src/tau2/user/{name}.py": b"" for name in "abc"}
        ws.keep_only("tau2_airline")
        ws.upstream("tau2", code)
        make_despite_the_audit(ws)
        write(out, upstream_files("tau2") | code)
        patched_export(ws, "tau2_airline", TestFilesThatDomainsShare.EDIT, out)
        assert ws("export", "upstream", "tau2", out, "--json").json["changed"] == []

    def test_an_edit_or_another_sources_export_takes_force(self, sample, out):
        sample("export", "upstream", "tau2", out)
        assert_error(sample("export", "upstream", "eva", out, code=1), "source tau2", "--force")
        write(out, {f"{TELECOM}/db.toml": b"# Mine"})
        assert_error(sample("export", "upstream", "tau2", out, code=1), "db.toml")
        sample("export", "upstream", "tau2", out, "--force")
        assert (out / TELECOM / "db.toml").read_bytes() == upstream_files("tau2")[f"{TELECOM}/db.toml"]

    def test_a_wrong_name_is_answered_with_the_right_ones(self, sample, out):
        assert_error(sample("export", "upstream", "tau", out, code=2), "'tau'", "tau2")
        assert_error(sample("export", "upstream", "tau2", out, "eva_airline", code=2), "eva_airline", "tau2_airline")


class TestFromARelease:
    def test_an_archive_and_its_sources_need_no_workspace(self, ws, out, tmp_path):
        files = patched_export(ws, "tau2_telecom", {"user_db.json": put("device/battery_level", 9)}, out)
        assert files == {f"{TELECOM}/user_db.toml": b"[device]\nbattery_level = 9\n"}
        wheel = shutil.copy(ws.wheel, tmp_path)
        command = ["export", "upstream", "tau2", tmp_path / "other", "--release", wheel]
        assert_error(benchpin(*command, cwd=tmp_path, code=2), ws.sources.name, "--sources")
        assert_error(benchpin(*command, "--sources", ws.sources, "--expect", "0" * 64, cwd=tmp_path, code=1), "0" * 64)
        benchpin(*command, "--sources", ws.sources, cwd=tmp_path)
        assert snapshot(tmp_path / "other") == snapshot(out)

    def test_a_version_comes_from_dvc_whatever_the_workspace_is_now(self, released, out):
        shutil.rmtree(released.root / "data")
        told = released("export", "upstream", "quiz", out, "--release", "v1.0.0").out
        assert "This is an export of the release eval-fixtures 1.0.0" in told
        assert sorted(exported_files(out)) == ["LICENSE", "t.jsonl"]

    @pytest.mark.parametrize("folder", [FORMAT_2, FORMAT_3], ids=["0.2", "0.3"])
    def test_an_earlier_release(self, out, tmp_path, folder):
        [tarball] = folder.glob("eval-fixtures-*.tar.gz")
        benchpin("export", "upstream", "tau2", out, "--release", tarball, cwd=tmp_path)
        assert (out / TELECOM / "db.toml").is_file() and (out / TAU2 / "airline/db.json").is_file()
