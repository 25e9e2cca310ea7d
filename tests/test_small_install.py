"""What works where only the packages of the group `verify` can be imported. CI also installs just those."""

import re
import sys
import tomllib
from importlib.metadata import packages_distributions

import pyarrow
import pytest
from packaging.utils import canonicalize_name
from support.later import search_path
from support.released import FORMAT_3
from support.workspace import CHECKOUT, assert_error, benchpin, run

HIDING = """
import sys

class Hiding:
    def find_spec(self, name, path, target=None):
        if name in {hidden}:
            raise ModuleNotFoundError(f"No module named {{name!r}}", name=name)

sys.meta_path.insert(0, Hiding())
"""


@pytest.fixture
def small(tmp_path):
    installed = {"benchpin", *re.findall(r"(?m)^[\w-]+", (CHECKOUT / "requirements-verify.txt").read_text())}
    by_module = packages_distributions().items()
    hidden = {module for module, packages in by_module if installed.isdisjoint(map(canonicalize_name, packages))}
    (tmp_path / "site").mkdir()
    (tmp_path / "site/sitecustomize.py").write_text(HIDING.format(hidden=hidden - sys.stdlib_module_names))
    env = {"PYTHONPATH": search_path(tmp_path / "site")}
    return lambda *arguments, code=0: run("benchpin", *arguments, env=env, cwd=tmp_path, code=code)


def test_the_manual_names_the_packages_of_the_group():
    group = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["dependency-groups"]["verify"]
    assert f"pip install {' '.join(group)} && " in (CHECKOUT / "docs/reference/proofs.md").read_text()


def test_a_release_from_git_and_a_hub_is_proven_explained_and_compared(small, sample, tmp_path):
    assert "\nOK\n" in small("verify", "--strict", sample.wheel).out
    assert "toml" in small("explain", "tau2_telecom/db.json", "--release", sample.tarball).out
    earlier = FORMAT_3 / "eval-fixtures-1.0.0.tar.gz"
    assert "\nOK\n" in small("verify", "--strict", earlier).out
    for form in ("--json", "--html"):
        arguments = ("diff", earlier, sample.wheel, form)
        assert small(*arguments).out == benchpin(*arguments, cwd=tmp_path).out


def test_what_needs_more_says_what_to_install_and_gives_no_verdict(small, sample, add, empty, tmp_path):
    add({"t.parquet": pyarrow.Table.from_pylist([{"question": "Why?", "answer": "So."}])}, "--path", "t.parquet")
    empty.make()
    refused = small("verify", empty.tarball, code=2)
    assert_error(refused, "pip install pyarrow")
    assert refused.out == ""
    assert_error(
        small("verify", sample.tarball, "--key", sample.tarball, code=2), "pip install securesystemslib cryptography"
    )
    assert_error(small("init", "new", code=2), "pip install ruamel.yaml")
