import json
import re

import pytest
import yaml
from benchpin.errors import BenchpinError
from benchpin.params import load_params, parse_params
from benchpin.readers.schemas import validate
from benchpin.workspace.create import TEMPLATE_FILES
from benchpin.workspace.graph import GRAPH_TEMPLATE, TEMPLATE
from benchpin.workspace.yaml_edits import edited
from hypothesis import given
from support.strategies import mutations_of
from support.workspace import CHECKOUT, assert_error, benchpin, snapshot

POLICY = "- from: data/tau2/domains/retail/policy.md"


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("max_file_bytes:", "max_file_byte:", ["line 5", "unknown key 'max_file_byte'", "'max_file_bytes'?"]),
        (POLICY, POLICY.replace("from", "form"), ["domains.tau2_retail.files.1.form", "did you mean 'from'?"]),
        ("    commit:", "    comit:", ["sources.tau2", "did you mean 'commit'?"]),
        ("[trim]", "[trimm]", ["domains.eva_airline", "unknown step 'trimm'", "did you mean 'trim'?"]),
        ("{split: base}", "{spilt: base}", ["no option 'spilt'", "did you mean 'split'?"]),
        ("tau2-telecom-db", "tau2-telecom", ["unknown model", "tau2-telecom-db"]),
        ("family: tau2", "family: tau", ["unknown family", "did you mean 'tau2'?"]),
        ("source: tau2", "source: tau", ["unknown source", "did you mean 'tau2'?"]),
        ("eva_records: eva_bench", "eva_records: eva", ["routes.eva_records", "'eva_2'"]),
        ('commit: "', 'commit: "17e07b1" #', ["sources.tau2.commit", "40 hex digits", "benchpin pin"]),
        ('commit: "', f"commit: {'1' * 40} #", ["sources.tau2.commit", "number", "quotes"]),
        ('commit: "', f"commit: {'1' * 37}e56 #", ["sources.tau2.commit", "number", "quotes"]),
        ('version: "1.0.0"', "version: 1.10", ["version", "quotes"]),
        ("routes:", "version: again\nroutes:", ["line ", "duplicate key 'version'"]),
        (POLICY, POLICY + "\n        to: ../other/policy.md", ["files.1.to", "outside its domain"]),
        (POLICY, POLICY + "\n        to: /etc/policy.md", ["outside its domain"]),
        ("url: https:", "url: --upload-pack=https:", ["sources.tau2.url", "begin with '-'"]),
        ("url: https://", "url: ext::", ["sources.tau2.url", "unknown kind of URL"]),
        ("ref: v1", "ref: --all", ["sources.tau2.ref", "begin with '-'"]),
        ("The sample's one planted fault.", "2026-01-05", ["line ", "DVC reads 2026-01-05 as a date", "quotes"]),
        ("The sample's one planted fault.", "WHY IT MAY SHIP", ["accepted.tau2_retail.0.reason", "placeholder"]),
        (POLICY, POLICY + "\n        to: con.md", ["files.1.to", "Windows"]),
        ("100000", "lots", ["max_file_bytes", "not a size\nfix: write whole bytes"]),
        ("format_version: 1", "format_version: 2", ["newer", "upgrade"]),
    ],
)
def test_a_fault_is_named_with_its_place_and_fix(ws, old, new, words):
    ws.retype(old, new)
    before = snapshot(ws.root / "data")
    assert_error(ws("pull", code=2), "params.yaml", *words)
    assert snapshot(ws.root / "data") == before


def test_credentials_in_a_url_are_refused_and_not_echoed(ws):
    ws.retype("url: https://", "url: https://user:hunter2@")
    outcome = ws("pull", code=2)
    assert_error(outcome, "credential helper")
    assert "hunter2" not in outcome.err


@pytest.mark.parametrize(("typed", "cap"), [("5MB", 5e6), ("5 MiB", 5 * 2**20), ("1.5mb", 1.5e6), ("5_000_000", 5e6)])
def test_a_cap_may_have_a_unit(ws, typed, cap):
    ws.retype("100000", typed)
    assert load_params(ws.root).max_file_bytes == cap


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_params_as_people_save_them_give_the_same_release(ws, sample, encoding):
    commit = ws.params["sources"]["tau2"]["commit"]
    text = (ws.root / "params.yaml").read_text().replace(commit, commit.upper()).replace("100000", "100 kB")
    (ws.root / "params.yaml").write_bytes(text.rstrip().replace("\n", "\r\n").encode(encoding))
    ws.make()
    assert snapshot(ws.dist) == snapshot(sample.dist)


def test_the_order_of_keys_changes_no_byte(ws):
    ws.set("domains.eva_airline.aliases", {"b": "1.1.2", "a": "1.1.3"})
    ws.make("eva_airline")
    before = snapshot(ws.dist)
    (ws.root / "params.yaml").write_text(yaml.safe_dump(ws.params, sort_keys=True))
    ws.make()
    assert snapshot(ws.dist) == before


def test_outside_a_workspace_the_error_says_how_to_make_one(tmp_path):
    assert_error(benchpin("build", cwd=tmp_path, code=2), "params.yaml", "benchpin init")


def test_init_never_overwrites(ws):
    before = snapshot(ws.root)
    assert_error(benchpin("init", ws.root, code=2), "exists already")
    assert snapshot(ws.root) == before


def test_pin_changes_only_the_pin(ws):
    ws.retype("ref: v1", "ref: v1  # my note")
    before = (ws.root / "params.yaml").read_text().splitlines()
    ws.upstream("tau2", {"new.txt": b"new"})
    after = (ws.root / "params.yaml").read_text().splitlines()
    commit = ws.run("git", "-C", "sample-upstream/sample.invalid/tau2", "rev-parse", "next^{commit}").out.strip()
    different = [new for old, new in zip(before, after, strict=True) if old != new]
    assert different == ["    ref: next  # my note", f'    commit: "{commit}"']


def test_pin_takes_a_commit_follows_a_tag_id_and_repairs_a_broken_pin(ws):
    commit = ws.params["sources"]["tau2"]["commit"]
    tag_id = ws.run("git", "-C", "sample-upstream/sample.invalid/tau2", "rev-parse", "v1").out.strip()
    for typed in (commit.upper(), commit[:9]):
        ws.set("sources.tau2.commit", "short")
        assert ws("pin", "tau2", typed, "--json").json == {"source": "tau2", "ref": None, "commit": commit}
        assert "ref" not in ws.params["sources"]["tau2"]
    assert ws("pin", "tau2", tag_id, "--json").json["commit"] == commit
    ws("pull", "tau2_retail")


@pytest.mark.parametrize(
    ("arguments", "word"),
    [
        (["tau", "v1"], "'tau2'?"),
        (["tau2", "v11"], "'v1'?"),
        (["tau2", "a" * 40], "not hold"),
        (["tau2", "--", "-x"], "'-'\nfix: name a tag"),
    ],
)
def test_a_failed_pin_changes_nothing(ws, arguments, word):
    before = ws.params
    assert_error(ws("pin", *arguments, code=2), word)
    assert ws.params == before


def test_edits_reach_into_flow_style_and_empty_sections():
    text = "a: {b: 1}  # kept\nc:\n# about d\nd:\n  e: |\n    text\nf: 2"
    edits = [(("a", "x"), "1.0"), (("c", "y"), 3), (("d", "z"), 4)]
    assert (
        edited(text, edits)
        == 'a: {b: 1, x: "1.0"}  # kept\nc:\n  y: 3\n# about d\nd:\n  e: |\n    text\n  z: 4\nf: 2\n'
    )


@pytest.mark.parametrize("form", ["\r", "\r\n", "flow", "json"])
def test_pin_and_add_keep_any_form_and_every_comment(ws, form):
    path = ws.root / "params.yaml"
    text = {
        "flow": "# first\n" + yaml.safe_dump(ws.params, default_flow_style=True).replace(",\n", ",  # inside\n", 1),
        "json": json.dumps(ws.params, indent=1),
    }.get(form) or path.read_text().replace("\n", form)
    path.write_bytes(text.encode())
    ws.upstream("tau2", {"new": b"new"})
    ws("add", "tau2_banking")
    after, params = path.read_bytes().decode(), load_params(ws.root)
    assert params.sources["tau2"].ref == "next" and "tau2_banking" in params.domains
    assert re.findall("# .*", after.replace("\r", "\n")) == re.findall("# .*", text.replace("\r", "\n"))
    assert ("\n" in after, "\r" in after) == ("\n" in text, "\r" in text)


def test_utf_16_is_refused_since_dvc_cannot_read_it(ws):
    (ws.root / "params.yaml").write_text((ws.root / "params.yaml").read_text(), encoding="utf-16")
    assert_error(ws("pull", code=2), "UTF-16", "save it as UTF-8")


def test_an_anchor_stays_though_nothing_refers_to_it():
    text = "a: &first\n  k: &second [1]\n  n: &third 5\nb: 1\n"
    assert edited(text, [(("b",), 2)]) == text.replace("b: 1", "b: 2")


def test_an_edit_that_would_change_an_alias_is_refused():
    with pytest.raises(BenchpinError, match="by hand"):
        edited("a: &x\n  k: 1\nb: *x\n", [(("a", "k"), 2)])


def test_the_checkout_is_a_workspace_like_any_other():
    for name in (".dvc/config", ".dvcignore", ".gitattributes"):
        template = (TEMPLATE / TEMPLATE_FILES.get(name, name)).read_text()
        assert (CHECKOUT / name).read_text().startswith(template)
    graph = [line for line in (CHECKOUT / "dvc.yaml").read_text().splitlines() if "pipeline/benchpin" not in line]
    assert graph == GRAPH_TEMPLATE.read_text().splitlines()
    assert load_params(CHECKOUT).format_version == 1


def test_params_and_outputs_fit_the_published_schemas(sample):
    values = {"params": sample.params, "manifest": sample.manifest}
    values["proof"] = json.loads((sample.fixtures / "provenance/proofs/tau2.json").read_bytes())
    for name, value in values.items():
        schema = json.loads((CHECKOUT / f"schemas/{name}.schema.json").read_bytes())
        validate(value, schema, name, name)
        with pytest.raises(BenchpinError):
            validate(value | {"surplus": 1}, schema, name, name)


@given(mutations_of((TEMPLATE / "params.yaml").read_bytes()))
def test_fuzzed_params_load_or_give_our_error(outcomes, data):
    try:
        params = parse_params(data)
    except BenchpinError as error:
        assert error.file == "params.yaml" and error.fix
        outcomes.add("refused")
    else:
        outcomes.add("taken")
        assert all(params.sources_of(domain) for domain in params.domains)


LIST = "a:\n  # First.\n  - {k: 1}  # Beside.\n\n  # Second.\n  - k: 2\n    r: >\n      Folded.\nb: 1\n"
SECOND = {"k": 2, "r": "Folded.\n"}


@pytest.mark.parametrize(
    ("items", "expected"),
    [
        ([{"k": 1}, SECOND, {"k": 3}], LIST.replace("b: 1", "  - k: 3\nb: 1")),
        (["new", {"k": 1}, SECOND], LIST.replace("  # First", "  - new\n  # First")),
        ([{"k": 1}, {"k": 4}], LIST.replace("k: 2\n    r: >\n      Folded.", "k: 4")),
        ([SECOND], LIST.replace("- {k: 1}  # Beside.", "# Beside.")),
    ],
)
def test_an_edit_of_a_list_leaves_its_other_items_alone(items, expected):
    assert edited(LIST, [(("a",), items)]) == expected


def test_the_last_entry_of_a_section_can_go():
    assert edited("a:\n  b:\n    - 1\nc: 2\n", [(("a", "b"), None)]) == "a: {}\nc: 2\n"


def test_two_files_may_not_have_one_target(ws):
    ws.retype(POLICY, POLICY + "\n        to: tasks.json")
    ws("pull", "tau2_retail")
    assert_error(ws("build", "tau2_retail", code=2), "params.yaml", "two files have the target 'tasks.json'")
