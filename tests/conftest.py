import compileall
import gc
import os
import shutil
import sys
from unittest.mock import patch

import pytest
from hypothesis import settings
from playwright.sync_api import sync_playwright

from harness import ROOT, missing, workspace
from screengauge.errors import AgentError, GodotError
from screengauge.godot.editor import find_engine
from screengauge_reference.settings import ReferenceSettings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=150, database=None)
settings.load_profile("seeded")

CHROMIUM_OPTIONS = [
    "--disable-gpu",
    # Each window would otherwise render its own toolbar as a web page, at five times the cost of our page.
    "--disable-features=InitialWebUI,PreloadTopChromeWebUI,WebUIOmniboxPopup,WebUIOmniboxAimPopup,"
    # The option replaces Playwright's own list, so what matters here of that list is repeated.
    "AimEnabled,AvoidUnnecessaryBeforeUnloadCheckSync,DestroyProfileOnBrowserClose,HttpsUpgrades,LensOverlay,"
    "MediaRouter,NetworkTimeServiceQuerying,OptimizationHints,PaintHolding",
]


def pytest_addoption(parser):
    parser.addoption(
        "--thorough",
        action="store_true",
        help="Also run the tests that are marked nightly, spawn every worker, and give polars every core.",
    )


def pytest_configure(config):
    if not config.getoption("thorough"):
        import polars as pl

        # On tables this small, its threads only wake each other. Commands and workers keep the default.
        with patch.dict(os.environ, POLARS_MAX_THREADS="1"):
            pl.LazyFrame({"a": [1]}).sum().collect()
    # Compile the source once. With PYTHONDONTWRITEBYTECODE set, every process would do it again.
    if not hasattr(config, "workerinput"):
        for folder in ("engine", "kernels", "tests/support"):
            compileall.compile_dir(ROOT / folder, quiet=2)


@pytest.hookimpl(tryfirst=True)
def pytest_runtestloop(session):
    """Compile the kernels while the test processes collect, so that they do not all do it at once."""
    if session.config.pluginmanager.has_plugin("dsession"):
        from screengauge_kernels.warmup import compile_kernels

        compile_kernels()


def pytest_collection_modifyitems(config, items):
    """Leave out the nightly tests, unless they were asked for."""
    if not config.getoption("thorough") and "nightly" not in config.getoption("markexpr"):
        config.hook.pytest_deselected(items=[item for item in items if item.get_closest_marker("nightly")])
        items[:] = [item for item in items if not item.get_closest_marker("nightly")]


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    """Fork the workers of a test and of its fixtures, whatever their scope."""
    if (
        sys.platform != "linux"
        or item.config.getoption("thorough")
        or item.get_closest_marker("spawned_workers")
    ):
        return (yield)
    from forked_workers import workers_forked

    with workers_forked():
        return (yield)


def pytest_collection_finish():
    gc.freeze()  # Or every full collection would walk all the libraries and tests.


@pytest.fixture(scope="session", autouse=True)
def _no_shared_cache(tmp_path_factory):
    os.environ["SCREENGAUGE_CACHE"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(autouse=True)
def cache(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("cache")
    monkeypatch.setenv("SCREENGAUGE_CACHE", str(folder))
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    return folder


@pytest.fixture
def one_look(monkeypatch):
    """A latency run would take four times the processes to settle a verdict that the test does not read."""
    monkeypatch.setattr("screengauge.suites.latency.measure.LOOKS", (1,))


@pytest.fixture(scope="session")
def spec():
    try:
        return ReferenceSettings(text_weights="rapidocr").prepare(lambda message: None)
    except AgentError as error:
        missing(str(error))


@pytest.fixture(scope="session")
def pp_ocr():
    """PP-OCR's detector and recogniser, to stand for a user's own files."""
    return (
        ReferenceSettings(text_weights="rapidocr", text_models="pp-ocr")
        .prepare(print, grounds=False)
        .perception
    )


@pytest.fixture(scope="session")
def agent(spec, tmp_path_factory):
    return spec.build(workspace(tmp_path_factory.mktemp("agent")))


@pytest.fixture(scope="session")
def agent_file(spec):
    return ROOT / "ci" / "reference.toml"


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium")):
        missing("chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=CHROMIUM_OPTIONS)


@pytest.fixture(scope="session")
def godot():
    unpacked = ROOT / ".tools" / "godot" / "bin" / "godot"
    try:
        return find_engine(unpacked if unpacked.exists() else None)
    except GodotError as error:
        missing(f"{error}; ci/get_godot.sh fetches it")
