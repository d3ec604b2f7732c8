"""`kill -9` in the middle of a write. Each process kills itself at the chosen point, and says what it had written."""

import random
import signal
import subprocess
import sys

import pytest

from indexer.index import toc
from indexer.indexing.update import update
from tests.support.loopback import page, prose
from tests.support.product import wait_for

pytestmark = pytest.mark.slow

KILLED_BEFORE_A_COMMIT = """
import os, runpy, signal
from sqlalchemy import Engine, event

@event.listens_for(Engine, "after_cursor_execute")
def note_pages(connection, cursor, statement, *_):
    if statement.startswith("INSERT INTO pages "):
        connection.info["has_written_pages"] = True

@event.listens_for(Engine, "commit")
def die(connection):
    if connection.info.pop("has_written_pages", False):
        written = connection.exec_driver_sql("SELECT count(*) FROM pages").scalar()
        if written > 50:
            print(written, flush=True)
            os.kill(os.getpid(), signal.SIGKILL)

runpy.run_module("crawler", run_name="__main__")
"""
KILLED_AT_A_FILE = """
import os, signal, sys
from indexer.config.home import Home
from indexer.config.settings import load_settings
from indexer.indexing import update
from indexer.store.database import Store

work, event, name = sys.argv[1:]

def die(happening, arguments):
    if happening == event and name in str(arguments[0]):
        os.kill(os.getpid(), signal.SIGKILL)

sys.addaudithook(die)
home = Home.locate()
getattr(update, work)(Store(home), load_settings(home))
"""


def maze(size, edition=""):
    def links(n):
        return [f"/{m}" for m in (2 * n + 1, 2 * n + 2, n // 3) if 0 < m < size]

    return {
        f"/{n or ''}": page(f"Page {n}", f"common {edition} {prose(n, 200)}", links(n)) for n in range(size)
    }


def count(scavo, q):
    return scavo.search(q, fold=0).total


def killed(scavo, program, *arguments):
    """Runs a program that is to kill itself, and returns what it printed."""
    command = [sys.executable, "-c", program, *arguments]
    run = subprocess.run(command, env=scavo.environment, capture_output=True, text=True, timeout=240)
    assert run.returncode == -signal.SIGKILL, run.stderr
    return run.stdout


def test_a_kill_inside_a_transaction_of_the_store_loses_nothing(scavo, serve):
    site = serve(maze(150))
    written = int(killed(scavo, KILLED_BEFORE_A_COMMIT, *scavo.crawl_command(site.url)[1:]))
    with scavo.store.reading() as connection:
        assert 0 < connection.exec_driver_sql("SELECT count(*) FROM pages").scalar() < written
    assert "Took up crawl 1" in scavo.crawl(site.url)
    assert count(scavo, "common") == 150


@pytest.mark.parametrize("work", ["update", "rebuild"])
def test_a_kill_before_the_index_switches_leaves_the_old_one_whole(scavo, work):
    scavo.index(maze(20))
    scavo.save(maze(30, "second"))
    folder = scavo.home.index_path
    generation, segments = toc.latest_generation(folder), set(folder.glob("*.arrays"))
    killed(scavo, KILLED_AT_A_FILE, work, "os.rename", ".toc")
    assert set(folder.glob("*.arrays")) > segments
    assert (toc.latest_generation(folder), len(list(folder.glob("*.toc.*")))) == (generation, 1)
    assert (count(scavo, "common"), count(scavo, "second")) == (20, 0)
    update(scavo.store, scavo.settings)
    assert count(scavo, "common") == count(scavo, "second") == 30


def test_a_kill_after_the_index_switches_leaves_the_new_one_whole(scavo):
    scavo.index(maze(20))
    scavo.save(maze(30, "second"))
    folder = scavo.home.index_path
    generation, segments = toc.latest_generation(folder), set(folder.glob("*.arrays"))
    killed(scavo, KILLED_AT_A_FILE, "update", "os.remove", ".arrays")
    assert set(folder.glob("*.arrays")) > segments
    assert toc.latest_generation(folder) == generation + 1
    assert count(scavo, "common") == count(scavo, "second") == 30
    assert update(scavo.store, scavo.settings) == 30


def test_kills_at_random_points_of_a_recrawl_lose_nothing(scavo, serve):
    site, dice = serve(maze(300), validates=True), random.Random(4)
    scavo.crawl(site.url)
    site.pages = maze(900, "second")
    for _ in range(3):
        asked = len(site.requests) + dice.randrange(250)
        with scavo.start(*scavo.crawl_command(site.url)) as process:
            wait_for(lambda: len(site.requests) > asked or process.poll() is not None)  # noqa: B023
            process.kill()
        assert count(scavo, "common") >= 300
    scavo.crawl(site.url)
    assert count(scavo, "common") == count(scavo, "second") == 900
