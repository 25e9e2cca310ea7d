"""What counts as the code of a build, and how it is named."""

import json
import sys
import zipfile

import pytest
from benchpin.build import registry
from benchpin.build.code_files import builder_digest, builder_files, package_digest
from benchpin.formats.digests import code_digest
from benchpin.sources.folder import git_tree_id
from support.later import COMMENT, later_benchpin, search_path
from support.workspace import CHECKOUT, benchpin, run

TASKS = {"t.json": [{"id": "a", "q": "Q"}]}
STEP = "\ndef read(file, context):\n    return file\n"


def test_the_version_shows_the_digest_that_a_manifest_names(sample, tmp_path):
    assert benchpin("--version").out == f"benchpin, version 0.4.0 (code {sample.manifest['builder_sha256']})\n"
    assert builder_digest() not in run("benchpin", "--version", env=later_benchpin(tmp_path, COMMENT)).out


def test_the_tree_id_is_gits(tmp_path):
    files = {"a.py": b"1", "a/b.py": b"2", "a-b": b"", "a0/é/c": b"\0"}
    for name, data in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(data)
    run("sh", "-c", "git init --quiet && git add --all", cwd=tmp_path)
    assert git_tree_id(files) == run("git", "write-tree", cwd=tmp_path).out.strip()


def test_git_stores_each_file_of_the_builder_as_a_plain_one():
    """Otherwise the tree id in a release would be that of no commit."""
    listed = run("git", "ls-files", "--stage", ".", cwd=CHECKOUT / "pipeline/benchpin", code=None)
    if listed.code:
        pytest.skip("this is no git checkout")
    assert {line.split()[0] for line in listed.out.splitlines()} == {"100644"}
    names = "\n".join(builder_files())
    assert run("git", "check-ignore", "--stdin", input=names, cwd=CHECKOUT / "pipeline/benchpin", code=1).out == ""


def test_the_archive_of_sources_carries_the_builder_and_the_extensions_but_no_secret(own):
    ws = own(TASKS, [{"from": "t.json", "steps": ["mine:read"]}], file="t.json", input="q")
    for name, text in {"mine.py": STEP.replace("\n", "\r\n"), ".env": "TOKEN=1", "signing.pem": "secret"}.items():
        ws.extension(name, text)
    ws.make()
    with zipfile.ZipFile(ws.sources) as archive:
        code = {name: archive.read(name) for name in archive.namelist() if name.startswith("build-code/")}
    assert code.pop("build-code/extensions/mine.py") == STEP.encode()
    builder = {name.removeprefix("build-code/benchpin/"): data for name, data in code.items()}
    assert (code_digest(builder), git_tree_id(builder)) == (ws.manifest["builder_sha256"], ws.manifest["builder_tree"])


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("import json, pydantic\nfrom benchpin.steps import File", []),
        ("import words", ["words"]),
        ("def later():\n    from words import WORD", ["words"]),
        ("import beside", ["words"]),
        ("from kit.deep import thing", ["kit", "words"]),
        ("import kit", ["kit"]),
        ("import importlib\ndef later():\n    importlib.import_module('words')", ["words"]),
        ("import importlib\nfound = importlib.import_module('wor' + 'ds')", ["words"]),
        ("try:\n    import not_installed\nexcept ImportError:\n    pass", []),
        ("import click", ["click"]),
    ],
)
def test_the_manifest_names_each_package_that_an_extension_imports(own, tmp_path, source, expected):
    (tmp_path / "lib/kit").mkdir(parents=True)
    library = {"words.py": "WORD = 1", "kit/__init__.py": "", "kit/deep.py": "from .inner import thing"}
    for name, text in (library | {"kit/inner.py": "from words import WORD as thing"}).items():
        (tmp_path / "lib" / name).write_text(text)
    ws = own(TASKS, [{"from": "t.json", "steps": ["mine:read"]}], file="t.json", input="q")
    ws.extension("mine.py", source + STEP)
    ws.extension("beside.py", "import words")
    ws.run("sh", "-c", "benchpin pull && benchpin build", env={"PYTHONPATH": search_path(tmp_path / "lib")})
    code = json.loads((ws.root / "data/receipts/d.json").read_bytes())["record"]["code"]
    assert [each["package"] for each in code if each["package"] != "extensions"] == expected
    assert code_digest({}) not in [each["sha256"] for each in code]


def test_a_compiled_library_is_named_by_its_version_which_is_the_same_on_every_machine():
    script = "from benchpin.build.code_files import package_digest; print(package_digest('numpy.linalg'))"
    version = run(sys.executable, "-c", "import numpy; print(numpy.__version__)").out.strip()
    assert run(sys.executable, "-c", script).out.strip() == code_digest({"numpy": version.encode()})


def test_what_a_model_imports_is_digested_once_however_many_files_it_fills(own, monkeypatch):
    upstream = {f"t/{name}.json": {"id": name, "q": "Q"} for name in "abc"}
    steps = [{"materialize": {"model": "mine:Task"}}, "collect"]
    ws = own(upstream, [{"from": "t/*.json", "to": "t.json", "steps": steps}], file="t.json", input="q")
    ws.extension("mine.py", "import click, pydantic\nclass Task(pydantic.BaseModel):\n    id: str\n    q: str\n")
    ws("pull")
    digested = []
    monkeypatch.setattr(registry, "package_digest", lambda name: digested.append(name) or package_digest(name))
    ws("build")
    assert digested == ["click"]
