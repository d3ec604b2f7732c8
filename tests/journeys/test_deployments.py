"""The product as an egg on scrapyd, installed from a wheel, and in a checkout that is not installed."""

import json
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path
from urllib.error import URLError
from urllib.request import urlopen

import pytest

from indexer.version import VERSION
from tests.support.commands import run
from tests.support.loopback import page
from tests.support.product import PROJECT, free_port, serving, wait_for

pytestmark = pytest.mark.slow

PAGES = {"/": page("Home", "welcome", ["/fees"]), "/fees": page("Fees", "tuition")}
TOOLS = Path(sys.executable).parent


@pytest.fixture
def source(tmp_path):
    """A copy to build in."""
    left_out = shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "build", "dist", "scavo-data")
    return shutil.copytree(PROJECT, tmp_path / "source", ignore=left_out)


@pytest.fixture
def python(tmp_path):
    """A Python that has the libraries but not Scavo. An editable install would hide what a package lacks."""
    venv.create(tmp_path / "venv", symlinks=True)
    packages = sysconfig.get_path("purelib", vars={"base": tmp_path / "venv"})
    Path(packages, "libraries.pth").write_text(sysconfig.get_path("purelib"))
    return tmp_path / "venv/bin/python"


@pytest.fixture
def environment(scavo):
    return {name: value for name, value in scavo.environment.items() if name != "PYTHONPATH"}


@pytest.fixture
def elsewhere(tmp_path):
    """A working folder with someone else's `crawler` package in it."""
    (tmp_path / "elsewhere/crawler").mkdir(parents=True)
    (tmp_path / "elsewhere/crawler/__init__.py").write_text("raise SystemExit('someone else’s package')")
    return tmp_path / "elsewhere"


def fetch(url, form=None):
    try:
        with urlopen(url, form and form.encode()) as response:
            return json.load(response)
    except URLError:
        return None


def test_the_egg_crawls_on_scrapyd(scavo, serve, source, python, environment, tmp_path):
    site, port, folder = serve(PAGES), free_port(), tmp_path / "scrapyd"
    folder.mkdir()
    (folder / "scrapyd.conf").write_text(
        f"[scrapyd]\nbind_address = 127.0.0.1\nhttp_port = {port}\npoll_interval = 0.1"
    )
    config = source / "scrapy.cfg"
    config.write_text(config.read_text().replace(":6800", f":{port}"))
    api = f"http://127.0.0.1:{port}"
    del environment["SCAVO_HOME"]
    assert subprocess.run(
        [python, "-c", "import indexer"], cwd=folder, env=environment, capture_output=True
    ).returncode
    with subprocess.Popen(
        [python, "-m", "scrapyd"], cwd=folder, env=environment, stdout=subprocess.DEVNULL
    ) as scrapyd:
        try:
            wait_for(lambda: fetch(f"{api}/daemonstatus.json"))
            subprocess.run(
                [TOOLS / "scrapyd-deploy"], cwd=source, env=environment, check=True, capture_output=True
            )
            assert "site" in fetch(f"{api}/listspiders.json?project=scavo")["spiders"]
            fetch(
                f"{api}/schedule.json",
                f"project=scavo&spider=site&start={site.url}&setting=SCAVO_HOME={scavo.home.path}",
            )
            wait_for(lambda: fetch(f"{api}/listjobs.json?project=scavo")["finished"])
        finally:
            scrapyd.terminate()
    (log,) = folder.glob("logs/scavo/site/*.log")
    assert "2 pages" in log.read_text()
    assert scavo.found("tuition") == {"/fees"}


def test_the_wheel_goes_from_an_address_to_a_search_page(serve, source, python, environment, elsewhere):
    subprocess.run(
        [sys.executable, "-m", "build", "--wheel", "--no-isolation"],
        cwd=source,
        check=True,
        capture_output=True,
    )
    (wheel,) = source.glob(f"dist/scavo-{VERSION}-*.whl")
    subprocess.run(
        [TOOLS / "uv", "pip", "install", "--quiet", "--offline", "--no-deps", "--python", python, wheel],
        check=True,
    )
    del environment["SCAVO_HOME"]
    with serving(
        [python.with_name("scavo"), "up", serve(PAGES).host, "--port", "0"], cwd=elsewhere, env=environment
    ) as url:
        assert [hit["title"] for hit in fetch(f"{url}api/search?q=tuition")["hits"]] == ["Fees"]
        with urlopen(f"{url}search?q=tuition") as response:
            assert "<mark>tuition</mark>" in response.read().decode()
    assert (elsewhere / "scavo-data/index").is_dir()


def test_a_checkout_that_is_not_installed_crawls_serves_and_runs_jobs(
    scavo, serve, source, python, environment
):
    def command(*arguments):
        return subprocess.check_output(
            [python, "-m", "indexer", *arguments], cwd=source, env=environment, text=True
        )

    assert VERSION in command("--version")
    command("crawl", serve(PAGES).url)
    command("jobs", "add", serve({"/": page("Library", "books")}).url)
    with serving([python, "-m", "indexer", "serve", "--port", "0"], cwd=source, env=environment) as url:
        assert fetch(f"{url}api/search?q=tuition")["total"] == 1
        wait_for(lambda: "done" in run(scavo, "jobs"))
    assert scavo.found("books") == {"/"}
