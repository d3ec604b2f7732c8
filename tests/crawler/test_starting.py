"""What the processes of a crawl load, and when."""

import subprocess
import sys

from crawler.options import SPIDERS
from tests.support.product import PROJECT


def test_the_command_loads_no_store_before_it_has_started_the_workers():
    program = "import sys, crawler.commands.crawl; print('sqlalchemy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", program], cwd=PROJECT, text=True) == "False\n"


def test_the_command_knows_the_spiders_that_scrapy_finds(scavo):
    assert tuple(scavo.run("crawler", "list").stdout.split()) == SPIDERS


def test_the_crawler_of_a_plain_site_loads_nothing_that_only_others_need(scavo, serve):
    site = serve({"/": "<title>Home</title><p>Opening hours</p>"})
    program = (
        "import atexit, runpy, sys\n"
        "atexit.register(lambda: print(*sys.modules))\n"
        "runpy.run_module('scrapy', run_name='__main__')"
    )
    command = [sys.executable, "-c", program, *scavo.crawl_command(site.url)[1:]]
    loaded = set(subprocess.check_output(command, cwd=PROJECT, env=scavo.environment, text=True).split())
    assert "crawler.wiring" in loaded
    assert not loaded & {"numba", "numpy", "whoosh", "tldextract", "indexer.extract.extractor"}


def test_an_extractor_starts_without_asyncio_or_the_store():
    program = (
        "import sys, indexer.processes.serving, indexer.extract.tasks as tasks; tasks.load_html_extractor()\n"
        "print({'asyncio', 'sqlalchemy'} & sys.modules.keys())"
    )
    assert subprocess.check_output([sys.executable, "-c", program], cwd=PROJECT, text=True) == "set()\n"
