"""Whatever shape upstream's data or a recipe takes, the answer is a release or our own error."""

import json
import shutil

import pytest
from benchpin.build.domain import build_domain
from benchpin.build.plan import make_plan
from benchpin.build.pull import pull_domain
from benchpin.build.registry import Registry
from benchpin.diff.compare import compare
from benchpin.diff.summary import as_markdown
from benchpin.errors import BenchpinError
from benchpin.formats.manifest import Input
from benchpin.params import load_params, parse_params
from benchpin.readers import read_value
from benchpin.readers.json_format import write_json, write_json_lines
from benchpin.release.assemble import Candidate
from benchpin.report.render import render_report
from benchpin.stages.publish import smoke_test
from hypothesis import given
from hypothesis import strategies as st
from support.strategies import reshaped
from support.workspace import Workspace


@pytest.fixture(scope="module")
def workspace(sample, tmp_path_factory):
    ws = Workspace(shutil.copytree(sample.root, tmp_path_factory.mktemp("fuzzed") / "ws"))
    ws("add", "tau2_banking")
    ws("add", "eva_itsm", "--language", "fr-CA")
    return ws


@pytest.fixture(scope="module")
def pulls(workspace):
    params = load_params(workspace.root)
    plans = [make_plan(params, domain, Registry(workspace.root)) for domain in params.domains]
    return [(plan, *pull_domain(plan)) for plan in plans]


def to_the_end(plan, pulled, files):
    built, stored = build_domain(plan, pulled, files.__getitem__)
    candidate = Candidate(plan.params, {plan.domain: built}, stored, plan.registry)
    audit = candidate.audit
    assert [each.message for each in audit.findings if each.rule == "rule-crashed"] == []
    release = candidate.release()
    for name in (name for name in release.code if name.startswith("scenarios/")):
        compile(release.code[name], name, "exec")
    if not audit.blocks:
        smoke_test(release.data.files)
    assert b"<!doctype html>" in render_report(release, audit, plan.registry)
    return release


@given(data=st.data())
def test_fuzzed_upstream_data(pulls, outcomes, data):
    plan, pulled, files = pulls[data.draw(st.integers(0, len(pulls) - 1))]
    inputs = [(source, path) for source in pulled.inputs for path in pulled.inputs[source]]
    source, path = data.draw(st.sampled_from([each for each in inputs if not each[1].endswith((".md", ".toml"))]))
    value = data.draw(reshaped(read_value(files[path], path)))
    content = write_json_lines(value) if path.endswith(".jsonl") and isinstance(value, list) else write_json(value)
    changed = pulled.model_copy(deep=True)
    changed.inputs[source][path] = Input.pulled(path, "0" * 40, content)
    try:
        new = to_the_end(plan, changed, files | {path: content})
    except BenchpinError as error:
        assert error.file and error.fix
        outcomes.add("refused")
    else:
        outcomes.add("taken")
        assert as_markdown(compare(to_the_end(plan, pulled, files), new, plan.registry)).startswith("### Fixtures")


@given(data=st.data())
def test_fuzzed_recipes(workspace, pulls, outcomes, data):
    params = workspace.params
    domain = data.draw(st.sampled_from(sorted(params["domains"])))
    recipe = params["domains"][domain]
    # Nearly all that is reshaped fails as it is read. These reach the build.
    with_other_files = st.permutations(recipe["files"]).map(lambda files: recipe | {"files": files[1:]})
    params["domains"][domain] = data.draw(reshaped(recipe) | with_other_files)
    try:
        plan = make_plan(parse_params(json.dumps(params).encode()), domain, Registry(workspace.root))
        to_the_end(plan, *pull_domain(plan))
        outcomes.add("taken")
    except BenchpinError as error:
        assert error.file and error.fix
        outcomes.add("refused")
