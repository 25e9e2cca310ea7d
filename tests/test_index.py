"""Releases are served as a package index on loopback, installed by real pip and uv, and withdrawn."""

import hashlib
import os
import re
import shutil
import sys
import threading
import zipfile
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest
from benchpin.release.model import open_release
from support.keys import write_keys
from support.manual import blocks
from support.pages import serious_faults
from support.patching import declare, put
from support.released import FORMAT_1, FORMAT_2, FORMAT_3, released_workspace
from support.upkeep import Quiz
from support.workspace import assert_error, benchpin, run, snapshot

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("index")]

REASON = 'Task b is "wrong" <script>&amp; so is é.'
WHEEL = "eval_fixtures-{}-py3-none-any.whl"
MANUALS_URL = "https://fixtures.example.org/"


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@contextmanager
def served(folder):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(QuietHandler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


@pytest.fixture(scope="module")
def history(first_release, tmp_path_factory):
    """1.0.0 is signed after its release, and 1.1.0 before. 2.0.0 is withdrawn. A fresh clone exports the index."""
    ws = first_release.copy_to(tmp_path_factory.mktemp("history"))
    ws.key = write_keys(ws.home / "key.pem")
    ws("sign", "--key", ws.home / "key.pem")
    ws.up.answers("v1.1.0", c="6")
    ws("bump", "quiz")
    ws("sign", "--key", ws.home / "key.pem")
    ws.commit()
    ws("release")
    declare(ws, "quiz", {"t.jsonl": put("1/expected", "7")})
    ws("bump")
    ws.commit()
    ws("release")
    ws("withdraw", "v2.0.0", "--reason", REASON)
    run("git", "clone", "--quiet", ws.root, ws.home / "clone")
    ws.exported = Quiz(ws.home / "clone", ws.home)("export", "index", ws.home / "site", "--json").json["versions"]
    return ws


@pytest.fixture(scope="module")
def url(history):
    with served(history.home / "site") as address:
        yield address


@pytest.fixture(scope="module")
def strangers_url(tmp_path_factory):
    """It stands in for PyPI, where a stranger has taken the name."""
    folder = tmp_path_factory.mktemp("stranger") / "eval-fixtures"
    folder.mkdir()
    with zipfile.ZipFile(folder / WHEEL.format("1.9.0"), "w") as wheel:
        files = {"METADATA": "Metadata-Version: 2.1\nName: eval-fixtures\nVersion: 1.9.0\n", "RECORD": ""}
        files["WHEEL"] = "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
        for name, text in files.items():
            wheel.writestr(f"eval_fixtures-1.9.0.dist-info/{name}", text)
    with served(folder.parent) as address:
        yield address


@pytest.fixture(scope="module")
def pip(tmp_path_factory):
    home = tmp_path_factory.mktemp("pip")
    run(sys.executable, "-m", "venv", home)
    return home / "bin/pip"


@pytest.fixture
def installers(monkeypatch, strangers_url):
    """Their default index is the stranger's, and they read no settings of this machine."""
    for name in [name for name in os.environ if name.startswith(("PIP_", "UV_"))]:
        monkeypatch.delenv(name)
    settings = {"PIP_CONFIG_FILE": os.devnull, "PIP_INDEX_URL": strangers_url, "PIP_DISABLE_PIP_VERSION_CHECK": "1"}
    settings |= {"PIP_NO_CACHE_DIR": "1", "UV_NO_CACHE": "1", "UV_INDEX_URL": strangers_url}
    for name, value in (settings | {"UV_PYTHON_DOWNLOADS": "never"}).items():
        monkeypatch.setenv(name, value)


def installed_in(environment):
    script = "import importlib.metadata as m; print(m.version('eval-fixtures'))"
    return run(environment / "bin/python", "-Ic", script).out.strip()


@pytest.fixture(params=["pip", "uv"])
def install(request, pip, installers, tmp_path, monkeypatch):
    """Installs into a clean environment, and returns the version and what was printed."""
    monkeypatch.chdir(tmp_path)
    python = tmp_path / "env/bin/python"

    def run_it(*arguments, code=0):
        run(sys.executable, "-m", "venv", "--clear", "--without-pip", tmp_path / "env")
        uv = ["uv", "pip", "install", "--no-config", "--python", python]
        command = uv if request.param == "uv" else [pip, "--python", python, "install"]
        outcome = run(*command, *arguments, code=code)
        return installed_in(tmp_path / "env") if outcome.code == 0 else None, outcome.out + outcome.err

    return run_it


def test_the_newest_that_stands_is_the_default_and_a_withdrawn_one_must_be_named(install, url, tmp_path):
    assert install("--index-url", url, "eval-fixtures")[0] == "1.1.0"
    assert "quiz__c" in run(tmp_path / "env/bin/python", "-Im", "eval_fixtures", "list", "quiz").out
    assert install("--index-url", url, "eval-fixtures>=2", code=None)[0] is None
    version, printed = install("--index-url", url, "eval-fixtures==2.0.0")
    assert version == "2.0.0" and REASON in printed


def test_the_pages_lines_and_the_manuals_install_only_our_wheel(install, history, url, tmp_path):
    assert install("eval-fixtures")[0] == "1.9.0"
    [hashed] = re.findall(r"<code>(eval-fixtures==1.0.0 .*?)</code>", (history.home / "site/index.html").read_text())
    right, wrong = (history.exported[version]["wheel_sha256"] for version in ("1.0.0", "1.1.0"))
    direct = blocks("docs/how-to/publish-for-pip.md", "text")[0].replace(MANUALS_URL, url).replace("HASH", right)
    for line, options in [(hashed, ["--require-hashes", "--index-url", url]), (direct, [])]:
        for digest, version in [(right, "1.0.0"), (wrong, None)]:
            (tmp_path / "requirements.txt").write_text(line.replace(right, digest))
            assert install("-r", "requirements.txt", *options, code=None)[0] == version
    [command] = blocks("docs/how-to/publish-for-pip.md", "console")
    assert install(*command.replace(MANUALS_URL, url).replace('"', "").split()[3:])[0] == "1.1.0"


def test_the_manuals_project_for_uv_takes_only_our_wheel(installers, history, url, tmp_path):
    (tmp_path / "pyproject.toml").write_text(blocks("docs/reference/exports.md", "toml")[0].replace(MANUALS_URL, url))
    run("uv", "sync", "--python", sys.executable, cwd=tmp_path, env={"VIRTUAL_ENV": ""})
    assert installed_in(tmp_path / ".venv") == "1.1.0"
    assert history.exported["1.1.0"]["wheel_sha256"] in (tmp_path / "uv.lock").read_text()


@pytest.mark.parametrize("version", ["1.0.0", "1.1.0"])
def test_a_download_is_proven_with_its_signature(history, version, tmp_path):
    for name in history.exported[version]["files"]:
        shutil.copy(history.home / "site/eval-fixtures" / name, tmp_path)
    for name in (WHEEL.format(version), f"eval-fixtures-{version}.tar.gz"):
        benchpin("verify", "--strict", tmp_path / name, "--expect", history.exported[version]["digest"], *history.key)


def test_the_front_page_is_the_changelog(history, url, visit):
    page = visit(SimpleNamespace(as_uri=lambda: url), viewport={"width": 360, "height": 700})
    withdrawn, newest, first = page.locator("section").all_inner_texts()
    assert (
        f"Withdrawn. {REASON}" in withdrawn and "scores no longer compare" in withdrawn and "sha256" not in withdrawn
    )
    assert (
        "Since 1.0.0: minor" in newest and "quiz\tscores compare\t1 added" in newest and "The first release" in first
    )
    facts = history.exported["1.1.0"]
    assert f"eval-fixtures @ {url}eval-fixtures/{WHEEL.format('1.1.0')}#sha256={facts['wheel_sha256']}" in newest
    assert f"manifest-sha256: {facts['digest']}" in history.message_of("1.1.0") and facts["digest"] in newest
    assert all(page.request.get(url + link.get_attribute("href")).ok for link in page.locator("a").all())
    assert page.evaluate("document.documentElement.scrollWidth") <= 360 and serious_faults(page) == []


@pytest.fixture
def ws(history, tmp_path):
    return history.copy_to(tmp_path)


def lose(ws, name, content=None):
    right = (ws.home / "site/eval-fixtures" / name).read_bytes()
    for path in (*ws.home.glob("store/files/md5/*/*"), *ws.root.glob(".dvc/cache/files/md5/*/*")):
        if path.read_bytes() == right:
            path.unlink()
            if content:
                path.write_bytes(content)


@pytest.mark.parametrize("content", [None, b"Damaged."])
def test_a_release_that_storage_has_lost_stops_a_new_index_until_it_is_withdrawn(ws, content):
    before = snapshot(ws.home / "site")
    lose(ws, "eval-fixtures-1.0.0.sources.zip", content)
    ws("export", "index", "../site")
    assert snapshot(ws.home / "site") == before
    assert_error(ws("export", "index", "../new", code=1), "eval-fixtures@v1.0.0", "sources.zip", "withdraw 1.0.0")
    assert not (ws.home / "new").exists()
    ws("withdraw", "1.0.0", "--reason", "Lost.")
    versions = ws("export", "index", "../new", "--json").json["versions"]
    assert versions["1.0.0"]["files"] == [] and versions["1.1.0"]["since"] is None


def test_a_file_that_is_not_the_tags_is_refused(ws):
    forged = re.sub("[0-9a-f]{64}", "0" * 64, ws.message_of("1.1.0"))
    ws.git(
        "tag", "--force", "--annotate", "--message", forged, "eval-fixtures@v1.1.0", "eval-fixtures@v1.1.0^{commit}"
    )
    assert_error(ws("export", "index", "../new", code=1), "eval-fixtures@v1.1.0", "another digest")


def test_a_clone_that_lacks_tags_neither_unlists_a_release_nor_brings_one_back(ws):
    clone = Quiz(ws.home / "clone", ws.home)
    before = snapshot(ws.home / "site")
    clone.git("tag", "--delete", *clone.git("tag", "--list", "*!").split())
    assert_error(clone("export", "index", "../site", code=1), "v2.0.0!", "git fetch --tags")
    ws.git("tag", "--delete", "eval-fixtures@v1.1.0")
    assert_error(ws("export", "index", "../site", code=1), WHEEL.format("1.1.0"), "no tag here")
    assert snapshot(ws.home / "site") == before


def test_a_page_of_the_users_is_not_replaced(ws):
    (ws.home / "mine").mkdir()
    (ws.home / "mine/index.html").write_text("Mine.")
    assert_error(ws("export", "index", "../mine", code=1), "index.html")
    assert snapshot(ws.home / "mine") == {"index.html": b"Mine."}


def test_dist_holds_one_version_and_no_signature_is_lost(ws):
    mine = ws.dist / "harness-1.0.0-py3-none-any.whl"
    mine.write_text("Mine.")
    assert {re.search(r"\d+\.\d+\.\d+", path.name)[0] for path in ws.dist.glob("eval*")} == {"2.0.0"}
    ws.git("switch", "--detach", "eval-fixtures@v1.0.0")
    ws("release")
    assert {re.search(r"\d+\.\d+\.\d+", path.name)[0] for path in ws.dist.glob("eval*")} == {"1.0.0"}
    ws("verify", ws.wheel, "--key", ws.home / "key.pub")
    ws.set("name", "other")
    ws("upgrade")
    ws.repro()
    assert not list(ws.dist.glob("eval*")) and mine.exists()


@pytest.mark.parametrize("earlier", [FORMAT_1, FORMAT_2, FORMAT_3], ids=lambda folder: folder.name)
def test_a_release_of_an_earlier_benchpin_is_served(earlier, tmp_path):
    old = released_workspace(earlier, tmp_path / "ws")
    old.run("dvc", "remote", "add", "--default", "--force", "store", tmp_path / "store")
    old.commit()
    for path in old.dist.iterdir():
        md5 = hashlib.md5(path.read_bytes()).hexdigest()
        (tmp_path / "store/files/md5" / md5[:2]).mkdir(parents=True, exist_ok=True)
        shutil.copy(path, tmp_path / "store/files/md5" / md5[:2] / md5[2:])
    message = f"eval-fixtures 1.0.0\n\nmanifest-sha256: {open_release(old.tarball).digest}"
    old.run("git", "tag", "--annotate", "--message", message, "eval-fixtures@v1.0.0")
    old("export", "index", tmp_path / "site")
    assert (tmp_path / "site/eval-fixtures" / old.wheel.name).read_bytes() == old.wheel.read_bytes()
