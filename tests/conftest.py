import gc
import os
import shutil
import sys
import sysconfig
from contextlib import nullcontext
from functools import partial
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from support import fork_server
from support.adding import Adding
from support.nemo import make_nemo
from support.servers import Server
from support.upkeep import Quiz
from support.workspace import OwnBenchmark, Workspace, real_workspace

MIRROR = os.environ.get("BENCHPIN_MIRROR")

settings.register_profile(
    "quick", deadline=None, derandomize=True, max_examples=40, suppress_health_check=list(HealthCheck)
)
settings.register_profile("fuzz", settings.get_profile("quick"), derandomize=False, max_examples=2000)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))


def pytest_addoption(parser):
    parser.addoption("--slow", action="store_true", help="run the slow tests too")


def pytest_collection_modifyitems(config, items):
    for item in items:
        if (item.get_closest_marker("slow") or "mirror" in item.fixturenames) and not config.getoption("--slow"):
            item.add_marker(pytest.mark.skip(reason="it is slow; pass --slow"))


@pytest.fixture(scope="session", autouse=True)
def environment(tmp_path_factory):
    """Nothing of the user's is read or written, and no mirror or hub is in play unless a test sets one."""
    home = tmp_path_factory.mktemp("home")
    (home / "gitconfig").write_text("[user]\nname = tests\nemail = tests@sample.invalid\n")
    with pytest.MonkeyPatch.context() as patch:
        ours = ("BENCHPIN_MIRROR", "BENCHPIN_TIMEOUT", "BENCHPIN_PATIENCE", "BENCHPIN_REPRO_SCRIPT")
        for name in (*ours, "EVAL_DATA_ROOT", "HF_TOKEN", "HF_ENDPOINT"):
            patch.delenv(name, raising=False)
        for name, value in {
            "BENCHPIN_CACHE": home / "cache",
            "DVC_SITE_CACHE_DIR": home / "dvc",
            "DVC_NO_ANALYTICS": 1,
            "HF_HOME": home / "hf",
            "HF_HUB_DISABLE_TELEMETRY": 1,
            "GIT_CONFIG_GLOBAL": home / "gitconfig",
            "NO_PROXY": "127.0.0.1,localhost",
            "PATH": sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"],
        }.items():
            patch.setenv(name, str(value))
        # A command freezes its garbage, as its process is about to end. Ours goes on, so it freezes only the imports.
        gc.freeze()
        patch.setattr(gc, "freeze", lambda: None)
        with fork_server.running(patch) if sys.platform == "linux" else nullcontext():
            yield


@pytest.fixture(autouse=True)
def no_earlier_extensions():
    """`monkeypatch` restores an old `sys.path`, and so brings back a folder that benchpin had taken off it."""
    sys.path[:] = [entry for entry in sys.path if Path(entry).name != "extensions"]


@pytest.fixture(autouse=True)
def no_earlier_plugins(tmp_path_factory):
    """A test's folder is deleted once it has passed, so a plugin that it imported must not serve the next."""
    before = set(sys.modules)
    yield
    for name in sys.modules.keys() - before:
        file = Path(getattr(sys.modules[name], "__dict__", {}).get("__file__") or "")
        if file.is_relative_to(tmp_path_factory.getbasetemp()) and "extensions" not in file.parts:
            del sys.modules[name]


@pytest.fixture(scope="session")
def mirror():
    if not MIRROR:
        pytest.skip("the tests on the real data need BENCHPIN_MIRROR")
    return MIRROR


@pytest.fixture(scope="session")
def sample(tmp_path_factory, environment):
    """The sample, built to the end. Tests only read it."""
    workspace = Workspace.create(tmp_path_factory.mktemp("sample") / "ws", "--sample")
    workspace.make()
    return workspace


@pytest.fixture(scope="session")
def real(mirror, tmp_path_factory, environment):
    """The six default domains, built by DVC. Tests only read it."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BENCHPIN_MIRROR", mirror)
        workspace = real_workspace(tmp_path_factory.mktemp("real") / "ws")
        workspace.stages = workspace.repro()
    return workspace


@pytest.fixture
def outcomes():
    """A fuzz test adds what became of each input. One that had only a single outcome has shown nothing."""
    seen = set()
    yield seen
    assert seen == {"taken", "refused"}


@pytest.fixture
def the_samples_data(sample, monkeypatch):
    monkeypatch.setenv("EVAL_DATA_ROOT", str(sample.fixtures))


@pytest.fixture
def through_the_mirror(mirror, monkeypatch):
    monkeypatch.setenv("BENCHPIN_MIRROR", mirror)


@pytest.fixture
def own(tmp_path, monkeypatch):
    """Makes a workspace with one generic domain `d`, over a repository of the test's own files."""
    monkeypatch.setenv("EVAL_DATA_ROOT", str(tmp_path / "ws/data/fixtures"))
    return partial(OwnBenchmark, tmp_path)


@pytest.fixture
def empty(tmp_path, monkeypatch):
    monkeypatch.setenv("EVAL_DATA_ROOT", str(tmp_path / "ws/data/fixtures"))
    return Workspace.create(tmp_path / "ws", "--empty")


@pytest.fixture
def add(empty, tmp_path):
    """Runs `benchpin add` in the workspace `empty`, on a repository of these files and an MIT licence."""
    return Adding(empty, tmp_path / "up")


@pytest.fixture
def ws(sample, tmp_path):
    """A copy of the built sample, to change at will."""
    return Workspace(shutil.copytree(sample.root, tmp_path / "ws"))


@pytest.fixture
def nemo(tmp_path):
    return make_nemo(tmp_path / "nemo")


@pytest.fixture
def cold(tmp_path, monkeypatch):
    monkeypatch.setenv("BENCHPIN_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def server(ws, cold, monkeypatch):
    """Serves the workspace's upstreams on loopback, as git and as a hub, and points its sources there."""
    monkeypatch.setenv("BENCHPIN_TIMEOUT", "4")
    monkeypatch.setenv("BENCHPIN_PATIENCE", "1.5")
    with Server(ws.root / "sample-upstream/sample.invalid") as running:
        changes = {}
        for name, source in ws.params["sources"].items():
            changes[f"sources.{name}.url"] = source["url"].replace("https://sample.invalid", running.url)
            changes[f"sources.{name}.checkout"] = None
        ws.set_all(changes)
        yield running


@pytest.fixture(scope="session")
def program():
    """Finds a program that only some tests need. Where BENCHPIN_TEST_ALL is set, a missing one is a failure."""

    def find(name):
        path = shutil.which(name)
        if path is None:
            (pytest.fail if os.environ.get("BENCHPIN_TEST_ALL") else pytest.skip)(f"{name} is not on PATH")
        return path

    return find


@pytest.fixture(scope="module")
def browser(program):
    """It ends with the module, since Playwright's event loop leaves no room for Inspect AI's."""
    from playwright.sync_api import sync_playwright

    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
    chromium = program("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=quiet)


@pytest.fixture
def visit(browser):
    """Opens a page, at an address such as `#search=x`, in headless Chromium. It may load and log nothing else."""
    trouble = []

    def open_page(path, address="", **options):
        page = browser.new_page(**options)
        page.on("request", lambda request: request.url.startswith(path.as_uri()) or trouble.append(request.url))
        page.on("pageerror", trouble.append)
        page.on("console", lambda message: trouble.append(message.text))
        page.goto(path.as_uri() + address)
        return page

    yield open_page
    seen = list(trouble)
    for context in browser.contexts:
        context.close()
    assert seen == []


@pytest.fixture(scope="session")
def unbuilt_quiz(tmp_path_factory, environment):
    return Quiz.start(tmp_path_factory.mktemp("quiz"))


@pytest.fixture(scope="session")
def first_release(unbuilt_quiz, tmp_path_factory):
    workspace = unbuilt_quiz.copy_to(tmp_path_factory.mktemp("quiz"))
    workspace.build_and_commit()
    workspace("release")
    return workspace


@pytest.fixture
def released(first_release, tmp_path):
    """A small workspace that has released 1.0.0, with its upstream and its DVC remote, to change at will."""
    return first_release.copy_to(tmp_path)


@pytest.fixture
def quiz(unbuilt_quiz, tmp_path):
    """The same workspace, with nothing built or committed."""
    return unbuilt_quiz.copy_to(tmp_path)
