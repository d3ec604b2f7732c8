"""What the crawl command loads before it starts its workers."""

import subprocess
import sys

from crawler.options import SPIDERS
from tests.support.product import PROJECT


def test_the_command_loads_no_store_before_it_has_started_the_workers():
    program = "import sys, crawler.commands.crawl; print('sqlalchemy' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", program], cwd=PROJECT, text=True) == "False\n"


def test_the_command_knows_the_spiders_that_scrapy_finds(scavo):
    assert tuple(scavo.run("crawler", "list").stdout.split()) == SPIDERS
