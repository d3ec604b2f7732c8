"""A scrapyd that is set up as in the image, and has a password."""

import os
import signal
import subprocess
import sys
from contextlib import contextmanager, suppress

import pytest

from indexer.admin import crawls
from indexer.errors import ScavoError
from indexer.jobs import queue
from indexer.jobs.dispatcher import Dispatcher
from tests.support.commands import run
from tests.support.jobs import CHAIN, goes_on, slow_site  # noqa: F401
from tests.support.loopback import redirect
from tests.support.product import ORIGIN, PROJECT, free_port, wait_for

pytestmark = pytest.mark.slow

PASSWORD = "p@ss/wörd:of scrapyd"


@contextmanager
def deployed_scrapyd(folder, environment, port):
    deployed = PROJECT / "deploy/cluster"
    config = (deployed / "scrapyd.conf").read_text()
    (folder / "scrapyd.conf").write_text(config.replace("0.0.0.0", "127.0.0.1").replace("6800", str(port)))
    environment = environment | {
        "PYTHONPATH": f"{PROJECT}:{deployed}",
        "SCRAPY_SETTINGS_MODULE": "crawler.settings",
        "SCRAPYD_USERNAME": "scavo",
        "SCRAPYD_PASSWORD": PASSWORD,
    }
    with (
        (folder / "output").open("w") as output,
        subprocess.Popen(
            [sys.executable, "-B", "-m", "scrapyd", "--pidfile="],
            cwd=folder,
            env=environment,
            stdout=output,
            start_new_session=True,
        ) as server,
    ):
        try:
            wait_for(lambda: "starting on" in (folder / "output").read_text())
            yield server
        finally:
            with suppress(ProcessLookupError):  # as Docker does, once the first process has ended
                os.killpg(server.pid, signal.SIGKILL)


def test_a_stopped_scrapyd_puts_its_crawl_away_and_it_resumes(scavo, slow_site, tmp_path, monkeypatch):  # noqa: F811
    port, dispatcher = free_port(), Dispatcher(scavo.home)
    scavo.configure(f'web.jobs.scrapyd = "http://scavo@127.0.0.1:{port}"')
    monkeypatch.setenv("SCAVO_SCRAPYD_PASSWORD", PASSWORD)
    run(scavo, "jobs", "add", slow_site.url)
    with deployed_scrapyd(tmp_path, scavo.environment, port) as server:
        dispatcher.step()
        goes_on(slow_site)
        server.terminate()
        server.wait(60)
    assert [crawl.state for crawl in crawls.crawls(scavo.store)] == ["interrupted"]

    slow_site.hurry.set()
    with deployed_scrapyd(tmp_path, scavo.environment, port):
        monkeypatch.setenv("SCAVO_SCRAPYD_PASSWORD", "mistaken")
        dispatcher.step()
        refusal = run(scavo, "jobs", "show", 1)
        monkeypatch.setenv("SCAVO_SCRAPYD_PASSWORD", PASSWORD)
        wait_for(lambda: dispatcher.step() or queue.find_job(scavo.store, 1).state in ("done", "failed"))
    assert "SCAVO_SCRAPYD_PASSWORD" in refusal
    assert "mistaken" not in refusal
    assert "Took up crawl 1" in run(scavo, "jobs", "show", 1)
    assert len(scavo.everything()) == CHAIN
    written = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert [path for path in written if PASSWORD.encode() in path.read_bytes()] == []


def test_the_password_follows_no_redirect(scavo, serve, monkeypatch):
    elsewhere, scrapyd = serve(), serve()
    scrapyd.otherwise = redirect(elsewhere.url)
    scavo.configure(f'web.jobs.scrapyd = "http://scavo@{scrapyd.host}"')
    monkeypatch.setenv("SCAVO_SCRAPYD_PASSWORD", PASSWORD)
    queue.enqueue(scavo.store, "site", {"start": ORIGIN})
    Dispatcher(scavo.home).step()
    assert {bool(asked.headers["Authorization"]) for asked in scrapyd.requests} == {True}
    assert {asked.headers["Authorization"] for asked in elsewhere.requests} == {None}


@pytest.mark.parametrize(
    "address", ["http://scavo:secret@host:6800", "scavo:secret@host", "http://scavo:se/secret#@host"]
)
def test_a_password_in_the_address_is_refused_and_not_repeated(scavo, address):
    scavo.configure(f'web.jobs.scrapyd = "{address}"')
    with pytest.raises(ScavoError, match="SCAVO_SCRAPYD_PASSWORD") as refusal:
        _ = scavo.settings
    assert "secret" not in str(refusal.value)
