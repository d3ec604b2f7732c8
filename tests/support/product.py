"""Drives Scavo on one data folder: by its real commands, or in process where speed matters more."""

import os
import re
import signal
import socket
import subprocess
import sys
import time
import weakref
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from indexer.batching import batches
from indexer.config.home import Home
from indexer.config.policy import folder_rule
from indexer.config.settings import load_settings, store_url
from indexer.extract.extractor import extract
from indexer.extract.source import Source
from indexer.indexing.update import update
from indexer.lifecycle import changes
from indexer.lifecycle.rules import adopt_settings, load_rules
from indexer.lifecycle.transitions import Fetched
from indexer.model.visit import Visit
from indexer.search.request import Request
from indexer.search.searcher import Searcher
from indexer.sources.folder_run import index_folder, prepare
from indexer.store.database import Store
from indexer.urls.identity import page_id

PROJECT = Path(__file__).parents[2]
ORIGIN = "https://example.org"


def outside_data(name):
    path = PROJECT.parent / "shared" / name
    if not path.exists():
        pytest.skip(f"the outside test data {path} is absent")
    return path


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)
    return result


@contextmanager
def serving(command, **options):
    """Runs a command that prints the search page's address, and yields that."""
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options) as server:
        try:
            yield next(found[1] for line in server.stdout if (found := re.match(r"Search at (\S+)", line)))
        finally:
            server.terminate()


@contextmanager
def scrapyd(folder, environment):
    """Runs a scrapyd on this checkout, and yields its address. Its crawlers end with it."""
    folder.mkdir(exist_ok=True)
    port = free_port()
    (folder / "scrapy.cfg").write_text("[settings]\nscavo = crawler.settings")
    (folder / "scrapyd.conf").write_text(
        f"[scrapyd]\nbind_address = 127.0.0.1\nhttp_port = {port}\npoll_interval = 0.1\nmax_proc = 4"
    )
    command = [sys.executable, "-m", "scrapyd"]
    with (
        (folder / "output").open("w") as output,
        subprocess.Popen(
            command, cwd=folder, env=environment, stdout=output, start_new_session=True
        ) as server,
    ):
        try:
            wait_for(lambda: "starting on" in (folder / "output").read_text())
            yield f"http://127.0.0.1:{port}"
        finally:
            os.killpg(server.pid, signal.SIGKILL)


class Product:
    def __init__(self, folder):
        self.home = Home(folder)
        self.environment = os.environ | {"SCAVO_HOME": str(folder), "PYTHONPATH": str(PROJECT)}
        self.searcher = Searcher(self.home)
        self._stores = {}

    @property
    def settings(self):
        return load_settings(self.home)

    @property
    def store(self):
        """The store that the settings name now. It stays open as long as this object lives."""
        url = store_url(self.home)
        if url not in self._stores:
            self._stores[url] = Store(self.home)
            weakref.finalize(self, self._stores[url].close)
        return self._stores[url]

    def configure(self, toml):
        self.home.create()
        self.home.settings_file.write_text(toml)

    def start(self, *command):
        """`python -m COMMAND`, left running."""
        return subprocess.Popen(
            [sys.executable, "-m", *map(str, command)],
            cwd=PROJECT,
            env=self.environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    def run(self, *command, status=0):
        with self.start(*command) as process:
            try:
                output, errors = process.communicate(timeout=240)
            finally:
                process.kill()
        assert process.returncode == status, errors
        assert "Traceback" not in errors, errors
        return subprocess.CompletedProcess(command, status, output, errors)

    def scavo(self, *arguments, status=0):
        return self.run("indexer", *arguments, status=status)

    @staticmethod
    def crawl_command(start, spider="site", **arguments):
        given = {"start": start, **arguments}
        return (
            "scrapy",
            "crawl",
            spider,
            *(f"-a{name}={value}" for name, value in given.items() if value is not None),
        )

    def crawl(self, start, status=0, **arguments):
        """Returns what the crawl printed."""
        return self.run(*self.crawl_command(start, **arguments), status=status).stderr

    def serving(self, *arguments):
        command = [sys.executable, "-m", "webui", "--port", "0", *arguments]
        return serving(command, cwd=PROJECT, env=self.environment)

    def save(self, visited, **source):
        """Stores {path or URL: HTML or Visit} as a crawl would, and indexes nothing."""
        settings, visits = load_settings(self.home), []
        for place, html in visited.items():
            url = place if "://" in place else ORIGIN + place
            if isinstance(html, Visit):
                visits.append(html)
            else:
                body = html.encode() if isinstance(html, str) else html
                given = {"content_type": "text/html", "rules": settings.site_of(url).text} | source
                visits.append(extract(Source(url, body, reading=settings.reading, **given)))
        with Store(self.home) as store:
            adopt_settings(store, settings)
            with store.writing() as connection:
                rules = load_rules(connection)
                for batch in batches(visits):
                    events = {page_id(visit.url): Fetched(visit, is_judged=True) for visit in batch}
                    changes.apply(connection, rules, events)

    def index(self, visited, **source):
        self.save(visited, **source)
        with Store(self.home) as store:
            update(store, self.settings)

    def index_folder(self, path, url=None, public=False):
        """As `scavo folder` does for a folder that has no inner rules. Returns the report."""
        folder = folder_rule(path, url, public or bool(url))
        prepare(self.store, self.settings, [folder])
        report = index_folder(self.store, self.settings, folder.path)
        update(self.store, self.settings)
        return report

    def search(self, q, private=False, **parameters):
        """Takes the API's parameters. The mode is `all` unless given, since most tests are about exact words."""
        given = {
            name: value if isinstance(value, list) else [str(value)] for name, value in parameters.items()
        }
        return self.searcher.search(Request.from_parameters({"q": [q], "mode": ["all"], **given}, private))

    def ranked(self, q, **parameters):
        """The paths of the hits, with their queries, in order."""
        hits = self.search(q, **{"per_page": 100} | parameters).hits
        return [urlsplit(hit.url)._replace(scheme="", netloc="").geturl() for hit in hits]

    def found(self, q, **parameters):
        return set(self.ranked(q, **parameters))

    def everything(self, **parameters):
        return self.found("not nowordatall", mode="boolean", fold=0, **parameters)
