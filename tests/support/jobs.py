"""A real worker, and a site that is slow enough to act on its crawl."""

import threading
from contextlib import contextmanager

import pytest

from indexer.jobs import queue
from tests.support.loopback import page
from tests.support.product import wait_for

CHAIN = 40


@pytest.fixture
def slow_site(serve):
    """A chain of pages that takes its time after the third, until `hurry` is set."""
    hurry = threading.Event()

    def answer(asked):
        number = int(asked.path[1:] or 0)
        if number > 2:
            hurry.wait(0.4)
        links = [f"/{number + 1}"] if number + 1 < CHAIN else []
        return page(f"Step {number}", f"word{number} of the chain", links=links)

    site = serve({"/": answer} | {f"/{number}": answer for number in range(1, CHAIN)})
    site.hurry = hurry
    return site


@contextmanager
def worker(scavo):
    with scavo.start("indexer", "worker") as process:
        try:
            yield process
        finally:
            process.terminate()
            assert "Traceback" not in process.communicate(timeout=60)[1]


def reaches(scavo, state, key=1):
    wait_for(lambda: queue.find_job(scavo.store, key).state == state)


def goes_on(site):
    asked = max(len(site.paths), 3)
    wait_for(lambda: len(site.paths) > asked)
