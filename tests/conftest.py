import os
from contextlib import closing

import pytest
from hypothesis import HealthCheck, Phase, settings

from indexer.kernels import compiling
from tests.support.loopback import Site
from tests.support.postgres import Postgres
from tests.support.product import PROJECT, Product

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
    phases=set(Phase) - {Phase.explain},
)
settings.load_profile("seeded")
# Workers would otherwise change results at some moment of any test. `tests.support.model` switches it on.
os.environ["SCAVO_MODEL"] = "off"
os.environ["OTEL_SDK_DISABLED"] = "true"  # the MCP client can trace its calls


def pytest_addoption(parser):
    parser.addoption("--fail-on-skip", action="store_true", help="count a skipped test as a failure")
    parser.addoption("--postgres", action="store_true", help="keep the tests' stores in PostgreSQL")


def pytest_ignore_collect(collection_path, config):
    """The cluster's tests need its servers, so they run only where they are named."""
    if collection_path == PROJECT / "tests/cluster" and not any("cluster" in path for path in config.args):
        return True
    return None


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if session.config.getoption("--fail-on-skip") and reporter and reporter.stats.get("skipped"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture(scope="session", autouse=True)
def _compiled_kernels():
    compiling.load()


@pytest.fixture
def scavo(request, tmp_path):
    if request.config.getoption("--postgres"):
        return request.getfixturevalue("node")
    return Product(tmp_path / "data")


@pytest.fixture(scope="module", autouse=True)
def _store_of_the_module(request):
    """For the fixtures that a module's tests share."""
    with pytest.MonkeyPatch.context() as patch:
        if request.config.getoption("--postgres"):
            patch.setenv("SCAVO_STORE_URL", request.getfixturevalue("postgres").new_database())
        yield


@pytest.fixture
def node(database, tmp_path, monkeypatch):
    """Scavo with its store in PostgreSQL."""
    monkeypatch.setenv("SCAVO_STORE_URL", database)
    return Product(tmp_path / "data")


@pytest.fixture(scope="session")
def postgres():
    """One server for all tests. A test that stops it starts it again."""
    with Postgres() as server:
        yield server


@pytest.fixture
def database(postgres):
    """The URL of a new, empty database."""
    return postgres.new_database()


@pytest.fixture
def serve():
    """Starts loopback sites, which stop when the test ends."""
    sites = []

    def start(pages=None, **options):
        sites.append(Site(pages, **options))
        return sites[-1]

    yield start
    for site in sites:
        site.stop()


@pytest.fixture(scope="module")
def playwright():
    """It runs an event loop, beside which the tests of other modules could not run theirs."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as driver:
        yield driver


@pytest.fixture(scope="module")
def browser(playwright):
    """Chromium."""
    yield from _browser(playwright, "chromium")


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def each_browser(playwright, request):
    """Runs the test in Chromium, and again in Firefox."""
    yield from _browser(playwright, request.param)


def _browser(playwright, name):
    from tests.support.browsers import Browser

    with closing(Browser(playwright, name)) as started:
        yield started
